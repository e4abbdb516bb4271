package alerts

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// escalating is quiet with the default escalations.
func escalating() Rules {
	rules := quiet()
	rules.Default.Escalate = Defaults().Default.Escalate
	return rules
}

// answer acts on the revision of an alert that someone saw.
func (b *bedside) answer(seen Alert, kind ActionKind, by string) ([]Notice, error) {
	return b.watch.Act(Action{Alert: seen.ID, Revision: seen.Revision, Kind: kind, By: by, Reason: "seen", Until: b.now.Add(time.Hour)}, b.now)
}

func TestAnActionAppliesToWhatWasSeen(t *testing.T) {
	for between, want := range map[string]error{"wait": nil, "N5": nil, "N6": ErrChanged, "N9": ErrChanged, "transfer b": ErrChanged, "ack": ErrChanged} {
		for _, kind := range []ActionKind{Ack, Snooze, Resolve} {
			b := play(t, escalating(), "1h N5 -> news2 medium")
			seen := b.only()
			b.advance(b.offset("1h45m"))
			if b.only().Step != 1 {
				t.Fatal("the alert has not escalated")
			}
			b.do(between)
			notices, err := b.answer(seen, kind, "doctor")
			if !errors.Is(err, want) || (len(notices) > 0) != (want == nil) {
				t.Errorf("%s after %s: %d notices and %v, want %v", kind, between, len(notices), err, want)
			}
		}
	}
}

func TestARepeatIsHarmlessAndARivalIsTold(t *testing.T) {
	for _, kind := range []ActionKind{Ack, Snooze, Resolve} {
		b := play(t, quiet(), "1h N5 -> news2 medium")
		seen := b.only()
		for _, want := range []int{1, 0} {
			if notices, err := b.answer(seen, kind, "ada"); err != nil || len(notices) != want {
				t.Errorf("%s: %d notices and %v, want %d", kind, len(notices), err, want)
			}
		}
		if _, err := b.answer(seen, kind, "bo"); !errors.Is(err, ErrChanged) || kind != Resolve && !strings.Contains(err.Error(), "by ada") {
			t.Errorf("the second to %s is told %v", kind, err)
		}
		b.do("N9")
		if _, err := b.answer(seen, kind, "ada"); kind != Resolve && !errors.Is(err, ErrChanged) || b.only().State != Open {
			t.Errorf("a repeat of %s after worsening gave %v, and left %+v", kind, err, b.only())
		}
	}
}

func TestUndoRestoresEscalation(t *testing.T) {
	for answer, sequel := range map[string]string{"ack": "acknowledged", "snooze 3h": "snoozed", "resolve": "closed"} {
		b := play(t, escalating(), `
			1h    N7 -> news2 high
			1h2m  `+answer+` -> news2 `+sequel+`
			1h3m  undo -> news2 high
			1h4m  undo
			1h10m wait -> news2 high step 1
			1h20m wait -> news2 high step 2`)
		if a := b.only(); a.Owner != "" || a.Round != 2 || len(b.watch.Alerts()) != 1 {
			t.Errorf("after undoing %s: %+v", answer, b.watch.Alerts())
		}
	}
	t.Run("on the ward where the patient now is", func(t *testing.T) {
		b := play(t, escalating(), `
			1h   N7 -> news2 high
			1h1m ack -> news2 acknowledged
			2h   transfer b
			3h   undo -> news2 high
			3h1m wait -> news2 high step 1`)
		if paged := b.only().Paged; !slices.Contains(paged, Audience{Ward: "b", Priority: High, At: b.offset("3h")}) {
			t.Error(paged)
		}
	})
	t.Run("but not for a patient who is now left out", func(t *testing.T) {
		play(t, escalating(), `
			1h   N7 -> news2 high
			1h1m ack -> news2 acknowledged
			2h   palliative=yes
			3h   undo
			5h   wait`)
	})
	t.Run("or else the answer before", func(t *testing.T) {
		play(t, escalating(), `
			1h   N7 -> news2 high
			1h1m snooze 2h -> news2 snoozed
			1h2m resolve -> news2 closed
			1h3m undo -> news2 undone
			2h   wait -> news2 high`)
	})
}

func TestOnlyAPersonEndsAConcern(t *testing.T) {
	b := play(t, escalating(), `
		1h    palliative=yes
		2h    worry medium -> concern medium
		2h1m  worry medium
		2h30m N0 -> concern medium step 1
		2h40m transfer b -> concern medium
		2h45m ack -> concern acknowledged
		3h    worry high -> concern high
		3h1m  resolve -> concern closed
		3h2m  worry medium -> concern medium
		3h3m  ack -> concern acknowledged
		20h   N0
		21h   discharge
		99h   wait
		100h  resolve -> concern closed`)
	if n := b.notices[0]; n.Note != "Ada looks grey" || n.By != "nurse" || strings.Contains(n.Summary+n.Public().Note+n.Public().Reason, "Ada") {
		t.Errorf("the raiser's words are lost, or leave the hospital: %+v", n)
	}
}

func TestAReviewIsKeptWithItsNotice(t *testing.T) {
	b := play(t, quiet(), "1h N7 -> news2 high")
	id := b.only().ID
	record := func(found string, did ...string) ([]Notice, error) {
		return b.watch.Act(Action{Alert: id, Kind: Record, By: "doctor", Review: &BedsideReview{found, did}}, b.now)
	}
	for _, bad := range [][]string{{"unwell"}, {"poorly", "tests"}, {"unwell", "prayer"}, {"unwell", "tests", "tests"}, {"unwell", "tests", "nothing"}} {
		if _, err := record(bad[0], bad[1:]...); !errors.Is(err, ErrInvalid) {
			t.Errorf("%v: %v", bad, err)
		}
	}
	notices, err := record("unwell", "tests", "senior")
	if err != nil || !slices.Equal(told(notices), []string{"news2 acknowledged"}) || notices[1].Review.String() != "Unwell, but stable. Tests ordered. Senior doctor called" {
		t.Fatalf("%+v, %v", notices, err)
	}
	b.do("resolve")
	notices, err = record("recovered", "nothing")
	if err != nil || told(notices) != nil || notices[0].Change != Reviewed {
		t.Fatalf("a review of a resolved alert: %+v, %v", notices, err)
	}
	b.do("undo")
	if got := b.only().Revision; got != notices[0].Revision+1 {
		t.Errorf("revision %d follows %d", got, notices[0].Revision)
	}
}

func TestTheEndOfAStaySaysHow(t *testing.T) {
	b := play(t, quiet(), "1h N7 -> news2 high")
	b.apply(clinical.Event{Time: b.now, Patient: "p", Stay: "s", Kind: clinical.Discharge, Value: clinical.Word("died")})
	if n := b.notices[len(b.notices)-1]; n.Change != Discharged || n.Outcome != clinical.Died {
		t.Errorf("%+v", n)
	}
}
