package stream

import (
	"context"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/monitor"
)

// Act applies a person's response to an alert, and returns the alert as it then stands.
func (s *Stream) Act(ctx context.Context, action alerts.Action) (alerts.Alert, error) {
	before, p, err := s.findAlert(ctx, action.Alert)
	if err != nil {
		return alerts.Alert{}, err
	}
	if _, err := askTry.one(ctx, s, p, action); err != nil {
		return alerts.Alert{}, err
	}
	if err := s.command(ctx, p, monitor.Input{Action: &action}); err != nil {
		return alerts.Alert{}, err
	}
	alert, err := askAlert.one(ctx, s, p, action.Alert)
	if alert == nil { // the patient has just left
		return before, err
	}
	return *alert, err
}

var askTry = newQuestion("try", func(_ context.Context, w *worker, action alerts.Action) (struct{}, error) {
	return struct{}{}, locked(w, func(m *monitor.Monitor) error { return m.Try(action, w.Now()) })
})

// Report states a problem of a ward or the hospital, or that it has passed.
func (s *Stream) Report(ctx context.Context, condition alerts.Condition) error {
	return s.command(ctx, hospitalPartition, monitor.Input{Condition: &condition})
}

// Erase removes a patient, under every id that they have had, from the workers,
// the checkpoints and the store. Their entries in the log go when its retention
// ends; a replay that meets them meets the erasure too.
func (s *Stream) Erase(ctx context.Context, patient string) error {
	if err := s.command(ctx, s.partitionOf(patient), monitor.Input{Handoff: &monitor.Handoff{To: patient, Erase: true}}); err != nil {
		return err
	}
	if err := s.Settle(ctx); err != nil {
		return err
	}
	return s.Stored(ctx)
}

// command adds an input to a partition's log, and returns once it has been applied.
func (s *Stream) command(ctx context.Context, p partition, in monitor.Input) error {
	seq, err := s.appendInput(ctx, p.log(), in)
	if err == nil {
		_, err = askProgress.one(ctx, s, p, seq)
	}
	return err
}
