package stream

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// mendAll mends one finding at a time, since each changes the next. Without acceptLoss,
// it stops as soon as there is one that would lose something, and returns those left.
func (in *inspector) mendAll(ctx context.Context, acceptLoss bool) (mended, left []Finding, err error) {
	for {
		findings, err := in.inspect(ctx)
		lossy := slices.ContainsFunc(findings, func(f Finding) bool { return f.Loss != "" })
		if err != nil || len(findings) == 0 || lossy && !acceptLoss {
			return mended, findings, err
		}
		next := findings[0]
		if slices.ContainsFunc(mended, func(f Finding) bool { return f.What == next.What }) {
			return mended, findings, fmt.Errorf("%s, and that could not be mended", next.What)
		}
		in.folder.ledger.Unfinished = in.folder.ledger.Unfinished || next.Loss != ""
		if err := in.folder.save(); err != nil {
			return mended, findings, err
		}
		if err := errors.Join(next.mend(ctx), in.folder.save()); err != nil {
			return mended, findings, fmt.Errorf("%s, and mending that failed: %w", next.What, err)
		}
		mended = append(mended, next)
	}
}

// reopenLedger ends a repair. It marks the log, so that every process drops its old ledger.
func (in *inspector) reopenLedger(ctx context.Context) error {
	config := in.broker.log.CachedInfo().Config
	config.Metadata = maps.Clone(config.Metadata)
	config.Metadata["repair"] = rand.Text()
	if _, err := in.broker.js.UpdateStream(ctx, config); err != nil {
		return err
	}
	replay := in.folder.ledger.Replay
	in.folder.ledger = newLedger(config.Metadata)
	in.folder.ledger.Replay = replay
	return in.folder.update(ctx, in.broker)
}

// remake makes the absent streams. A server finds the messages of one whose description alone was damaged.
func (in *inspector) remake(ctx context.Context, held holdings) error {
	log := in.folder.ledger.Log
	if log == nil && in.backup != nil {
		log = in.backup.manifest.Log
	}
	if log == nil && held[logStream] == nil {
		return errors.New("there is neither a ledger nor a backup to say how the log was laid out")
	}
	if err := in.broker.open(ctx, manifest{Log: log}); err != nil {
		return err
	}
	for _, name := range streamNames {
		stream, err := in.broker.js.Stream(ctx, name)
		if err == nil && held[name] == nil {
			_, err = in.broker.js.UpdateStream(ctx, stream.CachedInfo().Config) // which writes the description anew
		}
		if err != nil {
			return err
		}
		if held[name] == nil && in.folder.ledger.Log == nil {
			in.folder.ledger.Damaged[name] = "it was missing"
		}
	}
	return nil
}

// settle has the ledger accept a stream as it now is.
func (in *inspector) settle(stream string) {
	delete(in.folder.ledger.Last, stream)
	delete(in.folder.ledger.Damaged, stream)
}

// passOver accepts that messages up to a place are gone, and sees that no new one takes the place of one of them.
func (in *inspector) passOver(ctx context.Context, stream jetstream.Stream, lost uint64) error {
	if nameOf(stream) == inboxStream { // nothing names its places, so they can be used again
		extent, err := in.broker.extent(ctx, stream)
		if err != nil {
			return err
		}
		lost = min(lost, extent.LastSeq)
	}
	err := errors.Join(in.broker.skip(ctx, stream, lost), in.broker.writeOff(ctx, nameOf(stream), lost))
	if err == nil {
		in.settle(nameOf(stream))
	}
	return err
}

// mendState replaces the checkpoints with those of a backup, or with none. The log is whole after lost.
func (in *inspector) mendState(ctx context.Context, from *Archive, lost uint64) error {
	if err := in.folder.save(); err != nil {
		return err
	}
	if err := errors.Join(in.broker.js.DeleteStream(ctx, stateStream), in.broker.js.DeleteStream(ctx, blockStream)); err != nil {
		return err
	}
	err := in.broker.open(ctx, manifest{})
	if err == nil && from != nil {
		err = from.load(ctx, in.broker, func(d dumped) (bool, error) { return d.Stream == stateStream || d.Stream == blockStream, nil })
	} else if err == nil {
		err = in.broker.writeOff(ctx, logStream, lost)
	}
	if err == nil {
		in.settle(stateStream)
		in.settle(blockStream)
	}
	return err
}

