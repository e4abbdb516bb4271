package alerts

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

func TestDefaultsAreSound(t *testing.T) {
	if mistakes := Defaults().Default.Check(clinical.Standard()); mistakes != nil {
		t.Error(mistakes)
	}
}

func TestPriorityAtEachEdge(t *testing.T) {
	for step, want := range map[string]string{
		"N4": "", "N5": "news2 medium", "N6": "news2 medium", "N7": "news2 high",
		"heart_rate=130": "", "heart_rate=131": "news2 low", "consciousness=C": "news2 low",
		"spo2=88": "news2 low", "spo2=88 spo2_scale=2": "",
		"potassium=6.19": "", "potassium=6.2": "critical_lab medium", "potassium=6.8": "critical_lab high",
		"glucose=46": "", "glucose=45": "critical_lab medium", "glucose=<20": "critical_lab high",
		"inr=<10": "", "inr=>10": "critical_lab high", "potassium=haemolysed": "",
		"potassium=2 potassium=4": "critical_lab high",
		"p=0.099":                 "", "p=0.1": "risk medium", "p=0.3": "risk high",
	} {
		t.Run(step, func(t *testing.T) { play(t, quiet(), "1h "+step+" -> "+want) })
	}
}

func TestAlertSaysWhyAndWhatNext(t *testing.T) {
	a := play(t, quiet(), `
		1h resp_rate=18 heart_rate=95
		4h oxygen=oxygen
		5h resp_rate=26 -> news2 medium`).only()
	got := []string{a.Stay, a.Ward, a.Summary, a.Trend, a.Advice}
	want := []string{
		"s", "a", "NEWS2 at least 6: Breathing rate 26 (+3), On oxygen (+2), Pulse 95 (+1)", "Was 3, 1 h earlier",
		news2Advice[Medium] + " Still to measure: SpO₂, Systolic pressure, Consciousness, Temperature.",
	}
	if !slices.Equal(got, want) || len(a.Inputs) != 3 || len(a.Missing) != 4 {
		t.Errorf("got %q, inputs %v, missing %v", got, a.Inputs, a.Missing)
	}
}

func TestCriticalResultsShareOneEpisode(t *testing.T) {
	play(t, quiet(), `
		1h potassium=6.3 sodium=118 -> critical_lab medium
		2h ack -> critical_lab acknowledged
		3h potassium=6.1
		4h potassium=6.4
		5h lactate=5 -> critical_lab medium
		6h potassium=4 lactate=1
		7h sodium=haemolysed
		8h sodium=122
		9h sodium=130 -> critical_lab cleared`)
}

func TestRisk(t *testing.T) {
	b := play(t, quiet(), `
		0s  p=0.001
		1h  p=0.06
		2h  p=0.01
		3h  p=0.045
		7h  p=0.01
		11h p=0.06 -> risk low
		12h p=0.11 -> risk medium
		13h p=0.09
		20h p=0.08
		21h p=0.12
		22h p=0.35 -> risk high
		23h p=0.70 -> risk high
		24h p=0.02
		40h transfer a
		41h p=0.02 -> risk cleared`)
	if a := b.watch.Past[0]; a.Model != "m1" || a.Score != 0.7 {
		t.Errorf("the alert keeps model %q and risk %v", a.Model, a.Score)
	}
}

func TestRiskNamesItsFactorsButNotThePerson(t *testing.T) {
	a, raises := Alert{Summary: "Risk"}, forecast.Effect{Deteriorate24h: 0.1}
	riskDetector{}.nameFactors(new(review), &a, []forecast.Factor{
		{Code: "age", Value: "97", Effect: raises},
		{Code: "lactate", Value: "3.14159", Unit: "mmol/L", Effect: raises},
		{Code: "spo2", Value: "99", Effect: forecast.Effect{Deteriorate24h: -0.1}},
	})
	if a.Summary != "Risk, raised by Lactate 3.14 mmol/L" {
		t.Error(a.Summary)
	}
}

