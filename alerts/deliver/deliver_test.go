package deliver

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wardcast/wardcast/alerts"
)

const site = "https://wardcast.example.org/"

// page is about a patient whose identifiers all contain SECRET, on a ward with a troublesome name.
func page() alerts.Notice {
	return alerts.Notice{
		Alert: alerts.Alert{
			ID: "a1", Revision: 1, Round: 1, Rule: alerts.NEWS2, Priority: alerts.High, State: alerts.Open,
			Stay: "SECRET-stay", Patient: "SECRET-patient", Ward: "Süd <!channel>\r\nBcc: x@example.org", Bed: "12",
			Summary: "NEWS2 9: SpO₂ 88 % (+3)", Trend: "Was 2", Advice: "Call the team.",
			Updated: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
		},
		Key: "a1-1", Change: alerts.Raised, Page: true,
	}
}

func sequel(n alerts.Notice, change alerts.Change, state alerts.State) alerts.Notice {
	n.Paged = append(n.Paged, n.Audiences()...)
	n.Page, n.Change, n.State, n.By, n.Reason = false, change, state, "nurse", "Mr SECRET is better"
	return n
}

func open(t *testing.T, target Target) *Channel {
	t.Helper()
	channels, err := Config{Channels: map[string]Target{"c": target}}.Open(site)
	if err != nil {
		t.Fatal(err)
	}
	return channels[0]
}

func send(t *testing.T, c *Channel, notices ...alerts.Notice) {
	t.Helper()
	for _, n := range notices {
		if err := c.Send(t.Context(), "", n); err != nil {
			t.Fatal(err)
		}
	}
}

// standIn serves JSON POSTs, each decoded into a T, and returns its address.
func standIn[T any](t *testing.T, handle func(r *http.Request, body []byte, value T) (status int)) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var value T
		body, _ := io.ReadAll(r.Body)
		if r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/json" || json.Unmarshal(body, &value) != nil {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		w.WriteHeader(handle(r, body, value))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestMessagesNameThePlaceButNotThePatient(t *testing.T) {
	var last string
	url := standIn(t, func(_ *http.Request, body []byte, _ any) int { last = string(body); return 200 })
	for _, target := range []Target{
		{Slack: &Slack{url}}, {Ntfy: &Ntfy{URL: url, Topic: "t"}}, {Webhook: &Webhook{URL: url}},
		{PagerDuty: &PagerDuty{RoutingKey: strings.Repeat("k", 32), URL: url}},
	} {
		for _, n := range []alerts.Notice{page(), sequel(page(), alerts.Corrected, alerts.Open)} {
			send(t, open(t, target), n)
			if target.Webhook != nil {
				last = strings.Replace(last, `"stay":"SECRET-stay"`, "", 1)
			}
			if strings.Contains(last, "SECRET") || !strings.Contains(last, "Süd") || !strings.Contains(last, site+"alerts/a1") {
				t.Errorf("message: %s", last)
			}
		}
		target.Identify = true
		if send(t, open(t, target), page()); !strings.Contains(last, "SECRET-patient") {
			t.Errorf("with identify: %s", last)
		}
	}
}

func TestOnlyVitalsAndStandardTestsLeave(t *testing.T) {
	var last string
	url := standIn(t, func(_ *http.Request, body []byte, _ any) int { last = string(body); return 200 })
	inputs := []alerts.Input{{Code: "hiv_status", Value: "positive"}, {Code: "potassium", Value: "7.1"}, {Code: "pregnant", Value: "yes"}, {Code: "morphine", Value: "10"}}
	risk, critical := page(), page()
	risk.Rule, risk.Inputs, risk.Summary = alerts.Risk, inputs, "12% risk of death within 24 hours, raised by hiv_status positive, Potassium 7.1, morphine 10"
	critical.Rule, critical.Inputs, critical.Summary, critical.Trend = alerts.CriticalLab, inputs, "Critical result: hiv_status positive", "hiv_status was negative"
	critical.Missing = []string{"hiv_status"}
	muted := sequel(critical, alerts.Corrected, alerts.Open)
	muted.Muted = string(alerts.Palliative)
	private := regexp.MustCompile(`(?i)hiv|positive|negative|pregnan|morphine|palliative`)
	for _, target := range []Target{
		{Slack: &Slack{url}}, {Ntfy: &Ntfy{URL: url, Topic: "t"}}, {Webhook: &Webhook{URL: url}}, {PagerDuty: &PagerDuty{RoutingKey: strings.Repeat("k", 32), URL: url}},
	} {
		for _, n := range []alerts.Notice{risk, critical, muted} {
			send(t, open(t, target), n)
			if private.MatchString(last) || !strings.Contains(last, "Potassium 7.1, 3 values") || n.Rule == alerts.Risk && !strings.Contains(last, "12% risk") {
				t.Errorf("message: %s", last)
			}
		}
		target.Identify = true
		if send(t, open(t, target), risk); !strings.Contains(last, "hiv_status positive") {
			t.Errorf("with identify: %s", last)
		}
	}
}

