package stream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/result"
)

const (
	// recordPrefix begins the key of each record recipient's position.
	recordPrefix = "record."
	// resultGrace is how much longer than others an output is kept while a record recipient is owed it.
	resultGrace = 30 * clinical.Day
	// Results lie in the outputs. Those of output n have the places from (n-1)<<placeBits + 1, and n<<placeBits is its end.
	placeBits = 20
)

func resultPlace(output uint64, index int) uint64 { return (output-1)<<placeBits + uint64(index) + 1 }

// resultStorage is the [deliver.ResultStorage] of the recipients that take results.
type resultStorage struct {
	*outboxStorage
}

func newResultStorage(pages *outboxStorage, recipients []deliver.Recipient) resultStorage {
	storage := *pages
	storage.prefix, storage.recipients = recordPrefix, recipients
	return resultStorage{&storage}
}

// Last returns 0, as a queue of results need not read ahead before it sends.
func (s resultStorage) Last(context.Context) (uint64, error) { return 0, nil }

// Position first gives a new recipient a position after the latest output.
func (s resultStorage) Position(ctx context.Context, id string) (deliver.Position, error) {
	at, err := s.broker.position(ctx, recordPrefix+id)
	if !errors.Is(err, jetstream.ErrKeyNotFound) {
		return at.Position, err
	}
	outputs, err := s.broker.extent(ctx, s.broker.outputs)
	if err != nil {
		return at.Position, err
	}
	at.Position = deliver.Position{Channel: id, Read: outputs.LastSeq << placeBits}
	_, err = s.broker.shared.Create(ctx, recordPrefix+id, s.encode(at.Position))
	return at.Position, err
}

// Positions has only those of the present recipients. One that has gone keeps its own, and nobody inherits it.
func (s resultStorage) Positions(ctx context.Context) (all map[string]deliver.Position, err error) {
	all = map[string]deliver.Position{}
	for _, to := range s.recipients {
		if all[to.ID()], err = s.Position(ctx, to.ID()); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Follow also calls take with an empty result at the end of each output.
func (s resultStorage) Follow(ctx context.Context, after uint64, take func(deliver.Stored)) error {
	read := after >> placeBits
	yield := func(d delivery) error {
		if d.seq <= read {
			return nil
		}
		if d.seq > read+1 {
			if err := s.reportLoss(ctx, read+1, d.seq-1); err != nil {
				return err
			}
		}
		read = d.seq
		for i, r := range resultsIn(d) {
			if place := resultPlace(d.seq, i); place > after && r != nil {
				take(deliver.StoredResult(r, place, d.stored))
			}
		}
		take(deliver.Stored{Seq: d.seq << placeBits})
		return nil
	}
	outputs := s.broker.follow(ctx, s.broker.outputs, read)
	for batch := range outputs.batches {
		for _, d := range batch {
			if d.seq > read+1 { // an erasure may have moved those between into packs
				if err := s.broker.recall(ctx, s.broker.outputs, read, yield); err != nil {
					return err
				}
			}
			if err := yield(d); err != nil {
				return err
			}
		}
	}
	return outputs.err
}

// reportLoss shows, as a failed delivery, that some outputs went before a recipient had read them.
func (s resultStorage) reportLoss(ctx context.Context, first, last uint64) error {
	cause := fmt.Sprintf("outputs %d to %d are no longer kept, so any results in them were not sent", first, last)
	slog.Error("the record may lack results", "cause", cause)
	return s.Record(ctx, []deliver.Delivery{{Key: fmt.Sprint("lost-", first), Channel: "record", Result: "lost", State: deliver.Failed, Error: cause, Time: time.Now()}})
}

// resultsIn returns an output's results. That of a patient who has been erased is nil.
func resultsIn(d delivery) []*result.Result {
	if isFiller(outputStream, d.subject) {
		return nil
	}
	out, _ := decodeOutput(d.data) // the projector sets aside what cannot be read
	return out.Results
}

// result returns the result at a place, or an empty one if it has gone.
func (s resultStorage) result(ctx context.Context, place uint64) (found deliver.Stored, err error) {
	seq, index := place>>placeBits+1, int(place%(1<<placeBits))-1
	err = s.broker.walk(ctx, s.broker.outputs, seq-1, seq, func(d delivery) error {
		if d.seq != seq {
			return nil
		}
		if results := resultsIn(d); index >= 0 && index < len(results) && results[index] != nil {
			found = deliver.StoredResult(results[index], 0, d.stored)
		}
		return nil
	})
	return found, err
}

func (s resultStorage) Erased(ctx context.Context, patient string, since time.Time) (bool, error) {
	value, err := Bucket{s.broker.shared, erasedPrefix}.Get(ctx, hashToken(patient))
	if value == nil {
		return false, err
	}
	var e erasure
	err = json.Unmarshal(value, &e)
	return e.Time.After(since), err
}

// filed returns the last output up to which no record recipient is owed anything. It
// passes over a recipient that has not run for resultGrace, which has been taken out of use.
func (b *broker) filed(ctx context.Context) (uint64, error) {
	ids, err := Bucket{b.shared, recordPrefix}.Keys(ctx)
	if err != nil {
		return 0, err
	}
	filed := uint64(math.MaxUint64)
	for _, id := range ids {
		at, err := b.position(ctx, recordPrefix+id)
		if err != nil {
			return 0, err
		}
		if time.Since(at.saved) < resultGrace {
			filed = min(filed, at.Done()>>placeBits)
		}
	}
	return filed, nil
}
