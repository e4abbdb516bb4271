package alerts

import (
	"strings"
	"testing"

	"github.com/wardcast/wardcast/clinical"
)

func TestOwnLimitsAcceptAValueUntilTheyEnd(t *testing.T) {
	play(t, quiet(), `
		1h  N0
		2h  limit heart_rate 35 90 8h
		3h  heart_rate=38
		7h  wait
		9h  wait -> news2 low`)
	// The reading is history by then, but nobody has been paged about it.
	play(t, quiet(), `
		1h  limit potassium 3.5 6.6 50h
		2h  potassium=6.4
		49h wait
		51h wait -> critical_lab medium`)
	play(t, quiet(), `
		1h limit potassium 3.5 6.6 50h
		2h potassium=6.4
		3h limit potassium 3.5 6.6 3h -> critical_lab medium`)
}

func TestOwnLimitsAnswerAnAlertAndItsReturnPages(t *testing.T) {
	play(t, quiet(), `
		1h potassium=6.4               -> critical_lab medium
		2h ack                         -> critical_lab acknowledged
		3h limit potassium 3.5 6.6 4h  -> critical_lab cleared
		5h wait                        -> critical_lab medium`)
	play(t, quiet(), `
		1h N5                          -> news2 medium
		2h limit heart_rate 60 120 3h  -> news2 cleared
		4h wait                        -> news2 medium`)
}

func TestOwnLimitsNeverAcceptALifeThreateningValueOrABound(t *testing.T) {
	play(t, quiet(), `
		1h limit spo2 60 100 9h
		2h spo2=85
		3h spo2=80.4            -> news2 high`)
	play(t, quiet(), `
		1h limit potassium 3 9 9h
		2h potassium=7            -> critical_lab high`)
	play(t, quiet(), `
		1h limit potassium 3 6.6 9h
		2h potassium=>6.5           -> critical_lab medium`)
}

func TestAnAlertSaysWhatOwnLimitsAccepted(t *testing.T) {
	a := play(t, quiet(), `
		1h limit heart_rate 60 120 9h
		2h N7                         -> news2 medium`).only()
	if !strings.HasPrefix(a.Summary, "NEWS2 7") || !strings.HasSuffix(a.Summary, "Within the patient's own limits: Pulse 115 (limits 60 to 120)") {
		t.Errorf("the alert says %q", a.Summary)
	}
}

func TestAValueOutsideOwnLimitsPagesAndOutlastsThem(t *testing.T) {
	b := play(t, quiet(), `
		1h limit systolic_bp 110 160 9h
		2h systolic_bp=160
		3h systolic_bp=165 -> own_limit medium
		4h systolic_bp=170
		5h systolic_bp=185 -> own_limit medium
		10h wait`)
	if a := b.only(); a.Summary != "Outside the patient's own limits: Systolic pressure 185 (limits 110 to 160)" || a.State != Open {
		t.Errorf("the alert is %+v", a)
	}
	if b.do("systolic_bp=185"); len(b.watch.Unresolved()) != 0 {
		t.Error("limits that have ended still judge a new reading")
	}
}

func TestAlertsAreWordedInTheHospitalsUnits(t *testing.T) {
	rules := quiet()
	rules.Units, _ = clinical.Standard().Units("si", nil)
	a := play(t, rules, `
		1h glucose=90.09009009
		2h glucose=36.03603604 -> critical_lab medium`).only()
	if a.Summary != "Critical result: Glucose 2 mmol/L" || a.Trend != "Glucose was 5, 1 h earlier" || a.Inputs[0].Value != "36.03603604" {
		t.Errorf("the alert is %+v", a)
	}
	a.Inputs = append(a.Inputs, Input{Code: "private"})
	if public := (Notice{Alert: a}).Public(); !strings.Contains(public.Summary, "Glucose 2 mmol/L, a value") {
		t.Errorf("a pager is told %q", public.Summary)
	}
}
