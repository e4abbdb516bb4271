package deliver

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"io"
	"mime"
	"mime/quotedprintable"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver/delivertest"
)

// The vector is the one that the Standard Webhooks libraries test with.
func TestWebhookSignature(t *testing.T) {
	const secret = "MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
	key, _ := base64.StdEncoding.DecodeString(secret)
	if got := sign(key, "msg_p5jXN8AQM9LWM0D4loKWxJek", "1614265330", []byte(`{"test": 2432232314}`)); got != "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=" {
		t.Errorf("signature = %s", got)
	}
	url := standIn(t, func(r *http.Request, body []byte, n struct{ ID, Stay, Rule, State string }) int {
		id, stamp := r.Header.Get("Webhook-Id"), r.Header.Get("Webhook-Timestamp")
		seconds, _ := strconv.ParseInt(stamp, 10, 64)
		if id != "a1-1" || time.Since(time.Unix(seconds, 0)).Abs() > 5*time.Minute || r.Header.Get("Webhook-Signature") != sign(key, id, stamp, body) {
			return http.StatusUnauthorized
		}
		if n.ID != "a1" || n.Stay == "" || n.Rule != "news2" || n.State != "open" {
			return http.StatusBadRequest
		}
		return http.StatusNoContent
	})
	send(t, open(t, Target{Webhook: &Webhook{url, "whsec_" + secret}}), page())
}

// The stand-in follows PagerDuty's "Send an Alert Event": above all, only a
// trigger with a key that is not in use rings anybody.
func TestPagerDutyRingsAgainOnWorsening(t *testing.T) {
	incidents, rings := map[string]string{}, 0
	url := standIn(t, func(_ *http.Request, _ []byte, e struct {
		RoutingKey string `json:"routing_key"`
		Action     string `json:"event_action"`
		Key        string `json:"dedup_key"`
		Payload    struct {
			Summary, Source, Severity string
			Timestamp                 time.Time
		}
	}) int {
		p := e.Payload
		switch _, inUse := incidents[e.Key]; {
		case len(e.RoutingKey) != 32 || len(e.Key) > 255 || !slices.Contains([]string{"trigger", "acknowledge", "resolve"}, e.Action),
			e.Action == "trigger" && (p.Summary == "" || len(p.Summary) > 1024 || p.Source == "" || p.Severity != "critical"):
			return http.StatusBadRequest
		case e.Action == "trigger" && !inUse:
			incidents[e.Key] = "triggered"
			rings++
		case e.Action == "acknowledge" && inUse:
			incidents[e.Key] = "acknowledged"
		case e.Action == "resolve":
			delete(incidents, e.Key)
		}
		return http.StatusAccepted
	})
	channel := open(t, Target{PagerDuty: &PagerDuty{RoutingKey: strings.Repeat("k", 32), URL: url}})
	first, worse := page(), page()
	worse.Round, worse.Change, worse.Summary = 3, alerts.Worsened, strings.Repeat("é", 2000)

	send(t, channel, first, first, sequel(first, alerts.Taken, alerts.Acknowledged))
	if rings != 1 || incidents[dedupKey("a1", 1)] != "acknowledged" {
		t.Errorf("after a repeated page and an acknowledgement: %d rings, %v", rings, incidents)
	}
	if send(t, channel, worse); rings != 2 || len(incidents) != 1 {
		t.Errorf("after worsening: %d rings, %v", rings, incidents)
	}
	if send(t, channel, sequel(worse, alerts.Cleared, alerts.Resolved)); len(incidents) != 0 {
		t.Errorf("left open: %v", incidents)
	}
}

func TestSlackKeepsTextAsText(t *testing.T) {
	url := standIn(t, func(_ *http.Request, _ []byte, m struct {
		Text   string
		Blocks []struct {
			Type string
			Text struct{ Type, Text string }
		}
	}) int {
		for _, block := range m.Blocks {
			limit := map[string]int{"header": 150, "section": 3000}[block.Type]
			if n := utf8.RuneCountInString(block.Text.Text); n == 0 || n > limit || block.Text.Type == "mrkdwn" && strings.Contains(block.Text.Text, "Süd") {
				return http.StatusBadRequest
			}
		}
		if !strings.Contains(m.Text, "&lt;!channel&gt;") {
			return http.StatusBadRequest
		}
		return http.StatusOK
	})
	long := page()
	long.Bed, long.Summary = strings.Repeat("é", 200), strings.Repeat("é", 4000)
	send(t, open(t, Target{Slack: &Slack{url}}), page(), long)
}

