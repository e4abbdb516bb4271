package stream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/time/rate"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/retry"
	"github.com/wardcast/wardcast/store"
)

// A backlog is stored in inserts of about this size. In a large hospital each row changes
// another page of an index, and a larger insert writes a page once for several rows.
const insertBytes, insertEvents = 8 << 20, 100_000

// storeCheckInterval is how soon a store that was wiped is noticed, however quiet the feed.
const storeCheckInterval = 2 * time.Second

// projector copies the outputs of some partitions to the store, which keeps a position for each partition.
type projector struct {
	broker  *broker
	store   Store
	private bool // the store is this process's own SQLite
	own     []partition

	stored  []uint64              // by partition, as the store was last known to have them
	outputs jetstream.StreamState // as last seen
	read    uint64                // up to here, every output of our partitions is stored or in rows
	rows    store.Batch
	bytes   int // of the outputs in rows
}

// partitionOfOutput returns the partition under whose position an output is stored.
func partitionOfOutput(subject string) partition {
	p, err := strconv.Atoi(strings.TrimPrefix(subject, outPrefix))
	if err != nil {
		return hospitalPartition
	}
	return partition(p)
}

func (p *projector) alone() bool { return len(p.own) == p.broker.partitions }

// subjects returns those that the projector reads, or none if it reads all.
func (p *projector) subjects() []string {
	if p.alone() {
		return nil
	}
	subjects := []string{outErasures}
	for _, own := range p.own {
		subjects = append(subjects, own.out())
	}
	if slices.Contains(p.own, hospitalPartition) {
		subjects = append(subjects, outNotes)
	}
	return subjects
}

// position returns the least of our partitions' positions.
func (p *projector) position() uint64 {
	least := p.stored[p.own[0]]
	for _, own := range p.own {
		least = min(least, p.stored[own])
	}
	return least
}

func (p *projector) begin(ctx context.Context) (err error) {
	p.store.Share(!p.alone())
	if p.stored, err = p.broker.positions(ctx, p.store); err != nil {
		return err
	}
	p.read = p.position()
	p.outputs, err = p.broker.extent(ctx, p.broker.outputs)
	return err
}

func (p *projector) run(ctx context.Context) error {
	defer p.store.Share(true)
	if err := p.begin(ctx); err != nil {
		return err
	}
	if lost, err := p.broker.lastLost(ctx, p.broker.outputs, p.read); err != nil {
		return err
	} else if lost > 0 {
		sleep(ctx, storeCheckInterval) // only a restore mends this
		return damage([]Finding{lacking(p.read, lost)})
	}
	var awaited atomic.Uint64
	asked := make(chan struct{}, 1)
	sub, err := p.broker.conn.Subscribe(awaitedSubject, func(msg *nats.Msg) {
		seq, _ := strconv.ParseUint(string(msg.Data), 10, 64) // written by Stored
		awaited.Store(max(awaited.Load(), seq))
		if len(asked) == 0 {
			asked <- struct{}{}
		}
	})
	if err != nil {
		return err
	}
	defer sub.Unsubscribe() //nolint:errcheck // fails only if the connection has gone

	// Either store does best with about one insert a second. A trickle need not wait for that, nor a backlog, nor a reader.
	pace, forReaders := rate.NewLimiter(1, 20), rate.NewLimiter(1, 20)
	if p.private {
		forReaders.SetLimit(10)
	}
	outputs, check := p.broker.follow(ctx, p.broker.outputs, p.read, p.subjects()...), time.NewTicker(storeCheckInterval)
	defer check.Stop()
	var again <-chan time.Time
	for quiet := true; err == nil; {
		select {
		case batch, ok := <-outputs.batches:
			if !ok {
				return outputs.err
			}
			quiet, err = false, p.takeWaiting(ctx, batch, outputs)
		case <-asked:
			if quiet && p.read < awaited.Load() {
				err = p.passOthers(ctx)
			}
			quiet = true
		case <-check.C:
			if err = p.verify(ctx); err == nil && quiet {
				err = p.passOthers(ctx)
			}
			quiet = true
		case <-again:
		}
		switch wanted := awaited.Load(); {
		case err != nil || p.read == p.position():
		case p.full() || pace.Allow() || p.position() < wanted && wanted <= p.read && forReaders.Allow():
			err = p.flush(ctx)
		default:
			again = time.After(20 * time.Millisecond)
		}
	}
	return err
}

func (p *projector) full() bool { return p.bytes >= insertBytes || len(p.rows.Events) >= insertEvents }

// takeWaiting takes a batch, and any that follow at once until there is enough for an insert.
func (p *projector) takeWaiting(ctx context.Context, batch []delivery, from *cursor) error {
	for ; batch != nil; batch = from.waiting() {
		for _, d := range batch {
			if err := p.take(ctx, d); err != nil {
				return err
			}
		}
		if p.full() {
			break
		}
	}
	return nil
}

