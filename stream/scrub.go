package stream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/retry"
)

// fileBytes returns the size at which JetStream starts a new file for a stream, at the latest.
func fileBytes(stream jetstream.Stream) int {
	if config := stream.CachedInfo().Config; config.MaxMsgsPerSubject > 0 && max(config.MaxBytes, config.MaxMsgs) <= 0 {
		return 4 << 20
	}
	return 8 << 20
}

// scrubber removes erased patients from JetStream's files. A message that is deleted or overwritten
// stays in its file until the whole file goes. So the scrubber pads each stream into a new
// file, copies there what is still wanted, and drops all that lies before the padding's end.
type scrubber struct {
	broker *broker
	log    *Log
	inbox  *Inbox
	age    time.Duration // of the oldest message that is worth a copy; zero is for ever
}

// scrubCheckInterval is how soon a request is seen that the first look missed, as a replica that is catching up may answer that.
const scrubCheckInterval = 5 * time.Second

func (s *scrubber) run(ctx context.Context) error {
	bucket, err := s.broker.js.Stream(ctx, sharedStream)
	if err != nil {
		return err
	}
	requests := s.broker.follow(ctx, bucket, 0, keyPrefix+scrubKey)
	for again := time.Tick(scrubCheckInterval); ; {
		select {
		case _, ok := <-requests.batches:
			if !ok {
				return requests.err
			}
		case <-again:
		}
		request, err := s.broker.shared.Get(ctx, scrubKey)
		if errors.Is(err, jetstream.ErrKeyNotFound) {
			continue
		} else if err != nil {
			return err
		}
		if err := s.scrub(ctx, bucket); err != nil {
			sleep(ctx, patience/3) // each try pads the streams
			return err
		}
		// The scrub has moved the key too, so only its value shows whether another erasure came meanwhile.
		now, err := s.broker.shared.Get(ctx, scrubKey)
		if err == nil && bytes.Equal(now.Value(), request.Value()) {
			err = s.broker.shared.Delete(ctx, scrubKey, jetstream.LastRevision(now.Revision()))
		}
		if err != nil {
			return err
		}
	}
}

func (s *scrubber) scrub(ctx context.Context, bucket jetstream.Stream) error {
	b, began := s.broker, time.Now()
	if err := errors.Join(s.log.refused(), s.log.Settle(ctx), s.log.outputs.Stored(ctx)); err != nil {
		return err
	}
	ends := map[jetstream.Stream]uint64{}
	for _, stream := range []jetstream.Stream{b.inbox, b.log, b.outputs, b.state, b.blocks, bucket} {
		for padded := 0; padded <= fileBytes(stream); padded += maxBody {
			end, err := b.publish(ctx, message(voidSubjects[nameOf(stream)], make([]byte, maxBody)))
			if err != nil {
				return err
			}
			ends[stream] = end
		}
	}
	// Nobody may still be reading what is to go, and each worker's fences must lie after it.
	if err := errors.Join(s.inbox.Routed(ctx), s.checkpointAll(ctx), s.log.outputs.Stored(ctx)); err != nil {
		return err
	}
	inLog, err := b.erasedInLog(ctx, 0, ends[b.log])
	if err != nil {
		return err
	}
	inOutputs, inNotices, err := b.erasedInOutputs(ctx, ends[b.outputs])
	if err != nil {
		return err
	}
	notices, theirAlerts, err := s.findNotices(ctx, inNotices)
	if err != nil {
		return err
	}
	spills := map[string]bool{}
	err = errors.Join(
		s.carry(ctx, b.log, ends[b.log], spills, func(d delivery) ([]byte, error) { return inLog.redactEntry(d, b.partitions, theirAlerts) }),
		s.carry(ctx, b.outputs, ends[b.outputs], spills, inOutputs.redactOutput),
		s.moveKeys(ctx, bucket, ends[bucket]),
		// A batch fails if a worker saves one of its patients first. The next try finds only those not yet moved.
		retry.Policy{First: retryPause, Limit: 4 * patience}.Do(ctx, func() error {
			return errors.Join(s.moveState(ctx, b.state, ends[b.state]), s.moveState(ctx, b.blocks, ends[b.blocks]))
		}),
	)
	if err != nil {
		return err
	}
	for stream, end := range ends {
		if err := stream.Purge(ctx, jetstream.WithPurgeSequence(end+1)); err != nil {
			return err
		}
	}
	// An older body that no message names was left by a write that failed.
	return errors.Join(s.shredNotices(ctx, notices), b.shredSpills(ctx, func(o *jetstream.ObjectInfo) bool {
		return spills[o.Name] || o.ModTime.Before(began.Add(-10*time.Minute))
	}))
}

// checkpointAll returns once every partition has a checkpoint that began after the call.
func (s *scrubber) checkpointAll(ctx context.Context) error {
	order := message(logAll, joinFrames([]byte("{}")))
	order.Header.Set(checkpointHeader, "1")
	seq, err := s.broker.publish(ctx, order)
	if err != nil {
		return err
	}
	return retry.Policy{First: 10 * time.Millisecond, Longest: time.Second, Limit: checkpointInterval, If: retry.On(errBehind)}.Do(ctx, func() error {
		checkpointed, _, err := s.broker.doneWith(ctx, nil)
		if err == nil && checkpointed < seq {
			return fmt.Errorf("the checkpoints are %w", errBehind)
		}
		return err
	})
}

