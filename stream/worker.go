package stream

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/monitor"
)

// worker runs one partition's monitor on its entries of the log.
type worker struct {
	broker    *broker
	appender  *appender
	clock     *Clock
	asker     *asker
	models    *modelStore
	metrics   *metrics
	partition partition
	chartLife time.Duration // of the saved record of a patient who has left; zero is for ever

	// sealing is held from the sealing of blocks until they are stored, so that nobody asks for one that cannot be read yet.
	sealing sync.RWMutex

	mu       sync.Mutex // held by whoever uses the fields in this group
	monitor  *monitor.Monitor
	progress progress
	advanced chan struct{} // closed and replaced when progress moves

	committed   uint64 // the outputs of the entries up to this one are out
	notified    uint64 // the last of their notices
	outputFence uint64 // our last message in each stream; a rival's moves it
	stateFence  uint64
	checkpoint  checkpoint
	buffer      []clinical.Event
}

// progress is how far a worker has come.
type progress struct {
	Seq       uint64        `json:"seq"`       // of the last entry whose outputs are out
	Forwarded uint64        `json:"forwarded"` // of the last handoff that it sent
	Now       time.Time     `json:"now,omitzero"`
	Delay     time.Duration `json:"-"` // of the last batch
}

// work claims a partition, restores it, and processes its entries until the context ends.
func (w *worker) work(ctx context.Context) error {
	w.advanced = make(chan struct{})
	if err := w.claim(ctx); err != nil {
		return fmt.Errorf("claiming: %w", err)
	}
	if err := w.restore(ctx); err != nil {
		return fmt.Errorf("restoring: %w", err)
	}
	// An empty entry marks the present: questions are answered once it has been read.
	present, err := w.appender.input(ctx, w.partition.log(), monitor.Input{})
	if err != nil {
		return err
	}
	entries := w.broker.follow(ctx, w.broker.log, w.progress.Seq, w.partition.log(), logAll)
	for w.progress.Seq < present {
		batch, ok := <-entries.batches
		if !ok {
			return entries.err
		}
		if err := w.process(ctx, batch); err != nil {
			return err
		}
	}
	stopServing, err := w.asker.serve(ctx, w)
	if err != nil {
		return err
	}
	defer stopServing()
	return w.run(ctx, entries)
}

func (w *worker) run(ctx context.Context, entries *cursor) error {
	// A step that has begun is not cancelled, so that a clean stop can end on a checkpoint.
	steady := context.WithoutCancel(ctx)
	alarm, idle := time.NewTimer(0), time.NewTicker(checkpointInterval)
	defer idle.Stop()
	defer w.endStep() //nolint:errcheck // a step is under way only after another error
	for {
		var err error
		select {
		case batch, ok := <-entries.batches:
			if !ok && ctx.Err() != nil {
				return w.finalCheckpoint(steady)
			} else if !ok {
				return entries.err
			}
			err = w.process(steady, batch)
			w.setAlarm(alarm)
		case <-alarm.C:
			_, err = w.appender.input(steady, w.partition.log(), monitor.Input{})
		case <-idle.C:
			w.checkpoint.wanted = true
		case <-w.checkpoint.ready():
			err = w.beginStep(steady)
		case <-w.checkpoint.written():
			err = w.endStep()
		}
		if err != nil {
			return err
		}
	}
}

// setAlarm has the wall clock written to the log when the monitor next needs it, and not otherwise.
func (w *worker) setAlarm(alarm *time.Timer) {
	w.mu.Lock()
	due := w.monitor.Due()
	w.mu.Unlock()
	alarm.Stop()
	if !due.IsZero() && !w.clock.followsEvents {
		alarm.Reset(time.Until(due))
	}
}

// process applies a batch of entries, and commits what came of them.
func (w *worker) process(ctx context.Context, batch []delivery) error {
	// The outputs of a replay went out before, so they are kept apart from new ones.
	if fresh := slices.IndexFunc(batch, func(d delivery) bool { return d.seq > w.committed }); fresh > 0 {
		if err := w.process(ctx, batch[:fresh]); err != nil {
			return err
		}
		batch = batch[fresh:]
	}
	var damaged []clinical.Rejection
	for _, d := range batch {
		in, err := decodeEntry(d, w.partition, w.buffer)
		if errors.Is(err, clinical.ErrNewerPack) {
			return err
		} else if err != nil {
			in, damaged = monitor.Input{Seq: d.seq}, append(damaged, damagedMessage("log", d, err))
		}
		if err := w.prepare(ctx, &in); err != nil {
			return err
		}
		w.mu.Lock()
		w.monitor.Step(&in)
		w.mu.Unlock()
		w.checkpoint.count(in.Events)
		w.checkpoint.wanted = w.checkpoint.wanted || d.header.Get(checkpointHeader) != ""
		if in.Events != nil {
			w.buffer = in.Events
		}
	}
	w.mu.Lock()
	out, next := w.monitor.Drain(), w.progress
	next.Seq, next.Now = batch[len(batch)-1].seq, w.monitor.Now()
	w.mu.Unlock()

	out.Rejections = append(out.Rejections, damaged...)
	if next.Seq > w.committed {
		if err := w.commit(ctx, &out, &next); err != nil {
			return fmt.Errorf("committing: %w", err)
		}
		if err := w.answerProbes(ctx, batch); err != nil {
			return fmt.Errorf("answering a probe: %w", err)
		}
		if len(batch) > 1 || !batch[0].isProbe() {
			next.Delay = time.Since(batch[0].stored)
			w.metrics.processingDelay.Observe(next.Delay.Seconds())
		}
	}
	if err := w.purgeErased(ctx, &out); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.progress = next
	close(w.advanced)
	w.advanced = make(chan struct{})
	return nil
}

// prepare fetches what the monitor will need for an input: a model, patients who were released, and sealed blocks.
func (w *worker) prepare(ctx context.Context, in *monitor.Input) error {
	if in.Settings != nil {
		if err := w.models.loadAll(ctx, in.Settings); err != nil {
			return err
		}
	}
	absent := map[string]bool{}
	w.mu.Lock()
	for i := range in.Events {
		if id := in.Events[i].Patient; (i == 0 || id != in.Events[i-1].Patient) && !w.monitor.Holds(id) {
			absent[id] = true
		}
	}
	if in.Handoff != nil && !w.monitor.Holds(in.Handoff.To) {
		absent[in.Handoff.To] = true
	}
	w.mu.Unlock()
	if _, err := w.broker.readPatients(ctx, slices.Collect(maps.Keys(absent)), w.restorePatient); err != nil {
		return err
	}
	return w.recall(ctx, in)
}

// damagedMessage sets aside a message of ours that cannot be read.
func damagedMessage(source string, d delivery, err error) clinical.Rejection {
	return clinical.Rejection{
		ID: hashToken(fmt.Sprint(source, d.seq, d.stored.UnixNano())), Time: d.stored, Source: source,
		Cause: clinical.Unreadable, Reason: fmt.Sprintf("message %d on %s: %v", d.seq, d.subject, err),
	}
}
