package clinical

import (
	"fmt"
	"time"
)

// Slicing cuts a stay into equal slices, counted from its admission. Slice i
// runs from just after i widths to i+1 widths exactly, and slice 0 also takes
// whatever came before.
type Slicing time.Duration

// Weekly is the default slicing.
const Weekly = Slicing(Week)

// NewSlicing returns the slicing of the given width, from an hour to a week.
func NewSlicing(width time.Duration) (Slicing, error) {
	if width < time.Hour || width > Week {
		return 0, fmt.Errorf("a slice is 1h to 7d wide, not %v", Span(width))
	}
	return Slicing(width), nil
}

// Index returns the slice that holds t, in a stay admitted at the given time.
func (s Slicing) Index(admitted, t time.Time) int {
	return int((max(t.Sub(admitted), 1) - 1) / time.Duration(s))
}

// Start returns the moment after which slice i begins.
func (s Slicing) Start(admitted time.Time, i int) time.Time {
	return admitted.Add(time.Duration(i) * time.Duration(s))
}

// Summary describes the readings of one series within a stretch of time.
type Summary struct {
	Count       int
	First, Last Reading
	// Min, Max and Mean are of the readings that are numbers; a bound counts as its limit.
	Min, Max, Mean float64
}

// Summarize describes the readings after one moment, up to and including another.
func (s *Series) Summarize(after, until time.Time) Summary {
	from, to := s.Search(after), s.Search(until)
	if from >= to {
		return Summary{}
	}
	sum := Summary{Count: to - from, First: s.At(from), Last: s.At(to - 1)}
	numbers := 0.0
	for _, p := range s.points[from:to] {
		x, ok := s.value(p).Float()
		if !ok {
			continue
		}
		numbers++
		if numbers == 1 {
			sum.Min, sum.Max = x, x
		}
		sum.Min, sum.Max, sum.Mean = min(sum.Min, x), max(sum.Max, x), sum.Mean+(x-sum.Mean)/numbers
	}
	return sum
}

// Slice summarises one slice of a stay, by code. What was not recorded in it is absent.
type Slice struct {
	Start, End   time.Time
	Observations map[string]Summary
	Drugs        map[string]Summary
}

// Slice returns slice i as it stood at the given moment, when it may be part-filled.
func (c *Chart) Slice(s Slicing, i int, at time.Time) Slice {
	start, end := s.Start(c.Admitted(), i), s.Start(c.Admitted(), i+1)
	after, until := start, end
	if i == 0 {
		after = time.Time{}
	}
	if at.Before(end) {
		until = at
	}
	return Slice{start, end, c.observed.summarize(after, until), c.given.summarize(after, until)}
}

func (s seriesList) summarize(after, until time.Time) map[string]Summary {
	summaries := map[string]Summary{}
	for code, series := range s.all {
		if sum := series.Summarize(after, until); sum.Count > 0 {
			summaries[code] = sum
		}
	}
	return summaries
}
