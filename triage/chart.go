package triage

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/triage/madrid"
	"github.com/wardcast/wardcast/triage/table"
)

// AdmissionWindow is how long after an admission its findings may be charted.
const AdmissionWindow = clinical.Day

// Charted is what a chart says of a patient's admission, and of what has come of it.
type Charted struct {
	Findings Findings `json:"-"`
	// Until ends the admission's window, or is the present if that is sooner.
	Until time.Time `json:"until"`
	// Times says when each finding was charted.
	Times map[string]time.Time `json:"times"`
	// RuledOut lists, by outcome, the states that the stay has since made impossible.
	RuledOut map[string][]string `json:"ruled_out,omitempty"`
}

// FromChart answers the fields that a chart can, as it stood at the end of the admission's window. Age and sex
// count whenever they were charted. A field fills only if it has exactly the name of a variable, as in the
// output of [table.FromCharts]: under another name, its unit could differ.
func (m *Model) FromChart(chart *clinical.Chart, now time.Time) Charted {
	c := Charted{Findings: Findings{}, Until: now, Times: map[string]time.Time{}, RuledOut: m.ruledOut(chart, now)}
	if end := chart.Admitted().Add(AdmissionWindow); !chart.Admitted().IsZero() && end.Before(now) {
		c.Until = end
	}
	known, times := table.Known(chart, c.Until)
	for _, code := range []string{"age", "sex"} {
		if r, charted := chart.Observed(code).Latest(now); charted && known[code] == "" {
			known[code], times[code] = r.Value.String(), r.Time
		}
	}
	t := table.Of(known)
	for _, f := range m.Fields() {
		sources := table.Parts(f.Name)
		if known[f.Name] != "" {
			sources = []string{f.Name}
		}
		if values, err := t.Values(f); sources != nil && err == nil && !math.IsNaN(values[0]) {
			c.Findings[f.Name] = f.Format(values[0])
			c.Times[f.Name] = times[slices.MaxFunc(sources, func(a, b string) int { return times[a].Compare(times[b]) })]
		}
	}
	return c
}

// ruledOut returns the states of death, intensive care, drugs and length of stay that a stay can no longer have.
func (m *Model) ruledOut(chart *clinical.Chart, now time.Time) map[string][]string {
	if chart.Admitted().IsZero() {
		return nil
	}
	end, _, ended := chart.Discharged()
	if !ended {
		end = now
	}
	var drugs []string
	for _, f := range m.engine.Outcomes() {
		if drug, found := strings.CutPrefix(f.Name, table.Drug); found {
			drugs = append(drugs, drug)
		}
	}
	out, settled := map[string][]string{}, table.Of(table.Outcomes(chart, drugs...))
	for _, f := range m.engine.Outcomes() {
		var least, most int
		if prognosis, ok := m.engine.(*madrid.Model); ok && f.Name == table.StayDays {
			least, most = prognosis.StayBand(end.Sub(chart.Admitted())), len(f.States)-1
			if ended {
				most = least
			}
		} else if states, err := settled.Values(f); err == nil && !math.IsNaN(states[0]) && f.Name != table.Grade {
			least, most = int(states[0]), int(states[0])
		} else {
			continue
		}
		if states := slices.Concat(f.States[:least], f.States[most+1:]); states != nil {
			out[f.Name] = states
		}
	}
	return out
}
