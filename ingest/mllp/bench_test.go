package mllp_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/service"
)

const connections, each = 16, 200

// together times as many calls on each connection, each of which waits for its answer.
func together(call func(connection, n int)) time.Duration {
	start := time.Now()
	var all sync.WaitGroup
	for c := range connections {
		all.Go(func() {
			for n := range each {
				call(c, n)
			}
		})
	}
	all.Wait()
	return time.Since(start)
}

// BenchmarkService sends results to a whole service over MLLP, turn about with
// the same bytes to a bare JetStream that syncs each write.
func BenchmarkService(b *testing.B) {
	ctx, stop := context.WithCancel(b.Context())
	const anyPort = "127.0.0.1:0"
	s, err := service.Open(ctx, service.Options{Data: b.TempDir(), Listen: anyPort, NATSListen: anyPort, MLLP: anyPort, AdminToken: strings.Repeat("t", 32)})
	must(b, err)
	done := make(chan error)
	go func() { done <- s.Run(ctx) }()
	defer func() { stop(); must(b, <-done); s.Close() }()

	var peers []*peer
	for c := range connections {
		peers = append(peers, dial(b, s.MLLPAddress, nil))
		peers[c].ask(fmt.Sprintf("\x0bMSH|^~\\&|||||202002010800+0000||ADT^A01|1|P|2.5\rPID|||p%d\rPV1||I|A\x1c\r", c))
	}
	streams := bareJetStream(b)
	ours, bare := time.Hour, time.Hour
	for round := 0; b.Loop(); round++ {
		message := func(c, n int) string {
			at := time.Date(2020, 2, 1, 9, 0, round*each+n, 0, time.UTC).Format("20060102150405")
			return strings.NewReplacer("|||p", fmt.Sprint("|||p", c), "202002010900", at).Replace(pulse("1", "80", ""))
		}
		ours = min(ours, together(func(c, n int) {
			if got := peers[c].ask(message(c, n)); got != "AA 1" {
				b.Error(got)
			}
		}))
		must(b, s.Stream.Outputs.Stored(ctx))
		bare = min(bare, together(func(c, n int) {
			if _, err := streams[c].Publish(ctx, "bare", []byte(message(c, n))); err != nil {
				b.Error(err)
			}
		}))
	}
	b.ReportMetric(connections*each/ours.Seconds(), "messages/s")
	b.ReportMetric(bare.Seconds()/ours.Seconds(), "×bare")
	b.ReportMetric(0, "ns/op")
}

func bareJetStream(b *testing.B) (streams []jetstream.JetStream) {
	broker, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: -1, JetStream: true, StoreDir: b.TempDir(), SyncAlways: true, NoSigs: true})
	must(b, err)
	broker.Start()
	b.Cleanup(broker.Shutdown)
	broker.ReadyForConnections(time.Minute)
	for range connections {
		conn, err := nats.Connect(broker.ClientURL())
		must(b, err)
		b.Cleanup(conn.Close)
		js, err := jetstream.New(conn)
		must(b, err)
		streams = append(streams, js)
	}
	_, err = streams[0].CreateStream(b.Context(), jetstream.StreamConfig{Name: "bare"})
	must(b, err)
	return streams
}
