package stream

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"sort"
)

// maxDeaths is how many processes may end while reading one message alone before it is set aside.
const maxDeaths = 2

var errPoison = errors.New("the service stopped each time that it read this message, so it was set aside")

const attemptKey = "attempt"

// An attempt is recorded while a process reads messages that it found waiting in the inbox.
// If another process finds it, then the first ended while reading them.
type attempt struct {
	Process string `json:"process"` // empty if it gave up and lived
	// From and To are when the first and last message were stored, in Unix nanoseconds.
	From   int64 `json:"from"`
	To     int64 `json:"to"`
	Deaths int   `json:"deaths"` // of processes that were reading this one message alone
}

// quarantine keeps a message that ends the process, as by using up its memory, from doing so at every start.
type quarantine struct {
	bucket   Bucket
	lane     string // its suffix
	process  string
	route    func([]delivery) error
	setAside func(delivery) error
	found    attempt
}

// thisProcess tells a duty that starts again from a process that does.
var thisProcess = rand.Text()

// open finds out what was being read when the last process ended, if anything.
func (q *quarantine) open(ctx context.Context) error {
	value, err := q.bucket.Get(ctx, attemptKey+q.lane)
	if json.Unmarshal(value, &q.found) != nil {
		q.found = attempt{}
	}
	if q.found.Process != "" && q.found.Process != q.process && q.found.From == q.found.To {
		q.found.Deaths++
	}
	return err
}

// read routes a batch, but each message alone where the last process ended while reading them.
func (q *quarantine) read(ctx context.Context, batch []delivery) error {
	before := func(nanos int64) int {
		return sort.Search(len(batch), func(i int) bool { return batch[i].stored.UnixNano() >= nanos })
	}
	from, to := before(q.found.From), before(q.found.To+1)
	err := q.route(batch[:from]) // these did no harm, and the record of those that did must stay
	for i := from; i < to && err == nil; i++ {
		if q.found.Deaths >= maxDeaths {
			err = q.setAside(batch[i])
		} else {
			err = q.try(ctx, batch[i:i+1], q.found.Deaths)
		}
	}
	if err != nil || to == len(batch) {
		return err
	}
	return q.try(ctx, batch[to:], 0)
}

func (q *quarantine) try(ctx context.Context, part []delivery, deaths int) error {
	a := attempt{q.process, part[0].stored.UnixNano(), part[len(part)-1].stored.UnixNano(), deaths}
	err := q.record(ctx, a)
	if err == nil {
		err = q.route(part)
	}
	if err == nil {
		err = q.bucket.Delete(ctx, attemptKey+q.lane)
	}
	if err != nil { // the process lives, though the lane may be passing to another
		a.Process = ""
		briefly(func(ctx context.Context) error { return q.record(ctx, a) })
	}
	return err
}

func (q *quarantine) record(ctx context.Context, a attempt) error {
	value, err := json.Marshal(a)
	if err == nil {
		err = q.bucket.Put(ctx, attemptKey+q.lane, value)
	}
	return err
}
