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

// Redelivered says what became of failed deliveries that were replayed.
type Redelivered struct {
	Delivered int `json:"delivered"`
	Outdated  int `json:"outdated" doc:"Not sent, as the alert has since been answered, resolved, muted or paged afresh"`
	Failed    int `json:"failed" doc:"Failed again"`
}

// Redeliver tries once more, oldest first, the failed deliveries of an alert and a channel. Empty is all.
func (d *Desk) Redeliver(ctx context.Context, alert, channel string) (Redelivered, error) {
	if err := d.Need(ctx, access.Administer); err != nil {
		return Redelivered{}, err
	}
	failures, _, err := d.Deliveries(ctx, store.DeliveryFilter{Alert: alert, Channel: channel, State: deliver.Failed, Page: store.Page{Limit: store.MaxLimit}})
	count := map[deliver.State]int{}
	for _, delivery := range slices.Backward(failures) {
		if delivery, err = d.redeliver(ctx, delivery); err != nil {
			break
		}
		count[delivery.State]++
	}
	done := Redelivered{count[deliver.Delivered], count[deliver.Outdated], count[deliver.Failed]}
	detail := fmt.Sprintf("%d delivered, %d outdated, %d failed", done.Delivered, done.Outdated, done.Failed)
	return done, d.changed(ctx, store.Access{Action: "replay deliveries", Detail: detail}, err)
}

// redeliver sends a notice again if it still holds, and records the outcome.
func (d *Desk) redeliver(ctx context.Context, delivery deliver.Delivery) (deliver.Delivery, error) {
	history, err := d.Store.History(ctx, delivery.Alert)
	var alert alerts.Alert
	if err == nil {
		alert, err = d.find(ctx, delivery.Alert)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return delivery, err
	}
	if i := slices.IndexFunc(history, func(n alerts.Notice) bool { return n.Key == delivery.Key }); i >= 0 && history[i].Holds(alert) {
		delivery = d.Backend.Redeliver(ctx, delivery, history[i])
	} else {
		delivery.State = deliver.Outdated
	}
	return delivery, d.Backend.Note(ctx, store.Batch{Deliveries: []deliver.Delivery{delivery}})
}
