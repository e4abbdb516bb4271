package stream

import (
	"context"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/monitor"
)

// Act applies a person's response to an alert, and returns the alert as that left it.
func (l *Log) Act(ctx context.Context, action alerts.Action) (alerts.Alert, error) {
	_, p, err := findAlert(ctx, l.asker, action.Alert)
	if err != nil {
		return alerts.Alert{}, err
	}
	return l.decide(ctx, p, monitor.Input{Action: &action})
}

// Raise opens an alert on a person's concern, and returns it.
func (l *Log) Raise(ctx context.Context, worry alerts.Worry) (alerts.Alert, error) {
	return l.decide(ctx, l.broker.partitionOf(worry.Patient), monitor.Input{Worry: &worry})
}

// decide is command for an input that the monitor may refuse.
func (l *Log) decide(ctx context.Context, p partition, in monitor.Input) (alerts.Alert, error) {
	seq, err := l.appender.input(ctx, p.log(), in)
	if err != nil {
		return alerts.Alert{}, err
	}
	return askVerdict.one(ctx, l.asker, p, seq)
}

var askVerdict = newQuestion("verdict", func(ctx context.Context, w *worker, seq uint64) (alerts.Alert, error) {
	if _, err := askProgress.answer(ctx, w, seq); err != nil {
		return alerts.Alert{}, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.monitor.Verdict(seq)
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
