package fit

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/dbn"
)

// Cases are the completed data from which one slice's nodes are estimated.
// The methods are safe for concurrent use.
type Cases struct {
	// Children has a column for each node, with gaps in the rows that it is
	// not to learn from.
	Children []dbn.Column
	// Parents has the same columns without gaps and, for a template's later
	// slices, then those of the slice before.
	Parents []dbn.Column
	// Weight is what one row counts for. Small tables are completed several
	// times over, to lessen the noise of drawing.
	Weight float64
	// Fixed marks the nodes whose parents are not open to choice, since there
	// is too little to learn them from.
	Fixed []bool

	vars    []dbn.Variable
	rows    []func() []int // by node
	centers func() []float64
	moments sync.Map // from momentKey to a sum for each configuration
}

func newCases(children, parents []dbn.Column, weight float64) *Cases {
	c := &Cases{Children: children, Parents: parents, Weight: weight, Fixed: make([]bool, len(children))}
	all := sync.OnceValue(func() []int { return knownRows(&parents[0]) })
	for i := range children {
		c.vars = append(c.vars, children[i].Variable)
		c.rows = append(c.rows, sync.OnceValue(func() []int {
			if children[i].Complete() {
				return all()
			}
			return knownRows(&children[i])
		}))
	}
	c.centers = sync.OnceValue(func() []float64 {
		centers := make([]float64, len(parents))
		for p := range parents {
			centers[p], _ = meanVariance(parents[p].Values)
		}
		return centers
	})
	return c
}

func knownRows(c *dbn.Column) []int {
	var rows []int
	for r := range c.Len() {
		if c.Known(r) {
			rows = append(rows, r)
		}
	}
	return rows
}

// meanVariance skips gaps. Without any spread, the variance is 1.
func meanVariance(values []float64) (mean, variance float64) {
	var n, squares float64
	for _, x := range values {
		if !math.IsNaN(x) {
			n++
			miss := x - mean
			mean += miss / n
			squares += miss * (x - mean)
		}
	}
	if squares < 1e-200 {
		return mean, 1
	}
	return mean, squares / n
}

// Variables returns each node's variable.
func (c *Cases) Variables() []dbn.Variable { return c.vars }

// Rows returns the rows that the node learns from. They must not be changed.
func (c *Cases) Rows(node int) []int { return c.rows[node]() }

// Configs returns, for every row, its configuration of the family's discrete parents.
func (c *Cases) Configs(f dbn.Family) []int32 {
	configs := make([]int32, c.Parents[0].Len())
	for j, p := range f.Discrete {
		size := int32(f.Sizes[j])
		for r, code := range c.Parents[p].Codes[:len(configs)] {
			configs[r] = configs[r]*size + int32(code)
		}
	}
	return configs
}

// Count returns how many rows have each state of a discrete node, in each
// configuration of its discrete parents, laid out as a node's table.
func (c *Cases) Count(node int, f dbn.Family) []float64 {
	child := &c.Children[node]
	states := len(child.States)
	counts := make([]float64, f.Configs*states)
	for r, config := range c.Configs(f) {
		if code := child.Codes[r]; code != dbn.Gap {
			counts[int(config)*states+int(code)] += c.Weight
		}
	}
	return counts
}

// Inputs returns the inputs that parents give a logit node, a column for each,
// in the node's [Cases.Rows]. The columns must not be changed.
func (c *Cases) Inputs(node int, parents ...int) [][]float64 {
	var inputs [][]float64
	for _, p := range parents {
		column := c.Parents[p]
		if rows := c.Rows(node); len(rows) < column.Len() {
			column = column.Select(rows)
		}
		if !column.Discrete() {
			inputs = append(inputs, column.Values)
		}
		for state := 1; state < len(column.States); state++ {
			inputs = append(inputs, indicator(column.Codes, state))
		}
	}
	return inputs
}

func indicator(codes []uint8, state int) []float64 {
	var value [256]float64
	value[state] = 1
	is := make([]float64, len(codes))
	for r, code := range codes {
		is[r] = value[code]
	}
	return is
}

// Logit fits a discrete node as a logit, with a light penalty. The start may be nil.
func (c *Cases) Logit(node int, parents []int, start dbn.Logit) (dbn.Logit, error) {
	child := c.Children[node].Select(c.Rows(node))
	return Logit(c.Inputs(node, parents...), child.Codes, len(child.States), LogitOptions{Penalty: 0.1 / c.Weight, Start: start})
}

// node estimates one node.
func (c *Cases) node(i int, parents []int, prior float64) (n dbn.Node, err error) {
	n = dbn.Node{Variable: c.vars[i], Parents: parents}
	f := dbn.NewFamily(c.vars, parents)
	switch {
	case n.Discrete() && len(f.Continuous) > 0:
		n.Logit, err = c.Logit(i, parents, nil)
	case f.Configs*max(len(n.States), 1) > dbn.MaxCells:
		err = fmt.Errorf("%w: the parents of %s give it over %d cells", dbn.ErrTooLarge, n.Name, dbn.MaxCells)
	case n.Discrete():
		n.Table = smooth(c.Count(i, f), len(n.States), prior)
	default:
		n.Gaussian, _ = c.Gaussian(i, f)
	}
	return n, err
}

// smooth turns counts into a table, in place. A row without counts is uniform.
func smooth(counts []float64, states int, prior float64) []float64 {
	for row := range slices.Chunk(counts, states) {
		total := floats.Sum(row) + prior*float64(states)
		for s := range row {
			row[s] = (row[s] + prior) / total
			if total == 0 {
				row[s] = 1 / float64(states)
			}
		}
	}
	return counts
}
