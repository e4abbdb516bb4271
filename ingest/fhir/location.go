package fhir

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/wardcast/wardcast/clinical"
)

// visit is a patient's time in one place.
type visit struct {
	clinical.Event      // the transfer there
	dated          bool // its start was given
	over           bool // the patient has left, at end if that is known
	end            time.Time
}

// visits returns the places that an Encounter lists, in the order of their start.
func (r *reader) visits(res *resource, base clinical.Event) (visits []visit, err error) {
	for _, stop := range res.Location {
		if stop.Status == "planned" || stop.Status == "reserved" {
			continue
		}
		v := visit{Event: base, dated: stop.Period.Start != ""}
		if v.Time, err = r.time(cmp.Or(stop.Period.Start, res.Period.Start)); err != nil {
			return nil, err
		}
		v.end, _ = r.time(stop.Period.End)
		if r.IsFuture(v.end) { // it is only planned
			v.end = time.Time{}
		}
		v.over = stop.Status == "completed" || !v.end.IsZero()
		if n := len(visits) - 1; n >= 0 && visits[n].Time.Equal(v.Time) && visits[n].over == v.over { // ward, room and bed, listed apart
			v.Event, visits = visits[n].Event, visits[:n]
		}
		v.Kind = clinical.Transfer
		r.place(&v.Event, res, stop.Location, stop.PhysicalType.code())
		visits = append(visits, v)
	}
	// Of two places that start together, the one that is over came first.
	for i := range visits {
		present := &visits[i]
		for _, past := range visits {
			together := present.Time.Equal(past.Time) || !present.dated && present.Time.After(past.Time)
			if together && !present.over && past.Ward != present.Ward && past.end.After(present.Time) {
				present.Time = past.end
			}
		}
	}
	slices.SortStableFunc(visits, func(a, b visit) int {
		switch {
		case !a.Time.Equal(b.Time) || a.over == b.over:
			return a.Time.Compare(b.Time)
		case a.over:
			return -1
		}
		return 1
	})
	return visits, nil
}

// departure returns the event by which a patient leaves the last place that an Encounter
// lists, while their stay goes on. Without one they would stay there, perhaps in intensive care.
func (r *reader) departure(res *resource, visits []visit, isPart bool) (e clinical.Event, ok bool) {
	if len(visits) == 0 {
		return e, false
	}
	last := visits[len(visits)-1]
	end, _ := r.time(res.Period.End)
	ended := res.Status == "finished" || res.Status == "unknown" && !end.IsZero()
	switch {
	case isPart && (ended || last.over):
		last.end = cmp.Or(last.end, end)
		parent, _ := r.lookUp(r.resolve(res.PartOf.first(), "Encounter"))
		if !parent.end.IsZero() && !last.end.Before(parent.end) {
			return e, false
		}
	case !last.over, ended && (last.end.IsZero() || !last.end.Before(end)):
		return e, false
	case last.Level != clinical.ICU && !slices.ContainsFunc(visits, func(v visit) bool { return !v.over }):
		return e, false // no other place is known
	}
	e = last.Event
	e.Value, e.Level, e.Bed = clinical.Left, "", ""
	e.Time = last.end
	if !e.Time.After(last.Time) { // when is not known, and until then the patient would not be paged for
		e.Time = last.Time.Add(time.Second)
	}
	return e, e.Ward != ""
}

// moves returns the admission, if there is to be one, and then the transfers.
func (r *reader) moves(res *resource, base clinical.Event, admit bool) (moves []clinical.Event, err error) {
	visits, err := r.visits(res, base)
	if err != nil {
		return nil, err
	}
	for i, v := range visits {
		if i+1 == len(visits) || !visits[i+1].Time.Equal(v.Time) {
			moves = append(moves, v.Event)
		}
	}
	if admit {
		start, err := r.time(res.Period.Start)
		if res.Period.Start == "" && len(moves) > 0 {
			start = moves[0].Time
		} else if err != nil {
			return nil, err
		}
		for len(moves) > 1 && !moves[1].Time.After(start) {
			moves = moves[1:]
		}
		if len(moves) == 0 {
			moves = append(moves, base)
		}
		moves[0].Kind, moves[0].Time = clinical.Admit, start
	}
	if e, ok := r.departure(res, visits, !admit); ok {
		moves = append(moves, e)
	}
	for n := range moves {
		if moves[n].Kind == clinical.Admit {
			moves[n].ID += "/admit"
		} else {
			moves[n].ID += "/move/" + strconv.Itoa(n)
		}
	}
	return moves, nil
}

// place sets an event's ward, level and bed from a location and those that it is part of.
func (r *reader) place(e *clinical.Event, res *resource, ref reference, form string) {
	key := r.keyOf(ref, "Location")
	location, _ := r.lookUp(key)
	named := idOf(key)
	if strings.HasPrefix(key, "Location?") {
		_, named, _ = strings.Cut(key, "|")
	}
	if inner, ok := contained(res, ref); ok {
		location = r.noteLocation(inner)
	}
	location.name, location.form = cmp.Or(location.name, ref.Display, named), cmp.Or(form, location.form)
	for range MaxDepth {
		if location.form != "bd" && location.form != "ro" {
			break
		}
		if e.Bed == "" || location.form == "bd" {
			e.Bed = location.name
		}
		key = location.parent
		location, _ = r.lookUp(key)
		location.name = cmp.Or(location.name, idOf(key))
	}
	if location.name != "" {
		e.Ward, e.Level = location.name, r.Sender.Level(location.name)
		if location.intensive {
			e.Level = clinical.ICU
		}
	}
}

func (r *reader) noteLocation(res *resource) note {
	location := note{parent: r.resolve(res.PartOf.first(), "Location"), form: res.PhysicalType.code()}
	var kinds []concept
	_, _ = json.Unmarshal(res.Name, &location.name, lenient), json.Unmarshal(res.Kinds, &kinds, lenient) // both may be absent
	location.intensive = slices.ContainsFunc(kinds, func(kind concept) bool {
		return slices.Contains([]string{"ICU", "PEDICU", "PEDNICU", "CCU"}, kind.code())
	})
	return location
}
