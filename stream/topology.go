package stream

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// formatVersion covers the layout of the streams and of the messages in them.
const formatVersion = "1"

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
	sharedStream = "KV_" + bucketName
	objectStream = "OBJ_" + bucketName

	bucketName = "wardcast"
)

// newLog describes a log that is yet to be made.
func newLog(partitions int) manifest {
	return manifest{Log: map[string]string{"format": formatVersion, "id": rand.Text(), "partitions": strconv.Itoa(cmp.Or(partitions, DefaultPartitions))}}
}

// topology is what wardcast keeps in JetStream.
type topology struct {
	inbox, log, outputs, alerts, state jetstream.Stream

	shared  jetstream.KeyValue    // settings, cursors and Buckets
	objects jetstream.ObjectStore // models, and messages too large for NATS

	id         string // tells this log from any other that a store has seen, and from itself before a restore
	partitions int
}

// openTopology makes whatever is absent, as the manifest has it, and leaves alone what an operator may have tuned.
func openTopology(ctx context.Context, js jetstream.JetStream, m manifest) (t topology, err error) {
	replicas := 1
	if js.Conn().ConnectedClusterName() != "" {
		replicas = 3
	}
	for _, want := range []struct {
		stream *jetstream.Stream
		jetstream.StreamConfig
	}{
		{&t.log, jetstream.StreamConfig{Name: logStream, Subjects: []string{logPrefix + "*"}, Duplicates: repeatWindow, Metadata: m.Log}},
		{&t.inbox, jetstream.StreamConfig{Name: inboxStream, Subjects: []string{InSubjects}, MaxBytes: inboxBytes, Discard: jetstream.DiscardNew}},
		{&t.outputs, jetstream.StreamConfig{Name: outputStream, Subjects: []string{outPrefix + "*"}}},
		{&t.alerts, jetstream.StreamConfig{Name: alertStream, Subjects: []string{alertPrefix + ">"}, Duplicates: repeatWindow, AllowAtomicPublish: true}},
		{&t.state, jetstream.StreamConfig{Name: stateStream, Subjects: []string{statePrefix + ">"}, MaxMsgsPerSubject: 1, AllowAtomicPublish: true, AllowMsgTTL: true}},
	} {
		want.Replicas, want.FirstSeq = replicas, m.First[want.Name]
		if *want.stream, err = js.Stream(ctx, want.Name); errors.Is(err, jetstream.ErrStreamNotFound) {
			*want.stream, err = js.CreateStream(ctx, want.StreamConfig)
		}
		if err != nil {
			return t, fmt.Errorf("stream %s: %w", want.Name, err)
		}
	}
	if t.shared, err = js.KeyValue(ctx, bucketName); errors.Is(err, jetstream.ErrBucketNotFound) {
		t.shared, err = js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: bucketName, Replicas: replicas})
	}
	if err != nil {
		return t, fmt.Errorf("key-value bucket: %w", err)
	}
	if t.objects, err = js.ObjectStore(ctx, bucketName); errors.Is(err, jetstream.ErrBucketNotFound) {
		t.objects, err = js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: bucketName, Replicas: replicas})
	}
	if err != nil {
		return t, fmt.Errorf("object store: %w", err)
	}
	return t, t.readMetadata()
}

// errMismatch marks a log that no amount of waiting will make usable.
var errMismatch = errors.New("the log does not fit")

func (t *topology) readMetadata() error {
	metadata := t.log.CachedInfo().Config.Metadata
	t.id = metadata["id"] + metadata["restore"]
	t.partitions, _ = strconv.Atoi(metadata["partitions"])
	if metadata["format"] != formatVersion || t.partitions < 1 {
		return fmt.Errorf("%w: it is of format %q, and this release reads format %s", errMismatch, metadata["format"], formatVersion)
	}
	return nil
}

// extent returns the present state of a stream. Stream.Info would do, but is not safe for concurrent use.
func (s *Stream) extent(ctx context.Context, stream jetstream.Stream) (jetstream.StreamState, error) {
	fresh, err := s.js.Stream(ctx, stream.CachedInfo().Config.Name)
	if err != nil {
		return jetstream.StreamState{}, err
	}
	return fresh.CachedInfo().State, nil
}
