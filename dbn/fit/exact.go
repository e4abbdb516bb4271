package fit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/internal/spread"
	"github.com/wardcast/wardcast/dbn/junction"
)

const (
	// converged is the change of log likelihood for each row at which exact EM stops.
	converged = 1e-6
	// shards is how many parts the rows are summed in. It is fixed, so that
	// rounding does not depend on the number of cores.
	shards = 4
)

// exactEM fits a discrete network, with expected counts from its junction tree
// (Lauritzen 1995). It starts from one round of stochastic EM.
func exactEM(ctx context.Context, t *dbn.Table, g dbn.Graph, o Options) (*dbn.Network, error) {
	start, err := newLearner(t, false, Options{Prior: 1, Iterations: 1, Seed: o.Seed}).run(ctx, []dbn.Graph{g}, nil)
	if err != nil {
		return nil, err
	}
	net, last := start.First(), math.Inf(-1)
	rows, weights := distinctRows(t)
	for range cmp.Or(o.Iterations, 200) {
		counts, logLikelihood, err := expect(ctx, net, t, rows, weights)
		if err != nil {
			return nil, err
		}
		nodes := slices.Clone(net.Nodes())
		for i := range nodes {
			nodes[i].Table = smooth(counts[i], len(nodes[i].States), o.Prior)
		}
		net, err = dbn.New(nodes)
		if err != nil || math.Abs(logLikelihood-last) < converged*float64(t.Len()) {
			return net, err
		}
		last = logLikelihood
	}
	return net, nil
}

// distinctRows returns the first of each set of equal rows, and the sets' sizes.
func distinctRows(t *dbn.Table) (rows []int, weights []float64) {
	seen, key := map[string]int{}, make([]byte, len(t.Columns))
	for r := range t.Len() {
		for i := range key {
			key[i] = t.Columns[i].Codes[r]
		}
		k, ok := seen[string(key)]
		if !ok {
			k, seen[string(key)] = len(rows), len(rows)
			rows, weights = append(rows, r), append(weights, 0)
		}
		weights[k]++
	}
	return rows, weights
}

func expect(ctx context.Context, net *dbn.Network, t *dbn.Table, rows []int, weights []float64) ([][]float64, float64, error) {
	tree, err := junction.Compile(net)
	if err != nil {
		return nil, 0, err
	}
	var counts [shards][][]float64
	var logLikelihoods [shards]float64
	err = spread.Each(ctx, shards, func(s int) error {
		for _, node := range net.Nodes() {
			counts[s] = append(counts[s], make([]float64, len(node.Table)))
		}
		query, row := tree.Query(), make([]float64, net.Len())
		for k := s; k < len(rows) && ctx.Err() == nil; k += shards {
			if err := query.Run(t.Row(rows[k], row)); err != nil {
				return err
			}
			query.AddFamilies(counts[s], weights[k])
			logLikelihoods[s] += weights[k] * query.LogLikelihood()
		}
		return nil
	})
	if err != nil {
		return nil, 0, err
	}
	for _, shard := range counts[1:] {
		for i := range shard {
			floats.Add(counts[0][i], shard[i])
		}
	}
	return counts[0], floats.Sum(logLikelihoods[:]), nil
}
