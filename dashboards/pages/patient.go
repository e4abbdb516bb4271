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
	Title, About, Care, Path string
}

func newBanner(v *monitor.Summary) banner {
	return banner{v, cmp.Or(v.Name, v.Patient), person(v), care(v), stayPath(v.Stay)}
}

type patientPage struct {
	banner
	Now     time.Time // the moment shown
	KnownAt string    // as in the form's field; empty for the present
	Future  bool      // the present is shown in place of a time that is still to come
	Basis   string    // changes whenever the answer to a what-if may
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
	Rules        []ruleRow
	Sets         setTable
	Outcomes     outcomeCard
	SameBed      []monitor.Summary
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
	if knownAt.After(s.hospital.Now()) && !knownAt.IsZero() {
		return view{redirect: stayPath(r.PathValue("stay")) + "?" + query("span", r.FormValue("span"), "future", "1")}, nil
	}
	v, err := s.gateway.Stays.Get(r.Context(), r.PathValue("stay"), knownAt)
	if err != nil {
		return view{}, err
	}
	p := s.newPatientPage(v, knownAt, r.FormValue("span"))
	p.Future = r.Form.Has("future")
	if p.CanAct {
		p.SameBed = s.sameBed(r.Context(), v)
	}
	return view{template: "patient", data: p, title: "Patient", section: "/board", live: knownAt.IsZero()}, nil
}

func (s *Site) newPatientPage(v *monitor.View, knownAt time.Time, span string) *patientPage {
	model := s.hospital.Model()
	p := &patientPage{banner: newBanner(&v.Summary), Now: s.hospital.Now(), Span: span, Model: model != nil, Triage: s.gateway.Triage.Offered()}
	if !knownAt.IsZero() {
		p.Now, p.KnownAt = knownAt, knownAt.Format(fieldTime)
	}
	if p.Outcome != "" || v.AsOf.After(p.Now) {
		p.Now = v.AsOf
	}
	p.CanAct = p.KnownAt == "" && p.Outcome == ""
	p.Day = dayOf(v.Admitted, p.Now)
	p.Score = v.NEWS2
	p.Badge, p.Due = newBadge(p.Score), s.newDue(&v.Summary, p.Now)
	p.Rules = s.ruleRows(v, p.Now)
	sets, all := v.Record.LatestSets(v.Chart, setsShown)
	p.Sets = s.newSetTable(v.Chart, sets, p.Path, p.CanAct)
	if !all {
		p.Sets.Total = 0
	}
	p.Outcomes = s.newOutcomeCard(v, cmp.Or(v.Discharged, p.Now), p.KnownAt == "")

	raised := slices.SortedFunc(slices.Values(v.History), byUrgency)
	for _, a := range raised {
		if a.State == alerts.Resolved {
			p.Resolved++
		} else {
			p.Unresolved = append(p.Unresolved, s.newAlertCard(a, &v.Summary, p.Path, p.KnownAt == ""))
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
			p.Basis = whatIfBasis(v, model)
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
	return history{chart: chart, units: s.hospital.Units(), window: s.hospital.NEWS2Window(chart, now), from: from.In(s.hospital.Zone), now: now.In(s.hospital.Zone), to: now}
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