func TestNtfyPriorities(t *testing.T) {
	var priorities []int
	url := standIn(t, func(r *http.Request, _ []byte, m struct {
		Topic, Title, Message, Click string
		Priority                     int
	}) int {
		if r.URL.Path != "/" || r.Header.Get("Authorization") != "Bearer tk_1" || m.Topic != "east" || m.Message == "" {
			return http.StatusBadRequest
		}
		priorities = append(priorities, m.Priority)
		return http.StatusOK
	})
	low := page()
	low.Priority = alerts.Low
	send(t, open(t, Target{Ntfy: &Ntfy{URL: url, Topic: "east", Token: "tk_1"}}), page(), low, sequel(page(), alerts.Taken, alerts.Acknowledged))
	if !slices.Equal(priorities, []int{5, 3, 2}) {
		t.Errorf("priorities = %v", priorities)
	}
}

func TestEmail(t *testing.T) {
	server := delivertest.NewMail(t, nil)
	write := func(security, address string) error {
		channel := open(t, Target{Email: &Email{Server: server.Address, TLS: security, From: "wardcast@example.org", To: []string{address}}})
		return channel.Send(t.Context(), address, page())
	}
	if err := write("none", "ward@example.org"); err != nil {
		t.Fatal(err)
	}
	raw := server.Taken("ward@example.org")[0]
	letter, err := mail.ReadMessage(strings.NewReader(raw))
	if err != nil {
		t.Fatal(err)
	}
	subject, _ := new(mime.WordDecoder).DecodeHeader(letter.Header.Get("Subject"))
	body, _ := io.ReadAll(quotedprintable.NewReader(letter.Body))
	if subject != "HIGH: NEWS2, Süd <!channel>  Bcc: x@example.org bed 12" || letter.Header.Get("Bcc") != "" ||
		letter.Header.Get("Message-Id") != "<a1-1@wardcast.invalid>" || strings.Contains(raw, "SECRET") ||
		string(body) != "NEWS2 9: SpO₂ 88 % (+3)\nWas 2\nCall the team.\n\n"+site+"alerts/a1\n" {
		t.Errorf("subject %q, body %q in:\n%s", subject, body, raw)
	}

	for code, want := range map[int]bool{452: true, 550: false} {
		server.Answer("ward@example.org", code)
		err := write("none", "ward@example.org")
		if again := firstWait(t, err) > 0; err == nil || again != want {
			t.Errorf("after %d: %v, again %v", code, err, again)
		}
	}
	if err := write("", "other@example.org"); err == nil || len(server.Taken("other@example.org")) > 0 {
		t.Errorf("a page went unencrypted to a server without STARTTLS")
	}
}

func TestEmailLogsInOverImplicitTLS(t *testing.T) {
	lender := httptest.NewTLSServer(nil) // of a certificate
	defer lender.Close()
	server := delivertest.NewMail(t, &tls.Config{Certificates: lender.TLS.Certificates})
	email := &Email{Server: server.Address, TLS: "implicit", Username: "u", Password: "p", From: "a@example.org", To: []string{"b@example.org"}}
	channel := open(t, Target{Email: email})
	if channel.Send(t.Context(), "b@example.org", page()) == nil {
		t.Error("an unknown certificate was trusted")
	}
	email.roots = x509.NewCertPool()
	email.roots.AddCert(lender.Certificate())
	if err := channel.Send(t.Context(), "b@example.org", page()); err != nil || len(server.Taken("b@example.org")) != 1 {
		t.Error(err)
	}
}

func TestAMailPasswordNeedsTLS(t *testing.T) {
	email := &Email{Server: "localhost:25", TLS: "none", Username: "u", From: "a@example.org", To: []string{"b@example.org"}}
	if err := (Target{Email: email}).Check(); err == nil || !strings.Contains(err.Error(), "only over TLS") {
		t.Errorf("got %v", err)
	}
}
