package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"sync"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/starter"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/ingest/send"
	"github.com/wardcast/wardcast/internal/client"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/service"
)

// replay times the whole file, from its first message to its last stored row.
func (b *bench) replay(ctx context.Context) error {
	messages, events, err := b.messages(ctx, 100, math.MaxInt)
	if err != nil {
		return err
	}
	bare, err := bareRate(ctx, messages, events)
	if err != nil {
		return err
	}
	sqlite, err := b.productRate(ctx, setup{}, messages, events)
	if err != nil {
		return err
	}
	report("NATS to SQLite, 100 events a message", sqlite, "events/s", "bare", bare)
	if b.ClickHouse != "" {
		clickhouse, err := b.productRate(ctx, setup{clickhouse: b.ClickHouse}, messages, events)
		if err != nil {
			return err
		}
		report("NATS to ClickHouse, 100 events a message", clickhouse, "events/s", "bare", bare)
	}
	if b.Candidate != "" {
		candidate, err := starter.Open(b.Candidate)
		if err != nil {
			return err
		}
		beside, err := b.productRate(ctx, setup{candidate: candidate}, messages, events)
		if err != nil {
			return err
		}
		report("NATS to SQLite, with a candidate", beside, "events/s", "without", sqlite)
	}
	return withProduct(ctx, service.Options{Model: b.model, EventClock: true}, func(s *service.Service, _ jetstream.JetStream) error {
		sender := send.Sender{Client: client.Client{To: s.URL}, Reader: &ingest.Reader{}, Report: &ingest.Report{Out: io.Discard}}
		sent, err := rate(events, func() error { return sender.Files(ctx, []string{b.Events}) })
		report("send over HTTP to SQLite", sent, "events/s", "NATS", sqlite)
		return err
	})
}

// singles times a producer that puts one event in each message.
func (b *bench) singles(ctx context.Context) error {
	messages, events, err := b.messages(ctx, 1, 20_000)
	if err != nil {
		return err
	}
	bare, err := bareRate(ctx, messages, events)
	if err != nil {
		return err
	}
	product, err := b.productRate(ctx, setup{}, messages, events)
	report("NATS to SQLite, 1 event a message", product, "events/s", "bare", bare)
	return err
}

func bareRate(ctx context.Context, messages [][]byte, events int) (perSecond float64, err error) {
	var unread sync.WaitGroup
	var undecoded error
	unread.Add(len(messages))
	consume := func(data []byte) {
		undecoded = cmp.Or(undecoded, decode(data))
		unread.Done()
	}
	err = withBare(ctx, consume, func(js jetstream.JetStream) (err error) {
		perSecond, err = rate(events, func() error {
			if err := produce(ctx, js, messages); err != nil {
				return err
			}
			unread.Wait()
			return undecoded
		})
		return err
	})
	return perSecond, err
}

// setup is what a run has besides the model. The zero value is SQLite, and no candidate.
type setup struct {
	clickhouse string
	candidate  *forecast.Model
}

func (b *bench) productRate(ctx context.Context, with setup, messages [][]byte, events int) (perSecond float64, err error) {
	err = withProduct(ctx, service.Options{Model: b.model, EventClock: true, ClickHouse: with.clickhouse}, func(s *service.Service, js jetstream.JetStream) (err error) {
		for _, candidate := range monitor.Use(with.candidate, monitor.Silent) {
			if err := s.Stream.Config.Nominate(ctx, s.Stream.Config.Settings(), candidate); err != nil {
				return err
			}
		}
		perSecond, err = rate(events, func() error { return publishAll(ctx, s, js, messages) })
		return err
	})
	return perSecond, err
}

// publishAll publishes messages, and returns once all that came of them is stored.
func publishAll(ctx context.Context, s *service.Service, js jetstream.JetStream, messages [][]byte) error {
	if err := produce(ctx, js, messages); err != nil {
		return err
	}
	return errors.Join(s.Stream.Inbox.Routed(ctx), s.Stream.Log.Settle(ctx), s.Stream.Outputs.Stored(ctx))
}
