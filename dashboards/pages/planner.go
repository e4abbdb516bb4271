package pages

import (
	"cmp"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/internal/plot"
	"github.com/wardcast/wardcast/planning"
)

// A bedForecast is the forecast for one ward or the hospital, with its chart.
type bedForecast struct {
	planning.Series
	Title string
	Worst *float64 // the greatest chance of overflow, if the capacity is known
	Chart template.HTML
}

// A day is what is expected by the end of one day of the horizon.
type day struct {
	planning.Point
	Admissions, Discharges, Deaths float64
}

type plannerPage struct {
	Form      url.Values
	Wards     []string
	Problem   string
	Scenario  bool
	Downloads template.URL // the query that asks the API for the same forecast

	Result  *planning.Result
	Main    bedForecast
	Parts   []bedForecast
	Days    []day
	Weeks   []int
	Demands [][]planning.DrugDemand // for each drug, by week
}

func (s *Site) planner(r *http.Request) (view, error) {
	p := &plannerPage{Form: r.Form}
	v := view{template: "planner", title: "Planner", section: "/planner", data: p}
	wards, err := s.gateway.Wards.List(r.Context())
	if err != nil {
		return view{}, err
	}
	for _, ward := range wards {
		p.Wards = append(p.Wards, ward.Name)
	}
	if err := s.plan(r, p); err != nil {
		p.Result, p.Problem, v.status = nil, err.Error(), gateway.Status(err)
	}
	return v, nil
}

func (s *Site) plan(r *http.Request, p *plannerPage) error {
	q, err := p.readForm()
	if err != nil {
		return err
	}
	p.Result, err = s.gateway.Planning.Occupancy(r.Context(), q)
	if err != nil {
		return err
	}
	var usual []planning.Point
	if p.Scenario {
		q.Scenario, q.Drugs = planning.Scenario{}, false
		without, err := s.gateway.Planning.Occupancy(r.Context(), q)
		if err != nil {
			return err
		}
		usual = without.Points
	}
	p.Main = s.newBedForecast(p.Result.Series, usual, true)
	for _, series := range p.Result.Wards {
		p.Parts = append(p.Parts, s.newBedForecast(series, nil, false))
	}
	p.sumDays(q.Step)
	p.groupDrugs()
	return nil
}

// AgeBands names the form's fields for the age mix.
func (*plannerPage) AgeBands() [4]string { return planning.AgeBands() }

// readForm turns the form, whose changes are in percent, into a query.
func (p *plannerPage) readForm() (planning.Query, error) {
	var problems error
	number := func(name string) float64 {
		x, err := strconv.ParseFloat(cmp.Or(p.Form.Get(name), "0"), 64)
		if err != nil {
			problems = errors.Join(problems, invalid("%s must be a number", name))
		}
		return x
	}
	q := planning.Query{Ward: p.Form.Get("ward"), Days: new(cmp.Or(int(number("days")), 7)), Drugs: true, Step: clinical.Span(planning.MinStep)}
	q.Admissions, q.Doubling, q.Stays = number("admissions")/100, number("doubling"), number("stays")/100
	var closed string
	perDay := p.Form.Get("per_day")
	if perDay != "" {
		q.PerDay = new(number("per_day"))
	}
	var ages []string
	q.Ages = map[string]float64{}
	for _, band := range p.AgeBands() {
		if p.Form.Get(band) != "" {
			q.Ages[band] = number(band)
			ages = append(ages, fmt.Sprint(band, "=", q.Ages[band]))
		}
	}
	if beds := int(number("closed")); beds != 0 {
		ward := p.Form.Get("closed_in")
		q.Closed, closed = map[string]int{ward: beds}, fmt.Sprint(ward, "=", beds)
	}
	p.Scenario = q.Admissions != 0 || q.Doubling != 0 || q.Stays != 0 || perDay != "" || ages != nil || closed != ""
	p.Downloads = template.URL(query("format", "csv", "ward", q.Ward, "days", fmt.Sprint(*q.Days), "closed", closed,
		"per_day", perDay, "ages", strings.Join(ages, ","),
		"admissions", fmt.Sprint(q.Admissions), "doubling", fmt.Sprint(q.Doubling), "stays", fmt.Sprint(q.Stays)))
	return q, problems
}

func (s *Site) newBedForecast(series planning.Series, usual []planning.Point, large bool) bedForecast {
	f := bedForecast{Series: series, Title: series.Ward}
	if series.Ward == planning.All {
		f.Title = "Whole hospital"
	}
	band, median := plot.Band{}, plot.Line{}
	present := plot.Line{Style: plot.Style{Class: "muted dotted", Name: "Today's patients alone"}}
	for _, point := range series.Points {
		x := plot.Time(point.Time)
		band.Ranges = append(band.Ranges, plot.Range{X: x, Low: float64(point.P10), High: float64(point.P90)})
		median.Points = append(median.Points, plot.Point{X: x, Y: point.Mean})
		present.Points = append(present.Points, plot.Point{X: x, Y: point.Present})
		if point.Overflow != nil && (f.Worst == nil || *point.Overflow > *f.Worst) {
			f.Worst = point.Overflow
		}
	}

	chart := plot.Chart{
		Title: "Beds needed: " + f.Title, Height: 100,
		X: plot.Times(series.Points[0].Time.In(s.hospital.Zone), series.Points[len(series.Points)-1].Time),
	}
	if large {
		chart.Height, chart.Y.Zero, band.Name, median.Name = 250, true, "80% range", "Expected"
		chart.Layers = []plot.Layer{present}
	}
	chart.Layers = append(chart.Layers, band, median)
	if usual != nil {
		line := plot.Line{Style: plot.Style{Class: "f dashed", Name: "Without the scenario"}}
		for _, point := range usual {
			line.Points = append(line.Points, plot.Point{X: plot.Time(point.Time), Y: point.Mean})
		}
		chart.Layers = append(chart.Layers, line)
	}
	if beds := series.Capacity; beds != nil {
		chart.Layers = append(chart.Layers, plot.Rule{Style: plot.Style{Class: "d"}, At: float64(*beds), Label: fmt.Sprint(*beds, " beds")})
	}
	f.Chart = chart.HTML()
	return f
}

func (p *plannerPage) sumDays(step clinical.Span) {
	for points := range slices.Chunk(p.Result.Points[1:], int(clinical.Day/step.Duration())) {
		d := day{Point: points[len(points)-1]}
		for _, point := range points {
			d.Admissions, d.Discharges, d.Deaths = d.Admissions+point.Admissions, d.Discharges+point.Discharges, d.Deaths+point.Deaths
		}
		p.Days = append(p.Days, d)
	}
}

func (p *plannerPage) groupDrugs() {
	for _, demand := range p.Result.Drugs {
		if demand.Ward != p.Result.Ward {
			continue
		}
		if !slices.Contains(p.Weeks, demand.Week) {
			p.Weeks = append(p.Weeks, demand.Week)
		}
		i := slices.IndexFunc(p.Demands, func(row []planning.DrugDemand) bool { return row[0].Drug == demand.Drug })
		if i < 0 {
			i, p.Demands = len(p.Demands), append(p.Demands, nil)
		}
		p.Demands[i] = append(p.Demands[i], demand)
	}
}
