package monitor_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/monitor"
)

// monitored returns a day of a bedside monitor's readings. The pulse names the stay and has ids; the saturation has neither.
func monitored(random *rand.Rand, day int) (events []clinical.Event) {
	for minute := 24 * 60 * day; minute < 24*60*(day+1); minute += 4 {
		at := opening.Add(time.Duration(minute) * time.Minute)
		pulse := eventOf(fmt.Sprint("observation v heart_rate ", 60+random.IntN(50)), at)
		pulse.ID, pulse.Issued = fmt.Sprint("device/", minute, "/pulse"), at.Add(time.Second)
		events = append(events, pulse, eventOf(fmt.Sprint("observation - spo2 ", 93+random.IntN(7)), at))
	}
	return events
}

// revisit returns something that a feed may send about an earlier reading.
func revisit(random *rand.Rand, e clinical.Event, now time.Time) clinical.Event {
	switch random.IntN(7) {
	case 0:
		e.Value, e.Issued = clinical.Number(99), now
	case 1:
		e.Time, e.Issued = e.Time.Add(-7*time.Hour), now
	case 2:
		e.Retracted, e.Issued = true, now
	case 3:
		e.ID, e.Retracted = "", true
	case 4:
		if e.ID != "" {
			return clinical.Event{Patient: e.Patient, ID: e.ID, Retracted: true}
		}
	case 5:
		e.Time, e.ID = e.Time.Add(time.Second), ""
	}
	return e
}

func (h *host) view(now time.Time) (view monitor.View, whole *clinical.Chart) {
	view, _ = h.View("v", now)
	view = throughJSON(view)
	for _, block := range view.Packed.Thinned() {
		view.Packed.Fill(block, h.blocks[blockKey{view.Patient, block}])
	}
	must(0, view.Unpack())
	return view, view.Chart
}

func readingsOf(chart *clinical.Chart) (readings []string) {
	for code, series := range chart.Observations() {
		for i := range series.Len() {
			micros, value := series.Point(i)
			readings = append(readings, fmt.Sprint(code, micros, value))
		}
	}
	return readings
}

// A monitor that never saves holds every event, so it is the oracle for one that seals and thins.
func TestSealingChangesNoChartForecastOrAlert(t *testing.T) {
	for seed := range uint64(2) {
		random, sealing, whole := rand.New(rand.NewPCG(seed, 0)), newHost(), newHost()
		sealing.Monitor, whole.Monitor = monitor.New(settings()), monitor.New(settings())
		sent := []clinical.Event{eventOf("admit v W", opening.Add(95*time.Minute))}
		send := func(now time.Time, events ...clinical.Event) {
			sealing.step(monitor.Input{Now: now, Events: events})
			whole.step(monitor.Input{Now: now, Events: events})
			got, gotChart := sealing.view(now)
			want, wantChart := whole.view(now)
			if diff := cmp.Diff(string(must(json.Marshal(want.Summary))), string(must(json.Marshal(got.Summary)))); diff != "" {
				t.Fatalf("seed %d, at %v: %s", seed, now, diff)
			}
			if !slices.Equal(readingsOf(gotChart), readingsOf(wantChart)) {
				t.Fatalf("seed %d, at %v: %s", seed, now, cmp.Diff(readingsOf(wantChart), readingsOf(gotChart)))
			}
		}
		send(opening, sent...)
		var now time.Time
		for day := range 7 {
			now = opening.AddDate(0, 0, day+1)
			events := monitored(random, day)
			for range 4 {
				sent = append(sent, events...)
				send(now, events...)
				sealing.save()
				if random.IntN(3) == 0 {
					sealing.restart()
				}
				events = []clinical.Event{revisit(random, sent[1+random.IntN(720*(day+1))], now)}
				sent = sent[:1+720*(day+1)]
			}
		}
		unknown := []clinical.Event{
			eventOf("admit ed ED", opening), eventOf("observation ed heart_rate 120", opening.Add(time.Minute)),
			eventOf("observation - spo2 80", opening.Add(50*time.Hour)), eventOf("merge - p", now),
		}
		for i := range unknown {
			unknown[i].Patient = "unknown"
		}
		send(now, unknown...)
		if view, _ := sealing.View("v", now); len(view.Packed.Thinned()) < 6 {
			t.Errorf("seed %d: after a merge into the patient, only %d blocks are thinned", seed, len(view.Packed.Thinned()))
		}
		send(now, eventOf("merge - q", now))
		if diff := cmp.Diff(whole.told(), sealing.told()); diff != "" {
			t.Errorf("seed %d: %s", seed, diff)
		}
	}
}

func TestABlockThatWasRecalledAndNotChangedIsNotStoredAgain(t *testing.T) {
	h, now := newHost(), opening.Add(clinical.Day)
	h.step(monitor.Input{Now: now, Events: append(monitored(rand.New(rand.NewPCG(1, 0)), 0), eventOf("admit v W", opening))})
	h.save()
	for late, want := range map[string]int{"potassium 4": 0, "spo2 91": 1} {
		h.step(monitor.Input{Now: now, Events: []clinical.Event{eventOf("observation - "+late, opening.Add(61*time.Minute))}})
		saved := must(h.Save("p"))
		if len(saved.Blocks) != want {
			t.Errorf("after a late %s, %d blocks are to be stored", late, len(saved.Blocks))
		}
		for block, packed := range saved.Blocks {
			h.blocks[blockKey{"p", block}] = packed
		}
	}
}

func TestALostBlockLeavesItsReadingsOnTheChart(t *testing.T) {
	h, now := newHost(), opening.Add(clinical.Day)
	events := monitored(rand.New(rand.NewPCG(1, 0)), 0)
	h.step(monitor.Input{Now: now, Events: append(events, eventOf("admit v W", opening))})
	h.restart()
	clear(h.blocks)
	h.step(monitor.Input{Now: now, Events: []clinical.Event{eventOf("observation v potassium 4", opening.Add(time.Hour))}})
	h.restart()
	if _, chart := h.view(now); chart.Len() != len(events)+2 {
		t.Errorf("the chart has %d of %d events", chart.Len(), len(events)+2)
	}
}