func TestFailuresSayWhetherToRetry(t *testing.T) {
	status := 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/login" {
			return
		}
		if status == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "30")
		}
		w.Header().Set("Location", "/login")
		w.WriteHeader(status)
	}))
	channel := open(t, Target{Slack: &Slack{server.URL + "/SECRET"}})
	check := func(wantWait time.Duration) {
		t.Helper()
		err := channel.Send(t.Context(), "", page())
		if wait := firstWait(t, err); err == nil || strings.Contains(err.Error(), "SECRET") || wait != wantWait {
			t.Errorf("status %d: %v; wait %v", status, err, wait)
		}
	}
	for code, wait := range map[int]time.Duration{302: 0, 400: 0, 404: 0, 408: time.Second, 429: 30 * time.Second, 503: time.Second} {
		status = code
		check(wait)
	}
	server.Close()
	check(time.Second)
}

func TestRoutes(t *testing.T) {
	config := Config{Channels: map[string]Target{}, Routes: []Route{
		{Channels: []string{"east"}, Wards: []string{"east"}},
		{Channels: []string{"outreach"}, Rules: []alerts.Rule{alerts.NEWS2}, Priority: alerts.High},
		{Channels: []string{"consultant"}, Step: 2},
		{Channels: []string{"rest"}, Otherwise: true},
	}}
	for _, route := range config.Routes {
		config.Channels[route.Channels[0]] = Target{Slack: &Slack{"https://example.org"}}
	}
	channels, err := config.Open("")
	if err != nil || config.CheckCover() != nil {
		t.Fatal(err, config.CheckCover())
	}
	notice := func(rule alerts.Rule, ward string, priority alerts.Priority, step int) alerts.Notice {
		return alerts.Notice{Alert: alerts.Alert{Rule: rule, Ward: ward, Priority: priority, Step: step}, Page: true}
	}
	eased := sequel(notice(alerts.NEWS2, "east", alerts.High, 0), alerts.Corrected, alerts.Resolved)
	eased.Ward, eased.Priority = "west", alerts.Low
	unpaged := eased
	unpaged.Paged = nil
	for i, test := range []struct {
		notice alerts.Notice
		want   string
	}{
		{notice(alerts.NEWS2, "east", alerts.Low, 0), "east"},
		{notice(alerts.NEWS2, "east", alerts.High, 1), "east outreach"},
		{notice(alerts.Risk, "east", alerts.High, 2), "consultant east"},
		{notice(alerts.Risk, "west", alerts.High, 2), "consultant rest"},
		{notice(alerts.Shadow, "", alerts.Medium, 0), "rest"},
		{notice(alerts.Test, "west", alerts.High, 0), "outreach"},
		{eased, "east outreach"},
		{unpaged, ""},
		{sequel(notice(alerts.NEWS2, "east", alerts.Low, 0), alerts.Updated, alerts.Open), ""},
	} {
		var got []string
		for _, c := range channels {
			if c.Wants(test.notice) {
				got = append(got, c.Name)
			}
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("case %d goes to %v, want %s", i, got, test.want)
		}
	}
}

// cable is a connection that can go dead without closing, as when a firewall forgets it.
type cable struct {
	net.Conn
	cut atomic.Bool
}

func (c *cable) Write(data []byte) (int, error) {
	if c.cut.Load() {
		return len(data), nil
	}
	return c.Conn.Write(data)
}

func TestARetryLeavesADeadConnection(t *testing.T) {
	var last atomic.Pointer[cable]
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	usual, transport := client.Transport, client.Transport.(*http.Transport).Clone()
	defer func() { client.Transport = usual }()
	client.Transport, transport.ForceAttemptHTTP2 = transport, true
	transport.TLSClientConfig = server.Client().Transport.(*http.Transport).TLSClientConfig
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		last.Store(&cable{Conn: conn})
		return last.Load(), err
	}

	c := open(t, Target{Webhook: &Webhook{URL: server.URL}})
	send(t, c, page())
	last.Load().cut.Store(true)
	if c.Send(t.Context(), "", page()) != nil {
		send(t, c, page())
	}
}
