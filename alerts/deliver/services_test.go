package deliver

import (
	"encoding/base64"
	"io"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/http"
	"net/mail"
	"net/textproto"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/wardcast/wardcast/alerts"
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
	channel := open(t, Target{PagerDuty: &PagerDuty{strings.Repeat("k", 32), url}})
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
	send(t, open(t, Target{Ntfy: &Ntfy{url, "east", "tk_1"}}), page(), low, sequel(page(), alerts.Taken, alerts.Acknowledged))
	if !slices.Equal(priorities, []int{5, 3, 2}) {
		t.Errorf("priorities = %v", priorities)
	}
}

// mailServer speaks plain SMTP. It answers a recipient such as 550@example.org with that code.
func mailServer(t *testing.T) (address string, letters <-chan []byte) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	taken := make(chan []byte, 10)
	converse := func(c *textproto.Conn) {
		defer c.Close()
		for reply := "220 ready"; c.PrintfLine("%s", reply) == nil; {
			line, err := c.ReadLine()
			switch reply = "250 ok"; {
			case err != nil:
				return
			case line == "QUIT":
				reply = "221 bye"
			case strings.HasPrefix(line, "RCPT TO:<4"), strings.HasPrefix(line, "RCPT TO:<5"):
				reply = line[9:12] + " no"
			case line == "DATA":
				_ = c.PrintfLine("354 go on")
				letter, _ := c.ReadDotBytes()
				taken <- letter
			}
		}
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go converse(textproto.NewConn(conn))
		}
	}()
	return listener.Addr().String(), taken
}

func TestEmail(t *testing.T) {
	server, letters := mailServer(t)
	to := func(security string, addresses ...string) *Channel {
		return open(t, Target{Email: &Email{Server: server, TLS: security, From: "wardcast@example.org", To: addresses}})
	}
	send(t, to("none", "ward@example.org"), page())
	raw := string(<-letters)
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

	for address, want := range map[string]bool{"450@example.org": true, "550@example.org": false} {
		err := to("none", address).Send(t.Context(), page())
		if again := firstWait(t, err) > 0; err == nil || again != want {
			t.Errorf("to %s: %v, again %v", address, err, again)
		}
	}
	if err := to("", "ward@example.org").Send(t.Context(), page()); err == nil || len(letters) > 0 {
		t.Errorf("a page went unencrypted to a server without STARTTLS")
	}
	partly := to("none", "450@example.org", "ward@example.org")
	for range 2 {
		if err := partly.Send(t.Context(), page()); err == nil || len(letters) != 1 {
			t.Errorf("one full mailbox should be reported, and the others get one letter: %v, %d letters", err, len(letters))
		}
	}
}

func TestAMailPasswordNeedsTLS(t *testing.T) {
	email := &Email{Server: "localhost:25", TLS: "none", Username: "u", From: "a@example.org", To: []string{"b@example.org"}}
	if err := (Target{Email: email}).Check(); err == nil || !strings.Contains(err.Error(), "only over TLS") {
		t.Errorf("got %v", err)
	}
}
