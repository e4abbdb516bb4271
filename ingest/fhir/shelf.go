package fhir

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/wardcast/wardcast/ingest/feed"
)

// shelved is the part of a note without which an event would land in the wrong
// ward, drug or record. A person's name, sex and birth are never shelved.
type shelved struct {
	Version   int      `json:"v"`
	Name      string   `json:"name,omitempty"`
	Parent    string   `json:"parent,omitempty"`
	Form      string   `json:"form,omitempty"`
	Intensive bool     `json:"intensive,omitzero"`
	Codes     []string `json:"codes,omitempty"`
	Labels    []string `json:"labels,omitempty"`
	Patient   string   `json:"patient,omitempty"`
}

// lasting returns what is shelved of a note. Its Version is 0 if that is nothing.
func lasting(key string, n note) shelved {
	switch {
	case strings.HasPrefix(key, "Location"), strings.HasPrefix(key, "Medication"):
		return shelved{1, n.name, n.parent, n.form, n.intensive, n.codes, n.labels, ""}
	case strings.HasPrefix(key, "Patient/") && n.patient != "" && n.patient != idOf(key):
		return shelved{Version: 1, Patient: n.patient}
	}
	return shelved{}
}

// lookUp returns the note on a resource, from memory or else from the shelf.
func (r *reader) lookUp(key string) (note, bool) {
	n, ok := r.known.get(key)
	mayBeShelved := strings.HasPrefix(key, "Location") || strings.HasPrefix(key, "Medication") ||
		strings.HasPrefix(key, "Patient/") && r.Sender.Authority != ""
	if ok || r.known.Shelf == nil || !mayBeShelved {
		return n, ok
	}
	ctx, cancel := context.WithTimeout(context.Background(), feed.ShelfPatience)
	defer cancel()
	var s shelved
	data, err := r.known.Shelf.Get(ctx, feed.ShelfKey(key))
	if err == nil && data != nil {
		err = json.Unmarshal(data, &s)
	}
	if r.checkShelf(err); s.Version == 0 {
		return n, false
	}
	n = note{name: s.Name, parent: s.Parent, form: s.Form, intensive: s.Intensive, codes: s.Codes, labels: s.Labels, patient: s.Patient}
	r.known.put(key, n)
	return n, true
}

// remember keeps the note on a resource, and shelves what has changed.
func (r *reader) remember(key string, n note) {
	old, held := r.known.get(key)
	s := lasting(key, n)
	if r.known.Shelf != nil && s.Version != 0 && (!held || !reflect.DeepEqual(s, lasting(key, old))) {
		ctx, cancel := context.WithTimeout(context.Background(), feed.ShelfPatience)
		defer cancel()
		data, err := json.Marshal(s, lenient)
		if err == nil && s.Patient != "" { // so that Forget can find it
			err = r.known.Shelf.Put(ctx, feed.ShelfKey("Number/"+s.Patient), []byte(feed.ShelfKey(key)))
		}
		if err == nil {
			err = r.known.Shelf.Put(ctx, feed.ShelfKey(key), data)
		}
		if r.checkShelf(err); err != nil {
			return
		}
	}
	r.known.put(key, n)
}

func (r *reader) checkShelf(err error) {
	if err != nil {
		r.Unreadable("", fmt.Errorf("the service could not reach its list of FHIR resources (%w): send or replay this again", err))
	}
}

func (d *Directory) unshelve(ctx context.Context, patient string) error {
	if d.Shelf == nil {
		return nil
	}
	number := feed.ShelfKey("Number/" + patient)
	key, err := d.Shelf.Get(ctx, number)
	if key == nil {
		return err
	}
	if err := d.Shelf.Delete(ctx, string(key)); err != nil {
		return err
	}
	return d.Shelf.Delete(ctx, number)
}
