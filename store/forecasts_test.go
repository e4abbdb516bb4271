package store_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/store"
)

func forecastsAreReplacedAndThinned(t *testing.T, s *store.Store) {
	want := []forecast.Forecast{foresee("p", "s", 1, 0.1), foresee("p", "s", 2, 0.2), foresee("p", "s", 30, 0.3)}
	want[2].ICU, want[2].Drugs = nil, nil
	stale := []forecast.Forecast{foresee("p", "s", 2, 0.9), foresee("q", "other", 0, 0.9)}
	fresh := store.Batch{Forecasts: append(stale, want[0])}
	for _, f := range want[1:] {
		check(t, fresh.AddEncodedForecast(must(f.MarshalJSON())(t)))
	}
	put(t, s, store.Batch{Forecasts: stale}, fresh)
	equal(t, "all", must(s.Forecasts(t.Context(), 0, "s"))(t), want)
	equal(t, "daily", must(s.Forecasts(t.Context(), clinical.Day, "s"))(t), []forecast.Forecast{want[0], want[2]})
}

// eachModelKeepsItsForecasts has model b run silently beside z, take its place at hour 3, and z go on silently.
func eachModelKeepsItsForecasts(t *testing.T, s *store.Store) {
	by := func(model string, silent bool, at int, death float64) forecast.Forecast {
		f := foresee("m", "several", at, death)
		f.Model, f.Silent = model, silent
		return f
	}
	written := []forecast.Forecast{
		by("b", true, 1, 0.1),
		by("z", false, 2, 0.2), by("b", true, 2, 0.3),
		by("z", false, 3, 0.4), by("b", true, 3, 0.5), by("b", false, 3, 0.6), by("z", true, 3, 0.7),
	}
	put(t, s, events(admit("m", "several", 0), discharge("m", "several", 9)), store.Batch{Forecasts: written[:5]}, store.Batch{Forecasts: written[5:]})

	var dump bytes.Buffer
	check(t, s.Dump(t.Context(), &dump))
	restored, imported := open(t, t.TempDir()), open(t, t.TempDir())
	check(t, restored.Load(t.Context(), &dump))
	put(t, imported, must(s.Export(t.Context(), "m"))(t))

	deaths := func(found []forecast.Forecast) []float64 {
		return each(found, func(f forecast.Forecast) float64 { return f.Death })
	}
	for name, s := range map[string]*store.Store{"stored": s, "restored": restored, "imported": imported} {
		equal(t, name+": shown", deaths(must(s.Forecasts(t.Context(), 0, "several"))(t)), []float64{0.2, 0.6})
		equal(t, name+": shown daily", deaths(must(s.Forecasts(t.Context(), clinical.Day, "several"))(t)), []float64{0.2})
		exported := must(s.Export(t.Context(), "m"))(t)
		equal(t, name+": exported", deaths(exported.Forecasts), []float64{0.2, 0.6})
		equal(t, name+": exported beside those", len(exported.Unshown), 5)
	}
	for model, want := range map[string][]float64{"b": {0.1, 0.3, 0.6, 0.5}, "z": {0.2, 0.7, 0.4}, "other": nil} {
		equal(t, "scored for "+model, deaths(must(s.Foreseen(t.Context(), model, 0, []string{"several"}))(t)["several"]), want)
	}
	equal(t, "scored daily", deaths(must(s.Foreseen(t.Context(), "z", clinical.Day, []string{"several"}))(t)["several"]), []float64{0.2})

	live, late := foresee("l", "late", 1, 0.1), foresee("l", "late", 1, 0.9)
	live.Made, late.Made = hour(1), hour(30)
	put(t, s, store.Batch{Forecasts: []forecast.Forecast{live}}, store.Batch{Forecasts: []forecast.Forecast{late}})
	equal(t, "shown after late events", must(s.Forecasts(t.Context(), 0, "late"))(t), []forecast.Forecast{live})
	made := each(must(s.Foreseen(t.Context(), live.Model, 0, []string{"late"}))(t)["late"], func(f forecast.Forecast) time.Time { return f.Made })
	equal(t, "made", made, []time.Time{hour(1), hour(30)})
}
