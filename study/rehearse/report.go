package rehearse

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/oversight"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/metrics"
)

// news2WithICU names the row that lets NEWS2 be compared with a model where, by default, it does not alert.
const news2WithICU = "news2_with_icu"

// A Report is the result of a rehearsal. A deterioration is a death, or a move
// from ward to intensive care.
type Report struct {
	Stays          int           `json:"stays"`
	PatientDays    float64       `json:"patient_days"` // from admission to discharge
	Deteriorations int           `json:"deteriorations"`
	Counted        []string      `json:"counted_outcomes,omitempty"` // that the model counts as deterioration too
	Horizon        clinical.Span `json:"horizon"`
	// Threshold is the model's on a ward that has none of its own.
	Threshold float64 `json:"threshold,omitzero"`
	Budget    float64 `json:"budget,omitzero"`
	// Shadow is why the live service would not let this model page, if it would not.
	Shadow   string    `json:"shadow,omitempty"`
	Rows     []Row     `json:"rules"`
	Snapshot *Snapshot `json:"snapshot,omitempty"` // nil without a model
}

// A Row scores the pages of one rule, or of all.
type Row struct {
	Rule string `json:"rule"`
	// Events counts what its pages should warn of: the outcome of an outcome's rule, and otherwise deteriorations.
	Events int     `json:"events"`
	Pages  int     `json:"pages"`
	Rate   float64 `json:"pages_per_100_patient_days"`
	// Sensitivity is the share of deteriorations with a page in the horizon before.
	Sensitivity metrics.Estimate `json:"sensitivity"`
	// UnderAlert also counts those whose alert had paged earlier and still stood.
	UnderAlert metrics.Estimate `json:"under_alert"`
	// Precision is the share of pages with a deterioration in the horizon after.
	Precision metrics.Estimate `json:"precision"`
	// Lead is the median of the hours from the first such page to the deterioration.
	Lead metrics.Estimate `json:"lead_hours"`
}

func newReport(charts []*clinical.Chart, o Options) (*Report, error) {
	r := &Report{Stays: len(charts), Horizon: clinical.Span(o.Horizon)}
	if o.Model != nil {
		r.Counted = o.Model.Card.Deterioration
	}
	for _, chart := range charts {
		r.PatientDays += days(chart)
		r.Deteriorations += len(chart.Deteriorations(r.Counted...))
	}
	switch {
	case r.PatientDays == 0:
		return nil, errors.New("there is nothing to rehearse: no stay has an admission and a later event")
	case o.Horizon <= 0:
		return nil, errors.New("the horizon must be longer than 0")
	case !(o.Budget >= 0):
		return nil, errors.New("the budget must be a positive number of pages per 100 patient-days")
	case o.Budget > 0 && o.Model == nil:
		return nil, errors.New("a budget sets a model's threshold, so it needs a model")
	case o.Model != nil:
		r.Threshold, r.Shadow = cmp.Or(o.Rules.Default.Risk.Threshold, o.Model.Card.Thresholds.Warning), oversight.Gate(o.Model.Card)
	}
	return r, nil
}

// A tally adds up a Row.
type tally struct {
	horizon                          time.Duration
	pages, judged, right, underAlert float64
	events                           int
	leads                            []float64
}

// add scores some rules' pages as warnings of deterioration.
func (r *Report) add(name string, stays []played, rules ...alerts.Rule) {
	r.score(name, stays, rules, func(c *clinical.Chart) []time.Time { return c.Deteriorations(r.Counted...) })
}

// addOutcome scores the pages of an outcome's rule as warnings of that outcome.
func (r *Report) addOutcome(outcome string, stays []played) {
	rule := alerts.OutcomeRule(outcome)
	r.score(string(rule), stays, []alerts.Rule{rule}, func(c *clinical.Chart) []time.Time { return c.Happened(outcome).Times() })
}

