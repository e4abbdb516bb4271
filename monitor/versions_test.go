package monitor_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest/feed"
	"github.com/wardcast/wardcast/monitor"
)

// Each case ends with a potassium of 7.1 that may be the truth, so its alert must have paged once and be open.
func TestNoOrderOfVersionsSilencesADangerousOne(t *testing.T) {
	now := opening.Add(3 * time.Hour)
	version := func(id, value string, rank feed.Rank, minutes time.Duration) clinical.Event {
		e := eventOf("observation v potassium "+value, now.Add(-time.Hour))
		e.ID, e.Retracted = id, rank == feed.Withdrawn
		if minutes != 0 {
			e.Issued = rank.At(now.Add(minutes * time.Minute))
		}
		return e
	}
	relayed := func(e clinical.Event) clinical.Event {
		e.Relayed = true
		return e
	}
	fast := func(e clinical.Event, claimed time.Duration) clinical.Event {
		e.Claimed = now.Add(claimed * time.Minute)
		return e
	}
	const id, amends = "A/1", "A/1" + clinical.Amends
	normal := version(id, "4", feed.Final, -30)
	for name, versions := range map[string][]clinical.Event{
		"no report time, after a dated retraction": {normal, version(id, "", feed.Withdrawn, -20), version(id, "7.1", feed.Final, 0)},
		"in the minute of a retraction":            {normal, version(amends, "", feed.Withdrawn, -20), version(amends, "7.1", feed.Corrected, -20)},
		"reported before a message that withdraws": {normal, relayed(version(amends, "", feed.Withdrawn, -10)), version(id, "7.1", feed.Final, -20)},
		"a correction dated before its original":   {normal, version(id, "7.1", feed.Corrected, -31)},
		"behind a message time":                    {relayed(version(id, "4", feed.Final, -10)), version(id, "7.1", feed.Final, -20)},
		"another time, behind a correction":        {normal, relayed(version(amends, "4.5", feed.Corrected, -10)), version("A/0"+clinical.Amends, "7.1", feed.Corrected, -20)},
		"the original in a new message":            {relayed(normal), version(amends, "7.1", feed.Corrected, -20), relayed(version(id, "4", feed.Final, -10))},
		"a new original after a correction":        {version(amends, "4", feed.Corrected, -20), relayed(version(id, "7.1", feed.Final, -10))},
		"a fast clock's original comes last":       {fast(version(id, "7.1", feed.Corrected, -20), 170), fast(version(id, "4", feed.Final, -10), 150)},
		"the same, for an amendment":               {fast(version(amends, "7.1", feed.Corrected, -20), 170), fast(version(id, "4", feed.Final, -10), 150)},
	} {
		h := newHost()
		h.receive(eventOf("admit v W", opening), opening)
		for i, e := range append(versions, versions...) {
			h.receive(e, now.Add(time.Duration(i)*20*time.Second))
		}
		if pages, open := h.pages(), h.Unresolved(); len(pages) != 1 || len(open) != 1 || !strings.Contains(open[0].Summary, "7.1") {
			t.Errorf("%s: paged %q, and left %+v", name, pages, open)
		}
	}
}

func TestAValueFromAResetClockIsShownOnAnAlertThatIsOpen(t *testing.T) {
	for lesser, dangerous := range map[string]string{"sodium 119": "potassium 7.1", "resp_rate 26": "spo2 55"} {
		h, now := newHost(), opening.Add(time.Minute)
		h.receive(eventOf("admit v W", opening), opening)
		h.receive(eventOf("observation v "+lesser, opening), opening)
		h.receive(eventOf("observation v "+dangerous, opening.AddDate(-7, 0, 0)), now)
		h.receive(eventOf("observation v temperature 37", now), now.Add(time.Minute))
		if open := h.Unresolved(); len(open) != 1 || strings.Count(open[0].Summary, strings.Fields(dangerous)[1]) != 1 || len(h.pages()) != 1 {
			t.Errorf("%s: paged %q, and left %+v", dangerous, h.pages(), open)
		}
	}
}

func TestTheHistoryOfAnEarlierStayLeavesNoAlert(t *testing.T) {
	then := opening.AddDate(-2, 0, 0)
	visit := []clinical.Event{eventOf("admit old W", then), eventOf("discharge old alive", then.Add(clinical.Week))}
	for _, stay := range []string{"old", "-"} {
		for _, reading := range []string{"potassium 7.1", "spo2 55"} {
			result := eventOf(fmt.Sprint("observation ", stay, " ", reading), then.Add(time.Hour))
			for _, load := range [][]clinical.Event{{visit[0], visit[1], result}, {result, visit[0], visit[1]}} {
				h, now := newHost(), opening.Add(time.Hour)
				h.receive(eventOf("admit v W", opening), opening)
				for _, e := range append(load, eventOf("observation v temperature 37", now)) {
					now = now.Add(time.Minute)
					h.receive(e, now)
				}
				if open := h.Unresolved(); len(open) != 0 || h.pages() != nil {
					t.Errorf("%s of stay %s, after %s: paged %q, and left %+v", reading, stay, load[0].Kind, h.pages(), open)
				}
			}
		}
	}
}

func TestAValueThatStoodAfterDischargeKeepsAReasonWhenTheStayReopens(t *testing.T) {
	h, left := newHost(), opening.Add(30*time.Hour)
	send := func(now time.Time, events ...clinical.Event) {
		for i := range events {
			events[i].Time, events[i].Received = events[i].Time.Add(-time.Duration(i)*time.Millisecond), now
		}
		h.step(monitor.Input{Now: now, Events: events})
		h.step(monitor.Input{Now: now.Add(15 * time.Second)})
		h.restart()
	}
	send(opening, eventOf("admit ed ED", opening))
	send(left, eventOf("observation ed spo2 98", left), eventOf("renumber ed v", left), eventOf("discharge ed alive", left))
	now := left.Add(time.Minute)
	send(now, eventOf("admit ed ED", now.Add(-20*time.Minute)), eventOf("admit ed ED", now.Add(-20*time.Hour)))
	now = now.Add(time.Minute)
	send(now, eventOf("observation ed spo2 55", now.Add(-5*time.Hour)), eventOf("admit ed ED", now.Add(-20*time.Minute)), eventOf("admit v W", now))
	if open := h.Unresolved(); len(open) != 1 || open[0].WhyMuted() == "" && open[0].Round == 0 {
		t.Errorf("paged %q, and left %+v", h.pages(), open)
	}
}
