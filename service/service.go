// Package service wires the parts of wardcast into one running process.
package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"

	"github.com/wardcast/wardcast/dashboards"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/planning"
	"github.com/wardcast/wardcast/service/config"
	"github.com/wardcast/wardcast/service/learning"
	"github.com/wardcast/wardcast/service/watchdog"
	"github.com/wardcast/wardcast/store"
	"github.com/wardcast/wardcast/stream"
	"github.com/wardcast/wardcast/triage"
)

// Options say what to run. Only Data and Listen are needed.
type Options struct {
	Data   string // the folder for all that the process keeps
	Listen string // for HTTP
	Config *config.Config
	Model  *forecast.Model
	// Starter, if set, gives the model for a service that has never had one.
	Starter func() (*forecast.Model, error)
	// Trainer adapts candidates from the store. Without it the service only judges those that it is given.
	Trainer learning.Trainer
	Triage  map[string]*triage.Model // by name
	// AdminToken, if empty, is made at the first start.
	AdminToken string
	// Hangups, if set, brings a signal for each time that the configuration is to be reloaded.
	Hangups chan os.Signal

	// NATS is the URL of an outside server. Without it, one is embedded and listens on NATSListen.
	NATS       string
	NATSListen string
	Partitions int
	// ClickHouse is a DSN. Without it, history is kept in SQLite.
	ClickHouse string
	MLLP       string // an address to take HL7 on

	// Webhook is a URL that gets every notification.
	Webhook       string
	WebhookSecret string
	// EventClock takes the present from the newest event. The configured channels
	// are then silent, unless PageReplay asks for them.
	EventClock bool
	PageReplay bool
	// LearnInStep holds back events that come over HTTP while the service learns. It needs EventClock.
	LearnInStep bool
	// Trial records what would have paged, and pages nobody. The configuration can ask for that too.
	Trial bool

	simulated bool
}

// Service is a process that is ready to serve.
type Service struct {
	// URL is where its HTTP listener can be reached, and NATSURL and MLLPAddress its others, if any.
	URL, NATSURL, MLLPAddress string

	Stream *stream.Stream
	Store  *store.Store
	Guard  *access.Guard

	options Options
	config  atomic.Pointer[config.Config] // options.Config, with what reloads have changed
	folder  *stream.Folder
	metrics *prometheus.Registry
	gateway *gateway.Gateway
	reader  *ingest.Reader
	senders watchdog.Senders
	planner *planning.Planner
	loop    *learning.Loop
	http    net.Listener
	// jobs are what Run runs, and closers undo Open, last first.
	jobs    []func(context.Context) error
	closers []func()
}

// Open starts the pipeline and opens the listeners, which wait for Run. Call Close afterwards.
func Open(ctx context.Context, options Options) (*Service, error) {
	options.Config = cmp.Or(options.Config, config.Default())
	s := &Service{options: options, metrics: prometheus.NewRegistry()}
	s.config.Store(options.Config)
	s.metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	for _, step := range []func(context.Context) error{s.claimData, s.refuseCutRestore, s.listen, s.openStore, s.openStream, s.listenMLLP} {
		if err := step(ctx); err != nil {
			s.Close()
			return nil, err
		}
	}
	return s, nil
}

// Run serves until the context ends.
func (s *Service) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		PaceCollector(ctx)
		return nil
	})
	for _, job := range s.jobs {
		group.Go(func() error { return job(ctx) })
	}
	return group.Wait()
}

// Close stops the pipeline, with a last checkpoint.
func (s *Service) Close() {
	for _, undo := range slices.Backward(s.closers) {
		undo()
	}
	s.closers = nil
}

func (s *Service) onClose(undo func() error) {
	s.closers = append(s.closers, func() {
		if err := undo(); err != nil && !errors.Is(err, net.ErrClosed) {
			slog.Warn("closing", "error", err)
		}
	})
}

// site is the address that people use.
func (s *Service) site() string { return cmp.Or(s.options.Config.PublicURL, s.URL) }

