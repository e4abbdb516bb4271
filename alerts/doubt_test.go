package alerts

import (
	"strings"
	"testing"
)

func TestACriticalResultPagesBehindANewerNormalOne(t *testing.T) {
	b := play(t, quiet(), `
		60m potassium=4.2
		70m potassium=7.5 @55m -> critical_lab high
		71m sodium=140
		72m transfer b         -> critical_lab high`)
	if a := b.only(); a.Summary != "Critical result: Potassium 7.5 (but 4.2 when measured 5 min later)" || len(a.Inputs) != 2 {
		t.Errorf("the alert says %q, with inputs %v", a.Summary, a.Inputs)
	}
	if b.advance(b.offset("2h")); len(b.watch.Unresolved()) != 1 {
		t.Fatal("the alert ended without a repeat")
	}
	if b.do("potassium=4.4"); len(b.watch.Unresolved()) != 0 {
		t.Error("a repeat does not clear the alert")
	}
	play(t, quiet(), `
		60m potassium=4.2
		70m potassium=7.5#k @55m -> critical_lab high
		80m retract k            -> critical_lab corrected`)
}

func TestAFinalResultThatRepeatsThePreliminaryIsNoNews(t *testing.T) {
	play(t, quiet(), `
		60m reported potassium=7.5#k      -> critical_lab high
		70m potassium=4.2                 -> critical_lab cleared
		80m reported potassium=7.5#k @60m`)
}

func TestANewCriticalResultPagesAfterAResolvedOne(t *testing.T) {
	play(t, quiet(), `
		1h potassium=7   -> critical_lab high
		2h resolve       -> critical_lab closed
		3h potassium=7.1 -> critical_lab high`)
}

func TestASlowTestPagesByItsReportTime(t *testing.T) {
	play(t, quiet(), `
		50h potassium=7 @2h
		51h reported lactate=9 @3h -> critical_lab high`)
}

func TestADangerousSetPagesBehindAMilderOne(t *testing.T) {
	b := play(t, quiet(), `
		5h    N0
		5h10m N9 @4h30m            -> news2 high
		5h11m temperature=37 @4h31m
		5h12m transfer b           -> news2 high`)
	if a := b.only(); !strings.Contains(a.Summary, "NEWS2 9") || !strings.Contains(a.Summary, "30 min later scores 0: Breathing rate 16") ||
		!strings.Contains(a.Advice, "fresh set") {
		t.Errorf("the alert says %q and %q", a.Summary, a.Advice)
	}
	play(t, quiet(), `
		5h   N0
		5h   resp_rate=30 @3h
		5h   temperature=37 @3h1s
		5h1s wait -> news2 low`)
}

func TestLateDangerousValuesStandWithTheirReason(t *testing.T) {
	for name, timeline := range map[string]string{
		"far behind a milder set": "9h N0\n9h N9 @5h",
		"a backlog of vitals":     "9h N9 @5h\n9h N0 @6h\n11h N0\n16h N0",
		"a backlog of results":    "9h potassium=7 @5h\n9h potassium=4 @6h\n10h potassium=4",
	} {
		b := play(t, quiet(), timeline+"\n20h wait")
		if a := b.only(); a.Muted != MutedSuperseded || a.WhyMuted() == "" || a.Priority != High {
			t.Errorf("%s: %+v", name, a)
		}
		if b.advance(b.offset("40h")); !b.watch.Idle() || b.notices[len(b.notices)-1].Change != Expired {
			t.Errorf("%s: the alert outlives its day", name)
		}
	}
	play(t, quiet(), `
		9h  N0
		9h  N9 @5h
		10h N5 -> news2 medium`)
}

func TestDangerousValuesAfterDischarge(t *testing.T) {
	b := play(t, quiet(), `
		1h    lactate=5         -> critical_lab medium
		3h    discharge         -> critical_lab discharged
		3h10m sodium=140
		3h20m potassium=7 @170m -> critical_lab high
		50h   wait
		51h   ack               -> critical_lab acknowledged
		80h   wait              -> critical_lab expired`)
	if a := b.watch.Past[1]; a.Ward != "a" || strings.Contains(a.Summary, "Lactate") {
		t.Errorf("the alert on ward %s says %q", a.Ward, a.Summary)
	}
	play(t, quiet(), `
		3h discharge
		4h N9 -> news2 high`)
	for _, timeline := range []string{"3h discharge\n3h1m N9 @170m", "9h potassium=7 @5h\n9h discharge @6h"} {
		if a := play(t, quiet(), timeline+"\n10h wait").only(); a.Muted != MutedDischarged {
			t.Errorf("%q: %+v", timeline, a)
		}
	}
}

func TestOneLifeThreateningValueIsHigh(t *testing.T) {
	for _, step := range []string{"spo2=50", "consciousness=U", "gcs=7", "systolic_bp=60", "heart_rate=25", "heart_rate=190", "resp_rate=4", "temperature=30"} {
		if a := play(t, quiet(), "1h "+step+" -> news2 high").only(); !strings.Contains(a.Summary, "Life-threatening") {
			t.Errorf("%s: %q", step, a.Summary)
		}
	}
	play(t, quiet(), `
		1h N9      -> news2 high
		2h ack     -> news2 acknowledged
		3h spo2=60 -> news2 high`)
}

func TestChildrenAndPregnantWomenPageForDangerousValues(t *testing.T) {
	for steps, want := range map[string]string{
		"age=4 spo2=78": "critical_vital high", "age=4 spo2=88": "critical_vital medium", "age=4 consciousness=U": "critical_vital high",
		"age=1 heart_rate=160 resp_rate=40 systolic_bp=80": "",
		"pregnant=yes systolic_bp=65":                      "critical_vital high",
		"pregnant=yes systolic_bp=165":                     "critical_vital medium",
		"pregnant=yes heart_rate=112 resp_rate=22":         "",
		"age=40 spo2=78":                                   "news2 high",
	} {
		play(t, quiet(), "1h "+steps+" -> "+want)
	}
}

func TestAPulseAloneIsNoSet(t *testing.T) {
	rules := Defaults()
	rules.Default.Escalate = Escalation{}
	play(t, rules, `
		1h  N0
		13h heart_rate=70
		14h wait -> overdue low
		15h heart_rate=70
		16h N0   -> overdue cleared`)
	play(t, rules, `
		1h    N0
		5h    heart_rate=135 -> news2 low
		5h30m heart_rate=135
		6h    wait           -> overdue low`)
}

func TestNoObservationsAreDueOnLeave(t *testing.T) {
	play(t, Defaults(), `
		1h  on_leave=yes
		50h on_leave=no
		51h wait -> overdue low`)
}

func TestAnUnusableReadingAsksForARepeat(t *testing.T) {
	b := play(t, quiet(), `
		1h N0
		3h systolic_bp=?0     -> repeat low
		4h spo2=?---`)
	if score := latestScore(b.record.Chart("s"), b.rules.Default.NEWS2.Window); len(score.Missing) != 2 {
		t.Errorf("the old readings still count: %+v", score)
	}
	play(t, quiet(), `
		1h potassium=?haemolysed -> repeat low
		1h crp=?clotted
		2h potassium=4           -> repeat cleared`)
	play(t, quiet(), `
		1h spo2=?0      -> repeat low
		1h spo2=60 @50m -> news2 high`)
}

func TestAMonitorsArtefactsPageOnlyIfTheyLast(t *testing.T) {
	play(t, quiet(), `
		60m spo2=97
		61m spo2=?0
		62m spo2=97
		63m spo2=?0
		64m spo2=?0
		77m wait
		78m wait -> repeat low
		79m spo2=?0`)
}
