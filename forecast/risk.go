package forecast

import (
	"slices"
	"time"

	"github.com/wardcast/wardcast/forecast/internal/future"
	"github.com/wardcast/wardcast/forecast/internal/inputs"
	"github.com/wardcast/wardcast/forecast/internal/score"
)

// A risk is asked for after every set of observations. It takes the same path as
// a whole forecast, but leaves out the parts that cannot change it.

// needs are the parts of that path that a model's risks depend on.
type needs struct {
	states  bool // the network's estimates
	scorers []*score.Scorer
	course  bool // more of the course than death
}

func (m *Model) needsOfRisk() needs {
	if m.format() == 1 {
		return needs{true, m.scorers, true}
	}
	layout, course := m.parts.Inputs, &m.parts.Future
	n := needs{states: slices.ContainsFunc(layout.States(), course.DeathReads)}
	for _, scorer := range m.scorers {
		if scorer.Scores(func(t score.Target) bool { return t >= score.Setback || course.DeathReads(layout.Width()+int(t)) }) {
			read := scorer.Columns()
			n.states = n.states || slices.ContainsFunc(layout.States(), func(state int) bool { return slices.Contains(read, state) })
			n.scorers = append(n.scorers, scorer)
		}
	}
	return n
}

// readForRisk fills a row. Release the result when done.
func (m *Model) readForRisk(reader *inputs.Reader, at time.Time) *workspace {
	w := m.borrow()
	if m.riskNeeds.states {
		reader.Fill(w.row, at)
	} else {
		reader.FillReadings(w.row, at)
	}
	return w
}

// riskOfRow is the part of the path that starts from the row. It leaves the severity unset.
func (m *Model) riskOfRow(w *workspace) Risk {
	const days = 7
	m.score(w, m.riskNeeds.scorers)
	if m.riskNeeds.course {
		m.parts.Future.Plot(&w.future, w.row, w.inICU(), w.known, days)
	} else {
		m.parts.Future.PlotDeath(&w.future, w.row, w.known, days)
	}
	return m.risk(w)
}

// risk leaves the severity unset.
func (m *Model) risk(w *workspace) Risk {
	r := Risk{Death: w.future.Death()}
	if m.format() == 1 {
		r.Deteriorate24h, r.Deteriorate7d = w.future.Deterioration(1), w.future.Deterioration(7)
		return r
	}
	var day, week float64
	if setback := m.parts.Future.Setback; setback != nil {
		day, week = setback.Chances(w.scores[score.Setback], w.inICU(), w.known.Odds)
	}
	r.Deteriorate24h, r.Deteriorate7d = future.Either(w.future.DeadBy(1), day), future.Either(w.future.DeadBy(7), week)
	for i := range m.parts.Outcomes {
		o := &m.parts.Outcomes[i]
		soon, later := o.Onset.Chances(w.scores[int(score.FirstOutcome)+i], w.inICU(), 0)
		r.Outcomes = append(r.Outcomes, OutcomeChance{o.Name, soon, later})
	}
	return r
}

// riskOf is the risk by any reader of a chart. It leaves the severity unset.
func (m *Model) riskOf(reader *inputs.Reader, at time.Time) Risk {
	w := m.readForRisk(reader, at)
	defer m.release(w)
	return m.riskOfRow(w)
}
