package stream

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// formatVersion covers the layout of the streams and buckets, and of the messages in them.
// Format 1 has no stream of blocks, and its settings name one model. It is read as it is.
const formatVersion = "2"

func readable(format string) bool { return format == "1" || format == formatVersion }

const (
	// DefaultPartitions is the number of partitions in a new log, and so the most processes that can share it.
	DefaultPartitions = 4
	maxPartitions     = 256

	// inboxBytes is how much unrouted input may wait before producers are refused.
	inboxBytes = 1 << 30
	// repeatWindow is how long a notice that is sent again is recognised and dropped.
	repeatWindow = 24 * time.Hour
)

// The streams. NATS names the last two after the buckets.
const (
	inboxStream  = "WARDCAST_IN"
	logStream    = "WARDCAST_LOG"
	alertStream  = "WARDCAST_ALERTS"
	outputStream = "WARDCAST_OUT"
	stateStream  = "WARDCAST_STATE"
	blockStream  = "WARDCAST_BLOCKS"
	sharedStream = "KV_" + bucketName
	objectStream = "OBJ_" + bucketName

	bucketName = "wardcast"
)

// newLog describes a log that is yet to be made.
func newLog(partitions int) manifest {
	return manifest{Log: map[string]string{"format": formatVersion, "id": rand.Text(), "partitions": strconv.Itoa(cmp.Or(partitions, DefaultPartitions))}}
}

// broker is the connection to JetStream, and what wardcast keeps there.
type broker struct {
	conn *nats.Conn
	js   jetstream.JetStream

	inbox, log, outputs, alerts, state, blocks jetstream.Stream

	shared  jetstream.KeyValue    // settings, cursors and Buckets
	objects jetstream.ObjectStore // models, and messages too large for NATS

	id         string // tells this log from any other that a store has seen, and from itself before a restore
	partitions int
	folder     *Folder // whose ledger writes are checked against; nil outside a service
}

func newBroker(conn *nats.Conn) (*broker, error) {
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(requestTime))
	return &broker{conn: conn, js: js}, err
}

// join opens the log for a service, making or upgrading it if need be. Zero partitions accepts any number.
func (b *broker) join(ctx context.Context, partitions int) error {
	if err := b.open(ctx, newLog(partitions)); err != nil {
		return err
	}
	if err := b.equip(ctx); err != nil {
		return err
	}
	if partitions != 0 && partitions != b.partitions {
		return fmt.Errorf("%w: it has %d partitions, which cannot become %d", errMismatch, b.partitions, partitions)
	}
	if format := b.log.CachedInfo().Config.Metadata["format"]; format != formatVersion {
		return b.markCurrent(ctx, format)
	}
	return nil
}

// markCurrent gives the log the present format, which older releases refuse, and notes any older one that it was written in.
func (b *broker) markCurrent(ctx context.Context, written string) error {
	config := b.log.CachedInfo().Config
	config.Metadata = maps.Clone(config.Metadata)
	config.Metadata["format"] = formatVersion
	if written != formatVersion {
		config.Metadata["upgraded_from"] = written
	}
	_, err := b.js.UpdateStream(ctx, config)
	return err
}

// open makes whatever is absent, as the manifest has it, and leaves alone what an operator may have tuned.
func (b *broker) open(ctx context.Context, m manifest) (err error) {
	replicas := 1
	if b.js.Conn().ConnectedClusterName() != "" {
		replicas = 3
	}
	for _, want := range []struct {
		stream *jetstream.Stream
		jetstream.StreamConfig
	}{
		{&b.log, jetstream.StreamConfig{Name: logStream, Subjects: []string{logPrefix + "*"}, Duplicates: repeatWindow, Metadata: m.Log}},
		{&b.inbox, jetstream.StreamConfig{Name: inboxStream, MaxBytes: inboxBytes, Discard: jetstream.DiscardNew}},
		{&b.outputs, jetstream.StreamConfig{Name: outputStream, Subjects: []string{outPrefix + "*"}}},
		{&b.alerts, jetstream.StreamConfig{Name: alertStream, Subjects: []string{alertPrefix + ">", probeSubject}, Duplicates: repeatWindow, AllowAtomicPublish: true}},
		{&b.state, jetstream.StreamConfig{Name: stateStream, Subjects: []string{statePrefix + ">"}, MaxMsgsPerSubject: 1, AllowAtomicPublish: true, AllowMsgTTL: true}},
		{&b.blocks, jetstream.StreamConfig{Name: blockStream, Subjects: []string{blockPrefix + ">"}, MaxMsgsPerSubject: 1, AllowAtomicPublish: true}},
	} {
		want.Replicas, want.FirstSeq = replicas, m.First[want.Name]
		if want.Name == inboxStream {
			want.StreamConfig = withLanes(want.StreamConfig, max(partitionsOf(b.log), 1))
		}
		if *want.stream, err = b.js.Stream(ctx, want.Name); errors.Is(err, jetstream.ErrStreamNotFound) {
			*want.stream, err = b.js.CreateStream(ctx, want.StreamConfig)
		}
		if standsAlone(err) {
			want.Replicas = 1
			*want.stream, err = b.js.CreateStream(ctx, want.StreamConfig)
		}
		if err != nil {
			return fmt.Errorf("stream %s: %w", want.Name, err)
		}
		replicas = b.log.CachedInfo().Config.Replicas // the log is first, and the others follow it
	}
	if b.shared, err = b.js.KeyValue(ctx, bucketName); errors.Is(err, jetstream.ErrBucketNotFound) {
		b.shared, err = b.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: bucketName, Replicas: replicas})
	}
	if err != nil {
		return fmt.Errorf("key-value bucket: %w", err)
	}
	if b.objects, err = b.js.ObjectStore(ctx, bucketName); errors.Is(err, jetstream.ErrBucketNotFound) {
		b.objects, err = b.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: bucketName, Replicas: replicas})
	}
	if err != nil {
		return fmt.Errorf("object store: %w", err)
	}
	return b.readMetadata()
}

// errMismatch marks a log that no amount of waiting will make usable.
var errMismatch = errors.New("the log does not fit")

func logID(metadata map[string]string) string { return metadata["id"] + metadata["restore"] }

// partitionsOf returns 0 if the log does not say.
func partitionsOf(log jetstream.Stream) int {
	n, _ := strconv.Atoi(log.CachedInfo().Config.Metadata["partitions"])
	return n
}

func (b *broker) readMetadata() error {
	metadata := b.log.CachedInfo().Config.Metadata
	b.id = logID(metadata)
	b.partitions = partitionsOf(b.log)
	if !readable(metadata["format"]) || b.partitions < 1 {
		return fmt.Errorf("%w: it is of format %q, and this release reads formats 1 to %s", errMismatch, metadata["format"], formatVersion)
	}
	return nil
}

// extent returns the present state of a stream. Stream.Info would do, but is not safe for concurrent use.
func (b *broker) extent(ctx context.Context, stream jetstream.Stream) (jetstream.StreamState, error) {
	fresh, err := b.js.Stream(ctx, stream.CachedInfo().Config.Name)
	if err != nil {
		return jetstream.StreamState{}, err
	}
	return fresh.CachedInfo().State, nil
}
