package alerts

import (
	"strings"
	"testing"

	"github.com/wardcast/wardcast/alerts/criteria"
	"github.com/wardcast/wardcast/clinical"
)

func TestAKI(t *testing.T) {
	for name, timeline := range map[string]string{
		"each higher stage pages, and the same stage does not": `
			1h   creatinine=1
			12h  creatinine=1.3 -> aki low
			13h  ack            -> aki acknowledged
			24h  creatinine=1.8
			36h  creatinine=2   -> aki medium
			48h  creatinine=2.9
			60h  creatinine=3   -> aki high
			72h  creatinine=5`,
		"it stands until the creatinine has come back": `
			1h    creatinine=1
			24h   creatinine=1.4 -> aki low
			100h  creatinine=1.4
			124h  creatinine=1.3
			148h  creatinine=1.1 -> aki cleared`,
		"a second injury pages while the first stands": `
			1h    creatinine=1
			24h   creatinine=1.4 -> aki low
			400h  creatinine=1.4
			424h  creatinine=1.7 -> aki low`,
		"a corrected result": `
			1h  creatinine=1
			24h creatinine=3.1#c      -> aki high
			25h reported creatinine=1.1#c @24h -> aki corrected`,
		"a withdrawn baseline": `
			1h  creatinine=1#b
			24h creatinine=2 -> aki medium
			25h retract b    -> aki corrected`,
		"a baseline that is reported after the result": `
			2h  creatinine=2
			40h reported creatinine=1 @1h -> aki medium`,
		"a result that comes behind a newer, normal one": `
			1h  creatinine=1
			20h creatinine=1
			21h creatinine=2 @10h
			22h wait           -> aki medium
			23h transfer a
			30h creatinine=1   -> aki cleared`,
		"a result after discharge": `
			1h  creatinine=1
			20h discharge
			22h reported creatinine=3 @19h -> aki high
			23h wait`,
		"history pages nobody, but its next result does": `
			200h creatinine=1 @1h
			200h creatinine=3 @24h
			201h wait
			202h creatinine=3.1 -> aki high`,
		"dialysis": `
			1h  creatinine=4 dialysis=yes
			44h creatinine=9`,
		"a child in intensive care": `
			1h  age=2 creatinine=0.3
			2h  transfer u icu
			20h creatinine=0.6 -> aki medium`,
		"an unreadable result is asked for again, and clears nothing": `
			1h  creatinine=1
			20h creatinine=2         -> aki medium
			30h creatinine=?clotted  -> repeat low`,
	} {
		t.Run(name, func(t *testing.T) { play(t, quiet(), timeline) })
	}
}

func TestAKIExplainsItself(t *testing.T) {
	rules := quiet()
	rules.Units, _ = clinical.Standard().Units("si", nil)
	b := newBedside(t, rules)
	for _, e := range []struct {
		at    string
		value float64
	}{{"1h", 70}, {"27h", 420}} {
		b.advance(b.offset(e.at))
		b.apply(clinical.Event{Time: b.now, Stay: "s", Kind: clinical.Observation, Code: "creatinine", Value: clinical.Number(e.value / 88.42), Unit: "mg/dL"})
	}
	a := b.notices[0].Public()
	got := strings.Join([]string{a.Label(), a.Summary, a.Trend}, "|")
	if want := "Acute kidney injury|Acute kidney injury, stage 3: Creatinine 420 µmol/L|Baseline: Creatinine 70 µmol/L, 26 h earlier. It is now 6 times that"; got != want || !a.Page {
		t.Errorf("got %q", got)
	}
}

func TestASmallRiseIsNotGivenAsAMultiple(t *testing.T) {
	b := play(t, quiet(), `
		1h  creatinine=3.7
		20h creatinine=4 -> aki high`)
	if got, want := b.only().Trend, "Baseline: Creatinine 3.7, 19 h earlier"; got != want {
		t.Errorf("got %q", got)
	}
}

// withRule returns quiet rules in which only a shipped rule, or one on the pulse, can page for vital signs.
func withRule(t *testing.T, name Rule, lines ...criteria.Limit) Rules {
	rules, available := quiet(), Defined(criteria.Shipped())
	rules.Default.NEWS2.Enabled, rules.Default.Vitals.Enabled, rules.Default.Switches = false, false, map[Rule]Switch{name: {new(true)}}
	if lines != nil {
		rule, mistakes := criteria.Compile(string(name), criteria.Definition{Limit: lines, Examples: []criteria.Example{
			{Readings: map[string]string{"heart_rate": "70"}, Expect: "none"},
			{Readings: map[string]string{"heart_rate": "200"}, Expect: lines[0].Priority},
		}}, clinical.Standard())
		if mistakes != nil {
			t.Fatal(mistakes)
		}
		available = Defined{rule}
	}
	return rules.Define(available)
}

func TestAScoreHasTheWholeLifecycle(t *testing.T) {
	rules := withRule(t, "qsofa")
	play(t, rules, `
		1h  resp_rate=24 systolic_bp=95 -> qsofa medium
		2h  consciousness=C             -> qsofa high
		3h  consciousness=A systolic_bp=120
		8h  consciousness=A systolic_bp=120 -> qsofa cleared`)
	play(t, rules, `
		1h  resp_rate=24 systolic_bp=95 -> qsofa medium
		14h systolic_bp=120
		20h systolic_bp=120
		21h N0
		25h N0 -> qsofa cleared`)
	b := play(t, rules, `
		5h  N0
		6h  resp_rate=24 systolic_bp=95 @1h
		7h  wait`)
	if a := b.only(); a.Muted != MutedSuperseded {
		t.Errorf("a late set should stand as superseded: %+v", a)
	}
	rules.Default.Escalate = Defaults().Default.Escalate
	play(t, rules, `
		1h    resp_rate=24 systolic_bp=95 -> qsofa medium
		1h30m wait       -> qsofa medium step 1
		1h40m transfer b -> qsofa medium
		1h50m transfer u icu
		9h    wait`)
}

func TestAChildsScoreWaitsForTheAge(t *testing.T) {
	rules := withRule(t, "pews")
	b := play(t, rules, "1h heart_rate=175 resp_rate=75")
	if got := rules.Standings(nil, b.record.Chart("s"), b.now)[1]; got.Excluded != Exclusion(criteria.AgeUnknown) {
		t.Errorf("standing = %+v", got)
	}
	play(t, rules, `
		1h   heart_rate=175 resp_rate=75
		1h5m age=2 -> pews high`)
}

func TestAlertsFollowTheirDefinition(t *testing.T) {
	pulse := func(is, priority string) Rules {
		return withRule(t, "fast", criteria.Limit{Of: "heart_rate", Is: is, Grade: criteria.Grade{Priority: priority}})
	}
	b := play(t, quiet(), "1h heart_rate=125")
	for _, step := range []struct {
		rules Rules
		want  string
	}{
		{pulse("> 120", "medium"), "fast medium"},
		{pulse("> 110", "medium"), ""},
		{pulse("> 110", "high"), "fast high"},
		{pulse("> 110", "low"), ""},
		{pulse("> 130", "low"), "fast retired"},
		{pulse("> 100", "low"), "fast low"},
		{quiet(), "fast retired"},
	} {
		b.rules, b.notices = step.rules, nil
		b.review(nil)
		if got := strings.Join(told(b.notices), ", "); got != step.want {
			t.Fatalf("got %q, want %q", got, step.want)
		}
	}
}
