package table

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/wardcast/wardcast/internal/coded"
	"github.com/wardcast/wardcast/internal/metrics"
)

// Sample is cases of two classes, as numbers. Equal cases are held once, with a
// count, so a table of a million yes-or-no answers is as quick as a small one.
type Sample struct {
	Fields []Field
	X      [][]float64
	Y      []float64
	Count  []float64
	Of     []int // for each row of the table, its case; -1 if it has no class
}

// Problem finds a target and its inputs as [Table.Target] and [Table.Inputs] do,
// and reads them, if there are enough rows to learn from.
func (t *Table) Problem(column, positive string, inputs []string) (Target, *Sample, error) {
	target, err := t.Target(column, positive)
	if err != nil {
		return target, nil, err
	}
	classes, err := t.Classes(target)
	if err == nil {
		err = t.Enough(target.Column, classes)
	}
	if err != nil {
		return target, nil, err
	}
	fields, err := t.Inputs(target.Column, inputs)
	if err != nil {
		return target, nil, err
	}
	s, err := t.sample(fields, classes)
	return target, s, err
}

// Sample reads the fields and the target.
func (t *Table) Sample(fields []Field, target Target) (*Sample, error) {
	classes, err := t.Classes(target)
	if err != nil {
		return nil, err
	}
	return t.sample(fields, classes)
}

func (t *Table) sample(fields []Field, classes []float64) (*Sample, error) {
	rows, err := t.Rows(fields)
	if err != nil {
		return nil, err
	}
	return collapse(fields, rows, classes, nil), nil
}

// Only returns the sample with some of its fields. Its rows are this sample's cases.
func (s *Sample) Only(fields []Field) *Sample {
	var inputs []int
	for _, f := range fields {
		inputs = append(inputs, slices.IndexFunc(s.Fields, func(g Field) bool { return g.Name == f.Name }))
	}
	rows := make([][]float64, len(s.X))
	for i, row := range s.X {
		rows[i] = Pick(row, inputs)
	}
	return collapse(fields, rows, s.Y, s.Count)
}

func collapse(fields []Field, rows [][]float64, classes, counts []float64) *Sample {
	patterns, count := Distinct(rows)
	s, cases := &Sample{Fields: fields, Of: patterns}, make([][2]int, count) // from 1
	for row, class := range classes {
		if math.IsNaN(class) {
			s.Of[row] = -1
			continue
		}
		number := &cases[patterns[row]][int(class)]
		if *number == 0 {
			s.X, s.Y, s.Count = append(s.X, rows[row]), append(s.Y, class), append(s.Count, 0)
			*number = len(s.Y)
		}
		s.Of[row] = *number - 1
		if counts == nil {
			s.Count[*number-1]++
		} else {
			s.Count[*number-1] += counts[row]
		}
	}
	return s
}

// Distinct numbers the distinct rows from 0, in order of appearance. It returns
// the number of each row, and how many there are.
func Distinct(rows [][]float64) (numbers []int, count int) {
	numbers = make([]int, len(rows))
	seen := map[string]int{}
	var key []byte
	for i, row := range rows {
		key = key[:0]
		for _, v := range row {
			key = binary.LittleEndian.AppendUint64(key, math.Float64bits(cmp.Or(v, 0))) // -0 counts as 0
		}
		number, ok := seen[string(key)]
		if !ok {
			number = len(seen)
			seen[string(key)] = number
		}
		numbers[i] = number
	}
	return numbers, len(seen)
}

// Ordinal returns one input for every case, with the states of a choice among
// more than two renumbered by their share of positives, under the given weights.
func (s *Sample) Ordinal(input int, weights []float64) []float64 {
	values := make([]float64, len(s.X))
	for i, row := range s.X {
		values[i] = row[input]
	}
	n := len(s.Fields[input].States)
	if n <= 2 {
		return values
	}
	positives, all, order := make([]float64, n), slices.Repeat([]float64{1e-9}, n), make([]int, n)
	for i, v := range values {
		if !math.IsNaN(v) {
			positives[int(v)] += weights[i] * s.Y[i]
			all[int(v)] += weights[i]
		}
	}
	for state := range order {
		order[state] = state
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(positives[a]/all[a], positives[b]/all[b]) })
	for i, v := range values {
		if !math.IsNaN(v) {
			values[i] = float64(slices.Index(order, int(v)))
		}
	}
	return values
}

// Patients numbers each row's patient, by a column such as "patient". A row
// with none is a patient of its own.
func (t *Table) Patients() []int {
	keys := make([]int, t.Len())
	i := slices.IndexFunc(t.Columns, func(c *Column) bool { return isPatient(c.Name) })
	for row := range keys {
		keys[row] = row
		if i >= 0 && t.Columns[i].cells.Codes[row] != coded.Missing {
			keys[row] = -int(t.Columns[i].cells.Codes[row])
		}
	}
	if i >= 0 {
		keys, _ = metrics.Number(keys)
	}
	return keys
}
