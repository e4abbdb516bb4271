package stream

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/monitor"
)

// Sealed blocks have a stream of their own. Among the records they would keep files alive that are otherwise overwritten, and
// JetStream would load all of those at each start. A block is named by its content, so no record can meet a later version of it.

// blocksKey takes a patient's token, and stands for all of their blocks.
func blocksKey(token string) string { return blockPrefix + token + ".*" }

func blockKey(patient string, block clinical.Block) string {
	return blockPrefix + hashToken(patient) + "." + block.String()
}

func blockMessages(saved monitor.Saved) (msgs []*nats.Msg) {
	for block, packed := range saved.Blocks {
		msgs = append(msgs, stateMessages(blockKey(saved.Patient, block), packed, 0)...)
	}
	return msgs
}

// recall gives the monitor the sealed blocks that an input concerns. One that is lost stops no page,
// since the store has its events too, and the chart keeps the readings that it had.
func (w *worker) recall(ctx context.Context, in *monitor.Input) error {
	for patient, recall := range locked(w, func(m *monitor.Monitor) map[string]*clinical.Recall { return m.Recalls(in) }) {
		for _, block := range recall.Blocks() {
			w.sealing.RLock()
			packed, err := w.broker.readState(ctx, blockKey(patient, block))
			w.sealing.RUnlock()
			if err != nil && !errors.Is(err, errUnreadable) {
				return err
			}
			if packed != nil && !recall.Wants(block, packed) {
				continue
			}
			err = locked(w, func(m *monitor.Monitor) error { return m.Unseal(patient, block, packed) })
			if err != nil || packed == nil {
				slog.Error("two hours of a monitor's events are missing from the checkpoints; history still has them", "from", block.Start(), "cause", err)
			}
		}
	}
	return nil
}

// Fill adds to a view that is still packed the readings of some thinned blocks, which its worker does not hold.
func (q *Queries) Fill(ctx context.Context, view *monitor.View, blocks []clinical.Block) error {
	for _, block := range blocks {
		packed, err := q.broker.readState(ctx, blockKey(view.Patient, block))
		if err != nil {
			return busy(err)
		} else if packed == nil {
			return fmt.Errorf("%w: a monitor's readings from %s are missing", errUnreadable, block.Start())
		}
		view.Packed.Fill(block, packed)
	}
	return nil
}

// trimBlocks deletes the blocks of patients who have no record, unless one was stored since a moment: its record may be on its way.
func (t *trimmer) trimBlocks(ctx context.Context, before time.Time) error {
	blocks, err := t.broker.js.Stream(ctx, blockStream)
	if err != nil {
		return err
	}
	info, err := blocks.Info(ctx, jetstream.WithSubjectFilter(blocksKey("*")+".0"))
	if err != nil {
		return err
	}
	tokens := map[string]bool{}
	for subject := range info.State.Subjects {
		token, _, _ := strings.Cut(strings.TrimPrefix(subject, blockPrefix), ".")
		tokens[token] = true
	}
	for token := range tokens {
		if record, err := lastOn(ctx, t.broker.state, patientPrefix+token+".0"); err != nil {
			return err
		} else if record.Sequence > 0 {
			continue
		}
		last, err := lastOn(ctx, blocks, blocksKey(token)+".*")
		if err == nil && last.Sequence > 0 && last.Time.Before(before) {
			err = t.broker.purgeState(ctx, blocksKey(token), jetstream.WithPurgeSequence(last.Sequence+1))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
