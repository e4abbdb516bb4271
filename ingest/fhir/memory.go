package fhir

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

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

	// Location
	form      string // such as wa, ro or bd: ward, room or bed
	intensive bool

	// Medication
	codes, labels []string
}

// storedNote is the part of a note without which an event would land in the wrong
// ward, drug or record. A person's name, sex and birth are never stored.
type storedNote struct {
	Version   int      `json:"v"`
	Name      string   `json:"name,omitempty"`
	Parent    string   `json:"parent,omitempty"`
	Form      string   `json:"form,omitempty"`
	Intensive bool     `json:"intensive,omitzero"`
	Codes     []string `json:"codes,omitempty"`
	Labels    []string `json:"labels,omitempty"`
	Patient   string   `json:"patient,omitempty"`
}

// toStore returns what is stored of a note. Its Version is 0 if that is nothing.
func toStore(key string, n note) storedNote {
	switch {
	case strings.HasPrefix(key, "Location"), strings.HasPrefix(key, "Medication"):
		return storedNote{1, n.name, n.parent, n.form, n.intensive, n.codes, n.labels, ""}
	case strings.HasPrefix(key, "Patient/") && n.patient != "" && n.patient != idOf(key):
		return storedNote{Version: 1, Patient: n.patient}
	}
	return storedNote{}
}

// recall returns the note on a resource, if it is in memory.
func (r *reader) recall(key string) (note, bool) {
	held, _ := r.Site.Resources.Get(key)
	n, ok := held.(note)
	return n, ok
}

// lookUp returns the note on a resource, from memory or else from the store.
func (r *reader) lookUp(key string) (note, bool) {
	n, ok := r.recall(key)
	mayBeStored := strings.HasPrefix(key, "Location") || strings.HasPrefix(key, "Medication") ||
		strings.HasPrefix(key, "Patient/") && r.Sender.Authority != ""
	if ok || r.Site.Store == nil || !mayBeStored {
		return n, ok
	}
	ctx, cancel := context.WithTimeout(context.Background(), feed.StoreTimeout)
	defer cancel()
	var s storedNote
	data, err := r.Site.Store.Get(ctx, feed.StoreKey(key))
	if err == nil && data != nil {
		err = json.Unmarshal(data, &s)
	}
	r.checkStore(err)
	if s.Version == 0 {
		return n, false
	}
	n = note{name: s.Name, parent: s.Parent, form: s.Form, intensive: s.Intensive, codes: s.Codes, labels: s.Labels, patient: s.Patient}
	r.Site.Resources.Put(key, n)
	return n, true
}

// remember keeps the note on a resource, and stores what has changed.
func (r *reader) remember(key string, n note) {
	old, held := r.recall(key)
	s := toStore(key, n)
	if r.Site.Store != nil && s.Version != 0 && (!held || !reflect.DeepEqual(s, toStore(key, old))) {
		ctx, cancel := context.WithTimeout(context.Background(), feed.StoreTimeout)
		defer cancel()
		data, err := json.Marshal(s, lenient)
		if err == nil && s.Patient != "" { // so that Forget can find it
			err = r.Site.Store.Put(ctx, feed.StoreKey("Number/"+s.Patient), []byte(feed.StoreKey(key)))
		}
		if err == nil {
			err = r.Site.Store.Put(ctx, feed.StoreKey(key), data)
		}
		r.checkStore(err)
		if err != nil {
			return
		}
	}
	r.Site.Resources.Put(key, n)
}

func (r *reader) checkStore(err error) {
	if err != nil {
		r.Unreadable("", fmt.Errorf("the service could not reach its list of FHIR resources (%w): send or replay this again", err))
	}
}

// Forget drops what the site remembers of a patient, from memory and from its store.
func Forget(ctx context.Context, site *feed.Site, patient string) error {
	site.Resources.DeleteFunc(func(key string, held any) bool { return held.(note).patient == patient || key == "Patient/"+patient })
	if site.Store == nil {
		return nil
	}
	number := feed.StoreKey("Number/" + patient)
	key, err := site.Store.Get(ctx, number)
	if key == nil {
		return err
	}
	if err := site.Store.Delete(ctx, string(key)); err != nil {
		return err
	}
	return site.Store.Delete(ctx, number)
}
