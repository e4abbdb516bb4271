package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/simulate"
	"github.com/wardcast/wardcast/internal/retry"
	"github.com/wardcast/wardcast/stream"
)

// The input of the part "processes": a simulated hospital's first events, from so many feeds, a round each second.
const (
	sharedBeds, sharedFeeds   = 2000, 32
	sharedRounds, roundEvents = 40, 5000
	sharedPagers              = 4
)

// processes sends the same input to one, two and four processes, and prints what each process used.
func (b *bench) processes(ctx context.Context) error {
	if b.ClickHouse == "" {
		return errors.New("it needs --clickhouse")
	}
	hospital, err := simulate.New(simulate.Options{Seed: 1, Beds: sharedBeds, Start: time.Date(2020, 2, 1, 0, 0, 0, 0, time.UTC), Full: true})
	if err != nil {
		return err
	}
	var events []clinical.Event
	for e := range hospital.Events() {
		if len(events) == sharedRounds*roundEvents {
			break
		}
		events = append(events, e)
	}
	var pages atomic.Int64
	pager := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { pages.Add(1) }))
	defer pager.Close()
	for _, n := range []int{1, 2, 4} {
		pages.Store(0)
		err := inScratch(func(dir string) error {
			return b.withDatabase(ctx, func(dsn string, db clickhouse.Conn) error {
				c := cluster{bench: b, dir: dir, dsn: dsn, db: db}
				if err := os.WriteFile(c.config(), pagingConfig(pager.URL, hospital.Wards()), 0o600); err != nil {
					return err
				}
				return c.measure(ctx, n, events)
			})
		})
		if err != nil {
			return err
		}
		fmt.Printf("%d events were stored, and %d notices delivered\n", len(events), pages.Load())
	}
	return nil
}

// pagingConfig deals the wards round some webhooks.
func pagingConfig(address string, wards []simulate.Ward) []byte {
	channels, routes := "channels:\n", "routes:\n  - {otherwise: true, channels: []}\n"
	for pager := range sharedPagers {
		var names []string
		for i := pager; i < len(wards); i += sharedPagers {
			names = append(names, fmt.Sprintf("%q", wards[i].Name))
		}
		channels += fmt.Sprintf("  pager%d: {webhook: {url: %q}}\n", pager, address)
		routes += fmt.Sprintf("  - {channels: [pager%d], wards: [%s]}\n", pager, strings.Join(names, ", "))
	}
	return []byte(channels + routes)
}

// withDatabase gives use a new database on the ClickHouse server, and drops it afterwards.
func (b *bench) withDatabase(ctx context.Context, use func(dsn string, db clickhouse.Conn) error) error {
	dsn, err := url.Parse(b.ClickHouse)
	if err != nil {
		return err
	}
	name := "bench_" + rand.Text()
	dsn.Path = "/" + name
	options, err := clickhouse.ParseDSN(dsn.String())
	if err != nil {
		return err
	}
	db, err := clickhouse.Open(options) // which connects when first used, by when a process has made the database
	if err != nil {
		return err
	}
	defer db.Close()
	return errors.Join(use(dsn.String(), db), db.Exec(ctx, "DROP DATABASE "+name))
}

// cluster is some wardcast processes, whose NATS server runs in this one.
type cluster struct {
	*bench
	dir, dsn string
	db       clickhouse.Conn
	sites    []string // the processes' addresses, oldest first
}

func (c *cluster) config() string { return filepath.Join(c.dir, "wardcast.yaml") }

