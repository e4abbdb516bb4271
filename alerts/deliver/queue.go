package deliver

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/wardcast/wardcast/alerts"
)

const (
	// maxUnsent is the most notices that a recipient holds in memory; the rest wait in Storage.
	maxUnsent    = 10_000
	saveInterval = 250 * time.Millisecond
	// catchUpTime is the longest that a queue reads before its first attempt.
	catchUpTime = 10 * time.Second
	// A notice that has waited so long is recorded as Waiting, and a page as failing.
	showAfter, failingAfter = time.Second, 30 * time.Second
	// memory is how long a queue remembers notices and finished replays, for the sake of replays.
	memory = time.Minute
)

// queue is the state of one recipient's Run.
type queue struct {
	ctx    context.Context // of the Run
	outbox *Outbox
	to     Recipient
	from   Position
	last   uint64 // the latest notice when the Run began

	// caughtUp ends once the queue has read up to last. Nothing is sent before, as it may be superseded.
	caughtUp context.Context
	catchUp  context.CancelFunc
	slots    chan struct{} // an element for each attempt under way
	room     chan struct{} // an element for each stored notice in memory
	jobs     sync.WaitGroup
	saving   sync.Mutex
	counted  int // this queue's share of the channel's gauge

	mu       sync.Mutex
	seen     uint64 // the last notice that was taken
	held     uint64
	restored []uint64           // those of from.Unsent that have not been taken yet, in order
	lanes    map[string][]*item // by alert: what is owed, in order
	failing  map[string]bool    // by alert
	recent   map[string][]alerts.Notice
	replays  map[string]*item // by request
	outcomes []Delivery       // not yet saved
	changed  bool             // since the last save

	// In a queue of results:
	backlog  Backlog
	lastTurn context.Context // ends once the last that was queued has been answered
}

func newQueue(ctx context.Context, o *Outbox, to Recipient, from Position, last uint64) *queue {
	q := &queue{
		ctx: ctx, outbox: o, to: to, from: from, last: last, slots: make(chan struct{}, sendsAtOnce), room: make(chan struct{}, maxUnsent),
		seen: from.Done(), held: from.Held, restored: slices.Compact(slices.Sorted(slices.Values(from.Unsent))), changed: from.New,
		lanes: map[string][]*item{}, failing: map[string]bool{}, recent: map[string][]alerts.Notice{}, replays: map[string]*item{},
	}
	for _, alert := range from.Failing {
		q.failing[alert] = true
	}
	q.caughtUp, q.catchUp = context.WithTimeout(ctx, catchUpTime)
	if to.IsRecord() {
		q.slots, q.lastTurn, q.changed = make(chan struct{}, 1), q.caughtUp, true
		q.backlog = *cmp.Or(from.Backlog, &Backlog{})
	}
	if q.seen >= last {
		q.catchUp()
	}
	q.jobs.Go(q.saveRegularly)
	return q
}

// take lets a notice supersede its alert's earlier ones, and queues it if it is owed. It waits for room.
func (q *queue) take(n Stored) {
	_, unsent := slices.BinarySearch(q.restored, n.Seq) // only this goroutine changes the list
	owed := (unsent || n.Seq > q.from.Read) && q.to.owes(n)
	if owed {
		select {
		case q.room <- struct{}{}:
		case <-q.ctx.Done():
		}
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.ctx.Err() != nil {
		return
	}
	passed, _ := slices.BinarySearch(q.restored, n.Seq+1)
	q.seen, q.restored, q.changed = n.Seq, q.restored[passed:], true
	for _, earlier := range q.lanes[n.ID] {
		if q.supersedes(n, earlier) {
			q.supersede(earlier, n.Page)
		}
	}
	if n.State != alerts.Open && n.Seq > q.from.Read {
		delete(q.failing, n.ID)
	}
	if !q.to.IsRecord() && (q.failing[n.ID] || len(q.recent) < maxUnsent) {
		q.remember(n)
	}
	if owed {
		q.enqueue(q.newItem(n))
	}
	if n.Seq >= q.last {
		q.catchUp()
	}
}

func (q *queue) supersedes(later Stored, earlier *item) bool {
	if earlier.Result != nil {
		return outdates(later, earlier)
	}
	return q.to.supersedes(later.Notice, earlier.Notice)
}

// remember keeps an alert's last few notices, without their texts.
func (q *queue) remember(n Stored) {
	const kept = 4
	n.Summary, n.Trend, n.Advice, n.Patient, n.Reason, n.Inputs, n.Updated = "", "", "", "", "", nil, time.Now()
	earlier := q.recent[n.ID]
	q.recent[n.ID] = append(earlier[max(0, len(earlier)+1-kept):], n.Notice)
}

// reached is also true of a queue that is full, since that is its recipient's fault and shows as such.
func (q *queue) reached(seq uint64) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.seen >= seq || len(q.room) == maxUnsent
}

