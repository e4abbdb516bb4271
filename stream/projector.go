package stream

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/time/rate"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/store"
)

// A backlog is stored in inserts of about this size. In a large hospital each row changes
// another page of an index, and a larger insert writes a page once for several rows.
const insertBytes, insertEvents = 8 << 20, 100_000

// storeCheckInterval is how soon a store that was wiped is noticed, however quiet the feed.
const storeCheckInterval = 2 * time.Second

// projector copies outputs to the store.
type projector struct {
	broker  *broker
	store   Store
	private bool // the store is this process's own SQLite

	position uint64 // that the store was last known to have
}

func (p *projector) run(ctx context.Context) (err error) {
	if p.position, err = p.broker.stored(ctx, p.store); err != nil {
		return err
	}
	// ClickHouse wants about one insert a second. A trickle need not wait for that, nor a backlog.
	pace := rate.NewLimiter(1, 20)
	if p.private {
		pace.SetLimit(10)
	}
	outputs, quiet := p.broker.follow(ctx, p.broker.outputs, p.position), time.NewTicker(storeCheckInterval)
	defer quiet.Stop()
	var rows store.Batch
	for read := p.position; ; {
		var batch []delivery
		select {
		case batch = <-outputs.batches:
		case <-quiet.C:
			if err := p.verify(ctx); err != nil {
				return err
			}
			continue
		}
		if batch == nil {
			return outputs.err
		}
		rows = store.Batch{Events: rows.Events[:0]}
		taken := 0
		for len(batch) > 0 {
			for _, d := range batch {
				if d.seq != read+1 {
					sleep(ctx, storeCheckInterval) // only a restore mends this
					return damage([]Finding{lacking(read, d.seq-1)})
				}
				read = d.seq
			}
			if err := p.collect(ctx, batch, &rows); err != nil {
				return err
			}
			taken, batch = taken+size(batch), nil
			if taken < insertBytes && len(rows.Events) < insertEvents {
				batch = outputs.waiting()
			}
		}
		if err := p.append(ctx, rows, read); err != nil {
			return err
		}
		if taken < batchBytes/2 {
			_ = pace.Wait(ctx) // if the context has ended, so has the cursor
		}
	}
}

// append stores rows, and then their position if the store still has all that came before.
func (p *projector) append(ctx context.Context, rows store.Batch, position uint64) error {
	if err := p.store.Append(ctx, rows); err != nil {
		return err
	}
	if err := p.verify(ctx); err != nil {
		return err
	}
	p.position = position
	return p.store.Append(ctx, store.Batch{Position: store.Position{Log: p.broker.id, Seq: position}})
}

// verify fails if the store has gone back, so that the next run starts from where it now is.
func (p *projector) verify(ctx context.Context) error {
	stored, err := p.broker.stored(ctx, p.store)
	if err == nil && stored < p.position {
		return fmt.Errorf("the store has gone back from output %d to %d: it was wiped or replaced", p.position, stored)
	}
	return err
}

// salvage stores every output that is left, and accepts the gaps.
func (p *projector) salvage(ctx context.Context) (err error) {
	if p.position, err = p.broker.stored(ctx, p.store); err != nil {
		return err
	}
	outputs, err := p.broker.extent(ctx, p.broker.outputs)
	if err != nil {
		return err
	}
	var rows store.Batch
	taken := 0
	err = p.broker.walk(ctx, p.broker.outputs, p.position, outputs.LastSeq, func(d delivery) error {
		taken += len(d.data)
		if err := p.collect(ctx, []delivery{d}, &rows); err != nil || taken < insertBytes {
			return err
		}
		full := rows
		rows, taken = store.Batch{}, 0
		return p.store.Append(ctx, full)
	})
	if err != nil {
		return err
	}
	return p.append(ctx, rows, outputs.LastSeq)
}

// guard has this process's store refuse to be read while it lacks history that the outputs cannot give back.
func (p *projector) guard(ctx context.Context) error {
	for {
		stored, err := p.broker.stored(ctx, p.store)
		var lost uint64
		if err == nil {
			lost, err = p.broker.lastLost(ctx, p.broker.outputs, stored)
		}
		if err == nil && lost > 0 {
			p.store.Refuse(damage([]Finding{lacking(stored, lost)}))
		} else if err == nil {
			p.store.Refuse(nil)
		}
		if !sleep(ctx, storeCheckInterval) {
			return nil
		}
	}
}

// stored returns a store's place among the outputs. A store from before a restore is good up to where the backup's outputs began.
func (b *broker) stored(ctx context.Context, history Store) (uint64, error) {
	stored, err := history.Reached(ctx, b.id)
	log := b.log.CachedInfo().Config.Metadata
	if stored > 0 || err != nil || log["restore"] == "" {
		return stored, err
	}
	stored, err = history.Reached(ctx, cmp.Or(log["restored_from"], log["id"]))
	return min(stored, max(b.outputs.CachedInfo().Config.FirstSeq, 1)-1), err
}

// collect adds a batch of outputs to the rows that are to be stored next.
func (p *projector) collect(ctx context.Context, batch []delivery, rows *store.Batch) error {
	for _, d := range batch {
		if isFiller(outputStream, d.subject) {
			continue
		}
		out, packed, forecasts, err := decodeOutput(d.data)
		if len(out.Erased) > 0 {
			if err := p.erase(ctx, *rows, out.Erased); err != nil {
				return err
			}
			*rows = store.Batch{}
		}
		if err == nil {
			rows.Events, err = clinical.Unpack(rows.Events, packed)
		}
		for line := range bytes.Lines(forecasts) {
			err = cmp.Or(err, rows.AddEncodedForecast(line))
		}
		if errors.Is(err, clinical.ErrNewerPack) {
			return err
		} else if err != nil {
			out.Rejections = append(out.Rejections, damagedMessage("outputs", d, err))
		}
		rows.Forecasts, rows.Notices = append(rows.Forecasts, out.Forecasts...), append(rows.Notices, out.Notices...)
		rows.Deliveries, rows.Rejections = append(rows.Deliveries, out.Deliveries...), append(rows.Rejections, out.Rejections...)
		rows.Audit, rows.Occupancy = append(rows.Audit, out.Audit...), append(rows.Occupancy, out.Occupancy...)
	}
	return nil
}

// erase stores the rows that came before an erasure, and then carries it out.
func (p *projector) erase(ctx context.Context, before store.Batch, patients []string) error {
	if err := p.store.Append(ctx, before); err != nil {
		return err
	}
	return p.store.Erase(ctx, patients...)
}

func size(batch []delivery) (total int) {
	for _, d := range batch {
		total += len(d.data)
	}
	return total
}
