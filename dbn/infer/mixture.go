package infer

import (
	"fmt"
	"math"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/kalman"
)

const (
	// maxComponents is the most joint states that are enumerated.
	maxComponents = 4096
	// minEffective is the fewest effective runs from which an error can be stated.
	minEffective = 3
)

// A mixture sums weighted components: exact ones, or runs of the sampler.
type mixture struct {
	*Engine
	answers []Marginal
	nothing []float64

	// The components are weighted by exp(logWeight - top).
	top, total, squares float64
	sums                [][]moments // by node, then state; one for a continuous node

	// The component in hand: each node's chances or mean, and its variance.
	values   [][]float64
	variance []float64

	row     []float64
	belief  *kalman.Belief
	sampler *sampler
}

// moments are the sums of one quantity x under weights w.
type moments struct {
	origin    float64 // taken from x, to keep the sums small
	wx, wxx   float64
	wwx, wwxx float64
}

func newMixture(e *Engine, answers []Marginal) *mixture {
	n := e.net.Len()
	m := &mixture{Engine: e, answers: answers, nothing: dbn.Unobserved(n), row: make([]float64, n), variance: make([]float64, n)}
	for i, v := range e.net.Variables() {
		size := max(len(v.States), 1)
		m.sums, m.values = append(m.sums, make([]moments, size)), append(m.values, make([]float64, size))
		if v.Discrete() {
			answers[i].Chances = make([]float64, size)
		}
	}
	if !e.Exact() {
		m.sampler = newSampler(e.net, e.particles())
	}
	if e.filter != nil {
		m.belief = e.filter.Belief()
	}
	return m
}

// enumerable reports whether the evidence leaves a small mixture of Gaussians.
func (e *Engine) enumerable(evidence []float64) bool {
	components := 1
	for i, v := range e.net.Variables() {
		if !v.Discrete() {
			continue
		}
		if math.IsNaN(evidence[i]) {
			components *= len(v.States)
			if components > maxComponents {
				return false
			}
		}
		for _, p := range e.net.Family(i).Continuous {
			if math.IsNaN(evidence[p]) {
				return false
			}
		}
	}
	return e.filter != nil
}

func (m *mixture) run(evidence []float64) (logLikelihood float64, sampled bool, err error) {
	m.top, m.total, m.squares = math.Inf(-1), 0, 0
	for _, sums := range m.sums {
		clear(sums)
	}
	if m.enumerable(evidence) {
		copy(m.row, evidence)
		m.enumerate(m.net.Order(), evidence, 0)
		if !(m.total > 0) {
			return 0, false, fmt.Errorf("%w: the network gives it no chance", dbn.ErrImpossible)
		}
		return m.top + math.Log(m.total), false, m.finish(0)
	}
	m.sample(evidence)
	effective := m.total * m.total / m.squares
	if !(effective >= minEffective) {
		return 0, true, fmt.Errorf("%w, or too unlikely for %d samples to find", dbn.ErrImpossible, m.options.Samples)
	}
	return m.top + math.Log(m.total/runs), true, m.finish(effective / (effective - 1))
}

// enumerate adds a Gaussian for each joint state of the discrete nodes in order.
func (m *mixture) enumerate(order []int, evidence []float64, logWeight float64) {
	vars := m.net.Variables()
	for len(order) > 0 && !vars[order[0]].Discrete() {
		order = order[1:]
	}
	if len(order) == 0 {
		m.addGaussian(logWeight)
		return
	}
	i := order[0]
	for state := range vars[i].States {
		m.row[i] = float64(state)
		if math.IsNaN(evidence[i]) || evidence[i] == m.row[i] {
			if own := m.net.LogDensity(i, m.row); !math.IsInf(own, -1) {
				m.enumerate(order[1:], evidence, logWeight+own)
			}
		}
	}
}

func (m *mixture) addGaussian(logWeight float64) {
	m.belief.Restore(&kalman.State{})
	m.belief.Step(m.row)
	for i, v := range m.net.Variables() {
		if v.Discrete() {
			copy(m.values[i], m.belief.Chances(i))
		} else {
			m.values[i][0], m.variance[i] = m.belief.Mean(i), m.belief.Variance(i)
		}
	}
	m.add(logWeight + m.belief.LogLikelihood())
}

// sample adds each run of the sampler, weighted by its likelihood.
func (m *mixture) sample(evidence []float64) {
	m.sampler.plan(evidence, m.options.Seed)
	for range runs {
		if logWeight := m.sampler.run(evidence); logWeight > math.Inf(-1) {
			for i, values := range m.values {
				m.variance[i] = m.sampler.summarize(i, values)
				if x := evidence[i]; m.answers[i].Chances != nil && !math.IsNaN(x) {
					values[int(x)] = 1 // without the weights' rounding
				}
			}
			m.add(logWeight)
		}
	}
}

// add adds the component in hand.
func (m *mixture) add(logWeight float64) {
	if !(logWeight > math.Inf(-1)) {
		return
	}
	first := m.total == 0
	if logWeight > m.top {
		m.rescale(math.Exp(m.top - logWeight))
		m.top = logWeight
	}
	w := math.Exp(logWeight - m.top)
	m.total, m.squares = m.total+w, m.squares+w*w
	for i, values := range m.values {
		for k, x := range values {
			s := &m.sums[i][k]
			if first && m.answers[i].Chances == nil {
				s.origin = x
			}
			x -= s.origin
			s.wx, s.wxx = s.wx+w*x, s.wxx+w*(x*x+m.variance[i])
			s.wwx, s.wwxx = s.wwx+w*w*x, s.wwxx+w*w*x*x
		}
	}
}

func (m *mixture) rescale(by float64) {
	m.total, m.squares = m.total*by, m.squares*by*by
	for _, sums := range m.sums {
		for k, s := range sums {
			sums[k] = moments{s.origin, s.wx * by, s.wxx * by, s.wwx * by * by, s.wwxx * by * by}
		}
	}
}

// finish turns the sums into answers. Squared errors are multiplied by scale.
func (m *mixture) finish(scale float64) error {
	for i, sums := range m.sums {
		answer := &m.answers[i]
		answer.Error = 0
		for k, s := range sums {
			mean := s.wx / m.total
			if scale > 0 { // the delta method for a ratio of sums
				answer.Error = max(answer.Error, math.Sqrt(scale*max(s.wwxx-2*mean*s.wwx+mean*mean*m.squares, 0))/m.total)
			}
			if answer.Chances != nil {
				answer.Chances[k] = mean
				continue
			}
			answer.Mean, answer.Variance = s.origin+mean, max(s.wxx/m.total-mean*mean, 0)
			if sum := answer.Mean + answer.Variance + answer.Error; math.IsNaN(sum) || math.IsInf(sum, 0) {
				return fmt.Errorf("%w: %s overflows", dbn.ErrTooLarge, m.net.Variables()[i].Name)
			}
		}
	}
	return nil
}
