package stream

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	beatInterval = 500 * time.Millisecond
	// beatTimeout is the silence after which a process is taken for dead.
	beatTimeout = 3 * time.Second
	// listenTime is how long a newcomer waits for the others to answer.
	listenTime = 100 * time.Millisecond
)

// beat is the message by which a process says that it is alive.
type beat struct {
	ID      string    `json:"id"` // sorts by age
	Now     time.Time `json:"now,omitzero"`
	Rules   string    `json:"rules,omitempty"` // the id of those in its file
	Leaving bool      `json:"leaving,omitempty"`
}

// roster knows when each process was last heard.
type roster struct {
	mu    sync.Mutex
	self  string
	heard map[string]time.Time
	rules map[string]string      // of each process that is in heard
	own   atomic.Pointer[string] // the id of the rules in this process's file
}

func newRoster() *roster {
	return &roster{self: fmt.Sprint(time.Now().UnixMilli(), "-", rand.Text()[:6]), heard: map[string]time.Time{}, rules: map[string]string{}}
}

// hear notes a beat, and reports whether its process was not among the living.
func (r *roster) hear(b beat) (joined bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	joined = time.Since(r.heard[b.ID]) > beatTimeout
	r.heard[b.ID], r.rules[b.ID] = time.Now(), b.Rules
	if b.Leaving {
		delete(r.heard, b.ID)
	}
	return joined
}

// living returns the processes that are alive, oldest first.
func (r *roster) living() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.heard, func(_ string, at time.Time) bool { return time.Since(at) > beatTimeout })
	maps.DeleteFunc(r.rules, func(id, _ string) bool { return r.heard[id].IsZero() })
	return slices.Sorted(maps.Keys(r.heard))
}

// rulesBrought returns the id of the rules in each living process's file.
func (r *roster) rulesBrought() (ids []string) {
	living := r.living()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, id := range living {
		ids = append(ids, r.rules[id])
	}
	return ids
}

// membership tells the other processes that this one is alive, and runs the duties that are dealt to it.
type membership struct {
	conn       *nats.Conn
	clock      *Clock
	roster     *roster
	supervisor *supervisor
	duties     *duties
}

// shareWork runs this process's share of the duties, as processes come and go.
// Each works the shares out alike from the beats that all can hear.
func (m *membership) shareWork(ctx context.Context) error {
	news := make(chan struct{}, 1)
	sub, err := m.conn.Subscribe(membersSubject, func(msg *nats.Msg) {
		var b beat
		if json.Unmarshal(msg.Data, &b) != nil {
			return
		}
		m.clock.advance(b.Now)
		joined := m.roster.hear(b)
		if (joined || b.Leaving) && b.ID != m.roster.self && len(news) == 0 {
			news <- struct{}{}
		}
	})
	if err != nil {
		return err
	}
	crew := newCrew(m.supervisor)
	defer func() {
		crew.assign(ctx, nil)
		crew.awaitStopped()
		_ = sub.Unsubscribe() // fails only if the connection has gone
		m.beat(true)
	}()
	for ctx.Err() == nil {
		// A process that has not heard itself is new, or was paused or cut off. It listens for the others before it
		// claims again. It first gives up everything, unless its server is embedded, and so was paused with it.
		living := m.roster.living()
		if !slices.Contains(living, m.roster.self) {
			if !isEmbedded(m.conn) {
				crew.assign(ctx, nil)
			}
			m.beat(false)
			sleep(ctx, listenTime)
			continue
		}
		crew.assign(ctx, m.duties.of(m.roster.self, living))
		m.beat(false)
		select {
		case <-time.After(beatInterval):
		case <-news:
		case <-ctx.Done():
		}
	}
	return nil
}

func (m *membership) beat(leaving bool) {
	data, _ := json.Marshal(beat{m.roster.self, m.clock.Now(), *m.roster.own.Load(), leaving})
	_ = m.conn.Publish(membersSubject, data) // the next beat follows shortly
}
