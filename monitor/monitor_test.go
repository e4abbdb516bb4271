package monitor_test

import (
	"bytes"
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/simulate"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/train"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/study"
)

var opening = time.Date(2020, 2, 1, 0, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// simulated returns a hospital's events, each received as it happened, and its charts.
func simulated(seed uint64, beds, days int) (events []clinical.Event, cohort *clinical.Cohort) {
	cohort = &clinical.Cohort{}
	for e := range must(simulate.New(simulate.Options{Seed: seed, Beds: beds, Start: opening, Full: true})).Until(opening.AddDate(0, 0, days)) {
		e.Received = e.Time
		events = append(events, e)
		cohort.Add(e)
	}
	return events, cohort
}

var settings = sync.OnceValue(func() monitor.Settings {
	_, cohort := simulated(1, 120, 30)
	model := must(study.Train(context.Background(), cohort.Charts(), train.Options{Quick: true}))
	return monitor.Settings{Rules: alerts.Defaults(), Replay: true, Models: monitor.Use(model, monitor.Paging)}
})

// inputs cuts events into a log, between sets of observations.
func inputs(events []clinical.Event, size int) (log []*monitor.Input) {
	for len(events) > 0 {
		n := min(size, len(events))
		for n < len(events) && events[n].Time.Equal(events[n-1].Time) {
			n++
		}
		log, events = append(log, &monitor.Input{Seq: uint64(len(log) + 1), Events: events[:n]}), events[n:]
	}
	return log
}

func run(m *monitor.Monitor, log []*monitor.Input) (notices []string, forecasts []forecast.Forecast) {
	for _, in := range log {
		m.Step(in)
		out := m.Drain()
		for _, n := range out.Notices {
			notices = append(notices, string(must(json.Marshal(n))))
		}
		forecasts = append(forecasts, out.Forecasts...)
	}
	return notices, forecasts
}

func TestBatchingChangesNoAlert(t *testing.T) {
	events, _ := simulated(2, 30, 8)
	want, _ := run(monitor.New(settings()), inputs(events, 1))
	got, _ := run(monitor.New(settings()), inputs(events, 3000))
	if diff := cmp.Diff(want, got); diff != "" || len(got) < 20 {
		t.Errorf("%d notices:\n%s", len(got), diff)
	}
}

func TestEachForecastIsTheOneFromTheWholeChart(t *testing.T) {
	events, cohort := simulated(2, 30, 8)
	_, forecasts := run(monitor.New(settings()), inputs(events, 500))
	for _, live := range forecasts {
		if live.Made.Before(live.AsOf) {
			t.Fatalf("made at %v for %v", live.Made, live.AsOf)
		}
		live.Made = time.Time{}
		if whole := settings().InForce().Loaded.Track(cohort.Record(live.Patient).Chart(live.Stay)).Forecast(live.AsOf); !reflect.DeepEqual(live, whole) {
			t.Fatalf("live %+v\nfrom the whole chart %+v", live, whole)
		}
	}
	if len(forecasts) < 500 {
		t.Errorf("only %d forecasts", len(forecasts))
	}
}

func TestPatientsMayBeNewerThanTheirHead(t *testing.T) {
	events, _ := simulated(2, 30, 8)
	log := inputs(events, 200)
	headAt, cutAt := len(log)/3, 2*len(log)/3

	original, saved := monitor.New(settings()), map[string][]byte{}
	save := func(every int) {
		patients, _ := original.Unsaved()
		for i, id := range slices.Sorted(slices.Values(patients)) {
			if i%every == 0 {
				saved[id] = must(original.Save(id)).Data
			}
		}
	}
	run(original, log[:headAt])
	head := original.Head()
	save(1)
	run(original, log[headAt:cutAt])
	save(2) // a later checkpoint, cut off half way
	want, _ := run(original, log[cutAt:])

	resumed := must(monitor.Resume(head))
	for _, data := range saved {
		if err := resumed.Restore(data); err != nil {
			t.Fatal(err)
		}
	}
	run(resumed, log[headAt:cutAt])
	got, _ := run(resumed, log[cutAt:])
	if diff := cmp.Diff(want, got); diff != "" || len(got) == 0 {
		t.Errorf("%d notices:\n%s", len(got), diff)
	}
}

func TestABrokenModelLeavesNEWS2Running(t *testing.T) {
	m := monitor.New(monitor.Settings{Rules: alerts.Defaults(), Replay: true, Models: []monitor.Model{{ID: "broken", Role: monitor.Paging, Loaded: &forecast.Model{}}}})
	m.Step(&monitor.Input{Events: []clinical.Event{
		{Time: opening, Received: opening, Patient: "p", Kind: clinical.Admit},
		{Time: opening, Received: opening, Patient: "p", Kind: clinical.Observation, Code: "spo2", Value: clinical.Number(70)},
	}})
	if sum, ok := m.Summary(m.Open("")[0], opening); !ok || sum.Forecast != nil {
		t.Errorf("on the board: %+v", sum)
	}
	if out := m.Drain(); len(out.Notices) != 1 || out.Notices[0].Rule != alerts.NEWS2 || len(out.Rejections) == 0 {
		t.Errorf("notices %+v, rejections %+v", out.Notices, out.Rejections)
	}
}

func BenchmarkStep(b *testing.B) {
	events, _ := simulated(2, 240, 14)
	log, in := inputs(events, 2048), settings()
	for b.Loop() {
		m := monitor.New(in)
		for _, in := range log {
			m.Step(in)
			m.Drain()
		}
	}
	b.ReportMetric(float64(b.N*len(events))/b.Elapsed().Seconds(), "events/s")
}

// crash is the admission of stay s, unless admitted is false, and a reading that pages.
func crash(patient string, at time.Time, admitted bool) *monitor.Input {
	e := clinical.Event{Time: at, Received: at, Patient: patient, Stay: "s", Kind: clinical.Admit}
	in := &monitor.Input{Now: at}
	if admitted {
		in.Events = append(in.Events, e)
	}
	e.Kind, e.Code, e.Value = clinical.Observation, "spo2", clinical.Number(70)
	in.Events = append(in.Events, e)
	return in
}

func TestAClockThatRanAheadMutesNothing(t *testing.T) {
	m := monitor.New(monitor.Settings{Rules: alerts.Defaults()})
	m.Step(&monitor.Input{Now: opening.AddDate(100, 0, 0)})
	m.Step(crash("p", opening, true))
	if notices := m.Drain().Notices; len(notices) != 1 || !notices[0].Page {
		t.Errorf("notices: %+v", notices)
	}
}

func TestAnUnansweredAlertKeepsItsPatientInMemory(t *testing.T) {
	m := monitor.New(monitor.Settings{Rules: alerts.Defaults()})
	m.Step(crash("p", opening, false))
	m.Step(&monitor.Input{Now: opening.AddDate(0, 0, 7)})
	must(m.Save("p"))
	if m.Release(); len(m.Unresolved()) != 1 {
		t.Errorf("unresolved: %+v", m.Unresolved())
	}
}

func TestMergingTwoIDsOfOneStayLeavesOneAlert(t *testing.T) {
	m := monitor.New(monitor.Settings{Rules: alerts.Defaults()})
	m.Step(crash("survivor", opening, true))
	m.Step(crash("merged", opening.Add(time.Minute), true))
	m.Step(&monitor.Input{Events: []clinical.Event{{Time: opening, Patient: "merged", Kind: clinical.Merge, Value: clinical.Word("survivor")}}})
	out := m.Drain()
	m.Step(&monitor.Input{Handoff: &out.Handoffs[0]})
	open := map[string]bool{}
	for _, n := range append(out.Notices, m.Drain().Notices...) {
		if open[n.ID] = true; n.State == alerts.Resolved {
			delete(open, n.ID)
		}
	}
	if view, ok := m.View("s", opening); !ok || view.Patient != "survivor" || len(view.Alerts) != 1 || len(open) != 1 {
		t.Errorf("%+v, with %d alerts left open by the notices", view.Summary, len(open))
	}
}

func TestAMistypedPatientDoesNotHideAStay(t *testing.T) {
	m := monitor.New(monitor.Settings{Rules: alerts.Defaults()})
	m.Step(crash("p", opening, true))
	m.Step(crash("typo", opening, false))
	if view, _ := m.View("s", opening); view.Patient != "p" {
		t.Errorf("the stay is shown as %s's", view.Patient)
	}
}

// fragile returns a Monitor that has admitted patient p, and a way to break its model.
func fragile() (m *monitor.Monitor, breakModel func()) {
	var file bytes.Buffer
	must(0, settings().InForce().Loaded.Save(&file))
	own := settings()
	own.Models, own.Rules.Default.Risk.Threshold = monitor.Use(must(forecast.Load(&file)), monitor.Paging), 0.9
	m = monitor.New(own)
	m.Step(&monitor.Input{Events: crash("p", opening, true).Events[:1]})
	return m, reflect.ValueOf(own.InForce().Loaded).Elem().SetZero
}

func TestAModelThatBreaksMidStayLosesNoPage(t *testing.T) {
	m, breakModel := fragile()
	breakModel()
	m.Step(crash("p", opening.Add(time.Minute), false))
	if out := m.Drain(); len(out.Notices) != 1 || !out.Notices[0].Page || len(out.Rejections) == 0 {
		t.Errorf("notices %+v, rejections %+v", out.Notices, out.Rejections)
	}
}

func TestErasureTakesTheRejectionsThatAreOnTheirWay(t *testing.T) {
	m := monitor.New(monitor.Settings{Rules: alerts.Defaults(), Models: []monitor.Model{{ID: "broken", Role: monitor.Paging, Loaded: &forecast.Model{}}}})
	m.Step(crash("p", opening, true))
	m.Step(&monitor.Input{Handoff: &monitor.Handoff{To: "p", Erase: true}})
	out := m.Drain()
	if len(out.Events)+len(out.Rejections) > 0 || out.Notices[len(out.Notices)-1].State != alerts.Resolved {
		t.Errorf("%+v", out)
	}
	for _, n := range out.Notices {
		if n.Page || n.Patient+n.Stay != "" || n.Inputs != nil {
			t.Errorf("%+v", n)
		}
	}
}

func TestABrokenOutlookLeavesTheBedCounted(t *testing.T) {
	m, breakModel := fragile()
	stay := m.Open("")[0]
	breakModel()
	if bed, ok := m.Bed(stay, opening); !ok || bed.Outlook != nil || len(m.Drain().Rejections) == 0 {
		t.Errorf("%+v", bed)
	}
}

func TestASilentModelIsOnlyStored(t *testing.T) {
	var file bytes.Buffer
	must(0, settings().InForce().Loaded.Save(&file))
	other := must(forecast.Load(&file))
	other.Card.Seed++ // another id
	both := settings()
	both.Models = append(monitor.Use(other, monitor.Silent), both.Models...)

	run := func(s monitor.Settings) monitor.Output {
		m := monitor.New(s)
		m.Step(crash("p", opening, true))
		return m.Drain()
	}
	alone, beside := run(settings()), run(both)
	shown := slices.DeleteFunc(slices.Clone(beside.Forecasts), func(f forecast.Forecast) bool { return f.Silent && f.Model == other.ID() })
	if len(shown) == 0 || len(beside.Forecasts) != 2*len(shown) || !reflect.DeepEqual(shown, alone.Forecasts) {
		t.Errorf("forecasts alone: %v\nbeside a silent model: %v", alone.Forecasts, beside.Forecasts)
	}
	if !reflect.DeepEqual(alone.Notices, beside.Notices) {
		t.Errorf("a silent model changed the notices: %v", beside.Notices)
	}
}
