package evaluate

import (
	"cmp"
	"slices"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/metrics"
	"github.com/wardcast/wardcast/internal/plot"
)

const (
	chartHeight = 220
	leastToDraw = 5 // events, for a later week to have its own curve
)

func diagonal(to float64, name string) plot.Line {
	return plot.Line{Style: plot.Style{Class: "muted dotted", Name: name}, Points: []plot.Point{{}, {X: to, Y: to}}}
}

func rocLine(curve []metrics.Operating, class, name string) plot.Line {
	line := plot.Line{Style: plot.Style{Class: class, Name: name}, Points: []plot.Point{{}}}
	for _, p := range curve {
		line.Points = append(line.Points, plot.Point{X: p.FPR, Y: p.TPR})
	}
	return line
}

func rocChart(title string, lines ...plot.Layer) plot.Chart {
	return plot.Chart{
		Title: title, Height: chartHeight,
		X:      plot.Axis{Label: "False alarms", Max: 1, Format: plot.Percent},
		Y:      plot.Axis{Label: "Events caught", Max: 1, Format: plot.Percent},
		Layers: append([]plot.Layer{diagonal(1, "")}, lines...),
	}
}

// eventCharts draws the ROC curve, the same beside NEWS2 or else by week, and the calibration curve.
func (r *Report) eventCharts(k kind) []plot.Chart {
	name := k.name
	all := r.Groups[0].Events[name]
	if all == nil || all.ROC == nil {
		return nil
	}
	var weeks []plot.Layer
	for _, g := range r.Groups {
		if e := g.Events[name]; g.By == "week" && e != nil && e.ROC != nil && (e.Positives >= leastToDraw || weeks == nil) && len(weeks) < 4 {
			weeks = append(weeks, rocLine(e.ROC, []string{"a", "c dashed", "e", "f dashed"}[len(weeks)], g.Name))
		}
	}
	first := rocChart("ROC curve", rocLine(all.ROC, "a", "wardcast"))
	if n := all.NEWS2; n != nil {
		first = rocChart("ROC curve, beside NEWS2", rocLine(n.ModelROC, "a", "wardcast"), rocLine(n.ROC, "b dashed", "NEWS2"))
	}
	return []plot.Chart{first, rocChart("ROC curve by week", weeks...), calibrationChart(all.Calibration)}
}

func calibrationChart(bins []metrics.Bin) plot.Chart {
	var points []plot.Point
	top := 0.0
	for _, bin := range bins {
		points, top = append(points, plot.Point{X: bin.Forecast, Y: bin.Observed}), max(top, bin.Forecast, bin.Observed)
	}
	top = min(1, 1.1*top)
	return plot.Chart{
		Title: "Calibration", Height: chartHeight,
		X: plot.Axis{Label: "Chance forecast", Max: top, Format: plot.Percent},
		Y: plot.Axis{Label: "Share that happened", Max: top, Format: plot.Percent},
		Layers: []plot.Layer{
			diagonal(top, "Perfect"), plot.Line{Style: plot.Style{Class: "a", Name: "Tenths of the forecasts"}, Points: points},
			plot.Dots{Style: plot.Style{Class: "a"}, Points: points},
		},
	}
}

// series is the outcomes of one indicator, or of the stay, as columns.
type series struct{ low, mid, high, truth []float64 }

func gather(cases []*instance, outcomes func(*instance) []outcome) *series {
	s := new(series)
	for _, c := range cases {
		for _, o := range outcomes(c) {
			s.low, s.mid, s.high, s.truth = append(s.low, o.P10), append(s.mid, o.P50), append(s.high, o.P90), append(s.truth, o.actual)
		}
	}
	return s
}

