package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/errgroup"

	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/planning"
	"github.com/wardcast/wardcast/service/config"
	"github.com/wardcast/wardcast/service/digests"
	"github.com/wardcast/wardcast/service/reload"
	"github.com/wardcast/wardcast/service/watchdog"
	"github.com/wardcast/wardcast/stream"
)

// accessBucket holds tokens and sessions.
const accessBucket = "access"

func (s *Service) openStream(ctx context.Context) (err error) {
	cfg := s.options.Config
	if s.reader, err = s.newReader(); err != nil {
		return err
	}
	channels, err := s.channels(cfg)
	if err != nil {
		return err
	}
	conn, embedded, err := s.connect(ctx)
	if err != nil {
		return err
	}
	var dog *watchdog.Watchdog
	running := make(chan struct{}) // closed by Run, when dog is set
	s.Stream, err = stream.Open(ctx, conn, stream.Options{
		Partitions: s.options.Partitions, EventClock: s.options.EventClock,
		Rules: cfg.Rules, Model: s.options.Model, Reader: s.reader, Channels: channels,
		Store: s.Store, PrivateStore: s.options.ClickHouse == "",
		Retention: stream.Retention{Log: cfg.Retention.Log.Duration(), History: cfg.Retention.History.Duration()},
		Metrics:   s.metrics, Folder: s.folder,
		Starter: s.options.Starter, Trial: s.options.Trial || cfg.Trial,
		Lead: func(ctx context.Context) error {
			select {
			case <-running:
				duties, ctx := errgroup.WithContext(ctx)
				duties.Go(func() error { return dog.Run(ctx) })
				duties.Go(func() error { return s.loop.Run(ctx) })
				return duties.Wait()
			case <-ctx.Done():
				return nil
			}
		},
	})
	if err != nil {
		return err
	}
	s.closers = append(s.closers, s.Stream.Close)
	s.jobs = append(s.jobs, s.Stream.Broken, func(ctx context.Context) error {
		close(running)
		return stream.Answer(ctx, conn, stream.OccupancySubject, s.answerOccupancy)
	}, func(ctx context.Context) error {
		return watchdog.Heartbeat(ctx, s.Stream.Health.Ready, func() string { return s.config.Load().HeartbeatURL })
	})

	s.Guard = access.New(access.Options{Config: cfg.Access, Bucket: s.Stream.Bucket(accessBucket), AdminToken: s.options.AdminToken})
	if embedded != nil {
		embedded.Admit(s.grant)
		s.jobs = append(s.jobs, func(ctx context.Context) error {
			return watchdog.Disk(ctx, s.options.Data, s.Stream.Inbox.Refuse, embedded.Broken)
		})
	}
	dog = s.connectParts()
	return nil
}

// connectParts gives the planner, the gateway and the watchdog the parts of the stream that each uses.
func (s *Service) connectParts() *watchdog.Watchdog {
	cfg, p := s.options.Config, s.Stream
	judge := &watchdog.Judge{Now: p.Clock.Now, Settings: p.Config.Settings, Readings: p.Queries.Readings, Notices: p.Notices.Since}
	s.planner = &planning.Planner{
		Beds: p.Queries.Beds, Stays: s.Store.Stays, Zone: cfg.Zone, Capacity: s.capacity,
		Bookings: s.Store.Bookings, Holidays: func() planning.Holidays { return s.config.Load().Holidays },
		Model: func() *forecast.Model { return p.Config.Settings().InForce().Loaded },
		Now:   func() time.Time { return cmp.Or(p.Clock.Now(), time.Now().UTC()) }, // a replay has no time until its first event
	}
	s.loop = s.newLoop()
	reloads := &reload.Reloader{Name: s.name(), Processes: p.Processes, Running: s.config.Load, Apply: s.reconfigure}
	keeper := digests.New(s.Store)
	if s.options.ClickHouse != "" {
		keeper.Share = p.Processes.Owned
	}
	s.jobs = append(s.jobs, reloads.Run, s.reloadOnHangup, keeper.Run)
	s.gateway = gateway.New(gateway.Options{
		Clock: p.Clock, Config: p.Config, Log: feedLog{p.Log, s.loop, s.options.LearnInStep}, Queries: p.Queries, Outputs: p.Outputs, Health: p.Health, Outbox: p.Outbox,
		Store: s.Store, Judge: judge, Planner: s.planner, Reader: s.reader, Triage: s.options.Triage,
		Learner: s.loop, Secrets: p.Bucket("export"), Capacity: s.capacity, Zone: cfg.Zone, Simulated: s.options.simulated,
		Guard: s.Guard, Reloader: reloads, Beds: p.Queries.Wards, Channels: func() deliver.Config { return s.config.Load().Delivery },
		Digests: keeper, History: cfg.Retention.History.Duration(),
		Started: gateway.Started{File: cfg.Path, MLLP: s.options.MLLP},
	})
	s.senders.Store, s.senders.Report = p.Bucket("senders"), p.Log.Report
	s.jobs = append(s.jobs, s.senders.Run)
	return &watchdog.Watchdog{
		Senders: &s.senders, Backlogs: p.Outbox.Backlogs, Unaided: s.planner.WithoutModel().Forecast,
		Now: p.Clock.Now, Config: p.Config, Judge: judge, Wards: p.Queries.Wards, Occupancy: s.planner.Forecast, Capacity: s.capacity,
		Report: p.Log.Report, Note: p.Outputs.Note, Expire: s.Store.Expire, History: cfg.Retention.History.Duration(),
	}
}

