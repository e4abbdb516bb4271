package stream

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// A dump is JSON Lines: a manifest, and then messages. It holds the checkpoints,
// and of each stream only the tail that is not yet checkpointed, stored or delivered.
// JetStream's own snapshots will not do, as they lose any key that is overwritten meanwhile.

type manifest struct {
	Log   map[string]string `json:"log"`   // its metadata
	First map[string]uint64 `json:"first"` // by stream, where the places of messages matter
}

type dumped struct {
	Stream  string      `json:"stream"`
	Seq     uint64      `json:"seq"`
	Subject string      `json:"subject"`
	Header  nats.Header `json:"header,omitempty"`
	Data    []byte      `json:"data,omitempty"`
}

// Backup writes all that a service needs to carry on, and does not disturb one that is running.
type Backup struct {
	broker   *broker
	manifest manifest
}

// BeginBackup notes where the tails begin. Dump the store after this, and the Backup after that.
func BeginBackup(ctx context.Context, conn *nats.Conn, history Store) (*Backup, error) {
	b, err := newBroker(conn)
	if err != nil {
		return nil, err
	}
	if _, err := b.js.Stream(ctx, logStream); err != nil {
		return nil, fmt.Errorf("there is no log to back up: %w", err)
	}
	if err := b.open(ctx, manifest{}); err != nil {
		return nil, err
	}
	stored, err := history.Position(ctx, b.id)
	if err != nil {
		return nil, err
	}
	beforeRestore, err := history.Position(ctx, b.log.CachedInfo().Config.Metadata["id"])
	if err != nil {
		return nil, err
	}
	if stored+beforeRestore == 0 && b.outputs.CachedInfo().State.FirstSeq > 1 {
		return nil, errors.New("this store lacks history that the log no longer holds: give the same --clickhouse and --data as serve has")
	}
	queues, err := Bucket{b.shared, positionPrefix}.Keys(ctx)
	if err != nil {
		return nil, err
	}
	checkpointed, delivered, err := b.doneWith(ctx, queues)
	if err != nil {
		return nil, err
	}
	// A cursor beyond the checkpoints must come too, or the replay would page again.
	for p := range partition(b.partitions) {
		last, cursor, err := b.lastOutput(ctx, p)
		if err != nil {
			return nil, err
		}
		if cursor > checkpointed {
			stored = min(stored, last-1)
		}
	}
	backup := &Backup{b, manifest{b.log.CachedInfo().Config.Metadata, map[string]uint64{}}}
	for stream, done := range map[jetstream.Stream]uint64{b.log: checkpointed, b.outputs: stored, b.alerts: delivered} {
		info := stream.CachedInfo()
		backup.manifest.First[info.Config.Name] = max(min(done, info.State.LastSeq)+1, info.State.FirstSeq)
	}
	return backup, nil
}

// Dump writes the backup. Each stream comes before those that its messages lead
// to or rest on, so whatever moves on meanwhile is found further along.
func (b *Backup) Dump(ctx context.Context, w io.Writer) error {
	lines := json.NewEncoder(w)
	if err := lines.Encode(b.manifest); err != nil {
		return err
	}
	for _, name := range []string{sharedStream, inboxStream, stateStream, outputStream, alertStream, logStream, objectStream} {
		stream, err := b.broker.js.Stream(ctx, name)
		if err != nil {
			return err
		}
		keyed := stream.CachedInfo().Config.MaxMsgsPerSubject > 0 // so read on to the very end, where overwritten keys have gone
		for seq := max(b.manifest.First[name], 1); keyed || seq <= stream.CachedInfo().State.LastSeq; seq++ {
			msg, err := stream.GetMsg(ctx, seq, jetstream.WithGetMsgSubject(">"))
			if errors.Is(err, jetstream.ErrMsgNotFound) {
				break
			} else if err != nil {
				return err
			}
			maps.DeleteFunc(msg.Header, func(key string, _ []string) bool { return !isContent(key) })
			if err := lines.Encode(dumped{name, msg.Sequence, msg.Subject, msg.Header, msg.Data}); err != nil {
				return err
			}
			seq = msg.Sequence
		}
	}
	return nil
}

// isContent reports whether a header is part of a message, and not of how it was once published or read.
func isContent(header string) bool {
	return !strings.HasPrefix(header, "Nats-") || header == jetstream.MsgIDHeader || header == jetstream.MsgTTLHeader || header == jetstream.MsgRollup
}

// restoring stands in for the log's format until a restore is whole, so that no service starts on half of one.
const restoring = "half-restored"

// Restore loads a dump into a JetStream that has no log. If that has the very
// log that the dump came from, it is left as it is, and restored is false.
func Restore(ctx context.Context, conn *nats.Conn, r io.Reader) (restored bool, err error) {
	b, err := newBroker(conn)
	if err != nil {
		return false, err
	}
	var m manifest
	lines := json.NewDecoder(r)
	if err := lines.Decode(&m); err != nil || !readable(m.Log["format"]) {
		return false, errors.Join(fmt.Errorf("the backup is not of format 1 to %s", formatVersion), err)
	}
	if wanted, err := b.clearFor(ctx, m); !wanted {
		return false, err
	}
	// A store that outlived the log has a place among outputs that are lost, and must not keep it.
	written := m.Log["format"]
	m.Log["format"], m.Log["restore"] = restoring, rand.Text()
	if err := b.open(ctx, m); !errors.Is(err, errMismatch) {
		return false, err
	}
	if err := b.load(ctx, lines, m); err != nil {
		return false, err
	}
	err = b.markCurrent(ctx, written)
	return err == nil, err
}

// clearFor reports whether a dump is to be loaded, and removes what an earlier try left.
func (b *broker) clearFor(ctx context.Context, m manifest) (wanted bool, err error) {
	log, err := b.js.Stream(ctx, logStream)
	if err != nil {
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			return true, nil
		}
		return false, err
	}
	switch held := log.CachedInfo().Config.Metadata; {
	case held["id"] != m.Log["id"]:
		return false, errors.New("another log is already here; restore into an empty data folder or JetStream")
	case held["format"] != restoring:
		return false, nil
	}
	for _, name := range []string{sharedStream, inboxStream, stateStream, outputStream, alertStream, objectStream, logStream} {
		if err := b.js.DeleteStream(ctx, name); err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
			return false, err
		}
	}
	return true, nil
}

func (b *broker) load(ctx context.Context, lines *json.Decoder, m manifest) error {
	var state []*nats.Msg // the bulk of a dump, so it is synced in batches
	for size := 0; ; {
		var d dumped
		err := lines.Decode(&d)
		if len(state) > 0 && (d.Stream != stateStream || len(state) == maxBatch || size >= stepBytes) {
			if _, err := b.publishAtomically(ctx, state); err != nil {
				return err
			}
			state, size = nil, 0
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		msg := message(d.Subject, d.Data)
		maps.Copy(msg.Header, d.Header)
		if d.Stream == stateStream {
			state, size = append(state, msg), size+len(d.Data)
			continue
		}
		ack, err := b.js.PublishMsg(ctx, msg)
		if err != nil {
			return err
		}
		if m.First[d.Stream] != 0 && ack.Sequence != d.Seq {
			return fmt.Errorf("message %d of %s came back as %d", d.Seq, d.Stream, ack.Sequence)
		}
	}
}
