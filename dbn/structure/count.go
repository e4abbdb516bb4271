package structure

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/fit"
)

// A bitset is a set of rows, or of nodes.
type bitset []uint64

func newBitset(n int) bitset    { return make(bitset, (n+63)/64) }
func (b bitset) has(i int) bool { return b[i/64]>>(i%64)&1 != 0 }
func (b bitset) add(i int)      { b[i/64] |= 1 << (i % 64) }

// common returns how many members b and c share.
func (b bitset) common(c bitset) (n int) {
	c = c[:len(b)]
	for i, word := range b {
		n += bits.OnesCount64(word & c[i])
	}
	return n
}

// intersect makes b the members that c and d share, and returns how many.
func (b bitset) intersect(c, d bitset) (n int) {
	c, d = c[:len(b)], d[:len(b)]
	for i := range b {
		b[i] = c[i] & d[i]
		n += bits.OnesCount64(b[i])
	}
	return n
}

// A counter counts the rows in the cells of discrete families. It keeps a
// bitset for each state of each column, and so counts 64 rows at a time.
type counter struct {
	*fit.Cases
	children, parents []func() []cell // by state
	spare             sync.Pool       // of partitions, for their memory
}

// maxBitsets is the most intersections for which bitsets beat a pass over the rows.
const maxBitsets = 96

func newCounter(cases *fit.Cases) *counter {
	c := &counter{Cases: cases}
	lazily := func(column *dbn.Column) func() []cell {
		return sync.OnceValue(func() []cell { return statesOf(column) })
	}
	c.spare.New = func() any { return new(partition) }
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

// A cell is the rows of one state, or of one joint state.
type cell struct {
	index, size int
	rows        bitset
}

func statesOf(column *dbn.Column) []cell {
	states := make([]cell, len(column.States))
	for s := range states {
		rows := newBitset(len(column.Codes))
		for w := range rows {
			rows[w] = equalBytes(column.Codes[w*64:], uint8(s))
			states[s].size += bits.OnesCount64(rows[w])
		}
		states[s].index, states[s].rows = s, rows
	}
	return states
}

// equalBytes returns a bit for each of the first 64 codes: whether it is the given one.
func equalBytes(codes []uint8, code uint8) (word uint64) {
	if len(codes) < 64 {
		codes = append(slices.Clone(codes), bytes.Repeat([]byte{dbn.Gap}, 64)...)
	}
	const ones, low = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	for k := range 8 { // eight at a time: set the top bit of each zero byte, and multiply those together
		x := binary.LittleEndian.Uint64(codes[8*k:]) ^ ones*uint64(code)
		word |= ^(x&low + low | x | low) * 0x0002040810204081 >> 56 << (8 * k)
	}
	return word
}

// count returns a family's counts, a row of the child's states for each
// configuration, in no particular order.
func (c *counter) count(child int, shape dbn.Family) []float64 {
	if shape.Configs*len(c.Children[child].States) > maxBitsets {
		return c.Count(child, shape)
	}
	p := c.partition(child, shape)
	defer p.release()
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

	words  []uint64
	counts []float64
	tally  []int32
}

func (c *counter) partition(child int, shape dbn.Family) *partition {
	p := c.spare.Get().(*partition)
	p.counter, p.child, p.shape, p.states = c, child, shape, len(c.Children[child].States)
	p.cells, p.index, p.configs = nil, nil, 0
	return p
}

func (p *partition) release() { p.spare.Put(p) }

func (p *partition) bitsets() []cell {
	if p.cells != nil {
		return p.cells
	}
	p.cells = slices.Clone(p.children[p.child]())
	stride, words := p.states, len(p.cells[0].rows)
	p.words = slices.Grow(p.words[:0], 2*p.shape.Configs*p.states*words)
	free := p.words[:cap(p.words)]
	for _, parent := range p.shape.Discrete {
		states := p.parents[parent]()
		if len(states) == 1 {
			continue
		}
		var divided []cell
		for _, state := range states {
			for _, c := range p.cells {
				part := cell{index: c.index + state.index*stride, rows: free[:words]}
				if part.size = part.rows.intersect(c.rows, state.rows); part.size > 0 {
					divided, free = append(divided, part), free[words:]
				}
			}
		}
		p.cells, stride = divided, stride*len(states)
	}
	return p.cells
}

// countWith returns the counts with one more parent, whose state changes
// slowest. They hold until the next call.
func (p *partition) countWith(parent int) []float64 {
	size, cells := len(p.Parents[parent].States), p.shape.Configs*p.states
	if cells > 2*maxBitsets || len(p.bitsets())*(size-1) > maxBitsets {
		return p.countRows(parent)
	}
	// The first state, and without gaps the last cell, have what the others leave.
	counts, whole := zeroed(p.counts, cells*size), len(p.Rows(p.child)) == p.Parents[parent].Len()
	for _, c := range p.cells {
		counts[c.index] = float64(c.size)
	}
	for _, state := range p.parents[parent]()[1:] {
		left := state.size
		for k, c := range p.cells {
			n := left
			if left > 0 && (k < len(p.cells)-1 || !whole) {
				n = c.rows.common(state.rows)
			}
			counts[state.index*cells+c.index], counts[c.index], left = float64(n), counts[c.index]-float64(n), left-n
		}
	}
	floats.Scale(p.Weight, counts)
	p.counts = counts
	return counts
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
