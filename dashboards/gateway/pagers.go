package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/store"
)

// Pagers takes the acknowledgements that people make where they were paged.
type Pagers struct {
	audit    *Audit
	alerts   *Alerts
	channels func() deliver.Config
}

// pagerRole stands in the audit trail for someone whom a channel vouches for. It grants no right.
const pagerRole access.Role = "pager"

// Answer acknowledges the page that a reply is about. The reply's signature takes the place of a principal.
// It returns what became of it, in words that tell nothing of the patient or of other staff.
func (p *Pagers) Answer(ctx context.Context, reply deliver.Reply) (outcome string, err error) {
	var config deliver.Config
	if reply.Channel != "" {
		config = p.channels()
	}
	answer, err := config.Answer(reply, time.Now())
	if errors.Is(err, deliver.ErrNoResponse) {
		return "Nothing to do: " + err.Error(), nil
	} else if err != nil {
		entry := store.Access{Action: "ack alert", Detail: err.Error()}
		if _, known := config.Channels[reply.Channel]; known { // so that made-up names cannot fill the trail
			entry.Detail = reply.Channel + ": " + entry.Detail
		}
		return "", p.audit.forbid(ctx, entry, "%w", err)
	}

	ctx = access.With(ctx, access.Principal{Name: answer.Action.By, Role: pagerRole})
	switch err := p.acknowledge(ctx, answer.Action, reply.Channel); {
	case err == nil:
		return "Acknowledged", nil
	case errors.Is(err, alerts.ErrResolved), errors.Is(err, alerts.ErrUnknown):
		return "Nothing to do: the alert has ended", nil
	case !errors.Is(err, alerts.ErrChanged):
		return "", err
	case answer.Unattended:
		return "Not acknowledged: the alert has changed since this page", nil
	}
	return "", Refuse(http.StatusConflict, "the alert has changed since this page: answer the newest page, or open it in wardcast")
}

func (p *Pagers) acknowledge(ctx context.Context, action alerts.Action, channel string) error {
	alert, err := p.alerts.live.Alert(ctx, action.Alert)
	if err == nil {
		_, err = p.alerts.commands.Act(ctx, action)
	}
	detail := fmt.Sprintf("%s, round %d, through %s", action.Alert, action.Round, channel)
	return p.audit.changed(ctx, store.Access{Action: "ack alert", Patient: alert.Patient, Stay: alert.Stay, Ward: alert.Ward, Detail: detail}, err)
}