func (q *queue) saveRegularly() {
	for save, forget := time.Tick(saveInterval), time.Tick(memory); ; {
		select {
		case <-save:
			q.showDelays()
			_ = q.save(q.ctx) // the next save includes what this one failed to write
		case <-forget:
			q.forget()
		case <-q.ctx.Done():
			return
		}
	}
}

// showDelays records what is owed but has no outcome yet. Results are too many for that, and show as a Backlog.
func (q *queue) showDelays() {
	if q.to.IsRecord() {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	for alert, lane := range q.lanes {
		for _, it := range lane {
			waited := time.Since(it.queued)
			if it.outcome.Time.IsZero() && waited >= showAfter {
				it.outcome.Time = time.Now()
				q.record(it)
			}
			if it.Page && !it.superseded && !q.failing[alert] && waited >= failingAfter {
				q.failing[alert], q.changed = true, true
			}
		}
	}
}

func (q *queue) forget() {
	q.mu.Lock()
	defer q.mu.Unlock()
	maps.DeleteFunc(q.recent, func(_ string, list []alerts.Notice) bool { return time.Since(list[len(list)-1].Updated) > memory })
	maps.DeleteFunc(q.replays, func(_ string, it *item) bool { return it.outcome.State.Final() && time.Since(it.outcome.Time) > memory })
}

// position is called with mu held.
func (q *queue) position() Position {
	failing := slices.Sorted(maps.Keys(q.failing))
	at := Position{
		Channel: q.to.Name, Address: q.to.Address, Read: max(q.seen, q.from.Read), Held: q.held,
		Unsent: slices.Clone(q.restored), Failing: failing[:min(len(failing), maxUnsent)],
	}
	for _, lane := range q.lanes {
		for _, it := range lane {
			if it.Seq != 0 {
				at.Unsent = append(at.Unsent, it.Seq)
			}
		}
	}
	slices.Sort(at.Unsent)
	if q.to.IsRecord() {
		return q.withBacklog(at)
	}
	return at
}

// save records the outcomes, and then the position.
func (q *queue) save(ctx context.Context) error {
	q.saving.Lock()
	defer q.saving.Unlock()
	q.mu.Lock()
	if !q.changed {
		q.mu.Unlock()
		return nil
	}
	at, outcomes := q.position(), q.outcomes
	q.outcomes, q.changed = nil, false
	q.mu.Unlock()

	q.count(at.owed())
	err := q.outbox.storage.Record(ctx, outcomes)
	if err == nil {
		err = q.outbox.storage.Save(ctx, q.to.ID(), at)
	}
	if err != nil {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.outcomes, q.changed = append(outcomes, q.outcomes...), true
	}
	return err
}

func (q *queue) count(unsent int) {
	q.outbox.unsent.WithLabelValues(q.to.Name).Add(float64(unsent - q.counted))
	q.counted = unsent
}

// close waits for the attempts of a queue whose context has ended, and saves it.
func (q *queue) close() error {
	q.mu.Lock() // a replay that began earlier has now started its job
	q.catchUp()
	q.mu.Unlock()
	q.jobs.Wait()
	err := q.save(context.WithoutCancel(q.ctx))
	q.saving.Lock()
	defer q.saving.Unlock()
	q.count(0)
	return err
}
