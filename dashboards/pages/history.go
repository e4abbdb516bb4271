package pages

import (
	"cmp"
	"fmt"
	"html/template"
	"math"
	"slices"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/internal/plot"
)

// A history draws one stay over a stretch of time, up to and beyond a moment.
type history struct {
	chart      *clinical.Chart
	units      clinical.Units
	window     time.Duration // of NEWS2
	from, now  time.Time     // in the hospital's zone
	to         time.Time
	trajectory forecast.Trajectory // zero without a forecast
}

// A panel is one variable's latest reading and its chart.
type panel struct {
	Code, Unit string
	Latest     reading
	Chart      template.HTML // empty for a variable of words
}

// panels draws every variable that has been read, vitals apart from the rest.
func (s *Site) panels(h history, score clinical.Score) (vitals, labs []panel) {
	for _, code := range s.observed(h.chart, h.now) {
		series := h.chart.Observed(code)
		latest, _ := series.Latest(h.now)
		p := panel{Code: code, Unit: latest.Unit, Latest: s.shown(code, latest, score, h.now)}
		if came, doubted := h.chart.Doubted(code, h.now); doubted {
			p.Unit, p.Latest = "", unusable(came, h.now)
		}
		variable := cmp.Or(s.hospital.Catalogue.Find(code), &clinical.Variable{})
		if _, numeric := latest.Value.Float(); numeric {
			p.Chart = h.variableChart(code, s.hospital.Catalogue.Label(code), normalRange(variable, score))
		}
		switch {
		case variable.Group == clinical.PersonGroup || code == "spo2_scale":
		case variable.Group != clinical.VitalGroup:
			labs = append(labs, p)
		case p.Chart != "" || p.Latest.Unusable:
			vitals = append(vitals, p)
		}
	}
	return vitals, labs
}

func normalRange(v *clinical.Variable, score clinical.Score) clinical.Range {
	if v.Name == "spo2" && score.Scale == 2 {
		return clinical.Range{Low: 88, High: 92}
	}
	return v.Normal
}

// observed lists the variables read by some moment, in the catalogue's order and then a site's own.
func (s *Site) observed(chart *clinical.Chart, at time.Time) (codes []string) {
	for _, v := range s.hospital.Catalogue.Variables() {
		if chart.Observed(v.Name).Search(at)+chart.Unusable(v.Name).Search(at) > 0 {
			codes = append(codes, v.Name)
		}
	}
	for code, series := range chart.Observations() {
		if series.Search(at) > 0 && !slices.Contains(codes, code) {
			codes = append(codes, code)
		}
	}
	return codes
}

// variableChart draws a variable's readings, with its forecast running on from them.
func (h history) variableChart(code, label string, normal clinical.Range) template.HTML {
	readings := h.readings(h.chart.Observed(code))
	for i := range readings {
		readings[i].Y = h.units.Local(code, readings[i].Y)
	}
	var y plot.Axis
	if normal != (clinical.Range{}) { // some of it stays in view, so that a small change looks small
		y.Include = []float64{h.units.Local(code, normal.Low), h.units.Local(code, min(normal.High, 1.3*normal.Low))}
		normal = clinical.Range{Low: h.units.Local(code, normal.Low), High: h.units.Local(code, normal.High)}
	}
	layers := []plot.Layer{plot.Zone{Style: plot.Style{Class: "muted normal"}, Low: normal.Low, High: normal.High}}
	if len(readings) <= 40 {
		layers = append(layers, plot.Line{Points: readings}, plot.Dots{Points: readings})
	} else {
		layers = append(layers, plot.Line{Style: plot.Style{Class: "thin"}, Points: readings})
	}
	if band, median := h.ahead(code); len(band) > 1 {
		layers = append(layers,
			plot.Band{Ranges: band},
			plot.Line{Style: plot.Style{Class: "dashed"}, Points: median},
			plot.Rule{Style: plot.Style{Class: "muted"}, At: plot.Time(h.now), Upright: true})
	}
	return plot.Chart{Title: label + " over time", Height: 84, X: plot.Times(h.from, h.to), Y: y, Layers: layers}.HTML()
}

// readings returns a series' numbers within the stretch. Where they are too
// dense to see, it keeps the lowest and highest of each run, so no extreme is lost.
func (h history) readings(series *clinical.Series) (points []plot.Point) {
	const runs = 200
	var all []plot.Point
	for i, end := series.Search(h.from.Add(-time.Microsecond)), series.Search(h.now); i < end; i++ {
		micros, v := series.Point(i)
		if y, ok := v.Float(); ok {
			all = append(all, plot.Point{X: float64(micros) / 1e6, Y: y})
		}
	}
	if len(all) <= 2*runs {
		return all
	}
	byHeight := func(a, b plot.Point) int { return cmp.Compare(a.Y, b.Y) }
	for run := range slices.Chunk(all, len(all)/runs) {
		low, high := slices.MinFunc(run, byHeight), slices.MaxFunc(run, byHeight)
		if low.X > high.X {
			low, high = high, low
		}
		points = append(points, low, high)
	}
	return append(points, all[len(all)-1])
}