func TestModelNeverSuppressesNEWS2(t *testing.T) {
	play(t, quiet(), `
		1h p=0.0001
		2h N7 -> news2 high`)
	play(t, quiet(), `
		1h p=0.5 -> risk high
		2h ack -> risk acknowledged
		2h shadow on
		3h N5 -> news2 medium`)
}

func TestShadowPagesNobody(t *testing.T) {
	rules := quiet()
	rules.Default.Escalate = Defaults().Default.Escalate
	b := play(t, rules, `
		1h   p=0.2 -> risk medium
		1h5m shadow on
		3h   p=0.6
		9h   wait`)
	if a := b.only(); a.Muted != MutedShadow || a.Priority != High {
		t.Errorf("the alert should be on show: %+v", a)
	}
	play(t, rules, `
		1h shadow on
		1h p=0.2
		2h shadow off
		3h p=0.2 -> risk medium`)
}

func TestExclusionsAreShown(t *testing.T) {
	for step, want := range map[string]map[Rule]Exclusion{
		"age=16":         {},
		"age=15":         {NEWS2: Under16, Risk: Under16},
		"pregnant=yes":   {NEWS2: Pregnancy, Risk: Pregnancy},
		"palliative=yes": {NEWS2: Palliative, CriticalVital: Palliative, Risk: Palliative, Overdue: Palliative},
		"transfer u icu": {NEWS2: IntensiveCare, CriticalVital: IntensiveCare, Overdue: IntensiveCare},
	} {
		b := play(t, Defaults(), "1m "+step)
		if got := b.rules.Exclusions(b.record.Chart("s"), b.now); !maps.Equal(got, want) {
			t.Errorf("%s: exclusions = %v, want %v", step, got, want)
		}
		b.do("resp_rate=30 p=0.5 lactate=9")
		b.advance(b.offset("5h"))
		for _, rule := range []Rule{NEWS2, Risk, CriticalLab, Overdue} {
			if raised := b.watch.episodeOf(rule) != nil; raised == (want[rule] != "") {
				t.Errorf("%s: %s raised = %v", step, rule, raised)
			}
		}
	}
}

func TestIntensiveCareMutesNEWS2UntilThePatientLeaves(t *testing.T) {
	b := play(t, Defaults(), `
		1h   N7 -> news2 high
		1h5m transfer u icu
		3h   N9`)
	if a := b.only(); a.Ward != "u" || a.Muted != string(IntensiveCare) {
		t.Errorf("alert = %+v", a)
	}
	b.do("transfer b")
	if got := told(b.notices); len(got) != 2 || b.only().Muted != "" {
		t.Errorf("back on a ward: told %v", got)
	}
}

func TestOverdue(t *testing.T) {
	rules := Defaults()
	rules.Default.Escalate = Escalation{}
	b := play(t, rules, `
		12h59m wait
		13h    wait -> overdue low
		14h    sodium=140
		15h    N3 -> overdue cleared
		21h59m N5 -> news2 medium
		23h58m wait
		23h59m wait -> overdue low
		99h    wait`)
	if want := start.Add(22*time.Hour + 59*time.Minute); !rules.NextObservations(b.record.Chart("s"), b.now).Equal(want) {
		t.Errorf("next observations are not due at %v", want)
	}
	if last := b.notices[len(b.notices)-1]; !strings.Contains(last.Trend, "was 5, which asks for a set every 1 h") {
		t.Error(last.Trend)
	}
}

func TestEachWardHasItsOwnSettings(t *testing.T) {
	rules := quiet()
	lenient := rules.Default
	lenient.NEWS2.Urgent, lenient.Risk.Threshold = 6, 0.4
	rules.Wards = map[string]Settings{"a": lenient}
	play(t, rules, `
		1h N5
		1h p=0.15
		1h transfer b -> news2 medium, risk medium`)
}
