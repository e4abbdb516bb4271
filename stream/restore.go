package stream

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"

	"github.com/nats-io/nats.go/jetstream"
)

// restoring stands in for the log's format until a restore is whole, so that no service starts on half of one.
const restoring = "half-restored"

// Restore takes from a backup what is missing or damaged, and keeps all that is newer. No service may be running.
func (u *Upkeep) Restore(ctx context.Context, backup *Archive) (Outcome, error) {
	held, err := u.broker.survey(ctx)
	if err != nil {
		return Outcome{}, err
	}
	log := u.folder.ledger.Log
	if held[logStream] != nil {
		log = held[logStream].Config.Metadata
	}
	if held.unused() || log["format"] == restoring {
		return u.restoreAll(ctx, backup)
	}
	if log != nil && log["id"] != backup.manifest.Log["id"] {
		return Outcome{}, errors.New("another log is already here; restore into an empty data folder or JetStream")
	}
	// The streams come first, as the list of erasures is among them.
	u.backup, u.needsStore, u.repairing = backup, false, true
	first, _, err := u.mendAll(ctx, true)
	if err != nil {
		return Outcome{}, err
	}
	audited, err := u.Audited(ctx, backup.Taken())
	if err != nil {
		return Outcome{}, err
	}
	erased, err := u.loadStore(ctx, backup, audited)
	if err != nil {
		return Outcome{}, err
	}
	u.needsStore = true
	done, err := u.Repair(ctx)
	if err == nil && len(first) > 0 {
		err = u.reopenLedger(ctx)
	}
	done.Mended, done.Newer, done.Erased = append(first, done.Mended...), true, erased
	return done, err
}

// loadStore loads the backup's history, but for the patients given and those erased since. It returns their number.
func (u *Upkeep) loadStore(ctx context.Context, backup *Archive, without []string) (int, error) {
	erasures, err := u.broker.erasures(ctx)
	if err != nil {
		return 0, err
	}
	stored, err := u.history.Reached(ctx, logID(backup.manifest.Log), u.broker.partitions)
	if err != nil {
		return 0, err
	}
	var earlier []string
	for _, e := range erasures {
		if e.Time.After(backup.Taken()) {
			without = append(without, e.Patient)
		} else if slices.Max(stored) > 0 && slices.Min(stored)+1 < backup.manifest.First[outputStream] {
			earlier = append(earlier, e.Patient) // a store older than the backup is about to pass their erasure by
		}
	}
	if err := u.history.Erase(ctx, earlier...); err != nil {
		return 0, err
	}
	rows, err := backup.store()
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	without = backup.withAliases(without)
	return len(without), u.history.Load(ctx, rows, without...)
}

// restoreAll loads a backup into a JetStream that holds nothing of use. A store that is ahead of the backup brings it up to date.
func (u *Upkeep) restoreAll(ctx context.Context, backup *Archive) (done Outcome, err error) {
	b, m := u.broker, backup.manifest
	for _, name := range []string{sharedStream, inboxStream, stateStream, blockStream, outputStream, alertStream, objectStream, logStream} { // the log last, as it bears the mark
		if err := b.js.DeleteStream(ctx, name); err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
			return done, err
		}
	}
	// A store that outlived the log has a place among outputs that are lost, and must not keep it.
	m.Log = maps.Clone(m.Log)
	m.Log["restored_from"] = logID(m.Log)
	m.Log["format"], m.Log["restore"] = restoring, rand.Text()
	if err := b.open(ctx, m); !errors.Is(err, errMismatch) {
		return done, err
	}
	if err := backup.load(ctx, b, func(dumped) (bool, error) { return true, nil }); err != nil {
		return done, err
	}
	outputs, err := b.extent(ctx, b.outputs)
	if err != nil {
		return done, err
	}
	stored, err := u.history.Reached(ctx, m.Log["restored_from"], b.partitions)
	if err != nil {
		return done, err
	}
	var erased []string
	done.Whole, done.Newer = true, slices.Max(stored) > outputs.LastSeq && !backup.Taken().IsZero()
	if done.Newer {
		if erased, err = u.Audited(ctx, backup.Taken()); err != nil {
			return done, err
		}
	}
	if done.Erased, err = u.loadStore(ctx, backup, erased); err != nil {
		return done, err
	}
	if done.Newer {
		if done.Resent, err = u.resend(ctx, erased); err != nil {
			return done, err
		}
	}
	if err := u.Finish(ctx); err != nil {
		return done, err
	}
	if err := b.markCurrent(ctx, backup.manifest.Log["format"]); err != nil {
		return done, err
	}
	if err := b.open(ctx, manifest{}); err != nil {
		return done, err
	}
	return done, u.reopenLedger(ctx)
}
