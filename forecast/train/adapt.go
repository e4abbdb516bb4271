package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/gate"
	"github.com/wardcast/wardcast/forecast/internal/inputs"
	"github.com/wardcast/wardcast/forecast/internal/score"
)

// ErrNotAdaptable is returned for a model that cannot be adapted to the stays, however many they are.
var ErrNotAdaptable = errors.New("the model cannot be adapted")

// burdenEvents is how many deteriorations take half of the local scores from the burden.
// That share stands in for the priors, of which the first model's stays left little.
const burdenEvents = 20

// adapt is Fit for a job that starts from a first model. It learns all that the
// stays alone would teach, on the first model's layout, and mixes each part with the first model's.
func adapt(ctx context.Context, charts []*clinical.Chart, o Options) (*forecast.Model, error) {
	o, err := o.inherit()
	if err != nil {
		return nil, err
	}
	from := o.From
	kept, replaced := keptLayers(from.Parts(), charts)
	if replaced {
		o.From = nil
		return Fit(ctx, charts, o)
	}
	unseen := unseenBy(kept.Seen, charts)
	seenAll := len(unseen) < min(len(charts), leastStays)
	if !seenAll {
		charts = unseen
	}
	j, err := newAdapting(ctx, charts, o, kept)
	if err != nil {
		return nil, err
	}
	j.burdenShare = burdenEvents / (burdenEvents + float64(j.count(deteriorated)))
	j.card.From, j.card.Sources = from.ID(), from.Card.Sources
	return j.run([]step{
		{"choosing variables", 0, j.widenInputs},
		{"sampling moments", 0.05, j.sampleMoments},
		{"searching learners", searchFrom, j.fitScores},
		{"fitting the course of a stay", searchTo, j.adaptFuture},
		{"fitting drug nodes", 0.87, j.fitDemand},
		{"correcting rollouts", 0.9, j.fitIndicators},
		{"validating", 0.93, func() error { return j.validateAdapted(seenAll) }},
	})
}

// inherit takes from the first model what the options leave unset, and refuses those that would change its layout.
func (o Options) inherit() (Options, error) {
	from := o.From
	switch {
	case from.Parts().Scores != nil:
		return o, fmt.Errorf("%w: it is of format 1, whose risks can fall as a reading worsens; adapt the starter, or train anew", ErrNotAdaptable)
	case Stage(from.Card.Stage) == Static:
		return o, fmt.Errorf("%w: its network is static", ErrNotAdaptable)
	case o.Slice != 0 && o.Slice != from.Slice:
		return o, fmt.Errorf("an adapted model keeps the first model's slice of %v", clinical.Span(from.Slice))
	case len(o.Variables)+len(o.Required)+len(o.Forbidden) > 0 || o.Stage != "" && o.Stage != Hybrid:
		return o, errors.New("an adapted model keeps the first model's variables and network, so it takes no panel, stage or arcs")
	}
	o.Slice, o.Grades = from.Slice, cmp.Or(o.Grades, from.Parts().Grades)
	if len(o.Deterioration) == 0 {
		o.Deterioration = from.Card.Deterioration
	}
	return o, nil
}

// newAdapting is newJob for the outcomes that the first model has a score for, and those of the charts.
func newAdapting(ctx context.Context, charts []*clinical.Chart, o Options, kept forecast.Parts) (*job, error) {
	local, err := outcomesOf(charts, without(o.Deterioration, o.From.Card.Deterioration))
	if err != nil {
		return nil, err
	}
	outcomes := slices.DeleteFunc(slices.Clone(o.From.Outcomes()), func(name string) bool {
		return !hasHead(kept.Scorers, score.Names([]string{name})[score.FirstOutcome])
	})
	outcomes = append(outcomes, atMost(without(local, outcomes), 2*maxOutcomes-len(outcomes))...)
	j, err := newJob(ctx, charts, o, slices.Sorted(slices.Values(outcomes)))
	if err != nil {
		return nil, err
	}
	j.first = first{Parts: kept, learnt: map[score.Target]bool{}}
	for t, name := range score.Names(j.outcomes) {
		j.first.learnt[score.Target(t)] = hasHead(kept.Scorers, name)
	}
	return j, nil
}

// widenInputs adds to the first model's layout what the stays hold besides, up to twice a new model's limits.
func (j *job) widenInputs() error {
	if err := j.chooseInputs(); err != nil {
		return err
	}
	old, local := j.first.Inputs, j.layout
	var added []inputs.Variable
	for _, v := range local.Variables {
		if err := j.checkAlike(&v); err != nil {
			return err
		}
		if old.Find(v.Code) < 0 {
			v.Forgetting = j.forgetting(usuallyKept)
			added = append(added, v)
		}
	}
	wide, to, err := old.Widen(atMost(added, 2*maxVariables-len(old.Variables)),
		atMost(without(local.Wards, old.Wards), 2*maxWards-len(old.Wards)), atMost(without(local.Drugs, old.Drugs), 2*maxDrugs-len(old.Drugs)))
	if err != nil {
		return err
	}
	j.layout, j.parts.Inputs = wide, wide
	j.card.Inputs = slices.DeleteFunc(j.card.Inputs, func(in forecast.Input) bool { return wide.Find(in.Code) < 0 })
	return j.first.move(wide, to, j.outcomes)
}

// checkAlike refuses a local variable that the first model would misread.
func (j *job) checkAlike(v *inputs.Variable) error {
	old := j.first.Inputs
	var alike bool
	if i := old.Find(v.Code); i >= 0 {
		known := &old.Variables[i]
		alike = (len(known.Words) > 0) == (len(v.Words) > 0) && (known.Unit == v.Unit || known.Unit == "" || v.Unit == "")
	} else {
		alike = !slices.ContainsFunc(old.Signs(), func(s inputs.Sign) bool { return s.Code == v.Code && !j.suits(s.Sign) })
	}
	if !alike {
		return fmt.Errorf("%w: the stays hold %s in another unit, or as another type of value, than it reads", ErrNotAdaptable, v.Code)
	}
	return nil
}

// validateAdapted is validate, mended where the first model knows more than the local stays.
func (j *job) validateAdapted(seenAll bool) error {
	if err := j.validate(); err != nil {
		return err
	}
	card, from := &j.card, j.From
	for key, strongest := range card.Predictors {
		card.Predictors[key] = append(strongest, atMost(without(from.Card.Predictors[key], strongest), len(from.Card.Predictors[key])-len(strongest))...)
	}
	var learnt []string
	for _, drug := range from.Drugs() {
		learnt = append(learnt, forecast.DrugPrefix+drug)
	}
	if len(j.first.Future.Escalate) > 0 {
		learnt = append(learnt, "p_icu")
	}
	card.BaseRates = without(card.BaseRates, without(learnt, from.Card.BaseRates))

	measured := slices.ContainsFunc(card.Inputs, func(in forecast.Input) bool { return !j.layout.Variables[j.layout.Find(in.Code)].Steady })
	require := func(passed bool, reason string) (bool, string) {
		if seenAll {
			return false, "the model that it was adapted from had already learnt from these stays, so they cannot check it"
		}
		verdict := gate.Verdict{Passed: passed, Reason: reason}
		verdict.Require(measured)
		return verdict.Passed, verdict.Reason
	}
	card.Validation.Passed, card.Validation.Reason = require(card.Validation.Passed, card.Validation.Reason)
	for i, o := range card.Outcomes {
		card.Outcomes[i].Passed, card.Outcomes[i].Reason = require(o.Passed, o.Reason)
	}
	return nil
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}

func atMost[T any](list []T, n int) []T { return list[:min(len(list), max(n, 0))] }
