package inputs

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/kalman"
)

const (
	// keptSlices is how many slices back a late event can reach before it costs a replay from admission.
	keptSlices = 10
	// longestSilence is how many steps a belief drifts without a reading. Then it stands still.
	longestSilence = 120
)

// Reader follows one chart. It is not safe for concurrent use.
type Reader struct {
	layout *Layout
	chart  *clinical.Chart
	swaps  map[string]*clinical.Series

	admitted time.Time
	now      mark   // after the last closed step
	starts   []mark // at the start of recent slices, oldest first
}

// mark is all that is carried past the end of a step.
type mark struct {
	steps   int // closed so far
	silence int // steps since the last that had a reading
	belief  kalman.State
	totals  []total      // by variable; empty before the first step closes
	grades  []gradeTally // by sign; likewise
}

// total summarises one variable's readings in the closed steps.
type total struct {
	read        int32
	stay, slice tally
}

// Read begins to follow a chart.
func (l *Layout) Read(chart *clinical.Chart) *Reader { return &Reader{layout: l, chart: chart} }

// Swap returns a reader of the same chart in which some variables have other
// readings, or none. They must not differ before the given moment.
func (r *Reader) Swap(series map[string]*clinical.Series, since time.Time) *Reader {
	other := &Reader{layout: r.layout, chart: r.chart, swaps: map[string]*clinical.Series{}, admitted: r.admitted}
	maps.Copy(other.swaps, r.swaps)
	maps.Copy(other.swaps, series)
	other.starts = append(slices.Clone(r.starts), r.now)
	other.back(r.stepAt(since))
	return other
}

// Rewind forgets what was worked out from the given moment on.
func (r *Reader) Rewind(since time.Time) {
	if steps := r.stepAt(since); steps < r.now.steps {
		r.back(steps)
	}
}

// Recount finds the reader's place again after surplus readings have left the chart, or come back to it.
func (r *Reader) Recount() {
	if !r.layout.hourly() { // it has read those too
		r.back(0)
		return
	}
	for _, m := range append(slices.Clip(r.starts), r.now) {
		for i := range m.totals {
			m.totals[i].read = int32(r.chart.Observed(r.layout.codes[i]).Search(r.startOf(m.steps)))
		}
	}
}

// back returns to the latest kept mark that is no more than so many steps in.
func (r *Reader) back(steps int) {
	r.starts = slices.DeleteFunc(r.starts, func(m mark) bool { return m.steps > steps })
	r.now = mark{}
	if len(r.starts) > 0 {
		r.now = r.copyOf(&r.starts[len(r.starts)-1])
	}
}

func (r *Reader) copyOf(m *mark) mark {
	belief := r.layout.filter.Belief()
	defer belief.Release()
	belief.Restore(&m.belief)
	copied := mark{steps: m.steps, silence: m.silence, totals: slices.Clone(m.totals), grades: slices.Clone(m.grades)}
	belief.Pack(&copied.belief)
	return copied
}

func (r *Reader) stepAt(t time.Time) int {
	if !t.After(r.admitted) {
		return 0
	}
	return clinical.Slicing(r.layout.Step).Index(r.admitted, t)
}

func (r *Reader) startOf(step int) time.Time {
	return clinical.Slicing(r.layout.Step).Start(r.admitted, step)
}

// workspace is memory that one reading of a chart borrows.
type workspace struct {
	evidence, noise []float64 // by node
	variables       []opened  // by position in the layout's codes
	before          []moments // by variable: the belief at the end of the last closed step
	unseen          float64   // the share of the open step that is still to come
}

type moments struct{ mean, variance float64 }

// opened is a variable's readings in the open step.
type opened struct {
	series  *clinical.Series
	end     int
	tally   tally
	sampled bool // the step is whole, and its tally leaves out surplus readings
	// Those of the 6 and the 24 hours up to the last reading, once the row has been summarised.
	recent, day tally
}

// workspace returns one that holds each variable's series.
func (r *Reader) workspace() *workspace {
	l := r.layout
	w, ok := l.workspaces.Get().(*workspace)
	if !ok {
		w = &workspace{
			evidence: dbn.Unobserved(l.nodes), noise: make([]float64, l.nodes),
			variables: make([]opened, len(l.codes)), before: make([]moments, len(l.Variables)),
		}
	}
	clear(w.variables)
	place := func(code string, series *clinical.Series) bool {
		if i, read := l.positions[code]; read {
			w.variables[i].series = series
		}
		return true
	}
	r.chart.Observations()(place)
	maps.All(r.swaps)(place)
	return w
}

// reach makes a moment's step the open one.
func (r *Reader) reach(at time.Time, w *workspace) {
	if admitted := r.chart.Admitted(); !admitted.Equal(r.admitted) {
		r.admitted, r.now, r.starts = admitted, mark{}, nil
	}
	r.Rewind(at)
	if steps := r.stepAt(at); r.now.steps < steps {
		r.advance(steps, w)
	}
}

// believe leaves in belief the network's estimate at a moment, and in w the open step's readings.
func (r *Reader) believe(at time.Time, belief *kalman.Belief, w *workspace) {
	r.reach(at, w)
	belief.Restore(&r.now.belief)
	for i := range r.layout.Variables {
		if v := &r.layout.Variables[i]; v.Indicator() {
			w.before[i] = moments{belief.Mean(v.node), belief.Variance(v.node)}
		}
	}
	r.gatherEvidence(at, w)
	belief.StepNoisy(w.evidence, w.noise)
}

