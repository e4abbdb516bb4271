package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/store"
)

// Deliveries lists the outcomes of paging, and repeats failed deliveries.
type Deliveries struct {
	audit    *Audit
	alerts   *Alerts
	outbox   outbox
	progress progress
	store    interface {
		Deliveries(context.Context, store.DeliveryFilter) ([]deliver.Delivery, string, error)
		History(ctx context.Context, alert string) ([]alerts.Notice, error)
	}
}

type outbox interface {
	// Replay tries a failed delivery once more, however often it is asked to.
	Replay(context.Context, deliver.Replay) (deliver.State, error)
	HasChannels() bool
	Channels(alerts.Notice) (names []string, recipients int)
	// Failing names the channels on which an alert's latest page has not got through.
	Failing(alert string) []string
	Backlogs(context.Context) ([]deliver.Backlog, error)
}

// HasChannels reports whether the service has any way to page.
func (h *Hospital) HasChannels() bool { return h.outbox.HasChannels() }

// Reach is how far an alert's page goes.
type Reach struct {
	Channels   []string `json:"channels" doc:"Those that the routes choose"`
	Recipients int      `json:"recipients" doc:"One for each channel, or for each of its addresses"`
	Failing    []string `json:"-"` // the channels on which the page has not got through
}

// Reach takes an alert that the caller has been shown. It does not need the store.
func (h *Hospital) Reach(a alerts.Alert) Reach {
	channels, recipients := h.outbox.Channels(alerts.Notice{Alert: a, Page: true})
	return Reach{append([]string{}, channels...), recipients, h.outbox.Failing(a.ID)}
}

// Backlogs says how each recipient of results stands.
func (d *Deliveries) Backlogs(ctx context.Context) ([]deliver.Backlog, error) {
	if err := d.audit.Need(ctx, access.Administer); err != nil {
		return nil, err
	}
	return d.outbox.Backlogs(ctx)
}

// Undelivered returns for an administrator the deliveries that are owed or have failed, newest first within each state.
func (d *Deliveries) Undelivered(ctx context.Context) (all []deliver.Delivery, err error) {
	for _, state := range []deliver.State{deliver.Retrying, deliver.Waiting, deliver.Failed} {
		found, _, err := d.List(ctx, store.DeliveryFilter{State: state, Page: store.Page{Limit: store.MaxLimit}})
		if err != nil {
			return all, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// List returns the outcomes of paging: those of one alert for anyone whom it concerns, and all for an administrator.
func (d *Deliveries) List(ctx context.Context, f store.DeliveryFilter) (found []deliver.Delivery, next string, err error) {
	if f.Alert == "" {
		err = d.audit.Need(ctx, access.Administer)
	} else {
		_, _, err = d.alerts.authorize(ctx, f.Alert, "view deliveries")
	}
	if err != nil {
		return nil, "", err
	}
	d.progress.catchUp(ctx)
	return d.store.Deliveries(ctx, f)
}

// Redelivered says what became of failed deliveries that were replayed.
type Redelivered struct {
	Delivered int `json:"delivered"`
	Outdated  int `json:"outdated" doc:"Not sent, as the alert has since been answered, resolved, muted or paged afresh"`
	Failed    int `json:"failed" doc:"Failed again"`
	Waiting   int `json:"waiting" doc:"Still being tried"`
}

// Redeliver tries once more, oldest first, the failed deliveries of an alert and a channel. Empty is all.
func (d *Deliveries) Redeliver(ctx context.Context, alert, channel string) (Redelivered, error) {
	if err := d.audit.Need(ctx, access.Administer); err != nil {
		return Redelivered{}, err
	}
	failures, _, err := d.List(ctx, store.DeliveryFilter{Alert: alert, Channel: channel, State: deliver.Failed, Page: store.Page{Limit: store.MaxLimit}})
	count := map[deliver.State]int{}
	for _, delivery := range slices.Backward(failures) {
		var state deliver.State
		if state, err = d.redeliver(ctx, delivery); err != nil {
			break
		}
		count[state]++
	}
	done := Redelivered{count[deliver.Delivered], count[deliver.Outdated], count[deliver.Failed], count[deliver.Waiting]}
	detail := fmt.Sprintf("%d delivered, %d outdated, %d failed", done.Delivered, done.Outdated, done.Failed)
	return done, d.audit.changed(ctx, store.Access{Action: "replay deliveries", Detail: detail}, err)
}

// redeliver gives the outbox a failed delivery, with its notice and what has become of its alert.
func (d *Deliveries) redeliver(ctx context.Context, failed deliver.Delivery) (deliver.State, error) {
	if failed.Result != "" {
		return d.refile(ctx, failed)
	}
	const latest = 50
	request := deliver.Replay{Failed: failed}
	history, err := d.store.History(ctx, failed.Alert)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return "", err
	}
	if i := slices.IndexFunc(history, func(n alerts.Notice) bool { return n.Key == failed.Key }); i >= 0 {
		alert, err := d.alerts.find(ctx, failed.Alert) // the store may lag
		if err != nil {
			return "", err
		}
		request.Notice, request.Later = history[i], history[max(i+1, len(history)-latest):]
		if alert.Revision > history[len(history)-1].Revision {
			request.Later = append(request.Later, alerts.Notice{Alert: alert})
		}
	}
	return d.outbox.Replay(ctx, request)
}

// refile gives the outbox a result that failed, and tells it whether a later version has been tried since.
func (d *Deliveries) refile(ctx context.Context, failed deliver.Delivery) (deliver.State, error) {
	versions, _, err := d.store.Deliveries(ctx, store.DeliveryFilter{Alert: failed.Alert, Channel: failed.Channel, Page: store.Page{Limit: store.MaxLimit}})
	if err != nil {
		return "", err
	}
	superseded := slices.ContainsFunc(versions, func(other deliver.Delivery) bool { return other.Place > failed.Place })
	return d.outbox.Replay(ctx, deliver.Replay{Failed: failed, Superseded: superseded})
}
