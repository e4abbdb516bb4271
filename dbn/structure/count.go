package structure

import (
	"slices"
	"sync"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/fit"
)

// A counter counts the rows in the cells of discrete families. It holds the
// data as bits in two ways. A bitset of rows for each state divides the rows
// into one family's cells, 64 rows at a time. A bitset of states for each row
// then counts those cells against every candidate parent, 64 states at a time.
type counter struct {
	*fit.Cases
	children, parents []func() []bitset // by state
	flags             func() *flags
	spare             sync.Pool // of partitions, for their memory
}

// A cell is the rows of one joint state.
type cell struct {
	index, size int
	set         bitset
	rows        []int32
}

// flags have, for each row, a bit for each state but the first of each column.
type flags struct {
	words  [][]uint64 // by word, then row
	first  []int      // each column's first bit, or -1 if it has none
	totals []int32    // by bit
}

const (
	block      = 1 << 15 // rows that are counted together, so that they stay in the cache
	maxBitsets = 256     // the most cells for which bitsets beat a pass over the rows
	maxFlagged = 32      // the most states of a column that has flags
	maxTallied = 1 << 22 // the most cells times flags of a partition
)

func newCounter(cases *fit.Cases) *counter {
	c := &counter{Cases: cases, flags: sync.OnceValue(func() *flags { return newFlags(cases.Parents) })}
	c.spare.New = func() any { return new(partition) }
	lazily := func(column *dbn.Column) func() []bitset {
		return sync.OnceValue(func() []bitset { return statesOf(column) })
	}
	for p := range cases.Parents {
		c.parents = append(c.parents, lazily(&cases.Parents[p]))
	}
	for i := range cases.Children {
		c.children = append(c.children, c.parents[i])
		if !cases.Children[i].Complete() {
			c.children[i] = lazily(&cases.Children[i])
		}
	}
	return c
}

func statesOf(column *dbn.Column) []bitset {
	states := make([]bitset, len(column.States))
	for s := range states {
		states[s] = newBitset(len(column.Codes))
	}
	for r, code := range column.Codes {
		if code != dbn.Gap {
			states[code].add(r)
		}
	}
	return states
}

func newFlags(columns []dbn.Column) *flags {
	f, next := &flags{first: slices.Repeat([]int{-1}, len(columns))}, 0
	for p, column := range columns {
		if !column.Discrete() || len(column.States) > maxFlagged {
			continue
		}
		if next+len(column.States)-1 > 64*len(f.words) || f.words == nil { // a column stays within one word
			next, f.words = 64*len(f.words), append(f.words, make([]uint64, len(column.Codes)))
		}
		var flag [256]uint64
		for s := range len(column.States) - 1 {
			flag[s+1] = 1 << ((next + s) % 64)
		}
		words := f.words[len(f.words)-1][:len(column.Codes)]
		for r, code := range column.Codes {
			words[r] |= flag[code]
		}
		f.first[p], next = next, next+len(column.States)-1
	}
	all := make([]int32, columns[0].Len())
	for r := range all {
		all[r] = int32(r)
	}
	f.totals = make([]int32, 64*len(f.words))
	f.tally(f.totals, 0, all)
	return f
}

// tally adds to counts how many of some rows, counted from a block's first, have each flag.
func (f *flags) tally(counts []int32, from int, rows []int32) {
	for w, words := range f.words {
		tally((*[64]int32)(counts[64*w:]), words[from:], rows)
	}
}

// count returns a family's counts, laid out as its table.
func (c *counter) count(child int, shape dbn.Family) []float64 {
	counts := make([]float64, shape.Configs*len(c.Children[child].States))
	if len(counts) > maxBitsets {
		return c.Count(child, shape)
	}
	p := c.spare.Get().(*partition)
	defer p.release()
	p.counter = c
	for from := 0; from < c.Parents[0].Len(); from += block {
		for _, cell := range p.intersect(child, shape, from) {
			counts[cell.index] += float64(cell.size) * c.Weight
		}
	}
	return counts
}

// intersect returns the cells of a small family that have rows in one block, as bitsets.
func (p *partition) intersect(child int, shape dbn.Family, from int) (cells []cell) {
	words := (min(p.Parents[0].Len()-from, block) + 63) / 64
	stride := len(p.Children[child].States)
	p.words = slices.Grow(p.words[:0], 2*shape.Configs*stride*words)
	free := p.words[:cap(p.words)]
	keep := func(index int, a, b bitset) {
		part := cell{index: index, set: free[:words]}
		part.size = part.set.intersect(a, b)
		if part.size > 0 {
			cells, free = append(cells, part), free[words:]
		}
	}
	for s, state := range p.children[child]() {
		keep(s, state[from/64:], state[from/64:])
	}
	for _, parent := range slices.Backward(shape.Discrete) {
		states, wholes := p.parents[parent](), cells
		if len(states) == 1 {
			continue
		}
		cells = make([]cell, 0, len(wholes)*len(states))
		for s, state := range states {
			for _, whole := range wholes {
				keep(whole.index+s*stride, whole.set, state[from/64:])
			}
		}
		stride *= len(states)
	}
	return cells
}

// sort returns the cells of any family that have rows in one block, as lists.
func (p *partition) sort(child int, shape dbn.Family, from int) (cells []cell) {
	states, rows := len(p.Children[child].States), min(p.Parents[0].Len()-from, block)
	p.index, p.next = zeroed(p.index, rows), zeroed(p.next, shape.Configs*states+1)
	index, next := p.index, p.next
	for j, parent := range shape.Discrete {
		for r, code := range p.Parents[parent].Codes[from:][:rows] {
			index[r] = index[r]*int32(shape.Sizes[j]) + int32(code)
		}
	}
	for r, code := range p.Children[child].Codes[from:][:rows] {
		index[r] = index[r]*int32(states) + int32(code)
		if code == dbn.Gap {
			index[r] = int32(len(next) - 1)
		}
		next[index[r]]++
	}
	start := int32(0)
	for k, size := range next {
		if size > 0 && k < len(next)-1 {
			cells = append(cells, cell{index: k, size: int(size), rows: p.rows[start : start+size]})
		}
		next[k], start = start, start+size
	}
	for r, k := range index {
		p.rows[next[k]] = int32(r)
		next[k]++
	}
	return cells
}
