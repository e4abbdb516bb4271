package service

import (
	"context"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/oversight"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/store"
)

type judge struct{ *Service }

// Judge compares the present patients and the week's alerts with the card of the model in force.
func (j judge) Judge(ctx context.Context) (oversight.Verdict, error) {
	model := j.Stream.Settings().InForce()
	if model.Loaded == nil {
		return oversight.Verdict{}, gateway.ErrNoModel
	}
	stays, err := j.Stream.Readings(ctx)
	if err != nil {
		return oversight.Verdict{}, err
	}
	evidence := oversight.Evidence{Now: j.Stream.Now(), Model: model.ID, Drifted: model.Role == monitor.Shadow, Stays: stays}
	f := store.AlertFilter{Rule: alerts.Risk, Page: store.Page{Since: evidence.Now.Add(-oversight.Window), Limit: store.MaxLimit}}
	for more := true; more; more = f.Cursor != "" {
		var page []alerts.Alert
		if page, f.Cursor, err = j.Store.Alerts(ctx, f); err != nil {
			return oversight.Verdict{}, err
		}
		evidence.Alerts = append(evidence.Alerts, page...)
	}
	return oversight.Judge(model.Loaded.Card, evidence), nil
}
