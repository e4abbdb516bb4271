package evaluate

import (
	"fmt"

	"github.com/wardcast/wardcast/forecast/gate"
	"github.com/wardcast/wardcast/internal/tabular"
)

// Verdict is the gate's, on one forecast that can page.
type Verdict struct {
	Forecast string `json:"forecast"` // such as p_deteriorate_24h
	Event    string `json:"event"`    // in words
	gate.Verdict
}

// judge puts deterioration and each outcome through the gate.
func (r *Report) judge(seed uint64) {
	for _, k := range r.kinds {
		if k.paging == "" {
			continue
		}
		var cases []gate.Case
		for _, c := range known(r.cases, k) {
			e := c.events[k.name]
			cases = append(cases, gate.Case{Moment: c.Moment, Chance: e.chance, Happened: e.happened, Weight: 1})
		}
		r.Verdicts = append(r.Verdicts, Verdict{k.name, k.paging, gate.Judge(k.paging, cases, seed)})
	}
}

// veto fails every verdict that has passed, unless the model reads measurements.
func (r *Report) veto(readsMeasurements bool) {
	for i := range r.Verdicts {
		r.Verdicts[i].Require(readsMeasurements)
	}
}

func (r *Report) gateTable() tabular.Table {
	t := tabular.Table{
		Title:  "The gate",
		Note:   "The baseline knows only the level of care, the time since admission, age and sex. Events are stays in which the event followed a forecast.",
		Header: []string{"", "Events", "Its AUROC", "The model's lead"},
	}
	for _, v := range r.Verdicts {
		if b := v.Baseline; b != nil {
			t.Add("Baseline, for "+v.Event, b.Events, b.AUROC, b.Lead)
		}
		if n := v.NEWS2; n != nil {
			t.Add("NEWS2, for "+v.Event, n.Events, n.AUROC, n.Lead)
		}
	}
	return t
}

// verdicts says each verdict in a sentence.
func (r *Report) verdicts() (lines []string) {
	for _, v := range r.Verdicts {
		switch {
		case !v.Passed:
			lines = append(lines, fmt.Sprintf("Verdict: not passed, so it should not page for %s: %s.", v.Event, v.Reason))
		case v.NEWS2 == nil:
			lines = append(lines, fmt.Sprintf("Verdict: passed, so it may page for %s. On %d events it beats the baseline beyond chance. NEWS2 could not be scored.", v.Event, v.Events))
		default:
			lines = append(lines, fmt.Sprintf("Verdict: passed, so it may page for %s. On %d events it beats the baseline beyond chance, and is no worse than NEWS2.", v.Event, v.Events))
		}
	}
	return lines
}
