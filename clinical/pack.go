package clinical

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"time"
)

// Packed events are stored, so their format is versioned and may only grow.
//
// After the version byte, each event is a bit mask of the fields that differ from
// the event before, and then those fields. A time is a difference in microseconds.
// A text is its number in order of first use, followed that first time by its
// length and bytes. A value is one of the tags below and what the tag calls for.
const packVersion = 2

const (
	emptyValue      = iota
	hundredthsValue // a varint
	floatValue      // eight bytes
	boundValue      // a text and eight bytes
	wordValue       // a text
)

const (
	valueBit = 1 << iota
	firstTextBit
	firstTimeBit = firstTextBit << 10
	retractedBit = firstTimeBit << 3
	relayedBit   = retractedBit << 1 // since version 2, as are the next
	byBit        = relayedBit << 1
	panelBit     = byBit << 1
	claimedBit   = panelBit << 1
)

func (e *Event) texts() [10]*string {
	return [...]*string{&e.Code, &e.Unit, &e.Patient, &e.Stay, (*string)(&e.Kind), &e.ID, &e.Ward, (*string)(&e.Level), &e.Bed, &e.Name}
}

func (e *Event) times() [3]*time.Time { return [...]*time.Time{&e.Time, &e.Received, &e.Issued} }

// Packer writes events in a compact binary form, about ten bytes each. It keeps
// times to the microsecond, without their zone. The zero value is ready.
type Packer struct {
	data, fields []byte
	last         Event
	numbers      map[string]uint64
	texts        uint64 // how many have been written out
}

// Pack returns the events in packed form.
func Pack(events iter.Seq[Event]) []byte {
	var p Packer
	for e := range events {
		p.Add(&e)
	}
	return p.Bytes()
}

// Bytes returns what has been packed; nothing at all if no event was.
func (p *Packer) Bytes() []byte { return p.data }

// Flush returns a copy of Bytes, and starts afresh in the same memory.
func (p *Packer) Flush() []byte {
	packed := slices.Clone(p.data)
	p.data, p.last, p.texts = p.data[:0], Event{}, 0
	clear(p.numbers)
	return packed
}

// Add packs one more event.
func (p *Packer) Add(e *Event) {
	if p.numbers == nil {
		p.numbers = map[string]uint64{}
	}
	if len(p.data) == 0 {
		p.data = append(p.data, packVersion)
	}
	var mask uint64
	p.fields = p.fields[:0]
	if e.Value != p.last.Value {
		mask, p.last.Value = mask|valueBit, e.Value
		p.value(e.Value)
	}
	lastTexts, lastTimes := p.last.texts(), p.last.times()
	for i, text := range e.texts() {
		if *text == *lastTexts[i] {
			continue
		}
		mask, *lastTexts[i] = mask|firstTextBit<<i, *text
		if text == &e.ID && e.ID != "" { // it will hardly come again
			p.newText(e.ID)
		} else {
			p.text(*text)
		}
	}
	for i, t := range e.times() {
		if !t.Equal(*lastTimes[i]) {
			p.fields = binary.AppendVarint(p.fields, t.UnixMicro()-lastTimes[i].UnixMicro())
			mask, *lastTimes[i] = mask|firstTimeBit<<i, *t
		}
	}
	if e.By != p.last.By {
		mask, p.last.By = mask|byBit, e.By
		p.text(e.By)
	}
	if e.Panel != p.last.Panel {
		mask, p.last.Panel = mask|panelBit, e.Panel
		p.text(e.Panel)
	}
	if !e.Claimed.Equal(p.last.Claimed) {
		p.fields = binary.AppendVarint(p.fields, e.Claimed.UnixMicro()-p.last.Claimed.UnixMicro())
		mask, p.last.Claimed = mask|claimedBit, e.Claimed
	}
	if e.Retracted {
		mask |= retractedBit
	}
	if e.Relayed {
		mask |= relayedBit
	}
	if need := binary.MaxVarintLen32 + len(p.fields); cap(p.data)-len(p.data) < need {
		p.data = slices.Grow(p.data, len(p.data)+need) // append would grow it by only a quarter
	}
	p.data = append(binary.AppendUvarint(p.data, mask), p.fields...)
}

func (p *Packer) text(text string) {
	number, known := p.numbers[text]
	if known {
		p.fields = binary.AppendUvarint(p.fields, number)
		return
	}
	p.numbers[text] = p.texts
	p.newText(text)
}

func (p *Packer) newText(text string) {
	p.fields = append(binary.AppendUvarint(binary.AppendUvarint(p.fields, p.texts), uint64(len(text))), text...)
	p.texts++
}

