package pages

import (
	"cmp"
	"html/template"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/internal/percent"
	"github.com/wardcast/wardcast/internal/plot"
)

// A prognosis is all that a model says of an open stay.
type prognosis struct {
	forecast.Forecast
	Leaving   leaving
	Why       why
	BaseRates []string
	Places    template.HTML
	Days      []dayChances
	Remaining template.HTML
	Beyond    float64 // the chance that the stay outlasts the outlook
	Slices    []forecast.SliceForecast
	Needs     []drugNeed
}

type dayChances struct {
	Day int
	forecast.Chances
}

type drugNeed struct {
	Name    string
	Given   string // how long ago; empty if never
	Week    float64
	BySlice template.HTML
}

// leaving is when a stay is expected to end, with the range that holds 80% of cases.
type leaving struct{ Day, Range string }

func (s *Site) newLeaving(f *forecast.Forecast) leaving {
	if f.RemainingP50 > 365 { // as from a model whose training stays never ended
		return leaving{Day: "Unknown", Range: "no end is forecast"}
	}
	low, high := math.Floor(f.RemainingP10), math.Ceil(f.RemainingP90)
	return leaving{
		Day:   f.AsOf.Add(days(f.RemainingP50)).In(s.hospital.Zone).Format("Mon 2 Jan"),
		Range: "in " + figure(low) + "–" + figure(high) + " days",
	}
}

func (s *Site) prognosis(model *forecast.Model, tracker *forecast.Tracker, h history) *prognosis {
	outlook := tracker.Outlook(h.now)
	p := &prognosis{
		Forecast: tracker.Forecast(h.now), Why: newWhy(tracker.Explain(h.now)), BaseRates: model.Card.BaseRates,
		Places: placesChart(&outlook), Beyond: outlook.Days[forecast.OutlookDays].InBed(), Slices: h.trajectory.Slices,
	}
	p.Leaving = s.newLeaving(&p.Forecast)
	p.Remaining = remainingChart(&outlook, p.RemainingP50)
	p.Needs = drugNeeds(h.chart, h.now, p.Drugs, p.Slices)
	for _, day := range []int{1, 2, 3, 7, 14, 28} {
		p.Days = append(p.Days, dayChances{day, outlook.Days[day]})
	}
	return p
}

func daysAhead() plot.Axis {
	return plot.Axis{Label: "days from now", Max: forecast.OutlookDays, Ticks: []plot.Tick{
		{At: 0, Label: "0"}, {At: 7, Label: "7"}, {At: 14, Label: "14"}, {At: 21, Label: "21"}, {At: 28, Label: "28"},
	}}
}

func placesChart(outlook *forecast.Outlook) template.HTML {
	stack := plot.Stack{Parts: []plot.Part{
		{Style: plot.Style{Class: "f", Name: "Dead"}},
		{Style: plot.Style{Class: "b", Name: "Intensive"}},
		{Style: plot.Style{Class: "a", Name: "Ward"}},
		{Style: plot.Style{Class: "c pale", Name: "Discharged"}},
	}}
	for day, c := range outlook.Days {
		stack.X = append(stack.X, float64(day))
		for i, chance := range []float64{c.Dead, c.ICU, c.Ward, c.Discharged} {
			stack.Parts[i].Y = append(stack.Parts[i].Y, chance)
		}
	}
	return plot.Chart{
		Title:  "Chances of each place by day, from the bottom: dead, intensive care, ward, discharged",
		Height: 130, X: daysAhead(), Y: plot.Axis{Max: 1, Format: plot.Percent}, Layers: []plot.Layer{stack},
	}.HTML()
}

func remainingChart(outlook *forecast.Outlook, median float64) template.HTML {
	bars := plot.Bars{Width: 0.8}
	for day := range forecast.OutlookDays {
		ends := outlook.Days[day].InBed() - outlook.Days[day+1].InBed()
		bars.Points = append(bars.Points, plot.Point{X: float64(day) + 0.5, Y: ends})
	}
	return plot.Chart{
		Title: "Chance that the stay ends on each day", Height: 130, X: daysAhead(), Y: plot.Axis{Zero: true, Format: plot.Percent},
		Layers: []plot.Layer{bars, plot.Rule{
			Style: plot.Style{Class: "f dashed"}, At: median, Upright: true, Label: "median " + figure(math.Round(10*median)/10) + " days",
		}},
	}.HTML()
}

// drugNeeds lists the drugs that have been given or may well be, the likeliest first.
func drugNeeds(chart *clinical.Chart, now time.Time, week map[string]float64, ahead []forecast.SliceForecast) (needs []drugNeed) {
	const worthShowing = 0.05
	for name, chance := range week {
		need := drugNeed{Name: name, Week: chance}
		if dose, ok := chart.Given(name).Latest(now); ok {
			need.Given = lasting(now.Sub(dose.Time))
		}
		bars, said := plot.Bars{Width: 0.8}, []string{}
		for i, slice := range ahead {
			bars.Points, said = append(bars.Points, plot.Point{X: float64(i), Y: slice.Drugs[name]}), append(said, percent.Chance(slice.Drugs[name]))
		}
		need.BySlice = plot.Chart{Title: strings.Join(said, ", "), Y: plot.Axis{Max: 1}, Layers: []plot.Layer{bars}}.Spark()
		if need.Given != "" || chance >= worthShowing {
			needs = append(needs, need)
		}
	}
	slices.SortFunc(needs, func(a, b drugNeed) int { return cmp.Or(cmp.Compare(b.Week, a.Week), cmp.Compare(a.Name, b.Name)) })
	return needs
}
