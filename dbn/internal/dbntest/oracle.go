package dbntest

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/wardcast/wardcast/dbn"
)

// A Posterior is the answer to a query, by node.
type Posterior struct {
	Likelihood float64
	Chances    [][]float64
	Mean       []float64
	Covariance *mat.Dense
}

// Enumerate answers a query by visiting every joint state of the discrete
// nodes, and conditioning the dense Gaussian that each gives the rest. Every
// continuous parent of a logit must be observed.
func Enumerate(net *dbn.Network, evidence []float64) Posterior {
	n, vars := net.Len(), net.Variables()
	p := Posterior{Mean: make([]float64, n), Covariance: mat.NewDense(n, n, nil)}
	for _, v := range vars {
		p.Chances = append(p.Chances, make([]float64, len(v.States)))
	}
	row := slices.Clone(evidence)
	var visit func(i int)
	visit = func(i int) {
		switch {
		case i == n:
			p.add(net, row)
		case !vars[i].Discrete() || !math.IsNaN(evidence[i]):
			visit(i + 1)
		default:
			for state := range vars[i].States {
				row[i] = float64(state)
				visit(i + 1)
			}
		}
	}
	visit(0)
	for _, chances := range append(p.Chances, p.Mean, p.Covariance.RawMatrix().Data) {
		floats.Scale(1/p.Likelihood, chances)
	}
	mean := mat.NewVecDense(n, p.Mean)
	p.Covariance.RankOne(p.Covariance, -1, mean, mean)
	return p
}

func (p *Posterior) add(net *dbn.Network, row []float64) {
	weight := 1.0
	for i, v := range net.Variables() {
		if v.Discrete() {
			weight *= math.Exp(net.LogDensity(i, row))
		}
	}
	if !net.Discrete() {
		mean, covariance, density := condition(net, row)
		weight *= density
		covariance.RankOne(covariance, 1, mean, mean)
		floats.AddScaled(p.Mean, weight, mean.RawVector().Data)
		floats.AddScaled(p.Covariance.RawMatrix().Data, weight, covariance.RawMatrix().Data)
	}
	p.Likelihood += weight
	for i, v := range net.Variables() {
		if v.Discrete() {
			p.Chances[i][int(row[i])] += weight
		}
	}
}

// condition solves x = a + Bx + noise, and conditions it on the continuous values in row.
func condition(net *dbn.Network, row []float64) (mean *mat.VecDense, covariance *mat.Dense, density float64) {
	n := net.Len()
	system, noise := mat.NewDense(n, n, nil), mat.NewDiagDense(n, nil)
	mean, covariance = mat.NewVecDense(n, nil), mat.NewDense(n, n, nil)
	var seen []int
	for i, node := range net.Nodes() {
		system.Set(i, i, 1)
		if node.Discrete() {
			continue
		}
		r := node.Gaussian[net.Family(i).Config(row)]
		for j, parent := range net.Family(i).Continuous {
			system.Set(i, parent, -r.Weights[j])
		}
		mean.SetVec(i, r.Intercept)
		noise.SetDiag(i, r.Variance)
		if !math.IsNaN(row[i]) {
			seen = append(seen, i)
		}
	}
	var inverse, gain, explained mat.Dense
	Must(0, inverse.Inverse(system))
	mean.MulVec(&inverse, mat.VecDenseCopyOf(mean))
	covariance.Product(&inverse, noise, inverse.T())
	if len(seen) == 0 {
		return mean, covariance, 1
	}
	block, cross, miss := mat.NewSymDense(len(seen), nil), mat.NewDense(len(seen), n, nil), mat.NewVecDense(len(seen), nil)
	for a, i := range seen {
		cross.SetRow(a, covariance.RawRowView(i))
		miss.SetVec(a, row[i]-mean.AtVec(i))
		for b, j := range seen {
			block.SetSym(a, b, covariance.At(i, j))
		}
	}
	Must(0, gain.Solve(block, cross))
	var shift mat.VecDense
	shift.MulVec(gain.T(), miss)
	mean.AddVec(mean, &shift)
	explained.Mul(gain.T(), cross)
	covariance.Sub(covariance, &explained)
	normal, _ := distmv.NewNormal(make([]float64, len(seen)), block, nil)
	return mean, covariance, normal.Prob(miss.RawVector().Data)
}

// Near reports whether two numbers differ by no more than rounding.
func Near(a, b float64) bool { return math.Abs(a-b) <= 1e-8*(1+math.Abs(b)) }
