package deliver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wardcast/wardcast/alerts"
)

// rig is a Storage in memory, and the Sink of its channels. It runs in simulated time.
type rig struct {
	t    *testing.T
	send func(context.Context, Message) error // nil accepts all

	mu        sync.Mutex
	notices   []Stored
	added     chan struct{}
	positions map[string]Position
	outcomes  []Delivery
	heard     map[string][]string // by address: the keys that it accepted

	outbox *Outbox
	stop   func()
}

func simulate(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, added: make(chan struct{}), positions: map[string]Position{}, heard: map[string][]string{}, stop: func() {}}
		defer func() { r.stop() }()
		test(r)
	})
}

// start stops any outbox that is running, and runs one for some addresses of a channel.
func (r *rig) start(channel string, addresses ...string) {
	r.stop()
	var recipients []Recipient
	for _, address := range addresses {
		to := Recipient{&Channel{Name: channel, sink: r, routes: Config{Channels: map[string]Target{channel: {}}}}, address}
		if _, known := r.positions[to.ID()]; !known {
			r.positions[to.ID()] = Position{Channel: channel, Address: address, Read: uint64(len(r.notices)), New: true}
		}
		recipients = append(recipients, to)
	}
	r.outbox = NewOutbox(recipients, r, nil)
	ctx, cancel := context.WithCancel(r.t.Context())
	if err := r.outbox.HandOver(ctx); err != nil {
		r.t.Error(err)
	}
	var running sync.WaitGroup
	for _, to := range recipients {
		running.Go(func() { _ = r.outbox.Run(ctx, to) })
	}
	r.stop = func() { cancel(); running.Wait() }
	time.Sleep(time.Second)
}

// add stores each notice as its alert's next revision, and lets half a second pass.
func (r *rig) add(notices ...alerts.Notice) {
	r.mu.Lock()
	for _, n := range notices {
		n.Revision = 1
		for _, earlier := range r.notices {
			if earlier.ID == n.ID {
				n.Revision++
			}
		}
		n.Key = alerts.Key(n.ID, n.Revision)
		r.notices = append(r.notices, Stored{Notice: n, Seq: uint64(len(r.notices) + 1), Time: time.Now()})
	}
	close(r.added)
	r.added = make(chan struct{})
	r.mu.Unlock()
	time.Sleep(time.Second / 2)
}

func (r *rig) answer(send func(context.Context, Message) error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.send = send
}

func refuse(err error) func(context.Context, Message) error {
	return func(context.Context, Message) error { return err }
}

var errDown = errors.New("down")

func (r *rig) expect(address, keys string) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if got := strings.Join(r.heard[address], " "); got != keys {
		r.t.Errorf("%s heard %q, want %q", address, got, keys)
	}
}

// latest returns the last outcome of each delivery, by its id.
func (r *rig) latest() map[string]Delivery {
	r.mu.Lock()
	defer r.mu.Unlock()
	all := map[string]Delivery{}
	for _, d := range r.outcomes {
		all[d.ID()] = d
	}
	return all
}

func (r *rig) expectState(id string, want State) {
	r.t.Helper()
	if got := r.latest()[id]; got.State != want {
		r.t.Errorf("%s is %+v, want %s", id, got, want)
	}
}

func (r *rig) timeLimit() time.Duration { return mailTime }

func (r *rig) Send(ctx context.Context, m Message) error {
	r.mu.Lock()
	send := r.send
	r.mu.Unlock()
	if send != nil {
		if err := send(ctx, m); err != nil {
			return err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.heard[m.To] = append(r.heard[m.To], m.Key)
	return nil
}

func (r *rig) Last(context.Context) (uint64, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return uint64(len(r.notices)), nil
}

func (r *rig) Get(_ context.Context, seq uint64) (alerts.Notice, error) {
	return r.notices[seq-1].Notice, nil
}

func (r *rig) Follow(ctx context.Context, after uint64, take func(Stored)) error {
	for ctx.Err() == nil {
		r.mu.Lock()
		unread, added := r.notices[after:], r.added
		r.mu.Unlock()
		for _, n := range unread {
			take(n)
			after++
		}
		select {
		case <-added:
		case <-ctx.Done():
		}
	}
	return nil
}

func (r *rig) Position(ctx context.Context, id string) (Position, error) {
	all, err := r.Positions(ctx)
	return all[id], err
}

func (r *rig) Positions(context.Context) (map[string]Position, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.positions), nil
}

func (r *rig) Save(_ context.Context, id string, at Position) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.positions[id] = at
	return nil
}

