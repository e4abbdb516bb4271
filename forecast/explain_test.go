package forecast_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

func TestExplain(t *testing.T) {
	tracker := model(t).Track(chartOf(steady(50, 0), []clinical.Event{observe(56, "resp_rate", 36), observe(90, "spo2", 70)}))
	risk := tracker.Risk(hour(57))
	e := tracker.Explain(hour(57))

	effect := func(code string) float64 {
		return e.Factors[slices.IndexFunc(e.Factors, func(f forecast.Factor) bool { return f.Code == code })].Effect.Deteriorate7d
	}
	if effect("resp_rate") <= 0 || effect("heart_rate") >= 0 {
		t.Errorf("fast breathing should raise the risk, and a calm pulse lower it: %+v", e.Factors)
	}
	if c := e.Change; !c.Since.Equal(hour(49)) || !cmp.Equal(c.Before, tracker.Risk(hour(49))) || len(c.Factors) != 1 ||
		c.Factors[0].Value != "36" || c.Factors[0].Was != "15" || c.Factors[0].Effect.Deteriorate24h <= 0 {
		t.Errorf("only the breathing rate has changed, for the worse: %+v", c)
	}
	if len(e.Missing) == 0 || slices.ContainsFunc(e.Missing, func(g forecast.Gap) bool { return g.Code == "spo2" }) {
		t.Fatalf("the labs are missing, and the vital signs are not: %+v", e.Missing)
	}
	gap := e.Missing[0]
	both, err := tracker.WhatIf(hour(57), []clinical.Event{observe(57, gap.Code, gap.Expected.P90)})
	if err != nil || both.Supposed.Death != gap.DeathIfHigh || gap.DeathIfHigh == gap.DeathIfLow {
		t.Errorf("%+v disagrees with a what-if: %v, %v", gap, both.Supposed.Death, err)
	}
	if !cmp.Equal(e.Risk, risk) || !cmp.Equal(tracker.Risk(hour(57)), risk) {
		t.Error("explaining altered the risk")
	}
}

func TestWhatIfIsTheForecastOfTheSupposedChart(t *testing.T) {
	m := model(t)
	dose := clinical.Event{Time: hour(50), Patient: "p", Stay: "s", Kind: clinical.Drug, Code: "insulin"}
	actual, supposed := []clinical.Event{observe(50, "spo2", 97)}, []clinical.Event{observe(50, "spo2", 84), dose}
	both, err := m.Track(chartOf(steady(48, 0), actual)).WhatIf(hour(50), supposed)
	if err != nil {
		t.Fatal(err)
	}
	want := forecast.WhatIf{
		Actual:   m.Track(chartOf(steady(48, 0), actual)).Forecast(hour(50)),
		Supposed: m.Track(chartOf(steady(48, 0), supposed)).Forecast(hour(50)),
		Caveat:   forecast.Caveat,
	}
	if diff := cmp.Diff(want, both); diff != "" {
		t.Error(diff)
	}
}

func TestWhatIfRefusesWhatTheModelCannotRead(t *testing.T) {
	tracker := model(t).Track(chartOf(steady(48, 0)))
	for want, e := range map[string]clinical.Event{
		"not trained on zinc":    observe(48, "zinc", 80),
		"not trained on aspirin": {Kind: clinical.Drug, Code: "aspirin"},
		"after the moment":       observe(49, "spo2", 80),
		`has not met "dozing"`:   {Kind: clinical.Observation, Code: "consciousness", Value: clinical.Word("dozing")},
		"only an observation":    {Kind: clinical.Discharge},
	} {
		if _, err := tracker.WhatIf(hour(48), []clinical.Event{e}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
