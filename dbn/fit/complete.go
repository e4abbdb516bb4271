package fit

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/internal/spread"
	"github.com/wardcast/wardcast/dbn/kalman"
)

// chunk is how many sequences share one stream of random numbers.
const chunk = 128

// complete draws the gaps anew, by one step of a Markov chain whose target is
// their distribution under the model, given all that was observed. In round 0
// there are no earlier values of continuous gaps to step from.
func (l *learner) complete(ctx context.Context, model *dbn.Template, round int) error {
	n := model.Len()
	shared := chain{learner: l, model: model, n: n}
	for step := range 2 {
		shared.children[step] = make([][]int, 2*n)
		for i, node := range model.At(step).Nodes() {
			for _, p := range node.Parents {
				shared.children[step][p] = append(shared.children[step][p], i)
			}
		}
	}
	var filter *kalman.Filter
	if l.Noise != nil || slices.ContainsFunc(l.given.Columns, func(c dbn.Column) bool { return !c.Discrete() && !c.Complete() }) {
		var err error
		filter, err = kalman.Compile(model)
		if err != nil {
			return err
		}
	}
	return spread.Each(ctx, (len(l.spans)+chunk-1)/chunk, func(k int) error {
		c := shared
		c.rng, c.odds = rand.New(rand.NewPCG(l.Seed+uint64(round)<<32, uint64(k+1))), make([]float64, dbn.MaxStates)
		if filter != nil {
			c.smoother = filter.Smoother()
			c.smoother.Noise = l.Noise
		}
		for _, span := range l.spans[k*chunk : min((k+1)*chunk, len(l.spans))] {
			c.advance(span[0], span[1], round == 0)
		}
		return nil
	})
}

// A chain redraws one sequence at a time.
type chain struct {
	*learner
	model    *dbn.Template
	n        int
	children [2][][]int // in the first and later slices, by parent
	smoother *kalman.Smoother
	rng      *rand.Rand
	odds     []float64

	current, proposed, evidence sequence
}

// A sequence keeps its rows last to first, so that each row runs on into the
// one before it, as [dbn.Slice] wants.
type sequence struct {
	cells []float64
	rows  [][]float64
}

func (s *sequence) resize(steps, n int) {
	s.cells, s.rows = slices.Grow(s.cells[:0], steps*n)[:steps*n], s.rows[:0]
	for t := range steps {
		s.rows = append(s.rows, s.cells[(steps-1-t)*n:][:n])
	}
}

func (s *sequence) window(t int) []float64 { return s.rows[t][:cap(s.rows[t])] }

func (c *chain) advance(from, to int, fresh bool) {
	for _, s := range []*sequence{&c.current, &c.proposed, &c.evidence} {
		s.resize(to-from, c.n)
	}
	for t, row := range c.current.rows {
		c.filled.Row(from+t, row)
	}
	moved := c.smoother == nil || c.drawContinuous(from, fresh)
	for i := range c.given.Columns {
		column := &c.given.Columns[i]
		for t := range to - from {
			switch {
			case fresh || column.Known(from+t):
			case column.Discrete():
				c.drawDiscrete(t, i)
			case !moved:
				c.nudge(t, i)
			}
		}
	}
	for t, row := range c.current.rows {
		for i, x := range row {
			c.filled.Columns[i].Set(from+t, x)
		}
	}
}

// drawContinuous proposes all continuous values at once from the smoother,
// which ignores the logit nodes, and accepts them by those nodes' likelihood ratio.
func (c *chain) drawContinuous(from int, fresh bool) bool {
	copy(c.proposed.cells, c.current.cells)
	copy(c.evidence.cells, c.current.cells)
	for i, column := range c.given.Columns {
		if !column.Discrete() {
			for t, row := range c.evidence.rows {
				row[i] = column.Values[from+t]
			}
		}
	}
	c.smoother.Draw(c.evidence.rows, c.proposed.rows, c.rng)
	gain := 0.0
	for t, row := range c.proposed.rows {
		s := c.model.At(t)
		for i, x := range c.evidence.rows[t] {
			if !math.IsNaN(x) && c.noise(i) == 0 {
				row[i] = x // without the smoother's rounding
			}
		}
		for i := range row {
			if !fresh && s.Nodes()[i].Logit != nil {
				gain += s.LogDensity(i, c.proposed.window(t)) - s.LogDensity(i, c.current.window(t))
			}
		}
	}
	if gain < -c.rng.ExpFloat64() {
		return false
	}
	c.current, c.proposed = c.proposed, c.current
	return true
}

// drawDiscrete is a Gibbs step for one cell.
func (c *chain) drawDiscrete(t, i int) {
	row := c.current.window(t)
	old, odds := row[i], c.odds[:len(c.given.Columns[i].States)]
	for state := range odds {
		row[i] = float64(state)
		odds[state] = c.model.At(t).LogDensity(i, row) + c.childrenDensity(t, i)
	}
	row[i] = old
	if !math.IsInf(dbn.Softmax(odds), -1) {
		row[i] = float64(dbn.Pick(odds, c.rng))
	}
}

// nudge is a Metropolis step for one cell, proposed from its parents.
func (c *chain) nudge(t, i int) {
	row := c.current.window(t)
	old, before := row[i], c.childrenDensity(t, i)
	row[i] = c.model.At(t).Draw(i, row, c.rng)
	if c.childrenDensity(t, i)-before < -c.rng.ExpFloat64() {
		row[i] = old
	}
}

func (c *chain) childrenDensity(t, i int) float64 {
	sum := 0.0
	for _, child := range c.children[min(t, 1)][i] {
		sum += c.model.At(t).LogDensity(child, c.current.window(t))
	}
	if t+1 < len(c.current.rows) {
		for _, child := range c.children[1][c.n+i] {
			sum += c.model.Next().LogDensity(child, c.current.window(t+1))
		}
	}
	return sum
}
