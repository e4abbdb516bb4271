package table

import (
	"math"
	"strconv"
	"strings"

	"github.com/wardcast/wardcast/clinical"
)

// A bound is held as a float close to its limit, on the side where the true value lies, so that it sorts and falls
// in a band as that value would. The number of floats between them tells the comparator.
var boundSteps = map[string]int{"<": -32, "<=": -16, ">=": 16, ">": 32}

// bound returns the float that holds a number with a comparator. A plain number that
// would be taken for a bound, through noise in its last digits, loses that noise.
func bound(comparator string, limit float64) float64 {
	if comparator == "" {
		limit, _ = valueOf(limit).Float()
		return limit
	}
	x, steps := limitOf(limit), boundSteps[comparator]
	for range max(steps, -steps) {
		x = math.Nextafter(x, math.Inf(steps))
	}
	return x
}

// limitOf rounds to 12 digits, which takes a bound back to its limit.
func limitOf(x float64) float64 {
	if math.Abs(x) < 1e-300 {
		return 0
	}
	if math.IsNaN(x) || math.Abs(x) < 1e6 && x == math.Round(x*1e6)/1e6 { // most numbers, and quicker
		return x
	}
	limit, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 12, 64), 64)
	return limit
}

// valueOf returns the number or bound that a float holds.
func valueOf(x float64) clinical.Value {
	if limit := limitOf(x); limit != x && !math.IsNaN(x) {
		for comparator := range boundSteps {
			if bound(comparator, limit) == x {
				return clinical.Bound(comparator, limit)
			}
		}
	}
	return clinical.Number(x)
}

// cutComparator splits a cell into its comparator, in any usual spelling, and the rest.
func cutComparator(cell string) (comparator, rest string) {
	rest = strings.TrimLeft(cell, "<>=≤≥≦≧⩽⩾＜＞＝")
	signs := cell[:len(cell)-len(rest)]
	switch below, above := strings.ContainsAny(signs, "<≤≦⩽＜"), strings.ContainsAny(signs, ">≥≧⩾＞"); {
	case below && above:
		return "", cell
	case below:
		comparator = "<"
	case above:
		comparator = ">"
	}
	if comparator != "" && strings.ContainsAny(signs, "=≤≥≦≧⩽⩾＝") {
		comparator += "="
	}
	return comparator, strings.TrimSpace(rest)
}

// Inside returns a plain number for a value, for a model whose edges lie between the numbers that it has seen.
// For "≥" and "≤" that is the limit. For ">" and "<" it is past the limit by 0.6 of its last digit: ">100" is 100.6.
func Inside(x float64) float64 {
	v := valueOf(x)
	limit, _ := v.Float()
	if v.Comparator() != "<" && v.Comparator() != ">" {
		return limit
	}
	_, decimals, _ := strings.Cut(strconv.FormatFloat(limit, 'f', -1, 64), ".")
	return limit + math.Copysign(0.6*math.Pow10(-len(decimals)), x-limit)
}

// IsBound reports whether a field's value came from a bound such as "<5".
func IsBound(x float64) bool { return valueOf(x).Comparator() != "" }

// FormatNumber writes a number or a bound as a cell, which is empty for NaN.
func FormatNumber(x float64) string {
	if math.IsNaN(x) {
		return ""
	}
	v := valueOf(x)
	limit, _ := v.Float()
	return v.Comparator() + strconv.FormatFloat(limit, 'f', -1, 64)
}
