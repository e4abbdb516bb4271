package alerts

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

// start is when every timeline's patient is admitted, to ward a.
var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// sets are whole sets of observations, named by their NEWS2.
var sets = map[string]string{
	"N0": "resp_rate=16 spo2=98 heart_rate=70 systolic_bp=120",
	"N3": "resp_rate=22 spo2=98 heart_rate=95 systolic_bp=120",
	"N4": "resp_rate=22 spo2=95 heart_rate=95 systolic_bp=120",
	"N5": "resp_rate=22 spo2=95 heart_rate=115 systolic_bp=120",
	"N6": "resp_rate=22 spo2=93 heart_rate=115 systolic_bp=120",
	"N7": "resp_rate=26 spo2=93 heart_rate=115 systolic_bp=120",
	"N9": "resp_rate=26 spo2=90 heart_rate=135 systolic_bp=120",
}

// A bedside drives one Watch as the monitor does.
type bedside struct {
	tb     testing.TB
	rules  Rules
	record *clinical.Record
	watch  Watch
	now    time.Time
	shadow bool
	replay bool
	// restart sends the Watch through JSON after each step. tick adds idle reviews.
	restart bool
	tick    time.Duration
	notices []Notice
}

func newBedside(tb testing.TB, rules Rules) *bedside {
	b := &bedside{tb: tb, rules: rules, record: clinical.NewRecord("p"), now: start}
	b.do("admit a")
	return b
}

// quiet is the default rules without the timers that most timelines are not about.
func quiet() Rules {
	rules := Defaults()
	rules.Default.Overdue.Enabled, rules.Default.Escalate = false, Escalation{}
	return rules
}

func (b *bedside) offset(text string) time.Time {
	d, err := time.ParseDuration(text)
	if err != nil {
		b.tb.Fatal(err)
	}
	return start.Add(d)
}

// situation has a model that reads the risk off the chart, from the variable p,
// and the chances of sepsis and of a fall from q. Its forecasts of a fall are in shadow.
func (b *bedside) situation(changes []clinical.Change) Situation {
	chart := b.record.Chart("s")
	return Situation{
		Chart: chart, Record: b.record, Now: b.now, Changed: changes, Replay: b.replay, Shadow: b.shadow,
		Model: "m1", Thresholds: forecast.Thresholds{Warning: 0.1, Urgent: 0.3},
		Outcomes: []OutcomeForecast{{"sepsis", forecast.Thresholds{Warning: 0.2, Urgent: 0.5}, false}, {"fall", forecast.Thresholds{Warning: 0.2}, true}},
		Risk: func(at time.Time) forecast.Risk {
			reading, _ := chart.Observed("p").Latest(at)
			p, _ := reading.Value.Float()
			reading, _ = chart.Observed("q").Latest(at)
			q, _ := reading.Value.Float()
			return forecast.Risk{Deteriorate24h: p, Outcomes: []forecast.OutcomeChance{{Name: "sepsis", Within24h: q}, {Name: "fall", Within24h: q}}}
		},
	}
}

func (b *bedside) review(changes []clinical.Change) {
	b.notices = append(b.notices, b.watch.Review(b.rules, b.situation(changes))...)
	if due := b.watch.Due(); !due.IsZero() && !due.After(b.now) {
		b.tb.Fatalf("at %v a timer is still due at %v", b.now, due)
	}
	if b.restart {
		saved, err := json.Marshal(&b.watch)
		b.watch = Watch{}
		if err != nil || json.Unmarshal(saved, &b.watch) != nil {
			b.tb.Fatalf("the watch does not survive JSON: %v", err)
		}
	}
}

func (b *bedside) advance(to time.Time) {
	for {
		next := b.watch.Due()
		if tick := b.now.Add(b.tick); b.tick > 0 && (next.IsZero() || tick.Before(next)) {
			next = tick
		}
		if next.IsZero() || next.After(to) {
			b.now = to
			return
		}
		b.now = next
		b.review(nil)
	}
}

