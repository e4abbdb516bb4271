package alerts

import (
	"errors"
	"slices"
	"testing"
	"time"
)

func TestHoveringPagesOnce(t *testing.T) {
	play(t, quiet(), `
		1h  N5 -> news2 medium
		5h  N4
		9h  N4
		13h N4
		17h N5
		18h N3
		19h N6
		20h N5
		21h N7 -> news2 high
		22h N6
		27h N6
		28h N7`)
}

func TestClearsSlowly(t *testing.T) {
	b := play(t, quiet(), `
		1h N7 -> news2 high
		2h N0
		5h N3
		6h N0 -> news2 cleared
		7h N5 -> news2 medium`)
	if all := b.watch.Alerts(); len(all) != 2 || all[0].ID == all[1].ID || all[0].State != Resolved {
		t.Errorf("alerts = %+v", all)
	}
}

func TestWorseningBreaksThrough(t *testing.T) {
	for _, silence := range []string{"ack -> news2 acknowledged", "snooze 9h -> news2 snoozed", "resolve -> news2 closed"} {
		b := play(t, quiet(), `
			1h   N5 -> news2 medium
			1h1s `+silence+`
			1h2s N6
			1h3s N7 -> news2 high
			2h   `+silence+`
			3h   N9 -> news2 high`)
		if a := b.only(); a.State != Open || a.Owner != "" || !a.SnoozedUntil.IsZero() {
			t.Errorf("after %s: %+v", silence, a)
		}
	}
}

func TestRelapsePages(t *testing.T) {
	play(t, quiet(), `
		1h N9  -> news2 high
		2h ack -> news2 acknowledged
		3h N5
		4h N9
		5h N5
		9h N4
		10h N5
		11h N9 -> news2 high`)
}

func TestOneSetInPiecesIsNoBurst(t *testing.T) {
	b := play(t, quiet(), `
		1h    resp_rate=26 -> news2 low
		1h1s  spo2=90 @1h
		1h2s  heart_rate=135 @1h
		1h3s  systolic_bp=85
		1h4s  consciousness=V
		1h9s  wait
		1h10s wait -> news2 high`)
	if last := b.notices[len(b.notices)-1]; last.Score != 15 {
		t.Errorf("the second page says %q", last.Summary)
	}
	play(t, quiet(), `
		1h   resp_rate=26 -> news2 low
		1h   spo2=90
		1h   heart_rate=135 systolic_bp=120 temperature=37 oxygen=air
		1h1s consciousness=A -> news2 high
		2h   wait`)
	play(t, quiet(), `
		1h   resp_rate=22 heart_rate=135 -> news2 medium
		1h1s resp_rate=30 spo2=80 -> news2 high`)
}

func TestMissingDataNeverResolves(t *testing.T) {
	b := play(t, quiet(), `
		1h   N7 -> news2 high
		20h  temperature=37
		30h  temperature=37 heart_rate=70
		40h  temperature=37 heart_rate=70 spo2=99
		400h wait`)
	b.only()
}

func TestEscalatesUntilSomeoneAnswers(t *testing.T) {
	rules := Defaults()
	rules.Default.Overdue.Enabled = false
	play(t, rules, `
		1h    N5 -> news2 medium
		1h29m wait
		1h30m wait -> news2 medium step 1
		1h40m N7   -> news2 high
		1h50m wait -> news2 high step 1
		2h    wait -> news2 high step 2
		3h    wait -> news2 high step 3, news2 high step 4, news2 high step 5
		3h1m  N9   -> news2 high
		3h5m  ack  -> news2 acknowledged
		3h6m  ack
		20h   wait`)
	play(t, rules, `
		1h heart_rate=135 -> news2 low
		2h wait           -> news2 low step 1
		9h wait`)

	b := play(t, rules, "1h N7 -> news2 high")
	b.advance(b.offset("100h"))
	if last := b.notices[len(b.notices)-1]; b.now.Sub(last.Updated) > 20*time.Minute || len(last.Paged) > 5 {
		t.Errorf("after four days the last page was at %v, and the alert lists %d audiences", last.Updated, len(last.Paged))
	}
}

func TestSnoozeEnds(t *testing.T) {
	play(t, quiet(), `
		1h N5        -> news2 medium
		2h snooze 4h -> news2 snoozed
		3h N5
		4h wait      -> news2 medium
		5h snooze 7h -> news2 snoozed
		6h N0
		7h wait
		8h N5        -> news2 medium`)
}

