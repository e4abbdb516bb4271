// Package evaluate measures forecasts against what then happened.
//
// Each stay is forecast at a few landmarks, set times after its admission, by
// the same code that runs live. The forecasts are scored together, by week of
// the stay, level of care, ward, age and sex, with intervals from resampling whole patients.
// [HeldOut] and [CrossValidate] give that [Report] for one kind of model, and
// [Compare] sets the kinds side by side.
package evaluate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/train"
	"github.com/wardcast/wardcast/internal/learn"
)

// Limits on the options.
const (
	MaxLandmarks = 400
	MaxDraws     = 10_000
	MaxFolds     = 100
)

// Options adjusts an evaluation. A zero takes the default.
type Options struct {
	// Landmarks are the times after admission at which stays are forecast: by
	// default days 1, 2, 4 and 7, and then twice a week up to day 28.
	Landmarks []clinical.Span
	Draws     int // of the bootstrap; 400
	Folds     int // of cross-validation; 5
	Seed      uint64
	// Progress, if set, is told the current step and the share that is done of it or, for a fold, of all folds.
	Progress func(step string, done float64)
}

func (o *Options) settle() error {
	o.Draws, o.Folds = cmp.Or(o.Draws, 400), cmp.Or(o.Folds, 5)
	o.Landmarks = slices.Compact(slices.Sorted(slices.Values(o.Landmarks)))
	if len(o.Landmarks) == 0 {
		for _, days := range []time.Duration{1, 2, 4, 7, 10, 14, 17, 21, 24, 28} {
			o.Landmarks = append(o.Landmarks, clinical.Span(days*clinical.Day))
		}
	}
	if o.Progress == nil {
		o.Progress = func(string, float64) {}
	}
	switch {
	case len(o.Landmarks) > MaxLandmarks:
		return fmt.Errorf("%d landmarks are too many: the most is %d", len(o.Landmarks), MaxLandmarks)
	case o.Draws < 40 || o.Draws > MaxDraws:
		return fmt.Errorf("the bootstrap takes 40 to %d draws, not %d", MaxDraws, o.Draws)
	case o.Folds < 2 || o.Folds > MaxFolds:
		return fmt.Errorf("cross-validation takes 2 to %d folds, not %d", MaxFolds, o.Folds)
	}
	return nil
}

// ErrNoCases means that there was nothing to score.
var ErrNoCases = errors.New("no stay is still open at any of the times after admission that are scored")

// HeldOut scores a model on charts that it was not trained on.
func HeldOut(ctx context.Context, model *forecast.Model, charts []*clinical.Chart, o Options) (*Report, error) {
	if err := o.settle(); err != nil {
		return nil, err
	}
	report, trial := newReport(charts, o), trial{}
	report.Model, report.Stage, report.BaseRates = model.ID(), model.Card.Stage, model.Card.BaseRates
	trained := model.Card.Data
	report.SawTraining = len(charts) >= trained.Stays &&
		slices.ContainsFunc(charts, func(c *clinical.Chart) bool { return c.Admitted().Equal(trained.From) }) &&
		slices.ContainsFunc(charts, func(c *clinical.Chart) bool { return c.Followed().Equal(trained.To) })
	cases, err := forecastAll(ctx, charts, o.Landmarks, subjectOf(model), trial, func(done float64) { o.Progress("forecasting", done) })
	if err != nil {
		return nil, err
	}
	if err := report.score(ctx, cases, o); err != nil {
		return nil, err
	}
	report.Verdicts = trial.verdicts(o.Seed, model.ReadsMeasurements())
	return report, nil
}

// forecastAll returns the cases at the landmarks, and adds those of every day to a trial.
func forecastAll(ctx context.Context, charts []*clinical.Chart, landmarks []clinical.Span, model subject, t trial, progress func(done float64)) (cases []*instance, err error) {
	const batch = 1000 // stays whose whole forecasts for every day are held at once
	for first := 0; first < len(charts); first += batch {
		progress(float64(first) / float64(len(charts)))
		some := charts[first:min(first+batch, len(charts))]
		more, err := collect(ctx, some, landmarks, model, withIndicators)
		if err != nil {
			return nil, err
		}
		if err := t.add(ctx, some, model); err != nil {
			return nil, err
		}
		cases = append(cases, more...)
	}
	return cases, nil
}

// CrossValidate trains a model for each fold of the patients, and scores every
// stay by the model that did not see its patient.
func CrossValidate(ctx context.Context, charts []*clinical.Chart, training train.Options, o Options) (*Report, error) {
	if err := o.settle(); err != nil {
		return nil, err
	}
	splits, err := crossSplits(charts, o)
	if err != nil {
		return nil, err
	}
	training.Unvalidated = true
	var cases []*instance
	var baseRates []string
	report, trial, readsMeasurements := newReport(charts, o), trial{}, true
	for i, s := range splits {
		step := fmt.Sprintf("fold %d of %d", i+1, len(splits))
		training.Progress = func(_ string, done float64) { o.Progress(step, (float64(i)+done)/float64(len(splits))) }
		model, err := train.Fit(ctx, s.fit, training)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", step, err)
		}
		more, err := forecastAll(ctx, s.held, o.Landmarks, subjectOf(model), trial, func(float64) { training.Progress("", 1) })
		if err != nil {
			return nil, err
		}
		cases, baseRates = append(cases, more...), append(baseRates, model.Card.BaseRates...)
		readsMeasurements = readsMeasurements && model.ReadsMeasurements()
	}
	if err := report.score(ctx, cases, o); err != nil {
		return nil, err
	}
	report.Verdicts = trial.verdicts(o.Seed, readsMeasurements)
	slices.Sort(baseRates)
	report.Folds, report.Stage, report.BaseRates = o.Folds, string(cmp.Or(training.Stage, train.Hybrid)), slices.Compact(baseRates)
	return report, nil
}

// split is charts to learn from, and others to score.
type split struct{ fit, held []*clinical.Chart }

// crossSplits keeps each patient in one fold, and spreads the deaths evenly.
func crossSplits(charts []*clinical.Chart, o Options) ([]split, error) {
	patients, died := make([]string, len(charts)), make([]float64, len(charts))
	for i, chart := range charts {
		_, outcome, _ := chart.Discharged()
		patients[i], died[i] = chart.Patient, truth(outcome == clinical.Died)
	}
	folds := learn.GroupFolds(patients, died, o.Folds, o.Seed)
	if folds.Count < o.Folds {
		return nil, fmt.Errorf("%d folds need at least as many patients", o.Folds)
	}
	splits := make([]split, folds.Count)
	for fold := range splits {
		for i, chart := range charts {
			if s := &splits[fold]; folds.Of[i] == fold {
				s.held = append(s.held, chart)
			} else {
				s.fit = append(s.fit, chart)
			}
		}
	}
	return splits, nil
}
