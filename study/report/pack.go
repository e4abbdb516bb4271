package report

import (
	"encoding/binary"
	"errors"
	"slices"
)

// ErrDigest says that a packed digest cannot be read.
var ErrDigest = errors.New("a stored digest is damaged, or of a later release")

// Pack returns the digest's bytes.
func (d *Digest) Pack() []byte {
	c := coder{data: []byte{DigestVersion}}
	d.code(&c)
	return c.data
}

// Unpack replaces the digest with a packed one, and reuses its memory.
func (d *Digest) Unpack(packed []byte) error {
	if len(packed) == 0 || packed[0] != DigestVersion {
		return ErrDigest
	}
	c := coder{data: packed[1:], reading: true}
	d.code(&c)
	if c.failed || len(c.data) > 0 || slices.ContainsFunc(d.Alerts, func(a Alert) bool { return len(a.Calls) == 0 }) {
		return ErrDigest
	}
	return nil
}

// code is the layout, for both writing and reading.
func (d *Digest) code(c *coder) {
	list(c, &d.Spells, func(s *Spell) {
		c.text(&s.Ward)
		c.times(&s.Until, &s.Watched, &s.From)
		list(c, &s.Waits, func(w *Wait) {
			c.times(&w.Due, &w.Ended)
			c.flags(&w.Met)
		})
	})
	list(c, &d.Alerts, func(a *Alert) {
		c.text(&a.Found)
		c.times(&a.Ended)
		c.flags(&a.Warns, &a.Reviewable)
		list(c, &a.Calls, func(call *Call) {
			c.text(&call.Ward)
			c.times(&call.At, &call.Last, &call.Answered)
			c.number(&call.Rank)
			c.flags(&call.Escalated, &call.Trial)
		})
	})
	list(c, &d.Deteriorations, func(e *Deterioration) {
		for _, text := range []*string{&e.Kind, &e.Stay, &e.Ward, &e.LastWard} {
			c.text(text)
		}
		c.times(&e.At)
		c.flags(&e.Watched, &e.Palliative, &e.InICU)
	})
}

// A coder appends values to data or, if reading, sets them from it.
type coder struct {
	data            []byte
	reading, failed bool
	last            Instant
}

func (c *coder) number(n *int64) {
	if !c.reading {
		c.data = binary.AppendVarint(c.data, *n)
		return
	}
	value, size := binary.Varint(c.data)
	*n, c.data, c.failed = value, c.data[max(size, 0):], c.failed || size <= 0
}

// length codes a count of things that take at least a byte each.
func (c *coder) length(count int) int {
	n := int64(count)
	c.number(&n)
	if c.reading && (n < 0 || n > int64(len(c.data))) {
		c.failed = true
		return 0
	}
	return int(n)
}

// times codes each as its distance from the one before.
func (c *coder) times(all ...*Instant) {
	for _, t := range all {
		step := *t - c.last
		c.number(&step)
		c.last += step
		*t = c.last
	}
}

func (c *coder) flags(all ...*bool) {
	var bits int64
	for i, flag := range all {
		if *flag {
			bits |= 1 << i
		}
	}
	c.number(&bits)
	for i, flag := range all {
		*flag = bits&(1<<i) != 0
	}
}

func (c *coder) text(s *string) {
	n := c.length(len(*s))
	if c.reading {
		*s, c.data = string(c.data[:n]), c.data[n:]
	} else {
		c.data = append(c.data, *s...)
	}
}

func list[T any](c *coder, items *[]T, code func(*T)) {
	n := c.length(len(*items))
	*items = slices.Grow((*items)[:0], n)[:n]
	for i := range n {
		code(&(*items)[i])
	}
}
