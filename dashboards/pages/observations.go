package pages

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/gateway"
)

// An observationSet is the vitals taken at one time: one column of the observation table.
type observationSet struct {
	Time   time.Time
	Vitals [len(vitalCodes)]reading // zero where this set lacks one
	NEWS2  badge
}

// recentSets finds the latest sets, the oldest first. Of a monitor's frequent reports it
// takes one in half an hour, so that they do not crowd out the nurses' sets.
func (s *Site) recentSets(chart *clinical.Chart, now time.Time) (sets []observationSet) {
	const most, gap = 10, 30 * time.Minute
	for at := now; len(sets) < most; at = at.Add(-time.Microsecond) {
		score := clinical.NEWS2(chart, at, clinical.NEWS2Window)
		if score.Time.IsZero() {
			break
		}
		at = score.Time
		if len(sets) == 0 || sets[0].Time.Sub(at) >= gap || sets[0].lacks(score) {
			sets = slices.Insert(sets, 0, s.newSet(clinical.NEWS2(chart, at, clinical.NEWS2Window)))
		}
	}
	return sets
}

func (s *Site) newSet(score clinical.Score) observationSet {
	set := observationSet{Time: score.Time, NEWS2: newBadge(score)}
	for _, part := range score.Parts {
		if part.Time.Equal(score.Time) {
			set.Vitals[slices.Index(vitalCodes[:], part.Parameter)] = s.shown(part.Parameter, part.Reading, score, score.Time)
		}
	}
	return set
}

// lacks reports whether a score's newest readings include a parameter that the set has not.
func (set observationSet) lacks(score clinical.Score) bool {
	return slices.ContainsFunc(score.Parts, func(part clinical.Part) bool {
		return part.Time.Equal(score.Time) && set.Vitals[slices.Index(vitalCodes[:], part.Parameter)].Text == ""
	})
}

// A field takes one variable's value.
type field struct {
	Code, Label, Unit, Value string
	Choices                  []string // if any, the only values
	Prose                    bool     // free text, and not a number
}

func (s *Site) newField(code string) field {
	f := field{Code: code, Label: s.hospital.Catalogue.Label(code)}
	if v := s.hospital.Catalogue.Find(code); v != nil {
		f.Unit, f.Choices = v.Unit, slices.Sorted(maps.Keys(v.Words))
	}
	if code == "consciousness" {
		f.Choices = []string{"A", "C", "V", "P", "U"}
	}
	return f
}

// event returns the field's value as an observation, or false if it is empty.
func (f field) event() (clinical.Event, bool) {
	text := strings.TrimSpace(f.Value)
	if whole, decimals, _ := strings.Cut(text, ","); len(decimals) == 1 || len(decimals) == 2 {
		text = whole + "." + decimals // some keypads have only a comma; "1,200" stays ambiguous, and is refused
	}
	return clinical.Event{Kind: clinical.Observation, Code: f.Code, Unit: f.Unit, Value: clinical.ParseValue(text)}, text != ""
}

type observationPage struct {
	banner
	Set     time.Time // the set being corrected; zero for a new one
	Time    string    // as typed
	Fields  []field
	Problem string

	recorded []clinical.Event // the readings of Set
}

func (p observationPage) view(status int) view {
	return view{template: "observations", title: "Observations", section: "/board", data: p, status: status}
}

// openObservations prepares the form for a new set or, given a set's time, for correcting it.
func (s *Site) openObservations(r *http.Request) (observationPage, error) {
	v, err := s.gateway.Stays.Get(r.Context(), r.PathValue("stay"), time.Time{})
	if err != nil {
		return observationPage{}, err
	}
	p := observationPage{banner: newBanner(&v.Summary)}
	p.Set, err = s.formTime(r, "set")
	if err != nil {
		return p, err
	}
	for _, code := range append(vitalCodes[:], "diastolic_bp", "oxygen_flow", "fio2", "gcs") {
		f := s.newField(code)
		if was, ok := v.Chart.Observed(code).Latest(p.Set); ok && was.Time.Equal(p.Set) {
			f.Value = was.Value.String()
			p.recorded = append(p.recorded, clinical.Event{Time: was.Time, Kind: clinical.Observation, Code: code, Value: was.Value, Unit: was.Unit})
		}
		p.Fields = append(p.Fields, f)
	}
	return p, nil
}

func (s *Site) observationForm(r *http.Request) (view, error) {
	p, err := s.openObservations(r)
	return p.view(http.StatusOK), err
}

// observe saves the form. If that fails, it shows the form again as it was typed.
func (s *Site) observe(r *http.Request) (view, error) {
	p, err := s.openObservations(r)
	if err != nil {
		return view{}, err
	}
	p.Time = r.PostFormValue("time")
	for i, f := range p.Fields {
		p.Fields[i].Value = r.PostFormValue(f.Code)
	}
	taken, err := s.formTime(r, "time")
	events := p.changes(cmp.Or(p.Set, taken, s.hospital.Now()))
	switch {
	case err != nil:
	case len(events) == 0:
		err = invalid("there is nothing new to save")
	default:
		err = s.gateway.Charting.Observe(r.Context(), p.Stay, events)
	}
	if err != nil {
		p.Problem = err.Error()
		return p.view(gateway.Status(err)), nil
	}
	return view{redirect: p.Path}, nil
}

// changes returns the events that turn what is recorded into what is typed.
func (p observationPage) changes(at time.Time) (events []clinical.Event) {
	unwanted := slices.Clone(p.recorded)
	for _, f := range p.Fields {
		e, filled := f.event()
		same := slices.IndexFunc(unwanted, func(was clinical.Event) bool { return was.Code == e.Code && was.Value == e.Value })
		if same >= 0 {
			unwanted = slices.Delete(unwanted, same, same+1)
		} else if filled {
			e.Time = at
			events = append(events, e)
		}
	}
	for _, was := range unwanted {
		was.Retracted = true
		events = append(events, was)
	}
	return events
}
