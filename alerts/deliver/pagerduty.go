package deliver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wardcast/wardcast/alerts"
)

// PagerDuty is an Events API v2 integration.
type PagerDuty struct {
	RoutingKey string `json:"routing_key"`
	// URL replaces the endpoint, as for the EU region.
	URL string `json:"url"`
	// WebhookSecret is that of a v3 webhook subscription, which brings acknowledgements back.
	WebhookSecret string `json:"webhook_secret"`
}

func (p *PagerDuty) endpoint() string {
	return cmp.Or(p.URL, "https://events.pagerduty.com/v2/enqueue")
}

func (p *PagerDuty) check() error {
	if len(p.RoutingKey) != 32 {
		return errors.New("routing_key must be the integration's key of 32 characters")
	}
	return checkURL(p.endpoint())
}

// Send gives each round of an alert an incident of its own, because an
// acknowledged incident rings nobody when it is triggered again.
func (p *PagerDuty) Send(ctx context.Context, m Message) error {
	switch {
	case m.Page:
		if err := p.trigger(ctx, m); err != nil || m.Change == alerts.Escalated {
			return err
		}
		return p.update(ctx, "resolve", m.ID, m.Round-1)
	case m.State == alerts.Resolved:
		return p.update(ctx, "resolve", m.ID, m.Round)
	case m.Change == alerts.Corrected:
		return p.trigger(ctx, m) // adds to the incident's log
	}
	return p.update(ctx, "acknowledge", m.ID, m.Round)
}

func dedupKey(alert string, round int) string { return fmt.Sprintf("wardcast-%s-%d", alert, round) }

func (p *PagerDuty) trigger(ctx context.Context, m Message) error {
	summary := clip(m.title()+". "+m.Summary, 1024)
	if p.WebhookSecret != "" { // a webhook's incident_key may be null, but it has the title
		summary = clip(summary, 200) + " [" + dedupKey(m.ID, m.Round) + "]"
	}
	event := object{
		"routing_key": p.RoutingKey, "event_action": "trigger", "dedup_key": dedupKey(m.ID, m.Round),
		"payload": object{
			"summary":        summary,
			"source":         m.place(),
			"severity":       [...]string{"info", "warning", "error", "critical"}[m.Priority.Rank()],
			"timestamp":      m.Updated.Format(time.RFC3339),
			"class":          m.Rule,
			"custom_details": object{"details": m.body()},
		},
	}
	if m.Link != "" {
		event["links"] = []object{{"href": m.Link, "text": "Open in wardcast"}}
	}
	return postJSON(ctx, p.endpoint(), nil, event)
}

// update acts on the latest rounds up to last. Routes may have sent only some
// of them here, and PagerDuty drops an event for an incident that is not open.
func (p *PagerDuty) update(ctx context.Context, action, alert string, last int) error {
	const rounds = 8
	for round := last; round > max(last-rounds, 0); round-- {
		event := object{"routing_key": p.RoutingKey, "event_action": action, "dedup_key": dedupKey(alert, round)}
		if err := postJSON(ctx, p.endpoint(), nil, event); err != nil {
			return err
		}
	}
	return nil
}

// endingKey matches a dedupKey at the end of a text.
var endingKey = regexp.MustCompile(`wardcast-([0-9a-f]{1,64})-([1-9]\d{0,8})\]?$`)

// answer reads a v3 webhook. Our own acknowledgement comes back with an agent that is no user.
func (p *PagerDuty) answer(r Reply, _ time.Time) (Answer, error) {
	signed := slices.ContainsFunc(strings.Split(r.Header.Get("X-PagerDuty-Signature"), ","), func(item string) bool {
		signature, known := strings.CutPrefix(strings.TrimSpace(item), "v1=")
		return known && signs(p.WebhookSecret, r.Body, signature)
	})
	if !signed {
		return Answer{}, ErrUnsigned
	}
	var webhook struct {
		Event struct {
			Type  string `json:"event_type"`
			Agent struct{ ID, Type, Summary string }
			Data  struct {
				Key   string `json:"incident_key"`
				Title string
			}
		}
	}
	err := json.Unmarshal(r.Body, &webhook)
	event := webhook.Event
	key := endingKey.FindStringSubmatch(event.Data.Key)
	if key == nil {
		key = endingKey.FindStringSubmatch(event.Data.Title)
	}
	if err != nil || event.Type != "incident.acknowledged" || event.Agent.Type != "user_reference" || key == nil {
		return Answer{}, ErrNoResponse
	}
	round, _ := strconv.Atoi(key[2])
	by := fmt.Sprintf("%s (PagerDuty %s)", clip(event.Agent.Summary, 150), clip(event.Agent.ID, 30))
	return Answer{alerts.Action{Alert: key[1], Kind: alerts.Ack, By: oneLine(by), Round: round}, true}, nil
}
