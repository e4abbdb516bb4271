package service

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/planning"
	"github.com/wardcast/wardcast/stream"
)

// clockSkew is how far ahead of our clock a sender's may run.
const clockSkew = 5 * time.Minute

var passedOver = promauto.NewCounterVec(prometheus.CounterOpts{
	Namespace: "wardcast", Name: "passed_over_total", Help: "Input that was read and is not needed.",
}, []string{"what"})

func (s *Service) openStream(ctx context.Context) error {
	cfg := s.options.Config
	reader, err := s.newReader()
	if err != nil {
		return err
	}
	channels, err := s.channels()
	if err != nil {
		return err
	}
	conn, embedded, err := s.connect(ctx)
	if err != nil {
		return err
	}
	wired := make(chan struct{}) // the sentinels need all that follows
	s.Stream, err = stream.Open(ctx, conn, stream.Options{
		Partitions: s.options.Partitions, EventClock: s.options.EventClock,
		Rules: cfg.Rules, Model: s.options.Model, Reader: reader, Channels: channels,
		Store: s.Store, PrivateStore: s.options.ClickHouse == "",
		Retention: stream.Retention{Log: cfg.Retention.Log.Duration(), History: cfg.Retention.History.Duration()},
		Lead:      func(ctx context.Context) error { return s.standGuard(ctx, wired) },
	})
	if err != nil {
		return err
	}
	s.closers = append(s.closers, s.Stream.Close)
	s.jobs = append(s.jobs, func(ctx context.Context) error {
		close(wired)
		return s.Stream.Answer(ctx, stream.OccupancySubject, s.answerOccupancy)
	})

	s.Guard = access.New(access.Options{Config: cfg.Access, Bucket: s.Stream.Bucket("access"), AdminToken: s.options.AdminToken})
	if embedded != nil {
		embedded.Admit(s.grant)
		s.jobs = append(s.jobs, func(ctx context.Context) error { return s.guardDisk(ctx, embedded) })
	}
	s.reader = reader
	s.planner = &planning.Planner{
		Beds: s.Stream.Beds, Stays: s.Store.Stays, Zone: cfg.Zone, Capacity: cfg.Capacity,
		Model: func() *forecast.Model { return s.Stream.Settings().InForce().Loaded },
		Now:   func() time.Time { return cmp.Or(s.Stream.Now(), time.Now().UTC()) }, // a replay has no time until its first event
	}
	s.gateway = gateway.New(gateway.Options{
		Clock: s.Stream, Config: s.Stream, Log: s.Stream, Queries: s.Stream, Outputs: s.Stream, Health: s.Stream, Outbox: s.Stream,
		Store: s.Store, Judge: judge{s}, Planner: s.planner, Reader: reader, Triage: s.options.Triage,
		Capacity: cfg.Capacity, Zone: cfg.Zone, Simulated: s.options.simulated,
	})
	return nil
}

func (s *Service) newReader() (*ingest.Reader, error) {
	reader, err := s.options.Config.Feeds.Reader()
	if err != nil {
		return nil, err
	}
	reader.Passed = func(what string) { passedOver.WithLabelValues(what).Inc() }
	if !s.options.EventClock {
		reader.Horizon = func() time.Time { return time.Now().Add(clockSkew) }
	}
	return reader, nil
}

func (s *Service) channels() ([]*deliver.Channel, error) {
	channels, err := s.options.Config.Delivery.Open(s.site())
	if err != nil {
		return nil, err
	}
	if s.options.EventClock && !s.options.PageReplay && len(channels) > 0 {
		slog.Info("the configured channels are silent in a replay; see --page-replay")
		channels = nil
	}
	if s.options.Webhook == "" {
		return channels, nil
	}
	webhook, err := deliver.Everything("webhook-flag", deliver.Webhook{URL: s.options.Webhook, Secret: s.options.WebhookSecret}, s.site())
	return append(channels, webhook), err
}
