package monitor_test

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/monitor"
)

func (h *host) pages() (summaries []string) {
	for _, n := range h.notices {
		if n.Page {
			summaries = append(summaries, n.Summary)
		}
	}
	return summaries
}

// receive gives a host one event, lets held pages go out, and restarts it.
func (h *host) receive(e clinical.Event, now time.Time) {
	e.Received = now
	h.step(monitor.Input{Now: now, Events: []clinical.Event{e}})
	h.step(monitor.Input{Now: now.Add(15 * time.Second)})
	h.restart()
}

// A dangerous version of a reading may lose in silence only to a later report, or to the retraction that overtook it.
func TestADangerousVersionPagesUnlessItIsSurelyTheOlder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h, now := newHost(), opening.Add(3*time.Hour)
		h.receive(eventOf("admit v W", opening), opening)
		readings := pick(t, "readings", []string{"potassium 4", "potassium 7.1"}, []string{"spo2 98", "spo2 55"})
		var versions []clinical.Event
		for i, reading := range readings {
			e := eventOf("observation v "+reading, now.Add(-pick(t, "age", 20*time.Minute, 25*time.Minute)))
			e.ID = "x"
			if rapid.Bool().Draw(t, "issued") {
				e.Issued = now.Add(time.Duration(i-10) * time.Minute)
			}
			versions = append(versions, e)
		}
		h.receive(versions[0], now)
		if rapid.Bool().Draw(t, "withdrawn between") {
			h.receive(clinical.Event{Patient: "p", ID: "x", Retracted: true}, now)
		}
		for range 2 {
			now = now.Add(time.Minute)
			h.receive(versions[1], now)
			h.receive(versions[0], now)
		}
		if pages := h.pages(); len(pages) != 1 || len(h.Unresolved()) != 1 {
			t.Fatalf("paged %q, and left %+v", pages, h.Unresolved())
		}
	})
}

func TestADisputedValueIsShownWithTheOneInForce(t *testing.T) {
	h := newHost()
	original, correction := eventOf("observation v potassium 4", opening), eventOf("observation v potassium 7.1", opening)
	original.ID, correction.ID, original.Issued = "x", "x", opening.Add(time.Minute)
	for _, e := range []clinical.Event{eventOf("admit v W", opening), original, correction} {
		h.receive(e, opening.Add(2*time.Minute))
	}
	if pages := h.pages(); len(pages) != 1 || !strings.Contains(pages[0], "7.1") || !strings.Contains(pages[0], "another version of this reading says 4") {
		t.Errorf("paged %q", pages)
	}
}

func TestAValueFromAResetClockStandsUntilItIsRepeated(t *testing.T) {
	reset := time.Date(2000, 1, 1, 0, 5, 0, 0, time.UTC)
	for mild, dangerous := range map[string]string{"potassium 4": "potassium 7.1", "spo2 98": "spo2 55"} {
		for _, stay := range []string{"v", "-"} {
			h, now := newHost(), opening.Add(time.Hour)
			h.receive(eventOf("admit v W", opening), opening)
			h.receive(eventOf("observation v "+mild, opening), opening)
			h.receive(eventOf("observation "+stay+" "+dangerous, reset), now)
			if open := h.Unresolved(); len(open) != 1 || open[0].WhyMuted() == "" || h.pages() != nil {
				t.Errorf("%s of stay %s: paged %q, and left %+v", dangerous, stay, h.pages(), open)
			}
			now = now.Add(time.Minute)
			h.receive(eventOf("observation v "+dangerous, now), now)
			if len(h.pages()) != 1 {
				t.Errorf("%s of stay %s, measured again: paged %q", dangerous, stay, h.pages())
			}
		}
	}
}

func TestAnOriginalFromAFastClockNeverUndoesItsCorrection(t *testing.T) {
	h, claimed := newHost(), opening.Add(8*time.Hour)
	h.receive(eventOf("admit v W", opening), opening)
	send := func(value string, claimed, now time.Time) {
		e := eventOf("observation v potassium "+value, now)
		e.ID, e.Issued, e.Claimed = "x", now, claimed
		h.receive(e, now)
	}
	send("4", claimed, opening.Add(time.Minute))
	send("7.1", claimed.Add(time.Minute), opening.Add(2*time.Minute))
	send("4", claimed, opening.Add(3*time.Minute))
	if len(h.Unresolved()) != 1 {
		t.Errorf("the notices are %+v", h.notices)
	}
}

func TestASightingTakesAPatientOutOfIntensiveCare(t *testing.T) {
	for lines, want := range map[string]string{
		"seen W":                       "W",
		"seen CT; seen ICU":            "ICU",
		"seen W; seen X":               "X",
		"transfer W; seen X":           "W",
		"transfer W; seen ICU":         "W",
		"transfer W; seen W; cancel":   "ICU",
		"transfer ICU; seen W; cancel": "W",
	} {
		h, now := newHost(), opening
		for line := range strings.SplitSeq("admit ICU; "+lines, "; ") {
			now = now.Add(time.Minute)
			verb, ward, _ := strings.Cut(line, " ")
			e := clinical.Event{Time: now, Patient: "p", Stay: "v", Kind: clinical.Transfer, Ward: ward, Level: clinical.WardLevel, Retracted: verb == "cancel"}
			if ward == "ICU" {
				e.Level = clinical.ICU
			}
			switch verb {
			case "admit":
				e.Kind = clinical.Admit
			case "seen":
				e.Value = clinical.Seen
			}
			h.receive(e, now)
		}
		h.receive(eventOf("observation v spo2 55", now), now)
		if bed, _ := h.Summary(h.Open("")[0], now); bed.Ward != want || (h.pages() == nil) != (want == "ICU") {
			t.Errorf("%s: the patient is in %s, and the pages are %q", lines, bed.Ward, h.pages())
		}
	}
}
