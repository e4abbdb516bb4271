package structure

import (
	"slices"

	"github.com/wardcast/wardcast/dbn"
)

// A partition holds, for each cell of one family, how many of its rows have each flag.
type partition struct {
	*counter
	cells   []cell // those with rows; their indexes skip configurations without
	width   int    // the last configuration's cells end here
	tallies []int32

	slots             []int32 // by cell of the family: its place in cells, from 1
	words             []uint64
	rows, index, next []int32
	counts            []float64
}

// partition returns nil if the family has too many cells for that.
func (c *counter) partition(child int, shape dbn.Family) *partition {
	flags, states, rows := c.flags(), len(c.Children[child].States), c.Parents[0].Len()
	if min(shape.Configs*states, rows)*len(flags.totals) > maxTallied {
		return nil
	}
	p := c.spare.Get().(*partition)
	p.counter, p.cells, p.tallies = c, p.cells[:0], p.tallies[:0]
	p.rows, p.slots = slices.Grow(p.rows[:0], min(rows, block))[:min(rows, block)], zeroed(p.slots, shape.Configs*states)
	rest := -1 // without gaps, one large cell can have what the others leave
	for from := 0; from < rows; from += block {
		var cells []cell
		if len(p.slots) <= maxBitsets {
			cells = p.intersect(child, shape, from)
		} else {
			cells = p.sort(child, shape, from)
		}
		if from == 0 && len(c.Rows(child)) == rows {
			rest = slices.MaxFunc(cells, func(a, b cell) int { return a.size - b.size }).index
		}
		for _, cell := range cells {
			p.add(cell, from, cell.index != rest)
		}
	}
	if rest >= 0 {
		p.complete(int(p.slots[rest]) - 1)
	}
	p.renumber(states)
	return p
}

// add takes in one block's part of a cell.
func (p *partition) add(part cell, from int, tallied bool) {
	flags := p.flags()
	if p.slots[part.index] == 0 {
		p.cells, p.tallies = append(p.cells, cell{index: part.index}), append(p.tallies, make([]int32, len(flags.totals))...)
		p.slots[part.index] = int32(len(p.cells))
	}
	k := int(p.slots[part.index]) - 1
	p.cells[k].size += part.size
	if !tallied {
		return
	}
	if part.set != nil {
		part.rows = p.rows[:part.size]
		part.set.list(part.rows)
	}
	flags.tally(p.tallies[k*len(flags.totals):], from, part.rows)
}

// complete gives cell rest the flags that no other has.
func (p *partition) complete(rest int) {
	totals := p.flags().totals
	left := p.tallies[rest*len(totals):][:len(totals)]
	copy(left, totals)
	for k := range p.cells {
		if k != rest {
			for bit, count := range p.tallies[k*len(left):][:len(left)] {
				left[bit] -= count
			}
		}
	}
}

// renumber closes up the configurations that have rows.
func (p *partition) renumber(states int) {
	config := -1
	p.width = 0
	for index, slot := range p.slots {
		if slot == 0 {
			continue
		}
		if index/states != config {
			config, p.width = index/states, p.width+states
		}
		p.cells[slot-1].index = p.width - states + index%states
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
