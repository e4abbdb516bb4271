package metrics

import "gonum.org/v1/gonum/floats"

// Sums adds up some terms of the cases, by group. A figure that depends only on the
// terms' totals, such as a mean, is bootstrapped from them without another look at the cases.
type Sums struct {
	groups       []int // by case
	count, width int
	table        []float64 // by group, then by term
}

// NewSums returns zero sums of so many terms. groups has each case's group.
func NewSums[G comparable](groups []G, terms int) *Sums {
	numbers, count := Number(groups)
	return &Sums{numbers, count, terms, make([]float64, count*terms)}
}

func (s *Sums) row(group int) []float64 { return s.table[group*s.width:][:s.width] }

// Add adds some of a case's terms, from the term first on.
func (s *Sums) Add(index, first int, terms ...float64) {
	row := s.row(s.groups[index])[first:]
	for i, term := range terms {
		row[i] += term
	}
}

// Totals returns each term's sum over all cases.
func (s *Sums) Totals() []float64 {
	totals := make([]float64, s.width)
	for group := range s.count {
		floats.Add(totals, s.row(group))
	}
	return totals
}

// Bootstrap makes the same draws as the function [Bootstrap], but gives figures the totals of each.
func (s *Sums) Bootstrap(draws int, seed uint64, figures func(totals []float64) []float64) []Estimate {
	return resample(s.count, draws, seed, figures(s.Totals()), s.width, func(times, totals []float64) []float64 {
		clear(totals)
		for group, n := range times {
			if n > 0 {
				floats.AddScaled(totals, n, s.row(group))
			}
		}
		return figures(totals)
	})
}
