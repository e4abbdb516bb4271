package mcdm

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/wardcast/wardcast/internal/percent"
	"github.com/wardcast/wardcast/internal/tabular"
	"github.com/wardcast/wardcast/triage/table"
)

func (study *Study) ranking() tabular.Table {
	t := tabular.Table{
		Title:  fmt.Sprintf("Inputs for %s = %s, from %d rows", study.Target.Column, study.Target.Positive, study.Rows),
		Header: []string{"feature", "rank", "score", "correlation", "p_value", "panel", "selection_rate"},
	}
	for i, f := range study.Features {
		panel := "no"
		if slices.Contains(study.Panel, f.Name) {
			panel = "yes"
		}
		t.Add(f.Name, i+1, fmt.Sprintf("%.4f", f.Score), fmt.Sprintf("%.4f", f.R), strconv.FormatFloat(f.P, 'g', 3, 64), panel, f.Rate)
	}
	return t
}

// Summary names the panel, and says in one line how its choice fared.
func (study *Study) Summary() string {
	line := fmt.Sprintf("Panel: %s. Held-out AUC over %d splits: %s.", strings.Join(study.Panel, ", "), study.Splits, study.Results[slices.Index(panelNames, study.Way)].AUC)
	if study.HeldOut != nil {
		line += fmt.Sprintf(" On the second table: %s.", study.HeldOut.AUC)
	}
	return line
}

// WriteCSV writes the ranking, best first.
func (study *Study) WriteCSV(w io.Writer) error { return tabular.WriteCSV(w, study.ranking()) }

// WriteText prints the ranking, the commonest panels and their results.
func (study *Study) WriteText(w io.Writer) error {
	subsets := tabular.Table{Title: fmt.Sprintf("Panels chosen in %d splits (%s)", study.Splits, study.Way), Header: []string{"rate", "panel"}}
	for _, s := range study.Subsets[:min(5, len(study.Subsets))] {
		subsets.Add(percent.Share(s.Rate), s.Features)
	}
	header := []string{"", "inputs", "accuracy", "TPR", "FPR", "F1", "AUC"}
	results := tabular.Table{Title: "Naive Bayes on the held-out fifth", Note: "Means, and the range of 95% of the splits.", Header: header}
	held := tabular.Table{Title: "The panel on the second table", Note: "95% intervals, from resampling patients.", Header: header}
	for _, r := range study.Results {
		results.Add(r.Name, tabular.Figure(r.Size, 1), r.Accuracy, r.TPR, r.FPR, r.F1, r.AUC)
	}
	if r := study.HeldOut; r != nil {
		held.Add(study.Panel, len(study.Panel), r.Accuracy, r.TPR, r.FPR, r.F1, r.AUC)
	}
	return tabular.Write(w, study.ranking(), subsets, results, held)
}

// Measurements returns the panel as the variables to measure: each index is replaced by its parts.
func (study *Study) Measurements() []string {
	var names []string
	for _, name := range study.Panel {
		if parts := table.Parts(name); parts != nil {
			names = append(names, parts...)
		} else {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
