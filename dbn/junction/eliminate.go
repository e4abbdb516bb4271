package junction

import (
	"container/heap"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
)

// maxClique is the most cells that one clique may have.
const maxClique = 1 << 25

// An elimination is one triangulation of the moral graph.
type elimination struct {
	order   []int
	cliques [][]int // by node: its neighbours when it was eliminated
	cells   float64
}

// triangulate tries several greedy eliminations, as long as that costs less
// than it may save, and returns the smallest. It returns nil if each has a
// clique too large. Nodes of size 1 take no part.
func triangulate(families [][]int, sizes []int) *elimination {
	const maxTries, cellsPerNode = 16, 200
	var best *elimination
	rng := rand.New(rand.NewPCG(1, 1))
	for try := range maxTries {
		if best != nil && best.cells < float64(try*cellsPerNode*len(sizes)) || best == nil && try == 3 {
			break
		}
		if e := newEliminator(families, sizes, try, rng).run(); e != nil && (best == nil || e.cells < best.cells) {
			best = e
		}
	}
	return best
}

// An eliminator removes, each time, the node whose neighbours lack the fewest
// links to each other.
type eliminator struct {
	sizes    []int
	links    []map[int]bool
	weighted bool      // a lacking link counts the product of its ends' sizes
	bias     []float64 // a random factor on each node's cost
	costs    []float64
	queue    queue
}

func newEliminator(families [][]int, sizes []int, try int, rng *rand.Rand) *eliminator {
	e := &eliminator{sizes: sizes, weighted: try%2 == 1, costs: make([]float64, len(sizes))}
	for range sizes {
		e.links = append(e.links, map[int]bool{})
		e.bias = append(e.bias, 1+float64(min(try/2, 1))*rng.Float64()/2)
	}
	for _, family := range families {
		for k, a := range family {
			for _, b := range family[:k] {
				e.links[a][b], e.links[b][a] = true, true
			}
		}
	}
	return e
}

func (e *eliminator) run() *elimination {
	result := &elimination{cliques: make([][]int, len(e.sizes))}
	for v, size := range e.sizes {
		if size > 1 {
			e.price(v)
		}
	}
	for len(e.queue) > 0 {
		next := heap.Pop(&e.queue).(candidate)
		v := next.node
		if e.links[v] == nil || next.cost != e.costs[v] {
			continue
		}
		if math.IsInf(next.cost, 1) {
			return nil
		}
		around := slices.Sorted(maps.Keys(e.links[v]))
		result.order, result.cliques[v] = append(result.order, v), around
		result.cells += float64(e.sizes[v] * cellsOf(around, e.sizes))
		e.remove(v, around)
	}
	return result
}

// remove takes out v, links its neighbours, and updates the costs of the nodes that this affects.
func (e *eliminator) remove(v int, around []int) {
	e.links[v] = nil
	affected := slices.Clone(around)
	for _, a := range around {
		delete(e.links[a], v)
	}
	for k, a := range around {
		for _, b := range around[:k] {
			if e.links[a][b] {
				continue
			}
			few, many := e.links[a], e.links[b]
			if len(few) > len(many) {
				few, many = many, few
			}
			for c := range few {
				if many[c] {
					affected = append(affected, c)
				}
			}
			e.links[a][b], e.links[b][a] = true, true
		}
	}
	slices.Sort(affected)
	for _, a := range slices.Compact(affected) {
		e.price(a)
	}
}

func (e *eliminator) price(v int) {
	around, cells, lacking := make([]int, 0, 32), e.sizes[v], 0
	for a := range e.links[v] {
		around, cells = append(around, a), cells*e.sizes[a]
		if cells > maxClique {
			break
		}
	}
	e.costs[v] = math.Inf(1)
	if cells <= maxClique {
		for k, a := range around {
			for _, b := range around[:k] {
				switch {
				case e.links[a][b]:
				case e.weighted:
					lacking += e.sizes[a] * e.sizes[b]
				default:
					lacking++
				}
			}
		}
		e.costs[v] = float64(lacking)*e.bias[v] + float64(cells)/(2*maxClique) // the smaller clique breaks a tie
	}
	heap.Push(&e.queue, candidate{v, e.costs[v]})
}

func cellsOf(nodes, sizes []int) int {
	cells := 1
	for _, v := range nodes {
		cells *= sizes[v]
	}
	return cells
}

type candidate struct {
	node int
	cost float64
}

// A queue is a heap of candidates, cheapest first. It may hold outdated ones.
type queue []candidate

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(x any)   { *q = append(*q, x.(candidate)) }

func (q queue) Less(i, j int) bool {
	return q[i].cost < q[j].cost || q[i].cost == q[j].cost && q[i].node < q[j].node
}

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
