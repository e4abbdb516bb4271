package desk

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
	_, err := d.export(ctx, patient) // so that a mistyped id is not reported as erased
	if err == nil {
		err = d.Backend.Erase(ctx, patient)
	}
	if err == nil {
		err = d.Wait(ctx, true)
	}
	return d.changed(ctx, store.Access{Action: "erase patient", Patient: patient}, err)
}