var errInUse = errors.New("another wardcast is using this folder")

// claimData keeps a second process out of the data folder, and real patients apart from simulated ones.
func (s *Service) claimData(context.Context) error {
	dir := s.options.Data
	if _, err := os.Stat(filepath.Join(dir, demoFile)); err == nil && !s.options.simulated {
		return fmt.Errorf("%s holds the demo's simulated patients; give serve a folder of its own", dir)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if held, err := lock.TryLock(); !held {
		return cmp.Or(err, fmt.Errorf("%s: %w", dir, errInUse))
	}
	s.onClose(lock.Unlock)
	return os.RemoveAll(filepath.Join(dir, rehearsalFolder)) // left by a check that was killed
}

func (s *Service) openStore(ctx context.Context) (err error) {
	if s.Store, err = store.Open(ctx, cmp.Or(s.options.ClickHouse, s.options.Data)); err != nil {
		return err
	}
	s.onClose(s.Store.Close)
	brief, cancel := context.WithTimeout(ctx, 10*time.Second) // a server that hangs must not hold up paging
	defer cancel()
	if err = s.Store.Ping(brief); errors.Is(err, store.ErrUnavailable) {
		slog.Warn("paging goes on, and history will catch up", "error", err)
		return nil
	}
	return err
}

func (s *Service) listen(context.Context) (err error) {
	if s.http, s.URL, err = s.options.Config.Access.Listen(s.options.Listen); err != nil {
		return err
	}
	s.onClose(s.http.Close)
	s.jobs = append(s.jobs, s.serveHTTP)
	return nil
}

func (s *Service) serveHTTP(ctx context.Context) error {
	server := &http.Server{
		Handler:           dashboards.New(s.gateway, s.Guard, promhttp.InstrumentMetricHandler(s.metrics, promhttp.HandlerFor(s.metrics, promhttp.HandlerOpts{}))),
		BaseContext:       func(net.Listener) context.Context { return ctx }, // so that live streams end
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(s.http) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	_ = server.Shutdown(grace) // whoever is too slow is cut off next
	return server.Close()
}

// Welcome returns what to tell whoever started the service. The first time, that
// includes the administrator's token, unless one was given, and a link to sign in.
func (s *Service) Welcome(ctx context.Context) (string, error) {
	text := fmt.Sprintf("wardcast is at %s\n", s.site())
	if s.NATSURL != "" {
		text += fmt.Sprintf("NATS is at %s\n", s.NATSURL)
	}
	if s.MLLPAddress != "" {
		text += fmt.Sprintf("MLLP is at %s\n", s.MLLPAddress)
	}
	if !s.Stream.Outbox.HasChannels() {
		text += "There is no channel, so nobody is paged: alerts show only on the pages and on NATS. See --config and --webhook.\n"
	}
	if model := s.Stream.Config.Settings().InForce(); model.ID != "" && model.Loaded == nil {
		text += fmt.Sprintf("Model %s cannot be loaded, so there are no forecasts. Load it again, roll back, or unload it.\n", model.ID)
	} else if model.Loaded == nil {
		text += "There is no model, so no forecasts: NEWS2, the other rules and the census run. See --model.\n"
	}
	if s.Stream.Config.Settings().InForce().Role == monitor.Unchecked {
		text += "Forecasts come from the starter model. They are not yet checked on this hospital's patients, and page nobody.\n"
	}
	if s.Stream.Config.Settings().Trial {
		text += "This is a silent trial: nobody is paged, and each alert records that it would have paged.\n"
	}
	token, err := s.Guard.FirstToken(ctx)
	if token != "" {
		text += fmt.Sprintf("The administrator's token, which is shown only now: %s\n", token)
	}
	if err != nil || token == "" && !s.options.simulated {
		return text, err
	}
	link, err := s.Guard.SignInLink(ctx, s.site(), cmp.Or(token, strings.TrimSpace(s.options.AdminToken)))
	return text + fmt.Sprintf("\nSign in within the hour: %s\n", link), err
}
