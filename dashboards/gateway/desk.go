package gateway

import (
	"context"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/alerts/oversight"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/planning"
	"github.com/wardcast/wardcast/store"
	"github.com/wardcast/wardcast/triage"
)

// Desk is safe for concurrent use once its fields are set. What is read
// straight from those fields is neither checked nor audited.
type Desk struct {
	Backend Backend
	Store   Store
	Planner Planner
	// Reader reads posted events, and its Catalogue, which must be set, checks those entered by hand.
	Reader *ingest.Reader
	// TriageModels are those that are loaded, by name.
	TriageModels map[string]*triage.Model

	Capacity  planning.Capacity
	Zone      *time.Location // the hospital's
	Simulated bool           // the patients are not real

	views  recentViews
	scored keptScorecard
}

// Backend is the running service. Its queries see every write that has settled.
type Backend interface {
	Now() time.Time
	Settings() monitor.Settings
	Ready(context.Context) error
	Status(context.Context) (monitor.Status, error)

	// Submit returns once the input is durable, Settle once what was submitted
	// shows in queries, and Stored once what has settled is in the Store.
	Submit(context.Context, []clinical.Event, []clinical.Rejection) error
	Settle(context.Context) error
	Stored(context.Context) error

	// Census returns the open stays of a ward, or of every ward if that is empty.
	Census(ctx context.Context, ward string) ([]monitor.Summary, error)
	// Readings returns the latest readings of every open stay.
	Readings(context.Context) ([]oversight.Stay, error)
	// Stay returns a view that may still be packed, or monitor.ErrNotFound.
	Stay(ctx context.Context, id string) (*monitor.View, error)
	// Changes yields the wards that change, until the context ends.
	Changes(context.Context) <-chan string

	// Alerts returns those that are not resolved.
	Alerts(context.Context) ([]alerts.Alert, error)
	// Alert returns alerts.ErrUnknown for one that only the Store remembers.
	Alert(ctx context.Context, id string) (alerts.Alert, error)
	Act(context.Context, alerts.Action) (alerts.Alert, error)
	Report(context.Context, alerts.Condition) error
	// Redeliver tries a failed delivery once more, and Note sends rows to the Store.
	Redeliver(context.Context, deliver.Delivery, alerts.Notice) deliver.Delivery
	Note(context.Context, store.Batch) error

	LoadModel(context.Context, *forecast.Model) error
	RollBack(context.Context) error
	Audit(context.Context, store.Access) error
	// Erase returns once the patient has gone from the Store too.
	Erase(ctx context.Context, patient string) error
}

// Store is the part of [store.Store] that is read here. It lags behind the Backend, and may be down.
type Store interface {
	Record(ctx context.Context, stay string, knownAt time.Time) (*clinical.Record, error)
	Events(ctx context.Context, patient string, knownAt time.Time) ([]clinical.Event, error)
	Forecasts(ctx context.Context, every time.Duration, stays ...string) ([]forecast.Forecast, error)
	Ended(ctx context.Context, since time.Time, every time.Duration, limit int) ([]store.Ended, error)
	Alerts(context.Context, store.AlertFilter) ([]alerts.Alert, string, error)
	History(ctx context.Context, alert string) ([]alerts.Notice, error)
	Deliveries(context.Context, store.DeliveryFilter) ([]deliver.Delivery, string, error)
	Rejections(context.Context, store.RejectionFilter) ([]clinical.Rejection, string, error)
	Tallies(context.Context, clinical.Cause) ([]store.Tally, error)
	Occupancy(ctx context.Context, ward string, level clinical.Level, since, until time.Time) ([]planning.Row, error)
	Audit(context.Context, store.AuditFilter) ([]store.Access, string, error)
	Export(ctx context.Context, patient string) (store.Batch, error)
}

// Planner forecasts the use of beds and drugs.
type Planner interface {
	Forecast(context.Context, planning.Query) (*planning.Result, error)
}

// Now returns the service's clock.
func (d *Desk) Now() time.Time { return d.Backend.Now() }

// Model returns the model in force, or nil.
func (d *Desk) Model() *forecast.Model { return d.Backend.Settings().InForce().Loaded }

// Catalogue returns the site's variables.
func (d *Desk) Catalogue() *clinical.Catalogue { return d.Reader.Catalogue }

// Wait returns once the forecasts and alerts of all that was submitted can be read, and if asked, once they are stored.
func (d *Desk) Wait(ctx context.Context, stored bool) error {
	if err := d.Backend.Settle(ctx); err != nil || !stored {
		return err
	}
	return d.Backend.Stored(ctx)
}

// storePatience is how long to wait for the store where an answer can do without it.
const storePatience = 3 * time.Second

// catchUp gives the store a moment to take in recent writes. If it is far
// behind, an answer that lags is better than none, so half of any deadline is left for that.
func (d *Desk) catchUp(ctx context.Context) {
	wait := storePatience
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(wait, time.Until(deadline)/2)
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	_ = d.Backend.Stored(ctx)
}
