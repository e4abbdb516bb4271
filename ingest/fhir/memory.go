package fhir

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest/feed"
)

// note is what matters of a resource to those that refer to it.
type note struct {
	name   string // of a patient, location or medication
	parent string // the encounter or location that this one is part of

	// Patient
	patient    string // the id in events
	sex, birth string
	died       time.Time
	admissions []clinical.Event // that still lack the person's name, age and sex

	// Encounter
	notStay bool
	moves   int
	ended   bool
	end     time.Time
	onLeave bool

	// Location
	form      string // such as wa, ro or bd: ward, room or bed
	intensive bool

	// The names of a Medication or Specimen. For a Patient, codes are the keys of its
	// identifiers, and for a ServiceRequest the IDs of its results.
	codes, labels []string
}

// storedNote is the part of a note that outlasts the process.
type storedNote struct {
	Version    int              `json:"v"`
	Name       string           `json:"name,omitempty"`
	Parent     string           `json:"parent,omitempty"`
	Form       string           `json:"form,omitempty"`
	Intensive  bool             `json:"intensive,omitzero"`
	Codes      []string         `json:"codes,omitempty"`
	Labels     []string         `json:"labels,omitempty"`
	Patient    string           `json:"patient,omitempty"`
	Sex        string           `json:"sex,omitempty"`
	Birth      string           `json:"birth,omitempty"`
	Died       time.Time        `json:"died,omitzero"`
	Admissions []clinical.Event `json:"admissions,omitempty"`
	OnLeave    bool             `json:"on_leave,omitzero"`
}

// isStored reports whether lookUp may find a note in the store.
func isStored(key string) bool {
	return strings.HasPrefix(key, "Location") || strings.HasPrefix(key, "Medication") || strings.HasPrefix(key, "Patient")
}

// toStore returns what is stored of a note. Its Version is 0 if that is nothing.
func toStore(key string, n note) storedNote {
	if n.onLeave {
		return storedNote{Version: 1, OnLeave: true}
	} else if !isStored(key) {
		return storedNote{}
	}
	s := storedNote{
		Version: 1, Name: n.name, Parent: n.parent, Form: n.form, Intensive: n.intensive, Codes: n.codes, Labels: n.labels,
		Patient: n.patient, Sex: n.sex, Birth: n.birth, Died: n.died,
	}
	if n.patient == "" { // they still wait for their Patient
		s.Admissions = n.admissions
	}
	return s
}

// recall returns the note on a resource, if it is in memory.
func (r *reader) recall(key string) (note, bool) {
	held, _ := r.Site.Notes.Get(key)
	n, ok := held.(note)
	return n, ok
}

// lookUp returns the note on a resource, from memory or else, for the types that are kept there, from the store.
func (r *reader) lookUp(key string) (note, bool) {
	if isStored(key) {
		return r.lookUpStored(key)
	}
	return r.recall(key)
}

func (r *reader) lookUpStored(key string) (note, bool) {
	if n, ok := r.recall(key); ok {
		return n, true
	}
	var s storedNote
	found, err := r.Site.Load(context.Background(), key, &s)
	r.checkStore(err)
	if !found || err != nil {
		return note{}, false
	}
	n := note{
		name: s.Name, parent: s.Parent, form: s.Form, intensive: s.Intensive, codes: s.Codes, labels: s.Labels,
		patient: s.Patient, sex: s.Sex, birth: s.Birth, died: s.Died, admissions: s.Admissions, onLeave: s.OnLeave,
	}
	r.Site.Notes.Put(key, n)
	return n, true
}

// remember keeps the note on a resource, and stores what has changed.
func (r *reader) remember(key string, n note) {
	old, held := r.recall(key)
	s, was := toStore(key, n), toStore(key, old)
	if r.Site.Store != nil && (s.Version != 0 && !held || !reflect.DeepEqual(s, was)) {
		if err := r.store(key, s); err != nil {
			r.checkStore(err)
			return
		}
	}
	r.Site.Notes.Put(key, n)
}

func (r *reader) store(key string, s storedNote) error {
	ctx, cancel := context.WithTimeout(context.Background(), feed.StoreTimeout)
	defer cancel()
	if s.Version == 0 {
		return r.Site.Store.Delete(ctx, feed.StoreKey(key))
	}
	if strings.HasPrefix(key, "Patient/") {
		if id, _ := r.ID(cmp.Or(s.Patient, idOf(key))); id != idOf(key) { // so that Forget can find it
			if err := r.Site.Store.Put(ctx, feed.StoreKey("Number/"+id), []byte(feed.StoreKey(key))); err != nil {
				return err
			}
		}
	}
	return r.Site.Save(ctx, key, s)
}

func (r *reader) checkStore(err error) {
	if err != nil {
		r.Unreadable("", fmt.Errorf("the service could not reach its list of FHIR resources (%w): send or replay this again", err))
	}
}

// Forget drops what the site remembers of a patient, from memory and from its store.
func Forget(ctx context.Context, site *feed.Site, patient string) error {
	names, err := forgetStored(ctx, site, patient)
	names = append(names, patient)
	site.Notes.DeleteFunc(func(key string, held any) bool {
		n, _ := held.(note)
		return slices.ContainsFunc(names, func(name string) bool { return name != "" && (n.patient == name || key == "Patient/"+name) })
	})
	return err
}

// forgetStored deletes a patient's notes from the store, and returns the ids that they held, which have no prefix.
func forgetStored(ctx context.Context, site *feed.Site, patient string) (ids []string, err error) {
	if site.Store == nil {
		return nil, nil
	}
	number := feed.StoreKey("Number/" + patient)
	pointed, err := site.Store.Get(ctx, number)
	if err != nil {
		return nil, err
	}
	keys := []string{feed.StoreKey("Patient/" + patient)}
	if pointed != nil {
		keys = append(keys, string(pointed))
	}
	var doomed []string
	for _, key := range keys {
		data, err := site.Store.Get(ctx, key)
		if err != nil {
			return ids, err
		}
		var s storedNote
		if data == nil || json.Unmarshal(data, &s) == nil && s.Patient != "" && s.Patient != patient && key != string(pointed) {
			continue // none, or another patient whose resource has this id
		}
		for _, alias := range s.Codes {
			doomed = append(doomed, feed.StoreKey(alias))
		}
		ids, doomed = append(ids, s.Patient), append(doomed, key)
	}
	if pointed != nil {
		doomed = append(doomed, number)
	}
	for _, key := range doomed {
		if err := site.Store.Delete(ctx, key); err != nil {
			return ids, err
		}
	}
	return ids, nil
}
