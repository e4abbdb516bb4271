package infer

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/kalman"
)

const (
	// maxComponents is the most joint states that are enumerated.
	maxComponents = 4096
	// minEffective is the fewest effective samples from which an error can be stated.
	minEffective = 10
)

// A mixture sums weighted components: exact ones, or samples.
type mixture struct {
	*Engine
	answers []Marginal
	nothing []float64

	// The components are weighted by exp(logWeight - top).
	top, total, squares float64
	sums                [][]moments // by node, then state; one for a continuous node

	row, variance []float64 // the component in hand
	belief        *kalman.Belief
	source        *rand.PCG
	rng           *rand.Rand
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
	m.source = rand.NewPCG(0, 0)
	m.rng = rand.New(m.source)
	for i, v := range e.net.Variables() {
		if m.sums = append(m.sums, make([]moments, max(len(v.States), 1))); v.Discrete() {
			answers[i].Chances = make([]float64, len(v.States))
		}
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
			if components *= len(v.States); components > maxComponents {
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

func (m *mixture) run(evidence []float64) (logLikelihood, effective float64, err error) {
	m.top, m.total, m.squares = math.Inf(-1), 0, 0
	for _, sums := range m.sums {
		clear(sums)
	}
	copy(m.row, evidence)
	clear(m.variance)
	exact := m.enumerable(evidence)
	if exact {
		m.enumerate(evidence, m.net.Order(), 0)
	} else {
		m.sample(evidence)
	}
	logLikelihood = m.top + math.Log(m.total)
	if exact && !(m.total > 0) {
		return 0, 0, fmt.Errorf("%w: the network gives it no chance", dbn.ErrImpossible)
	}
	if !exact {
		logLikelihood -= math.Log(float64(m.options.Samples))
		if effective = m.total * m.total / m.squares; !(effective >= min(minEffective, float64(m.options.Samples)/2)) {
			return 0, 0, fmt.Errorf("%w, or too unlikely for %d samples to find", dbn.ErrImpossible, m.options.Samples)
		}
	}
	return logLikelihood, effective, m.finish(exact)
}

// enumerate adds a Gaussian for each joint state of the discrete nodes in order.
func (m *mixture) enumerate(evidence []float64, order []int, logWeight float64) {
	vars := m.net.Variables()
	for len(order) > 0 && !vars[order[0]].Discrete() {
		order = order[1:]
	}
	if len(order) == 0 {
		m.addGaussian(evidence, logWeight)
		return
	}
	i := order[0]
	for state := range vars[i].States {
		if m.row[i] = float64(state); math.IsNaN(evidence[i]) || evidence[i] == m.row[i] {
			if own := m.net.LogDensity(i, m.row); !math.IsInf(own, -1) {
				m.enumerate(evidence, order[1:], logWeight+own)
			}
		}
	}
}

func (m *mixture) addGaussian(evidence []float64, logWeight float64) {
	vars := m.net.Variables()
	m.belief.Restore(&kalman.State{})
	m.belief.Step(m.row)
	for i := range vars {
		if !vars[i].Discrete() {
			m.row[i], m.variance[i] = m.belief.Mean(i), m.belief.Variance(i)
		}
	}
	m.add(logWeight + m.belief.LogLikelihood())
	for i := range vars {
		if !vars[i].Discrete() {
			m.row[i] = evidence[i]
		}
	}
}

// sample is likelihood weighting (Shachter and Peot 1989).
func (m *mixture) sample(evidence []float64) {
	m.source.Seed(m.options.Seed, 4)
	for range m.options.Samples {
		logWeight := 0.0
		for _, i := range m.net.Order() {
			if math.IsNaN(evidence[i]) {
				m.row[i] = m.net.Draw(i, m.row, m.rng)
			} else {
				logWeight += m.net.LogDensity(i, m.row)
			}
		}
		m.add(logWeight)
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
	for i, x := range m.row {
		s := &m.sums[i][0]
		if m.answers[i].Chances != nil {
			s, x = &m.sums[i][int(x)], 1
		} else if first {
			s.origin = x
		}
		x -= s.origin
		s.wx, s.wxx = s.wx+w*x, s.wxx+w*(x*x+m.variance[i])
		s.wwx, s.wwxx = s.wwx+w*w*x, s.wwxx+w*w*x*x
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

// finish turns the sums into answers.
func (m *mixture) finish(exact bool) error {
	for i, sums := range m.sums {
		answer := &m.answers[i]
		answer.Error = 0
		for k, s := range sums {
			mean := s.wx / m.total
			if !exact { // the delta method for a ratio of sums
				answer.Error = max(answer.Error, math.Sqrt(max(s.wwxx-2*mean*s.wwx+mean*mean*m.squares, 0))/m.total)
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
