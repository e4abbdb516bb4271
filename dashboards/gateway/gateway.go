package gateway

import (
	"context"
	"time"

	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/planning"
	"github.com/wardcast/wardcast/store"
	"github.com/wardcast/wardcast/triage"
)

// Gateway holds one value for each subject. All are safe for concurrent use.
type Gateway struct {
	Hospital   *Hospital
	Audit      *Audit
	Stays      *Stays
	Charting   *Charting
	Admissions *Admissions
	Wards      *Wards
	Alerts     *Alerts
	Deliveries *Deliveries
	Pagers     *Pagers
	Feeds      *Feeds
	Models     *Models
	Planning   *Planning
	Reports    *Reports
	Triage     *Triage
	Patients   *Patients
	Exports    *Exports
	Health     *Health

	People        *People
	Configuration *Configuration
	Setup         *Setup
}

// Options are the parts of the running service. Each subject declares the methods that it calls.
type Options struct {
	Clock  clock
	Config interface {
		settings
		modelCommands
	}
	Log interface {
		eventLog
		settler
		alertCommands
		eraser
	}
	Queries interface {
		liveStays
		liveWards
		liveAlerts
	}
	Outputs interface {
		auditLog
		storeWaiter
	}
	Health  statusSource
	Outbox  outbox
	Judge   judge
	Planner planner
	Secrets secrets
	Learner learner
	Digests digestKeeper
	Store   *store.Store // lags behind Queries, and may be down

	// Reader reads posted events. Its Catalogue, which must be set, checks those entered by hand.
	Reader    *ingest.Reader
	Triage    map[string]*triage.Model // by name
	Capacity  func() planning.Capacity
	Channels  func() deliver.Config
	Zone      *time.Location
	History   time.Duration // how long the store keeps records; zero is for ever
	Simulated bool

	Guard    guard
	Reloader reloader
	Beds     func(context.Context) (monitor.Wards, error)
	Started  Started
}

// New gives each subject the parts that it uses.
func New(o Options) *Gateway {
	progress := progress{o.Log, o.Outputs}
	hospital := &Hospital{o.Reader.Catalogue, o.Capacity, o.Zone, o.Simulated, o.Clock, o.Config, o.Outbox}
	audit := &Audit{log: o.Outputs, store: o.Store, progress: progress}
	stays := &Stays{audit: audit, hospital: hospital, live: o.Queries, store: o.Store, progress: progress}
	alerts := &Alerts{audit: audit, stays: stays, live: o.Queries, commands: o.Log, store: o.Store, progress: progress}
	byHand := &entries{audit: audit, hospital: hospital, stays: stays, log: o.Log, progress: progress}
	return &Gateway{
		Hospital: hospital, Audit: audit, Stays: stays, Alerts: alerts,
		Charting:   &Charting{byHand},
		Admissions: &Admissions{byHand, o.Queries},
		Wards:      &Wards{audit: audit, hospital: hospital, live: o.Queries},
		Deliveries: &Deliveries{audit: audit, alerts: alerts, outbox: o.Outbox, store: o.Store, progress: progress},
		Pagers:     &Pagers{audit: audit, alerts: alerts, channels: o.Channels},
		Feeds:      &Feeds{audit: audit, reader: o.Reader, log: o.Log, store: o.Store, progress: progress},
		Models:     &Models{audit: audit, hospital: hospital, commands: o.Config, judge: o.Judge, learner: o.Learner, store: o.Store, progress: progress},
		Planning:   &Planning{audit: audit, planner: o.Planner, store: o.Store},
		Reports:    &Reports{audit: audit, hospital: hospital, progress: progress, digests: o.Digests, history: o.History, store: o.Store},
		Triage:     &Triage{audit: audit, stays: stays, models: o.Triage},
		Patients:   &Patients{audit: audit, reader: o.Reader, eraser: o.Log, store: o.Store, progress: progress},
		Exports:    &Exports{audit: audit, progress: progress, secrets: o.Secrets, store: o.Store},
		Health:     &Health{audit: audit, pipeline: o.Health},

		People:        &People{audit: audit, guard: o.Guard},
		Configuration: &Configuration{audit: audit, reloader: o.Reloader},
		Setup: &Setup{
			audit: audit, hospital: hospital, started: o.Started, guard: o.Guard, beds: o.Beds, live: o.Queries, store: o.Store, progress: progress,
		},
	}
}

// Hospital holds the facts that pages are drawn with. None is about a patient, so reading them needs no right.
type Hospital struct {
	Catalogue *clinical.Catalogue
	Capacity  func() planning.Capacity
	Zone      *time.Location
	Simulated bool // the patients are not real

	clock    clock
	settings settings
	outbox   outbox
}

type clock interface{ Now() time.Time }

type settings interface{ Settings() monitor.Settings }

// Now returns the service's clock.
func (h *Hospital) Now() time.Time { return h.clock.Now() }

// Replaying reports whether that clock follows the events.
func (h *Hospital) Replaying() bool { return h.settings.Settings().Replay }

// OnTrial reports whether the service is a silent trial, which pages nobody.
func (h *Hospital) OnTrial() bool { return h.settings.Settings().Trial }

// Unchecked reports whether the forecasts are not yet checked on this hospital's patients.
func (h *Hospital) Unchecked() bool { return h.settings.Settings().InForce().Role == monitor.Unchecked }

// Proposes reports whether a model waits for an administrator to promote it.
func (h *Hospital) Proposes() bool { return h.settings.Settings().Proposed() != "" }

// Model returns the model in force, or nil.
func (h *Hospital) Model() *forecast.Model { return h.settings.Settings().InForce().Loaded }
