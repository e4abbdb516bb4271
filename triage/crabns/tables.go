package crabns

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/fit"
	"github.com/wardcast/wardcast/dbn/junction"
	"github.com/wardcast/wardcast/triage/table"
)

// A group's table has 81 rows, and a study a few hundred cases. So each row is
// drawn towards a logit on the parents' levels, which counts for this many cases.
const (
	smoothing = 40
	penalty   = 2
	rounds    = 25
)

// fitTables runs EM, which allows for gaps and for hidden groups. It starts
// with each node about as bad as its parents are on average, which gives the
// states of a hidden group their order.
func fitTables(ctx context.Context, data *dbn.Table, graph dbn.Graph) (*dbn.Network, error) {
	nodes := make([]dbn.Node, len(graph))
	for i, v := range data.Variables() {
		nodes[i] = dbn.Node{Variable: v, Parents: graph[i], Table: meanOfParents(len(graph[i]), len(v.States))}
	}
	rows := make([][]float64, data.Len())
	for r := range rows {
		rows[r] = data.Row(r, nil)
	}
	of, distinct := table.Distinct(rows)
	cases, weights := make([][]float64, distinct), make([]float64, distinct)
	for r, number := range of {
		cases[number], weights[number] = rows[r], weights[number]+1
	}
	for round, last := 0, math.Inf(-1); ; round++ {
		net, err := dbn.New(nodes)
		if err != nil {
			return nil, err
		}
		counts, likelihood, err := expect(net, cases, weights)
		if err != nil || round == rounds || likelihood-last < 3e-4*float64(len(rows)) {
			return net, err
		}
		for i := range nodes {
			if nodes[i].Table, err = smooth(counts[i], len(graph[i]), len(nodes[i].States)); err != nil {
				return nil, err
			}
		}
		last = likelihood
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
}

// levels returns each parent's level in a row of a table: -1, 0 or 1, from best to worst.
func levels(row, parents int) []float64 {
	x := make([]float64, parents)
	for i := range slices.Backward(x) {
		x[i], row = float64(row%3-1), row/3
	}
	return x
}

// meanOfParents returns a table in which the state follows the parents' levels.
func meanOfParents(parents, states int) (cells []float64) {
	for row := range int(math.Pow(3, float64(parents))) {
		centre := float64(states-1)/2 + floats.Sum(levels(row, parents))/math.Sqrt(float64(max(1, parents)))
		chances := make([]float64, states)
		for state := range chances {
			chances[state] = -(float64(state) - centre) * (float64(state) - centre)
		}
		dbn.Softmax(chances)
		cells = append(cells, chances...)
	}
	return cells
}

func expect(net *dbn.Network, cases [][]float64, weights []float64) (counts [][]float64, likelihood float64, err error) {
	tree, err := junction.Compile(net)
	if err != nil {
		return nil, 0, err
	}
	for _, node := range net.Nodes() {
		counts = append(counts, make([]float64, len(node.Table)))
	}
	query := tree.Query()
	for i, row := range cases {
		if err := query.Run(row); err != nil {
			return nil, 0, err
		}
		query.AddFamilies(counts, weights[i])
		likelihood += weights[i] * query.LogLikelihood()
	}
	return counts, likelihood, nil
}

// smooth turns a node's expected counts into its table.
func smooth(counts []float64, parents, states int) ([]float64, error) {
	floats.AddConst(1/float64(len(counts)), counts) // so that nothing is impossible
	if parents == 0 {
		return floats.ScaleTo(counts, 1/floats.Sum(counts), counts), nil
	}
	inputs, classes := make([][]float64, parents), make([]uint8, len(counts))
	for cell := range counts {
		classes[cell] = uint8(cell % states)
		for i, level := range levels(cell/states, parents) {
			inputs[i] = append(inputs[i], level)
		}
	}
	logit, err := fit.Logit(inputs, classes, states, fit.LogitOptions{Weights: counts, Penalty: penalty})
	if err != nil {
		return nil, err
	}
	chances := make([]float64, states)
	for row := range len(counts) / states {
		cells := counts[row*states:][:states]
		floats.AddScaled(cells, smoothing, logit.Chances(levels(row, parents), chances))
		floats.Scale(1/floats.Sum(cells), cells)
	}
	return counts, nil
}
