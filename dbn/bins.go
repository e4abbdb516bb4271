package dbn

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// Bins are the rising limits that cut a continuous variable into one more
// state than there are limits. A value on a limit belongs to the bin above it.
type Bins []float64

// EqualCounts returns limits that cut the values, less any NaN, into at most n
// bins of about equal counts. Equal values are never parted, and no bin is empty.
func EqualCounts(values []float64, n int) Bins {
	sorted := slices.DeleteFunc(slices.Clone(values), func(x float64) bool { return !finite(x) })
	slices.Sort(sorted)
	var bins Bins
	for ; n > 1 && len(sorted) > 0; n-- {
		ideal := len(sorted) / n
		below := sort.SearchFloat64s(sorted, sorted[ideal])
		above := sort.SearchFloat64s(sorted, math.Nextafter(sorted[ideal], math.Inf(1)))
		cut := below
		if below == 0 || above < len(sorted) && above-ideal < ideal-below {
			cut = above
		}
		sorted = sorted[cut:]
		if len(sorted) > 0 {
			bins = append(bins, sorted[0])
		}
	}
	return bins
}

// Index returns the bin of x, or NaN if x is NaN.
func (b Bins) Index(x float64) float64 {
	if math.IsNaN(x) {
		return x
	}
	return float64(sort.Search(len(b), func(k int) bool { return x < b[k] }))
}

// States names the bins, such as "<40", "40..60" and ">=60".
func (b Bins) States() []string {
	if len(b) == 0 {
		return []string{"any"}
	}
	limit := func(k int) string { return strconv.FormatFloat(b[k], 'g', -1, 64) }
	states := []string{"<" + limit(0)}
	for k := range len(b) - 1 {
		states = append(states, limit(k)+".."+limit(k+1))
	}
	return append(states, ">="+limit(len(b)-1))
}

// Cut returns the discrete column of a continuous one's bins. Gaps stay gaps.
func (b Bins) Cut(c Column) (Column, error) {
	if c.Discrete() {
		return Column{}, fmt.Errorf("%w: %s is not a column of numbers, so it cannot be cut into bins", ErrData, c.Name)
	}
	if len(b) >= MaxStates {
		return Column{}, fmt.Errorf("%w: %s would have over %d bins", ErrTooLarge, c.Name, MaxStates)
	}
	for k, limit := range b {
		if !finite(limit) || k > 0 && limit <= b[k-1] {
			return Column{}, fmt.Errorf("%w: the limits of %s must rise", ErrData, c.Name)
		}
	}
	cut := Column{Variable: Variable{c.Name, b.States()}, Codes: make([]uint8, len(c.Values))}
	for r, x := range c.Values {
		cut.Set(r, b.Index(x))
	}
	return cut, nil
}

// StateOf returns the state that stands for the number x: the one that spells
// it, or the one that holds it, if the states are named as [Bins.States] does.
func (v Variable) StateOf(x float64) (state float64, ok bool) {
	var bins Bins
	for s, name := range v.States {
		if y, err := strconv.ParseFloat(name, 64); err == nil && x == y {
			return float64(s), true
		}
		low, _, _ := strings.Cut(strings.TrimPrefix(name, ">="), "..")
		if limit, err := strconv.ParseFloat(low, 64); err == nil {
			bins = append(bins, limit)
		}
	}
	return bins.Index(x), slices.Equal(bins.States(), v.States)
}
