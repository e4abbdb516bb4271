package pages

import (
	"context"
	"net/http"
	"slices"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/monitor"
)

// placeFields are the ward, bed and level of a form.
type placeFields struct {
	Form  entryForm
	First clinical.Place
	Wards []string // to suggest
}

func (s *Site) newPlaceFields(ctx context.Context, form entryForm, first clinical.Place) placeFields {
	names := slices.DeleteFunc(slices.Clone(access.From(ctx).Wards), func(name string) bool { return name == access.EveryWard })
	wards, _ := s.gateway.Wards.List(ctx) // the form works without suggestions
	for _, ward := range wards {
		names = append(names, ward.Name)
	}
	return placeFields{form, first, slices.Compact(slices.Sorted(slices.Values(names)))}
}

func typedPlace(r *http.Request) clinical.Place {
	return clinical.Place{Ward: typedText(r, "ward"), Bed: typedText(r, "bed"), Level: clinical.Level(r.PostFormValue("level"))}
}

func (s *Site) admissionForm(r *http.Request, failure error) (view, error) {
	if err := s.gateway.Audit.Need(r.Context(), access.TendPatients); err != nil {
		return view{}, err
	}
	place := s.newPlaceFields(r.Context(), newEntryForm(r, "", "", "", failure), clinical.Place{Ward: r.URL.Query().Get("ward")})
	return view{template: "admit", title: "Admit a patient", section: "/board", data: place}, nil
}

func (s *Site) admit(r *http.Request) (string, error) {
	at, err := s.formTime(r, "time")
	if err != nil {
		return "", err
	}
	stay, err := s.gateway.Admissions.Admit(r.Context(), entryOf(r), gateway.Admission{
		Patient: typedText(r, "number"), Stay: typedText(r, "visit"), Name: typedText(r, "name"), Place: typedPlace(r), Time: at,
		Age: parseTyped(typedText(r, "age")), Sex: clinical.Word(r.PostFormValue("sex")),
	})
	return stayPath(stay), err
}

type placePage struct {
	banner
	Move                                placeFields
	Discharge, Undo, Renumber, Reassign entryForm
	Moves                               []clinical.Move
	Last                                *clinical.Event   // the entry that Undo withdraws
	ByHand                              bool              // the stay's numbers can be changed
	SameBed                             []monitor.Summary // other stays, one of which may be this patient as the feed has them
}

func (s *Site) placeForms(r *http.Request, failure error) (view, error) {
	v, err := s.presentStay(r)
	if err != nil {
		return view{}, err
	}
	form := func(do string) entryForm { return newEntryForm(r, do, v.Patient, gateway.PlaceSeen(v), failure) }
	p := placePage{
		banner: newBanner(&v.Summary), Move: s.newPlaceFields(r.Context(), form("move"), v.Place), Moves: v.Chart.Moves(),
		Discharge: form("discharge"), Undo: form("undo"), Renumber: form("renumber"), Reassign: form("reassign"),
	}
	if moves := gateway.MovesByHand(v); moves != nil {
		p.Last = &moves[len(moves)-1]
	}
	_, p.ByHand = gateway.AdmissionByHand(v)
	p.SameBed = s.sameBed(r.Context(), v)
	return view{template: "place", title: "Move or discharge", section: "/board", data: p}, nil
}

// sameBed returns the numbered stays in the bed of one that was admitted by hand and has no visit number yet.
func (s *Site) sameBed(ctx context.Context, v *monitor.View) []monitor.Summary {
	if !v.Open || v.Bed == "" || !clinical.IsProvisional(v.Stay) {
		return nil
	}
	stays, _ := s.gateway.Wards.Stays(ctx, v.Ward) // the page works without them
	return slices.DeleteFunc(stays, func(other monitor.Summary) bool { return other.Bed != v.Bed || clinical.IsProvisional(other.Stay) })
}

// savePlace leads back to the board that the patient was on, since they may no longer be the person's to see.
func (s *Site) savePlace(r *http.Request) (string, error) {
	at, err := s.formTime(r, "time")
	if err != nil {
		return "", err
	}
	ctx, entry, seen, admissions := r.Context(), entryOf(r), r.PostFormValue("seen"), s.gateway.Admissions
	next := "/board?" + query("ward", r.URL.Query().Get("from"))
	switch r.PostFormValue("do") {
	case "move":
		return next, admissions.Move(ctx, entry, seen, typedPlace(r), at)
	case "discharge":
		return stayPath(entry.Stay), admissions.Discharge(ctx, entry, seen, clinical.Outcome(r.PostFormValue("outcome")), at)
	case "undo":
		return next, admissions.Undo(ctx, entry, r.PostFormValue("move"))
	case "renumber":
		return next, admissions.Renumber(ctx, entry, typedText(r, "visit"))
	case "reassign":
		return next, admissions.Reassign(ctx, entry, typedText(r, "number"))
	}
	return "", errNoSuchForm
}
