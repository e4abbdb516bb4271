package structure

import (
	"math/bits"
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
	children, parents []func() []cell // by state
	flags             func() *flags
	spare             sync.Pool // of partitions, for their memory
}

// A cell is the rows of one state, or of one joint state.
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
	maxFlagged = 32      // the most states of a column that has flags
	maxTallied = 1 << 22 // the most cells times flags of a partition
)

func newCounter(cases *fit.Cases) *counter {
	c := &counter{Cases: cases, flags: sync.OnceValue(func() *flags { return newFlags(cases.Parents) })}
	c.spare.New = func() any { return new(partition) }
	lazily := func(column *dbn.Column) func() []cell {
		return sync.OnceValue(func() []cell { return statesOf(column) })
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

func statesOf(column *dbn.Column) []cell {
	states := make([]cell, len(column.States))
	for s := range states {
		state := cell{index: s, set: newBitset(len(column.Codes))}
		for w := range state.set {
			state.set[w] = equalBytes(column.Codes[w*64:], uint8(s))
			state.size += bits.OnesCount64(state.set[w])
		}
		states[s] = state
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
	f.tally(f.totals, all)
	return f
}

// tally adds to counts how many of the rows have each flag.
func (f *flags) tally(counts, rows []int32) {
	for w, words := range f.words {
		tally((*[64]int32)(counts[64*w:]), words, rows)
	}
}

// few reports whether bitsets for so many cells beat a pass over the rows, and fit in a cache.
func (c *counter) few(cells int) bool { return cells <= 256 && cells*c.Parents[0].Len() <= 1<<26 }

// count returns a family's counts, laid out as its table.
func (c *counter) count(child int, shape dbn.Family) []float64 {
	states := len(c.Children[child].States)
	if !c.few(shape.Configs * states) {
		return c.Count(child, shape)
	}
	p := c.spare.Get().(*partition)
	defer c.spare.Put(p)
	counts := make([]float64, shape.Configs*states)
	for _, cell := range c.intersect(p, child, shape) {
		counts[cell.index] = float64(cell.size) * c.Weight
	}
	return counts
}

// intersect returns the cells of a small family that have rows, as bitsets in p's memory.
func (c *counter) intersect(p *partition, child int, shape dbn.Family) []cell {
	cells := slices.Clone(c.children[child]())
	stride, words := len(cells), len(cells[0].set)
	p.words = slices.Grow(p.words[:0], 2*shape.Configs*stride*words)
	free := p.words[:cap(p.words)]
	for _, parent := range slices.Backward(shape.Discrete) {
		states := c.parents[parent]()
		if len(states) == 1 {
			continue
		}
		divided := make([]cell, 0, len(cells)*len(states))
		for _, state := range states {
			for _, whole := range cells {
				part := cell{index: whole.index + state.index*stride, set: free[:words]}
				if part.size = part.set.intersect(whole.set, state.set); part.size > 0 {
					divided, free = append(divided, part), free[words:]
				}
			}
		}
		cells, stride = divided, stride*len(states)
	}
	return cells
}

// sort returns the cells of any family that have rows, as lists in p's memory.
func (c *counter) sort(p *partition, child int, shape dbn.Family) (cells []cell) {
	states, codes := len(c.Children[child].States), c.Children[child].Codes
	index, next := c.Configs(shape), make([]int32, shape.Configs*states+1)
	for r, code := range codes {
		if index[r] = index[r]*int32(states) + int32(code); code == dbn.Gap {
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
