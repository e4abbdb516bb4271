package stream

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func TestAMessageThatEndsTheProcessIsSetAside(t *testing.T) {
	r := newRig(t)
	bucket := r.start().Bucket("test")
	var inbox []delivery
	for i := range 6 {
		inbox = append(inbox, delivery{seq: uint64(i), stored: opening.Add(time.Duration(i))})
	}
	var routed, aside []uint64
	start := func(process string) {
		defer func() { _ = recover() }()
		routed, aside = nil, nil
		q := quarantine{bucket: bucket, process: process, setAside: func(d delivery) error { aside = append(aside, d.seq); return nil }}
		q.route = func(part []delivery) error {
			for _, d := range part {
				if d.seq == 3 {
					panic("out of memory")
				}
				routed = append(routed, d.seq)
			}
			return nil
		}
		r.ok(q.open(t.Context()))
		for batch := range slices.Chunk(inbox, 2) {
			r.ok(q.read(t.Context(), batch))
		}
	}
	for range 10 {
		start("one process, whose duty starts again")
	}
	var got []string
	for i := range 2 {
		start(fmt.Sprint("process ", i))
		got = append(got, fmt.Sprint(routed, aside))
	}
	if want := []string{"[0 1 2] []", "[0 1 2 4 5] [3]"}; !slices.Equal(got, want) {
		t.Errorf("routed and set aside at each start: %q, want %q", got, want)
	}
}