func (r *rig) Remove(_ context.Context, id string) error {
	delete(r.positions, id)
	return nil
}

func (r *rig) Record(_ context.Context, outcomes []Delivery) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.outcomes = append(r.outcomes, outcomes...)
	return nil
}

func resolution() alerts.Notice { return sequel(page(), alerts.Cleared, alerts.Resolved) }

// firstWait returns how long an outbox waits after an error, or zero if it gives up.
func firstWait(t *testing.T, err error) (wait time.Duration) {
	simulate(t, func(r *rig) {
		r.answer(refuse(err))
		r.start("c", "x")
		r.add(page())
		time.Sleep(time.Minute)
		r.stop()
		if len(r.outcomes) > 1 {
			wait = r.outcomes[1].Time.Sub(r.outcomes[0].Time)
		}
	})
	return wait
}

func TestRetriesBackOffForAboutADay(t *testing.T) {
	simulate(t, func(r *rig) {
		r.answer(refuse(errDown))
		r.start("c", "x")
		r.add(page())
		time.Sleep(25 * time.Hour)
		r.stop()
		var waits []time.Duration
		for i, outcome := range r.outcomes[1:] {
			waits = append(waits, outcome.Time.Sub(r.outcomes[i].Time))
		}
		last := r.outcomes[len(waits)]
		if total := last.Time.Sub(r.outcomes[0].Time); !slices.IsSorted(waits) || waits[2] != 4*time.Second || slices.Max(waits) != time.Minute ||
			total.Round(time.Hour) != 24*time.Hour || last.State != Failed {
			t.Errorf("waits begin %v and add up to %v; it ends as %+v", waits[:8], total, last)
		}
	})
}

func TestARecipientThatKeepsUpGetsEveryNotice(t *testing.T) {
	simulate(t, func(r *rig) {
		r.start("c", "x")
		r.stop()
		r.add(page(), page(), sequel(page(), alerts.Taken, alerts.Acknowledged), resolution())
		r.start("c", "x")
		r.expect("x", "a1-1 a1-2 a1-3 a1-4")
	})
}

func TestAnAlertsNoticesKeepTheirOrderAcrossARestart(t *testing.T) {
	simulate(t, func(r *rig) {
		other := page()
		other.ID = "a2"
		r.answer(func(_ context.Context, m Message) error { return map[string]error{"a1-1": errDown}[m.Key] })
		r.start("c", "x")
		r.add(page(), sequel(page(), alerts.Corrected, alerts.Open), alerts.Notice{}, other)
		time.Sleep(time.Minute)
		r.expectState("a1-1/c/x", Retrying)
		r.expectState("a1-2/c/x", Waiting)
		r.stop()
		r.answer(nil)
		r.start("c", "x")
		r.expect("x", "a2-1 a1-1 a1-2")
	})
}

func TestANewerPageSupersedesARetryAtOnce(t *testing.T) {
	simulate(t, func(r *rig) {
		r.answer(func(_ context.Context, m Message) error {
			return map[string]error{"full a1-1": &Error{After: 10 * time.Minute}}[m.To+" "+m.Key]
		})
		r.start("c", "full", "well")
		r.add(page())
		r.add(page())
		r.expect("well", "a1-1 a1-2")
		r.expect("full", "a1-2")
		r.expectState("a1-1/c/full", Outdated)
	})
}

func TestNobodyIsPagedForAnAlertThatEndedDuringTheOutage(t *testing.T) {
	hang := func(ctx context.Context, _ Message) error { <-ctx.Done(); return errDown }
	for name, outage := range map[string]func(context.Context, Message) error{"refusing": refuse(errDown), "hanging": hang} {
		for _, restart := range []bool{false, true} {
			t.Run(fmt.Sprint(name, restart), func(t *testing.T) {
				simulate(t, func(r *rig) {
					r.answer(outage)
					r.start("c", "x")
					r.add(page(), page(), page())
					time.Sleep(15 * time.Second)
					if restart {
						r.stop()
					}
					r.add(resolution())
					r.answer(nil)
					if restart {
						r.start("c", "x")
					}
					time.Sleep(time.Hour)
					r.expect("x", "a1-4")
				})
			})
		}
	}
}