func TestResolvingByHandHoldsForAWhile(t *testing.T) {
	play(t, quiet(), `
		1h N5 -> news2 medium
		1h potassium=6.4 -> critical_lab medium
		2h resolve -> news2 closed, critical_lab closed
		3h N5
		7h N5 -> news2 medium
		8h sodium=140`)
}

func TestFollowsTransferAndClosesAtDischarge(t *testing.T) {
	b := play(t, quiet(), `
		60m N7 -> news2 high
		70m transfer b -> news2 high
		71m ack -> news2 acknowledged
		72m transfer c
		3h  discharge -> news2 discharged`)
	last := b.notices[len(b.notices)-1]
	if want := []Audience{{Ward: "a", Priority: High, At: b.offset("60m")}, {Ward: "b", Priority: High, At: b.offset("70m")}}; last.Ward != "c" || !slices.Equal(last.Audiences(), want) {
		t.Errorf("the alert ended on ward %s, and told %v", last.Ward, last.Audiences())
	}
	if !b.watch.Due().IsZero() {
		t.Errorf("a timer outlives the stay")
	}
}

func TestCancelledMoves(t *testing.T) {
	play(t, quiet(), `
		60m N7 -> news2 high
		61m discharge -> news2 discharged
		62m cancel discharge -> news2 high
		63m cancel admit -> news2 discharged`)
}

func TestCorrectionTellsWhoeverWasPaged(t *testing.T) {
	b := play(t, quiet(), `
		1h potassium=7.5#k -> critical_lab high
		2h potassium=4.5#k @1h -> critical_lab corrected
		3h resp_rate=30#r temperature=37#t -> news2 low
		4h temperature=37.2#t @3h
		5h retract r -> news2 corrected`)
	if left := b.watch.Unresolved(); left != nil {
		t.Errorf("still unresolved: %+v", left)
	}
}

func TestCorrectionOfTheSameScoreRewordsTheAlert(t *testing.T) {
	b := play(t, quiet(), `
		1h heart_rate=135#p -> news2 low
		2h heart_rate=38#p @1h`)
	if left := b.watch.Unresolved(); len(left) != 1 || left[0].Inputs[0].Value != "38" {
		t.Errorf("the alert does not show the corrected pulse: %+v", left)
	}
}

func TestCorrectionDoesNotHideLaterWorsening(t *testing.T) {
	play(t, quiet(), `
		1h N5 -> news2 medium
		2h systolic_bp=60#b -> news2 high
		3h retract b -> news2 corrected
		4h N7 -> news2 high`)
}

func TestBackfillPagesNobody(t *testing.T) {
	t.Run("days old", func(t *testing.T) {
		b := play(t, Defaults(), `
			0s   palliative=yes
			100h palliative=no @1h
			100h N9 @2h
			100h N0 @6h
			100h potassium=7 @7h
			200h wait`)
		if all := b.watch.Alerts(); len(all) != 3 || slices.ContainsFunc(all, func(a Alert) bool { return a.Muted != MutedHistory }) {
			t.Errorf("want NEWS2, lab and overdue on record as history: %+v", all)
		}
	})
	t.Run("hours old, with better values close behind", func(t *testing.T) {
		play(t, quiet(), `
			20h   N9 @10h
			20h   N0 @12h
			21h   wait`)
	})
	t.Run("that hovers up to the present", func(t *testing.T) {
		b := play(t, quiet(), `
			5h heart_rate=131 @2h
			5h heart_rate=130 @3h
			5h heart_rate=131 @4h30m -> news2 low
			5h heart_rate=130
			6h wait`)
		if b.watch.Raised != 1 {
			t.Errorf("%d alerts for one problem", b.watch.Raised)
		}
	})
	t.Run("behind newer values", func(t *testing.T) {
		play(t, quiet(), `
			5h N0
			5h potassium=4
			30h N9 @4h
			30h potassium=7 @4h
			31h wait`)
	})
	t.Run("through the model", func(t *testing.T) {
		play(t, quiet(), `
			50h N0
			50h p=0.5 @2h
			51h wait
			52h N0 -> risk high`)
	})
	t.Run("until the present agrees", func(t *testing.T) {
		play(t, quiet(), `
			50h N7 @2h
			51h N7 -> news2 high`)
	})
	t.Run("beside an alert that has paged", func(t *testing.T) {
		play(t, quiet(), `
			50h potassium=6.4 -> critical_lab medium
			51h lactate=9 @2h
			52h wait`)
	})
}

