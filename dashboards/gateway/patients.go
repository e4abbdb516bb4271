package gateway

import (
	"context"

	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/store"
)

// Export returns all that is stored about a patient, under any of their ids.
func (d *Desk) Export(ctx context.Context, patient string) (store.Batch, error) {
	if err := d.Need(ctx, access.Administer); err != nil {
		return store.Batch{}, err
	}
	all, err := d.export(ctx, patient)
	return all, d.changed(ctx, store.Access{Action: "export patient", Patient: patient}, err)
}

// export waits for the store however long that takes, since it must miss nothing.
func (d *Desk) export(ctx context.Context, patient string) (store.Batch, error) {
	if err := d.Wait(ctx, true); err != nil {
		return store.Batch{}, err
	}
	return d.Store.Export(ctx, patient)
}

// Erase deletes all about a patient but the audit trail, and returns once that is done.
func (d *Desk) Erase(ctx context.Context, patient string) error {
	if err := d.Need(ctx, access.Administer); err != nil {
		return err
	}
	return d.changed(ctx, store.Access{Action: "erase patient", Patient: patient}, d.erase(ctx, patient))
}

func (d *Desk) erase(ctx context.Context, patient string) error {
	all, err := d.export(ctx, patient) // so that a mistyped id is not reported as erased
	if err != nil {
		return err
	}
	ids := map[string]bool{patient: true}
	for _, e := range all.Events {
		ids[e.Patient] = true
	}
	for id := range ids {
		if err := d.Reader.Forget(ctx, id); err != nil {
			return err
		}
	}
	return d.Backend.Erase(ctx, patient)
}
