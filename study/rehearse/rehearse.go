// Package rehearse replays past stays through the live service's own monitor,
// to show what its alerts would have cost and caught, and finds the risk
// threshold that keeps to a budget of pages.
//
// Events arrive on time, and each page is acknowledged at once, so that only
// new problems and worsening count.
package rehearse

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/internal/parallel"
	"github.com/wardcast/wardcast/monitor"
)

// Options say what to rehearse.
type Options struct {
	Rules alerts.Rules
	Model *forecast.Model // may be nil
	// Horizon is how long before a deterioration a page counts as warning of it.
	Horizon time.Duration
	// At is how long after admission the report's Snapshot is taken.
	At time.Duration
	// Budget, unless 0, replaces every ward's risk threshold by the one that gives
	// at most this many pages per 100 patient-days.
	Budget float64
	// Progress, if set, is told the current step and the share of it that is done. Calls may be concurrent.
	Progress func(step string, done float64)
}

// step returns the function that tells of a step's progress.
func (o Options) step(name string) func(done float64) {
	return func(done float64) {
		if o.Progress != nil {
			o.Progress(name, done)
		}
	}
}

// Run rehearses the stays.
func Run(ctx context.Context, charts []*clinical.Chart, o Options) (*Report, error) {
	report, err := newReport(charts, o)
	if err != nil {
		return nil, err
	}
	if o.Budget > 0 {
		traces := follow(ctx, charts, o.Model, o.step("forecasting"))
		report.Budget, report.Threshold = o.Budget, searchThreshold(traces, o.Rules, o.Budget, o.step("finding the threshold"))
		o.Rules = everywhere(o.Rules, func(s *alerts.Settings) { s.Risk.Threshold = report.Threshold })
	}
	outcomes := outcomesOf(o.Model)
	stays, err := playAll(ctx, charts, switchOn(o.Rules, outcomes), o.Model, o.step("rehearsing"))
	if err != nil {
		return nil, err
	}
	if o.Model != nil {
		report.add("model", stays, alerts.Risk)
		report.Snapshot = snapshot(charts, o.Model, o.At)
	}
	report.add("news2", stays, alerts.NEWS2)
	visitors := slices.DeleteFunc(slices.Clone(charts), func(c *clinical.Chart) bool { return !visitsICU(c) })
	if len(visitors) > 0 && slices.Contains(o.Rules.Default.NEWS2.Exclude, alerts.IntensiveCare) {
		withICU, err := playAll(ctx, visitors, everywhere(o.Rules, func(s *alerts.Settings) {
			s.NEWS2.Exclude = slices.DeleteFunc(slices.Clone(s.NEWS2.Exclude), func(e alerts.Exclusion) bool { return e == alerts.IntensiveCare })
			s.Labs.Enabled, s.Overdue.Enabled = false, false
		}).Define(nil), nil, o.step("rehearsing NEWS2 in intensive care"))
		if err != nil {
			return nil, err
		}
		others := slices.DeleteFunc(slices.Clone(stays), func(s played) bool { return visitsICU(s.chart) })
		report.add(news2WithICU, append(withICU, others...), alerts.NEWS2)
	}
	for _, rule := range o.Rules.Names() {
		if rule.AboutPatients() && !rule.Manual() && rule != alerts.Risk && rule != alerts.NEWS2 {
			report.add(string(rule), stays, rule)
		}
	}
	all := o.Rules.Names()
	for _, outcome := range outcomes {
		report.addOutcome(outcome, stays)
		if o.Rules.Default.Outcomes[outcome].Enabled {
			all = append(all, alerts.OutcomeRule(outcome))
		}
	}
	report.add("all", stays, all...)
	return report, nil
}

func outcomesOf(model *forecast.Model) []string {
	if model == nil {
		return nil
	}
	return model.Outcomes()
}

// switchOn enables the alerts of some outcomes on every ward, so that a site can see their cost first.
func switchOn(rules alerts.Rules, outcomes []string) alerts.Rules {
	return everywhere(rules, func(s *alerts.Settings) {
		on := map[string]alerts.OutcomeSettings{}
		for _, name := range outcomes {
			on[name] = alerts.OutcomeSettings{Enabled: true, Threshold: s.Outcomes[name].Threshold}
		}
		s.Outcomes = on
	})
}

func visitsICU(chart *clinical.Chart) bool {
	return slices.ContainsFunc(chart.Moves(), func(m clinical.Move) bool { return m.Level == clinical.ICU })
}

// everywhere returns the rules with one change made on every ward.
func everywhere(rules alerts.Rules, change func(*alerts.Settings)) alerts.Rules {
	change(&rules.Default)
	rules.Wards = maps.Clone(rules.Wards)
	for ward, settings := range rules.Wards {
		change(&settings)
		rules.Wards[ward] = settings
	}
	return rules
}

// A played stay has been through the monitor.
type played struct {
	chart   *clinical.Chart
	notices []notice
}

// A notice is what the scores need of an alerts.Notice.
type notice struct {
	time           time.Time
	rule           alerts.Rule
	page, resolved bool
}

func playAll(ctx context.Context, charts []*clinical.Chart, rules alerts.Rules, model *forecast.Model, progress func(done float64)) ([]played, error) {
	settings := monitor.Settings{Replay: true, AlertsOnly: true, Models: monitor.Use(model, monitor.Paging)}
	if model != nil {
		settings.Models[0].PagingOutcomes = model.Outcomes()
	}
	settings.Rules = everywhere(rules, func(s *alerts.Settings) { s.Escalate = alerts.Escalation{} })
	stays, byPatient := make([]played, len(charts)), map[string][]*clinical.Chart{}
	for _, chart := range charts {
		byPatient[chart.Patient] = append(byPatient[chart.Patient], chart)
	}
	return stays, parallel.Try(len(charts), func(i int) (err error) {
		progress(float64(i) / float64(len(charts)))
		if err = ctx.Err(); err == nil {
			stays[i], err = play(charts[i], baselines(charts[i], byPatient[charts[i].Patient], rules.Defined), settings)
		}
		return err
	})
}

// play sends the earlier readings once the patient is admitted.
func play(chart *clinical.Chart, earlier []clinical.Event, settings monitor.Settings) (played, error) {
	m := monitor.New(settings)
	for set := range sets(events(chart, func(string) bool { return true })) {
		m.Step(&monitor.Input{Events: set})
		if earlier != nil && set[0].Time.Equal(chart.Admitted()) {
			m.Step(&monitor.Input{Events: earlier})
		}
		for _, a := range m.Unresolved() {
			if a.State == alerts.Open && a.Muted == "" {
				m.Step(&monitor.Input{Action: &alerts.Action{Alert: a.ID, Kind: alerts.Ack}})
			}
		}
	}
	out, stay := m.Drain(), played{chart: chart}
	if len(out.Rejections) > 0 {
		return stay, fmt.Errorf("stay %s: %s", chart.Stay, out.Rejections[0].Reason)
	}
	for _, n := range out.Notices {
		stay.notices = append(stay.notices, notice{n.Updated, n.Rule, n.Page, n.State == alerts.Resolved})
	}
	return stay, nil
}
