package dbn

import (
	"fmt"
	"math"
	"math/rand/v2"
)

// The methods here read a node's parents from row, where they must be known.
// For a template's later slices, row is the slice followed by the one before.

// Chances returns the chance of each state of discrete node i. The result is
// part of the node's table or else of buf, which needs room for every state.
func (s *Slice) Chances(i int, row, buf []float64) []float64 {
	n := &s.nodes[i]
	states := len(n.States)
	if n.Table != nil {
		return n.Table[s.families[i].Config(row)*states:][:states]
	}
	buf = s.LogOdds(i, row, buf)
	softmax(buf)
	return buf
}

// LogOdds writes to buf the log odds of each state of logit node i against
// its first, and returns that part of buf.
func (s *Slice) LogOdds(i int, row, buf []float64) []float64 {
	n := &s.nodes[i]
	buf = buf[:len(n.States)]
	buf[0] = 0
	for k, r := range n.Logit {
		sum, input := r.Intercept, 0
		for _, p := range n.Parents {
			size := len(s.vars[p%len(s.vars)].States)
			if size == 0 {
				sum += r.Weights[input] * row[p]
				input++
				continue
			}
			if row[p] > 0 {
				sum += r.Weights[input+int(row[p])-1]
			}
			input += size - 1
		}
		buf[k+1] = sum
	}
	return buf
}

// Normal returns the mean and variance of continuous node i.
func (s *Slice) Normal(i int, row []float64) (mean, variance float64) {
	f := &s.families[i]
	r := &s.nodes[i].Gaussian[f.Config(row)]
	mean = r.Intercept
	for j, p := range f.Continuous {
		mean += r.Weights[j] * row[p]
	}
	return mean, r.Variance
}

// LogDensity returns the log of the chance, or density, of node i's value in row.
func (s *Slice) LogDensity(i int, row []float64) float64 {
	if s.vars[i].Discrete() {
		var buf [fewStates]float64
		return math.Log(s.Chances(i, row, s.room(i, buf[:]))[int(row[i])])
	}
	mean, variance := s.Normal(i, row)
	miss := row[i] - mean
	return -(miss*miss/variance + math.Log(2*math.Pi*variance)) / 2
}

// Draw returns a random value of node i.
func (s *Slice) Draw(i int, row []float64, rng *rand.Rand) float64 {
	if s.vars[i].Discrete() {
		var buf [fewStates]float64
		return float64(Pick(s.Chances(i, row, s.room(i, buf[:])), rng))
	}
	mean, variance := s.Normal(i, row)
	return mean + math.Sqrt(variance)*rng.NormFloat64()
}

// Sample draws every node in turn into row.
func (s *Slice) Sample(row []float64, rng *rand.Rand) {
	for _, i := range s.order {
		row[i] = s.Draw(i, row, rng)
	}
}

// Pick returns an index at random, given the chance of each. It never picks
// one whose chance is zero, unless all are.
func Pick(chances []float64, rng *rand.Rand) int {
	u, last := rng.Float64(), 0
	for k, p := range chances {
		if p > 0 {
			u -= p
			if u < 0 {
				return k
			}
			last = k
		}
	}
	return last
}

// fewStates is how many states of a logit are worked out on the stack.
const fewStates = 16

func (s *Slice) room(i int, buf []float64) []float64 {
	if n := len(s.nodes[i].Logit) + 1; n > len(buf) {
		return make([]float64, n)
	}
	return buf
}

// Tabulate returns the table of discrete node i, spelling out a logit if need
// be. It fails if the node or any of its parents is continuous.
func (s *Slice) Tabulate(i int) ([]float64, error) {
	n, f := &s.nodes[i], &s.families[i]
	switch {
	case n.Table != nil:
		return n.Table, nil
	case !n.Discrete() || len(f.Continuous) > 0:
		return nil, fmt.Errorf("%w: %s has no table, for it or a parent is continuous", ErrInvalid, n.Name)
	case f.Configs*len(n.States) > MaxCells:
		return nil, fmt.Errorf("%w: the table of %s would have over %d cells", ErrTooLarge, n.Name, MaxCells)
	}
	table, row := make([]float64, f.Configs*len(n.States)), make([]float64, 2*s.Len())
	for config := range f.Configs {
		f.SetConfig(row, config)
		s.Chances(i, row, table[config*len(n.States):])
	}
	return table, nil
}
