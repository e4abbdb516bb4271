package forecast_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

func drawHour(t *rapid.T) float64 {
	// Whole days lie on the edges of steps, and the far ones come after a long silence.
	return rapid.OneOf(
		rapid.Float64Range(0, 500),
		rapid.Map(rapid.IntRange(0, 22), func(day int) float64 { return float64(24 * day) }),
		rapid.Float64Range(3000, 9000),
	).Draw(t, "hour")
}

func drawEvent(t *rapid.T) clinical.Event {
	e := rapid.SampledFrom(vitals(drawHour(t), rapid.Float64Range(0, 1).Draw(t, "illness"))).Draw(t, "reading")
	switch rapid.IntRange(0, 9).Draw(t, "kind") {
	case 0:
		e = clinical.Event{Time: e.Time, Patient: "p", Stay: "s", Kind: clinical.Drug, Code: "insulin"}
	case 1:
		level := rapid.SampledFrom([]clinical.Level{clinical.ICU, clinical.WardLevel}).Draw(t, "level")
		e = clinical.Event{Time: e.Time, Patient: "p", Stay: "s", Kind: clinical.Transfer, Ward: string(level), Level: level}
	case 2:
		e.Code, e.Value = "consciousness", clinical.Word(rapid.SampledFrom([]string{"A", "V", "unheard of"}).Draw(t, "word"))
	}
	return e
}

// Whatever was asked before, and in whichever order events came, a forecast is
// that of a new tracker on a chart which holds nothing from after its moment.
func TestForecastDependsOnlyOnThePast(t *testing.T) {
	m := model(t)
	rapid.Check(t, func(t *rapid.T) {
		record, events := clinical.NewRecord("p"), admission()
		for _, e := range events {
			record.Apply(e)
		}
		tracker := m.Track(record.Chart("s"))
		for range rapid.IntRange(1, 20).Draw(t, "events") {
			e := drawEvent(t)
			events = append(events, e)
			changes, _ := record.Apply(e)
			for _, change := range changes {
				tracker.Rewind(change.Since)
			}
			at := hour(drawHour(t))
			past := slices.DeleteFunc(slices.Clone(events), func(e clinical.Event) bool { return e.Time.After(at) })
			if diff := cmp.Diff(m.Track(chartOf(past)).Forecast(at), tracker.Forecast(at)); diff != "" {
				t.Fatal(diff)
			}
		}
	})
}

func TestAnswersComeFromOneDistribution(t *testing.T) {
	m := model(t)
	rapid.Check(t, func(t *rapid.T) {
		tracker := m.Track(chartOf(admission(), rapid.SliceOfN(rapid.Custom(drawEvent), 0, 30).Draw(t, "events")))
		at := hour(drawHour(t))
		f, outlook := tracker.Forecast(at), tracker.Outlook(at)
		const slack = 1e-6
		inBed := func(days float64) float64 { return outlook.Days[min(int(days), forecast.OutlookDays)].InBed() }
		for claim, holds := range map[string]bool{
			"Risk is the forecast's":              cmp.Equal(tracker.Risk(at), f.Risk),
			"a week holds its first day":          0 < f.Deteriorate24h && f.Deteriorate24h <= f.Deteriorate7d,
			"death is a deterioration":            outlook.Days[1].Dead <= f.Deteriorate24h+slack && outlook.Days[7].Dead <= f.Deteriorate7d+slack,
			"a deterioration is death or a move":  f.Deteriorate7d <= f.Death+*f.ICU+slack,
			"the dead approach the death risk":    outlook.Days[forecast.OutlookDays].Dead <= f.Death+slack,
			"the quantiles rise":                  0 < f.RemainingP10 && f.RemainingP10 < f.RemainingP50 && f.RemainingP50 < f.RemainingP90,
			"half have left at the median":        inBed(f.RemainingP50) >= 0.499 && (f.RemainingP50 >= forecast.OutlookDays || inBed(f.RemainingP50+1) <= 0.501),
			"intensive care is grade 3 or more":   f.Level != clinical.ICU || f.Severity >= 3 && outlook.Days[0].ICU == 1,
			"the first slice is the week's drugs": cmp.Equal(tracker.Trajectory(at).Slices[0].Drugs, f.Drugs),
		} {
			if !holds {
				t.Fatalf("it is not so that %s: %+v", claim, f)
			}
		}
		for day, c := range outlook.Days[1:] {
			before := outlook.Days[day]
			if !(math.Abs(c.InBed()+c.Discharged+c.Dead-1) < slack) || c.Dead < before.Dead-slack || c.Discharged < before.Discharged-slack {
				t.Fatalf("%+v follows %+v", c, before)
			}
		}
	})
}

func TestOneSetOfObservationsMovesTheRisk(t *testing.T) {
	tracker := model(t).Track(chartOf(steady(50, 0), vitals(55, 1)))
	if before, after := tracker.Risk(hour(54)), tracker.Risk(hour(55)); after.Deteriorate24h < 3*before.Deteriorate24h || after.Death <= before.Death {
		t.Errorf("dire observations took the risk from %+v to %+v", before, after)
	}
}

func TestMissingIsNotNormal(t *testing.T) {
	m := model(t)
	width := func(chart *clinical.Chart, h float64) float64 {
		band := m.Track(chart).Trajectory(hour(h)).Now["heart_rate"]
		return band.P90 - band.P10
	}
	well, unmeasured := chartOf(steady(46, 0)), chartOf(admission())
	if fresh, old, absent := width(well, 46), width(well, 120), width(unmeasured, 46); fresh >= old || fresh >= absent {
		t.Errorf("the pulse's band is %.1f wide when fresh, %.1f when old and %.1f when absent", fresh, old, absent)
	}
	if known, unknown := m.Track(well).Risk(hour(46)), m.Track(unmeasured).Risk(hour(46)); unknown.Deteriorate7d <= known.Deteriorate7d {
		t.Errorf("an unmeasured patient (%+v) seems as safe as a well one (%+v)", unknown, known)
	}
}

// BenchmarkRefresh is the cost of one refreshed answer, early and late in a stay.
func BenchmarkRefresh(b *testing.B) {
	m := model(b)
	for _, day := range []int{1, 2, 60} {
		at := float64(24*day - 3)
		tracker := m.Track(chartOf(steady(at, 0.3)))
		b.Run(fmt.Sprintf("risk/day=%d", day), func(b *testing.B) {
			for b.Loop() {
				tracker.Rewind(hour(at))
				tracker.Risk(hour(at))
			}
		})
		b.Run(fmt.Sprintf("forecast/day=%d", day), func(b *testing.B) {
			for b.Loop() {
				tracker.Rewind(hour(at))
				tracker.Forecast(hour(at))
			}
		})
	}
}
