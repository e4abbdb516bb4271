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
	// floodFactor is how many times its budget a model's alerts may run to.
	floodFactor = 3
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
	// Rate is of the model's alerts per 100 patient-days, to set beside its Budget.
	Rate   float64 `json:"alerts_per_100_patient_days"`
	Budget float64 `json:"budget"`
	// PagingOutcomes are the named outcomes whose alerts may page, whether or not that of deterioration may.
	PagingOutcomes []string `json:"paging_outcomes,omitempty"`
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
	v := Verdict{Reasons: []string{}, Inputs: drifts(card, e), Budget: card.Thresholds.Budget}
	var flood string
	v.Rate, flood = flooding(alerts.Risk, card.Thresholds, e)
	drift := drifted(card, v.Inputs)
	if drift == "" {
		v.PagingOutcomes = pagingOutcomes(card, e)
	}
	for _, reason := range []string{Gate(card), drift, flood} {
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

// flooding takes the present census to have held for the whole span. It counts only
// alerts that reach the model's own threshold, whatever a ward has set.
func flooding(rule alerts.Rule, thresholds forecast.Thresholds, e Evidence) (rate float64, reason string) {
	raised, days := 0.0, float64(len(e.Stays))*e.span().Hours()/24
	for _, a := range e.Alerts {
		if a.Rule == rule && a.Model == e.Model && a.Score >= thresholds.Warning &&
			a.Muted != alerts.MutedHistory && e.Now.Sub(a.Opened) <= Window {
			raised++
		}
	}
	if len(e.Stays) < fewestStays || thresholds.Budget == 0 {
		return 0, ""
	}
	rate = 100 * raised / days
	if allowed := (distuv.Poisson{Lambda: e.limit(floodFactor) * thresholds.Budget * days / 100}); allowed.Survival(raised-1) >= chance {
		return rate, ""
	}
	return rate, fmt.Sprintf("it raised %.1f alerts per 100 patient-days, against a budget of %g", rate, thresholds.Budget)
}

// Announcement returns the condition that tells people of a model in shadow, and of its return.
func (v Verdict) Announcement() alerts.Condition {
	return alerts.Condition{
		Rule: alerts.Shadow, Priority: alerts.Medium, Active: v.Shadow,
		Summary: "The model pages nobody, because " + strings.Join(v.Reasons, "; and "),
		Advice:  "NEWS2 and the other rules still page. See the Model page; mend the feed, or load or roll back a model.",
	}
}
