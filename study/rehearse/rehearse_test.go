package rehearse_test

import (
	"context"
	"math"
	"sync"
	"testing"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/simulate"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/train"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/study/rehearse"
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

type history struct {
	events []clinical.Event
	charts []*clinical.Chart
	model  *forecast.Model
}

// simulated is a month of a simulated hospital, and a model of it.
var simulated = sync.OnceValues(func() (h history, err error) {
	hospital, err := simulate.New(simulate.Options{Seed: 1, Beds: 80, Start: start})
	if err != nil {
		return h, err
	}
	var cohort clinical.Cohort
	for e := range hospital.Until(start.Add(30 * clinical.Day)) {
		e.Received = e.Time
		h.events = append(h.events, e)
		cohort.Add(e)
	}
	h.charts = cohort.Charts()
	h.model, err = train.Fit(context.Background(), h.charts, train.Options{Quick: true, Thresholds: rehearse.Thresholds})
	return h, err
})

func run(t *testing.T, charts []*clinical.Chart, o rehearse.Options) (*rehearse.Report, map[string]rehearse.Row) {
	t.Helper()
	o.Horizon = clinical.Day
	report, err := rehearse.Run(t.Context(), charts, o)
	if err != nil {
		t.Fatal(err)
	}
	rows := map[string]rehearse.Row{}
	for _, row := range report.Rows {
		rows[row.Rule] = row
	}
	return report, rows
}

// The threshold is found on outlines of the stays; the rate comes from the real monitor.
func TestBudgetIsKeptAndUsed(t *testing.T) {
	h, err := simulated()
	if err != nil {
		t.Fatal(err)
	}
	previous := 1.0
	for _, budget := range []float64{3, 10} {
		report, rows := run(t, h.charts, rehearse.Options{Rules: alerts.Defaults(), Model: h.model, Budget: budget})
		if rate := rows["model"].Rate; rate > budget || rate < 0.8*budget || report.Threshold >= previous {
			t.Errorf("a budget of %v gives %v pages at threshold %v", budget, rate, report.Threshold)
		}
		previous = report.Threshold
	}
}

func TestRehearsalRaisesWhatTheLiveMonitorDoes(t *testing.T) {
	h, err := simulated()
	if err != nil {
		t.Fatal(err)
	}
	rules := alerts.Defaults()
	rules.Default.Overdue.Enabled = false // a rehearsal's clock stops at each open stay's last event
	live, pages := monitor.New(monitor.Settings{Rules: rules, Replay: true, Models: monitor.Use(h.model, monitor.Paging)}), 0
	for from, i := 0, 1; i <= len(h.events); i++ {
		if i < len(h.events) && h.events[i].Time.Equal(h.events[from].Time) {
			continue
		}
		live.Step(&monitor.Input{Events: h.events[from:i]})
		from = i
		for _, n := range live.Drain().Notices {
			if n.Page {
				pages++
				live.Step(&monitor.Input{Action: &alerts.Action{Alert: n.ID, Kind: alerts.Ack}})
			}
		}
	}
	if _, rows := run(t, h.charts, rehearse.Options{Rules: rules, Model: h.model}); pages < 50 || rows["all"].Pages != pages {
		t.Errorf("the rehearsal sent %d pages, and the monitor %d", rows["all"].Pages, pages)
	}
}

func TestScores(t *testing.T) {
	var cohort clinical.Cohort
	add := func(stay string, hours int, e clinical.Event) {
		e.Time, e.Patient, e.Stay = start.Add(time.Duration(hours)*time.Hour), stay, stay
		cohort.Add(e)
	}
	hypoxic := clinical.Event{Kind: clinical.Observation, Code: "spo2", Value: clinical.Number(80)}
	died := clinical.Event{Kind: clinical.Discharge, Value: clinical.Word("died")}
	toICU := clinical.Event{Kind: clinical.Transfer, Ward: "u", Level: clinical.ICU}
	for _, stay := range []string{"warned", "long before", "unwarned", "open"} {
		add(stay, 0, clinical.Event{Kind: clinical.Admit, Ward: "a", Level: clinical.WardLevel})
	}
	add("warned", 10, hypoxic)
	add("warned", 24, toICU)
	add("warned", 48, clinical.Event{Kind: clinical.Discharge, Value: clinical.Word("alive")})
	add("long before", 1, hypoxic)
	add("long before", 48, died)
	add("unwarned", 24, died)
	add("open", 24, hypoxic)

	report, rows := run(t, cohort.Charts(), rehearse.Options{Rules: alerts.Defaults()})
	row := rows["news2"]
	for name, pair := range map[string][2]float64{
		"days": {report.PatientDays, 6}, "rate": {row.Rate, 50}, "sensitivity": {row.Sensitivity.Value, 1.0 / 3},
		"under alert": {row.UnderAlert.Value, 2.0 / 3}, "precision": {row.Precision.Value, 0.5}, "lead": {row.Lead.Value, 14},
	} {
		if math.Abs(pair[0]-pair[1]) > 1e-9 {
			t.Errorf("%s = %v, want %v", name, pair[0], pair[1])
		}
	}
}

func BenchmarkRun(b *testing.B) {
	h, err := simulated()
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if _, err := rehearse.Run(b.Context(), h.charts, rehearse.Options{Rules: alerts.Defaults(), Model: h.model, Horizon: clinical.Day}); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N*len(h.events))/b.Elapsed().Seconds(), "events/s")
}

func TestBaselinesComeFromEarlierStays(t *testing.T) {
	var cohort clinical.Cohort
	for i, creatinine := range []float64{1, 2.5} {
		for hour, e := range []clinical.Event{
			{Kind: clinical.Admit, Ward: "a"},
			{Kind: clinical.Observation, Code: "creatinine", Value: clinical.Number(creatinine)},
			{Kind: clinical.Discharge, Value: clinical.Word("alive")},
		} {
			e.Time, e.Patient, e.Stay = start.AddDate(0, 3*i, 0).Add(time.Duration(hour)*time.Hour), "p", []string{"first", "second"}[i]
			cohort.Add(e)
		}
	}
	if _, rows := run(t, cohort.Charts(), rehearse.Options{Rules: alerts.Defaults()}); rows["aki"].Pages != 1 || rows["all"].Pages != 1 {
		t.Errorf("aki paged %d times, and all rules %d", rows["aki"].Pages, rows["all"].Pages)
	}
}
