package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wardcast/wardcast/alerts"
)

// PagerDuty is an Events API v2 integration.
type PagerDuty struct {
	RoutingKey string `json:"routing_key"`
	// URL replaces the endpoint, as for the EU region.
	URL string `json:"url"`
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
	event := object{
		"routing_key": p.RoutingKey, "event_action": "trigger", "dedup_key": dedupKey(m.ID, m.Round),
		"payload": object{
			"summary":        clip(m.title()+". "+m.Summary, 1024),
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
