package stream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/monitor"
)

// A checkpoint saves the patients who changed, a few at a time between entries,
// and then a head that names the entry at which it began. A patient may thus be
// newer than the head; each knows their own place, and a replay passes them over
// until then. So a checkpoint never holds up a page, and may be cut off anywhere.
type checkpoint struct {
	wanted  bool
	work    int           // that a replay would have to do, in events
	size    int           // of the last checkpoint, in events
	busy    time.Duration // spent on entries since its last step
	head    []byte
	pending []string
	merged  []string // patients in the step under way whose records now only point to a survivor
}

const (
	// checkpointHeader, on an entry, asks for a checkpoint at once.
	checkpointHeader = "Wardcast-Checkpoint"

	checkpointInterval = 5 * time.Minute
	// checkpointWork is the least work between checkpoints. Larger ones wait for
	// half their own size, so that saving costs a fixed share however long stays grow.
	checkpointWork = 100_000
	// entryWork is what an entry costs a replay besides its events.
	entryWork = 10
	// idWork is added for an event with an ID, which takes twenty times the memory until a checkpoint seals it.
	idWork = 3

	stepPatients = 200
	stepBytes    = 4 << 20
	// A step holds up a page for stepTime. Under load it may take as long as the entries before it did, up to
	// longestStep, or the checkpoint would fall behind, and a monitor's events would pile up unsealed.
	stepTime, longestStep = 10 * time.Millisecond, 200 * time.Millisecond
)

func (c *checkpoint) count(events []clinical.Event) {
	c.work += len(events) + entryWork
	for i := range events {
		if events[i].ID != "" {
			c.work += idWork
		}
	}
	c.wanted = c.wanted || c.work >= max(checkpointWork, c.size/2)
}

var alwaysReady = func() chan struct{} { c := make(chan struct{}); close(c); return c }()

// ready is a channel to select on, which yields while there is a step to take.
func (c *checkpoint) ready() <-chan struct{} {
	if c.head != nil || c.wanted && c.work > 0 {
		return alwaysReady
	}
	return nil
}

func (w *worker) finalCheckpoint(ctx context.Context) error {
	w.checkpoint.wanted = true
	for w.checkpoint.ready() != nil {
		if err := w.continueCheckpoint(ctx); err != nil {
			return err
		}
	}
	return nil
}

// continueCheckpoint begins a checkpoint if none is under way, and takes one step of it.
func (w *worker) continueCheckpoint(ctx context.Context) error {
	// The cursor shows that the log had come this far, should that be lost.
	if w.committed < w.progress.Seq {
		if err := w.writeOutput(ctx, nil, w.progress.Seq); err != nil {
			return err
		}
	}
	before := w.stateFence
	last, err := w.saveStep(ctx)
	// A merged patient's one-part pointer overwrites only part 0 of their record. The other parts, and the blocks, never expire, so purge them.
	for c := &w.checkpoint; err == nil && len(c.merged) > 0; c.merged = c.merged[1:] {
		err = errors.Join(
			w.broker.purgeState(ctx, patientKey(c.merged[0]), jetstream.WithPurgeSequence(before)),
			w.broker.purgeState(ctx, blocksKey(hashToken(c.merged[0]))),
		)
	}
	if err == nil && last {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.monitor.Release()
	}
	return err
}

func (w *worker) saveStep(ctx context.Context) (last bool, err error) {
	w.saving.Lock()
	defer w.saving.Unlock()
	msgs, last, err := w.nextStep()
	if err != nil {
		return false, err
	}
	return last, w.writeState(ctx, msgs)
}

func (w *worker) nextStep() (msgs []*nats.Msg, last bool, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	c := &w.checkpoint
	if c.head == nil {
		if c.head, err = json.Marshal(w.monitor.Head()); err != nil {
			return nil, false, err
		}
		c.pending, c.size = w.monitor.Unsaved()
		c.wanted, c.work, c.busy = false, 0, 0
	}
	allowed := min(max(c.busy, stepTime), longestStep)
	c.busy = 0
	for size, began := 0, time.Now(); len(c.pending) > 0; c.pending = c.pending[1:] {
		if len(msgs) >= stepPatients || size >= stepBytes || len(msgs) > 0 && time.Since(began) >= allowed {
			return msgs, false, nil
		}
		saved, err := w.monitor.Save(c.pending[0])
		if err != nil {
			return nil, false, err
		}
		if saved.Merged {
			c.merged = append(c.merged, saved.Patient)
		}
		added := append(blockMessages(saved), w.savedMessages(saved)...)
		for _, msg := range added {
			size += len(msg.Data)
		}
		msgs = append(msgs, added...)
	}
	msgs, c.head = append(msgs, stateMessages(w.partition.head(), c.head, 0)...), nil
	return msgs, true, nil
}

// savedMessages stores a patient. Only one who has left may expire, and needs an index to their stays.
func (w *worker) savedMessages(saved monitor.Saved) []*nats.Msg {
	if saved.Data == nil {
		return nil
	}
	if !saved.Resting || saved.Merged {
		return stateMessages(patientKey(saved.Patient), saved.Data, 0)
	}
	const indexedStays = 500 // the latest; a batch has room for no more
	life := w.chartLife
	msgs := stateMessages(patientKey(saved.Patient), saved.Data, life)
	for _, stay := range saved.Stays[max(0, len(saved.Stays)-indexedStays):] {
		msgs = append(msgs, stateMessages(stayKey(stay), []byte(saved.Patient), life)...)
	}
	return msgs
}

// restore loads the last checkpoint: its head, and the patients who were in beds. It fails if any of that, or of the log since, is gone.
func (w *worker) restore(ctx context.Context) error {
	head, err := w.broker.readHead(ctx, w.partition)
	if err != nil {
		return err
	}
	excused, err := w.broker.writtenOff(ctx, logStream)
	if err != nil {
		return err
	}
	if lost, err := w.broker.lastLost(ctx, w.broker.log, max(head.Seq, excused)); err != nil {
		return err
	} else if lost > 0 {
		return damage([]Finding{newFinding(logStream, fmt.Sprintf("entries up to %d are missing, and the checkpoint is at %d", lost, head.Seq), true)})
	}
	if head.Version == 0 {
		w.monitor = monitor.New(monitor.Settings{})
		return nil
	}
	if err := w.models.loadAll(ctx, &head.Settings); err != nil {
		return err
	}
	if w.monitor, err = monitor.Resume(head); err != nil {
		return err
	}
	w.progress.Seq = head.Seq
	w.clock.advance(head.Now)
	return w.broker.readActive(ctx, head, w.restorePatient)
}

func (w *worker) restorePatient(saved []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.monitor.Restore(saved)
}

// purgeErased removes every saved part of erased patients, and asks for a head that does not name them and for a scrub.
func (w *worker) purgeErased(ctx context.Context, out *monitor.Output) error {
	var keys []string
	for _, erased := range out.Erased {
		for _, stay := range erased.Stays {
			keys = append(keys, stayKey(stay))
		}
		// The record goes last, since a replay needs it to find the stays.
		w.checkpoint.wanted, keys = true, append(keys, blocksKey(hashToken(erased.Patient)), patientKey(erased.Patient))
	}
	for _, key := range keys {
		if err := w.broker.purgeState(ctx, key); err != nil {
			return err
		}
	}
	if len(keys) == 0 {
		return nil
	}
	return w.broker.requestScrub(ctx)
}
