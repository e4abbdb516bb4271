package structure

import (
	"slices"

	"github.com/wardcast/wardcast/dbn"
)

// A partition holds, for each cell of one family, how many of its rows have each flag.
type partition struct {
	*counter
	cells   []cell // by rising index, which skips configurations without rows
	width   int    // the last cell's configuration ends here
	tallies []int32

	words  []uint64
	rows   []int32
	counts []float64
}

// partition returns nil if the family has too many cells for that.
func (c *counter) partition(child int, shape dbn.Family) *partition {
	flags, states, rows := c.flags(), len(c.Children[child].States), c.Parents[0].Len()
	if min(shape.Configs*states, rows)*len(flags.totals) > maxTallied {
		return nil
	}
	p := c.spare.Get().(*partition)
	p.counter, p.rows = c, slices.Grow(p.rows[:0], rows)[:rows]
	if c.few(shape.Configs * states) {
		p.cells = c.intersect(p, child, shape)
	} else {
		p.cells = c.sort(p, child, shape)
	}
	largest, config := 0, -1
	p.width = 0
	for k := range p.cells {
		cell := &p.cells[k]
		if cell.index/states != config {
			config, p.width = cell.index/states, p.width+states
		}
		if cell.index = p.width - states + cell.index%states; cell.size > p.cells[largest].size {
			largest = k
		}
	}
	if len(c.Rows(child)) < rows {
		largest = -1
	}
	p.fill(flags, largest)
	return p
}

// fill tallies the cells. The one at rest, if there is one, has what the others leave.
func (p *partition) fill(flags *flags, rest int) {
	n := len(flags.totals)
	p.tallies = zeroed(p.tallies, n*len(p.cells))
	if rest >= 0 {
		copy(p.tallies[rest*n:], flags.totals)
	}
	for k, cell := range p.cells {
		if k == rest {
			continue
		}
		if cell.set != nil {
			cell.rows = p.rows[:cell.size]
			cell.set.list(cell.rows)
		}
		own := p.tallies[k*n:][:n]
		if flags.tally(own, cell.rows); rest >= 0 {
			left := p.tallies[rest*n:][:n]
			for bit, count := range own {
				left[bit] -= count
			}
		}
	}
}

func (p *partition) release() { p.spare.Put(p) }

// countWith returns the counts with one more parent, which must have flags: a
// row of the child's states for each configuration, less some without rows.
// They hold until the next call.
func (p *partition) countWith(parent int) []float64 {
	flags, size := p.flags(), len(p.Parents[parent].States)
	counts := zeroed(p.counts, p.width*size)
	for k := range p.cells {
		cell := &p.cells[k]
		left := int32(cell.size)
		for s, n := range p.tallies[k*len(flags.totals)+flags.first[parent]:][:size-1] {
			counts[(s+1)*p.width+cell.index], left = float64(n)*p.Weight, left-n
		}
		counts[cell.index] = float64(left) * p.Weight
	}
	p.counts = counts
	return counts
}

func zeroed[T any](old []T, n int) []T { return append(old[:0], make([]T, n)...) }
