package alerts

import (
	"slices"
	"time"
)

// A trail holds a few recent risks, to tell a sharp rise by.
type trail struct {
	Outcome string       `json:"outcome,omitempty"` // empty for deterioration
	Model   string       `json:"model"`
	Points  []trailPoint `json:"points"`
}

type trailPoint struct {
	Time time.Time `json:"time"`
	Risk float64   `json:"risk"`
}

// add keeps the last risk of each sixth of the span.
func (t *trail) add(p trailPoint, span time.Duration) {
	part := p.Time.Truncate(span / 6)
	t.Points = append(slices.DeleteFunc(t.Points, func(old trailPoint) bool {
		return p.Time.Sub(old.Time) > span || !old.Time.Before(part)
	}), p)
}

// lowest returns the lowest risk in the span before a time.
func (t *trail) lowest(at time.Time, span time.Duration) (low trailPoint, ok bool) {
	for _, p := range t.Points {
		if p.Time.Before(at) && at.Sub(p.Time) <= span && (!ok || p.Risk < low.Risk) {
			low, ok = p, true
		}
	}
	return low, ok
}

// trailOf returns a model's trail for one outcome. Two models' risks do not compare, so another's is emptied.
func (w *Watch) trailOf(outcome, model string) *trail {
	i := slices.IndexFunc(w.Trails, func(t trail) bool { return t.Outcome == outcome })
	if i < 0 {
		i, w.Trails = len(w.Trails), append(w.Trails, trail{Outcome: outcome})
	}
	if w.Trails[i].Model != model {
		w.Trails[i] = trail{Outcome: outcome, Model: model}
	}
	return &w.Trails[i]
}
