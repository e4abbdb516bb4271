package fit

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/wardcast/wardcast/dbn"
)

// fixNodes sets the nodes that cannot be learned from the data.
func (l *learner) fixNodes() {
	l.fixed = [2]map[int]dbn.Node{{}, {}}
	for i := range l.given.Columns {
		c := &l.given.Columns[i]
		firsts, repeats := 0, 0
		for _, span := range l.spans {
			if c.Known(span[0]) {
				firsts++
			}
		}
		l.eachRepeat(c, func(_, _ int) { repeats++ })
		if firsts < minFirst*l.copies && !l.hidden[i] {
			l.fixed[0][i] = l.marginal(i)
		}
		switch {
		case slices.Contains(l.Constant, c.Name):
			l.fixed[1][i] = l.persistent(i, 1, 0)
		case repeats < l.MinTransitions*l.copies && !l.hidden[i]:
			l.fixed[1][i] = l.persistent(i, 1, l.Drift)
		}
	}
}

// eachRepeat calls visit with the rows of each two successive values in a sequence.
func (l *learner) eachRepeat(c *dbn.Column, visit func(earlier, later int)) {
	for _, span := range l.spans {
		last := -1
		for r := span[0]; r < span[1]; r++ {
			if c.Known(r) {
				if last >= 0 {
					visit(last, r)
				}
				last = r
			}
		}
	}
}

// marginal returns node i without parents, from all of its values.
func (l *learner) marginal(i int) dbn.Node {
	c := &l.source.Columns[i]
	n := dbn.Node{Variable: c.Variable}
	if !c.Discrete() {
		mean, variance := meanVariance(c.Values)
		n.Gaussian = []dbn.Regression{{Intercept: mean, Variance: max(variance-l.noise(i), variance/10)}}
		return n
	}
	counts := make([]float64, len(c.States))
	for _, code := range c.Codes {
		if code != dbn.Gap {
			counts[code]++
		}
	}
	n.Table = smooth(counts, len(counts), 0.5)
	return n
}

func (l *learner) noise(i int) float64 {
	if l.Noise == nil {
		return 0
	}
	return l.Noise[i]
}

// persistent returns node i with its previous value as its only parent. A
// continuous one keeps that share of its distance from the mean.
func (l *learner) persistent(i int, keep, drift float64) dbn.Node {
	n := l.marginal(i)
	n.Parents = []int{len(l.hidden) + i}
	if !n.Discrete() {
		r := &n.Gaussian[0]
		*r = dbn.Regression{Intercept: r.Intercept * (1 - keep), Weights: []float64{keep}, Variance: r.Variance * max(drift, minVariance)}
		return n
	}
	states := len(n.States)
	floats.Scale(drift, n.Table)
	n.Table = slices.Repeat(n.Table, states)
	for s := range states {
		n.Table[s*states+s] += 1 - drift
	}
	return n
}

// autocorrelation returns the step-to-step correlation under which the
// successive values of continuous column i, however far apart, are likeliest.
func (l *learner) autocorrelation(i int) float64 {
	type sums struct{ n, xx, xy, yy float64 }
	var byGap [32]sums
	c := &l.given.Columns[i]
	mean, variance := meanVariance(c.Values)
	l.eachRepeat(c, func(earlier, later int) {
		if gap := later - earlier; gap < len(byGap) {
			s, x, y := &byGap[gap], c.Values[earlier]-mean, c.Values[later]-mean
			*s = sums{s.n + 1, s.xx + x*x, s.xy + x*y, s.yy + y*y}
		}
	})
	signal := l.marginal(i).Gaussian[0].Variance / variance
	best, least := 0.0, math.Inf(1)
	for percent := range 100 {
		rho, loss := float64(percent)/100, 0.0
		for gap, s := range byGap[1:] {
			w := signal * math.Pow(rho, float64(gap+1))
			loss += s.n*math.Log(1-w*w) + (s.yy-2*w*s.xy+w*w*s.xx)/(variance*(1-w*w))
		}
		if loss < least {
			best, least = rho, loss
		}
	}
	return best
}

// stabilize shrinks the learned lagged weights of continuous nodes until no
// mode of the dynamics grows, and moves the intercepts to keep the means.
func (l *learner) stabilize(nodes []dbn.Node) {
	n, vars := len(nodes), l.source.Variables()
	for tries := 0; tries < 500 && growth(nodes, vars) > 1+1e-6; tries++ {
		for i, node := range nodes {
			if _, fixed := l.fixed[1][i]; fixed {
				continue
			}
			for j, p := range dbn.NewFamily(vars, node.Parents).Continuous {
				if p < n {
					continue
				}
				mean, _ := meanVariance(l.source.Columns[p-n].Values)
				for c, r := range node.Gaussian {
					r.Weights = slices.Clone(r.Weights) // configurations may share them
					r.Intercept += 0.02 * r.Weights[j] * mean
					r.Weights[j] *= 0.98
					node.Gaussian[c] = r
				}
			}
		}
	}
}

// growth returns the greatest spectral radius of the continuous nodes'
// transition, over several ways of choosing a configuration for every node.
func growth(nodes []dbn.Node, vars []dbn.Variable) float64 {
	n, g, choices := len(nodes), make(dbn.Graph, len(nodes)), 1
	for i, node := range nodes {
		g[i], choices = node.Parents, max(choices, min(len(node.Gaussian), 8))
	}
	radius := 0.0
	for choice := range choices {
		transition := mat.NewDense(n, n, nil)
		for _, i := range g.Order() {
			if nodes[i].Discrete() {
				continue
			}
			weights := nodes[i].Gaussian[choice%len(nodes[i].Gaussian)].Weights
			for j, p := range dbn.NewFamily(vars, g[i]).Continuous {
				if p < n {
					floats.AddScaled(transition.RawRowView(i), weights[j], transition.RawRowView(p))
				} else {
					transition.RawRowView(i)[p-n] += weights[j]
				}
			}
		}
		var eigen mat.Eigen
		if eigen.Factorize(transition, mat.EigenNone) {
			for _, value := range eigen.Values(nil) {
				radius = max(radius, cmplx.Abs(value))
			}
		}
	}
	return radius
}
