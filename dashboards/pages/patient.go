package pages

import (
	"cmp"
	"html/template"
	"net/http"
	"slices"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/monitor"
)

// A banner says whose page this is.
type banner struct {
	*monitor.Summary
	Title, About, Path string
}

func newBanner(v *monitor.Summary) banner {
	about := person(func(code string) clinical.Value { return v.Latest[code].Value })
	return banner{v, cmp.Or(v.Name, v.Patient), about, stayPath(v.Stay)}
}

type patientPage struct {
	banner
	Now     time.Time // the moment shown
	KnownAt string    // as in the form's field; empty for the present
	Day     int
	Spans   []link
	Span    string
	CanAct  bool
	Model   bool
	Triage  bool

	Score        clinical.Score
	Badge        badge
	Due          due
	Unresolved   []alertCard
	Resolved     int
	Sets         []observationSet
	Vitals, Labs []panel
	RiskCurve    template.HTML
	NEWS2Curve   template.HTML
	Prognosis    *prognosis // nil without a model, or once the stay has ended
	Suppose      whatIfForm
}

func (s *Site) patient(r *http.Request) (view, error) {
	knownAt, err := s.formTime(r, "at")
	if err != nil {
		return view{}, err
	}
	v, err := s.gateway.Stays.Get(r.Context(), r.PathValue("stay"), knownAt)
	if err != nil {
		return view{}, err
	}
	p := s.newPatientPage(v, knownAt, r.FormValue("span"))
	return view{template: "patient", data: p, title: "Patient", section: "/board", live: knownAt.IsZero()}, nil
}

func (s *Site) newPatientPage(v *monitor.View, knownAt time.Time, span string) *patientPage {
	model := s.hospital.Model()
	p := &patientPage{banner: newBanner(&v.Summary), Now: s.hospital.Now(), Span: span, Model: model != nil, Triage: s.gateway.Triage.Offered()}
	if !knownAt.IsZero() && knownAt.Before(p.Now) {
		p.Now, p.KnownAt = knownAt, knownAt.Format(fieldTime)
	}
	if p.Outcome != "" || v.AsOf.After(p.Now) {
		p.Now = v.AsOf
	}
	p.CanAct = p.KnownAt == "" && p.Outcome == ""
	p.Day = dayOf(v.Admitted, p.Now)
	p.Score = v.NEWS2
	p.Badge, p.Due, p.Sets = newBadge(p.Score), s.newDue(&v.Summary, p.Now), s.recentSets(v.Chart, p.Now)

	raised := slices.SortedFunc(slices.Values(v.History), byUrgency)
	for _, a := range raised {
		if a.State == alerts.Resolved {
			p.Resolved++
		} else {
			p.Unresolved = append(p.Unresolved, s.newAlertCard(a, s.hospital.Now(), p.Path, p.KnownAt == ""))
		}
	}

	h := s.newHistory(v.Chart, p.Now, span)
	p.NEWS2Curve = h.news2Curve(raised)
	if model != nil && !v.Admitted.IsZero() {
		tracker := model.Track(v.Chart)
		p.RiskCurve = h.riskCurve(tracker, raised)
		if v.Open {
			h.lookAhead(tracker.Trajectory(p.Now), span)
			p.Prognosis, p.Suppose = s.prognosis(model, tracker, h), s.newWhatIfForm(model)
		}
	}
	p.Vitals, p.Labs = s.panels(h, p.Score)
	p.Spans = p.spans()
	return p
}

// The stretches of time that a patient's charts can show, besides the whole stay.
const (
	recentSpan = "recent"
	aheadSpan  = "ahead"
)

func (p *patientPage) spans() (links []link) {
	for _, span := range [][2]string{{recentSpan, "Last 48 h"}, {"", "Whole stay"}, {aheadSpan, "Full forecast"}} {
		if span[0] != aheadSpan || p.Prognosis != nil {
			links = append(links, link{span[1], p.Path + "?" + query("span", span[0], "at", p.KnownAt), span[0] == p.Span})
		}
	}
	return links
}

func (s *Site) newHistory(chart *clinical.Chart, now time.Time, span string) history {
	from := now.Add(-6 * time.Hour)
	switch admitted := chart.Admitted(); {
	case span == recentSpan || admitted.IsZero():
		from = now.Add(-2 * clinical.Day)
	case admitted.Before(from):
		from = admitted
	}
	if span != recentSpan {
		from = firstReading(chart, from)
	}
	return history{chart: chart, from: from.In(s.hospital.Zone), now: now.In(s.hospital.Zone), to: now}
}

// firstReading returns the time of a chart's first observation in the day before a moment, such as
// one borrowed from an emergency visit, or else that moment.
func firstReading(chart *clinical.Chart, moment time.Time) time.Time {
	first := moment
	for _, series := range chart.Observations() {
		if i := series.Search(moment.Add(-clinical.LeadIn)); i < series.Len() && series.At(i).Time.Before(first) {
			first = series.At(i).Time
		}
	}
	return first
}

// lookAhead extends the stretch into a trajectory: by all of it if asked, and
// otherwise by no more than leaves room to read the past.
func (h *history) lookAhead(t forecast.Trajectory, span string) {
	if len(t.Slices) == 0 {
		return
	}
	h.trajectory, h.to = t, t.Slices[len(t.Slices)-1].To
	if span != aheadSpan {
		h.to = h.now.Add(min(h.to.Sub(h.now), h.now.Sub(h.from)/2))
	}
}

// formTime reads a field as a time in the hospital's zone, or with its own
// offset. It returns the zero time for an empty field.
func (s *Site) formTime(r *http.Request, field string) (time.Time, error) {
	text := r.FormValue(field)
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{fieldTime, time.RFC3339} {
		if t, err := time.ParseInLocation(layout, text, s.hospital.Zone); err == nil {
			return t.In(s.hospital.Zone), nil
		}
	}
	return time.Time{}, invalid("%q is not a time such as 2026-03-01T14:30", text)
}