// take adds an output to the rows that are to be stored next, unless the store has it.
func (p *projector) take(ctx context.Context, d delivery) error {
	of := partitionOfOutput(d.subject)
	if isFiller(outputStream, d.subject) || slices.Contains(p.own, of) && d.seq <= p.stored[of] {
		p.read = max(p.read, d.seq)
		return nil
	}
	out, err := decodeOutput(d.data)
	if len(out.Erased) > 0 {
		if err := p.erase(ctx, d.seq, of, out.Erased); err != nil {
			return err
		}
	}
	if err == nil {
		err = out.addTo(&p.rows)
	}
	if errors.Is(err, clinical.ErrNewerPack) {
		return err
	} else if err != nil {
		p.rows.Rejections = append(p.rows.Rejections, damagedMessage("outputs", d, err))
	}
	p.read, p.bytes = max(p.read, d.seq), p.bytes+len(d.data)
	return nil
}

// erase sees an erasure carried out at its place among the outputs of all partitions. The
// projector of one partition does so once all have stored what came before, and the others wait for that.
func (p *projector) erase(ctx context.Context, seq uint64, by partition, patients []string) error {
	p.read = seq - 1
	if err := p.flush(ctx); err != nil {
		return err
	}
	ours := slices.Contains(p.own, by)
	err := retry.Policy{First: 5 * time.Millisecond, Longest: retryPause, If: retry.On(errBehind)}.Do(ctx, func() error {
		err := p.verify(ctx)
		if err == nil && (ours && slices.Min(p.stored) < seq-1 || !ours && p.stored[by] < seq) {
			return errBehind
		}
		return err
	})
	if err == nil && ours {
		err = p.store.Erase(ctx, patients...)
	}
	p.store.Share(!p.alone())
	return err
}

// passOthers reads on past other partitions' outputs, up to our next or the end.
func (p *projector) passOthers(ctx context.Context) error {
	if p.alone() {
		return nil
	}
	outputs, err := p.broker.extent(ctx, p.broker.outputs)
	if err != nil || p.read >= outputs.LastSeq || p.read+1 < outputs.FirstSeq { // some of ours may be in packs
		return err
	}
	read := map[string]uint64{}
	for _, subject := range p.subjects() {
		read[subject] = p.read
	}
	passed, err := p.broker.readUpTo(ctx, p.broker.outputs, read)
	p.read = max(p.read, passed)
	return err
}

// flush stores the rows, and then their position if the store still has all that came before.
func (p *projector) flush(ctx context.Context) error {
	if p.bytes > 0 || len(p.rows.Rejections) > 0 {
		if err := p.verify(ctx); err != nil {
			return err
		}
		err := p.store.Append(ctx, p.rows)
		if err == nil {
			err = p.verify(ctx)
		}
		if err != nil {
			return errors.Join(err, p.eraseAgain(ctx))
		}
		p.rows, p.bytes = store.Batch{Events: p.rows.Events[:0]}, 0
	} else if err := p.verify(ctx); err != nil {
		return err
	}
	var parts []int
	for _, own := range p.own {
		p.stored[own], parts = max(p.stored[own], p.read), append(parts, int(own))
	}
	if p.alone() {
		parts = nil
	}
	return p.store.Advance(ctx, p.broker.id, p.read, parts...)
}

// eraseAgain repeats the erasures that a successor carried out while an insert of ours was held up, since that
// may have brought the patients back. It spares those who have had a new record since.
func (p *projector) eraseAgain(ctx context.Context) error {
	if p.private {
		return nil
	}
	ctx = context.WithoutCancel(ctx) // a projector that has a successor is being stopped
	brief, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	stored, err := p.broker.positions(brief, p.store)
	if err != nil {
		return err
	}
	ctx, cancel = context.WithTimeout(ctx, patience)
	defer cancel()
	erased, err := p.broker.stillErased(ctx, p.read, slices.Max(stored))
	return errors.Join(err, p.store.Erase(ctx, erased...))
}

// verify fails if our positions have moved, or if outputs have gone that we may not have read. The next run then starts from what is there.
func (p *projector) verify(ctx context.Context) error {
	stored, err := p.broker.positions(ctx, p.store)
	if err != nil {
		return err
	}
	for _, own := range p.own {
		if stored[own] < p.stored[own] {
			return fmt.Errorf("the store has gone back from output %d to %d: it was wiped or replaced", p.stored[own], stored[own])
		} else if stored[own] > p.stored[own] {
			return fmt.Errorf("another process has stored outputs of partition %s", own)
		}
	}
	outputs, err := p.broker.extent(ctx, p.broker.outputs)
	if err != nil {
		return err
	}
	if outputs.FirstSeq > max(p.outputs.FirstSeq, p.position()+1) || outputs.NumDeleted > p.outputs.NumDeleted {
		return errors.New("outputs were removed while they were being read")
	}
	p.stored, p.outputs = stored, outputs
	return nil
}

// salvage stores every output that is left, and accepts the gaps.
func (p *projector) salvage(ctx context.Context) error {
	if err := p.begin(ctx); err != nil {
		return err
	}
	last := p.outputs.LastSeq
	err := p.broker.walk(ctx, p.broker.outputs, p.read, last, func(d delivery) error {
		if err := p.take(ctx, d); err != nil || !p.full() {
			return err
		}
		return p.flush(ctx)
	})
	if err != nil {
		return err
	}
	p.read = max(p.read, last)
	return p.flush(ctx)
}
