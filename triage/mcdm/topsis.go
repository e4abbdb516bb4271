// Package mcdm finds the fewest inputs that predict an outcome well, by the
// method of Luo et al. (2021, PLoS ONE 16(6): e0253329).
//
// TOPSIS ranks the inputs by their correlation with the outcome and their lack
// of correlation with those ranked before. Naive Bayes then decides how many of
// the first to keep, and repeated splits show how stable that choice is.
package mcdm

import (
	"cmp"
	"math"
	"slices"
)

// significance is the p-value above which an input is ranked last.
const significance = 0.05

// closeness is the TOPSIS score of an input whose criteria each run from 0, the
// worst, to 1, the best: its distance from the worst, as a share of that and its
// distance from the best.
type closeness struct{ worst, best float64 } // squared distances

func (c closeness) with(criterion float64) closeness {
	return closeness{c.worst + criterion*criterion, c.best + (1-criterion)*(1-criterion)}
}

func (c closeness) score() float64 {
	return math.Sqrt(c.worst) / (math.Sqrt(c.worst) + math.Sqrt(c.best))
}

// ranked is an input, with the score that gave it its place.
type ranked struct {
	input int
	score float64
}

// byRelevance orders the inputs by their correlation with the outcome alone.
// It also returns how many of them, the first, are significant.
func byRelevance(outcome []Correlation) (order []ranked, significant int) {
	for input, c := range outcome {
		order = append(order, ranked{input, math.Abs(c.R)})
		if c.P <= significance {
			significant++
		}
	}
	key := func(r ranked) float64 {
		if outcome[r.input].P <= significance {
			return 1 + r.score
		}
		return r.score
	}
	slices.SortStableFunc(order, func(a, b ranked) int { return cmp.Compare(key(b), key(a)) })
	return order, significant
}

// topsis orders the first limit of the significant inputs, and leaves the rest
// by relevance. The core, the first fifth, are judged on relevance and on
// redundancy with those before; the others on redundancy alone.
func topsis(outcome []Correlation, between func(a, b int) float64, limit int) (order []ranked, significant int) {
	order, significant = byRelevance(outcome)
	m := len(order)
	core := m - min(m-1, (4*m+4)/5)
	redundancy := make([]closeness, m) // by input
	for place := range min(limit, significant) {
		best := place
		for i := place; i < significant; i++ {
			input := order[i].input
			if place > 0 {
				redundancy[input] = redundancy[input].with(1 - math.Abs(between(order[place-1].input, input)))
			}
			criteria := redundancy[input]
			if place < core {
				criteria = criteria.with(math.Abs(outcome[input].R))
			}
			order[i].score = criteria.score()
			if order[i].score > order[best].score {
				best = i
			}
		}
		chosen := order[best]
		order = slices.Insert(slices.Delete(order, best, best+1), place, chosen)
	}
	for i := significant; i < m; i++ {
		order[i].score = 0
	}
	return order, significant
}
