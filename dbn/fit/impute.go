package fit

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/wardcast/wardcast/dbn"
)

// ImputeOptions tune [Impute].
type ImputeOptions struct {
	// Rounds is how often each column is imputed in turn; the default is 5.
	Rounds int
	// Predictors is how many other columns, those most correlated with it,
	// predict a column. The default is 12; there is at most one for every 5 known values.
	Predictors int
	// Likeliest fills each gap with its prediction, as iterative imputation
	// does, and not with a random draw. That is closer to each missing value,
	// but understates the spread.
	Likeliest bool
	Seed      uint64
}

// Impute returns a copy of the table with its gaps filled by chained equations
// (MICE; van Buuren and Groothuis-Oudshoorn 2011). A discrete column is drawn
// from a logit on the others. A continuous one takes the known value of one of
// the five rows whose linear prediction is nearest, so it stays in range.
// Call it with several seeds for multiple imputation.
func Impute(ctx context.Context, t *dbn.Table, o ImputeOptions) (*dbn.Table, error) {
	if err := t.Check(); err != nil {
		return nil, err
	}
	m := imputer{ImputeOptions: o, given: t, filled: t.Clone(), rng: rand.New(rand.NewPCG(o.Seed, 2))}
	for i := range t.Columns {
		c, known := &m.filled.Columns[i], knownRows(&t.Columns[i])
		if len(known) == 0 {
			return nil, fmt.Errorf("%w: column %s has no values to impute from", dbn.ErrData, c.Name)
		}
		for r := range c.Len() {
			if !c.Known(r) {
				c.Set(r, c.At(known[m.rng.IntN(len(known))]))
			}
		}
	}
	predictors := make([][]int, len(t.Columns))
	for round := range max(cmp.Or(o.Rounds, 5), 0) {
		for i := range t.Columns {
			if t.Columns[i].Complete() {
				continue
			}
			cases := newCases(t.Columns, m.filled.Columns, 1)
			if round < 2 { // the first choice sees other columns' random fillings
				predictors[i] = m.predictors(cases, i)
			}
			if err := cmp.Or(ctx.Err(), m.column(cases, i, predictors[i])); err != nil {
				return nil, err
			}
		}
	}
	return m.filled, nil
}

type imputer struct {
	ImputeOptions
	given, filled *dbn.Table
	rng           *rand.Rand
}

// predictors ranks the other columns by their strongest correlation with column i.
func (m *imputer) predictors(cases *Cases, i int) []int {
	own, strength := cases.Inputs(i, i), make([]float64, len(cases.vars))
	var others []int
	for j := range strength {
		if j == i {
			continue
		}
		for _, x := range cases.Inputs(i, j) {
			for _, y := range own {
				if r := math.Abs(stat.Correlation(x, y, nil)); r > strength[j] {
					strength[j] = r
				}
			}
		}
		if strength[j] > 0 {
			others = append(others, j)
		}
	}
	slices.SortStableFunc(others, func(a, b int) int { return cmp.Compare(strength[b], strength[a]) })
	return others[:max(min(cmp.Or(m.Predictors, 12), len(others), len(cases.Rows(i))/5), 0)]
}

// column imputes column i anew.
func (m *imputer) column(cases *Cases, i int, predictors []int) error {
	// The design has the column first, and then each input as a continuous column.
	design := &dbn.Table{Columns: []dbn.Column{m.filled.Columns[i]}}
	var inputs []int
	for _, values := range newCases(m.filled.Columns, m.filled.Columns, 1).Inputs(i, predictors...) {
		inputs, design.Columns = append(inputs, len(design.Columns)), append(design.Columns, dbn.Column{Values: values})
	}
	given, filled, known := &m.given.Columns[i], &m.filled.Columns[i], cases.Rows(i)
	fitting := newCases(slices.Concat([]dbn.Column{*given}, design.Columns[1:]), design.Columns, 1)
	if !given.Discrete() {
		line, _ := fitting.Gaussian(0, dbn.NewFamily(fitting.vars, inputs))
		predicted := slices.Repeat([]float64{line[0].Intercept}, given.Len())
		for j, w := range line[0].Weights {
			floats.AddScaled(predicted, w, design.Columns[j+1].Values)
		}
		m.match(given.Values, filled.Values, predicted, known)
		return nil
	}
	logit, err := Logit(fitting.Inputs(0, inputs...), given.Select(known).Codes, len(given.States), LogitOptions{Penalty: 1})
	if err != nil {
		return err
	}
	row, chances := make([]float64, len(design.Columns)), make([]float64, len(given.States))
	for r, code := range given.Codes {
		if code != dbn.Gap {
			continue
		}
		logit.Chances(design.Row(r, row)[1:], chances)
		filled.Codes[r] = uint8(floats.MaxIdx(chances))
		if !m.Likeliest {
			filled.Codes[r] = uint8(dbn.Pick(chances, m.rng))
		}
	}
	return nil
}

// match fills the gaps of a continuous column by predictive mean matching.
func (m *imputer) match(given, filled, predicted []float64, known []int) {
	const near = 5
	donors := slices.Clone(known)
	m.rng.Shuffle(len(donors), func(a, b int) { donors[a], donors[b] = donors[b], donors[a] })
	slices.SortFunc(donors, func(a, b int) int { return cmp.Compare(predicted[a], predicted[b]) })
	place := func(value float64) int {
		at, _ := slices.BinarySearchFunc(donors, value, func(r int, x float64) int { return cmp.Compare(predicted[r], x) })
		return at
	}
	low, high := math.Inf(1), math.Inf(-1)
	for _, r := range known {
		low, high = min(low, given[r]), max(high, given[r])
	}
	for r, x := range given {
		if !math.IsNaN(x) {
			continue
		}
		if m.Likeliest {
			filled[r] = min(max(predicted[r], low), high)
			continue
		}
		from, to := place(predicted[r]), place(math.Nextafter(predicted[r], math.Inf(1))) // all that tie
		for to-from < min(near, len(donors)) {
			if to == len(donors) || from > 0 && predicted[r]-predicted[donors[from-1]] < predicted[donors[to]]-predicted[r] {
				from--
			} else {
				to++
			}
		}
		filled[r] = given[donors[from+m.rng.IntN(to-from)]]
	}
}