// do carries out one step, such as "N5", "potassium=7#k1 @2h" (with an id, and
// taken at 2h), "spo2=?0" (unusable), "reported potassium=7 @2h", "retract k1",
// "transfer b icu", "limit spo2 85 95 8h" (until 8h), "ack", "undo", "worry high" or "snooze 3h".
func (b *bedside) do(step string) {
	event := clinical.Event{Time: b.now, Patient: "p", Stay: "s", Kind: clinical.Observation}
	if before, taken, ok := strings.Cut(step, "@"); ok {
		step, event.Time = before, b.offset(taken)
	}
	if rest, ok := strings.CutPrefix(step, "reported "); ok {
		step, event.Issued = rest, b.now
	}
	words := append(strings.Fields(step), "", "")
	switch verb := words[0]; verb {
	case "wait":
	case "shadow":
		b.shadow = words[1] == "on"
	case "ack", "resolve", "snooze":
		action := Action{Kind: ActionKind(verb), By: "nurse", Reason: "seen"}
		if verb == "snooze" {
			action.Until = b.offset(words[1])
		}
		for _, a := range b.watch.Unresolved() {
			action.Alert = a.ID
			notices, err := b.watch.Act(action, b.now)
			if b.notices = append(b.notices, notices...); err != nil {
				b.tb.Fatal(err)
			}
		}
	case "undo":
		notices, err := b.watch.Act(Action{Alert: b.watch.Alerts()[0].ID, Kind: Undo}, b.now)
		if b.notices = append(b.notices, notices...); err != nil {
			b.tb.Fatal(err)
		}
	case "worry":
		_, notices := b.watch.Raise(b.rules, b.situation(nil), Worry{By: "nurse", Priority: Priority(words[1]), Reason: "Ada looks grey"})
		b.notices = append(b.notices, notices...)
	case "admit", "transfer":
		event.Kind, event.Ward, event.Level = clinical.Kind(verb), words[1], clinical.Level(words[2])
		if event.Level == "" {
			event.Level = clinical.WardLevel
		}
		b.apply(event)
	case "outcome":
		event.Kind, event.Code = clinical.OutcomeEvent, words[1]
		b.apply(event)
	case "discharge":
		event.Kind, event.Value = clinical.Discharge, clinical.Word("alive")
		b.apply(event)
	case "limit":
		low, _ := clinical.ParseValue(words[2]).Float()
		high, _ := clinical.ParseValue(words[3]).Float()
		order := clinical.OwnLimit{Code: words[1], Low: low, High: high, From: b.now, Until: b.offset(words[4]), Reason: "private"}.Event()
		order.Patient, order.Stay = event.Patient, event.Stay
		b.apply(order)
	case "cancel":
		event.Kind, event.Retracted = clinical.Kind(words[1]), true
		b.apply(event)
	case "retract":
		event.ID, event.Retracted = words[1], true
		b.apply(event)
	default:
		if set, ok := sets[verb]; ok {
			step = set + " temperature=37 oxygen=air consciousness=A"
		}
		var events []clinical.Event
		for reading := range strings.FieldsSeq(step) {
			var value string
			reading, event.ID, _ = strings.Cut(reading, "#")
			event.Code, value, _ = strings.Cut(reading, "=")
			event.Kind, event.Value = clinical.Observation, clinical.ParseValue(value)
			if text, unusable := strings.CutPrefix(value, "?"); unusable {
				event.Kind, event.Value = clinical.Unusable, clinical.Word(text)
			}
			events = append(events, event)
		}
		b.apply(events...)
	}
}

func (b *bedside) apply(events ...clinical.Event) {
	var all []clinical.Change
	for _, e := range events {
		changes, _ := b.record.Apply(e)
		all = append(all, changes...)
	}
	b.review(all)
}

// told describes the notices that reach people: a page as "news2 high", and a
// sequel as "news2 cleared".
func told(notices []Notice) []string {
	var all []string
	for _, n := range notices {
		switch {
		case n.Page && n.Step > 0:
			all = append(all, fmt.Sprintf("%s %s step %d", n.Rule, n.Priority, n.Step))
		case n.Page:
			all = append(all, fmt.Sprintf("%s %s", n.Rule, n.Priority))
		case len(n.Audiences()) > 0:
			all = append(all, fmt.Sprintf("%s %s", n.Rule, n.Change))
		}
	}
	return all
}

// play runs a timeline. Each line is a time, a step, and after "->" all that
// people are told from the line before up to and including this one. It runs
// twice, the second time with restarts and idle ticks, which must change nothing.
func play(t *testing.T, rules Rules, timeline string) *bedside {
	t.Helper()
	plain, restless := newBedside(t, rules), newBedside(t, rules)
	restless.restart, restless.tick = true, 17*time.Minute
	for line := range strings.Lines(strings.TrimSpace(timeline)) {
		input, want, _ := strings.Cut(strings.TrimSpace(line), "->")
		when, step, _ := strings.Cut(input, " ")
		before := len(plain.notices)
		for _, b := range []*bedside{plain, restless} {
			b.advance(b.offset(when))
			b.do(strings.TrimSpace(step))
		}
		if got := strings.Join(told(plain.notices[before:]), ", "); got != strings.TrimSpace(want) {
			t.Fatalf("%s\ngot %q", strings.TrimSpace(line), got)
		}
	}
	pages := func(b *bedside) []Notice {
		return slices.DeleteFunc(slices.Clone(b.notices), func(n Notice) bool { return len(n.Audiences()) == 0 })
	}
	if diff := cmp.Diff(pages(plain), pages(restless)); diff != "" {
		t.Errorf("restarts and ticks changed the notices: %s", diff)
	}
	return plain
}

// only returns the one unresolved alert.
func (b *bedside) only() Alert {
	b.tb.Helper()
	alerts := b.watch.Unresolved()
	if len(alerts) != 1 {
		b.tb.Fatalf("unresolved alerts = %+v, want one", alerts)
	}
	return alerts[0]
}
