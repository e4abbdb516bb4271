package forecast

import (
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast/internal/demand"
	"github.com/wardcast/wardcast/forecast/internal/future"
	"github.com/wardcast/wardcast/forecast/internal/inputs"
	"github.com/wardcast/wardcast/forecast/internal/knowledge"
	"github.com/wardcast/wardcast/forecast/internal/score"
)

// Tracker follows one chart. It caches beliefs, which never alters an answer.
// Each answer takes the stay to be open at the moment asked about, and uses the
// chart up to and including that moment. It is not safe for concurrent use.
type Tracker struct {
	model  *Model
	chart  *clinical.Chart
	reader *inputs.Reader
}

// Track begins to follow a chart.
func (m *Model) Track(chart *clinical.Chart) *Tracker {
	return &Tracker{m, chart, m.parts.Inputs.Read(chart)}
}

// Rewind must be called after the chart has changed at the given moment.
func (t *Tracker) Rewind(since time.Time) { t.reader.Rewind(since) }

// Recount must be called after [clinical.Record.Thin] or [clinical.Record.Unseal] has changed the chart.
func (t *Tracker) Recount() { t.reader.Recount() }

// workspace is one pass from chart to course. Its memory is borrowed from the model.
type workspace struct {
	row, spare []float64
	scores     []float64 // the end of row
	known      inputs.Offsets
	future     future.Distribution
}

func (m *Model) borrow() *workspace {
	if w, ok := m.workspaces.Get().(*workspace); ok {
		return w
	}
	return &workspace{row: make([]float64, m.rowLength())}
}

// plot is the one path from chart to course. Release the result when done.
func (m *Model) plot(reader *inputs.Reader, at time.Time, days float64) *workspace {
	w := m.borrow()
	reader.Fill(w.row, at)
	m.score(w, m.scorers)
	m.parts.Future.Plot(&w.future, w.row, w.inICU(), w.known, days)
	return w
}

func (m *Model) score(w *workspace, scorers []*score.Scorer) {
	layout := m.parts.Inputs
	w.scores, w.known = w.row[layout.Width():], layout.Offsets(w.row)
	clear(w.scores)
	for _, scorer := range scorers {
		w.spare = scorer.Fill(w.scores, w.row, w.spare)
	}
}

func (m *Model) release(w *workspace) { m.workspaces.Put(w) }

func (w *workspace) inICU() bool { return w.row[inputs.InICU] == 1 }

// graded sets a risk's severity.
func (t *Tracker) graded(r Risk, at time.Time) Risk {
	r.Severity = 1
	for _, limit := range t.model.parts.Grades {
		if r.Deteriorate7d >= limit {
			r.Severity++
		}
	}
	r.Severity = knowledge.Severity(r.Severity, t.chart, at)
	return r
}

// Risk returns the risks at a moment.
func (t *Tracker) Risk(at time.Time) Risk { return t.graded(t.Chances(at), at) }

// Chances is Risk without the severity, for a caller who asks often.
func (t *Tracker) Chances(at time.Time) Risk { return t.model.riskOf(t.reader, at) }

// Forecast returns the whole forecast at a moment.
func (t *Tracker) Forecast(at time.Time) Forecast {
	m, place := t.model, t.chart.PlaceAt(at)
	w := m.plot(t.reader, at, future.Forever)
	defer m.release(w)
	remaining := func(quantile float64) float64 { return m.parts.Future.Rhythm.Days(at, w.future.Remaining(quantile)) }
	f := Forecast{
		Stay: t.chart.Stay, Patient: t.chart.Patient, Ward: place.Ward, Level: place.Level, AsOf: at.UTC(), Model: m.ID(),
		Risk:         t.graded(m.risk(w), at),
		RemainingP10: remaining(0.1),
		RemainingP50: remaining(0.5),
		RemainingP90: remaining(0.9),
		Drugs:        t.drugs(w, at, 0, clinical.Week),
	}
	if len(m.parts.Future.Escalate) > 0 {
		f.ICU = new(w.future.Escalation(future.Forever))
		if len(m.Card.Deterioration) == 0 { // then a deterioration that is no death is such a move
			*f.ICU = max(*f.ICU, f.Deteriorate7d-f.Death)
		}
	}
	return f
}

func (t *Tracker) drugs(w *workspace, at time.Time, from, to time.Duration) map[string]float64 {
	if len(t.model.Drugs()) == 0 {
		return nil
	}
	nodes, patient := &t.model.parts.Demand, demand.NewPatient(at, w.row, &w.future)
	return nodes.Chances(nodes.Find(from, to), t.model.Drugs(), t.chart, w.row, &patient)
}
