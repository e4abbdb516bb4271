package forecast

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/forecast/internal/demand"
	"github.com/wardcast/wardcast/forecast/internal/future"
	"github.com/wardcast/wardcast/forecast/internal/indicator"
	"github.com/wardcast/wardcast/forecast/internal/inputs"
	"github.com/wardcast/wardcast/forecast/internal/score"
)

// Model is a trained forecaster. It is immutable, and safe for concurrent use.
type Model struct {
	Card  Card
	Slice clinical.Slicing

	parts      Parts
	outcomes   []string
	scorers    []*score.Scorer
	riskNeeds  needs
	id         func() string
	workspaces sync.Pool
}

// Parts are what package train assembles a model from, in the order that a forecast passes through them.
type Parts struct {
	Inputs *inputs.Layout `json:"inputs"`
	// A model of format 2 has Scorers. One of format 1 has only Scores.
	Scorers    []*score.Scorer `json:"scorers,omitempty"`
	Scores     *score.Scorer   `json:"scores,omitempty"`
	Future     future.Model    `json:"course"`
	Outcomes   []Outcome       `json:"outcomes,omitempty"`
	Demand     demand.Model    `json:"demand"`
	Indicators indicator.Model `json:"indicators"`
	// Grades are the values of Risk.Deteriorate7d at which severity 2, 3 and 4 begin.
	Grades [3]float64 `json:"grades"`
	// Seen holds, for each layer of scorers, four bytes for each stay that it learnt from, so that adapting can tell those apart.
	Seen [][]byte `json:"seen,omitempty"`
}

// Outcome is the hazard of a named outcome, by 12 hours and by 24.
type Outcome struct {
	Name  string       `json:"name"`
	Onset future.Onset `json:"onset"`
}

// New checks that the parts, whose inputs must be compiled, fit together.
func New(card Card, parts Parts) (*Model, error) {
	m := &Model{Card: card, Slice: clinical.Slicing(parts.Inputs.Slice), parts: parts}
	for _, outcome := range parts.Outcomes {
		if err := outcome.Onset.Check(); err != nil {
			return nil, err
		}
		m.outcomes = append(m.outcomes, outcome.Name)
	}
	m.scorers = parts.Scorers
	if m.format() == 1 {
		m.scorers = []*score.Scorer{parts.Scores}
	}
	for _, scorer := range m.scorers {
		if scorer == nil {
			return nil, errors.New("a scorer is empty")
		}
		if err := scorer.Bind(parts.Inputs.Width(), score.Names(m.outcomes)); err != nil {
			return nil, err
		}
	}
	length := m.rowLength()
	err := errors.Join(parts.Future.Check(length),
		parts.Demand.Check(len(m.Drugs()), length), parts.Indicators.Check(len(parts.Inputs.Variables)))
	if err != nil {
		return nil, err
	}
	for _, w := range DemandWindows(m.Slice) {
		if parts.Demand.Find(w[0], w[1]) == nil {
			return nil, fmt.Errorf("it has no drug nodes up to %v ahead", clinical.Span(w[1]))
		}
	}
	if !slices.IsSorted(parts.Grades[:]) {
		return nil, errors.New("the limits of the severity grades are out of order")
	}
	m.riskNeeds = m.needsOfRisk()
	m.id = sync.OnceValue(m.hash)
	return m, nil
}

// DemandWindows lists the times ahead between which drugs are forecast: the next week, then each slice.
func DemandWindows(slice clinical.Slicing) [][2]time.Duration {
	windows := [][2]time.Duration{{0, clinical.Week}}
	for i := range time.Duration(TrajectorySlices) {
		windows = append(windows, [2]time.Duration{i * time.Duration(slice), (i + 1) * time.Duration(slice)})
	}
	return slices.Compact(windows)
}

// Parts returns what the model is made of, for package train to adapt. Do not change the result.
func (m *Model) Parts() Parts { return m.parts }

// ID is a short hash of the model's content.
func (m *Model) ID() string { return m.id() }

// Codes returns the observations that the model reads. Do not change the result.
func (m *Model) Codes() []string { return m.parts.Inputs.Codes() }

// Drugs returns the names of the drugs that the model forecasts, in order. Do not change the result.
func (m *Model) Drugs() []string { return m.parts.Inputs.Drugs }

// Outcomes returns the names of the outcomes that the model forecasts, in order. Do not change the result.
func (m *Model) Outcomes() []string { return m.outcomes }

// ReadsMeasurements reports whether the model was trained on any variable that changes during a stay.
func (m *Model) ReadsMeasurements() bool {
	return slices.ContainsFunc(m.parts.Inputs.Variables, func(v inputs.Variable) bool { return !v.Steady })
}

// Network returns the dynamic network. Its continuous nodes are on a standard normal scale.
func (m *Model) Network() *dbn.Template { return m.parts.Inputs.Network }

func (m *Model) rowLength() int {
	return m.parts.Inputs.Width() + int(score.FirstOutcome) + len(m.outcomes)
}

// format is the version of the model's file.
func (m *Model) format() int {
	if m.parts.Scores != nil {
		return 1
	}
	return 2
}
