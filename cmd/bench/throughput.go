package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"sync"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/ingest/send"
	"github.com/wardcast/wardcast/internal/client"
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
	sqlite, err := b.productRate(ctx, "", messages, events)
	if err != nil {
		return err
	}
	report("NATS to SQLite, 100 events a message", sqlite, "events/s", "bare", bare)
	if b.ClickHouse != "" {
		clickhouse, err := b.productRate(ctx, b.ClickHouse, messages, events)
		if err != nil {
			return err
		}
		report("NATS to ClickHouse, 100 events a message", clickhouse, "events/s", "bare", bare)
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
	product, err := b.productRate(ctx, "", messages, events)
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

func (b *bench) productRate(ctx context.Context, clickhouse string, messages [][]byte, events int) (perSecond float64, err error) {
	err = withProduct(ctx, service.Options{Model: b.model, EventClock: true, ClickHouse: clickhouse}, func(s *service.Service, js jetstream.JetStream) (err error) {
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
