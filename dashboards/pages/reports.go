package pages

import (
	"cmp"
	"html/template"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/internal/plot"
	"github.com/wardcast/wardcast/study/report"
)

// listedUnalerted is the most deteriorations that the page lists for a period. The CSV has them all.
const listedUnalerted = 200

type reportPage struct {
	*report.Report
	Asked    gateway.ReportRequest
	Ward     string
	Choices  []string // of wards
	Problem  string
	Patients bool // whether the viewer gets lists of them
}

func (s *Site) reports(r *http.Request) (view, error) {
	page := reportPage{Ward: r.FormValue("ward"), Patients: access.From(r.Context()).Can(access.ViewPatients)}
	page.Asked = gateway.ReportRequest{
		Period:  report.Dates{From: r.FormValue("from"), Through: r.FormValue("through")},
		Compare: report.Dates{From: r.FormValue("compare_from"), Through: r.FormValue("compare_through")},
		Wards:   []string{page.Ward}, Priority: alerts.Priority(r.FormValue("priority")),
	}
	v := view{template: "reports", title: "Reports", section: "/reports", data: &page}
	var err error
	page.Report, err = s.gateway.Reports.Get(r.Context(), page.Asked)
	if gateway.Status(err) == http.StatusUnprocessableEntity {
		page.Problem, v.status = err.Error(), http.StatusUnprocessableEntity
	} else if err != nil {
		return view{}, err
	}
	choices := map[string]bool{page.Ward: true}
	if page.Report != nil {
		page.Asked.Period = page.Periods[0].Dates
		for _, row := range page.Periods[0].Wards {
			choices[row.Ward] = true
		}
	}
	delete(choices, "")
	page.Choices = slices.Sorted(maps.Keys(choices))
	return v, nil
}

// Link returns an address with the page's query, in which pairs of names and values replace their like.
func (p *reportPage) Link(path string, pairs ...string) string {
	a := p.Asked
	values := url.Values{
		"from": {a.Period.From}, "through": {a.Period.Through}, "compare_from": {a.Compare.From}, "compare_through": {a.Compare.Through},
		"ward": {p.Ward}, "priority": {string(a.Priority)},
	}
	for pair := range slices.Chunk(pairs, 2) {
		values.Set(pair[0], pair[1])
	}
	maps.DeleteFunc(values, func(_ string, v []string) bool { return v[0] == "" })
	return path + "?" + values.Encode()
}

// AfterTrial returns the address that compares the days after a silent trial with it, or "" if the period has no such days.
func (p *reportPage) AfterTrial() string {
	period := p.Periods[0]
	if len(p.Periods) > 1 || period.Trial == nil || period.Trial.Through >= min(period.Through, p.AsOf.Format(time.DateOnly)) {
		return ""
	}
	after := dateOf(period.Trial.Through).AddDate(0, 0, 1).Format(time.DateOnly)
	return p.Link("/reports", "from", after, "compare_from", period.Trial.From, "compare_through", period.Trial.Through)
}

// Listed returns as many of a period's deteriorations as the page shows.
func (*reportPage) Listed(p report.Period) []report.Unalerted {
	return p.Unalerted[:min(len(p.Unalerted), listedUnalerted)]
}

// Day writes one of the report's dates for people.
func (*reportPage) Day(date string) string { return dateOf(date).Format("2 Jan 2006") }

// Days writes a period for people.
func (p *reportPage) Days(d report.Dates) string { return p.Day(d.From) + " to " + p.Day(d.Through) }

func dateOf(text string) time.Time {
	date, _ := time.Parse(time.DateOnly, text) // the gateway has checked it
	return date
}

// A shownFigure is a figure in words.
type shownFigure struct {
	Text, Counts string
	Valued       bool
}

// Show returns one figure of a row.
func (*reportPage) Show(d report.Definition, row report.Row) shownFigure {
	f := row.Figures[d.Name]
	return shownFigure{d.Text(f), d.Counts(f), f.Value != nil}
}

// Change says how a figure differs from that of the period compared with.
func (p *reportPage) Change(d report.Definition) string {
	return d.Change(p.Periods[0].Total.Figures[d.Name], p.Periods[1].Total.Figures[d.Name])
}

// Chart draws a figure week by week. It is empty if no week has a value.
func (p *reportPage) Chart(d report.Definition) template.HTML {
	chart := plot.Chart{Title: d.Label + ", by week", Height: 96, Y: plot.Axis{Zero: true}}
	if d.Unit == report.Share {
		chart.Y.Format = plot.Percent
	}
	var weeks []string
	drawn := false
	for i, period := range p.Periods {
		tone, style := "a", plot.Style{Class: "a"}
		if i > 0 {
			tone, style.Class = "b", "b dashed"
		}
		var points []plot.Point
		for _, row := range period.Weeks {
			value := row.Figures[d.Name].Value
			points = append(points, plot.Point{X: plot.Time(dateOf(row.Week)), Y: *cmp.Or(value, new(math.NaN()))})
			weeks, drawn = append(weeks, row.Week), drawn || value != nil
		}
		chart.Layers = append(chart.Layers, plot.Line{Style: style, Points: points}, plot.Dots{Style: plot.Style{Class: tone}, Points: points})
	}
	if !drawn {
		return ""
	}
	chart.X = weekAxis(slices.Compact(slices.Sorted(slices.Values(weeks))))
	return chart.HTML()
}

// weekAxis labels at most four of the weeks, which are in order.
func weekAxis(weeks []string) plot.Axis {
	axis := plot.Axis{Min: plot.Time(dateOf(weeks[0]).AddDate(0, 0, -2)), Max: plot.Time(dateOf(weeks[len(weeks)-1]).AddDate(0, 0, 2))}
	for _, week := range weeks {
		at := plot.Time(dateOf(week))
		if len(axis.Ticks) == 0 || at-axis.Ticks[len(axis.Ticks)-1].At > (axis.Max-axis.Min)/4 {
			axis.Ticks = append(axis.Ticks, plot.Tick{At: at, Label: dateOf(week).Format("2 Jan")})
		}
	}
	return axis
}