// violins sets the real values of one series beside the forecast medians, week by week.
func violins(title, unit string, weeks []part, outcomes func(*instance) []outcome) plot.Chart {
	chart := plot.Chart{Title: title, Height: chartHeight, Y: plot.Axis{Label: unit}}
	var names []string
	var drawn []*series
	var values []float64
	for _, week := range weeks {
		if s := gather(week.cases, outcomes); len(s.mid) > 0 && len(drawn) < 6 {
			names, drawn, values = append(names, week.name), append(drawn, s), slices.Concat(values, s.truth, s.mid)
		}
	}
	chart.X = plot.Categories(names...)
	low, high := quantile(values, 0.005), quantile(values, 0.98) // a long tail would flatten all else
	for i, s := range drawn {
		for side, values := range [][]float64{s.truth, s.mid} {
			style, x := plot.Style{Class: []string{"muted", "a"}[side]}, float64(i)-0.21+0.42*float64(side)
			median := plot.Dots{Style: plot.Style{Class: "median"}, Points: []plot.Point{{X: x, Y: quantile(values, 0.5)}}}
			if i == 0 {
				style.Name = []string{"Real", "Forecast"}[side]
			}
			chart.Layers = append(chart.Layers, plot.Violin{Style: style, X: x, Profile: plot.Profile(values, low, high, 0.38)}, median)
		}
	}
	return chart
}

func (r *Report) stayCharts() []plot.Chart {
	if r.Groups[0].Stay == nil {
		return nil
	}
	return []plot.Chart{violins("Real and forecast days left", "Days", byWeek(r.cases), staysOf), stayByTenth(gather(r.cases, staysOf))}
}

// stayByTenth shows what happened to each tenth of the forecasts, shortest first.
func stayByTenth(days *series) plot.Chart {
	order := make([]int, len(days.mid))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(days.mid[a], days.mid[b]) })
	band := plot.Band{Style: plot.Style{Class: "a", Name: "Forecast, 10th to 90th percentile"}}
	var actual [3][]plot.Point
	for tenth := range slices.Chunk(order, max(5, (len(order)+9)/10)) {
		at := func(values []float64, level float64) float64 {
			picked := make([]float64, len(tenth))
			for i, index := range tenth {
				picked[i] = values[index]
			}
			return quantile(picked, level)
		}
		x := at(days.mid, 0.5)
		band.Ranges = append(band.Ranges, plot.Range{X: x, Low: at(days.low, 0.5), High: at(days.high, 0.5)})
		for i, level := range []float64{0.1, 0.5, 0.9} {
			actual[i] = append(actual[i], plot.Point{X: x, Y: at(days.truth, level)})
		}
	}
	edge := plot.Style{Class: "muted dashed"}
	return plot.Chart{
		Title: "Real days left, by what was forecast", Height: chartHeight,
		X: plot.Axis{Label: "Median forecast, in days", Zero: true}, Y: plot.Axis{Label: "Days", Zero: true},
		Layers: []plot.Layer{
			band, plot.Line{Style: edge, Points: actual[0]}, plot.Line{Style: edge, Points: actual[2]},
			plot.Line{Style: plot.Style{Class: "muted", Name: "Real median, with its 10th and 90th"}, Points: actual[1]},
			plot.Dots{Style: plot.Style{Class: "muted"}, Points: actual[1]},
		},
	}
}

// indicatorCharts draws the indicators that were measured most.
func (r *Report) indicatorCharts() []plot.Chart {
	indicators := slices.DeleteFunc(slices.Clone(r.Groups[0].Indicators), func(v Indicator) bool { return v.Code == "" })
	slices.SortStableFunc(indicators, func(a, b Indicator) int { return b.Forecasts - a.Forecasts })
	var charts []plot.Chart
	weeks := byWeek(r.cases)
	for _, v := range indicators[:min(6, len(indicators))] {
		chart := violins(clinical.Standard().Label(v.Code), r.unitOf(v.Code), weeks, func(c *instance) []outcome {
			i := slices.IndexFunc(c.indicators, func(o outcome) bool { return o.code == v.Code })
			if i < 0 {
				return nil
			}
			drawn := c.indicators[i]
			drawn.actual, drawn.P50 = r.Units.Local(v.Code, drawn.actual), r.Units.Local(v.Code, drawn.P50)
			return []outcome{drawn}
		})
		chart.Height = 150
		charts = append(charts, chart)
	}
	return charts
}
