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
	work    int // that a replay would have to do, in events
	lately  int // the part of that since the last step
	size    int // of the last checkpoint, in events
	head    []byte
	pending []string
	writing *step // nil unless one is being stored
}

// A step is a part of a checkpoint. It is made between entries, and stored while the worker goes on.
type step struct {
	blocks, records []*nats.Msg
	merged          []string // patients whose records now only point to a survivor
	last            bool

	done chan struct{} // closed once it is stored, or err is set
	err  error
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
	// Making a step holds up a page for stepTime. After heavyWork it may take longestStep, and the worker waits
	// until it is stored. Otherwise the checkpoint would fall behind, and a monitor's events would pile up unsealed.
	stepTime, longestStep = 5 * time.Millisecond, 200 * time.Millisecond
	heavyWork             = 5000
)

func (c *checkpoint) count(events []clinical.Event) {
	work := len(events) + entryWork
	for i := range events {
		if events[i].ID != "" {
			work += idWork
		}
	}
	c.work, c.lately = c.work+work, c.lately+work
	c.wanted = c.wanted || c.work >= max(checkpointWork, c.size/2)
}

var alwaysReady = func() chan struct{} { c := make(chan struct{}); close(c); return c }()

// ready is a channel to select on, which yields while there is a step to begin.
func (c *checkpoint) ready() <-chan struct{} {
	if c.writing == nil && (c.head != nil || c.wanted && c.work > 0) {
		return alwaysReady
	}
	return nil
}

// written is a channel to select on, which yields while there is a step to end.
func (c *checkpoint) written() <-chan struct{} {
	if c.writing == nil {
		return nil
	}
	return c.writing.done
}

func (w *worker) finalCheckpoint(ctx context.Context) error {
	w.checkpoint.wanted = true
	for {
		if err := w.endStep(); err != nil || w.checkpoint.ready() == nil {
			return err
		}
		w.checkpoint.lately = heavyWork // no page is waiting
		if err := w.beginStep(ctx); err != nil {
			return err
		}
	}
}

// beginStep begins a checkpoint if none is under way, and sends its next step to be stored.
func (w *worker) beginStep(ctx context.Context) error {
	// The cursor shows that the log had come this far, should that be lost.
	if w.committed < w.progress.Seq {
		if err := w.writeOutput(ctx, nil, w.progress.Seq); err != nil {
			return err
		}
	}
	c, allowed := &w.checkpoint, stepTime
	if c.lately >= heavyWork {
		allowed = longestStep
	}
	w.sealing.Lock()
	next, err := w.nextStep(allowed)
	if err != nil {
		w.sealing.Unlock()
		return err
	}
	c.writing, c.lately = next, 0
	go func() {
		defer close(next.done)
		if len(next.blocks) > 0 {
			_, next.err = w.broker.publishAtomically(ctx, next.blocks)
		}
		w.sealing.Unlock()
		if next.err == nil {
			next.err = w.writeRecords(ctx, next)
		}
	}()
	if allowed == longestStep {
		return w.endStep()
	}
	return nil
}

func (w *worker) writeRecords(ctx context.Context, s *step) error {
	before := w.stateFence
	err := w.writeState(ctx, s.records)
	// A merged patient's one-part pointer overwrites only part 0 of their record. The other parts, and the blocks, never expire, so purge them.
	for i := 0; err == nil && i < len(s.merged); i++ {
		err = errors.Join(
			w.broker.purgeState(ctx, patientKey(s.merged[i]), jetstream.WithPurgeSequence(before)),
			w.broker.purgeState(ctx, blocksKey(hashToken(s.merged[i]))),
		)
	}
	return err
}

// endStep waits for any step that is being stored. After a checkpoint's last, it releases the patients who are at rest.
func (w *worker) endStep() error {
	s := w.checkpoint.writing
	if s == nil {
		return nil
	}
	<-s.done
	w.checkpoint.writing = nil
	if s.err == nil && s.last {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.monitor.Release()
	}
	return s.err
}

func (w *worker) nextStep(allowed time.Duration) (s *step, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	c, s := &w.checkpoint, &step{done: make(chan struct{})}
	if c.head == nil {
		if c.head, err = json.Marshal(w.monitor.Head()); err != nil {
			return nil, err
		}
		c.pending, c.size = w.monitor.Unsaved()
		c.wanted, c.work = false, 0
	}
	for size, began := 0, time.Now(); len(c.pending) > 0; c.pending = c.pending[1:] {
		if max(len(s.blocks), len(s.records)) >= stepPatients || size >= stepBytes || size > 0 && time.Since(began) >= allowed {
			return s, nil
		}
		saved, err := w.monitor.Save(c.pending[0])
		if err != nil {
			return nil, err
		}
		if saved.Merged {
			s.merged = append(s.merged, saved.Patient)
		}
		s.blocks, s.records = append(s.blocks, blockMessages(saved)...), append(s.records, w.savedMessages(saved)...)
		size += len(saved.Data)
		for _, packed := range saved.Blocks {
			size += len(packed)
		}
	}
	s.records, s.last, c.head = append(s.records, stateMessages(w.partition.head(), c.head, 0)...), true, nil
	return s, nil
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
	if err := w.resume(ctx, head); err != nil || excused <= head.Seq {
		return err
	}
	return w.passTo(ctx, excused)
}

func (w *worker) resume(ctx context.Context, head monitor.Head) (err error) {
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

// passTo skips the entries that a repair has written off. Those may have held the settings, so it takes the present ones.
func (w *worker) passTo(ctx context.Context, seq uint64) error {
	settings, err := w.broker.readSettings(ctx)
	if err == nil {
		err = w.models.loadAll(ctx, &settings)
	}
	if err != nil {
		return err
	}
	w.monitor.Step(&monitor.Input{Seq: seq, Settings: &settings})
	w.progress.Seq = seq
	return nil
}

func (w *worker) restorePatient(saved []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.monitor.Restore(saved)
}

// purgeErased removes every saved part of erased patients, and asks for a head that does not name them and for a scrub.
func (w *worker) purgeErased(ctx context.Context, out *monitor.Output) error {
	if len(out.Erased) == 0 {
		return nil
	}
	if err := w.endStep(); err != nil { // it may hold them
		return err
	}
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
	return w.broker.requestScrub(ctx)
}
