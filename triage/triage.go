// Package triage assesses a patient at admission, from whatever is known so far.
//
// It offers three kinds of model behind one type: the Madrid prognostic network,
// the CRABNs severity network, and the ISW-LM screening classifier. Each is
// fitted to a table of past cases, asks for a list of fields, and gives the
// chances of its outcomes from any of them. Package mcdm, beside them, finds the
// fewest tests worth taking.
package triage

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/wardcast/wardcast/internal/tabular"
	"github.com/wardcast/wardcast/triage/crabns"
	"github.com/wardcast/wardcast/triage/table"
)

// Caveat accompanies every assessment.
const Caveat = "What happened to similar past patients. Not a diagnosis, and drugs are not advice."

// Method is a kind of model.
type Method string

// The methods.
const (
	Madrid Method = "madrid" // death, intensive care, stay and drugs
	CRABNs Method = "crabns" // a grade of severity, from I to IV
	ISW    Method = "isw"    // any outcome of two classes
)

// Field is something that a model asks.
type Field = table.Field

// Findings are the answers, as text, by the name of their field.
type Findings = table.Findings

// engine is what each method's package provides.
type engine interface {
	Fields() []Field
	Outcomes() []Field
	// Considered names the inputs that could have been among the fields.
	Considered() []string
	// Rows reads the fields from a table, and Truth the state of each outcome; NaN is unknown.
	Rows(*table.Table) ([][]float64, error)
	Truth(*table.Table) ([][]float64, error)
	// Chances gives the chance of each state of each outcome, for one of those rows.
	Chances(row []float64) ([][]float64, error)
	Describe() []tabular.Table
	// Check vets an engine that was read from JSON, and readies it for use.
	Check() error
}

// Model is a fitted triage model. It is immutable, and safe for concurrent use.
type Model struct {
	Method Method
	Cases  int // the rows that it was fitted to

	engine engine
	usual  [][]float64
	soFar  []int // the fields that ask whether something has happened yet
}

func newModel(method Method, cases int, e engine) (*Model, error) {
	usual, err := e.Chances(slices.Repeat([]float64{math.NaN()}, len(e.Fields())))
	m := &Model{Method: method, Cases: cases, engine: e, usual: usual}
	for i, f := range e.Fields() {
		if table.IsOutcome(f.Name) && slices.Equal(f.States, []string{"no", "yes"}) {
			m.soFar = append(m.soFar, i)
		}
	}
	return m, err
}

// Title names the model for people.
func (m *Model) Title() string {
	switch m.Method {
	case Madrid:
		return "Prognosis (Madrid network)"
	case CRABNs:
		return "Severity grade (CRABNs)"
	}
	return "Screening for " + m.engine.Outcomes()[0].Label + " (ISW-LM)"
}

// Fields returns what the model asks, in the order of a form. Do not change the result.
func (m *Model) Fields() []Field { return m.engine.Fields() }

// Describe returns what the model has learned.
func (m *Model) Describe() []tabular.Table { return m.engine.Describe() }

// Assessment is what a model makes of some findings.
type Assessment struct {
	Outcomes []Outcome `json:"outcomes"`
	// Score is the median severity from 0 to 100, for CRABNs.
	Score *float64 `json:"score,omitempty"`
	// Used holds the findings that counted, with any read from text or worked out from others.
	Used Findings `json:"used"`
	// Unused names the findings that were given but that fitting had dropped, or never seen.
	Unused []string `json:"unused,omitempty"`
	// Notes say, in sentences, how to read this assessment.
	Notes  []string `json:"notes,omitempty"`
	Caveat string   `json:"caveat"`
}

// Outcome is the chances of one outcome. Of two states, the second is the event.
type Outcome struct {
	Name    string    `json:"name"`
	Label   string    `json:"label"`
	Group   string    `json:"group,omitempty"` // "Drugs", for those that similar patients had
	States  []string  `json:"states"`
	Chances []float64 `json:"chances"`
	Usual   []float64 `json:"usual"` // the chances before any finding
	Call    string    `json:"call"`  // the state to expect
	// Meanings explains each state, if their names do not.
	Meanings []string `json:"meanings,omitempty"`
}

// Predict assesses a patient from any of the fields, or none. An error is a
// fault in the findings, and names the field.
func (m *Model) Predict(findings Findings) (Assessment, error) {
	unused, err := m.unused(findings)
	if err != nil {
		return Assessment{}, err
	}
	rows, err := m.engine.Rows(table.Of(findings))
	if err != nil {
		return Assessment{}, err
	}
	notYet := m.forgetNotYet(rows[0])
	chances, err := m.engine.Chances(rows[0])
	if err != nil {
		return Assessment{}, err
	}
	a := Assessment{Score: m.score(chances), Used: Findings{}, Unused: unused, Caveat: Caveat}
	for i, f := range m.engine.Outcomes() {
		a.Outcomes = append(a.Outcomes, Outcome{f.Name, f.Label, f.Group, f.States, chances[i], m.usual[i], f.States[m.call(chances[i])], nil})
	}
	if graded, ok := m.engine.(*crabns.Model); ok {
		each, whole := graded.Meanings()
		a.Outcomes[0].Meanings, a.Notes = each, append(a.Notes, whole)
	}
	if notYet != nil {
		a.Notes = append(a.Notes, "Not so far is not never, so “no” leaves the chances as they are for: "+strings.Join(notYet, ", ")+".")
	}
	for i, f := range m.Fields() {
		if v := rows[0][i]; !math.IsNaN(v) {
			a.Used[f.Name] = f.Format(v)
		}
	}
	return a, nil
}

// forgetNotYet makes unknown each "no" to something that may still happen in the stay, and returns their labels.
// A model learns such a field from whole stays, in which "no" means never.
func (m *Model) forgetNotYet(row []float64) (labels []string) {
	for _, i := range m.soFar {
		if row[i] == 0 {
			row[i], labels = math.NaN(), append(labels, m.Fields()[i].Label)
		}
	}
	return labels
}

// MaxText is the most bytes that one finding may hold.
const MaxText = 10_000

// unused returns the findings that the method knows and this model does not ask
// for. Any other stray name is an error, since it may be a slip.
func (m *Model) unused(findings Findings) (unused []string, err error) {
	var asked []string
	for _, f := range m.Fields() {
		asked = append(asked, f.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(findings)) {
		one := table.Of(Findings{name: ""})
		switch {
		case len(findings[name]) > MaxText:
			return nil, fmt.Errorf("%.60s: over %d bytes long", name, MaxText)
		case slices.ContainsFunc(asked, one.Has):
		case slices.ContainsFunc(m.engine.Considered(), one.Has):
			unused = append(unused, name)
		default:
			return nil, fmt.Errorf("the model does not ask for %.60q; it takes %s", name, strings.Join(asked, ", "))
		}
	}
	return unused, nil
}
