package gateway

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/monitor"
)

// Wards shows the open stays together: as lists, as totals, and as boards.
type Wards struct {
	audit    *Audit
	hospital *Hospital
	live     liveWards

	mu     sync.Mutex
	latest *snapshot
}

type liveWards interface {
	// Census returns the open stays of a ward, or of every ward if that is empty.
	Census(ctx context.Context, ward string) ([]monitor.Summary, error)
	Alerts(context.Context) ([]alerts.Alert, error)
}

// Stays returns the open stays of a ward, or of all that the principal sees, in order of stay.
func (w *Wards) Stays(ctx context.Context, ward string) ([]monitor.Summary, error) {
	if _, err := w.OpenBoard(ctx, ward); err != nil {
		return nil, err
	}
	stays, err := w.live.Census(ctx, ward)
	who := access.From(ctx)
	stays = slices.DeleteFunc(stays, func(s monitor.Summary) bool { return !who.Sees(s.Ward) })
	slices.SortFunc(stays, func(a, b monitor.Summary) int { return strings.Compare(a.Stay, b.Stay) })
	return stays, err
}

// Ward is a ward's totals.
type Ward struct {
	Name     string `json:"ward"`
	Patients int    `json:"patients"`
	ICU      int    `json:"icu" doc:"Patients in intensive care"`
	Capacity *int   `json:"capacity,omitempty"`
	Severity [4]int `json:"severity" doc:"Patients of grades 1 to 4"`
	Alerts   int    `json:"alerts" doc:"Patients' alerts that are not resolved"`
}

// List returns the present totals of each ward that has patients or a capacity, in order of name.
func (w *Wards) List(ctx context.Context) (wards []Ward, err error) {
	if err := w.audit.Need(ctx, access.ViewTotals); err != nil {
		return nil, err
	}
	stays, err := w.live.Census(ctx, "")
	for name, t := range w.count(stays, w.hospital.Now()).Wards {
		ward := Ward{Name: name, Patients: t.Patients, ICU: t.ICU, Severity: t.Grades, Alerts: t.Alerts}
		if beds, ok := w.hospital.Capacity().Wards[name]; ok {
			ward.Capacity = &beds
		}
		wards = append(wards, ward)
	}
	slices.SortFunc(wards, func(a, b Ward) int { return strings.Compare(a.Name, b.Name) })
	return wards, err
}

// Totals counts the patients of the hospital, and of each ward that has patients or a capacity.
type Totals struct {
	Tally
	Wards map[string]Tally
}

// Totals counts a recent census.
func (w *Wards) Totals(ctx context.Context) (Totals, error) {
	if err := w.audit.Need(ctx, access.ViewTotals); err != nil {
		return Totals{}, err
	}
	s, err := w.snapshot(ctx, (*snapshot).recent)
	if err != nil {
		return Totals{}, err
	}
	return w.count(s.stays, s.now), nil
}

func (w *Wards) count(stays []monitor.Summary, now time.Time) Totals {
	totals := Totals{Wards: map[string]Tally{}}
	for name := range w.hospital.Capacity().Wards {
		totals.Wards[name] = Tally{}
	}
	for i := range stays {
		ward := totals.Wards[stays[i].Ward]
		ward.Add(&stays[i], now)
		totals.Wards[stays[i].Ward] = ward
		totals.Add(&stays[i], now)
	}
	return totals
}

// A Tally counts some patients, and identifies none.
type Tally struct {
	Patients, ICU int
	Urgent        int       // with a NEWS2 of 5 or more
	Severe        int       // of grade 3 or 4
	Unanswered    int       // with an open alert that is not quiet
	Late          int       // whose observations are overdue
	Leaving       int       // likelier than not to go home within a day
	Grades        [4]int    // by severity
	Alerts        int       // their unresolved alerts
	Heard         time.Time // when any of their stays last changed
}

// Add counts one patient.
func (t *Tally) Add(p *monitor.Summary, now time.Time) {
	count := func(n *int, applies bool) {
		if applies {
			*n++
		}
	}
	t.Patients++
	t.Alerts += len(p.Alerts)
	count(&t.ICU, p.Level == clinical.ICU)
	count(&t.Urgent, p.NEWS2.Urgent())
	count(&t.Unanswered, slices.ContainsFunc(p.Alerts, AwaitsResponse))
	count(&t.Late, !p.Due.IsZero() && p.Due.Before(now))
	if f := p.Forecast; f != nil {
		t.Grades[f.Severity-1]++
		count(&t.Severe, f.Severity >= 3)
		count(&t.Leaving, f.RemainingP50 <= 1 && f.Severity <= 2 && !p.Unwell())
	}
	if p.Heard.After(t.Heard) {
		t.Heard = p.Heard
	}
}

// A Subject is the patient whom an alert is about.
type Subject struct {
	// Name is their number unless they are still on the alert's ward, and the principal sees that ward.
	Name string
	// Stay is an id that opens their stay, even if another patient has its number.
	Stay string
	// Present is their stay as it now is, under the same conditions as their name. It must not be changed.
	Present *monitor.Summary
}

// Subjects returns the subject of each alert, which is zero for one about no patient.
func (w *Wards) Subjects(ctx context.Context, about ...alerts.Alert) ([]Subject, error) {
	if err := w.audit.Need(ctx, access.ViewTotals); err != nil {
		return nil, err
	}
	s, err := w.snapshot(ctx, (*snapshot).recent)
	if err != nil {
		return nil, err
	}
	who, subjects := access.From(ctx), make([]Subject, len(about))
	for i, a := range about {
		switch p := s.inBed(a); {
		case a.Stay == "":
		case p == nil:
			subjects[i] = Subject{Name: a.Patient, Stay: clinical.QualifyStay(a.Stay, a.Patient)}
		case p.Ward == a.Ward && who.Sees(p.Ward):
			subjects[i] = Subject{cmp.Or(p.Name, p.Patient), a.Stay, p}
		default:
			subjects[i] = Subject{Name: a.Patient, Stay: a.Stay}
		}
	}
	return subjects, nil
}
