package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"runtime/debug"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/service"
	"github.com/wardcast/wardcast/stream"
)

const (
	token   = "a-token-for-the-benchmark"
	subject = "wardcast.in.events"
)

// withProduct runs a new service, and gives use a producer's connection to it.
func withProduct(ctx context.Context, options service.Options, use func(*service.Service, jetstream.JetStream) error) error {
	return inScratch(func(dir string) error { return serve(ctx, dir, options, use) })
}

// serve is withProduct on a data folder that may have been used before.
func serve(ctx context.Context, dir string, options service.Options, use func(*service.Service, jetstream.JetStream) error) error {
	options.Data, options.Listen, options.NATSListen, options.AdminToken = dir, "127.0.0.1:0", "127.0.0.1:0", token
	s, err := service.Open(ctx, options)
	if err != nil {
		return err
	}
	defer s.Close()
	ctx, stop := context.WithCancel(ctx)
	served := make(chan error)
	go func() { served <- s.Run(ctx) }()
	err = connected(s.NATSURL, func(js jetstream.JetStream) error { return use(s, js) })
	stop()
	return errors.Join(err, <-served)
}

// withBare runs the same embedded server with one stream, and a consumer that hands each message to consume.
func withBare(ctx context.Context, consume func(data []byte), use func(jetstream.JetStream) error) error {
	return inScratch(func(dir string) error {
		server, err := stream.StartServer(dir, "127.0.0.1:0", nil)
		if err != nil {
			return err
		}
		defer server.Close()
		server.Admit(func(context.Context, string) (stream.Grant, error) { return stream.Grant{All: true}, nil })
		inside, err := server.Connect()
		if err != nil {
			return err
		}
		defer inside.Close()
		js, err := jetstream.New(inside)
		if err != nil {
			return err
		}
		bare, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: "BARE", Subjects: []string{subject}})
		if err != nil {
			return err
		}
		consumer, err := bare.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{})
		if err != nil {
			return err
		}
		consuming, err := consumer.Consume(func(msg jetstream.Msg) { consume(msg.Data()) })
		if err != nil {
			return err
		}
		defer consuming.Stop()
		return connected(server.URL(), use)
	})
}

// decode is the least that a consumer of JSON Lines must do.
func decode(data []byte) (err error) {
	for line := range bytes.Lines(data) {
		var event struct {
			Time    time.Time `json:"time"`
			Patient string    `json:"patient"`
			Stay    string    `json:"stay"`
			Kind    string    `json:"kind"`
			Code    string    `json:"code"`
			Value   any       `json:"value"`
			Unit    string    `json:"unit"`
		}
		err = cmp.Or(err, json.Unmarshal(line, &event))
	}
	return err
}

func inScratch(use func(dir string) error) error {
	dir, err := os.MkdirTemp("", "wardcast-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	debug.FreeOSMemory() // so that no part pays for the one before
	return use(dir)
}

func connected(url string, use func(jetstream.JetStream) error) error {
	conn, err := nats.Connect(url, nats.Token(token))
	if err != nil {
		return err
	}
	defer conn.Close()
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	return use(js)
}

// produce keeps some messages in flight, so that the server never waits for it, and returns once all are durable.
func produce(ctx context.Context, js jetstream.JetStream, messages [][]byte) error {
	const inFlight = 64
	acks := make([]jetstream.PubAckFuture, len(messages))
	for i := range len(messages) + inFlight {
		if i >= inFlight {
			select {
			case <-acks[i-inFlight].Ok():
			case err := <-acks[i-inFlight].Err():
				return err
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		if i < len(messages) {
			var err error
			if acks[i], err = js.PublishAsync(subject, messages[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// rate returns how many events a second a job got through.
func rate(events int, job func() error) (float64, error) {
	began := time.Now()
	err := job()
	return float64(events) / time.Since(began).Seconds(), err
}
