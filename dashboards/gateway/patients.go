package gateway

import (
	"context"
	"errors"

	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/store"
)

// Patients exports and erases all that is held about a person.
type Patients struct {
	audit    *Audit
	reader   *ingest.Reader
	eraser   eraser
	progress progress
	store    interface {
		Export(ctx context.Context, patient string) (store.Batch, error)
	}
}

type eraser interface {
	// Erase returns once the patient has gone from the store too.
	Erase(ctx context.Context, patient string) error
	// Holds reports whether the workers have a record of the patient, which may outlast the store's.
	Holds(ctx context.Context, patient string) (bool, error)
}

// Export returns all that is stored about a patient, under any of their ids.
func (p *Patients) Export(ctx context.Context, patient string) (store.Batch, error) {
	if err := p.audit.Need(ctx, access.Administer); err != nil {
		return store.Batch{}, err
	}
	all, err := p.export(ctx, patient)
	return all, p.audit.changed(ctx, store.Access{Action: "export patient", Patient: patient}, err)
}

// export waits for the store however long that takes, since it must miss nothing.
func (p *Patients) export(ctx context.Context, patient string) (store.Batch, error) {
	if err := p.progress.awaitStore(ctx); err != nil {
		return store.Batch{}, err
	}
	return p.store.Export(ctx, patient)
}

// Erase deletes all about a patient but the audit trail, and returns once that is done.
func (p *Patients) Erase(ctx context.Context, patient string) error {
	if err := p.audit.Need(ctx, access.Administer); err != nil {
		return err
	}
	return p.audit.changed(ctx, store.Access{Action: "erase patient", Patient: patient}, p.erase(ctx, patient))
}

func (p *Patients) erase(ctx context.Context, patient string) error {
	all, err := p.export(ctx, patient) // so that a mistyped id is not reported as erased
	if errors.Is(err, store.ErrNotFound) {
		if held, failed := p.eraser.Holds(ctx, patient); held || failed != nil {
			err = failed
		}
	}
	if err != nil {
		return err
	}
	ids := map[string]bool{patient: true}
	for _, e := range all.Events {
		ids[e.Patient] = true
	}
	for id := range ids {
		if err := p.reader.Forget(ctx, id); err != nil {
			return err
		}
	}
	return p.eraser.Erase(ctx, patient)
}