func TestASlowRecipientGetsOneCopy(t *testing.T) {
	simulate(t, func(r *rig) {
		attempts := 0
		r.answer(func(ctx context.Context, m Message) error {
			if m.To == "slow" {
				attempts++
				time.Sleep(9 * time.Minute)
			}
			return ctx.Err()
		})
		r.start("c", "slow", "well")
		r.add(page())
		time.Sleep(time.Minute)
		r.expect("well", "a1-1")
		r.expectState("a1-1/c/slow", Waiting)
		if at, _ := r.Position(r.t.Context(), r.outbox.recipients[0].ID()); !slices.Equal(at.Failing, []string{"a1"}) {
			t.Errorf("the delay is not shown: %+v", at)
		}
		time.Sleep(time.Hour)
		r.expect("slow", "a1-1")
		if attempts != 1 {
			t.Errorf("%d attempts", attempts)
		}
	})
}

func TestOwedPagesOutliveTheirChannel(t *testing.T) {
	simulate(t, func(r *rig) {
		r.answer(refuse(errDown))
		r.start("old", "x")
		r.add(page())
		r.stop()
		r.answer(nil)
		r.start("new", "y")
		r.expect("y", "a1-1")
		r.expectState("a1-1/old/x", Outdated)

		r.answer(refuse(errDown))
		r.add(page())
		r.start("none")
		r.expectState("a1-2/new/y", Failed)
		r.answer(nil)
		r.start("third", "z")
		if state, err := r.outbox.Replay(r.t.Context(), Replay{Failed: r.latest()["a1-2/new/y"], Notice: r.notices[1].Notice}, r.outbox.Attempt); state != Delivered {
			t.Error(state, err)
		}
		r.expect("z", "a1-2")
		r.expectState("a1-2/new/y", Outdated)
	})
}

func TestAReplayThatIsRepeatedSendsOnce(t *testing.T) {
	simulate(t, func(r *rig) {
		other := page()
		other.ID = "a2"
		r.answer(refuse(&Error{Permanent: true}))
		r.start("c", "x")
		r.add(page(), other)
		r.answer(func(context.Context, Message) error { time.Sleep(time.Second); return nil })
		r.add(sequel(other, alerts.Taken, alerts.Acknowledged)) // which the requests do not know of
		failed := r.latest()
		replay := func(i int, want State) {
			n := r.notices[i].Notice
			if state, err := r.outbox.Replay(r.t.Context(), Replay{Failed: failed[n.Key+"/c/x"], Notice: n}, r.outbox.Attempt); state != want {
				t.Errorf("%s: %s, %v", n.Key, state, err)
			}
		}
		replay(1, Outdated)
		var both sync.WaitGroup
		both.Go(func() { replay(0, Delivered) })
		both.Go(func() { replay(0, Delivered) })
		both.Wait()
		replay(0, Delivered)
		r.expect("x", "a2-2 a1-1")
	})
}

// Whatever fails and restarts, each alert's notices arrive in order, its last one arrives, and nothing is left owed.
func TestAnyOutageEndsWithTheLatestNews(t *testing.T) {
	for seed := range uint64(40) {
		simulate(t, func(r *rig) {
			random := rand.New(rand.NewPCG(seed, 0))
			r.start("c", "x")
			for range 40 {
				n := []alerts.Notice{page(), page(), sequel(page(), alerts.Taken, alerts.Acknowledged), sequel(page(), alerts.Corrected, alerts.Open)}[random.IntN(4)]
				n.ID = fmt.Sprint("a", random.IntN(3))
				r.add(n)
				r.answer(refuse([]error{nil, errDown}[random.IntN(2)]))
				if random.IntN(8) == 0 {
					r.start("c", "x")
				}
				time.Sleep(time.Duration(random.IntN(5)) * time.Second)
			}
			r.answer(nil)
			time.Sleep(2 * time.Minute)
			r.stop()
			heard, last := map[string]int{}, map[string]int{}
			for _, key := range r.heard["x"] {
				n := r.notices[slices.IndexFunc(r.notices, func(n Stored) bool { return n.Key == key })]
				if n.Revision <= heard[n.ID] {
					t.Errorf("seed %d: %s is out of order in %v", seed, key, r.heard["x"])
				}
				heard[n.ID] = n.Revision
			}
			for _, n := range r.notices {
				last[n.ID] = n.Revision
				if d := r.latest()[n.Key+"/c/x"]; d.State != Delivered && d.State != Outdated {
					t.Errorf("seed %d: %s is left as %+v", seed, n.Key, d)
				}
			}
			if !maps.Equal(heard, last) {
				t.Errorf("seed %d: heard up to %v of %v", seed, heard, last)
			}
		})
	}
}
