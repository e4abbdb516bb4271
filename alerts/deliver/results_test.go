package deliver

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical/result"
)

// startRecord stops any outbox that is running, and runs one for a recipient of results.
func (r *rig) startRecord() {
	r.stop()
	to := Recipient{Channel: &Channel{Name: "epr", sink: r, takes: func(*result.Result) bool { return true }}}
	r.outbox = NewOutbox([]Recipient{to}, r, nil)
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = r.outbox.Run(ctx, to) })
	r.stop = func() { cancel(); running.Wait() }
	time.Sleep(time.Second)
}

// file stores results whose keys, such as "a2", are an id and a version.
func (r *rig) file(keys string) {
	r.mu.Lock()
	for key := range strings.FieldsSeq(keys) {
		res := &result.Result{ID: key[:len(key)-1], Version: int(key[len(key)-1] - '0'), Kind: result.Score, Status: result.Final, Patient: key[:1]}
		if res.Version > 1 {
			res.Status = result.Corrected
		}
		stored := StoredResult(res, uint64(len(r.notices)+1), time.Now())
		stored.Key = key
		r.notices = append(r.notices, stored)
	}
	r.mu.Unlock()
	r.add()
}

// Erased makes the rig a ResultStorage, in which the patient "x" has been erased.
func (r *rig) Erased(_ context.Context, patient string, _ time.Time) (bool, error) {
	return patient == "x", nil
}

func (r *rig) backlog() (Position, Backlog) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.positions["epr"], *r.positions["epr"].Backlog
}

func TestResultsOutlastALongOutageInOrder(t *testing.T) {
	simulate(t, func(r *rig) {
		var attempts atomic.Int32
		r.answer(func(context.Context, Message) error { attempts.Add(1); return errDown })
		r.startRecord()
		var many []string
		for i := range 200 {
			many = append(many, fmt.Sprint("m", i, "-1"))
		}
		r.file("a1 b1 a2 x1 a3 " + strings.Join(many, " "))
		time.Sleep(time.Hour)
		if at, backlog := r.backlog(); attempts.Load() > 70 || len(at.Unsent) > 0 || backlog.Owed != 205 || time.Since(backlog.Oldest) < time.Hour || backlog.Error != "down" {
			t.Errorf("%d attempts, %+v, %+v", attempts.Load(), at, backlog)
		}
		r.startRecord()
		r.answer(refuse(&Error{Cause: "busy", After: 10 * time.Minute}))
		r.outbox.running["epr"].mu.Lock()
		r.outbox.running["epr"].lanes["a"][0].outcome.Attempts = maxAttempts // as after a day
		r.outbox.running["epr"].mu.Unlock()
		time.Sleep(5 * time.Minute)
		r.answer(nil)
		time.Sleep(11 * time.Minute)
		r.expect("", "a1 b1 a3 "+strings.Join(many, " "))
		if _, backlog := r.backlog(); backlog.Owed != 0 || !backlog.Oldest.IsZero() || backlog.Error != "" {
			t.Errorf("%+v", backlog)
		}
	})
}

func TestARefusedResultHoldsUpNoOther(t *testing.T) {
	simulate(t, func(r *rig) {
		r.answer(func(_ context.Context, m Message) error {
			if m.Revision == 1 && m.ID != "d" {
				return &Error{Cause: "no", Refused: true, Permanent: m.Key == "a1"}
			}
			return nil
		})
		r.startRecord()
		r.file("a1 b1 c1 c2 d1")
		r.expect("", "c2 d1")
		r.expectState("a1/epr", Failed)
		r.expectState("b1/epr", Retrying)
		r.expectState("c1/epr", Outdated)

		r.answer(nil)
		r.startRecord()
		r.expect("", "c2 d1 b1")
		again := Replay{Failed: r.latest()["a1/epr"], Result: r.notices[0]}
		again.Result.Seq = 0
		if state, err := r.outbox.Replay(r.t.Context(), again, r.outbox.Attempt); state != Delivered {
			t.Error(state, err)
		}
		r.file("a2")
		again.Failed.Attempts++
		if state, err := r.outbox.Replay(r.t.Context(), again, r.outbox.Attempt); state != Outdated {
			t.Error("a replay after its correction:", state, err)
		}
		r.expect("", "c2 d1 b1 a1 a2")
	})
}