// carry adds redacted copies of a stream's messages up to a place, and notes the spilled bodies that those no longer need.
func (s *scrubber) carry(ctx context.Context, stream jetstream.Stream, last uint64, spills map[string]bool, redact func(delivery) ([]byte, error)) error {
	packs, expired := packer{broker: s.broker, subject: packSubjects[nameOf(stream)]}, s.age > 0
	filed, err := s.broker.filed(ctx)
	if err != nil {
		return err
	}
	err = s.broker.walk(ctx, stream, 0, last, func(d delivery) (err error) {
		spills[d.header.Get(spillHeader)] = true
		expired = expired && time.Since(d.stored) > s.age && (stream != s.broker.outputs || d.seq <= filed)
		if expired {
			return nil
		}
		if isFiller(nameOf(stream), d.subject) {
			d.data = nil
		} else if d.data, err = redact(d); errors.Is(err, clinical.ErrNewerPack) {
			return err
		} else if err != nil { // it was set aside when first read, and may be about anyone
			d.subject, d.data = voidSubjects[nameOf(stream)], nil
		}
		return packs.add(ctx, d)
	})
	if err != nil {
		return err
	}
	return packs.flush(ctx)
}

// moveKeys writes anew each key of the shared bucket that was last written up to a place.
func (s *scrubber) moveKeys(ctx context.Context, bucket jetstream.Stream, last uint64) error {
	return each(ctx, bucket, ">", 0, last, func(d delivery) error {
		if d.subject == voidSubjects[sharedStream] || d.header.Get("KV-Operation") != "" { // or was deleted
			return nil
		}
		_, err := s.broker.shared.Update(ctx, strings.TrimPrefix(d.subject, keyPrefix), d.data, d.seq)
		if err == nil {
			return nil
		}
		if now, failed := lastOn(ctx, bucket, d.subject); failed == nil && now.Sequence > last { // its owner wrote it first
			return nil
		}
		return err
	})
}

// moveState does the same for the checkpoints or their blocks, each with the life that it has left.
func (s *scrubber) moveState(ctx context.Context, stream jetstream.Stream, last uint64) error {
	batch := stateBatch{broker: s.broker}
	err := each(ctx, stream, ">", 0, last, func(d delivery) error {
		msgs := []*nats.Msg{message(d.subject, d.data)}
		maps.Copy(msgs[0].Header, content(d.header))
		switch key, first := strings.CutSuffix(d.subject, ".0"); {
		case strings.HasPrefix(d.subject, fencePrefix) || d.subject == voidSubjects[nameOf(stream)]: // workers move their own fences
			return nil
		case d.header.Get(partsHeader) == "" || d.header.Get(partsHeader) == "1":
		case !first:
			return nil
		default:
			data, err := s.broker.readState(ctx, key)
			if err != nil {
				return err
			}
			msgs = stateMessages(key, data, 0)
		}
		if life, err := time.ParseDuration(d.header.Get(jetstream.MsgTTLHeader)); err == nil {
			for _, msg := range msgs {
				msg.Header.Set(jetstream.MsgTTLHeader, max(time.Until(d.stored.Add(life)).Round(time.Second), time.Second).String())
			}
		}
		msgs[0].Header.Set(jetstream.ExpectedLastSubjSeqHeader, strconv.FormatUint(d.seq, 10))
		return batch.add(ctx, msgs...)
	})
	if err != nil {
		return err
	}
	return batch.flush(ctx)
}

// findNotices returns the places of the erased patients' notices, and the ids of their alerts.
func (s *scrubber) findNotices(ctx context.Context, erased erasedAt) (places []uint64, ids map[string]bool, err error) {
	ids = map[string]bool{}
	latest, err := lastOn(ctx, s.broker.alerts, alertPrefix+">")
	if err != nil || latest.Sequence == 0 {
		return nil, ids, err
	}
	reading, stop := context.WithTimeout(ctx, scrubPatience)
	defer stop()
	err = (&Notices{s.broker}).read(reading, 0, latest.Sequence, func(n deliver.Stored) {
		if erased.covers(n.Patient, n.Seq) {
			places, ids[n.ID] = append(places, n.Seq), true
		}
	})
	return places, ids, err
}

// shredNotices overwrites notices where they lie, since subscribers know the others by their places.
func (s *scrubber) shredNotices(ctx context.Context, places []uint64) error {
	if len(places) == 0 {
		return nil
	}
	err := s.broker.writeOff(ctx, alertStream, places[len(places)-1])
	for _, seq := range places {
		if err == nil {
			err = s.broker.alerts.SecureDeleteMsg(ctx, seq)
		}
	}
	return err
}

// shredSpills overwrites and deletes some of the large bodies.
func (b *broker) shredSpills(ctx context.Context, unwanted func(*jetstream.ObjectInfo) bool) error {
	stream, err := b.js.Stream(ctx, objectStream)
	if err != nil {
		return err
	}
	objects, err := b.objects.List(ctx)
	if errors.Is(err, jetstream.ErrNoObjectsFound) {
		return nil
	}
	for _, object := range objects {
		if err != nil || !strings.HasPrefix(object.Name, spillPrefix) || !unwanted(object) {
			continue
		}
		err = each(ctx, stream, chunkPrefix+object.NUID, 0, math.MaxUint64, func(d delivery) error { return stream.SecureDeleteMsg(ctx, d.seq) })
		if err == nil {
			err = b.objects.Delete(ctx, object.Name)
		}
	}
	return err
}
