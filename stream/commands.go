package stream

import (
	"context"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/monitor"
)

// Act applies a person's response to an alert, and returns the alert as it then stands.
func (l *Log) Act(ctx context.Context, action alerts.Action) (alerts.Alert, error) {
	before, p, err := findAlert(ctx, l.asker, action.Alert)
	if err != nil {
		return alerts.Alert{}, err
	}
	if _, err := askTry.one(ctx, l.asker, p, action); err != nil {
		return alerts.Alert{}, err
	}
	if err := l.command(ctx, p, monitor.Input{Action: &action}); err != nil {
		return alerts.Alert{}, err
	}
	alert, err := askAlert.one(ctx, l.asker, p, action.Alert)
	if alert == nil { // the patient has just left
		return before, err
	}
	return *alert, err
}

var askTry = newQuestion("try", func(_ context.Context, w *worker, action alerts.Action) (struct{}, error) {
	return struct{}{}, locked(w, func(m *monitor.Monitor) error { return m.Try(action, w.clock.Now()) })
})

// Report states a problem of a ward or the hospital, or that it has passed.
func (l *Log) Report(ctx context.Context, condition alerts.Condition) error {
	return l.command(ctx, hospitalPartition, monitor.Input{Condition: &condition})
}

// command adds an input to a partition's log, and returns once it has been applied.
func (l *Log) command(ctx context.Context, p partition, in monitor.Input) error {
	seq, err := l.appender.input(ctx, p.log(), in)
	if err == nil {
		_, err = askProgress.one(ctx, l.asker, p, seq)
	}
	return err
}
