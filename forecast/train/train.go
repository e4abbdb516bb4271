// Package train learns a forecast model from charts.
//
// It chooses the variables, learns the dynamic network, and reads a weighted
// sample of every stay's hours just as a live forecast would. On those it fits
// the scores by cross-validation, and then, from the out-of-fold scores, the
// course of a stay, the hazards of the outcomes, the drug nodes and the alert thresholds.
package train

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/internal/inputs"
	"github.com/wardcast/wardcast/forecast/internal/score"
)

// ErrNoStays is returned when the charts hold nothing to learn from.
var ErrNoStays = errors.New("no stay to learn from")

// job is one training, with what its steps have made so far.
type job struct {
	Options
	effort
	ctx context.Context
	rng *rand.Rand

	doing string // the step that was last reported
	done  float64

	first    first // empty unless a model is being adapted
	stays    []*stay
	cohorts  int // in a pool; else 0
	outcomes []string
	layout   *inputs.Layout
	samples  []sample                 // those whose rows are kept
	rows     [][]float64              // by sample
	fitted   map[score.Target]*fitted // nil for a target that had too little to learn from
	scorers  [][]*score.Scorer        // by fold, each learnt without it; and last, those learnt from all

	burdenShare float64 // of each risk's score; see leanOnBurden

	card  forecast.Card
	parts forecast.Parts
}

// Fit learns a model, or adapts Options.From. The same charts and options give the same model.
func Fit(ctx context.Context, charts []*clinical.Chart, o Options) (*forecast.Model, error) {
	if o.From != nil {
		return adapt(ctx, charts, o)
	}
	outcomes, err := outcomesOf(charts, o.Deterioration)
	if err != nil {
		return nil, err
	}
	j, err := newJob(ctx, charts, o, outcomes)
	if err != nil {
		return nil, err
	}
	return j.run(j.steps(j.chooseInputs))
}

// step is a part of the work.
type step struct {
	name string
	from float64 // the share of the work that comes before it
	do   func() error
}

// steps are those of a model that starts from nothing.
func (j *job) steps(chooseInputs func() error) []step {
	return []step{
		{"choosing variables", 0, chooseInputs},
		{"learning the network", 0.03, j.learnNetwork},
		{"sampling moments", 0.12, j.sampleMoments},
		{"searching learners", searchFrom, j.fitScores},
		{"fitting the course of a stay", searchTo, j.fitFuture},
		{"fitting drug nodes", 0.87, j.fitDemand},
		{"correcting rollouts", 0.9, j.fitIndicators},
		{"validating", 0.93, j.validate},
	}
}

func (j *job) run(steps []step) (*forecast.Model, error) {
	for _, step := range steps {
		if err := j.report(step.name, step.from); err != nil {
			return nil, err
		}
		if err := step.do(); err != nil {
			return nil, err
		}
	}
	if err := j.report("done", 1); err != nil {
		return nil, err
	}
	j.recordSeen()
	return forecast.New(j.card, j.parts)
}

// The search for learners takes this stretch of the progress.
const searchFrom, searchTo = 0.2, 0.82

func newJob(ctx context.Context, charts []*clinical.Chart, o Options, outcomes []string) (*job, error) {
	o, err := o.withDefaults()
	if err != nil {
		return nil, err
	}
	j := &job{Options: o, ctx: ctx, rng: rand.New(rand.NewPCG(o.Seed, 0)), outcomes: outcomes, stays: staysOf(charts, outcomes, o.Deterioration)}
	if len(j.stays) == 0 {
		return nil, fmt.Errorf("%w: each needs an admission, and some later event", ErrNoStays)
	}
	j.effort = o.effort(len(j.stays))
	j.folds = assignFolds(j.stays, j.folds, o.Seed)
	j.card = forecast.Card{Deterioration: o.Deterioration, Stage: string(o.Stage), Seed: o.Seed, Data: describe(j.stays), BaseRates: []string{}}
	j.parts.Grades = o.Grades
	return j, nil
}

// report tells of progress, and returns an error once the job is cancelled.
func (j *job) report(step string, done float64) error {
	j.doing, j.done = step, done
	if j.Progress != nil {
		j.Progress(step, done)
	}
	return j.ctx.Err()
}
