package table

import (
	"cmp"
	"math"
	"slices"
)

// An index is a number worked out from others, which are in the catalogue's units.
type index struct {
	name, label, unit string
	parts             []string
	of                func(parts []float64) float64
}

var indices = []index{
	{"bmi", "Body mass index", "kg/m2", []string{"weight", "height"}, func(p []float64) float64 { return 1e4 * p[0] / (p[1] * p[1]) }},
	{"nlr", "Neutrophil to lymphocyte ratio", "", []string{"neutrophils", "lymphocytes"}, func(p []float64) float64 { return p[0] / p[1] }},

	// The composite indices of CRABNs. The paper scales the parts of the last two
	// to one magnitude, so the mean of those that are known stands for the whole.
	{"immune_cells", "Immune cells", "10*9/L", []string{"wbc", "neutrophils", "lymphocytes"}, func(p []float64) float64 { return (p[0] + p[1] + p[2]) / 3 }},
	{"myocardial_index", "Myocardial index", "ng/mL", []string{"myoglobin", "ck_mb", "troponin_i", "nt_probnp"}, func(p []float64) float64 {
		return meanOfKnown(p[0]/100, p[1], p[2], p[3]/1000)
	}},
	{"protein_content", "Protein content", "mg/L", []string{"crp", "saa"}, func(p []float64) float64 { return meanOfKnown(p[0], p[1]/10) }},
}

func meanOfKnown(values ...float64) float64 {
	var sum, n float64
	for _, v := range values {
		if !math.IsNaN(v) {
			sum, n = sum+v, n+1
		}
	}
	return sum / n
}

func findIndex(name string) (index, bool) {
	i := slices.IndexFunc(indices, func(i index) bool { return i.name == name })
	return indices[max(i, 0)], i >= 0
}

// Parts returns the measurements that an index is worked out from, or nil if the name is not of an index.
func Parts(name string) []string {
	if index, ok := findIndex(name); ok {
		return index.parts
	}
	return nil
}

// derive fills the gaps in the values of an index from its parts.
func (t *Table) derive(f Field, values []float64) error {
	index, ok := findIndex(f.Name)
	if !ok || f.Kind != Number {
		return nil
	}
	var fields []Field
	for _, part := range index.parts {
		fields = append(fields, Measure(part))
	}
	parts, err := t.Rows(fields)
	for row := range parts {
		if math.IsNaN(values[row]) {
			values[row] = index.value(parts[row])
		}
	}
	return err
}

// value works an index out to three decimals, or returns NaN. Parts that are bounds make it a bound, on the side to which they move it.
func (i index) value(parts []float64) float64 {
	limits, inside := make([]float64, len(parts)), make([]float64, len(parts))
	for p, x := range parts {
		limits[p], _ = valueOf(x).Float()
		inside[p] = limits[p] + 1e6*(x-limits[p])
	}
	x := i.of(limits)
	if math.IsInf(x, 0) || math.IsNaN(x) {
		return math.NaN()
	}
	comparator := map[int]string{-1: "<", 1: ">"}[cmp.Compare(i.of(inside), x)]
	return bound(comparator, math.Round(x*1e3)/1e3)
}
