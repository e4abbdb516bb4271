package pages

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"html"
	"html/template"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/internal/percent"
	"github.com/wardcast/wardcast/internal/plot"
	"github.com/wardcast/wardcast/monitor"
)

// A row is a patient as the board shows them. Equal rows look the same, so one
// is rendered again only when it differs.
type row struct {
	ID, Path             string
	Name, Numbers, About string
	Care                 string
	Ward, Bed            string
	NEWS2                badge
	Vitals               [len(vitalCodes)]reading
	Due                  due
	Severity             int // 0 without a forecast
	Risk, Arrow          string
	Outcomes             string // the chances of the named outcomes
	Spark                template.HTML
	Leaving              leaving
	Alert                alertChip // the most pressing
	Unwatched            string    // which alerts are off, and why
	Calls                string    // see calls
	MoreAlerts           int
	concern, risk        int    // for the board's own order
	Tags                 string // what the row can be filtered by
	DueAt, LeavesAt      int64  // for sorting, as are the next two
	Score, RiskPerMil    int
}

type alertChip struct {
	Text     string
	Level    int
	State    alerts.State
	Quiet    bool
	WhyMuted string
}

func (s *Site) newRow(p *monitor.Summary, now time.Time) row {
	r := row{
		ID: elementID(p.Stay), Path: stayPath(p.Stay), Name: cmp.Or(p.Name, p.Patient), Numbers: p.Patient + " " + p.Stay,
		Ward: p.Ward, Bed: p.Bed, Care: care(p),
		About: fmt.Sprint(person(p), " · day ", dayOf(p.Admitted, now)),
		NEWS2: newBadge(p.NEWS2), Score: p.NEWS2.Total, Due: s.newDue(p, now),
		DueAt: cmp.Or(p.Due, now.AddDate(1, 0, 0).Truncate(clinical.Week)).Unix(),
	}
	for i, code := range vitalCodes {
		r.Vitals[i] = s.current(p, code, now)
	}
	if f := p.Forecast; f != nil {
		r.Severity, r.Risk, r.RiskPerMil = f.Severity, percent.Chance(f.Deteriorate24h), int(1000*f.Deteriorate24h)
		r.Leaving, r.LeavesAt = s.newLeaving(f), f.AsOf.Add(days(f.RemainingP50)).Unix()/3600
		r.Spark, r.Arrow = trend(p)
		var chances []string
		for _, o := range f.Outcomes {
			chances = append(chances, words(o.Name)+" "+percent.Chance(o.Within24h))
		}
		r.Outcomes = strings.Join(chances, " · ")
	}
	if len(p.Alerts) > 0 {
		a := slices.MinFunc(p.Alerts, byUrgency)
		r.Alert = alertChip{priorityMark(a.Priority) + " " + cmp.Or(a.Title, ruleName(a.Rule)), a.Priority.Rank(), a.State, gateway.Quiet(a.Muted), a.WhyMuted()}
		r.MoreAlerts, r.Calls = len(p.Alerts)-1, calls(p.Alerts...)
	}
	if why, excluded := p.Exclusions[alerts.NEWS2]; excluded {
		r.Unwatched = "No NEWS2 pages: " + strings.Replace(exclusionWords(why), "intensive care", "ICU", 1)
	}
	r.Tags, r.concern = tags(p, now), concern(p, r)
	if f := p.Forecast; f != nil && !f.Unchecked { // a grave forecast is enough too, once it has been checked
		r.concern, r.risk = max(r.concern, r.Severity-1), r.RiskPerMil
	}
	return r
}

// VitalCells returns a table cell for each vital, with its age.
func (r *row) VitalCells() template.HTML {
	var cells strings.Builder
	for _, vital := range r.Vitals {
		cells.WriteString(`<td class="vital">` + string(vital.HTML()) + "<small>" + html.EscapeString(cmp.Or(vital.Age, "–")) + "</small></td>")
	}
	return template.HTML(cells.String())
}

// elementID names an element after a stay or an alert, whatever its id holds.
func elementID(id string) string {
	hash := fnv.New64a()
	hash.Write([]byte(id))
	return fmt.Sprintf("e%x", hash.Sum64())
}

// trend draws the recent risk, and gives an arrow if it has moved by half and by a point.
func trend(p *monitor.Summary) (spark template.HTML, arrow string) {
	if len(p.Trend) == 0 {
		return "", ""
	}
	first, last := p.Trend[0].Risk, p.Forecast.Deteriorate24h
	title, line := "steady", plot.Line{Style: plot.Style{Class: "muted"}}
	switch {
	case last > max(1.5*first, first+0.01):
		title, arrow, line.Class = "rising", "↑", "d"
	case first > max(1.5*last, last+0.01):
		title, arrow, line.Class = "falling", "↓", "a"
	}
	top := max(0.05, last) // so that a small change in a low risk looks flat
	for i, point := range p.Trend {
		line.Points, top = append(line.Points, plot.Point{X: float64(i), Y: point.Risk}), max(top, point.Risk)
	}
	line.Points = append(line.Points, plot.Point{X: float64(len(p.Trend)), Y: last})
	return plot.Chart{Title: title, X: plot.Axis{Max: float64(len(p.Trend))}, Y: plot.Axis{Max: top}, Layers: []plot.Layer{line}}.Spark(), arrow
}

// tags names the board's filters that a patient passes.
func tags(p *monitor.Summary, now time.Time) string {
	var t gateway.Tally
	t.Add(p, now)
	var all []string
	tag := func(name string, count int) {
		if count > 0 {
			all = append(all, name)
		}
	}
	tag("alerts", t.Alerts)
	tag("urgent", t.Urgent)
	tag("severe", t.Severe)
	tag("late", t.Late)
	tag("leaving", t.Leaving)
	return strings.Join(all, " ")
}

// byUrgency puts first the alerts that await a response, then the graver, then the older.
func byUrgency(a, b alerts.Alert) int {
	answered := func(a alerts.Alert) int {
		if gateway.AwaitsResponse(a) {
			return 0
		}
		return 1
	}
	return cmp.Or(
		answered(a)-answered(b),
		b.Priority.Rank()-a.Priority.Rank(),
		a.Opened.Compare(b.Opened),
		cmp.Compare(a.ID, b.ID))
}

// byAcuity puts the sickest first.
func byAcuity(a, b *row) int {
	return cmp.Or(b.concern-a.concern, b.Score-a.Score, b.risk-a.risk, cmp.Compare(a.ID, b.ID))
}

// concern grades a patient from 0 to 3. A grave NEWS2 or alert is
// enough, so a low forecast never moves a patient with a high score down the list.
func concern(p *monitor.Summary, r row) int {
	level := r.NEWS2.Level
	for _, a := range p.Alerts {
		if !gateway.Quiet(a.Muted) {
			level = max(level, a.Priority.Rank())
		}
	}
	return level
}
