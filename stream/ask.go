package stream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/wardcast/wardcast/internal/retry"
)

// asker puts questions to the partitions' workers.
type asker struct {
	conn   *nats.Conn
	roster *roster
	local  []atomic.Pointer[worker] // by partition; set while one serves in this process
}

// question is something that a partition's worker can answer, in this process or another.
type question[Q, A any] struct {
	name   string
	answer func(context.Context, *worker, Q) (A, error)
}

// answerers holds the function that decodes and answers each question, by name.
var answerers = map[string]func(context.Context, *worker, []byte) ([]byte, error){}

func newQuestion[Q, A any](name string, answer func(context.Context, *worker, Q) (A, error)) question[Q, A] {
	answerers[name] = func(ctx context.Context, w *worker, data []byte) ([]byte, error) {
		return inJSON(data, func(q Q) (any, error) { return answer(ctx, w, q) })
	}
	return question[Q, A]{name, answer}
}

// inJSON decodes a request, and encodes its answer.
func inJSON[Q any](data []byte, answer func(Q) (any, error)) ([]byte, error) {
	var q Q
	if err := json.Unmarshal(data, &q); err != nil {
		return nil, err
	}
	a, err := answer(q)
	if err != nil {
		return nil, err
	}
	return json.Marshal(a)
}

// questions begins the subjects that an owner answers on. They name it, so that one who was deposed is not asked.
func (p partition) questions(owner string) string { return askPrefix + owner + "." + p.String() + "." }

// one asks a partition, and waits for it if it is changing hands.
func (q question[Q, A]) one(ctx context.Context, via *asker, p partition, query Q) (a A, err error) {
	err = retry.Policy{First: 20 * time.Millisecond, Limit: patience, If: retry.On(errNotYet)}.Do(ctx, func() (err error) {
		if w := via.local[p].Load(); w != nil {
			a, err = q.answer(ctx, w, query)
			return err
		}
		return via.request(ctx, p.questions(ownerOf(p, via.roster.living()))+q.name, query, &a)
	})
	if errors.Is(err, errNotYet) {
		return a, busy(err)
	}
	return a, err
}

// all asks every partition.
func (q question[Q, A]) all(ctx context.Context, via *asker, query Q) ([]A, error) {
	answers := make([]A, len(via.local))
	group, ctx := errgroup.WithContext(ctx)
	for p := range answers {
		group.Go(func() (err error) {
			answers[p], err = q.one(ctx, via, partition(p), query)
			return err
		})
	}
	return answers, group.Wait()
}

// A reply is any number of parts marked as having more to come, and then an empty
// one, or an error's text with its code in errorHeader.
// Empty parts keep the asker waiting during a long answer.
const (
	moreHeader   = "Wardcast-More"
	errorHeader  = "Wardcast-Error"
	replySilence = 2 * time.Second
)

func (a *asker) request(ctx context.Context, subject string, query, answer any) error {
	data, err := json.Marshal(query)
	if err != nil {
		return err
	}
	replies, err := a.conn.SubscribeSync(a.conn.NewInbox())
	if err != nil {
		return errNotYet
	}
	defer replies.Unsubscribe() //nolint:errcheck // fails only if the connection has gone
	if err := errors.Join(replies.SetPendingLimits(-1, -1), a.conn.PublishRequest(subject, replies.Subject, data)); err != nil {
		return errNotYet
	}
	var body []byte
	for ctx.Err() == nil {
		part, err := replies.NextMsg(replySilence)
		switch {
		case errors.Is(err, nats.ErrNoResponders):
			return fmt.Errorf("%w: %w", errNotYet, err)
		case err != nil:
			return errNotYet
		case part.Header.Get(moreHeader) != "":
			body = append(body, part.Data...)
		case part.Header.Get(errorHeader) != "":
			return remoteError{part.Header.Get(errorHeader), string(part.Data)}
		default:
			return json.Unmarshal(body, answer)
		}
	}
	return ctx.Err()
}

// serve answers questions for a worker's partition until stop is called.
func (a *asker) serve(ctx context.Context, w *worker) (stop func(), err error) {
	prefix := w.partition.questions(a.roster.self)
	sub, err := a.conn.Subscribe(prefix+"*", func(msg *nats.Msg) {
		if answer := answerers[strings.TrimPrefix(msg.Subject, prefix)]; answer != nil {
			go reply(msg, func() ([]byte, error) { return answer(ctx, w, msg.Data) })
		}
	})
	if err != nil {
		return nil, err
	}
	a.local[w.partition].Store(w)
	return func() {
		a.local[w.partition].Store(nil)
		_ = sub.Unsubscribe() // fails only if the connection has gone
	}, nil
}

func replyWith[Q any](to *nats.Msg, answer func(Q) (any, error)) {
	reply(to, func() ([]byte, error) { return inJSON(to.Data, answer) })
}

func reply(to *nats.Msg, answer func() ([]byte, error)) {
	send := func(header, value string, data []byte) {
		_ = to.RespondMsg(&nats.Msg{Header: nats.Header{header: {value}}, Data: data}) // if it is lost, the asker asks again
	}
	waiting, done := context.WithCancel(context.Background())
	go func() {
		for sleep(waiting, replySilence/4) {
			send(moreHeader, "1", nil)
		}
	}()
	data, err := answer()
	done()
	if err != nil {
		send(errorHeader, codeOf(err), []byte(err.Error()))
		return
	}
	for part := range slices.Chunk(data, maxBody) {
		send(moreHeader, "1", part)
	}
	_ = to.Respond(nil)
}
