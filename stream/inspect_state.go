package stream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/wardcast/wardcast/monitor"
)

// references are what the checkpoints and the workers' last outputs say of the other streams.
type references struct {
	checkpointed uint64 // the entry that every partition has checkpointed
	committed    uint64 // the entry up to which every partition's outputs are out
	entry        uint64 // the last entry that any has applied
	notice       uint64 // the last notice that any has sent
	settings     monitor.Settings
	heads        []monitor.Head
	unreadable   error // why some head could not be read
}

func (b *broker) references(ctx context.Context) (references, error) {
	at := references{checkpointed: math.MaxUint64, committed: math.MaxUint64}
	for p := range partition(b.partitions) {
		head, err := b.readHead(ctx, p)
		if errors.Is(err, errUnreadable) {
			at.unreadable = err
		} else if err != nil {
			return at, err
		}
		last, err := b.lastOutput(ctx, p)
		if err != nil {
			return at, err
		}
		at.checkpointed, at.committed = min(at.checkpointed, head.Seq), min(at.committed, last.cursor)
		at.entry, at.notice = max(at.entry, head.Seq, last.cursor), max(at.notice, last.notice)
		if head.Settings.Revision > at.settings.Revision {
			at.settings = head.Settings
		}
		at.heads = append(at.heads, head)
	}
	return at, nil
}

// readHead returns a partition's last head, or a zero one if it has none.
func (b *broker) readHead(ctx context.Context, p partition) (head monitor.Head, err error) {
	data, err := b.readState(ctx, p.head())
	if data != nil && json.Unmarshal(data, &head) != nil {
		return monitor.Head{}, errUnreadable
	}
	return head, err
}

// readPatients calls take, from several goroutines, with each saved record. It returns the patients who have none.
func (b *broker) readPatients(ctx context.Context, patients []string, take func([]byte) error) (absent []string, err error) {
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for _, id := range patients {
		group.Go(func() error {
			data, err := b.readState(ctx, patientKey(id))
			if err != nil {
				return err
			} else if data != nil {
				return take(data)
			}
			mu.Lock()
			defer mu.Unlock()
			absent = append(absent, id)
			return nil
		})
	}
	err = group.Wait()
	return absent, err
}

// readActive reads the records that a head names, and fails if any is gone that was not erased.
func (b *broker) readActive(ctx context.Context, head monitor.Head, take func([]byte) error) error {
	absent, err := b.readPatients(ctx, head.Active, take)
	if err != nil || len(absent) == 0 {
		return err
	}
	erased, err := b.erasedInLog(ctx, head.Seq, math.MaxUint64)
	absent = slices.DeleteFunc(absent, func(id string) bool { return erased[id] > 0 })
	if len(absent) > 0 && err == nil {
		return fmt.Errorf("%w: %d of a partition's %d patients are missing", errUnreadable, len(absent), len(head.Active))
	}
	return err
}

// state checks the checkpoints and their blocks. They are mended as a whole, from the log or from a backup and the log.
func (in *inspector) state(ctx context.Context) ([]Finding, error) {
	at, err := in.broker.references(ctx)
	if err != nil {
		return nil, err
	}
	damaged := blockStream
	cause, _, err := in.shortfall(ctx, blockStream, 0)
	if cause == "" && err == nil {
		damaged = stateStream
		cause, err = in.stateFault(ctx, at)
	}
	if cause == "" || err != nil {
		return nil, err
	}
	short, end, err := in.shortfall(ctx, logStream, at.entry)
	if err != nil {
		return nil, err
	}
	lost, err := in.broker.lastLost(ctx, in.broker.log, 0)
	if short != "" {
		lost = end
	}
	var from *Archive
	if lost > 0 && in.backup != nil && logID(in.backup.manifest.Log) == in.broker.id && in.backup.manifest.First[logStream] > lost {
		from = in.backup
	}
	return newFinding(damaged, cause, lost > 0 && from == nil).mendedBy(func(ctx context.Context) error {
		in.folder.ledger.Last[logStream], in.folder.ledger.Damaged[damaged] = end, cause
		return in.mendState(ctx, from, lost)
	}), err
}

// stateFault says what is wrong with the checkpoints, if anything.
func (in *inspector) stateFault(ctx context.Context, at references) (string, error) {
	cause, _, err := in.shortfall(ctx, stateStream, 0)
	if cause != "" || err != nil {
		return cause, err
	}
	err = at.unreadable
	for _, head := range at.heads {
		if err == nil {
			err = in.broker.readActive(ctx, head, func([]byte) error { return nil })
		}
	}
	if errors.Is(err, errUnreadable) {
		return err.Error(), nil
	} else if err != nil || in.folder.ledger.Log != nil {
		return "", err
	}
	// With no ledger, checkpoints that went back show only in that the log no longer reaches them.
	excused, err := in.broker.writtenOff(ctx, logStream)
	if err != nil {
		return "", err
	}
	lost, err := in.broker.lastLost(ctx, in.broker.log, max(at.checkpointed, excused))
	if log := in.broker.log.CachedInfo().State; lost > 0 && lost < log.FirstSeq && log.Msgs > 0 {
		cause = fmt.Sprintf("it reaches entry %d, and the log starts at %d", at.checkpointed, log.FirstSeq)
	}
	return cause, err
}
