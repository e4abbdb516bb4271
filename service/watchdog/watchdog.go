// Package watchdog watches what no single worker can see: the feeds, the beds, the model and the disk.
package watchdog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/planning"
	"github.com/wardcast/wardcast/store"
)

// Config is where the watchdog reads the settings, and changes a model's role.
type Config interface {
	Settings() monitor.Settings
	SetRole(ctx context.Context, model string, role monitor.Role, pagingOutcomes []string) error
	// Unloaded lists the models that some worker could not load.
	Unloaded(context.Context) ([]string, error)
	// Reload has the workers try a model again, or says why that is of no use.
	Reload(ctx context.Context, model string) error
}

// A Watchdog makes regular checks of the hospital. Only one should run at a time.
type Watchdog struct {
	Now       func() time.Time
	Config    Config
	Judge     *Judge
	Wards     func(context.Context) (monitor.Wards, error)
	Occupancy func(context.Context, planning.Query) (*planning.Result, error)
	Capacity  func() planning.Capacity
	Senders   *Senders // may be nil
	Backlogs  func(context.Context) ([]deliver.Backlog, error)
	// Unaided is Occupancy as it would be with no model.
	Unaided func(context.Context, planning.Query) (*planning.Result, error)
	// Report raises or ends an alert, and Note sends rows to the store.
	Report func(context.Context, alerts.Condition) error
	Note   func(context.Context, store.Batch) error
	// Expire deletes history from before a time. It is called if History is not zero.
	Expire  func(context.Context, time.Time) error
	History time.Duration

	mu              sync.Mutex
	reported        map[problem]report
	occupancyStored time.Time
	reloaded        time.Time
}

type problem struct {
	rule          alerts.Rule
	ward, subject string
}

type report struct {
	alerts.Condition
	at time.Time
}

// Run makes the checks until the context ends.
func (w *Watchdog) Run(ctx context.Context) error {
	w.reported, w.occupancyStored = map[problem]report{}, time.Time{}
	var all sync.WaitGroup
	all.Go(func() { guard(ctx, 5*time.Second, "feeds", w.watchFeeds) })
	all.Go(func() { Every(ctx, 5*time.Second, "beds", w.watchBeds) })
	all.Go(func() { Every(ctx, 5*time.Second, "model", w.watchModel) })
	all.Go(func() { Every(ctx, 5*time.Second, "loading", w.watchLoading) })
	all.Go(func() { Every(ctx, 5*time.Second, "record", w.watchRecord) })
	all.Go(func() { Every(ctx, 6*time.Hour, "history", w.expireHistory) })
	if w.Senders != nil {
		all.Go(func() {
			Every(ctx, 30*time.Second, "senders", func(ctx context.Context) error { return w.Senders.clear(ctx, time.Now()) })
		})
	}
	all.Wait()
	return nil
}

// covers reports whether a condition needs no new report. One that goes on is
// repeated now and then, so that its alert comes back if it was resolved by hand.
func (r report) covers(c alerts.Condition, now time.Time) bool {
	return !r.Active && !c.Active || r.Condition == c && now.Sub(r.at) < 10*time.Minute
}

// report writes a condition to the log if it is news.
func (w *Watchdog) report(ctx context.Context, c alerts.Condition) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	key := problem{c.Rule, c.Ward, c.Subject}
	if last, known := w.reported[key]; known && last.covers(c, time.Now()) {
		return nil
	}
	err := w.Report(ctx, c)
	if err == nil {
		w.reported[key] = report{c, time.Now()}
	}
	return err
}

// watchFeeds raises an alert for a ward, or once for the hospital, when no data arrives.
func (w *Watchdog) watchFeeds(ctx context.Context) error {
	if w.Config.Settings().Replay {
		return nil // the event clock does not move while no events arrive
	}
	wards, err := w.Wards(ctx)
	if err != nil {
		return err
	}
	rules, now := w.Config.Settings().Rules, w.Now()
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
func (w *Watchdog) watchBeds(ctx context.Context) error {
	capacity, now := w.Capacity(), w.Now()
	due := now.Truncate(time.Hour).After(w.occupancyStored)
	if now.IsZero() || !due && len(capacity.Wards)+capacity.ICU+capacity.Hospital == 0 {
		return nil
	}
	query := planning.Query{Days: new(capacity.Horizon())}
	if due {
		query.Days = new(max(14, capacity.Horizon()))
	}
	result, err := w.Occupancy(ctx, query)
	if err != nil {
		return err
	}
	if due && !result.SilentSince.IsZero() { // a stale census is nothing to compare forecasts with
		w.occupancyStored = now
	} else if due && result.Points[0].Mean > 0 {
		if err := w.Note(ctx, store.Batch{Occupancy: result.Rows()}); err != nil {
			return err
		}
		w.occupancyStored = now
	}
	if w.Config.Settings().InForce().Role == monitor.Unchecked {
		if result, err = w.Unaided(ctx, query); err != nil {
			return err
		}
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
func (w *Watchdog) watchModel(ctx context.Context) error {
	model := w.Config.Settings().InForce()
	verdict, err := w.Judge.judge(ctx, model)
	if err != nil {
		return err
	}
	role := monitor.Paging
	if verdict.Shadow {
		role = monitor.Shadow
	}
	if model.Loaded != nil && model.Role.Alerts() && (role != model.Role || !slices.Equal(verdict.PagingOutcomes, model.PagingOutcomes)) {
		if err := w.Config.SetRole(ctx, model.ID, role, verdict.PagingOutcomes); err != nil {
			return err
		}
	}
	return w.report(ctx, verdict.Announcement())
}

// watchLoading announces a model that cannot be loaded, and tries it again each minute.
func (w *Watchdog) watchLoading(ctx context.Context) error {
	unloaded, err := w.Config.Unloaded(ctx)
	if err != nil {
		return err
	}
	c := alerts.Condition{Rule: alerts.Shadow, Subject: "unloaded", Priority: alerts.Medium, Active: len(unloaded) > 0}
	if !c.Active {
		return w.report(ctx, c)
	}
	if time.Since(w.reloaded) >= time.Minute {
		w.reloaded = time.Now()
		if w.Config.Reload(ctx, unloaded[0]) == nil {
			return nil // the next check shows whether that has helped
		}
	}
	c.Summary = fmt.Sprintf("Model %s cannot be loaded, so it makes no forecasts", unloaded[0])
	c.Advice = "NEWS2 and the other rules still page. Load the model's file again, roll back, or unload it. The service's log gives the cause."
	return w.report(ctx, c)
}

func (w *Watchdog) expireHistory(ctx context.Context) error {
	if now := w.Now(); w.History > 0 && !now.IsZero() {
		return w.Expire(ctx, now.Add(-w.History))
	}
	return nil
}
