package clinical

import (
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"time"
)

// A Snapshot is a record in packed form, without the events of its sealed blocks.
type Snapshot struct {
	Events []byte `json:"events,omitempty"`
	// Blocks are those that are sealed. Each has the number of readings that thinning took from each stay, or nil before that.
	Blocks map[Block]map[string]int `json:"blocks,omitempty"`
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

// sealedPoints writes the number of a series' sealed readings, and then each one's time, value and unit.
func (p *Packer) sealedPoints(series *Series) {
	sealed := slices.DeleteFunc(slices.Clone(series.points), func(p point) bool { return !p.isSealed() })
	p.fields = binary.AppendUvarint(p.fields, uint64(len(sealed)))
	var last int64
	for _, point := range sealed {
		reading := series.reading(point)
		p.fields, last = binary.AppendVarint(p.fields, point.time-last), point.time
		p.value(reading.Value)
		p.text(reading.Unit)
	}
}

// Thinned returns the blocks whose readings the snapshot does not all hold, in order.
func (s *Snapshot) Thinned() []Block {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Blocks)), func(block Block) bool { return len(s.Blocks[block]) == 0 })
}

// Fill adds all the readings of the next Thinned block, without their IDs.
func (s *Snapshot) Fill(block Block, packed []byte) {
	s.filled, s.Blocks[block] = append(s.filled, packed), nil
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
		c := r.ChartOrNew(u.text())
		e := Event{Kind: Observation, Code: u.text(), Time: time.UnixMicro(0)}
		for n := u.uvarint(); n > 0 && !u.damaged; n-- {
			e.Time, e.Value, e.Unit = time.UnixMicro(e.Time.UnixMicro()+u.varint()), u.value(), u.text()
			c.amend(&e, sealedEvent)
		}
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