// mendShared takes absent keys from the backup, and the settings from the checkpoints if theirs are newer.
func (in *inspector) mendShared(ctx context.Context) error {
	// A channel's old place would have it send old pages again.
	if err := in.fillIn(ctx, sharedStream, func(subject string) bool { return !strings.HasPrefix(subject, keyPrefix+positionPrefix) }); err != nil {
		return err
	}
	at, err := in.broker.references(ctx)
	if err != nil {
		return err
	}
	value, err := Bucket{in.broker.shared, ""}.Get(ctx, settingsKey)
	if err != nil {
		return err
	}
	if held, _ := decodeSettings(value); held.Settings.Revision < at.settings.Revision {
		held.Settings = at.settings
		value, _ = json.Marshal(held)
		if _, err := in.broker.shared.Put(ctx, settingsKey, value); err != nil {
			return err
		}
	}
	in.settle(sharedStream)
	return nil
}

// mendObjects drops what cannot be read, and takes what is absent from the backup.
// A message whose body is still gone is then deleted, to be found as a gap.
func (in *inspector) mendObjects(ctx context.Context) error {
	b := in.broker
	whole, _, err := b.readObjects(ctx)
	if err != nil {
		return err
	}
	stream, err := b.js.Stream(ctx, objectStream)
	if err != nil {
		return err
	}
	err = each(ctx, stream, ">", 0, math.MaxUint64, func(d delivery) error {
		var described jetstream.ObjectInfo
		id, isChunk := strings.CutPrefix(d.subject, chunkPrefix)
		if !isChunk && json.Unmarshal(d.data, &described) == nil {
			id = described.NUID
		}
		if whole[id] {
			return nil
		}
		return stream.Purge(ctx, jetstream.WithPurgeSubject(d.subject))
	})
	if err = cmp.Or(err, in.fillIn(ctx, objectStream, func(string) bool { return true })); err != nil {
		return err
	}
	for _, stream := range []jetstream.Stream{b.log, b.outputs} {
		err = errors.Join(err, each(ctx, stream, ">", 0, math.MaxUint64, func(d delivery) error {
			err := b.withBodies(ctx, func(delivery) error { return nil })(d)
			if errors.Is(err, jetstream.ErrObjectNotFound) {
				return stream.DeleteMsg(ctx, d.seq)
			}
			return err
		}))
	}
	if err == nil {
		in.settle(objectStream)
	}
	return err
}

// readObjects returns the ids of the objects that can be read, and the names of the others.
func (b *broker) readObjects(ctx context.Context) (whole map[string]bool, unreadable []string, err error) {
	objects, err := b.objects.List(ctx)
	if err != nil && !errors.Is(err, jetstream.ErrNoObjectsFound) {
		return nil, nil, err
	}
	whole = map[string]bool{}
	for _, object := range objects {
		switch _, err := b.object(ctx, object.Name); {
		case err == nil:
			whole[object.NUID] = true
		case objectIsLost(err):
			unreadable = append(unreadable, object.Name)
		default:
			return nil, nil, err
		}
	}
	return whole, unreadable, nil
}

// fillIn loads the backup's messages on those wanted subjects of a stream that have none.
func (in *inspector) fillIn(ctx context.Context, name string, wanted func(subject string) bool) error {
	if in.backup == nil {
		return nil
	}
	stream, err := in.broker.js.Stream(ctx, name)
	if err != nil {
		return err
	}
	absent := map[string]bool{}
	return in.backup.load(ctx, in.broker, func(d dumped) (bool, error) {
		if d.Stream != name || !wanted(d.Subject) || absent[d.Subject] {
			return absent[d.Subject], nil
		}
		last, err := lastOn(ctx, stream, d.Subject)
		absent[d.Subject] = err == nil && last.Sequence == 0
		return absent[d.Subject], err
	})
}

// catchUp stores all the outputs that the store lacks and that are still there.
func (in *inspector) catchUp(ctx context.Context) error {
	return (&projector{broker: in.broker, store: in.store, own: allPartitions(in.broker.partitions)}).salvage(ctx)
}
