package evaluate

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/metrics"
)

// Report is how well forecasts came true. It names no patient.
type Report struct {
	Version int    `json:"version"`
	Model   string `json:"model,omitempty"` // the id of a model that was scored on held-out stays
	Folds   int    `json:"folds,omitempty"` // of a cross-validation
	Stage   string `json:"stage"`
	// SawTraining is set if the stays seem to include those that the model was trained on.
	SawTraining bool     `json:"saw_training,omitempty"`
	BaseRates   []string `json:"base_rates,omitempty"` // forecasts that had too few outcomes to learn from

	Stays     int             `json:"stays"`
	Open      int             `json:"open"` // stays with no discharge, scored only as far as they were followed
	Landmarks []clinical.Span `json:"landmarks"`
	Draws     int             `json:"bootstrap_draws"`

	// Groups are all forecasts, and then those of each week, level of care, ward, age and sex.
	Groups []Group `json:"groups"`

	// Units are those in which the text and the web page give indicators. The JSON keeps the catalogue's.
	Units clinical.Units `json:"-"`

	// Verdicts say whether the forecasts of deterioration, and of each outcome, may page.
	Verdicts []Verdict `json:"verdicts"`

	cases []*instance
	kinds []kind
}

// Group scores some of the forecasts. A part with no known outcomes is absent.
type Group struct {
	By        string `json:"by"` // all, week, level, ward, age or sex
	Name      string `json:"name"`
	Patients  int    `json:"patients"`
	Forecasts int    `json:"forecasts"`

	Events map[string]*Event `json:"events"` // by the forecast's name, such as p_death
	Stay   *Stay             `json:"stay,omitempty"`
	// Drugs and Indicators begin with the mean over them all, which has no code.
	Drugs      []Drug      `json:"drugs,omitempty"`
	Indicators []Indicator `json:"indicators,omitempty"`
}

// Event scores the chances given to one event. Accuracy and F1 take a chance of
// a half or more as a call.
type Event struct {
	Forecasts int     `json:"forecasts"`
	Positives int     `json:"positives"` // forecasts that the event followed
	Stays     int     `json:"stays"`     // in which it did
	Expected  float64 `json:"expected"`  // the sum of the chances

	AUROC    metrics.Estimate `json:"auroc"`
	AUPRC    metrics.Estimate `json:"auprc"`
	Brier    metrics.Estimate `json:"brier"`
	Accuracy metrics.Estimate `json:"accuracy"`
	F1       metrics.Estimate `json:"f1"`
	Slope    metrics.Estimate `json:"calibration_slope"`

	ROC         []metrics.Operating `json:"roc"`
	Calibration []metrics.Bin       `json:"calibration_curve"`
	NEWS2       *Rival              `json:"news2,omitempty"`
}

// Rival sets NEWS2 beside the model, on the forecasts for which it could be scored.
type Rival struct {
	Forecasts  int                 `json:"forecasts"`
	Positives  int                 `json:"positives"`
	Stays      int                 `json:"stays"`
	AUROC      metrics.Estimate    `json:"auroc"`
	AUPRC      metrics.Estimate    `json:"auprc"`
	ModelAUROC metrics.Estimate    `json:"model_auroc"`
	ModelAUPRC metrics.Estimate    `json:"model_auprc"`
	Lead       metrics.Estimate    `json:"model_auroc_lead"`
	ROC        []metrics.Operating `json:"roc"`
	ModelROC   []metrics.Operating `json:"model_roc"`
}

// Stay scores the forecasts of the days until a stay ends.
type Stay struct {
	Forecasts int              `json:"forecasts"`
	MAE       metrics.Estimate `json:"mae_days"`
	// ConstantMAE is that of the best single guess, in hindsight, for the whole group.
	ConstantMAE metrics.Estimate `json:"constant_mae_days"`
	Cover80     metrics.Estimate `json:"cover_80"`
	Width80     metrics.Estimate `json:"width_80_days"`
}

