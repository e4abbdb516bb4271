package dbn

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// A Node is a variable with its distribution given its parents. Exactly one of
// Table, Gaussian and Logit is set.
//
// A configuration is one joint state of the discrete parents. Configurations
// are numbered with the last parent changing fastest.
type Node struct {
	Variable

	// Parents are positions among the nodes. In the later slices of a template
	// of n nodes, n+i stands for node i of the slice before.
	Parents []int `json:"-"`

	// Table is for a discrete node with only discrete parents: the chance of
	// each state, for one configuration after another.
	Table []float64 `json:"table,omitempty"`

	// Gaussian is for a continuous node: for each configuration, a regression
	// on the continuous parents.
	Gaussian []Regression `json:"gaussian,omitempty"`

	// Logit is for a discrete node with any parents. Its inputs follow the
	// parents: one for a continuous parent, and for a discrete parent an
	// indicator of each state but the first.
	Logit Logit `json:"logit,omitempty"`
}

// A Regression is a linear function of some inputs. In a Gaussian node it has
// normal noise of a positive Variance; a logit has none.
type Regression struct {
	Intercept float64   `json:"intercept"`
	Weights   []float64 `json:"weights,omitempty"`
	Variance  float64   `json:"variance,omitempty"`
}

// At returns the function's value at x, which has one input for each weight.
func (r Regression) At(x []float64) float64 {
	sum := r.Intercept
	for j, w := range r.Weights {
		sum += w * x[j]
	}
	return sum
}

// A Logit is a multinomial logistic model: the log odds of each class but the
// first, against the first.
type Logit []Regression

// Chances writes the chance of each class at x to dst, which must have room
// for len(l)+1, and returns that part of dst.
func (l Logit) Chances(x, dst []float64) []float64 {
	dst = dst[:len(l)+1]
	dst[0] = 0
	for k, r := range l {
		dst[k+1] = r.At(x)
	}
	softmax(dst)
	return dst
}

// Softmax turns log weights into chances, in place, and returns the log of the
// weights' sum.
func Softmax(x []float64) float64 {
	top, sum := softmax(x)
	return top + math.Log(sum)
}

// Normalise is Softmax without the logarithm.
func Normalise(x []float64) { softmax(x) }

func softmax(x []float64) (top, sum float64) {
	top = x[0]
	for _, v := range x[1:] {
		if v > top {
			top = v
		}
	}
	for k, v := range x {
		x[k] = 1
		if v != top {
			x[k] = math.Exp(v - top)
		}
		sum += x[k]
	}
	for k := range x {
		x[k] /= sum
	}
	return top, sum
}

// A Family is a node's parents sorted by kind, each kind in the node's order.
type Family struct {
	Continuous []int // the continuous parents
	Discrete   []int // the discrete parents
	Sizes      []int // how many states each discrete parent has
	Configs    int   // the product of Sizes, or MaxCells+1 if that is less
	Inputs     int   // how many inputs a logit on these parents has
}

// NewFamily sorts parents, which are positions in vars or, from len(vars) on,
// in a previous slice of the same variables.
func NewFamily(vars []Variable, parents []int) Family {
	f := Family{Configs: 1}
	for _, p := range parents {
		size := len(vars[p%len(vars)].States)
		if size == 0 {
			f.Continuous = append(f.Continuous, p)
			f.Inputs++
			continue
		}
		f.Discrete, f.Sizes = append(f.Discrete, p), append(f.Sizes, size)
		f.Configs = min(f.Configs*size, MaxCells+1)
		f.Inputs += size - 1
	}
	return f
}

// Config returns the configuration in row, where every discrete parent is known.
func (f *Family) Config(row []float64) int {
	config := 0
	for j, p := range f.Discrete {
		config = config*f.Sizes[j] + int(row[p])
	}
	return config
}

// SetConfig is the inverse of Config: it puts a configuration's states in row.
func (f *Family) SetConfig(row []float64, config int) {
	for j, p := range slices.Backward(f.Discrete) {
		row[p], config = float64(config%f.Sizes[j]), config/f.Sizes[j]
	}
}

// sumTolerance is how far from 1 a table's row may sum: files round to a few digits.
const sumTolerance = 0.011

// check reports whether n's parameters suit its family.
func (n *Node) check(f Family) error {
	states := len(n.States)
	if n.Logit == nil && f.Configs*max(states, 1) > MaxCells {
		return fmt.Errorf("%w: its parents give it over %d cells", ErrTooLarge, MaxCells)
	}
	switch {
	case states == 0 && n.Table == nil && n.Logit == nil:
		if slices.ContainsFunc(n.Gaussian, func(r Regression) bool { return r.Variance <= 0 }) {
			return errors.New("a variance is not positive")
		}
		return checkRegressions(n.Gaussian, f.Configs, len(f.Continuous))
	case states > 0 && n.Gaussian == nil && n.Table == nil && n.Logit != nil:
		return checkRegressions(n.Logit, states-1, f.Inputs)
	case states > 0 && n.Gaussian == nil && n.Logit == nil && len(f.Continuous) == 0:
		return normalizeTable(n.Table, f.Configs, states)
	}
	return errors.New("a continuous node takes a Gaussian; a discrete one a logit or, if its parents are discrete, a table")
}

func checkRegressions(rs []Regression, count, inputs int) error {
	if len(rs) != count {
		return fmt.Errorf("%d regressions where %d are needed", len(rs), count)
	}
	for _, r := range rs {
		if len(r.Weights) != inputs {
			return fmt.Errorf("%d weights where %d are needed", len(r.Weights), inputs)
		}
		wild := func(x float64) bool { return !(math.Abs(x) < 1e150) }
		if wild(r.Intercept) || wild(r.Variance) || slices.ContainsFunc(r.Weights, wild) {
			return errors.New("a parameter is out of range")
		}
	}
	return nil
}

func normalizeTable(table []float64, configs, states int) error {
	if len(table) != configs*states {
		return fmt.Errorf("%d probabilities where %d are needed", len(table), configs*states)
	}
	for c := range configs {
		row, sum := table[c*states:][:states], 0.0
		for _, p := range row {
			if !(p >= 0) {
				return fmt.Errorf("%v is not a probability", p)
			}
			sum += p
		}
		if math.Abs(sum-1) > sumTolerance {
			return fmt.Errorf("row %d of its table sums to %g, not 1", c+1, sum)
		}
		if math.Abs(sum-1) > 1e-12 { // a row that is already right keeps its bits through a round trip
			for s := range row {
				row[s] /= sum
			}
		}
	}
	return nil
}

func (n Node) clone() Node {
	n.States, n.Parents, n.Table = slices.Clone(n.States), slices.Clone(n.Parents), slices.Clone(n.Table)
	n.Gaussian, n.Logit = cloneRegressions(n.Gaussian), cloneRegressions(n.Logit)
	return n
}

func cloneRegressions(rs []Regression) []Regression {
	rs = slices.Clone(rs)
	for i := range rs {
		rs[i].Weights = slices.Clone(rs[i].Weights)
	}
	return rs
}
