// Package isw screens for an outcome from symptoms or blood tests, by the
// intensive symptom weight learning mechanism (ISW-LM).
//
// Symptoms are read from free text if need be. Three weight functions score the
// inputs, the weights are intensified, and a binary grasshopper search picks the
// inputs that a classifier is then fitted to. The paper's formulas are not
// available, so each step is reconstructed from its prose.
package isw

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/internal/tabular"
	"github.com/wardcast/wardcast/triage/table"
)

// Options says what to screen for, and from what.
type Options struct {
	Target, Positive string    // see [table.Table.Target]
	Inputs           []string  // see [table.Table.Inputs]
	Text             string    // a column of free text to read symptoms from
	Weighting        Weighting // All if empty
	// Balance calls a case positive when its chance is above the usual one, and
	// not a half: as if the classes were equally common.
	Balance bool
	Seed    uint64
}

// Problem is a target and its inputs, settled once for a table and all its parts.
type Problem struct {
	options Options
	target  table.Target
	fields  []table.Field
}

// NewProblem checks the options against a table.
func NewProblem(t *table.Table, o Options) (*Problem, error) {
	o.Weighting = cmp.Or(o.Weighting, All)
	if err := o.Weighting.check(); err != nil {
		return nil, err
	}
	if o.Target == "" {
		return nil, errors.New("screening needs a target: name its column with --target")
	}
	if o.Text != "" {
		with, err := WithSymptoms(t, o.Text)
		if err != nil {
			return nil, err
		}
		o.Text = t.Column(o.Text).Name
		t = with.Without(o.Text)
	}
	target, s, err := t.Problem(o.Target, o.Positive, o.Inputs)
	if err != nil {
		return nil, err
	}
	return &Problem{o, target, s.Fields}, nil
}

// Model is a fitted screening classifier.
type Model struct {
	Target     table.Target  `json:"target"`
	Text       string        `json:"text,omitempty"` // the field of free text, if any
	Weights    []Weight      `json:"weights"`        // of every input, greatest first
	Inputs     []table.Field `json:"inputs"`         // those that the search kept
	Rate       float64       `json:"rate"`           // of positives
	Threshold  float64       `json:"threshold"`
	Classifier Classifier    `json:"classifier"`
}

// Weight is what the weight functions make of one input.
type Weight struct {
	Input       string  `json:"input"`
	SVM         float64 `json:"svm"`
	Entropy     float64 `json:"entropy"`
	Forest      float64 `json:"forest"`
	Intensified float64 `json:"intensified"`
}

// Fit learns from the problem's table, or from some of its rows.
func (p *Problem) Fit(t *table.Table) (*Model, error) {
	o := p.options
	t, err := readText(t.Quiet(), o.Text)
	if err != nil {
		return nil, err
	}
	s, err := t.Sample(p.fields, p.target)
	if err != nil {
		return nil, err
	}
	m := &Model{Target: p.target, Text: o.Text, Rate: floats.Dot(s.Y, s.Count) / floats.Sum(s.Count), Threshold: 0.5}
	if !(m.Rate > 0 && m.Rate < 1) {
		return nil, t.Errorf("the rows to learn from hold a single class of %q", p.target.Column)
	}
	if o.Balance {
		m.Threshold = m.Rate
	}
	c := clean(s, s.Count)
	each := map[Weighting][]float64{SVM: c.weigh(SVM), Entropy: c.weigh(Entropy), Forest: c.weigh(Forest)}
	each[All] = mean(each[SVM], each[Entropy], each[Forest])
	weights, chances := make([]float64, len(p.fields)), make([]float64, len(p.fields))
	for i, f := range p.fields {
		const floor = 0.1 // the least weight of an input
		intense := intensify(each[o.Weighting][i])
		weights[i], chances[i] = floor+(1-floor)*intense, 0.5+intense/2
		m.Weights = append(m.Weights, Weight{f.Name, each[SVM][i], each[Entropy][i], each[Forest][i], intense})
	}
	slices.SortStableFunc(m.Weights, func(a, b Weight) int { return cmp.Compare(b.Intensified, a.Intensified) })
	kept := grasshoppers(chances, c.wrapper(weights), o.Seed)
	for i, f := range p.fields {
		if kept[i] == 1 {
			m.Inputs = append(m.Inputs, f)
		}
	}
	m.Classifier = fitClassifier(s.Only(m.Inputs), o.Seed)
	return m, nil
}

