package kalman

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A Smoother finds the continuous nodes of a whole sequence, given evidence
// from before and after each. It keeps its memory from one sequence to the
// next, and is not safe for concurrent use.
//
// It runs the filter and then its adjoint backwards (Durbin and Koopman, Time
// Series Analysis by State Space Methods), which inverts no matrix and so also
// works with exact observations.
type Smoother struct {
	// Noise, if set, holds the variance of each node's measurement error.
	Noise []float64

	b       *Belief
	trace   []record
	adjoint []float64 // by slot: a slice, then the one before
}

// A record is what the backward pass needs of one step.
type record struct {
	system
	updates []update
	gains   []float64
	prior   []float64
}

// Smoother returns a new smoother.
func (f *Filter) Smoother() *Smoother {
	return &Smoother{b: f.newBelief(), adjoint: make([]float64, 2*f.m)}
}

// Smooth returns the mean and variance of every continuous node in every slice
// of a sequence. The places of discrete nodes hold zero.
func (f *Filter) Smooth(evidence [][]float64) (means, variances [][]float64) {
	for range evidence {
		means, variances = append(means, make([]float64, f.n)), append(variances, make([]float64, f.n))
	}
	f.Smoother().Smooth(evidence, means, variances)
	return means, variances
}

// Smooth is [Filter.Smooth] into the caller's rows. If variances is nil it is
// several times faster and, once it has seen so long a sequence, does not allocate.
func (s *Smoother) Smooth(evidence, means, variances [][]float64) {
	s.forward(evidence, nil, variances != nil)
	if variances != nil && s.b.f.m > 0 {
		s.spread(variances[:len(evidence)])
	}
	s.solve(means[:len(evidence)])
}

// Draw writes one random draw of the continuous nodes, given the evidence, to
// their places in dst.
func (s *Smoother) Draw(evidence, dst [][]float64, rng *rand.Rand) {
	s.forward(evidence, rng, false) // the mean of a model with randomly shifted noise is a draw
	s.solve(dst[:len(evidence)])
}

func (s *Smoother) forward(evidence [][]float64, jitter *rand.Rand, keepPriors bool) {
	b := s.b
	b.Restore(&State{})
	b.jitter = jitter
	for t, row := range evidence {
		if t == len(s.trace) {
			s.trace = append(s.trace, record{system: b.f.newSystem()})
		}
		r := &s.trace[t]
		b.system = r.system
		b.StepNoisy(row, s.Noise)
		r.updates = append(r.updates[:0], b.updates...)
		r.gains = append(r.gains[:0], b.gains[:len(b.updates)*b.f.m]...)
		if keepPriors {
			r.prior = append(r.prior[:0], b.prior...)
		}
	}
}

// solve moves each equation's intercept by its smoothed noise, and then
// evaluates the equations.
func (s *Smoother) solve(dst [][]float64) {
	f, x := s.b.f, s.adjoint
	m := f.m
	clear(x)
	for t := range slices.Backward(dst) {
		r := &s.trace[t]
		for k, u := range slices.Backward(r.updates) {
			x[u.slot] += (u.surprise - floats.Dot(r.gains[k*m:][:m], x[:m])) * u.precision
		}
		f.plan(t).pullBack(r.weights, x)
		for slot := range m {
			r.intercept[slot] += r.variance[slot] * x[slot]
		}
		copy(x, x[m:])
	}
	for t, row := range dst {
		r := &s.trace[t]
		copy(x[m:], x)
		for _, e := range f.plan(t).equations {
			sum := r.intercept[e.slot]
			for j, parent := range e.parents {
				sum += r.weights[e.offset+j] * x[parent]
			}
			x[e.slot], row[f.continuous[e.slot]] = sum, sum
		}
	}
}

// pullBack carries the adjoint in the first half of x against the arcs, into
// its second half for the slice before.
func (p *plan) pullBack(weights, x []float64) {
	clear(x[len(x)/2:])
	for k := range slices.Backward(p.equations) {
		e := &p.equations[k]
		for j, parent := range e.parents {
			x[parent] += weights[e.offset+j] * x[e.slot]
		}
	}
}

// spread writes the smoothed variances: the diagonal of P − PNP, where P is a
// step's prior covariance and N the information from that step on.
func (s *Smoother) spread(dst [][]float64) {
	f, x := s.b.f, s.adjoint
	m := f.m
	info, turned, pulled := mat.NewDense(m, m, nil), mat.NewDense(m, m, nil), mat.NewVecDense(m, nil)
	for t := range slices.Backward(dst) {
		r := &s.trace[t]
		for k, u := range slices.Backward(r.updates) {
			gain := mat.NewVecDense(m, r.gains[k*m:][:m])
			pulled.MulVec(info, gain)
			for j := range m {
				info.RawRowView(u.slot)[j] -= pulled.AtVec(j) * u.precision
				info.RawRowView(j)[u.slot] -= pulled.AtVec(j) * u.precision
			}
			info.RawRowView(u.slot)[u.slot] += u.precision * (1 + u.precision*mat.Dot(gain, pulled))
		}
		for slot, node := range f.continuous {
			row := mat.NewVecDense(m, r.prior[slot*m:][:m])
			dst[t][node] = max(row.AtVec(slot)-mat.Inner(row, info, row), 0)
		}
		for _, u := range r.updates {
			if node := f.continuous[u.slot]; noiseOf(s.Noise, node) == 0 {
				dst[t][node] = 0
			}
		}
		for range 2 { // once from each side
			for j := range m {
				copy(x, info.RawRowView(j))
				f.plan(t).pullBack(r.weights, x)
				turned.SetCol(j, x[m:])
			}
			info, turned = turned, info
		}
	}
}
