package stream

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/internal/retry"
)

// A lane is a part of the inbox whose messages are routed in order, by the owner of a partition.
// JetStream hashes keys into one lane for each partition. Two more have all input without a key, and all whose key has a dot.
type lane struct {
	partition partition
	subjects  string
	suffix    string // tells the lane from the others in names
}

func allLanes(partitions int) []lane {
	lanes := []lane{{partition: hospitalPartition, subjects: unkeyedSubjects}, {hospitalPartition, dottedSubjects, ".dotted"}}
	for _, p := range allPartitions(partitions) {
		lanes = append(lanes, lane{p, lanePrefix + p.String() + ".*", "." + p.String()})
	}
	return lanes
}

// laneSubjects are those under which input with a key is stored. Only a restore publishes to them.
const laneSubjects = lanePrefix + "*.*"

// withLanes returns the inbox's configuration, open to input with or without a key. No key is stored.
func withLanes(config jetstream.StreamConfig, partitions int) jetstream.StreamConfig {
	config.Subjects = append(InSubjects(), laneSubjects)
	config.SubjectTransform = &jetstream.SubjectTransformConfig{
		Source: keyedSubjects, Destination: fmt.Sprintf("%s{{partition(%d,2)}}.{{wildcard(1)}}", lanePrefix, partitions),
	}
	return config
}

// formatToken returns the token that names the format in the subject of a stored input.
func formatToken(subject string) string {
	if rest, asSent := strings.CutPrefix(subject, inPrefix); asSent {
		token, _, _ := strings.Cut(rest, ".")
		return token
	}
	return subject[strings.LastIndex(subject, ".")+1:]
}

// question returns the subject on which a process says how far it has routed the lane.
func (l lane) question(process string) string { return askPrefix + process + ".routed" + l.suffix }

func (in *Inbox) tellRouted(l lane, routed *atomic.Uint64) (*nats.Subscription, error) {
	return in.broker.conn.Subscribe(l.question(in.asker.roster.self), func(msg *nats.Msg) {
		reply(msg, func() ([]byte, error) { return json.Marshal(routed.Load()) })
	})
}

// routed returns the place up to which every lane is in the log.
func (in *Inbox) routed(ctx context.Context) (uint64, error) {
	inbox, err := in.broker.extent(ctx, in.broker.inbox)
	if err != nil || inbox.Msgs == 0 {
		return inbox.LastSeq, err
	}
	lanes, living := allLanes(in.broker.partitions), in.asker.roster.living()
	places := make([]uint64, len(lanes))
	var asking sync.WaitGroup
	for i, l := range lanes {
		asking.Go(func() {
			_ = in.asker.request(ctx, l.question(ownerOf(l.partition, living)), nil, &places[i]) // a lane with no router has routed nothing
		})
	}
	asking.Wait()
	read := map[string]uint64{}
	for i, l := range lanes {
		read[l.subjects] = places[i]
	}
	return in.broker.readUpTo(ctx, in.broker.inbox, read)
}

// Routed returns once all that producers have published so far is in the log.
func (in *Inbox) Routed(ctx context.Context) error {
	first, err := in.broker.extent(ctx, in.broker.inbox)
	if err != nil {
		return busy(err)
	}
	return busy(retry.Policy{First: 5 * time.Millisecond, Longest: 50 * time.Millisecond, If: retry.On(errBehind)}.Do(ctx, func() error {
		routed, err := in.routed(ctx)
		if err == nil && routed < first.LastSeq {
			return errBehind
		}
		return err
	}))
}

// sweep removes what has been routed, every second. It takes only from the inbox's start, so that a gap is always damage.
func (in *Inbox) sweep(ctx context.Context) error {
	for swept := uint64(0); sleep(ctx, time.Second); {
		routed, err := in.routed(ctx)
		if err == nil && routed > swept {
			swept, err = routed, in.broker.inbox.Purge(ctx, jetstream.WithPurgeSequence(routed+1))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
