package watchdog

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/oversight"
	"github.com/wardcast/wardcast/monitor"
)

// A Judge decides whether the model in force may page. Its evidence comes from the
// workers and the stream of notices, so it works while the store is down.
type Judge struct {
	Now      func() time.Time
	Settings func() monitor.Settings
	Readings func(context.Context) ([]oversight.Stay, error)
	// Notices calls take with each notice after a place in their stream, in order.
	Notices func(ctx context.Context, after uint64, take func(seq uint64, n alerts.Notice)) error

	mu   sync.Mutex
	read uint64                  // the last notice that was taken
	risk map[string]alerts.Alert // by id: the latest revision of each recent Risk alert
	// partial is set if the stream has lost its first notices, and since is then the time of the first that it has.
	partial bool
	since   time.Time
}

// Judge returns the verdict on the model in force, which is empty if there is none.
func (j *Judge) Judge(ctx context.Context) (oversight.Verdict, error) {
	return j.judge(ctx, j.Settings().InForce())
}

func (j *Judge) judge(ctx context.Context, model monitor.Model) (_ oversight.Verdict, err error) {
	if model.Loaded == nil {
		return oversight.Verdict{}, nil
	}
	evidence := oversight.Evidence{Now: j.Now(), Model: model.ID, Drifted: model.Role == monitor.Shadow, Proof: model.Proof}
	if evidence.Stays, err = j.Readings(ctx); err != nil {
		return oversight.Verdict{}, err
	}
	if evidence.Alerts, evidence.Since, err = j.riskAlerts(ctx, evidence.Now.Add(-oversight.Window)); err != nil {
		return oversight.Verdict{}, err
	}
	verdict := oversight.Judge(model.Loaded.Card, evidence)
	if model.Role == monitor.Unchecked { // it has no right to page that it could lose
		verdict.Shadow, verdict.Reasons, verdict.Rate, verdict.RateStatus = false, []string{}, nil, oversight.TooFew
	}
	return verdict, nil
}

// riskAlerts reads the new notices, and returns the Risk alerts opened since a time,
// and when its record begins if that is not at the service's beginning.
// It holds only the fields that the verdict uses, so none that identifies a patient.
func (j *Judge) riskAlerts(ctx context.Context, since time.Time) (_ []alerts.Alert, begins time.Time, _ error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.risk == nil {
		j.risk = map[string]alerts.Alert{}
	}
	err := j.Notices(ctx, j.read, func(seq uint64, n alerts.Notice) {
		j.partial = j.partial || j.read == 0 && seq > 1
		j.read = seq
		if j.partial && j.since.IsZero() {
			j.since = n.Updated
		}
		if n.Model != "" && !n.Opened.Before(since) && !n.Opened.Before(j.since) {
			j.risk[n.ID] = alerts.Alert{Rule: n.Rule, Model: n.Model, Score: n.Score, Muted: n.Muted, Opened: n.Opened}
		}
	})
	maps.DeleteFunc(j.risk, func(_ string, a alerts.Alert) bool { return a.Opened.Before(since) })
	return slices.Collect(maps.Values(j.risk)), j.since, err
}
