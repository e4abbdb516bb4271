package crabns

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/internal/learn"
	"github.com/wardcast/wardcast/triage/table"
)

var rivalNames = [...]string{"SVM", "random forest", "nearest neighbours"}

// Cases predicts the graded rows of held, by the model and by three other
// classifiers that learn from the same factors of fitted, as numbers.
func (m *Model) Cases(fitted, held *table.Table, seed uint64) ([]Case, error) {
	x, err := m.Rows(fitted.Quiet())
	grades, _, fault := m.grades(fitted.Quiet())
	if err = cmp.Or(err, fault); err != nil {
		return nil, err
	}
	rivals := fitRivals(x, grades, seed)
	rows, err := m.Rows(held.Quiet())
	grades, scores, fault := m.grades(held.Quiet())
	if err = cmp.Or(err, fault); err != nil {
		return nil, err
	}
	var cases []Case
	for _, row := range table.KnownRows(grades) {
		chances, err := m.Chances(rows[row])
		if err != nil {
			return nil, err
		}
		cases = append(cases, Case{chances[0], int(grades[row]), scores[row], rivals(rows[row])})
	}
	return cases, nil
}

// fitRivals fits a linear support vector machine and a forest to each grade
// against the rest, and indexes the cases for their five nearest neighbours.
func fitRivals(x [][]float64, grades []float64, seed uint64) func(row []float64) [len(rivalNames)]int {
	const neighbours, mostIndexed = 5, 5000
	known := table.KnownRows(grades)
	bins, scaled := learn.Bin(x), learn.Scale(x, nil, learn.Ranks)
	var machines [len(gradeWeights)]learn.Linear
	var forests [len(gradeWeights)]*learn.Trees
	for grade := range gradeWeights {
		task := learn.Task{Loss: learn.Hinge, Y: make([]float64, len(x)), Rows: known}
		for row, g := range grades {
			if g == float64(grade) {
				task.Y[row] = 1
			}
		}
		machines[grade], forests[grade] = learn.FitLinear(scaled, task, 1), learn.Forest(bins, task, learn.Bagging{Seed: seed, Depth: 10})
	}
	var points [][]float64
	var indexed []int
	for rows := range slices.Chunk(known, 1+len(known)/mostIndexed) {
		points, indexed = append(points, scaled.Scaler.Append(nil, x[rows[0]])), append(indexed, rows[0])
	}
	index := learn.NewNeighbours(points)
	return func(row []float64) [len(rivalNames)]int {
		terms := scaled.Scaler.Append(nil, row)
		var margins, chances, votes [len(gradeWeights)]float64
		for grade := range gradeWeights {
			margins[grade], chances[grade] = machines[grade].Score(terms), forests[grade].Score(row)
		}
		for i, near := range index.Nearest(terms, neighbours) {
			votes[int(grades[indexed[near]])] += 1 - float64(i)/100 // the nearer break a tie
		}
		return [...]int{floats.MaxIdx(margins[:]), floats.MaxIdx(chances[:]), floats.MaxIdx(votes[:])}
	}
}
