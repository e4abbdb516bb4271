package clinical

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"time"
)

// A bedside monitor sends too many readings for a record to hold their events. So a record seals
// them into blocks, which its owner stores, and gives back when an event may concern one.

const (
	blockSpan = 2 * time.Hour
	// denseReadings is how many readings of one variable in a block's span make them worth sealing.
	denseReadings = 8
	// sealAfter is how far a chart must have gone past a block's span before that is sealed.
	sealAfter = 30 * time.Minute
)

// A slot is a block's span of two hours, numbered from 1970.
type slot int64

func slotAt(micros int64) slot { return slot(micros / blockSpan.Microseconds()) }

func (s slot) period() period {
	return period{int64(s) * blockSpan.Microseconds(), int64(s+1)*blockSpan.Microseconds() - 1}
}

// A Block names the sealed events of one slot. If they are sealed again with a change, they get another name.
type Block struct {
	slot slot
	sum  uint32 // of the packed events
}

func (b Block) String() string { return fmt.Sprintf("%d-%x", b.slot, b.sum) }

// Start returns the first moment of the block's span.
func (b Block) Start() time.Time { return time.UnixMicro(b.slot.period().from).UTC() }

func compareBlocks(a, b Block) int { return cmp.Compare(a.slot, b.slot) }

// seal is what a record keeps of a sealed block.
type seal struct {
	Sum uint32 `json:"sum"`
	// Omitted has the number of readings that thinning took from each stay. It is nil before that.
	Omitted map[string]int `json:"omitted,omitzero"`
}

// HasSealed reports whether any block is.
func (r *Record) HasSealed() bool { return len(r.sealed) > 0 }

// Seal takes the events of densely measured variables out of the record, and returns them packed, in at
// most so many blocks. Their readings stay on the charts, though [Record.Thin] may leave some out.
func (r *Record) Seal(most int) map[Block][]byte {
	dense := r.denseBlocks(most)
	if len(dense) == 0 {
		return nil
	}
	events := map[slot][]*Event{}
	for key, f := range r.facts {
		e := &f.current
		block := slotAt(e.Time.UnixMicro())
		if keys := dense[block]; keys == nil || !r.isSettled(f) || !slices.Contains(keys, seriesKey{r.named(e.Stay), e.Code}) {
			continue
		}
		series := r.named(e.Stay).Observed(e.Code)
		if i, found := series.find(Reading{e.Value, e.Unit, e.Time}); found {
			series.points[i].seal(revocableEvent)
			events[block] = append(events[block], e)
			delete(r.facts, key)
		}
	}
	r.facts = maps.Collect(maps.All(r.facts)) // a map keeps the room of its deleted keys
	if r.sealed == nil {
		r.sealed = map[slot]seal{}
	}
	packed := map[Block][]byte{}
	for block, keys := range dense {
		for _, key := range keys {
			events[block] = r.sealPlain(events[block], key, block)
		}
		if len(events[block]) > 0 {
			slices.SortFunc(events[block], compareReadings)
			var p Packer
			for _, e := range events[block] {
				p.Add(e)
			}
			data := p.Bytes()
			sum := crc32.ChecksumIEEE(data)
			packed[Block{block, sum}], r.sealed[block] = data, seal{Sum: sum}
		}
	}
	return packed
}

// seriesKey names the observations of one variable on one chart.
type seriesKey struct {
	chart *Chart
	code  string
}

// denseBlocks returns the series that fill each block that may be sealed.
func (r *Record) denseBlocks(most int) map[slot][]seriesKey {
	dense := map[slot][]seriesKey{}
	for c := range r.allCharts {
		for code, series := range c.observed.all {
			for i := 0; i+denseReadings <= series.Len(); {
				block := slotAt(series.points[i].time)
				points := series.within(block.period())
				i += len(points)
				_, sealed := r.sealed[block]
				over := block.period().to+sealAfter.Microseconds() < c.newest
				room := len(dense) < most || dense[block] != nil
				if !sealed && over && room && len(points) >= denseReadings && slices.ContainsFunc(points, point.isOwn) {
					dense[block] = append(dense[block], seriesKey{c, code})
				}
			}
		}
	}
	return dense
}

// isSettled reports whether a fact is an observation in force that has had no other version.
func (r *Record) isSettled(f *fact) bool {
	e := &f.current
	return e.Kind == Observation && !e.Retracted && !e.byHand() && len(f.outvoted) == 0 && !f.replaced && !f.cancelled &&
		!r.amended[f.family()] && r.struckBy(e) == nil
}

// sealPlain appends the events with no ID that a series has in a block, and marks their readings as sealed.
func (r *Record) sealPlain(events []*Event, key seriesKey, block slot) []*Event {
	series := key.chart.Observed(key.code)
	points := series.within(block.period())
	for i, p := range points {
		if p.support&plainEvent != 0 {
			events = append(events, new(r.plainEvent(key, series.reading(p))))
			points[i].seal(plainEvent)
		}
	}
	return events
}

// seal puts sealedEvent in the place of one event's support for a reading.
func (p *point) seal(was support) { p.support = (p.support - was) | sealedEvent }

// stayNamedBy returns the Stay of the events that a chart holds as its own.
func (r *Record) stayNamedBy(c *Chart) string {
	if c == r.stayless {
		return ""
	}
	return c.Stay
}

// Unseal puts a sealed block's events back. If they have been lost or cannot be read, the readings that
// the charts still hold become events with no ID.
func (r *Record) Unseal(block Block, packed []byte) error {
	if _, sealed := r.sealed[block.slot]; !sealed {
		return nil
	}
	delete(r.sealed, block.slot)
	events, err := Unpack(nil, packed)
	if err != nil {
		events = nil
	}
	kept := r.sealedReadings(block.slot)
	if events == nil {
		events = kept
	}
	for _, e := range events {
		r.Apply(e)
	}
	for i := range kept {
		r.amendReading(&kept[i], -sealedEvent)
	}
	return err
}

// sealedReadings returns a block's readings that are on the charts, as plain events.
func (r *Record) sealedReadings(block slot) (events []Event) {
	for c := range r.allCharts {
		for code, series := range c.observed.all {
			for _, p := range series.within(block.period()) {
				if p.isSealed() {
					events = append(events, r.plainEvent(seriesKey{c, code}, series.reading(p)))
				}
			}
		}
	}
	return events
}

func (r *Record) plainEvent(of seriesKey, reading Reading) Event {
	return Event{Time: reading.Time, Patient: r.Patient, Stay: r.stayNamedBy(of.chart), Kind: Observation, Code: of.code, Value: reading.Value, Unit: reading.Unit}
}