// Drug scores the chances of a drug in the next week. "No change" expects it if
// it was given in the last 24 hours.
type Drug struct {
	Code          string           `json:"code,omitempty"`
	Forecasts     int              `json:"forecasts"`
	Brier         metrics.Estimate `json:"brier"`
	NoChangeBrier metrics.Estimate `json:"no_change_brier"`
	F1            metrics.Estimate `json:"f1"`
	NoChangeF1    metrics.Estimate `json:"no_change_f1"`
}

// Indicator scores the forecasts of a variable's mean in the next slice. "No
// change" expects its latest reading.
type Indicator struct {
	Code        string           `json:"code,omitempty"`
	Forecasts   int              `json:"forecasts"`
	MAE         metrics.Estimate `json:"mae"`
	NoChangeMAE metrics.Estimate `json:"no_change_mae"`
	Ratio       metrics.Estimate `json:"mae_ratio"` // under 1 where the forecast is the better
	Cover80     metrics.Estimate `json:"cover_80"`
}

// newReport describes the stays. It is apart from score so that the charts' memory is free by then.
func newReport(charts []*clinical.Chart, o Options) *Report {
	r := &Report{Version: 1, Stays: len(charts), Landmarks: o.Landmarks, Draws: o.Draws}
	for _, chart := range charts {
		_, ended := chart.Ended()
		r.Open += int(truth(!ended))
	}
	return r
}

// score takes one group at a time, as each makes its own sums. The bootstrap uses the other cores.
func (r *Report) score(ctx context.Context, cases []*instance, o Options) error {
	if len(cases) == 0 {
		return ErrNoCases
	}
	r.cases, r.kinds = cases, kindsOf(cases)
	parts := slices.Concat([]part{{"all", "All", cases}}, byWeek(cases), byLevel(cases), byWard(cases), byAge(cases), bySex(cases))
	parts = slices.DeleteFunc(parts, func(p part) bool { return len(p.cases) == 0 })
	done, all := 0, 0
	for _, p := range parts {
		all += len(p.cases)
	}
	for _, p := range parts {
		if err := ctx.Err(); err != nil {
			return err
		}
		o.Progress("scoring", float64(done)/float64(all))
		r.Groups = append(r.Groups, scorer{o.Draws, o.Seed, r.kinds}.group(p))
		done += len(p.cases)
	}
	return nil
}

// part is the cases of a group.
type part struct {
	by, name string
	cases    []*instance
}

func weekName(week int) string { return fmt.Sprint("Week ", week+1) }

func byWeek(cases []*instance) []part {
	weeks := map[int][]*instance{}
	for _, c := range cases {
		weeks[c.week] = append(weeks[c.week], c)
	}
	var parts []part
	for _, week := range slices.Sorted(maps.Keys(weeks)) {
		parts = append(parts, part{"week", weekName(week), weeks[week]})
	}
	return parts
}

func byLevel(cases []*instance) []part {
	return []part{
		{"level", "On a ward", filter(cases, func(c *instance) bool { return c.Level != clinical.ICU })},
		{"level", "In intensive care", filter(cases, func(c *instance) bool { return c.Level == clinical.ICU })},
	}
}

func byWard(cases []*instance) []part {
	wards := map[string][]*instance{}
	for _, c := range cases {
		wards[c.ward] = append(wards[c.ward], c)
	}
	var parts []part
	for _, ward := range slices.Sorted(maps.Keys(wards)) {
		parts = append(parts, part{"ward", "Ward " + ward, wards[ward]})
	}
	return parts
}

func byAge(cases []*instance) []part {
	return []part{
		{"age", "Under 50", filter(cases, func(c *instance) bool { return c.Age < 50 })},
		{"age", "50 to 64", filter(cases, func(c *instance) bool { return c.Age >= 50 && c.Age < 65 })},
		{"age", "65 to 79", filter(cases, func(c *instance) bool { return c.Age >= 65 && c.Age < 80 })},
		{"age", "80 and over", filter(cases, func(c *instance) bool { return c.Age >= 80 })},
	}
}

func bySex(cases []*instance) []part {
	return []part{
		{"sex", "Female", filter(cases, func(c *instance) bool { return c.Sex == "female" })},
		{"sex", "Male", filter(cases, func(c *instance) bool { return c.Sex == "male" })},
	}
}
