package clinical

import (
	"cmp"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"time"
)

// A Snapshot is a record in packed form, without the events of its sealed blocks.
type Snapshot struct {
	Events []byte `json:"events,omitempty"`
	// Blocks are those that are sealed.
	Blocks map[slot]seal `json:"blocks,omitempty"`
	// Sealed holds the blocks' readings that are on the charts, a series at a time, in the forms that a Packer uses.
	Sealed []byte `json:"sealed,omitempty"`

	filled [][]byte
}

// Snapshot returns what [Snapshot.Record] needs to give the record again.
func (r *Record) Snapshot() Snapshot {
	s := Snapshot{Events: Pack(r.Events)}
	if len(r.sealed) == 0 {
		return s
	}
	s.Blocks = maps.Clone(r.sealed)
	p := Packer{numbers: map[string]uint64{}}
	for c := range r.allCharts {
		for code, series := range c.observed.all {
			if slices.ContainsFunc(series.points, point.isSealed) {
				p.text(r.stayNamedBy(c))
				p.text(code)
				p.sealedPoints(series)
			}
		}
	}
	s.Sealed = p.fields
	return s
}

// sealedPoints writes the number of a series' sealed readings, their usual unit, the tick that divides their times in microseconds,
// the grain that divides their hundredths, and then the readings. Each begins with twice the change in the ticks between
// times. That is odd if a value and a unit follow, and even if only the change in the grains of an exact number in the usual unit does.
func (p *Packer) sealedPoints(series *Series) {
	var count, tick, grain int64
	for _, point := range series.points {
		if point.isSealed() {
			count, tick = count+1, commonDivisor(tick, point.time)
			if hundredths, whole := point.hundredths(); whole {
				grain = commonDivisor(grain, hundredths)
			}
		}
	}
	tick, grain = cmp.Or(tick, 1), cmp.Or(grain, 1)
	p.fields = binary.AppendUvarint(p.fields, uint64(count))
	p.text(series.heading.Value().unit)
	p.fields = binary.AppendVarint(binary.AppendVarint(p.fields, tick), grain)
	var last, gap, level int64
	for _, point := range series.points {
		if !point.isSealed() {
			continue
		}
		change := 2 * ((point.time - last - gap) / tick)
		last, gap = point.time, point.time-last
		if hundredths, whole := point.hundredths(); whole {
			p.fields, level = binary.AppendVarint(binary.AppendVarint(p.fields, change), (hundredths-level)/grain), hundredths
			continue
		}
		reading := series.reading(point)
		p.fields = binary.AppendVarint(p.fields, change+1)
		p.value(reading.Value)
		p.text(reading.Unit)
	}
}

// hundredths reports false unless the point is a whole number of them, exact and in its series' usual unit.
func (p point) hundredths() (int64, bool) {
	n, whole := inHundredths(p.number)
	return n, whole && p.style == 0
}

// commonDivisor returns the greatest, or its negative.
func commonDivisor(a, b int64) int64 {
	for a != 0 {
		a, b = b%a, a
	}
	return b
}

// sealedPoints puts on a chart what [Packer.sealedPoints] wrote.
func (u *unpacker) sealedPoints(c *Chart, code string) {
	count, unit, tick, grain := u.uvarint(), u.text(), u.varint(), u.varint()
	series := c.observed.findOrAdd(code, unit)
	filled := series.points
	series.points = make([]point, 0, int(min(count, uint64(len(u.data))))+len(filled))
	var at, gap, level int64
	for ; count > 0 && !u.damaged; count-- {
		change, reading := u.varint(), Reading{Unit: unit}
		gap += (change >> 1) * tick
		at += gap
		if change&1 == 0 {
			level += u.varint() * grain
			reading.Value = Number(float64(level) / 100)
		} else {
			reading.Value, reading.Unit = u.value(), u.text()
		}
		reading.Time = time.UnixMicro(at)
		series.amend(reading, sealedEvent)
	}
	if len(filled) > 0 {
		series.join(filled)
	}
	c.recount(&Event{Kind: Observation, Time: time.UnixMicro(at)}, series.Len()-len(filled))
}

// join adds sealed points to a series that has only such, and perhaps some of the same.
func (s *Series) join(points []point) {
	compare := func(a, b point) int {
		if a.time != b.time {
			return cmp.Compare(a.time, b.time)
		}
		return s.compare(a, s.reading(b))
	}
	s.points = append(s.points, points...)
	slices.SortFunc(s.points, compare)
	s.points = slices.CompactFunc(s.points, func(a, b point) bool { return compare(a, b) == 0 })
}

// Thinned returns the blocks whose readings the snapshot does not all hold, in order.
func (s *Snapshot) Thinned() (blocks []Block) {
	for at, seal := range s.Blocks {
		if len(seal.Omitted) > 0 {
			blocks = append(blocks, Block{at, seal.Sum})
		}
	}
	slices.SortFunc(blocks, compareBlocks)
	return blocks
}

// ThinnedBetween returns those of Thinned that overlap the time from one moment to another.
func (s *Snapshot) ThinnedBetween(from, to time.Time) []Block {
	return slices.DeleteFunc(s.Thinned(), func(b Block) bool { return b.slot.period().to < from.UnixMicro() || b.Start().After(to) })
}

// Fill adds all the readings of a Thinned block, without their IDs. It is quickest with the blocks in order.
func (s *Snapshot) Fill(block Block, packed []byte) {
	s.filled, s.Blocks[block.slot] = append(s.filled, packed), seal{Sum: block.sum}
}

// Record builds the record that the snapshot was taken of.
func (s *Snapshot) Record(patient string) (*Record, error) {
	r := NewRecord(patient)
	r.sealed = maps.Clone(s.Blocks)
	for _, packed := range s.filled {
		if err := Unpacked(packed, func(e *Event) { r.ChartOrNew(e.Stay).amend(e, sealedEvent) }); err != nil {
			return r, err
		}
	}
	u := unpacker{data: s.Sealed}
	for len(u.data) > 0 && !u.damaged {
		u.sealedPoints(r.ChartOrNew(u.text()), u.text())
	}
	if u.damaged {
		return r, errors.New("the sealed readings are damaged")
	}
	r.Begin()
	err := Unpacked(s.Events, func(e *Event) { r.Apply(*e) })
	r.End()
	r.changes = nil
	return r, err
}