func (c *cluster) measure(ctx context.Context, n int, events []clinical.Event) error {
	server, err := stream.StartServer(filepath.Join(c.dir, "nats"), "127.0.0.1:0", nil)
	if err != nil {
		return err
	}
	defer server.Close()
	server.Admit(func(context.Context, string) (stream.Grant, error) { return stream.Grant{All: true}, nil })
	for range n {
		stop, err := c.start(ctx, server.PrivateURL())
		if err != nil {
			return err
		}
		defer stop()
	}
	before, err := c.usage(ctx)
	if err != nil {
		return err
	}
	if err := connected(server.URL(), func(js jetstream.JetStream) error { return feed(ctx, js, events) }); err != nil {
		return err
	}
	if err := patiently(ctx, func() error { return c.hasStored(ctx, len(events)) }); err != nil {
		return err
	}
	after, err := c.usage(ctx)
	for i, used := range after {
		fmt.Printf("process %d of %d %8.2f processor-seconds %8.1f MB read from NATS\n", i+1, n, used.seconds-before[i].seconds, (used.bytes-before[i].bytes)/1e6)
	}
	return err
}

// start returns once one more process is ready.
func (c *cluster) start(ctx context.Context, nats string) (stop func(), err error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	free.Close()
	address := free.Addr().String()
	serve := exec.CommandContext(ctx, c.Wardcast, "serve", "--data", filepath.Join(c.dir, fmt.Sprint(len(c.sites))), "--listen", address,
		"--nats", nats, "--clickhouse", c.dsn, "--model", c.Model, "--config", c.config(), "--clock", "events", "--page-replay")
	serve.Stderr = os.Stderr
	if err := serve.Start(); err != nil {
		return nil, err
	}
	stop = func() { _, _ = serve.Process.Kill(), serve.Wait() }
	c.sites = append(c.sites, "http://"+address)
	if err := patiently(ctx, func() error {
		return get(ctx, "http://"+address+"/readyz", io.Discard)
	}); err != nil {
		stop()
		return nil, err
	}
	return stop, nil
}

func patiently(ctx context.Context, try func() error) error {
	return retry.Policy{First: 250 * time.Millisecond, Limit: 3 * time.Minute}.Do(ctx, try)
}

// feed publishes a round of events each second, in a message for each feed. A patient has one feed.
func feed(ctx context.Context, js jetstream.JetStream, events []clinical.Event) error {
	tick := time.Tick(time.Second)
	for round := range slices.Chunk(events, roundEvents) {
		feeds := map[uint32][]clinical.Event{}
		for _, e := range round {
			n := crc32.Checksum([]byte(e.Patient), crc32.MakeTable(crc32.Castagnoli)) % sharedFeeds
			feeds[n] = append(feeds[n], e)
		}
		for _, n := range slices.Sorted(maps.Keys(feeds)) {
			if _, err := js.Publish(ctx, fmt.Sprint(subject, ".feed-", n), jsonLines(feeds[n]...)); err != nil {
				return err
			}
		}
		<-tick
	}
	return nil
}

func (c *cluster) hasStored(ctx context.Context, events int) error {
	var stored uint64
	err := c.db.QueryRow(ctx, "SELECT count() FROM events FINAL").Scan(&stored)
	if err == nil && stored != uint64(events) {
		return fmt.Errorf("the store has %d of %d events", stored, events)
	}
	return err
}

type usage struct{ seconds, bytes float64 }

// usage returns what each process has used so far, by its own metrics.
func (c *cluster) usage(ctx context.Context) (all []usage, err error) {
	for _, site := range c.sites {
		var text bytes.Buffer
		if err := get(ctx, site+"/metrics", &text); err != nil {
			return nil, err
		}
		parser := expfmt.NewTextParser(model.UTF8Validation)
		families, err := parser.TextToMetricFamilies(&text)
		seconds, read := families["process_cpu_seconds_total"].GetMetric(), families["wardcast_nats_received_bytes_total"].GetMetric()
		if err != nil || len(seconds) == 0 || len(read) == 0 {
			return nil, errors.Join(errors.New("a metric is missing"), err)
		}
		all = append(all, usage{seconds[0].GetCounter().GetValue(), read[0].GetCounter().GetValue()})
	}
	return all, nil
}
