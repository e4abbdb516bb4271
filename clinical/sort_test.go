package clinical

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestSortByIsAStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for n := range 60 {
		events := make([]Event, n)
		for i := range events {
			events[i] = Event{Time: time.Unix(random.Int64N(10), 0), Value: Number(float64(i))}
		}
		want := slices.Clone(events)
		slices.SortStableFunc(want, func(a, b Event) int { return a.Time.Compare(b.Time) })
		SortBy(events, func(e *Event) time.Time { return e.Time })
		if !slices.Equal(events, want) {
			t.Fatalf("got %v, want %v", events, want)
		}
	}
}
