package stream

import (
	"bytes"
	"cmp"
	"context"
	"errors"

	"golang.org/x/time/rate"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/store"
)

// A backlog is stored in inserts of about this size. In a large hospital each row changes
// another page of an index, and a larger insert writes a page once for several rows.
const insertBytes, insertEvents = 8 << 20, 100_000

// projector copies outputs to the store.
type projector struct {
	broker  *broker
	store   Store
	private bool // the store is this process's own SQLite
}

func (p *projector) run(ctx context.Context) error {
	position, err := p.store.Position(ctx, p.broker.id)
	if err != nil {
		return err
	}
	// ClickHouse wants about one insert a second. A trickle need not wait for that, nor a backlog.
	pace := rate.NewLimiter(1, 20)
	if p.private {
		pace.SetLimit(10)
	}
	outputs := p.broker.follow(ctx, p.broker.outputs, position)
	var rows store.Batch
	for batch := range outputs.batches {
		rows = store.Batch{Events: rows.Events[:0]}
		taken := 0
		for len(batch) > 0 {
			if err := p.collect(ctx, batch, &rows); err != nil {
				return err
			}
			taken, batch = taken+size(batch), nil
			if taken < insertBytes && len(rows.Events) < insertEvents {
				batch = outputs.waiting()
			}
		}
		if err := p.store.Append(ctx, rows); err != nil {
			return err
		}
		if taken < batchBytes/2 {
			_ = pace.Wait(ctx) // if the context has ended, so has the cursor
		}
	}
	return outputs.err
}

// collect adds a batch of outputs to the rows that are to be stored next.
func (p *projector) collect(ctx context.Context, batch []delivery, rows *store.Batch) error {
	for _, d := range batch {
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
		rows.Position = store.Position{Log: p.broker.id, Seq: d.seq}
	}
	return nil
}

// erase stores the rows that came before an erasure, and then carries it out.
func (p *projector) erase(ctx context.Context, before store.Batch, patients []string) error {
	err := p.store.Append(ctx, before)
	for _, patient := range patients {
		if err == nil {
			err = p.store.Erase(ctx, patient)
		}
	}
	return err
}

func size(batch []delivery) (total int) {
	for _, d := range batch {
		total += len(d.data)
	}
	return total
}
