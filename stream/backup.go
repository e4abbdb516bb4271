package stream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/store"
)

// A dump is JSON Lines: a manifest, and then messages. It holds the checkpoints,
// and of each stream only the tail that is not yet checkpointed, stored or delivered.
// JetStream's own snapshots will not do, as they lose any key that is overwritten meanwhile.

type manifest struct {
	Log   map[string]string `json:"log"`            // its metadata
	First map[string]uint64 `json:"first"`          // by stream, where the places of messages matter
	Taken time.Time         `json:"taken,omitzero"` // since format 2
}

// dumped is a message. One with no subject marks the end of a stream whose last message is gone.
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

// BeginBackup refuses damaged data, and notes where the tails begin. Dump the store after this, and the Backup after that.
func (u *Upkeep) BeginBackup(ctx context.Context) (*Backup, error) {
	b, taken := u.broker, time.Now().UTC()
	if findings, err := u.Check(ctx); err != nil {
		return nil, err
	} else if len(findings) > 0 {
		return nil, damage(findings)
	}
	stored, err := b.stored(ctx, u.store)
	if err != nil {
		return nil, err
	}
	if stored+1 < b.outputs.CachedInfo().State.FirstSeq {
		return nil, errors.New("the store is behind: let the service run until it has caught up, and give the same --clickhouse and --data as serve has")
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
		last, err := b.lastOutput(ctx, p)
		if err != nil {
			return nil, err
		}
		if last.cursor > checkpointed {
			stored = min(stored, last.seq-1)
		}
	}
	filed, err := b.filed(ctx)
	if err != nil {
		return nil, err
	}
	backup := &Backup{b, manifest{b.log.CachedInfo().Config.Metadata, map[string]uint64{}, taken}}
	for stream, done := range map[jetstream.Stream]uint64{b.log: checkpointed, b.outputs: min(stored, filed), b.alerts: delivered} {
		info := stream.CachedInfo()
		backup.manifest.First[info.Config.Name] = max(min(done, info.State.LastSeq)+1, info.State.FirstSeq)
	}
	return backup, nil
}

// Dump writes the backup, in the order of streamNames, so whatever moves on meanwhile is found further along.
func (b *Backup) Dump(ctx context.Context, w io.Writer) error {
	lines := json.NewEncoder(w)
	if err := lines.Encode(b.manifest); err != nil {
		return err
	}
	for _, name := range streamNames {
		stream, err := b.broker.js.Stream(ctx, name)
		if err != nil {
			return err
		}
		first, last := b.manifest.First[name], stream.CachedInfo().State.LastSeq
		if stream.CachedInfo().Config.MaxMsgsPerSubject > 0 { // read on to the very end, where overwritten keys have gone
			last = math.MaxUint64
		}
		reached := max(first, 1) - 1
		err = each(ctx, stream, ">", reached, last, func(d delivery) error {
			reached = d.seq
			return lines.Encode(dumped{name, d.seq, d.subject, content(d.header), d.data})
		})
		if err == nil && first > 0 && reached < last {
			err = lines.Encode(dumped{Stream: name, Seq: last})
		}
		if err != nil {
			return err
		}
	}
	for _, stream := range []jetstream.Stream{b.broker.log, b.broker.outputs} {
		if extent, err := b.broker.extent(ctx, stream); err != nil {
			return err
		} else if extent.FirstSeq > b.manifest.First[nameOf(stream)] {
			return errors.New("an erasure or retention removed part of what was being copied; take the backup again")
		}
	}
	return nil
}

// content leaves the headers that are part of a message, and not of how it was once published or read.
func content(header nats.Header) nats.Header {
	maps.DeleteFunc(header, func(key string, _ []string) bool {
		return strings.HasPrefix(key, "Nats-") && key != jetstream.MsgIDHeader && key != jetstream.MsgTTLHeader && key != jetstream.MsgRollup
	})
	return header
}

// An Archive is a backup that has been read from end to end.
type Archive struct {
	manifest      manifest
	stream, store func() (io.ReadCloser, error)
	joined        map[string][]string // by merges
}

// OpenArchive verifies the two dumps of a backup, given a function that opens each.
func OpenArchive(streamDump, storeDump func() (io.ReadCloser, error)) (*Archive, error) {
	a := &Archive{stream: streamDump, store: storeDump}
	if err := a.read(func(dumped) error { return nil }); err != nil {
		return nil, err
	}
	rows, err := storeDump()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	a.joined, err = store.VerifyDump(rows)
	return a, err
}

// withAliases returns the distinct ids, and all that the backup has merged with them.
func (a *Archive) withAliases(ids []string) []string {
	var all []string
	for seen := map[string]bool{}; len(ids) > 0; ids = ids[1:] {
		if !seen[ids[0]] {
			seen[ids[0]], all, ids = true, append(all, ids[0]), slices.Concat(ids, a.joined[ids[0]])
		}
	}
	return all
}

// Taken returns when the backup began, or the zero time for one of format 1.
func (a *Archive) Taken() time.Time { return a.manifest.Taken }

func (a *Archive) read(take func(dumped) error) error {
	dump, err := a.stream()
	if err != nil {
		return err
	}
	defer dump.Close()
	lines := json.NewDecoder(dump)
	if err := lines.Decode(&a.manifest); err != nil || !readable(a.manifest.Log["format"]) {
		return errors.Join(fmt.Errorf("the backup is not of format 1 to %s", formatVersion), err)
	}
	for {
		var d dumped
		if err := lines.Decode(&d); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := take(d); err != nil {
			return err
		}
	}
}

// load publishes the wanted messages. Where places matter, each gets its old one.
func (a *Archive) load(ctx context.Context, b *broker, wanted func(dumped) (bool, error)) error {
	state, blocks := stateBatch{broker: b}, stateBatch{broker: b} // the bulk of a dump, so they are synced in batches
	placed, reached := map[string]jetstream.Stream{logStream: b.log, outputStream: b.outputs, alertStream: b.alerts}, map[string]uint64{}
	err := a.read(func(d dumped) error {
		if ok, err := wanted(d); !ok || err != nil {
			return err
		}
		msg, stream := message(d.Subject, d.Data), placed[d.Stream]
		maps.Copy(msg.Header, d.Header)
		switch {
		case d.Stream == stateStream:
			return state.add(ctx, msg)
		case d.Stream == blockStream:
			return blocks.add(ctx, msg)
		case d.Subject == "":
			return b.skip(ctx, stream, d.Seq)
		case stream != nil && d.Seq > reached[d.Stream]+1:
			if err := b.skip(ctx, stream, d.Seq-1); err != nil {
				return err
			}
		}
		ack, err := b.js.PublishMsg(ctx, msg)
		if err == nil && stream != nil && ack.Sequence != d.Seq {
			err = fmt.Errorf("message %d of %s came back as %d", d.Seq, d.Stream, ack.Sequence)
		}
		reached[d.Stream] = d.Seq
		return err
	})
	if err != nil {
		return err
	}
	return errors.Join(blocks.flush(ctx), state.flush(ctx))
}
