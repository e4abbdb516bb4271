package service

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/planning"
	"github.com/wardcast/wardcast/store"
)

// sentinels watch what no one patient's worker can see. They run in one process at a time.
type sentinels struct {
	*Service

	mu       sync.Mutex
	reported map[problem]report

	occupancyStored time.Time
}

type problem struct {
	rule          alerts.Rule
	ward, subject string
}

type report struct {
	alerts.Condition
	at time.Time
}

// standGuard runs the sentinels, once the service does.
func (s *Service) standGuard(ctx context.Context, running <-chan struct{}) error {
	select {
	case <-running:
	case <-ctx.Done():
		return nil
	}
	w := &sentinels{Service: s, reported: map[problem]report{}}
	var all sync.WaitGroup
	all.Go(func() { every(ctx, 5*time.Second, "feeds", w.watchFeeds) })
	all.Go(func() { every(ctx, 5*time.Second, "beds", w.watchBeds) })
	all.Go(func() { every(ctx, 5*time.Second, "model", w.watchModel) })
	all.Go(func() { every(ctx, 6*time.Hour, "history", w.expireHistory) })
	all.Wait()
	return nil
}

// every repeats a check: less often in a hospital so large that it would take over a fiftieth of a core.
func every(ctx context.Context, interval time.Duration, name string, check func(context.Context) error) {
	const longest = 10 * time.Minute
	for failing := false; ; {
		began := time.Now()
		err := check(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			slog.Warn("a periodic check failed", "check", name, "error", err)
		}
		pause := interval
		if failing = err != nil; !failing {
			pause = max(interval, min(50*time.Since(began), longest))
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

// stands reports whether a condition needs no new report. One that goes on is
// repeated now and then, so that its alert comes back if it was resolved by hand.
func (r report) stands(c alerts.Condition, now time.Time) bool {
	return !r.Active && !c.Active || r.Condition == c && now.Sub(r.at) < 10*time.Minute
}

// report writes a condition to the log if it is news.
func (w *sentinels) report(ctx context.Context, c alerts.Condition) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	key := problem{c.Rule, c.Ward, c.Subject}
	if last, known := w.reported[key]; known && last.stands(c, time.Now()) {
		return nil
	}
	err := w.Stream.Report(ctx, c)
	if err == nil {
		w.reported[key] = report{c, time.Now()}
	}
	return err
}

// watchFeeds raises an alert for a ward, or once for the hospital, when no data arrives.
func (w *sentinels) watchFeeds(ctx context.Context) error {
	if w.options.EventClock {
		return nil // that clock stands still in a silence
	}
	wards, err := w.Stream.Wards(ctx)
	if err != nil {
		return err
	}
	rules, now := w.Stream.Settings().Rules, w.Stream.Now()
	hospital := rules.Silence("", wards[""].Open, wards[""].Heard, now)
	if err := w.report(ctx, hospital); err != nil || hospital.Active {
		return err
	}
	for name, ward := range wards {
		if name != "" {
			err = errors.Join(err, w.report(ctx, rules.Silence(name, ward.Open, ward.Heard, now)))
		}
	}
	return err
}

// watchBeds warns planners of overflow, and stores a forecast each hour to be compared with what happens.
func (w *sentinels) watchBeds(ctx context.Context) error {
	capacity, now := w.options.Config.Capacity, w.Stream.Now()
	due := now.Truncate(time.Hour).After(w.occupancyStored)
	if now.IsZero() || !due && len(capacity.Wards)+capacity.ICU+capacity.Hospital == 0 {
		return nil
	}
	result, err := w.planner.Forecast(ctx, planning.Query{Days: new(max(14, capacity.AlertDays))})
	if err != nil {
		return err
	}
	if due && result.Points[0].Mean > 0 {
		if err := w.Stream.Note(ctx, store.Batch{Occupancy: result.Rows()}); err != nil {
			return err
		}
		w.occupancyStored = now
	}
	for _, warning := range capacity.Warnings(result) {
		err = errors.Join(err, w.report(ctx, overflow(warning)))
	}
	return err
}

func overflow(warning planning.Warning) alerts.Condition {
	c := alerts.Condition{
		Rule: alerts.Overflow, Subject: string(warning.Level), Priority: alerts.Low, Active: warning.Active,
		Summary: warning.Summary, Advice: "See the Planner page for likely discharges and scenarios.",
	}
	if warning.Ward != planning.All {
		c.Ward = warning.Ward
	}
	if warning.Soon {
		c.Priority = alerts.Medium
	}
	return c
}

// watchModel puts a model in shadow, or brings it back, and announces that.
func (w *sentinels) watchModel(ctx context.Context) error {
	judged := w.Stream.Settings().InForce()
	verdict, err := judge{w.Service}.Judge(ctx)
	if err != nil && !errors.Is(err, gateway.ErrNoModel) {
		return err
	}
	if verdict.Shadow != (judged.Role == monitor.Shadow) {
		if err := w.Stream.SetShadow(ctx, judged.ID, verdict.Shadow); err != nil {
			return err
		}
	}
	return w.report(ctx, verdict.Announcement())
}

func (w *sentinels) expireHistory(ctx context.Context) error {
	if kept, now := w.options.Config.Retention.History.Duration(), w.Stream.Now(); kept > 0 && !now.IsZero() {
		return w.Store.Expire(ctx, now.Add(-kept))
	}
	return nil
}
