package structure

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/wardcast/wardcast/dbn"
)

// independence returns the p-value of the hypothesis that node a and column b
// are independent given some others. Discrete columns take Pearson's
// chi-square test, continuous ones the t test of their partial correlation,
// and a mix the likelihood ratio of a's regression with and without b.
func (s *scorer) independence(a, b int, given []int) float64 {
	if b < s.rules.n && s.Children[a].Discrete() && !s.Children[b].Discrete() {
		a, b = b, a // a regression is quicker than a logit
	}
	without := dbn.NewFamily(s.Variables(), given)
	with := dbn.NewFamily(s.Variables(), append(slices.Clone(given), b))
	states := len(s.Children[a].States)
	switch {
	case with.Configs*max(states, 1) > maxCells:
		return 1
	case states > 0 && len(with.Continuous) == 0:
		return pearson(s.counter().count(a, dbn.NewFamily(s.Variables(), slices.Concat([]int{b}, given))), states, len(s.Parents[b].States))
	case states > 0:
		smaller := s.newLogitTrial(a, given, nil)
		gain := s.newLogitTrial(a, append(slices.Clone(given), b), smaller).logLikelihood - smaller.logLikelihood
		return chiSquare(2*gain, (states-1)*(with.Inputs-without.Inputs))
	}
	_, before := s.Gaussian(a, without)
	_, after := s.Gaussian(a, with)
	if len(with.Discrete) > 0 {
		return chiSquare(2*(after-before), with.Configs*(len(with.Continuous)+2)-without.Configs*(len(without.Continuous)+2))
	}
	freedom := s.size(a) - float64(len(given)) - 2
	if freedom < 1 || after <= before {
		return 1
	}
	// With a partial correlation r, the log likelihood gains -n/2 log(1-r²).
	t := math.Sqrt(freedom * math.Expm1(2*(after-before)/s.size(a)))
	return 2 * distuv.StudentsT{Sigma: 1, Nu: freedom}.Survival(t)
}

// pearson tests counts laid out by b's state, then stratum, then a's state.
// Empty rows and columns of a stratum give no degrees of freedom.
func pearson(counts []float64, aStates, bStates int) float64 {
	statistic, freedom, block := 0.0, 0, len(counts)/bStates
	aSums := make([]float64, aStates)
	for stratum := 0; stratum < block; stratum += aStates {
		clear(aSums)
		for b := range bStates {
			floats.Add(aSums, counts[b*block+stratum:][:aStates])
		}
		total, rows, columns := floats.Sum(aSums), 0, floats.Count(func(n float64) bool { return n > 0 }, aSums)
		for b := range bStates {
			row := counts[b*block+stratum:][:aStates]
			bSum := floats.Sum(row)
			if bSum == 0 {
				continue
			}
			rows++
			for a, n := range row {
				if expected := aSums[a] * bSum / total; expected > 0 {
					statistic += (n - expected) * (n - expected) / expected
				}
			}
		}
		if total > 0 {
			freedom += (rows - 1) * (columns - 1)
		}
	}
	return chiSquare(statistic, freedom)
}

func chiSquare(statistic float64, freedom int) float64 {
	if freedom < 1 || !(statistic > 0) {
		return 1
	}
	return distuv.ChiSquared{K: float64(freedom)}.Survival(min(statistic, 1e12))
}
