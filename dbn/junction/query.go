package junction

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/wardcast/wardcast/dbn"
)

// A Query is the workspace and the answer of one question at a time. It is
// not safe for concurrent use.
type Query struct {
	t         *Tree
	evidence  []int // each node's state, or -1
	work      []work
	mask      []uint64
	marginals []float64
	logP      float64
}

// work is one clique's part of a query.
type work struct {
	live     []int32   // the cells that the evidence leaves possible
	weights  []float64 // of those
	up, down []float64 // the separator as sent to the parent, and as it came back
	total    float64   // of up
}

// Query returns a new workspace.
func (t *Tree) Query() *Query {
	q := &Query{t: t, evidence: make([]int, t.net.Len()), marginals: make([]float64, t.offsets[t.net.Len()])}
	words := 0
	for _, c := range t.cliques {
		cells, separator := len(c.cells), cellsOf(c.separator, t.sizes)
		q.work = append(q.work, work{
			live: make([]int32, 0, cells), weights: make([]float64, 0, cells),
			up: make([]float64, separator), down: make([]float64, separator),
		})
		words = max(words, c.words())
	}
	q.mask = make([]uint64, words)
	return q
}

// Run finds every node's marginal given the evidence: a state or NaN for each
// node, or nil for none. It returns [dbn.ErrImpossible] if the evidence has no
// chance. After an error the answers mean nothing.
func (q *Query) Run(evidence []float64) error {
	if err := q.enter(evidence); err != nil {
		return err
	}
	q.logP = 0
	scale := 1.0 // of the evidence, not yet in logP
	for k := range slices.Backward(q.work) {
		q.collect(k)
		if q.work[k].total == 0 {
			return errImpossible
		}
		scale *= q.work[k].total
		if scale < small || scale > 1/small {
			q.logP, scale = q.logP+math.Log(scale), 1
		}
	}
	q.logP += math.Log(scale)
	q.work[0].down[0] = 1
	for k := range q.work {
		q.distribute(k)
	}
	return nil
}

var errImpossible = fmt.Errorf("%w: the network gives it no chance", dbn.ErrImpossible)

// small is the weight below which products are scaled up, long before they could underflow.
const small = 1e-60

// Marginal returns the chance of each state of a node. The slice is q's own,
// and holds until the next Run.
func (q *Query) Marginal(node int) []float64 {
	return q.marginals[q.t.offsets[node]:q.t.offsets[node+1]:q.t.offsets[node+1]]
}

// LogLikelihood returns the log of the chance of the evidence.
func (q *Query) LogLikelihood() float64 { return q.logP }

// AddFamilies adds weight times each family's joint chances to counts, which
// has a slice for each node, laid out as its table. This is the E step of EM.
func (q *Query) AddFamilies(counts [][]float64, weight float64) {
	q.t.counting.Do(q.t.indexTables)
	for k, c := range q.t.cliques {
		w := &q.work[k]
		for j, node := range c.factors {
			for i, cell := range w.live {
				counts[node][c.toTable[j][cell]] += weight * w.weights[i]
			}
		}
	}
}

func (q *Query) enter(evidence []float64) error {
	t := q.t
	if evidence != nil {
		if err := dbn.CheckRow(t.net.Variables(), evidence); err != nil {
			return err
		}
	}
	clear(q.marginals)
	for v, possible := range t.possible {
		state := -1
		if len(possible) == 1 {
			state = possible[0]
		}
		if evidence != nil && !math.IsNaN(evidence[v]) {
			state = int(evidence[v])
			if !slices.Contains(possible, state) {
				return errImpossible
			}
		}
		q.evidence[v] = state
		if state >= 0 {
			q.marginals[t.offsets[v]+state] = 1
		}
	}
	return nil
}

// collect multiplies clique k by its children's messages, and sums it onto its separator.
func (q *Query) collect(k int) {
	c, w := q.t.cliques[k], &q.work[k]
	total := q.selectCells(c, w)
	for j, child := range c.children {
		if total == 0 {
			break
		}
		scale := 1 / q.work[child].total
		if total < small {
			q.logP += math.Log(total)
			w.scale(total)
		}
		total = w.multiply(c.toChild[j], q.work[child].up, scale)
	}
	if total > 0 && total < small {
		q.logP += math.Log(total)
		w.scale(total)
		total = 1
	}
	w.total = total
	clear(w.up)
	sumOnto(w, c.toParent, w.up)
}

// selectCells lists the cells that agree with the evidence, and returns their sum.
func (q *Query) selectCells(c *clique, w *work) (total float64) {
	words := c.words()
	mask := q.mask[:words]
	for i := range mask {
		mask[i] = math.MaxUint64
	}
	mask[words-1] >>= words*64 - len(c.cells)
	for j, v := range c.nodes {
		if state := q.evidence[v]; state >= 0 {
			for i, word := range c.having[j][state*words:][:words] {
				mask[i] &= word
			}
		}
	}
	values, n := c.values, 0
	live, weights := w.live[:len(values)], w.weights[:len(values)]
	for i, word := range mask {
		for ; word != 0; word &= word - 1 {
			cell := i*64 + bits.TrailingZeros64(word)
			live[n], weights[n] = int32(cell), values[cell]
			total += values[cell]
			n++
		}
	}
	w.live, w.weights = live[:n], weights[:n]
	return total
}

// multiply takes in a message, drops the cells that it rules out, and returns the new sum.
func (w *work) multiply(places []int32, message []float64, scale float64) (total float64) {
	live, weights, n := w.live, w.weights[:len(w.live)], 0
	for i, cell := range live {
		weight := weights[i] * (message[places[cell]] * scale)
		live[n], weights[n] = cell, weight
		total += weight
		if weight != 0 {
			n++
		}
	}
	w.live, w.weights = live[:n], weights[:n]
	return total
}

func (w *work) scale(total float64) {
	for i := range w.weights {
		w.weights[i] /= total
	}
}

func sumOnto[T uint8 | int32](w *work, places []T, sums []float64) {
	weights := w.weights[:len(w.live)]
	for i, cell := range w.live {
		sums[places[cell]] += weights[i]
	}
}

// distribute turns clique k into its posterior, and passes that on.
func (q *Query) distribute(k int) {
	c, w := q.t.cliques[k], &q.work[k]
	weights, places, up, down := w.weights[:len(w.live)], c.toParent, w.up, w.down[:len(w.up)]
	for i, cell := range w.live {
		place := places[cell]
		weights[i] = weights[i] / up[place] * down[place]
	}
	for j, child := range c.children {
		clear(q.work[child].down)
		sumOnto(w, c.toChild[j], q.work[child].down)
	}
	for _, h := range c.homes {
		if q.evidence[h.node] < 0 {
			sumOnto(w, h.states, q.Marginal(h.node))
		}
	}
}