func (s *Service) newReader() (*ingest.Reader, error) {
	reader, err := s.options.Config.Feeds.Reader()
	if err != nil {
		return nil, err
	}
	passedOver := promauto.With(s.metrics).NewCounterVec(prometheus.CounterOpts{
		Namespace: "wardcast", Name: "passed_over_total", Help: "Input that was read and is not needed.",
	}, []string{"what"})
	reader.Passed = func(what string) { passedOver.WithLabelValues(what).Inc() }
	if !s.options.EventClock {
		reader.Now = time.Now
	}
	reader.MarkUnusable, reader.Troubled = true, s.senders.Note
	return reader, nil
}

func (s *Service) channels(cfg *config.Config) ([]*deliver.Channel, error) {
	site := cmp.Or(cfg.PublicURL, s.URL)
	channels, err := cfg.Delivery.Open(site)
	if err != nil {
		return nil, err
	}
	if gap := cfg.Delivery.CheckLowCover(); gap != nil {
		slog.Warn("low pages that no route takes go where medium ones do", "routes", gap)
	}
	if s.options.EventClock && !s.options.PageReplay && len(channels) > 0 {
		slog.Info("the configured channels are silent in a replay; see --page-replay")
		channels = nil
	}
	records, err := cfg.RecordChannels(s.reader.Catalogue)
	if err != nil {
		return nil, err
	}
	if s.options.EventClock && len(records) > 0 && !cfg.Rules.Record.History {
		slog.Info("a replay writes nothing to the record, unless a recipient has history: true")
	}
	channels = append(channels, records...)
	if s.options.Webhook != "" {
		webhook, err := deliver.Everything("webhook-flag", deliver.Webhook{URL: s.options.Webhook, Secret: s.options.WebhookSecret}, site)
		if err != nil {
			return nil, err
		}
		channels = append(channels, webhook)
	}
	settings, err := s.channelSettings(cfg)
	for _, channel := range channels {
		channel.Settings = settings
	}
	return channels, err
}

// channelSettings returns a hash of the settings that the channels are made from.
func (s *Service) channelSettings(cfg *config.Config) (string, error) {
	settings := []any{cfg.PublicURL, cfg.Zone.String(), cfg.Delivery, cfg.Record, s.options.Webhook, s.options.WebhookSecret}
	if len(cfg.Record) > 0 { // results name patients as the feeds do
		naming := map[string][2]string{"": {cfg.Feeds.Prefix, cfg.Feeds.Authority}}
		for name, sender := range cfg.Feeds.Senders {
			naming[name] = [2]string{sender.Prefix, sender.Authority}
		}
		settings = append(settings, naming)
	}
	data, err := json.Marshal(settings)
	return fmt.Sprintf("%x", sha256.Sum256(data)), err
}
