package stream

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/nats-io/nats.go"

	"github.com/wardcast/wardcast/internal/retry"
)

// Processes carries requests in JSON to the processes of a service, one by one.
type Processes struct {
	broker *broker
	asker  *asker
}

var errNoAnswer = errors.New("it does not answer, so it may be starting or stopping")

func processSubject(id string) string { return askPrefix + id + ".process" }

// Living returns the id of every process that is alive, oldest first. This one is always among them.
func (p *Processes) Living() []string {
	roster := p.asker.roster
	return slices.Compact(slices.Sorted(slices.Values(append(roster.living(), roster.self))))
}

// Owned returns a function that reports whether a patient is, as of this call, in one of this process's partitions.
func (p *Processes) Owned() func(patient string) bool {
	living := p.Living()
	return func(patient string) bool {
		return ownerOf(p.broker.partitionOf(patient), living) == p.asker.roster.self
	}
}

// Ask decodes a process's answer to a request, which may reach it more than once.
func (p *Processes) Ask(ctx context.Context, id string, request, answer any) error {
	err := retry.Policy{First: retryPause, Limit: 2 * beatTimeout, If: retry.On(errNotYet)}.Do(ctx, func() error {
		return p.asker.request(ctx, processSubject(id), request, answer)
	})
	if errors.Is(err, errNotYet) {
		return errNoAnswer
	}
	return err
}

// Answer answers the requests to this process until the context ends.
func (p *Processes) Answer(ctx context.Context, answer func(ctx context.Context, request []byte) (any, error)) error {
	sub, err := p.asker.conn.Subscribe(processSubject(p.asker.roster.self), func(msg *nats.Msg) {
		go reply(msg, func() ([]byte, error) {
			value, err := answer(ctx, msg.Data)
			if err != nil {
				return nil, err
			}
			return json.Marshal(value)
		})
	})
	if err != nil {
		return err
	}
	<-ctx.Done()
	return sub.Unsubscribe()
}
