package clinical

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"time"
)

// A Recall says which sealed blocks some events may concern. The zero value names none.
type Recall struct {
	// blocks gives, for each block to read, the IDs of which it must hold one. The empty ID is in every block.
	blocks map[Block][]string
}

// Add notes the blocks that must be open before an event is applied to a record: the one of its
// time, and any in which an earlier version of it may lie. That is within a day, but for a retraction or a marked correction.
func (c *Recall) Add(r *Record, e *Event) {
	switch {
	case e.Kind == Merge || e.Kind == Reassign:
		c.add(r, period{0, forever}, "")
	case e.Kind.IsMove(): // it may change what a chart borrows
		c.add(r, around(e.Time, 0), "")
		c.add(r, around(e.Time.Add(-LeadIn), 0), "")
	case e.Kind == Observation:
		c.add(r, around(e.Time, 0), "")
	}
	if e.ID == "" || e.Kind.IsMove() || r.factOf(e) != nil {
		return
	}
	if e.Retracted || e.isCorrection() {
		c.add(r, period{0, forever}, idStem(e.ID))
	} else if (e.Kind == Observation || e.Kind == Unusable) && !r.extendsSeries(e) {
		c.add(r, around(e.Time, Day), idStem(e.ID))
	}
}

func around(t time.Time, by time.Duration) period {
	return period{t.Add(-by).UnixMicro(), t.Add(by).UnixMicro()}
}

func (c *Recall) add(r *Record, within period, id string) {
	note := func(at slot) {
		seal, sealed := r.sealed[at]
		if !sealed {
			return
		}
		if c.blocks == nil {
			c.blocks = map[Block][]string{}
		}
		block := Block{at, seal.Sum}
		if ids := c.blocks[block]; len(ids) == 0 || ids[len(ids)-1] != "" {
			c.blocks[block] = append(ids, id)
		}
	}
	if within.to == forever {
		for at := range r.sealed {
			note(at)
		}
		return
	}
	for at := slotAt(within.from); at <= slotAt(within.to); at++ {
		note(at)
	}
}

// idStem returns what the IDs that an ID can affect begin with: see Amends and WholeOrder.
func idStem(id string) string {
	if before, _, marked := strings.Cut(id, "#"); marked {
		return before[:strings.LastIndexByte(before, '/')+1]
	}
	return id
}

// extendsSeries reports whether a reading is later than all of its variable on the chart that it names.
func (r *Record) extendsSeries(e *Event) bool {
	c := r.named(e.Stay)
	if c == nil {
		return true
	}
	series := c.Observed(e.Code)
	return series.Len() == 0 || series.points[series.Len()-1].time < e.Time.UnixMicro()
}

// Blocks returns the blocks to read.
func (c *Recall) Blocks() []Block { return slices.SortedFunc(maps.Keys(c.blocks), compareBlocks) }

// Wants reports whether a block, now that it has been read, must be opened.
func (c *Recall) Wants(block Block, packed []byte) bool {
	ids := c.blocks[block]
	return slices.Contains(ids, "") || slices.ContainsFunc(ids, func(id string) bool { return bytes.Contains(packed, []byte(id)) })
}
