package stream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/internal/retry"
)

// The leader deals the recipients' queues, and only to processes whose channels and routes are the same as its own.
// It takes a queue from one process before it gives it to another, and takes back all of them before a handover.

// dealInterval is how soon the leader notices that a process no longer runs its queues.
const dealInterval = 250 * time.Millisecond

func queuesSubject(process string) string { return askPrefix + process + ".queues" }

// queuesRequest is the leader's request about some of a process's queues. Without Replay or Reached, it is to run those and no others.
type queuesRequest struct {
	Leader  string   `json:"leader"`
	Sent    int64    `json:"sent"` // orders a leader's requests
	Routing string   `json:"routing"`
	Queues  []string `json:"queues"`

	Replay  *deliver.Replay `json:"replay,omitempty"`
	Reached *uint64         `json:"reached,omitempty"`
}

// holder runs the queues that the leader deals to this process.
type holder struct {
	outbox *Outbox
	asker  *asker

	mu      sync.Mutex
	crew    *crew
	last    queuesRequest
	running atomic.Pointer[routing]
}

// run answers the leader until the context ends. So a process that does not listen runs no queue.
func (h *holder) run(ctx context.Context) error {
	sub, err := h.asker.conn.Subscribe(queuesSubject(h.asker.roster.self), func(msg *nats.Msg) {
		go replyWith(msg, func(request queuesRequest) (any, error) { return h.answer(ctx, request) })
	})
	if err != nil {
		return err
	}
	<-ctx.Done()
	h.mu.Lock()
	defer h.mu.Unlock()
	h.crew.assign(ctx, nil)
	h.crew.awaitStopped()
	return sub.Unsubscribe()
}

func (h *holder) answer(ctx context.Context, request queuesRequest) (any, error) {
	if request.Replay == nil && request.Reached == nil {
		return h.hold(ctx, request)
	}
	r := h.running.Load()
	if r == nil || r.id != request.Routing {
		return nil, deliver.ErrNotReached
	}
	if request.Replay != nil {
		return r.attempt(ctx, request.Queues[0], *request.Replay)
	}
	for _, name := range request.Queues {
		if err := r.queues[name].outbox.Reached(r.queues[name].to, *request.Reached); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// hold returns the id of this process's routing, once the queues that it is no longer to run have stopped and saved.
func (h *holder) hold(ctx context.Context, request queuesRequest) (string, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	overtaken := request.Leader == h.last.Leader && request.Sent < h.last.Sent
	if ctx.Err() != nil || overtaken || request.Leader != leaderOf(h.asker.roster.living()) {
		return "", errNotYet
	}
	r, queues := h.outbox.routing.Load(), map[string]duty{}
	if r.id == request.Routing {
		for _, name := range request.Queues {
			queues[name] = duty{run: r.queues[name].run, terms: fmt.Sprintf("%p", r)}
		}
	}
	h.last = request
	h.running.Store(r)
	h.crew.assign(ctx, queues)
	h.crew.awaitStopped()
	return r.id, nil
}

// A deal says which queues of a routing each process runs.
type deal struct {
	asker   *asker
	routing *routing
	queues  map[string][]string // their names, by process
}

// processStart is the origin of a clock that does not go back.
var processStart = time.Now()

func (d *deal) request(ctx context.Context, process string, request queuesRequest, answer any) error {
	request.Leader, request.Sent, request.Routing = d.asker.roster.self, int64(time.Since(processStart)), d.routing.id
	return d.asker.request(ctx, queuesSubject(process), request, answer)
}

// tell has some processes run their queues and no others. It returns those that have the deal's routing, and whether any may not have heard.
func (d *deal) tell(ctx context.Context, processes []string) (alike []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience/3)
	defer cancel()
	routings := make([]string, len(processes))
	var group errgroup.Group
	for i, process := range processes {
		group.Go(func() error {
			err := d.request(ctx, process, queuesRequest{Queues: d.queues[process]}, &routings[i])
			if errors.Is(err, nats.ErrNoResponders) {
				return nil
			}
			return err
		})
	}
	err = group.Wait()
	for i, process := range processes {
		if routings[i] == d.routing.id {
			alike = append(alike, process)
		}
	}
	return alike, err
}

// recall stops every queue in every process.
func (d *deal) recall(ctx context.Context) {
	none := deal{asker: d.asker, routing: d.routing}
	err := retry.Policy{First: 5 * time.Millisecond, Longest: dealInterval, Limit: 2 * beatTimeout}.Do(ctx, func() error {
		_, err := none.tell(ctx, d.asker.roster.living())
		return err
	})
	if err != nil && ctx.Err() == nil {
		slog.Warn("a process has not said that its queues have stopped, so pages may come twice", "error", err)
	}
}

// among returns the deal of the same queues round some processes.
func (d *deal) among(processes []string) *deal {
	next := &deal{d.asker, d.routing, map[string][]string{}}
	for i, name := range slices.Sorted(maps.Keys(d.routing.queues)) {
		process := dealtTo(i, processes)
		next.queues[process] = append(next.queues[process], name)
	}
	return next
}

// sharedWith returns the deal of those queues that another leaves where they are.
func (d *deal) sharedWith(other *deal) *deal {
	kept := &deal{d.asker, d.routing, map[string][]string{}}
	for process, names := range d.queues {
		kept.queues[process] = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(other.queues[process], name) })
	}
	return kept
}

// keep deals the queues anew as processes come and go, and shows each deal, until the context ends.
func (d *deal) keep(ctx context.Context, show func(*deal)) {
	for self := d.asker.roster.self; ctx.Err() == nil; {
		alike, _ := d.tell(ctx, d.asker.roster.living()) // one that does not answer gets no queue
		pause := dealInterval
		if !slices.Contains(alike, self) { // it is starting
			alike, pause = slices.Insert(alike, 0, self), 10*time.Millisecond
		}
		next := d.among(alike)
		if d.queues != nil && maps.EqualFunc(d.queues, next.queues, slices.Equal) {
			sleep(ctx, pause)
			continue
		}
		_, _ = d.sharedWith(next).tell(ctx, alike) // at worst, a notice is sent twice
		d = next
		show(d)
	}
}

// reached fails unless every queue of pages is running, and has read the notices up to a place.
func (d *deal) reached(ctx context.Context, seq uint64) error {
	var group errgroup.Group
	for process, names := range d.queues {
		pages := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return d.routing.queues[name].to.IsRecord() })
		group.Go(func() error {
			return d.request(ctx, process, queuesRequest{Queues: pages, Reached: &seq}, new(json.RawMessage))
		})
	}
	return group.Wait()
}

// attempt is [deliver.Outbox.Attempt], in the process that runs the recipient's queue.
func (d *deal) attempt(ctx context.Context, to deliver.Recipient, r deliver.Replay) (state deliver.State, err error) {
	name := queueName(to)
	for process, names := range d.queues {
		if slices.Contains(names, name) {
			err = d.request(ctx, process, queuesRequest{Queues: []string{name}, Replay: &r}, &state)
			return state, err
		}
	}
	return "", deliver.ErrNotReached
}
