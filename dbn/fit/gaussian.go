package fit

import (
	"encoding/binary"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/wardcast/wardcast/dbn"
)

// one stands for a column of ones among the positions of parents.
const one = -1

// A momentKey names the sums of the product of two centred columns.
type momentKey struct {
	node    int    // whose rows are summed; -1 for all rows
	grouped string // the discrete parents that divide them
	a, b    int
}

// Gaussian fits a continuous node by least squares, and returns its
// regressions with their log likelihood. A configuration with too few rows for
// a regression of its own takes the one fitted to all rows.
//
// Sums of products are remembered, so trying many sets of parents is cheap.
func (c *Cases) Gaussian(node int, f dbn.Family) ([]dbn.Regression, float64) {
	columns := slices.Concat([]int{one}, f.Continuous, []int{node})
	sums := c.sums(node, f, columns)
	pooled := mat.NewSymDense(len(columns), nil)
	for _, s := range sums {
		if s != nil {
			pooled.AddSym(pooled, s)
		}
	}
	floor := 1.0
	if n, last := pooled.At(0, 0), len(columns)-1; n > 0 && pooled.At(last, last) > 1e-200 {
		floor = pooled.At(last, last) / n
	}
	floor *= minVariance
	shared := regress(pooled, floor)
	regressions, logLikelihood := make([]dbn.Regression, f.Configs), 0.0
	for config, s := range sums {
		r := shared
		if s != nil {
			n := s.At(0, 0)
			if f.Configs > 1 && n*c.Weight >= float64(2*len(columns)) {
				r = regress(s, floor)
			}
			logLikelihood -= (squaredError(s, r)/r.Variance + n*math.Log(2*math.Pi*r.Variance)) / 2
		}
		r.Intercept += c.centers()[node]
		for j, p := range f.Continuous {
			r.Intercept -= r.Weights[j] * c.centers()[p]
		}
		regressions[config] = r
	}
	return regressions, logLikelihood * c.Weight
}

// minVariance is the least share of a variable's variance that stays noise.
const minVariance = 1e-8

// regress solves the normal equations of the last column on the others, of
// which the first is ones. A small ridge penalty lets parents be collinear.
func regress(sums *mat.SymDense, floor float64) dbn.Regression {
	last, n := sums.SymmetricDim()-1, sums.At(0, 0)
	r := dbn.Regression{Weights: make([]float64, last-1), Variance: floor / minVariance}
	gram, target := mat.NewSymDense(last, nil), mat.NewVecDense(last, nil)
	scale := make([]float64, last)
	for a := range last {
		scale[a] = 1 / math.Sqrt(sums.At(a, a)+1e-200)
		target.SetVec(a, sums.At(a, last)*scale[a])
		for b := range a {
			gram.SetSym(a, b, sums.At(a, b)*scale[a]*scale[b])
		}
		gram.SetSym(a, a, 1+1e-10)
	}
	var chol mat.Cholesky
	if n == 0 || !chol.Factorize(gram) || chol.SolveVecTo(target, target) != nil {
		return r
	}
	r.Intercept = target.AtVec(0) * scale[0]
	for j := range r.Weights {
		r.Weights[j] = target.AtVec(j+1) * scale[j+1]
	}
	if n > float64(last) { // else the line passes through every point, which says nothing of the noise
		r.Variance = max(squaredError(sums, r)/n, floor)
	}
	return r
}

func squaredError(sums *mat.SymDense, r dbn.Regression) float64 {
	v := mat.NewVecDense(len(r.Weights)+2, slices.Concat([]float64{r.Intercept}, r.Weights, []float64{-1}))
	return max(mat.Inner(v, sums, v), 0)
}

// sums returns, for each configuration that has rows, the sums of products of the columns.
func (c *Cases) sums(node int, f dbn.Family, columns []int) []*mat.SymDense {
	key := momentKey{node: node}
	if len(c.Rows(node)) == c.Parents[0].Len() {
		key.node = -1
	}
	for _, p := range f.Discrete {
		key.grouped = string(binary.AppendUvarint([]byte(key.grouped), uint64(p)))
	}
	var groups [][]int
	sums := make([]*mat.SymDense, f.Configs)
	for i, a := range columns {
		for j, b := range columns[:i+1] {
			key.a, key.b = min(a, b), max(a, b)
			known, ok := c.moments.Load(key)
			if !ok {
				if groups == nil {
					groups = c.groups(node, f)
				}
				known = c.products(groups, key.a, key.b)
				c.moments.Store(key, known)
			}
			for config, sum := range known.([]float64) {
				if i == 0 && sum > 0 {
					sums[config] = mat.NewSymDense(len(columns), nil)
				}
				if sums[config] != nil {
					sums[config].SetSym(i, j, sum)
				}
			}
		}
	}
	return sums
}

// groups divides the node's rows by configuration.
func (c *Cases) groups(node int, f dbn.Family) [][]int {
	if f.Configs == 1 {
		return [][]int{c.Rows(node)}
	}
	groups := make([][]int, f.Configs)
	for _, r := range c.Rows(node) {
		config := 0
		for j, p := range f.Discrete {
			config = config*f.Sizes[j] + int(c.Parents[p].Codes[r])
		}
		groups[config] = append(groups[config], r)
	}
	return groups
}

// products sums column a times column b, which is not before it, in each group.
func (c *Cases) products(groups [][]int, a, b int) []float64 {
	sums := make([]float64, len(groups))
	for config, rows := range groups {
		sum := 0.0
		switch {
		case b == one:
			sum = float64(len(rows))
		case a == one:
			y, my := c.Parents[b].Values, c.centers()[b]
			for _, r := range rows {
				sum += y[r] - my
			}
		default:
			x, mx, y, my := c.Parents[a].Values, c.centers()[a], c.Parents[b].Values, c.centers()[b]
			for _, r := range rows {
				sum += (x[r] - mx) * (y[r] - my)
			}
		}
		sums[config] = sum
	}
	return sums
}
