package console_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/console"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/internal/client"
	"github.com/wardcast/wardcast/service"
	"github.com/wardcast/wardcast/service/config"
)

// serve runs the whole service, with a pager for ward east and a broken one for ward west.
func serve(t *testing.T) (client.Client, <-chan alerts.Notice) {
	const token = "a-token-for-tests"
	t.Setenv(client.TokenVariable, token)
	notices := make(chan alerts.Notice, 100)
	pager := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var n alerts.Notice
		if r.URL.Path == "/gone" || json.NewDecoder(r.Body).Decode(&n) != nil {
			w.WriteHeader(http.StatusGone)
			return
		}
		notices <- n
	}))
	t.Cleanup(pager.Close)
	settings := config.Default()
	settings.Delivery = deliver.Config{
		Channels: map[string]deliver.Target{"pager": {Webhook: &deliver.Webhook{URL: pager.URL}}, "old": {Slack: &deliver.Slack{URL: pager.URL + "/gone"}}},
		Routes:   []deliver.Route{{Channels: []string{"pager"}, Wards: []string{"east"}}, {Channels: []string{"old"}, Wards: []string{"west"}}},
	}
	s, err := service.Open(t.Context(), service.Options{Data: t.TempDir(), Listen: "127.0.0.1:0", NATSListen: "127.0.0.1:0", AdminToken: token, Config: settings})
	if err != nil {
		t.Fatal(err)
	}
	done := make(chan error)
	go func() { done <- s.Run(t.Context()) }()
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Error(err)
		}
		s.Close()
	})
	return client.Client{To: s.URL}, notices
}

func TestFromEventToOwner(t *testing.T) {
	service, notices := serve(t)
	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	defer stop()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	send := func(fields string) {
		event := fmt.Appendf(nil, `{"time":%q,"patient":"p","stay":"s",%s}`, time.Now().Format(time.RFC3339Nano), fields)
		check(service.Do(ctx, http.MethodPost, "/events?wait=true", "application/x-ndjson", event, nil))
	}
	screen, terminal := io.Pipe()
	defer screen.Close()
	go func() { terminal.CloseWithError(console.Console{Service: service, Out: terminal}.Watch(ctx, "east")) }()
	lines := bufio.NewScanner(screen)
	expect := func(state alerts.State, text string) alerts.Notice {
		t.Helper()
		for lines.Scan() {
			if strings.Contains(lines.Text(), string(state)) && strings.Contains(lines.Text(), text) {
				break
			}
		}
		select {
		case n := <-notices:
			if n.State != state || !strings.HasPrefix(lines.Text(), n.ID) {
				t.Fatalf("want %s: the pager got %+v, and the terminal %q", state, n, lines.Text())
			}
			return n
		case <-ctx.Done():
			t.Fatalf("the pager never heard of %s, %s", state, text)
			return alerts.Notice{}
		}
	}
	var out bytes.Buffer
	nurse := console.Console{Service: service, Out: &out}

	send(`"kind":"admit","ward":"east","level":"ward","bed":"7"`)
	send(`"kind":"observation","code":"spo2","value":88,"unit":"%"`)
	id := expect(alerts.Open, "east 7 · stay s · NEWS2 at least 3").ID
	if err := nurse.Act(ctx, alerts.Action{Alert: id, Kind: alerts.Snooze}, time.Hour); err == nil || !strings.Contains(err.Error(), "needs a reason") {
		t.Errorf("a snooze without a reason: %v", err)
	}
	check(nurse.Act(ctx, alerts.Action{Alert: id, Kind: alerts.Ack}, 0))
	expect(alerts.Acknowledged, "taken by")
	send(`"kind":"observation","code":"consciousness","value":"V"`)
	expect(alerts.Open, "NEWS2 at least 6")
	check(nurse.Act(ctx, alerts.Action{Alert: id, Kind: alerts.Resolve, Reason: "seen"}, 0))
	expect(alerts.Resolved, "")

	out.Reset()
	if more, err := nurse.List(ctx, map[string]string{"stay": "s"}, 10); more || err != nil || !strings.HasPrefix(out.String(), id) {
		t.Errorf("list: %q, %v, %v", out.String(), more, err)
	}
}

func TestWatchTellsAnEscalationFromTheFirstPage(t *testing.T) {
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for step := range 2 {
			fmt.Fprintf(w, "data: {\"id\":\"a\",\"state\":\"open\",\"step\":%d}\n\n", step)
		}
	}))
	defer service.Close()
	var out bytes.Buffer
	_ = console.Console{Service: client.Client{To: service.URL}, Out: &out}.Watch(t.Context(), "") // it ends with the stream
	if first, second, _ := strings.Cut(out.String(), "\n"); strings.Contains(first, "escalation") || !strings.Contains(second, "unanswered, escalation 1") {
		t.Errorf("got %q", out.String())
	}
}

func TestTestPageReportsEachChannel(t *testing.T) {
	service, _ := serve(t)
	for ward, want := range map[string][2]string{
		"east":  {"pager: delivered\n", "<nil>"},
		"west":  {"old: failed  answered 410 Gone\n", "the page did not reach old"},
		"north": {"", "no channel was tried"},
	} {
		var out bytes.Buffer
		// It must end with the last answer, long before the wait does.
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		err := console.Console{Service: service, Out: &out}.Test(ctx, alerts.Audience{Ward: ward, Priority: alerts.High}, time.Hour)
		cancel()
		if !strings.HasSuffix(out.String(), want[0]) || !strings.Contains(fmt.Sprint(err), want[1]) {
			t.Errorf("ward %s: %q, %v", ward, out.String(), err)
		}
	}
}