func (p *Packer) value(v Value) {
	switch hundredths, whole := inHundredths(v.number); {
	case v.IsZero():
		p.fields = append(p.fields, emptyValue)
	case v.form == exact && whole:
		p.fields = binary.AppendVarint(append(p.fields, hundredthsValue), hundredths)
	case v.form == exact:
		p.fields = binary.LittleEndian.AppendUint64(append(p.fields, floatValue), math.Float64bits(v.number))
	case v.Word() != "":
		p.fields = append(p.fields, wordValue)
		p.text(v.Word())
	default:
		p.fields = append(p.fields, boundValue)
		p.text(v.Comparator())
		p.fields = binary.LittleEndian.AppendUint64(p.fields, math.Float64bits(v.number))
	}
}

// inHundredths returns x as a whole number of hundredths, if it is one.
func inHundredths(x float64) (int64, bool) {
	hundredths := math.Round(x * 100)
	return int64(hundredths), math.Abs(hundredths) < 1<<50 && hundredths/100 == x
}

// ErrNewerPack marks packed events that must be left for a release that can read them.
var ErrNewerPack = errors.New("a later release packed these events")

// Unpack appends the events in packed data to a slice.
func Unpack(events []Event, data []byte) ([]Event, error) {
	err := Unpacked(data, func(e *Event) { events = append(events, *e) })
	return events, err
}

// Unpacked calls take with each event in packed data. The event holds until take returns, and must not be changed.
func Unpacked(data []byte, take func(*Event)) error {
	if len(data) == 0 {
		return nil
	}
	if data[0] < 1 || data[0] > packVersion {
		return fmt.Errorf("%w: they are of version %d, and this one reads versions 1 to %d", ErrNewerPack, data[0], packVersion)
	}
	u := unpacker{data: data[1:]}
	var e Event
	for len(u.data) > 0 {
		u.next(&e)
		if u.damaged {
			return errors.New("packed events are damaged")
		}
		if data[0] == 1 { // it does not tell a report's time from a message's, and only a report's makes an old result news
			e.Relayed = !e.Issued.IsZero()
		}
		take(&e)
	}
	return nil
}

type unpacker struct {
	data    []byte
	texts   []string
	damaged bool
}

// next turns the event before into the next one.
func (u *unpacker) next(e *Event) {
	mask := u.uvarint()
	if mask&valueBit != 0 {
		e.Value = u.value()
	}
	for i, text := range e.texts() {
		if mask&(firstTextBit<<i) != 0 {
			*text = u.text()
		}
	}
	for i, t := range e.times() {
		if mask&(firstTimeBit<<i) != 0 {
			*t = time.UnixMicro(t.UnixMicro() + u.varint()).UTC()
		}
	}
	if mask&byBit != 0 {
		e.By = u.text()
	}
	if mask&panelBit != 0 {
		e.Panel = u.text()
	}
	if mask&claimedBit != 0 {
		e.Claimed = time.UnixMicro(e.Claimed.UnixMicro() + u.varint()).UTC()
	}
	e.Retracted, e.Relayed = mask&retractedBit != 0, mask&relayedBit != 0
}

func (u *unpacker) value() Value {
	switch u.uvarint() {
	case emptyValue:
	case hundredthsValue:
		return Number(float64(u.varint()) / 100)
	case floatValue:
		return Number(u.float())
	case boundValue:
		return Bound(u.text(), u.float())
	case wordValue:
		return Word(u.text())
	default:
		u.damaged = true
	}
	return Value{}
}

func (u *unpacker) text() string {
	number := u.uvarint()
	if number == uint64(len(u.texts)) {
		u.texts = append(u.texts, string(u.take(u.uvarint())))
	} else if number > uint64(len(u.texts)) {
		u.damaged = true
		return ""
	}
	return u.texts[number]
}

func (u *unpacker) float() float64 {
	var bits [8]byte
	copy(bits[:], u.take(8))
	return math.Float64frombits(binary.LittleEndian.Uint64(bits[:]))
}

func (u *unpacker) uvarint() uint64 {
	x, n := binary.Uvarint(u.data)
	u.skip(n)
	return x
}

func (u *unpacker) varint() int64 {
	x, n := binary.Varint(u.data)
	u.skip(n)
	return x
}

// skip passes over a varint, given the length that package binary reported.
func (u *unpacker) skip(n int) {
	u.damaged = u.damaged || n <= 0
	u.data = u.data[max(n, 0):]
}

func (u *unpacker) take(n uint64) (taken []byte) {
	if n > uint64(len(u.data)) {
		u.damaged = true
		return nil
	}
	taken, u.data = u.data[:n], u.data[n:]
	return taken
}
