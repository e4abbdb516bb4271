package fit

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/wardcast/wardcast/dbn"
)

// begin fills the gaps for the first round, from each variable's own values.
func (l *learner) begin(ctx context.Context, graphs []dbn.Graph) error {
	rng := rand.New(rand.NewPCG(l.Seed, 0))
	nodes := make([][]dbn.Node, 2)
	for i := range l.filled.Columns {
		c, marginal := &l.filled.Columns[i], l.marginal(i)
		next, fixed := l.fixed[1][i]
		if c.Discrete() {
			l.carry(c, marginal.Table, rng)
		}
		switch {
		case fixed || !l.dynamic:
		case c.Discrete():
			next = l.persistent(i, 1, l.Drift)
		default:
			rho := l.autocorrelation(i)
			next = l.persistent(i, rho, 1-rho*rho)
		}
		nodes[0], nodes[1] = append(nodes[0], marginal), append(nodes[1], next)
	}
	model, err := l.assemble(nodes)
	if err != nil {
		return err
	}
	if err := l.complete(ctx, model, 0); err != nil {
		return err
	}
	for i, hidden := range l.hidden {
		if hidden {
			guess(l.filled, i, graphs[len(graphs)-1], l.hidden, rng)
		}
	}
	return nil
}

// carry fills a discrete column's gaps with the sequence's nearest earlier
// value, else its first, else a random one.
func (l *learner) carry(c *dbn.Column, chances []float64, rng *rand.Rand) {
	for _, span := range l.spans {
		codes := c.Codes[span[0]:span[1]]
		var last uint8
		if first := slices.IndexFunc(codes, func(code uint8) bool { return code != dbn.Gap }); first >= 0 {
			last = codes[first]
		} else {
			last = uint8(dbn.Pick(chances, rng))
		}
		for r, code := range codes {
			if code != dbn.Gap {
				last = code
			}
			codes[r] = last
		}
	}
}

// guess gives a hidden node its first values. EM is slow to leave a start in
// which the states are all alike, so it ranks the rows by the node's observed
// neighbours, and gives later states to higher ranks.
func guess(t *dbn.Table, node int, g dbn.Graph, hidden []bool, rng *rand.Rand) {
	scores, rows := make([]float64, t.Len()), make([]int, t.Len())
	for r := range scores {
		scores[r], rows[r] = rng.NormFloat64()/10, r
	}
	values := make([]float64, t.Len())
	for _, j := range slices.Concat(g[node], g.Children()[node]) {
		if j >= len(g) || hidden[j] {
			continue
		}
		for r := range values {
			values[r] = t.Columns[j].At(r)
		}
		mean, variance := meanVariance(values)
		agreement := 0.0
		for r, x := range values {
			values[r] = (x - mean) / math.Sqrt(variance)
			if math.IsNaN(x) {
				values[r] = 0
			}
			agreement += values[r] * scores[r]
		}
		sign := 1.0
		if agreement < -0.15*float64(len(values)) { // a neighbour that correlates negatively with the others
			sign = -1
		}
		for r, z := range values {
			scores[r] += sign * z
		}
	}
	c := &t.Columns[node]
	if !c.Discrete() {
		copy(c.Values, scores)
		return
	}
	slices.SortFunc(rows, func(a, b int) int { return cmp.Compare(scores[a], scores[b]) })
	for rank, r := range rows {
		c.Codes[r] = uint8(rank * len(c.States) / len(rows))
	}
}
