package clinical

import (
	"cmp"
	"slices"
	"time"
)

// SortBy sorts events by one of their times, and keeps the order of those that share it.
// It sorts the times, and then moves each event once, since an event is large.
func SortBy(events []Event, timeOf func(*Event) time.Time) {
	type key struct {
		time time.Time
		from int
	}
	keys := make([]key, len(events))
	for i := range events {
		keys[i] = key{timeOf(&events[i]), i}
	}
	slices.SortFunc(keys, func(a, b key) int { return cmp.Or(a.time.Compare(b.time), a.from-b.from) })
	for start := range keys {
		if keys[start].from == start {
			continue
		}
		displaced, at := events[start], start
		for from := keys[at].from; from != start; from = keys[at].from {
			events[at], keys[at].from = events[from], at
			at = from
		}
		events[at], keys[at].from = displaced, at
	}
}
