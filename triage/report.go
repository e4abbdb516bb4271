package triage

import (
	"fmt"
	"io"
	"math"

	"github.com/wardcast/wardcast/internal/metrics"
	"github.com/wardcast/wardcast/internal/tabular"
	"github.com/wardcast/wardcast/triage/crabns"
)

// Report is how a method fares on rows that it did not learn from.
type Report struct {
	Method   Method  `json:"method"`
	Folds    int     `json:"folds,omitempty"` // zero for a second table
	Outcomes []Score `json:"outcomes"`
	// Unseen scores the first outcome with no held-out row's inputs among those learned from.
	Unseen *Score             `json:"without_duplicates,omitempty"`
	CRABNs *crabns.Validation `json:"crabns,omitempty"`
}

// Score is how well one outcome was foretold, with Wilson's 95% limits.
type Score struct {
	Name     string           `json:"name"`
	States   []string         `json:"states"`
	Rows     int              `json:"rows"`
	Accuracy metrics.Estimate `json:"accuracy"`
	Commoner float64          `json:"commoner_class_rate"` // the accuracy of always saying the commonest state
	// AUROC is, for more than two states, the mean of each against the rest.
	AUROC metrics.Estimate `json:"auroc"`
	// The next four are for the last state against the rest.
	Sensitivity metrics.Estimate `json:"sensitivity"`
	Specificity metrics.Estimate `json:"specificity"`
	Precision   metrics.Estimate `json:"precision"`
	F1          metrics.Estimate `json:"f1"`
	// Confusion counts the rows by their real state, and then by the one called.
	Confusion [][]int `json:"confusion"`
}

func (tr trial) report(o Options) *Report {
	r := &Report{Method: o.Method}
	for i, f := range tr.outcomes {
		if len(tr.answers[i]) > 0 {
			r.Outcomes = append(r.Outcomes, score(f, tr.answers[i]))
		}
	}
	if tr.graded != nil {
		r.CRABNs = crabns.Validate(tr.graded, o.Seed)
	}
	return r
}

func score(f Field, answers []answer) Score {
	s := Score{Name: f.Name, States: f.States, Rows: len(answers), Confusion: make([][]int, len(f.States))}
	for state := range s.Confusion {
		s.Confusion[state] = make([]int, len(f.States))
	}
	var last metrics.Confusion
	for _, a := range answers {
		s.Confusion[a.truth][a.call]++
		last.Add(a.call == len(f.States)-1, a.truth == len(f.States)-1, 1)
	}
	var right, areas, ranked float64
	n, chances, outcomes := float64(len(answers)), make([]float64, len(answers)), make([]float64, len(answers))
	for state, calls := range s.Confusion {
		count := 0.0
		for i, a := range answers {
			chances[i], outcomes[i] = a.chances[state], 0
			if a.truth == state {
				outcomes[i], count = 1, count+1
			}
		}
		right, s.Commoner = right+float64(calls[state]), max(s.Commoner, count/n)
		if state == 0 && len(f.States) == 2 {
			continue // with two states, both have the same AUROC
		}
		if area := metrics.NewBinary(chances, outcomes).AUROC(); !math.IsNaN(area) {
			areas, ranked = areas+area, ranked+1
		}
	}
	s.Accuracy, s.AUROC, s.F1 = metrics.Wilson(right, n), metrics.Exactly(areas/ranked), metrics.Exactly(last.F1())
	s.Sensitivity, s.Specificity = metrics.Wilson(last.TP, last.TP+last.FN), metrics.Wilson(last.TN, last.TN+last.FP)
	s.Precision = metrics.Wilson(last.TP, last.TP+last.FP)
	return s
}

// WriteText prints the report's tables.
func (r *Report) WriteText(w io.Writer) error {
	scores := tabular.Table{
		Title:  fmt.Sprintf("%s, on held-out rows", r.Method),
		Note:   "In brackets: 95% limits. The last four columns are for an outcome's last state against the rest.",
		Header: []string{"outcome", "rows", "accuracy", "commoner class", "AUROC", "sensitivity", "specificity", "precision", "F1"},
	}
	if r.Folds > 0 {
		scores.Title = fmt.Sprintf("%s, in %d-fold cross-validation", r.Method, r.Folds)
	}
	add := func(name string, s Score) {
		scores.Add(name, s.Rows, s.Accuracy, s.Commoner, s.AUROC, s.Sensitivity, s.Specificity, s.Precision, s.F1)
	}
	for _, s := range r.Outcomes {
		add(s.Name, s)
	}
	if r.Unseen != nil {
		add("duplicates kept out", *r.Unseen)
	}
	first := r.Outcomes[0]
	confusion := tabular.Table{Title: "Confusion matrix of " + first.Name, Header: []string{"real"}}
	for state, calls := range first.Confusion {
		confusion.Header = append(confusion.Header, "called "+first.States[state])
		row := []any{first.States[state]}
		for _, count := range calls {
			row = append(row, count)
		}
		confusion.Add(row...)
	}
	tables := []tabular.Table{scores, confusion}
	if r.CRABNs != nil {
		tables = append(tables, r.CRABNs.Tables()...)
	}
	return tabular.Write(w, tables...)
}
