package structure

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/fit"
)

// A bitset is a set of rows, or of nodes.
type bitset []uint64

func newBitset(n int) bitset    { return make(bitset, (n+63)/64) }
func (b bitset) has(i int) bool { return b[i/64]>>(i%64)&1 != 0 }
func (b bitset) add(i int)      { b[i/64] |= 1 << (i % 64) }

// common returns how many members b and c share.
func (b bitset) common(c bitset) int {
	var n0, n1, n2, n3 int
	c = c[:len(b)]
	for ; len(b) >= 4 && len(c) >= 4; b, c = b[4:], c[4:] {
		n0 += bits.OnesCount64(b[0] & c[0])
		n1 += bits.OnesCount64(b[1] & c[1])
		n2 += bits.OnesCount64(b[2] & c[2])
		n3 += bits.OnesCount64(b[3] & c[3])
	}
	for i, word := range b {
		n0 += bits.OnesCount64(word & c[i])
	}
	return n0 + n1 + n2 + n3
}

// A counter counts the rows in the cells of discrete families. It keeps a
// bitset for each state of each column, and so counts 64 rows at a time.
type counter struct {
	*fit.Cases
	children, parents []func() []bitset
}

// maxBitsets is the most intersections for which bitsets beat a pass over the rows.
const maxBitsets = 96

func newCounter(cases *fit.Cases) *counter {
	c := &counter{Cases: cases}
	lazily := func(column *dbn.Column) func() []bitset {
		return sync.OnceValue(func() []bitset { return statesOf(column) })
	}
	for p := range cases.Parents {
		c.parents = append(c.parents, lazily(&cases.Parents[p]))
	}
	for i := range cases.Children {
		if c.children = append(c.children, c.parents[i]); !cases.Children[i].Complete() {
			c.children[i] = lazily(&cases.Children[i])
		}
	}
	return c
}

func statesOf(column *dbn.Column) []bitset {
	sets := make([]bitset, len(column.States))
	for s := range sets {
		sets[s] = newBitset(len(column.Codes))
	}
	var words [256]uint64
	for w := range sets[0] {
		for r, code := range column.Codes[w*64 : min(w*64+64, len(column.Codes))] {
			words[code] |= 1 << (r & 63)
		}
		for s := range sets {
			sets[s][w], words[s] = words[s], 0
		}
	}
	return sets
}

// count returns a family's counts, a row of the child's states for each
// configuration, in no particular order.
func (c *counter) count(child int, shape dbn.Family) []float64 {
	if shape.Configs*len(c.Children[child].States) > maxBitsets {
		return c.Count(child, shape)
	}
	p := c.partition(child, shape)
	counts := make([]float64, shape.Configs*p.states)
	for _, cell := range p.bitsets() {
		counts[cell.index] = float64(cell.size) * c.Weight
	}
	return counts
}

// A partition divides the rows into the cells of one family, ready to be
// divided again by each candidate parent.
type partition struct {
	*counter
	child, states int
	shape         dbn.Family
	cells         []cell  // those with rows, if there are few
	index         []int32 // else each row's cell, counting only configurations with rows
	configs       int     // how many those are
	counts        []float64
	tally         []int32
}

type cell struct {
	index, size int
	rows        bitset
}

func (c *counter) partition(child int, shape dbn.Family) *partition {
	return &partition{counter: c, child: child, shape: shape, states: len(c.Children[child].States)}
}

func (p *partition) bitsets() []cell {
	if p.cells != nil {
		return p.cells
	}
	for s, rows := range p.children[p.child]() {
		p.cells = append(p.cells, cell{s, rows.common(rows), rows})
	}
	stride := p.states
	for _, parent := range p.shape.Discrete {
		var divided []cell
		for s, has := range p.parents[parent]() {
			for _, c := range p.cells {
				if size := c.rows.common(has); size > 0 {
					rows := slices.Clone(c.rows)
					for w := range rows {
						rows[w] &= has[w]
					}
					divided = append(divided, cell{c.index + s*stride, size, rows})
				}
			}
		}
		p.cells, stride = divided, stride*len(p.Parents[parent].States)
	}
	return p.cells
}

// countWith returns the counts with one more parent. They hold until the next call.
func (p *partition) countWith(parent int) []float64 {
	size, cells := len(p.Parents[parent].States), p.shape.Configs*p.states
	if cells > maxBitsets || len(p.bitsets())*(size-1) > maxBitsets {
		return p.countRows(parent)
	}
	p.counts = zeroed(p.counts, cells*size)
	states := p.parents[parent]()
	for _, c := range p.cells {
		left := c.size
		for s := 1; s < size && left > 0; s++ {
			n := c.rows.common(states[s])
			p.counts[s*cells+c.index], left = float64(n)*p.Weight, left-n
		}
		p.counts[c.index] = float64(left) * p.Weight
	}
	return p.counts
}

func (p *partition) countRows(parent int) []float64 {
	if p.index == nil {
		p.indexRows()
	}
	size, cells := len(p.Parents[parent].States), p.configs*p.states
	stride := cells + 1 // the last place takes the child's gaps
	tally := zeroed(p.tally, stride*size)
	for r, code := range p.Parents[parent].Codes[:len(p.index)] {
		tally[int(code)*stride+int(p.index[r])]++
	}
	p.tally, p.counts = tally, p.counts[:0]
	for s := range size {
		for _, n := range tally[s*stride:][:cells] {
			p.counts = append(p.counts, float64(n)*p.Weight)
		}
	}
	return p.counts
}

func (p *partition) indexRows() {
	p.index = p.Configs(p.shape)
	number := make([]int32, p.shape.Configs)
	for _, config := range p.index {
		if number[config] == 0 {
			p.configs++
			number[config] = int32(p.configs)
		}
	}
	for r, code := range p.Children[p.child].Codes {
		if p.index[r] = (number[p.index[r]]-1)*int32(p.states) + int32(code); code == dbn.Gap {
			p.index[r] = int32(p.configs * p.states)
		}
	}
}

func zeroed[T any](old []T, n int) []T { return append(old[:0], make([]T, n)...) }