func TestLateResultPages(t *testing.T) {
	b := play(t, quiet(), `
		8h    N0
		9h    potassium=7 @3h
		9h1s  wait -> critical_lab high`)
	if got := b.only().Staleness(); got != "Measured 6 h ago" {
		t.Error(got)
	}

	b = newBedside(t, quiet())
	b.replay, b.now = true, b.offset("9h")
	if b.do("potassium=7 @3h"); len(told(b.notices)) != 1 {
		t.Errorf("a clock that follows the events would never end a hold: %+v", b.notices)
	}
}

func TestActRefuses(t *testing.T) {
	b := play(t, quiet(), `
		1h lactate=5 -> critical_lab medium
		2h lactate=1 -> critical_lab cleared
		3h N5 -> news2 medium`)
	past, id, soon := b.watch.Past[0].ID, b.only().ID, b.now.Add(time.Hour)
	for action, want := range map[Action]error{
		{Alert: "other", Kind: Ack}:                                        ErrUnknown,
		{Alert: past, Kind: Ack}:                                           ErrResolved,
		{Alert: past, Kind: Resolve}:                                       nil,
		{Alert: id, Kind: "mute"}:                                          ErrInvalid,
		{Alert: id, Kind: Snooze, Until: soon}:                             ErrInvalid,
		{Alert: id, Kind: Snooze, Reason: "x"}:                             ErrInvalid,
		{Alert: id, Kind: Snooze, Reason: "x", Until: soon.Add(MaxSnooze)}: ErrInvalid,
	} {
		if notices, err := b.watch.Act(action, b.now); !errors.Is(err, want) || notices != nil {
			t.Errorf("%+v: %v, %v; want %v", action, notices, err, want)
		}
	}
}

func TestSilentFeed(t *testing.T) {
	var w Watch
	rules := Defaults()
	at := func(minutes int) time.Time { return start.Add(time.Duration(minutes) * time.Minute) }
	report := func(ward string, patients, last, now int) []Notice {
		return w.Report(rules, rules.Silence(ward, patients, at(last), at(now)), at(now))
	}
	for i, step := range []struct {
		notices []Notice
		want    []string
	}{
		{report("a", 5, 0, 119), nil},
		{report("empty", 0, 0, 120), nil},
		{report("a", 5, 0, 120), []string{"silent_feed medium"}},
		{report("a", 5, 0, 121), nil},
		{w.Review(rules, Situation{Now: at(150)}), []string{"silent_feed medium step 1"}},
		{report("b", 5, 0, 151), []string{"silent_feed medium"}},
		{report("a", 5, 152, 152), []string{"silent_feed cleared"}},
	} {
		if got := told(step.notices); !slices.Equal(got, step.want) {
			t.Errorf("step %d: %v, want %v", i, got, step.want)
		}
	}
}

func TestEveryTestPageIsSent(t *testing.T) {
	var w Watch
	got := told(slices.Concat(
		w.Report(Defaults(), TestPage("a", High, 0), start),
		w.Report(Defaults(), TestPage("a", Low, 2), start),
		w.Review(Defaults(), Situation{Now: w.Due()}),
	))
	if want := []string{"test high", "test cleared", "test low step 2", "test cleared"}; !slices.Equal(got, want) {
		t.Errorf("told %v, want %v", got, want)
	}
}

func TestTheOppositeLimitPages(t *testing.T) {
	play(t, quiet(), `
		1h glucose=650 -> critical_lab high
		2h ack         -> critical_lab acknowledged
		3h glucose=35  -> critical_lab high`)
}

func TestRelapseBetweenSparseReadingsPages(t *testing.T) {
	play(t, quiet(), `
		1h  N7  -> news2 high
		2h  ack -> news2 acknowledged
		3h  N0
		15h N7  -> news2 high
		16h ack -> news2 acknowledged
		17h N4
		23h N5
		29h N7  -> news2 high`)
	play(t, quiet(), `
		1h  N9  -> news2 high
		2h  ack -> news2 acknowledged
		3h  N4
		9h  N7  -> news2 high
		10h N9  -> news2 high`)
	play(t, quiet(), `
		1h  p=0.15 -> risk medium
		2h  ack    -> risk acknowledged
		3h  p=0.01
		15h p=0.15 -> risk medium`)
	play(t, quiet(), `
		1h  potassium=6.4 lactate=5 -> critical_lab medium
		2h  ack -> critical_lab acknowledged
		3h  potassium=4
		27h potassium=6.4 -> critical_lab medium`)
}

func TestAnAnswerDoesNotSwallowAHeldPage(t *testing.T) {
	play(t, quiet(), `
		1h   resp_rate=26 -> news2 low
		1h1s spo2=90 heart_rate=135
		1h5s ack -> news2 high, news2 acknowledged
		2h   wait`)
}