// advance closes steps until there are so many.
func (r *Reader) advance(steps int, w *workspace) {
	belief := r.layout.filter.Belief()
	defer belief.Release()
	belief.Restore(&r.now.belief)
	perSlice := int(r.layout.Slice / r.layout.Step)
	for r.now.steps < steps {
		slice := r.now.steps / perSlice
		if r.gatherEvidence(r.startOf(r.now.steps+1), w) {
			r.now.silence = 0
		}
		if r.now.silence < longestSilence {
			belief.Step(w.evidence)
			belief.Pack(&r.now.belief)
			belief.Restore(&r.now.belief) // packing rounds, and every way here must round alike
			r.close(w)
		} else {
			r.now.steps = min(steps, r.nextReading(w))
		}
		if r.now.steps/perSlice > slice {
			r.startSlice(belief, steps-r.now.steps < keptSlices*perSlice)
		}
	}
}

// close moves the open step's readings into the totals.
func (r *Reader) close(w *workspace) {
	l := r.layout
	if len(r.now.totals) == 0 {
		r.now.totals, r.now.grades = make([]total, len(l.Variables)), make([]gradeTally, len(l.signs))
	}
	for k := range l.signs {
		if s := &l.signs[k]; s.Variable >= 0 {
			r.now.grades[k].merge(s.tallyOpen(&w.variables[s.Variable], int(r.now.totals[s.Variable].read)))
		}
	}
	for i, open := range w.variables[:len(l.Variables)] {
		t := &r.now.totals[i]
		t.read = int32(open.end)
		t.stay.merge(open.tally)
		t.slice.merge(open.tally)
	}
	r.now.steps++
	r.now.silence++
}

// nextReading returns the step of the first reading after those in w.
func (r *Reader) nextReading(w *workspace) int {
	next := math.MaxInt
	for _, open := range w.variables[:len(r.layout.Variables)] {
		if open.end < open.series.Len() {
			next = min(next, r.stepAt(open.series.At(open.end).Time))
		}
	}
	return max(next, r.now.steps+1)
}

func (r *Reader) startSlice(belief *kalman.Belief, keep bool) {
	for i := range r.now.totals {
		r.now.totals[i].slice = tally{}
	}
	if keep {
		start := mark{steps: r.now.steps, silence: r.now.silence, totals: slices.Clone(r.now.totals), grades: slices.Clone(r.now.grades)}
		belief.Pack(&start.belief)
		r.starts = append(slices.Delete(r.starts, 0, max(0, len(r.starts)+1-keptSlices)), start)
	}
}

var noTotal total

// total returns a variable's. Do not change the result.
func (r *Reader) total(variable int) *total {
	if len(r.now.totals) == 0 {
		return &noTotal
	}
	return &r.now.totals[variable]
}

// gather puts the open step's readings, as far as a moment, in w. It reports whether there are any.
func (r *Reader) gather(until time.Time, w *workspace) (fresh bool) {
	l, micros := r.layout, until.UnixMicro()
	w.unseen = min(1-float64(until.Sub(r.startOf(r.now.steps)))/float64(l.Step), 1)
	sampled := w.unseen == 0 && l.hourly() // so that a monitor's old readings need not all be kept
	for i := range w.variables {
		open := &w.variables[i]
		open.end = open.series.SearchAmong(open.series.Len(), micros)
		if i < len(l.Variables) {
			read := int(r.total(i).read)
			open.sampled, open.tally = sampled, l.Variables[i].tally(open.series, read, open.end, sampled)
			fresh = fresh || open.end > read
		}
	}
	return fresh
}

// gatherEvidence is gather, and also puts in w what the network is told of the step.
//
// A node is its variable's mean over the whole step. The readings so far
// measure that with an error, which shrinks to nothing as the step fills.
func (r *Reader) gatherEvidence(until time.Time, w *workspace) (fresh bool) {
	l, start := r.layout, r.startOf(r.now.steps)
	fresh = r.gather(until, w)
	for i := range l.Variables {
		if v, open := &l.Variables[i], &w.variables[i]; v.node >= 0 {
			w.evidence[v.node], w.noise[v.node] = v.evidence(open), v.Noise*w.unseen/float64(max(open.tally.count, 1))
		}
	}
	if l.levelNode >= 0 {
		w.evidence[l.levelNode] = flag(r.chart.PlaceAt(until).Level == clinical.ICU)
	}
	for i, node := range l.drugNodes {
		if node < 0 {
			continue
		}
		last, given := r.chart.Given(l.Drugs[i]).Latest(until)
		given = given && (r.now.steps == 0 || last.Time.After(start))
		w.evidence[node] = flag(given)
		if !given && w.unseen > 0 {
			w.evidence[node] = math.NaN()
		}
	}
	return fresh
}

// evidence is what the network is told of a variable in a step. Words stand until they are replaced.
func (v *Variable) evidence(open *opened) float64 {
	if len(v.Words) > 0 && open.end > 0 {
		_, value := open.series.Point(open.end - 1)
		if x, ok := v.Number(value); ok {
			return x
		}
	} else if open.tally.count > 0 {
		return v.Score(float64(open.tally.mean))
	}
	return math.NaN()
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

// Steps returns the network's evidence for each of a chart's first steps, to
// learn from. It ends at the last step that has a reading, or at the limit.
func (l *Layout) Steps(chart *clinical.Chart, limit int) [][]float64 {
	r := Reader{layout: l, chart: chart, admitted: chart.Admitted()}
	w := r.workspace()
	defer l.workspaces.Put(w)
	var rows [][]float64
	kept := 0
	for range min(limit, r.stepAt(chart.Last())+1) {
		if r.gatherEvidence(r.startOf(r.now.steps+1), w) {
			kept = len(rows) + 1
		}
		rows = append(rows, slices.Clone(w.evidence))
		r.close(w)
	}
	return rows[:kept]
}
