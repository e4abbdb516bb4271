package alerts

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// A Limit gives the critical values of one variable, in the catalogue's unit; 0 is
// none. A reading that reaches Low or High gives Medium, and one that reaches
// VeryLow or VeryHigh gives High. Those default to a tenth further out.
type Limit struct {
	VeryLow  float64 `json:"very_low,omitzero"`
	Low      float64 `json:"low,omitzero"`
	High     float64 `json:"high,omitzero"`
	VeryHigh float64 `json:"very_high,omitzero"`
}

// Ranges returns the values that reach each limit that is set.
func (l Limit) Ranges() (ranges []clinical.Range) {
	for i, x := range [...]float64{l.VeryLow, l.Low, l.High, l.VeryHigh} {
		switch {
		case x == 0:
		case i < 2:
			ranges = append(ranges, clinical.Range{Low: math.Inf(-1), High: x})
		default:
			ranges = append(ranges, clinical.Range{Low: x, High: math.Inf(1)})
		}
	}
	return ranges
}

// Limits holds limits by catalogue name. That of gcs applies to consciousness too.
type Limits map[string]Limit

// A reading's mark is 1 at its critical limit and 2 at the further one.
const (
	lingeringMark = 0.5
	criticalMark  = 1
	extremeMark   = 2
)

// comaScale gives the Glasgow Coma Scale score that each level of consciousness is held to limits as.
var comaScale = map[string]float64{"A": 15, "C": 14, "V": 12, "P": 8, "U": 3}

func (ls Limits) of(code string) Limit {
	if code == "consciousness" {
		code = "gcs"
	}
	return ls[code]
}

// mark measures a value as it is scored and shown.
func (ls Limits) mark(code string, v clinical.Value) float64 {
	return ls.of(code).mark(clinical.AsScored(code, v))
}

// all yields each variable that has a limit, in no order.
func (ls Limits) all(yield func(string, Limit) bool) {
	for code, limit := range ls {
		if !yield(code, limit) || code == "gcs" && !yield("consciousness", limit) {
			return
		}
	}
}

// measure returns the number that a value is held to a limit as, if it has one.
func measure(v clinical.Value) (float64, bool) {
	if x, ok := v.Float(); ok {
		return x, true
	}
	x, ok := comaScale[v.Word()]
	return x, ok
}

// mark measures a value against the nearer side of the limit. A bound such as
// "<10" says nothing about the other side.
func (l Limit) mark(v clinical.Value) float64 {
	x, measured := measure(v)
	beyond := func(limit, further, outwards float64, useless string) float64 {
		if !measured || limit == 0 || strings.HasPrefix(v.Comparator(), useless) {
			return math.Inf(-1)
		}
		further = cmp.Or(further, limit+outwards*math.Abs(limit)/10)
		return criticalMark + (x-limit)/(further-limit)
	}
	return max(beyond(l.Low, l.VeryLow, -1, ">"), beyond(l.High, l.VeryHigh, 1, "<"))
}

// side names the limit that a value is nearer to, so that a swing from one to the other is a new problem.
func (l Limit) side(code string, v clinical.Value) string {
	if low := (Limit{VeryLow: l.VeryLow, Low: l.Low}); low.mark(v) == l.mark(v) {
		return code + " low"
	}
	return code + " high"
}

// latest returns the latest reading up to a time that has a number; of simultaneous ones, the furthest out.
func (l Limit) latest(series *clinical.Series, at time.Time) (result clinical.Reading, mark float64) {
	mark = math.Inf(-1)
	for i := series.Search(at) - 1; i >= 0; i-- {
		reading := series.At(i)
		if _, measured := measure(reading.Value); !measured {
			continue
		}
		if reading.Time.Before(result.Time) {
			break
		}
		if m := l.mark(reading.Value); result.Time.IsZero() || m > mark {
			result, mark = reading, m
		}
	}
	return result, mark
}
