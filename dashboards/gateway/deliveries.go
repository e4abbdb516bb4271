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
	sender   sender
	recorder recorder
	progress progress
	store    interface {
		Deliveries(context.Context, store.DeliveryFilter) ([]deliver.Delivery, string, error)
		History(ctx context.Context, alert string) ([]alerts.Notice, error)
	}
}

type sender interface {
	// Redeliver tries a failed delivery once more.
	Redeliver(context.Context, deliver.Delivery, alerts.Notice) deliver.Delivery
}

type recorder interface {
	// Note sends rows to the store.
	Note(context.Context, store.Batch) error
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
}

// Redeliver tries once more, oldest first, the failed deliveries of an alert and a channel. Empty is all.
func (d *Deliveries) Redeliver(ctx context.Context, alert, channel string) (Redelivered, error) {
	if err := d.audit.Need(ctx, access.Administer); err != nil {
		return Redelivered{}, err
	}
	failures, _, err := d.List(ctx, store.DeliveryFilter{Alert: alert, Channel: channel, State: deliver.Failed, Page: store.Page{Limit: store.MaxLimit}})
	count := map[deliver.State]int{}
	for _, delivery := range slices.Backward(failures) {
		if delivery, err = d.redeliver(ctx, delivery); err != nil {
			break
		}
		count[delivery.State]++
	}
	done := Redelivered{count[deliver.Delivered], count[deliver.Outdated], count[deliver.Failed]}
	detail := fmt.Sprintf("%d delivered, %d outdated, %d failed", done.Delivered, done.Outdated, done.Failed)
	return done, d.audit.changed(ctx, store.Access{Action: "replay deliveries", Detail: detail}, err)
}

// redeliver sends a notice again if it still holds, and records the outcome.
func (d *Deliveries) redeliver(ctx context.Context, delivery deliver.Delivery) (deliver.Delivery, error) {
	history, err := d.store.History(ctx, delivery.Alert)
	var alert alerts.Alert
	if err == nil {
		alert, err = d.alerts.find(ctx, delivery.Alert)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return delivery, err
	}
	if i := slices.IndexFunc(history, func(n alerts.Notice) bool { return n.Key == delivery.Key }); i >= 0 && history[i].Holds(alert) {
		delivery = d.sender.Redeliver(ctx, delivery, history[i])
	} else {
		delivery.State = deliver.Outdated
	}
	return delivery, d.recorder.Note(ctx, store.Batch{Deliveries: []deliver.Delivery{delivery}})
}