// ahead returns a variable's forecast, from its present estimate through the
// middle of each slice, cut off at the end of the stretch.
func (h history) ahead(code string) (band []plot.Range, median []plot.Point) {
	last, ok := h.trajectory.Now[code]
	if !ok {
		return nil, nil
	}
	at, end := plot.Time(h.now), plot.Time(h.to)
	add := func() {
		band = append(band, plot.Range{X: at, Low: h.units.Local(code, last.P10), High: h.units.Local(code, last.P90)})
		median = append(median, plot.Point{X: at, Y: h.units.Local(code, last.P50)})
	}
	add()
	for _, slice := range h.trajectory.Slices {
		next, ok := slice.Indicators[code]
		if !ok || at >= end {
			break
		}
		middle := (plot.Time(slice.From) + plot.Time(slice.To)) / 2
		part := min(1, (end-at)/(middle-at))
		between := func(a, b float64) float64 { return a + part*(b-a) }
		last = forecast.Band{P10: between(last.P10, next.P10), P50: between(last.P50, next.P50), P90: between(last.P90, next.P90)}
		at = min(middle, end)
		add()
	}
	at = end
	add()
	return band, median
}

// moments returns the times at which to draw a score: an even spread, and each alert's.
func (h history) moments(raised []alerts.Alert) []time.Time {
	const samples = 160
	from := h.from
	if admitted := h.chart.Admitted(); admitted.After(from) {
		from = admitted
	}
	times := []time.Time{h.now}
	step := max(h.now.Sub(from)/samples, time.Minute).Round(time.Minute)
	for t := from; t.Before(h.now); t = t.Add(step) {
		times = append(times, t)
	}
	for _, a := range raised {
		if a.Opened.After(from) && a.Opened.Before(h.now) {
			times = append(times, a.Opened)
		}
	}
	slices.SortFunc(times, time.Time.Compare)
	return times
}

// riskCurve draws the model's risks at each moment so far, with the alerts.
func (h history) riskCurve(tracker *forecast.Tracker, raised []alerts.Alert) template.HTML {
	day := plot.Line{Style: plot.Style{Name: "Deterioration within 24 hours"}}
	death := plot.Line{Style: plot.Style{Class: "f dashed", Name: "Death in this stay"}}
	for _, t := range h.moments(raised) {
		if h.chart.OpenAt(t) {
			risk := tracker.Chances(t)
			day.Points = append(day.Points, plot.Point{X: plot.Time(t), Y: risk.Deteriorate24h})
			death.Points = append(death.Points, plot.Point{X: plot.Time(t), Y: risk.Death})
		}
	}
	return plot.Chart{
		Title: "Risk over time", Height: 130, X: plot.Times(h.from, h.now), Y: plot.Axis{Zero: true, Format: plot.Percent},
		Layers: append([]plot.Layer{death, day}, h.marks(day, raised)...),
	}.HTML()
}

// news2Curve draws the score so far, with a gap wherever there was nothing to score.
func (h history) news2Curve(raised []alerts.Alert) template.HTML {
	line := plot.Line{Steps: true}
	top, scored := 8.0, false
	for _, t := range h.moments(raised) {
		total := math.NaN()
		if score := clinical.NEWS2(h.chart, t, h.window); len(score.Parts) > 0 {
			total = float64(score.Total)
			top, scored = max(top, total), true
		}
		line.Points = append(line.Points, plot.Point{X: plot.Time(t), Y: total})
	}
	if !scored {
		return ""
	}
	return plot.Chart{
		Title: "NEWS2 over time", Height: 130, X: plot.Times(h.from, h.now), Y: plot.Axis{Max: top + 1},
		Layers: append([]plot.Layer{
			plot.Rule{Style: plot.Style{Class: "b dotted", Name: "Urgent, 5"}, At: 5},
			plot.Rule{Style: plot.Style{Class: "d dashed", Name: "Emergency, 7"}, At: 7},
			line,
		}, h.marks(line, raised)...),
	}.HTML()
}

// marks puts each alert on a curve, at the moment that it was raised.
func (h history) marks(curve plot.Line, raised []alerts.Alert) (marks []plot.Layer) {
	for _, a := range raised {
		i := slices.IndexFunc(curve.Points, func(p plot.Point) bool { return p.X == plot.Time(a.Opened) })
		if i >= 0 {
			hint := fmt.Sprintf("%s, %s alert: %s", a.Opened.In(h.now.Location()).Format("2 Jan 15:04"), a.Priority, a.Summary)
			marks = append(marks, plot.Mark{Point: curve.Points[i], Class: "d", Text: "▲", Hint: hint})
		}
	}
	return marks
}
