package stream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/monitor"
)

// question is something that a partition's worker can answer, in this process or another.
type question[Q, A any] struct {
	name   string
	answer func(context.Context, *worker, Q) (A, error)
}

// answerers holds each question's far end, by name.
var answerers = map[string]func(context.Context, *worker, []byte) ([]byte, error){}

func newQuestion[Q, A any](name string, answer func(context.Context, *worker, Q) (A, error)) question[Q, A] {
	answerers[name] = func(ctx context.Context, w *worker, data []byte) ([]byte, error) {
		var q Q
		if err := json.Unmarshal(data, &q); err != nil {
			return nil, err
		}
		a, err := answer(ctx, w, q)
		if err != nil {
			return nil, err
		}
		return json.Marshal(a)
	}
	return question[Q, A]{name, answer}
}

// errNotYet has the asker try again.
var errNotYet = errors.New("the partition has no owner, or is behind")

// questions begins the subjects that an owner answers on. They name it, so that one who was deposed is not asked.
func (p partition) questions(owner string) string { return askPrefix + owner + "." + p.String() + "." }

// one asks a partition, and waits for it if it is changing hands.
func (q question[Q, A]) one(ctx context.Context, s *Stream, p partition, query Q) (a A, err error) {
	for deadline := time.Now().Add(patience); ; {
		if w := s.workers[p].Load(); w != nil {
			a, err = q.answer(ctx, w, query)
		} else {
			err = s.request(ctx, p.questions(ownerOf(p, s.roster.living()))+q.name, query, &a)
		}
		if !errors.Is(err, errNotYet) {
			return a, err
		}
		if time.Now().After(deadline) || !sleep(ctx, 20*time.Millisecond) {
			return a, busy(err)
		}
	}
}

// all asks every partition.
func (q question[Q, A]) all(ctx context.Context, s *Stream, query Q) ([]A, error) {
	answers := make([]A, len(s.workers))
	group, ctx := errgroup.WithContext(ctx)
	for p := range answers {
		group.Go(func() (err error) {
			answers[p], err = q.one(ctx, s, partition(p), query)
			return err
		})
	}
	return answers, group.Wait()
}

// A reply is any number of parts marked as having more to come, and then an empty
// one with any error. Empty parts keep the asker waiting during a long answer.
const (
	moreHeader   = "Wardcast-More"
	errorHeader  = "Wardcast-Error"
	replySilence = 2 * time.Second
)

// namedErrors keep their identity from one process to another.
var namedErrors = []error{errNotYet, monitor.ErrBusy, monitor.ErrNotFound, alerts.ErrUnknown, alerts.ErrResolved, alerts.ErrInvalid}

func (s *Stream) request(ctx context.Context, subject string, query, answer any) error {
	data, err := json.Marshal(query)
	if err != nil {
		return err
	}
	replies, err := s.conn.SubscribeSync(s.conn.NewInbox())
	if err != nil {
		return errNotYet
	}
	defer replies.Unsubscribe() //nolint:errcheck // fails only if the connection has gone
	if err := errors.Join(replies.SetPendingLimits(-1, -1), s.conn.PublishRequest(subject, replies.Subject, data)); err != nil {
		return errNotYet
	}
	var body []byte
	for ctx.Err() == nil {
		part, err := replies.NextMsg(replySilence)
		switch {
		case err != nil:
			return errNotYet
		case part.Header.Get(moreHeader) != "":
			body = append(body, part.Data...)
		case part.Header.Get(errorHeader) != "":
			return remoteError(string(part.Data))
		default:
			return json.Unmarshal(body, answer)
		}
	}
	return ctx.Err()
}

func remoteError(text string) error {
	for _, named := range namedErrors {
		if before, after, found := strings.Cut(text, named.Error()); found {
			return fmt.Errorf("%s%w%s", before, named, after)
		}
	}
	return errors.New(text)
}

// serve answers questions for the partition until stop is called.
func (w *worker) serve(ctx context.Context) (stop func(), err error) {
	prefix := w.partition.questions(w.roster.self)
	sub, err := w.conn.Subscribe(prefix+"*", func(msg *nats.Msg) {
		if answer := answerers[strings.TrimPrefix(msg.Subject, prefix)]; answer != nil {
			go reply(msg, func() ([]byte, error) { return answer(ctx, w, msg.Data) })
		}
	})
	if err != nil {
		return nil, err
	}
	w.workers[w.partition].Store(w)
	return func() {
		w.workers[w.partition].Store(nil)
		_ = sub.Unsubscribe() // fails only if the connection has gone
	}, nil
}

func reply(to *nats.Msg, answer func() ([]byte, error)) {
	send := func(header string, data []byte) {
		_ = to.RespondMsg(&nats.Msg{Header: nats.Header{header: {"1"}}, Data: data}) // if it is lost, the asker asks again
	}
	waiting, done := context.WithCancel(context.Background())
	go func() {
		for sleep(waiting, replySilence/4) {
			send(moreHeader, nil)
		}
	}()
	data, err := answer()
	if done(); err != nil {
		send(errorHeader, []byte(err.Error()))
		return
	}
	for part := range slices.Chunk(data, maxBody) {
		send(moreHeader, part)
	}
	_ = to.Respond(nil)
}