func readText(t *table.Table, column string) (*table.Table, error) {
	if column == "" || t.Column(column) == nil {
		return t, nil
	}
	return WithSymptoms(t, column)
}

// Patterns numbers the rows of the tables, in order of appearance, so that
// those with the same inputs share a number.
func (p *Problem) Patterns(tables ...*table.Table) ([]int, error) {
	var all [][]float64
	for _, t := range tables {
		rows, err := (&Model{Text: p.options.Text, Inputs: p.fields}).Rows(t.Quiet())
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	patterns, _ := table.Distinct(all)
	return patterns, nil
}

// Classes returns each row's class, or NaN.
func (p *Problem) Classes(t *table.Table) ([]float64, error) { return t.Quiet().Classes(p.target) }

// Check reports whether a model that was read from a file is sound.
func (m *Model) Check() error {
	for _, f := range m.Inputs {
		if err := f.Check(); err != nil {
			return err
		}
	}
	if len(m.Inputs) == 0 || m.Target.Column == "" || !(m.Rate > 0 && m.Rate < 1 && m.Threshold > 0 && m.Threshold < 1) {
		return errors.New("the model lacks inputs, a target, a rate or a threshold")
	}
	return m.Classifier.check(len(expand(m.Inputs, make([]float64, len(m.Inputs)))))
}

// Fields returns the inputs, and last the free text if there is one.
func (m *Model) Fields() []table.Field {
	if m.Text == "" {
		return m.Inputs
	}
	return append(slices.Clone(m.Inputs), table.Field{Name: m.Text, Label: "Symptoms in words", Kind: table.Text})
}

// Considered returns every input that was weighed.
func (m *Model) Considered() []string {
	var names []string
	for _, w := range m.Weights {
		names = append(names, w.Input)
	}
	return names
}

// Outcomes returns the target.
func (m *Model) Outcomes() []table.Field {
	t := m.Target
	return []table.Field{{Name: t.Column, Label: t.Column, Kind: table.Choice, States: []string{cmp.Or(t.Negative, "other"), t.Positive}}}
}

// Rows reads the fields from a table.
func (m *Model) Rows(t *table.Table) ([][]float64, error) {
	t, err := readText(t, m.Text)
	if err != nil {
		return nil, err
	}
	return t.Rows(m.Fields())
}

// Truth reads the target from a table.
func (m *Model) Truth(t *table.Table) ([][]float64, error) {
	classes, err := t.Classes(m.Target)
	return [][]float64{classes}, err
}

// Chances returns the chance of each class, given the value of each field.
func (m *Model) Chances(row []float64) ([][]float64, error) {
	chance := m.Rate
	if slices.ContainsFunc(row, func(v float64) bool { return !math.IsNaN(v) }) {
		chance = m.Classifier.chance(expand(m.Inputs, row))
	}
	if math.IsNaN(chance) {
		return nil, errors.New("the classifier's numbers overflow")
	}
	return [][]float64{{1 - chance, chance}}, nil
}

// Describe returns the weights, and what the search kept.
func (m *Model) Describe() []tabular.Table {
	t := tabular.Table{
		Title:  fmt.Sprintf("Weights for %s = %s", m.Target.Column, m.Target.Positive),
		Header: []string{"input", "SVM", "entropy", "forest", "intensified", "kept"},
	}
	for _, w := range m.Weights {
		kept := "no"
		if slices.ContainsFunc(m.Inputs, func(f table.Field) bool { return f.Name == w.Input }) {
			kept = "yes"
		}
		t.Add(w.Input, w.SVM, w.Entropy, w.Forest, w.Intensified, kept)
	}
	return []tabular.Table{t}
}
