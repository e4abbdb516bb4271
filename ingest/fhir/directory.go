package fhir

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest/feed"
)

// MaxDirectory is how many resources a Directory is sure to remember. It keeps those used last.
const MaxDirectory = 500_000

// Directory remembers what later resources may refer to: patients, encounters,
// locations and medications. The zero value is ready, and safe for concurrent use.
type Directory struct {
	Shelf feed.Shelf // may be nil

	mu            sync.Mutex
	recent, older map[string]note // by "Type/id"
}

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

func (d *Directory) get(key string) (note, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	n, ok := d.recent[key]
	if !ok {
		if n, ok = d.older[key]; ok {
			d.set(key, n)
		}
	}
	return n, ok
}

func (d *Directory) put(key string, n note) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.set(key, n)
}

func (d *Directory) set(key string, n note) {
	if d.recent == nil || len(d.recent) >= MaxDirectory {
		d.recent, d.older = map[string]note{}, d.recent
	}
	d.recent[key] = n
}

// Forget drops what is known of a patient.
func (d *Directory) Forget(ctx context.Context, patient string) error {
	d.mu.Lock()
	for _, notes := range []map[string]note{d.recent, d.older} {
		maps.DeleteFunc(notes, func(key string, n note) bool { return n.patient == patient || key == "Patient/"+patient })
	}
	d.mu.Unlock()
	return d.unshelve(ctx, patient)
}
