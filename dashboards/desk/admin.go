package desk

import (
	"context"
	"io"

	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/store"
)

// LoadModel reads a model file and puts it in force. Stays and alerts carry on.
func (d *Desk) LoadModel(ctx context.Context, file io.Reader) error {
	if err := d.Need(ctx, access.Administer); err != nil {
		return err
	}
	model, err := forecast.Load(file)
	if err != nil {
		return invalid("%w", err)
	}
	return d.changed(ctx, store.Access{Action: "load model", Detail: model.ID()}, d.Backend.LoadModel(ctx, model))
}

// RollBack returns to the model that was in force before the present one.
func (d *Desk) RollBack(ctx context.Context) error {
	if err := d.Need(ctx, access.Administer); err != nil {
		return err
	}
	entry := store.Access{Action: "roll back model", Detail: "from " + d.Backend.Settings().ModelID}
	return d.changed(ctx, entry, d.Backend.RollBack(ctx))
}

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

// Wait returns once the forecasts and alerts of all that was submitted can be read, and if asked, once they are stored.
func (d *Desk) Wait(ctx context.Context, stored bool) error {
	if err := d.Backend.Settle(ctx); err != nil || !stored {
		return err
	}
	return d.Backend.Stored(ctx)
}
