package structure

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/dbn"
)

// local returns the score of one family.
func (s *scorer) local(child int, parents []int) float64 {
	shape, states := dbn.NewFamily(s.Variables(), parents), len(s.Children[child].States)
	switch {
	case states > 0 && len(shape.Continuous) > 0:
		return s.trial(child, parents).score
	case shape.Configs*max(states, 1) > maxCells:
		return never
	case states > 0:
		return s.table(child, s.counter().count(child, shape), shape.Configs)
	}
	parameters := shape.Configs * (len(shape.Continuous) + 2)
	if len(parents) > len(s.rules.required[child]) && float64(2*parameters) > s.size(child) {
		return never // it could fit the few rows perfectly
	}
	_, logLikelihood := s.Gaussian(child, shape)
	return logLikelihood - s.penalty(child, parameters)
}

// size returns how many cases the child was observed in.
func (s *scorer) size(child int) float64 { return float64(len(s.Rows(child))) * s.Weight }

func (s *scorer) penalty(child, parameters int) float64 {
	switch {
	case s.free:
		return 0
	case s.criterion == AIC:
		return float64(parameters)
	}
	return float64(parameters) * math.Log(max(s.size(child), 2)) / 2
}

// table scores the counts of a discrete child. They may leave out
// configurations that no row has.
func (s *scorer) table(child int, counts []float64, configs int) float64 {
	states := len(s.Children[child].States)
	if s.free || s.criterion <= AIC {
		sum, small := 0.0, smallXLogX()
		for ; len(counts) > 0; counts = counts[states:] {
			total := 0.0
			for _, n := range counts[:states] {
				total += n
				sum += small.of(n)
			}
			sum -= small.of(total)
		}
		return sum - s.penalty(child, configs*(states-1))
	}
	prior := 1.0
	if s.criterion == BDeu {
		prior = s.sampleSize / float64(configs*states)
	}
	sum, cell, whole := 0.0, logGamma(prior), logGamma(prior*float64(states))
	for row := range slices.Chunk(counts, states) {
		if total := floats.Sum(row); total > 0 {
			sum += whole - logGamma(total+prior*float64(states))
		}
		for _, n := range row {
			if n > 0 {
				sum += logGamma(n+prior) - cell
			}
		}
	}
	return sum
}

// An xLogX holds x log x for the whole numbers that most counts are.
type xLogX [1024]float64

var smallXLogX = sync.OnceValue(func() *xLogX {
	var t xLogX
	for x := 1.0; int(x) < len(t); x++ {
		t[int(x)] = x * math.Log(x)
	}
	return &t
})

func (t *xLogX) of(x float64) float64 {
	if n := uint(int(x)); n < uint(len(t)) && float64(int(n)) == x {
		return t[n]
	}
	return x * math.Log(x)
}

func logGamma(x float64) float64 {
	y, _ := math.Lgamma(x)
	return y
}
