package service

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/service/config"
	"github.com/wardcast/wardcast/store"
)

func TestPagersAcknowledgeWhatTheyShowed(t *testing.T) {
	const secret = "a-secret-of-more-than-32-characters"
	buttons, titles := make(chan string, 16), make(chan string, 16)
	pagers := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var message struct {
			Actions []struct{ Action, Method, URL string }
			Payload struct{ Summary string }
		}
		_ = json.NewDecoder(r.Body).Decode(&message)
		if len(message.Actions) == 1 && message.Actions[0].Action == "http" && message.Actions[0].Method == http.MethodPost {
			buttons <- message.Actions[0].URL
		} else if message.Payload.Summary != "" {
			titles <- message.Payload.Summary
		}
	}))
	defer pagers.Close()
	cfg := config.Default()
	cfg.Rules.Default.Gather = 0
	cfg.Delivery.Channels = map[string]deliver.Target{
		"phone": {Ntfy: &deliver.Ntfy{URL: pagers.URL, Topic: "east", ButtonSecret: secret, Holder: "Outreach"}},
		"duty":  {PagerDuty: &deliver.PagerDuty{URL: pagers.URL, RoutingKey: strings.Repeat("k", 32), WebhookSecret: secret}},
	}
	s := running(t, must(Open(t.Context(), local(t, Options{Config: cfg}))))

	var id string
	expect := func(request *http.Request, status int, owner string) {
		t.Helper()
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if alert := must(s.Stream.Queries.Alert(t.Context(), id)); response.StatusCode != status || alert.Owner != owner {
			t.Errorf("%s, and the alert is with %q; want %d and %q", response.Status, alert.Owner, status, owner)
		}
	}
	press := func(link string) *http.Request {
		request := must(http.NewRequestWithContext(t.Context(), http.MethodPost, link, nil))
		request.Header.Set("Sec-Fetch-Site", "cross-site") // as ntfy's web app sends it
		return request
	}
	webhook := func(key, agent, data string) *http.Request {
		body := `{"event":{"id":"01B","event_type":"incident.acknowledged","resource_type":"incident","client":null,"agent":` + agent + `,"data":` + data + `}}`
		mac := hmac.New(sha256.New, []byte(key))
		mac.Write([]byte(body))
		request := must(http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+"/answers/duty", strings.NewReader(body)))
		request.Header.Set("X-PagerDuty-Signature", fmt.Sprintf("v1=00ff, v1=%x", mac.Sum(nil)))
		return request
	}
	titled := func(title string) string { return fmt.Sprintf(`{"incident_key":null,"title":%q}`, title) }
	const ann, annsName = `{"id":"PLH1HKV","type":"user_reference","summary":"Ann Lee"}`, "Ann Lee (PagerDuty PLH1HKV)"

	id = report(t, s, "p", "potassium", 6.3)
	firstButton, firstTitle := <-buttons, <-titles
	expect(press(firstButton+"0"), http.StatusForbidden, "")
	expect(press(firstButton), http.StatusOK, "Outreach (ntfy)")
	expect(webhook(secret, ann, titled(firstTitle)), http.StatusOK, "Outreach (ntfy)")

	report(t, s, "p", "potassium", 7.5)
	secondTitle := <-titles
	expect(press(firstButton), http.StatusConflict, "")
	expect(webhook(secret, ann, titled(firstTitle)), http.StatusOK, "")
	expect(webhook("another", ann, titled(secondTitle)), http.StatusForbidden, "")
	expect(webhook(secret, `{"id":"P1","type":"inbound_integration_reference"}`, titled(secondTitle)), http.StatusOK, "")
	expect(webhook(secret, `null`, titled(secondTitle)), http.StatusOK, "")
	expect(webhook(secret, ann, titled(secondTitle)), http.StatusOK, annsName)

	must(s.Stream.Log.Act(t.Context(), alerts.Action{Alert: id, Kind: alerts.Undo, By: "nurse"}))
	expect(webhook(secret, ann, titled(secondTitle)), http.StatusOK, "")
	expect(webhook(secret, ann, `{"incident_key":"wardcast-`+id+`-3","title":"Renamed"}`), http.StatusOK, annsName)

	eventually(t, "the audit trail is stored", func() bool { return s.Stream.Outputs.Stored(t.Context()) == nil })
	trail, _, err := s.Store.Audit(t.Context(), store.AuditFilter{Action: "ack alert"})
	for who, status := range map[string]int{annsName: http.StatusOK, "Outreach (ntfy)": http.StatusConflict, "": http.StatusForbidden} {
		if !slices.ContainsFunc(trail, func(a store.Access) bool {
			return a.Who == who && a.Status == status && (who == "" || a.Patient == "p")
		}) {
			t.Errorf("no %d for %q in %+v, %v", status, who, trail, err)
		}
	}
}
