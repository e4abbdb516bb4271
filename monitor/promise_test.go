package monitor_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/monitor"
)

// eventOf reads "KIND STAY WORDS…" for patient p: a move's ward or value, or a reading's code and value. The stay "-" is none.
func eventOf(line string, at time.Time) clinical.Event {
	words := append(strings.Fields(line), "", "")
	e := clinical.Event{Time: at, Patient: "p", Kind: clinical.Kind(words[0]), Stay: strings.Trim(words[1], "-")}
	switch e.Kind {
	case clinical.Admit, clinical.Transfer:
		e.Ward, e.Retracted = words[2], words[3] == "cancelled"
	case clinical.Observation, clinical.Unusable:
		e.Code, e.Value = words[2], clinical.ParseValue(words[3])
	default:
		e.Value = clinical.Word(words[2])
	}
	return e
}

// troubles are what feeds do to a patient's visits, and the readings that may hide a dangerous one.
var troubles = []string{
	"admit ed ED", "admit v W1", "admit v W2", "admit w W3", "admit v W1 cancelled", "transfer v W4", "transfer - W5",
	"discharge ed alive", "discharge v alive", "discharge - alive", "discharge w died", "renumber ed v", "merge - q",
	"observation v potassium 4", "observation - potassium 4.2", "observation ed spo2 98", "observation - spo2 97",
	"unusable v spo2 none", "unusable - potassium haemolysed", "observation v age 4", "observation - pregnant yes",
}

func anyTrouble(t *rapid.T, now time.Time, ages ...time.Duration) (e clinical.Event, dangerous bool) {
	line := pick(t, "trouble", troubles...)
	if dangerous = rapid.IntRange(0, 3).Draw(t, "dangerous") == 0; dangerous {
		line = "observation " + pick(t, "stay", "-", "ed", "v", "w", "lab") + pick(t, "value", " potassium 7.1", " spo2 55")
	}
	e = eventOf(line, now.Add(-pick(t, "age", ages...)))
	e.Received = now
	return e, dangerous
}

// TestEveryDangerousValuePagesOrStands holds the monitor to its promise, whatever else the feed does, and in any order.
func TestEveryDangerousValuePagesOrStands(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h, now := newHost(), opening
		for range rapid.IntRange(1, 8).Draw(t, "messages") {
			now = now.Add(pick(t, "gap", time.Minute, 40*time.Minute, 30*time.Hour))
			var dangers []clinical.Event
			in := monitor.Input{Now: now}
			for i := range rapid.IntRange(1, 5).Draw(t, "events") {
				e, dangerous := anyTrouble(t, now, 0, 20*time.Minute, 90*time.Minute, 5*time.Hour, 20*time.Hour)
				e.Time = e.Time.Add(-time.Duration(i) * time.Millisecond) // so that none is a duplicate
				if in.Events = append(in.Events, e); dangerous {
					dangers = append(dangers, e)
				}
			}
			before := slices.DeleteFunc(h.Unresolved(), func(a alerts.Alert) bool { return a.Round == 0 })
			told := len(h.notices)
			h.step(in)
			h.step(monitor.Input{Now: now.Add(15 * time.Second)}) // held pages go out
			if rapid.Bool().Draw(t, "restart") {
				h.restart()
			}

			known := before // alerts that paged before, that paged now, or that stand with a reason
			for _, n := range h.notices[told:] {
				if n.Page {
					known = append(known, n.Alert)
				}
			}
			known = append(known, slices.DeleteFunc(h.Unresolved(), func(a alerts.Alert) bool { return a.WhyMuted() == "" })...)
			for _, e := range dangers {
				if !slices.ContainsFunc(known, func(a alerts.Alert) bool {
					return a.Priority == alerts.High && (a.Rule == alerts.CriticalLab) == (e.Code == "potassium")
				}) {
					t.Fatalf("%s %v of stay %q went unseen; unresolved: %+v", e.Code, e.Value, e.Stay, h.Unresolved())
				}
			}
			if open := h.Open(""); len(open) == 1 {
				bed, _ := h.Summary(open[0], now)
				for _, a := range h.Unresolved() {
					if a.Patient == bed.Patient && (a.Stay != bed.Stay || a.Ward != bed.Ward) {
						t.Fatalf("the patient is in %s on %s, and has the alert %+v", bed.Stay, bed.Ward, a)
					}
				}
			}
		}
	})
}

func TestHistoryPagesNobodyInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := newHost()
		for range rapid.IntRange(1, 30).Draw(t, "events") {
			e, _ := anyTrouble(t, opening, 25*time.Hour, 26*time.Hour, 40*time.Hour, 90*time.Hour, 2000*time.Hour)
			h.step(monitor.Input{Now: opening, Events: []clinical.Event{e}})
		}
		h.step(monitor.Input{Now: opening.Add(clinical.Week)})
		if i := slices.IndexFunc(h.notices, func(n alerts.Notice) bool { return n.Page }); i >= 0 {
			t.Fatalf("history paged: %+v", h.notices[i])
		}
	})
}

func TestAlertsFollowThePerson(t *testing.T) {
	for name, test := range map[string]struct{ lines, pages string }{
		"admitted again under one number":     {"admit v ED; discharge v alive; admit v W; observation v potassium 7.1", "W/v"},
		"a result of the emergency visit":     {"admit e ED; admit v W; discharge e alive; observation e potassium 7.1", "W/v"},
		"an unanswered alert":                 {"admit e ED; observation e potassium 7.1; admit v W; discharge e alive", "ED/e W/v"},
		"an answered alert":                   {"admit e ED; observation e potassium 7.1; ack; admit v W", "ED/e"},
		"the emergency visit ends first":      {"admit e ED; observation e potassium 7.1; discharge e alive; admit v W", "ED/e W/v"},
		"a result that was treated":           {"admit e ED; observation e potassium 7.1; observation e potassium 4; admit v W", "ED/e"},
		"a result before any admission":       {"observation - potassium 7.1; admit v W", "unknown/" + clinical.StaylessID("p") + " W/v"},
		"a result after discharge":            {"admit v W; discharge v alive; observation - potassium 7.1", "W/v"},
		"the laboratory's own visit number":   {"admit v W; observation lab potassium 7.1", "W/v"},
		"a new visit number":                  {"admit v W; observation v potassium 7.1; renumber v u; transfer u X", "W/v X/u"},
		"a visit moves to the right patient":  {"admit v W; observation v potassium 7.1; reassign v q", "W/v W/v"},
		"a result of a merged, unplaced id":   {"observation - potassium 7.1; merge - q; admit v W", "unknown/" + clinical.StaylessID("p") + " W/v"},
		"a number that another patient holds": {"admit v~0123abcd W; observation v potassium 7.1", "W/v~0123abcd"},
	} {
		h, now := newHost(), opening
		for line := range strings.SplitSeq(test.lines, "; ") {
			now = now.Add(time.Minute)
			in := monitor.Input{Now: now}
			if line == "ack" {
				in.Action = &alerts.Action{Alert: h.Unresolved()[0].ID, Kind: alerts.Ack}
			} else {
				in.Events = []clinical.Event{eventOf(line, now)}
				in.Events[0].Received = now
			}
			h.step(in)
			h.restart()
		}
		var pages []string
		for _, n := range h.notices {
			if n.Page {
				pages = append(pages, n.Ward+"/"+n.Stay)
			}
		}
		if got := strings.Join(pages, " "); got != test.pages || len(h.Unresolved()) > 1 {
			t.Errorf("%s: paged %q, want %q; unresolved: %+v", name, got, test.pages, h.Unresolved())
		}
	}
}

func TestAPatientWithAnUrgentAlertIsNotLikelyToLeave(t *testing.T) {
	for line, want := range map[string]bool{"observation v potassium 4": false, "observation v heart_rate 135": false, "observation v potassium 6.3": true} {
		h := newHost()
		h.step(monitor.Input{Now: opening, Events: []clinical.Event{eventOf("admit v W", opening), eventOf(line, opening)}})
		bed, _ := h.Bed(h.Open("")[0], opening)
		summary, _ := h.Summary(h.Open("")[0], opening)
		if bed.Unwell != want || summary.Unwell() != want {
			t.Errorf("%s: the bed is unwell: %v; the summary: %v", line, bed.Unwell, summary.Unwell())
		}
	}
}

func TestABoardShowsLimitsThatWereSetWhileItAsked(t *testing.T) {
	h, ordered := newHost(), opening.Add(time.Second)
	admission := eventOf("admit v W", opening)
	order := clinical.OwnLimit{Code: "heart_rate", Low: 40, High: 90, From: ordered, Until: ordered.Add(time.Hour)}.Event()
	order.Patient, order.Stay, order.Received = admission.Patient, admission.Stay, ordered
	h.step(monitor.Input{Now: opening, Events: []clinical.Event{admission}})
	h.step(monitor.Input{Now: ordered, Events: []clinical.Event{order}})
	h.Summary(h.Open("")[0], opening)
	if summary, _ := h.Summary(h.Open("")[0], ordered.Add(time.Minute)); len(summary.Limits) != 1 {
		t.Errorf("a minute after the order, the limits are %v", summary.Limits)
	}
}
