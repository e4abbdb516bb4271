package pages

import (
	"bytes"
	"fmt"
	"html/template"
	"io"
	"mime"
	"net/http"
	"slices"
	"unicode"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/internal/plot"
	"github.com/wardcast/wardcast/planning"
)

// A bedForecast is the forecast for one place, with its chart.
type bedForecast struct {
	planning.Series
	Title string
	Link  string // the same question about this place alone
	Chart template.HTML
}

// A day is a row of the table: a point, the events of the 24 hours before it, and the peak of its date.
type day struct {
	planning.Point
	Peak planning.Peak
}

// A drugRow is one drug's demand in one place, by week.
type drugRow struct {
	Drug, Place string
	Total       bool // for the place that was asked about, and not one of its wards
	Weeks       []planning.DrugDemand
}

type plannerPage struct {
	plannerForm
	Problem string

	Result *planning.Result
	Main   bedForecast
	Parts  []bedForecast
	Days   []day
	Drugs  []drugRow
	Record trackRecord
}

// servePlanner answers with the page or, if a download button sent the form, with that form's forecast as a file.
func (s *Site) servePlanner(w http.ResponseWriter, r *http.Request) {
	what := r.Form.Get("download")
	write := map[string]func(*planning.Result, io.Writer) error{"beds": (*planning.Result).WriteCSV, "drugs": (*planning.Result).WriteDrugCSV}[what]
	q, err := plannerForm{Form: r.Form}.query()
	if write == nil || err != nil {
		s.serve(s.planner)(w, r)
		return
	}
	q.Drugs = what == "drugs"
	result, err := s.gateway.Planning.Occupancy(r.Context(), q)
	if err != nil {
		s.serve(s.planner)(w, r) // the page says what is wrong, beside the form
		return
	}
	var file bytes.Buffer
	_ = write(result, &file) // a buffer takes everything
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": result.FileName(what)}))
	if bytes.ContainsFunc(file.Bytes(), func(c rune) bool { return c > unicode.MaxASCII }) {
		_, _ = io.WriteString(w, "\ufeff") // without this mark, Excel does not read the file as UTF-8
	}
	_, _ = file.WriteTo(w)
}

func (s *Site) planner(r *http.Request) (view, error) {
	p := &plannerPage{plannerForm: plannerForm{Form: r.Form}}
	v := view{template: "planner", title: "Planner", section: "/planner", data: p}
	problem := s.plan(r, p)
	if problem == nil {
		p.wards = p.Result.KnownWards
		return v, nil
	}
	census, err := s.gateway.Planning.Occupancy(r.Context(), planning.Query{Days: new(0)})
	if err != nil {
		return view{}, err
	}
	p.Result, p.wards, p.Problem, v.status = nil, census.KnownWards, problem.Error(), gateway.Status(problem)
	return v, nil
}

func (s *Site) plan(r *http.Request, p *plannerPage) error {
	q, err := p.query()
	if err != nil {
		return err
	}
	q.Drugs, q.Step = true, clinical.Span(planning.MinStep)
	p.Result, err = s.gateway.Planning.Occupancy(r.Context(), q)
	if err != nil {
		return err
	}
	var usual []planning.Point
	if p.Result.Scenario != "" {
		q.Scenario, q.Drugs, q.Alone = planning.Scenario{}, false, true
		without, err := s.gateway.Planning.Occupancy(r.Context(), q)
		if err != nil {
			return err
		}
		usual = without.Points
	}
	p.Main = s.newBedForecast(p.Result.Series, usual, true)
	for _, series := range slices.Concat(p.Result.Levels, p.Result.Wards) {
		if series.Level == "" || series.Level == clinical.ICU && (series.Capacity != nil || !series.NoData) {
			part := s.newBedForecast(series, nil, false)
			part.Link = p.linkTo(series.Place())
			p.Parts = append(p.Parts, part)
		}
	}
	for _, point := range p.Result.Every(clinical.Day) {
		p.Days = append(p.Days, day{point, p.Result.PeakOn(point.Time)})
	}
	p.Drugs, p.Record = drugRows(p.Result), s.trackRecord(r.Context(), p.Result.Place())
	return nil
}

// Fullest returns the part of the hospital that is likeliest to overflow, or nil if none has a capacity.
func (p *plannerPage) Fullest() (fullest *bedForecast) {
	for i, part := range p.Parts {
		if worst := part.Worst(); worst != nil && !part.Repeats && (fullest == nil || *worst.Overflow > *fullest.Worst().Overflow) {
			fullest = &p.Parts[i]
		}
	}
	return fullest
}

func (s *Site) newBedForecast(series planning.Series, usual []planning.Point, large bool) bedForecast {
	f := bedForecast{Series: series, Title: series.Place().Name()}
	band, median := plot.Band{}, plot.Line{}
	present := plot.Line{Style: plot.Style{Class: "muted dotted", Name: "Today's patients alone"}}
	for _, point := range series.Points {
		x := plot.Time(point.Time)
		band.Ranges = append(band.Ranges, plot.Range{X: x, Low: float64(point.P10), High: float64(point.P90)})
		median.Points = append(median.Points, plot.Point{X: x, Y: point.Mean})
		present.Points = append(present.Points, plot.Point{X: x, Y: point.Present})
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

// fewDays is the patient-days in a week below which a ward's use of a drug is not listed.
const fewDays = 0.05

// drugRows lists each drug's total, and then the wards where it will be given.
func drugRows(r *planning.Result) (rows []drugRow) {
	index := map[[2]string]int{}
	for _, d := range r.Drugs {
		key := [2]string{d.Drug, d.Ward}
		if _, listed := index[key]; !listed {
			index[key] = len(rows)
			rows = append(rows, drugRow{Drug: d.Drug, Place: planning.Place{Ward: d.Ward, Level: d.Level}.Name(), Total: d.Ward == r.Ward})
		}
		rows[index[key]].Weeks = append(rows[index[key]].Weeks, d)
	}
	return slices.DeleteFunc(rows, func(row drugRow) bool {
		return !row.Total && !slices.ContainsFunc(row.Weeks, func(d planning.DrugDemand) bool { return d.PatientDays.Mean >= fewDays })
	})
}
