package train

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/structure"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/internal/inputs"
)

// Stage says which parts a model is made of.
type Stage string

// The stages that the hybrid network paper compares.
const (
	Hybrid  Stage = "hybrid"  // the dynamic network feeds the learners
	Network Stage = "network" // the dynamic network and its logit nodes alone
	Learner Stage = "learner" // the learners on summaries, without the network
	Static  Stage = "static"  // an ordinary network, which sees the open slice alone
)

// Options adjusts training. The zero value gives the defaults.
type Options struct {
	// From, if set, is a model to adapt to the stays. Its slice, its variables and its network stand,
	// and so do its Deterioration and Grades unless they are given.
	From *forecast.Model

	Slice     clinical.Slicing // weekly if zero
	Seed      uint64
	Stage     Stage    // Hybrid if empty
	Week      int      // for Static: the slice to learn from, counted from 0
	Variables []string // if not empty, the only observations used
	Quick     bool     // a small search on a sample, for demonstrations and tests
	// A model that is only to be scored can do without two steps. Unvalidated leaves the card
	// without figures, verdicts or thresholds, and Uncorrected leaves the indicators as the network rolls them out.
	Unvalidated, Uncorrected bool
	// Deterioration names the outcomes that count as deterioration, besides death and a move to intensive care.
	Deterioration []string

	// Method and Score choose the network's structure; hill climbing on BIC by default.
	Method structure.Method
	Score  structure.Score
	// Required and Forbidden are arcs that an expert insists on, or rules out.
	Required, Forbidden []dbn.Arc

	// Budget is the pages per 100 patient-days that the warning threshold allows; 3 if zero.
	Budget float64
	// Thresholds turns out-of-fold risks into alert limits that keep to a budget.
	// Without it the model has none. study.Train supplies the real alert rule.
	Thresholds func(traces []forecast.RiskTrace, budget float64) forecast.Thresholds
	// Grades are the risks of deterioration within a week at which severity 2, 3
	// and 4 begin; 2%, 10% and 30% if zero.
	Grades [3]float64

	// Progress, if set, is told the current step and the share of all work done.
	Progress func(step string, done float64)
}

// Respell rewrites the panel, the outcomes and the arcs in a catalogue's own names, so that
// people may give any name that it knows. A drug's name stands for its node.
func (o *Options) Respell(catalogue *clinical.Catalogue) {
	name := func(code string) string {
		switch v := catalogue.Find(code); {
		case v == nil:
			return strings.TrimSpace(code)
		case v.Group == clinical.DrugGroup:
			return inputs.DrugNode(v.Name)
		default:
			return v.Name
		}
	}
	for i, code := range o.Variables {
		o.Variables[i] = name(code)
	}
	for i, outcome := range o.Deterioration {
		e := clinical.Event{Time: time.Now(), Patient: "any", Kind: clinical.OutcomeEvent, Code: outcome}
		if catalogue.Check(&e) == nil {
			o.Deterioration[i] = e.Code
		}
	}
	for _, arcs := range [][]dbn.Arc{o.Required, o.Forbidden} {
		for i, arc := range arcs {
			arcs[i].From, arcs[i].To = name(arc.From), name(arc.To)
		}
	}
}

func (o Options) withDefaults() (Options, error) {
	o.Slice, o.Stage, o.Budget = cmp.Or(o.Slice, clinical.Weekly), cmp.Or(o.Stage, Hybrid), cmp.Or(o.Budget, 3)
	o.Grades = cmp.Or(o.Grades, [3]float64{0.02, 0.1, 0.3})
	switch {
	case !slices.Contains([]Stage{Hybrid, Network, Learner, Static}, o.Stage):
		return o, fmt.Errorf("the stage is hybrid, network, learner or static, not %q", o.Stage)
	case !(o.Budget > 0 && o.Budget <= 1000):
		return o, errors.New("the alert budget must be above 0 and at most 1000 pages per 100 patient-days")
	case !(0 < o.Grades[0] && o.Grades[0] < o.Grades[1] && o.Grades[1] < o.Grades[2] && o.Grades[2] < 1):
		return o, errors.New("the severity grades need three rising chances between 0 and 1")
	case o.Week < 0:
		return o, errors.New("slices are counted from 0")
	}
	_, err := clinical.NewSlicing(clinical.Span(o.Slice).Duration())
	return o, err
}

// effort bounds the work.
type effort struct {
	folds        int
	moments      int // samples whose rows are kept
	lessonSize   int // samples that the scores learn from
	outcomeSize  int // the least that the outcomes learn from: they count every hour alike
	linearSize   int // of those, the most that a linear model takes
	networkSteps int // steps that the network learns from
	networkEM    int // rounds
	rounds       int // of boosting, at most
	rate         float64
	forestTrees  int
	rehearsal    float64 // patient-days that set the alert thresholds
}

func (o Options) effort(stays int) effort {
	if o.Quick {
		return effort{
			folds: 3, moments: 4000, lessonSize: 4000, linearSize: 4000,
			networkSteps: 1500, networkEM: 2, rounds: 60, rate: 0.15, rehearsal: 1500,
		}
	}
	e := effort{
		folds: 5, moments: 16000, lessonSize: min(max(2*stays, 40000), 100000), outcomeSize: 100000, linearSize: 20000,
		networkSteps: 8000, networkEM: 6, rounds: 800, rate: 0.06, forestTrees: 32, rehearsal: 6000,
	}
	if stays > 3000 { // two thirds of so many stays choose the settings as well as four fifths
		e.folds = 3
	}
	if stays > 10000 {
		e.rate = 0.08
	}
	return e
}
