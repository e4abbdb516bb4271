package service

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/stream"
)

func TestSendersInTroubleAreNamed(t *testing.T) {
	s := running(t, must(Open(t.Context(), local(t, Options{}))))
	event := func(after time.Duration, rest string) string {
		return fmt.Sprintf(`{"time":%q,"patient":"p","stay":"s",%s}`+"\n", time.Now().Add(after).Format(time.RFC3339), rest)
	}
	body := event(-time.Hour, `"kind":"admit","ward":"a"`) + event(time.Hour, `"kind":"observation","code":"potassium","value":7.1`) +
		event(0, `"kind":"observation","code":"systolic_bp","value":0`)
	for range 2 {
		var receipt struct{ Accepted int }
		var stay struct{ Events int }
		call(t, s, http.MethodPost, "/api/v1/events?wait=true&source=lab", body, &receipt)
		call(t, s, http.MethodGet, "/api/v1/stays/s", "", &stay)
		if receipt.Accepted != 2 || stay.Events != 2 {
			t.Errorf("%d events accepted and %d in force, want 2", receipt.Accepted, stay.Events)
		}
	}
	conn := must(nats.Connect(s.NATSURL, nats.Token(token)))
	defer conn.Close()
	must(conn.RequestMsg(&nats.Msg{Subject: "wardcast.in.events", Header: nats.Header{stream.SenderHeader: {"monitors"}}, Data: []byte("nonsense")}, time.Minute))

	for rule, words := range map[alerts.Rule]string{alerts.CriticalLab: "7.1", alerts.WrongClock: "clock of lab is ahead", alerts.UnreadableInput: "from monitors"} {
		eventually(t, string(rule), func() bool {
			return slices.ContainsFunc(must(s.Stream.Queries.Alerts(t.Context())), func(a alerts.Alert) bool {
				return a.Rule == rule && strings.Contains(a.Summary, words)
			})
		})
	}
	request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, s.URL+"/feeds", nil))
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	must(0, err)
	defer response.Body.Close()
	if page := string(must(io.ReadAll(response.Body))); !strings.Contains(page, "clock of lab is ahead") {
		t.Errorf("the Feeds page does not name the sender: %.300s", page)
	}
}
