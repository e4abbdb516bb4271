// Package oversight decides whether a model has the right to page, and keeps its
// live scorecard. It is pure: the service gathers the evidence, and acts on the verdict.
package oversight

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

// Window is how far back the evidence reaches.
const Window = clinical.Week

const (
	// FloodFactor is how many times its budget a model's alerts may run to.
	FloodFactor = 3
	// leniency scales each limit for a model that is in shadow, so that it does not go in and out.
	leniency = 0.75
	// chance is how unlikely a finding must be under the limit to count.
	chance = 0.001
)

// Evidence is what the hospital looks like at present.
type Evidence struct {
	Now   time.Time
	Model string // the id of the model in use
	// Drifted says that the last verdict was shadow.
	Drifted bool
	Proof   *Proof         // nil unless the model was promoted on this hospital's outcomes
	Stays   []Stay         // every open one
	Alerts  []alerts.Alert // at least the model's alerts opened within Window
	// Since, if not zero, is when the record of alerts begins.
	Since time.Time
}

// A Stay is an open stay, with the latest reading of each variable where that is a number.
type Stay struct {
	Admitted time.Time
	Latest   map[string]float64
}

// StayOf returns the evidence in a chart.
func StayOf(chart *clinical.Chart) Stay {
	stay := Stay{chart.Admitted(), map[string]float64{}}
	for code, series := range chart.Observations() {
		if x, ok := series.At(series.Len() - 1).Value.Float(); ok {
			stay.Latest[code] = x
		}
	}
	return stay
}

// A Verdict says whether a model must run in shadow, and what that rests on.
type Verdict struct {
	Shadow  bool     `json:"shadow"`
	Reasons []string `json:"reasons"`
	Inputs  []Drift  `json:"inputs"`
	AlertRate
	// PagingOutcomes are the named outcomes whose alerts may page, whether or not that of deterioration may.
	PagingOutcomes []string `json:"paging_outcomes,omitempty"`
}

// AlertRate sets a model's alerts of the last week beside its budget.
type AlertRate struct {
	// Rate is of the Alerts per 100 patient-days of the present Patients. It is nil if they are too few.
	Rate     *float64 `json:"alerts_per_100_patient_days"`
	Alerts   int      `json:"alerts"`
	Patients int      `json:"patients"`
	// Limit is the most that the Rate may be: a multiple of the Budget.
	Budget     float64 `json:"budget"`
	Limit      float64 `json:"alert_limit"`
	RateStatus Status  `json:"alert_status"`
}

// A Proof records that a model's live forecasts passed the gate. It stands in for the validation on its card.
type Proof struct {
	Time time.Time `json:"time"`
	// Differences are those that its inputs had then from its training data. They are not held against it.
	Differences []string `json:"differences,omitempty"`
}

// NewProof returns the proof for a model that passes now, among these patients.
func NewProof(card forecast.Card, stays []Stay, now time.Time) *Proof {
	proof := &Proof{Time: now}
	for _, d := range drifts(card, Evidence{Now: now, Stays: stays, Drifted: true}) {
		if d.Finding != "" {
			proof.Differences = append(proof.Differences, d.difference())
		}
	}
	return proof
}

// Gate returns why a model may never page, or "" if it validated.
func Gate(card forecast.Card) string {
	switch {
	case !card.Validation.Passed:
		return "it did not validate: " + strings.TrimSuffix(cmp.Or(card.Validation.Reason, "its card gives no reason"), ".")
	case slices.Contains(card.BaseRates, "p_deteriorate_24h"):
		return "it had too few deteriorations to learn from"
	}
	return ""
}

// Judge weighs the evidence. Too little of it is never held against a model.
func Judge(card forecast.Card, e Evidence) Verdict {
	v := Verdict{Reasons: []string{}, Inputs: drifts(card, e), AlertRate: rateOf(alerts.Risk, card.Thresholds, e)}
	unfit, known := Gate(card), []string(nil)
	if e.Proof != nil {
		unfit, known = "", e.Proof.Differences
	}
	drift := drifted(card, v.Inputs, known)
	if drift == "" {
		v.PagingOutcomes = pagingOutcomes(card, e)
	}
	for _, reason := range []string{unfit, drift, v.flood()} {
		if reason != "" {
			v.Shadow, v.Reasons = true, append(v.Reasons, reason)
		}
	}
	return v
}

func (e Evidence) limit(usual float64) float64 {
	if e.Drifted {
		return leniency * usual
	}
	return usual
}

// span is how much of Window the alerts cover. It is at least a day, as alerts come in bursts with the ward's rounds.
func (e Evidence) span() time.Duration { return min(max(e.Now.Sub(e.Since), clinical.Day), Window) }

// rateOf takes the present census to have held for the whole span. It counts only
// alerts that reach the model's own threshold, whatever a ward has set.
func rateOf(rule alerts.Rule, thresholds forecast.Thresholds, e Evidence) AlertRate {
	raised, days := 0.0, float64(len(e.Stays))*e.span().Hours()/24
	for _, a := range e.Alerts {
		if a.Rule == rule && a.Model == e.Model && a.Score >= thresholds.Warning &&
			a.Muted != alerts.MutedHistory && e.Now.Sub(a.Opened) <= Window {
			raised++
		}
	}
	r := AlertRate{Alerts: int(raised), Patients: len(e.Stays), Budget: thresholds.Budget, Limit: e.limit(FloodFactor) * thresholds.Budget, RateStatus: TooFew}
	if r.Patients >= FewestStays && r.Budget > 0 {
		r.Rate = new(100 * raised / days)
		r.RateStatus = statusOf(true, *r.Rate > r.Limit, distuv.Poisson{Lambda: r.Limit * days / 100}.Survival(raised-1) < chance)
	}
	return r
}

// flood gives a reason for shadow if the rate is surely over its limit.
func (r AlertRate) flood() string {
	if r.RateStatus != Over {
		return ""
	}
	return fmt.Sprintf("it raised %.1f alerts per 100 patient-days, against a budget of %g", *r.Rate, r.Budget)
}

// Announcement returns the condition that tells people of a model in shadow, and of its return.
func (v Verdict) Announcement() alerts.Condition {
	return alerts.Condition{
		Rule: alerts.Shadow, Priority: alerts.Medium, Active: v.Shadow,
		Summary: "The model pages nobody, because " + strings.Join(v.Reasons, "; and "),
		Advice:  "NEWS2 and the other rules still page. See the Model page; mend the feed, or load or roll back a model.",
	}
}