func (r *Report) score(name string, stays []played, rules []alerts.Rule, events func(*clinical.Chart) []time.Time) {
	t := tally{horizon: r.Horizon.Duration()}
	for _, stay := range stays {
		t.count(stay.chart, events(stay.chart), slices.DeleteFunc(slices.Clone(stay.notices), func(n notice) bool { return !slices.Contains(rules, n.rule) }))
	}
	lead := math.NaN()
	slices.Sort(t.leads)
	if len(t.leads) > 0 {
		lead = (t.leads[(len(t.leads)-1)/2] + t.leads[len(t.leads)/2]) / 2
	}
	all := float64(t.events)
	r.Rows = append(r.Rows, Row{
		Rule: name, Events: t.events, Pages: int(t.pages), Rate: 100 * t.pages / r.PatientDays,
		Sensitivity: metrics.Wilson(float64(len(t.leads)), all), UnderAlert: metrics.Wilson(t.underAlert, all),
		Precision: metrics.Wilson(t.right, t.judged), Lead: metrics.Exactly(lead),
	})
}

// warns is strict about order: a page at the moment of a move to intensive care is too late.
func (t *tally) warns(n notice, at time.Time) bool {
	return n.page && n.time.Before(at) && at.Sub(n.time) <= t.horizon
}

func (t *tally) count(chart *clinical.Chart, outcomes []time.Time, notices []notice) {
	t.events += len(outcomes)
	for _, n := range notices {
		if !n.page {
			continue
		}
		t.pages++
		// While the stay is open, what follows its last pages is not yet known.
		if chart.Open() && chart.Last().Sub(n.time) < t.horizon {
			continue
		}
		t.judged++
		if slices.ContainsFunc(outcomes, func(at time.Time) bool { return t.warns(n, at) }) {
			t.right++
		}
	}
	for _, at := range outcomes {
		first := slices.IndexFunc(notices, func(n notice) bool { return t.warns(n, at) })
		if first >= 0 {
			t.leads = append(t.leads, at.Sub(notices[first].time).Hours())
		}
		if first >= 0 || standing(notices, at) {
			t.underAlert++
		}
	}
}

// standing reports whether an alert had paged, and was not resolved, just before a moment.
func standing(notices []notice, at time.Time) bool {
	paged := map[alerts.Rule]bool{}
	for _, n := range notices {
		if n.time.Before(at) && n.page {
			paged[n.rule] = true
		} else if n.time.Before(at) && n.resolved {
			delete(paged, n.rule)
		}
	}
	return len(paged) > 0
}

// WriteText prints the report as a table, with 95% intervals.
func (r *Report) WriteText(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%d stays, %.0f patient-days, %d deteriorations (%s)\n\n",
		r.Stays, r.PatientDays, r.Deteriorations, strings.Join(append([]string{"deaths, and moves from ward to intensive care"}, r.Counted...), "; "))
	fmt.Fprintln(w, "RULE\tPAGES\tPER 100 PATIENT-DAYS\tSENSITIVITY\tUNDER ALERT\tPRECISION\tLEAD, HOURS")
	for _, row := range r.Rows {
		fmt.Fprintf(w, "%s\t%d\t%.1f\t%s\t%s\t%s\t%s\n", row.Rule, row.Pages, row.Rate,
			row.Sensitivity.Text(2), row.UnderAlert.Text(2), row.Precision.Text(2), row.Lead.Text(1))
	}
	fmt.Fprintf(w, "\nA page is right if a deterioration follows within %s. Under alert adds those whose alert had paged earlier and still stood.\n", r.Horizon)
	if slices.ContainsFunc(r.Rows, func(row Row) bool { return row.Rule == news2WithICU }) {
		fmt.Fprintf(w, "NEWS2 is excluded in intensive care; %s lifts that for comparison, and is not part of all.\n", news2WithICU)
	}
	for _, row := range r.Rows {
		if outcome := alerts.Rule(row.Rule).Outcome(); outcome != "" {
			fmt.Fprintf(w, "%s is scored on the %d events of %s. It is part of all only if alerts.outcomes switches it on.\n", row.Rule, row.Events, outcome)
		}
	}
	if r.Shadow != "" {
		fmt.Fprintf(w, "The service would run this model in shadow: %s.\n", r.Shadow)
	}
	if r.Budget > 0 {
		fmt.Fprintf(w, "For %g pages per 100 patient-days, set alerts.risk.threshold: %g\n", r.Budget, r.Threshold)
	} else if r.Threshold > 0 {
		fmt.Fprintf(w, "The model's threshold is %g.\n", r.Threshold)
	}
	if r.Snapshot != nil {
		r.Snapshot.writeText(w)
	}
	return w.Flush()
}
