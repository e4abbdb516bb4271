package evaluate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast/gate"
	"github.com/wardcast/wardcast/internal/tabular"
)

// Verdict is the gate's, on one forecast that can page.
type Verdict struct {
	Forecast string `json:"forecast"` // such as p_deteriorate_24h
	Event    string `json:"event"`    // in words
	gate.Verdict
}

// A trial holds what the gate judges, for each forecast that can page. It takes a
// forecast from every day of each stay, so that no event falls between the landmarks.
type trial map[kind][]gate.Case

// everyDay starts soon after the admission, when the first readings are in.
var everyDay = func() (landmarks []clinical.Span) {
	for day := range time.Duration(MaxLandmarks) {
		landmarks = append(landmarks, clinical.Span(2*time.Hour+day*clinical.Day))
	}
	return landmarks
}()

func (t trial) add(ctx context.Context, charts []*clinical.Chart, model subject) error {
	cases, err := collect(ctx, charts, everyDay, model, risksOnly)
	if err != nil {
		return err
	}
	for _, k := range kindsOf(cases) {
		if k.paging != "" {
			t[k] = append(t[k], column(known(cases, k), func(c *instance) gate.Case {
				e := c.events[k.name]
				return gate.Case{Moment: c.Moment, Chance: e.chance, Happened: e.happened, Weight: 1}
			})...)
		}
	}
	return nil
}

// verdicts puts deterioration and then each outcome through the gate.
func (t trial) verdicts(seed uint64, readsMeasurements bool) (verdicts []Verdict) {
	for _, k := range slices.SortedFunc(maps.Keys(t), func(a, b kind) int { return strings.Compare(a.name, b.name) }) {
		v := Verdict{k.name, k.paging, gate.Judge(k.paging, t[k], seed)}
		v.Require(readsMeasurements)
		verdicts = append(verdicts, v)
	}
	return verdicts
}

func (r *Report) gateTable() tabular.Table {
	t := tabular.Table{
		Title:  "The gate",
		Note:   "It takes a forecast from every day of each stay. The baseline knows only the level of care, the time since admission, age and sex. Events are stays in which the event followed a forecast.",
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
			lines = append(lines, fmt.Sprintf("Verdict: not passed, so it should not page for %s: %s.", v.Event, strings.TrimPrefix(v.Reason, "for "+v.Event+" ")))
		case v.NEWS2 == nil:
			lines = append(lines, fmt.Sprintf("Verdict: passed, so it may page for %s. On %d events it beats the baseline beyond chance. NEWS2 could not be scored.", v.Event, v.Events))
		default:
			lines = append(lines, fmt.Sprintf("Verdict: passed, so it may page for %s. On %d events it beats the baseline beyond chance, and is no worse than NEWS2.", v.Event, v.Events))
		}
	}
	return lines
}
