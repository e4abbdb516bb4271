package stream

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/monitor"
)

// recentConcerns is how far back a repair looks for concerns to raise again.
const recentConcerns = 24 * time.Hour

// resender rebuilds records after a loss, by adding the store's events to the log. A chart drops those that it has.
//
// Versions of a reading must arrive in their first order. So where the log has a gap after the checkpoints, the entries
// that survive are written off, and what the store lacks of them is added again after the store's events.
type resender struct {
	*Upkeep
	entries *appender
	at      references
	end     uint64 // of the log, before anything was added
	pending []clinical.Event
}

// resend erases the patients given, and rebuilds the record of everyone who may be in a bed. It returns how many those are.
func (u *Upkeep) resend(ctx context.Context, erased []string) (rebuilt int, err error) {
	r, err := u.newResender(ctx)
	if err != nil {
		return 0, err
	}
	gap, err := u.broker.writtenOff(ctx, logStream)
	if err != nil {
		return 0, err
	}
	erasures, err := u.broker.erasedInLog(ctx, r.at.checkpointed, r.end)
	if err != nil {
		return 0, err
	}
	if gap > r.at.checkpointed {
		erased = slices.AppendSeq(erased, maps.Keys(erasures))
	}
	for _, id := range erased {
		if err := r.command(ctx, id, monitor.Input{Handoff: &monitor.Handoff{To: id, Erase: true}}); err != nil {
			return 0, err
		}
	}
	if rebuilt, err = r.sendHistory(ctx); err != nil || gap <= r.at.checkpointed {
		return rebuilt, err
	}
	if err := r.sendSurvivors(ctx, erasures); err != nil {
		return 0, err
	}
	return rebuilt, u.broker.writeOff(ctx, logStream, r.end)
}

func (u *Upkeep) newResender(ctx context.Context) (*resender, error) {
	settings, err := u.broker.readSettings(ctx)
	if err != nil {
		return nil, err
	}
	at, err := u.broker.references(ctx)
	if err != nil {
		return nil, err
	}
	extent, err := u.broker.extent(ctx, u.broker.log)
	clock := &Clock{followsEvents: settings.Replay || u.folder.ledger.Replay}
	return &resender{Upkeep: u, entries: &appender{broker: u.broker, clock: clock}, at: at, end: extent.LastSeq}, err
}

// sendHistory sends the stored events, one patient at a time, and returns how many had any.
func (r *resender) sendHistory(ctx context.Context) (sent int, err error) {
	patients, err := r.patients(ctx)
	if err != nil {
		return 0, err
	}
	for _, id := range patients {
		events, err := r.history.Events(ctx, id, time.Time{})
		if err == nil {
			err = r.add(ctx, withVersionsTogether(events))
		}
		if err != nil {
			return 0, fmt.Errorf("sending the store's events: %w", err)
		}
		sent += min(len(events), 1)
	}
	return sent, r.flush(ctx)
}

// patients returns those whom the store, a checkpoint or the log after it may have in a bed.
func (r *resender) patients(ctx context.Context) ([]string, error) {
	charts, err := r.history.Stays(ctx, time.Time{})
	if err != nil {
		return nil, err
	}
	patients := map[string]bool{}
	for _, chart := range charts {
		if chart.Open() {
			patients[chart.Patient] = true
		}
	}
	for _, head := range r.at.heads {
		for _, id := range head.Active {
			patients[id] = true
		}
	}
	err = r.eachSurvivor(ctx, func(_ delivery, in monitor.Input) error {
		for _, e := range in.Events {
			patients[e.Patient] = true
		}
		if in.Handoff != nil && in.Handoff.Erase { // which the store may not have heard of yet
			delete(patients, in.Handoff.To)
		}
		return nil
	})
	return slices.Sorted(maps.Keys(patients)), err
}

// sendSurvivors sends the log's events that the store may lack, and its recent concerns.
func (r *resender) sendSurvivors(ctx context.Context, erasures erasedAt) error {
	stored := r.at.committed
	if gap, err := r.broker.writtenOff(ctx, outputStream); err != nil {
		return err
	} else if gap > 0 {
		stored = 0
	}
	err := r.eachSurvivor(ctx, func(d delivery, in monitor.Input) error {
		if in.Worry != nil && time.Since(d.stored) < recentConcerns {
			return r.command(ctx, in.Worry.Patient, monitor.Input{Worry: in.Worry})
		}
		return r.add(ctx, slices.DeleteFunc(in.Events, func(e clinical.Event) bool { return d.seq <= stored || erasures.covers(e.Patient, d.seq) }))
	})
	if err != nil {
		return err
	}
	return r.flush(ctx)
}

// eachSurvivor calls take with each entry after the checkpoints, and the events of all its partitions.
func (r *resender) eachSurvivor(ctx context.Context, take func(delivery, monitor.Input) error) error {
	return r.broker.walk(ctx, r.broker.log, r.at.checkpointed, r.end, func(d delivery) error {
		in := decodeControl(d)
		for p := range partition(r.broker.partitions) {
			share, _ := decodeEntry(d, p, nil) // what cannot be read is lost with the rest
			in.Events = append(in.Events, share.Events...)
		}
		return take(d, in)
	})
}

// withVersionsTogether moves each reading to just before its last version, so that a value which was corrected does not page.
func withVersionsTogether(events []clinical.Event) []clinical.Event {
	type reading struct{ patient, id string }
	places, last := make([][]clinical.Event, len(events)), map[reading]int{}
	for i, e := range events {
		last[reading{e.Patient, e.ID}] = i
	}
	for i, e := range events {
		if e.Kind == clinical.Observation && e.ID != "" {
			i = last[reading{e.Patient, e.ID}]
		}
		places[i] = append(places[i], e)
	}
	return slices.Concat(places...)
}

func (r *resender) command(ctx context.Context, patient string, in monitor.Input) error {
	if err := r.flush(ctx); err != nil {
		return err
	}
	_, err := r.entries.input(ctx, r.broker.partitionOf(patient).log(), in)
	return err
}

// add queues events, and sends them once they fill an entry.
func (r *resender) add(ctx context.Context, events []clinical.Event) error {
	r.pending = append(r.pending, events...)
	if len(r.pending) < entryEvents {
		return nil
	}
	return r.flush(ctx)
}

func (r *resender) flush(ctx context.Context) error {
	for part := range slices.Chunk(r.pending, entryEvents) {
		if err := r.entries.events(ctx, [][]clinical.Event{part}); err != nil {
			return err
		}
	}
	r.pending = nil
	return nil
}
