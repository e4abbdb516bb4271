package stream

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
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

// beat is a process's sign of life.
type beat struct {
	ID      string    `json:"id"` // sorts by age
	Now     time.Time `json:"now,omitzero"`
	Leaving bool      `json:"leaving,omitempty"`
}

// roster knows when each process was last heard.
type roster struct {
	mu    sync.Mutex
	self  string
	heard map[string]time.Time
}

// hear notes a beat, and reports whether it came from a stranger.
func (r *roster) hear(b beat) (stranger bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	stranger = time.Since(r.heard[b.ID]) > beatTimeout
	if r.heard[b.ID] = time.Now(); b.Leaving {
		delete(r.heard, b.ID)
	}
	return stranger
}

// living returns the processes that are alive, oldest first.
func (r *roster) living() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.heard, func(_ string, at time.Time) bool { return time.Since(at) > beatTimeout })
	return slices.Sorted(maps.Keys(r.heard))
}

// shareWork runs this process's share of the duties, as processes come and go.
// Each works the shares out alike from the beats that all can hear.
func (s *Stream) shareWork(ctx context.Context) error {
	news := make(chan struct{}, 1)
	sub, err := s.conn.Subscribe(membersSubject, func(msg *nats.Msg) {
		var b beat
		if json.Unmarshal(msg.Data, &b) != nil {
			return
		}
		if s.witness(b.Now); (s.roster.hear(b) || b.Leaving) && b.ID != s.roster.self && len(news) == 0 {
			news <- struct{}{}
		}
	})
	if err != nil {
		return err
	}
	duties := make([]duty, len(s.workers)+1)
	defer func() {
		s.assign(ctx, duties, nil)
		for _, d := range duties {
			d.wait()
		}
		_ = sub.Unsubscribe() // fails only if the connection has gone
		s.beat(true)
	}()
	for ctx.Err() == nil {
		// A process that has not heard itself is new, or was paused or cut off. It
		// gives up everything, and listens for the others before it claims again.
		living := s.roster.living()
		if !slices.Contains(living, s.roster.self) {
			s.assign(ctx, duties, nil)
			s.beat(false)
			sleep(ctx, listenTime)
			continue
		}
		s.assign(ctx, duties, living)
		s.beat(false)
		select {
		case <-time.After(beatInterval):
		case <-news:
		case <-ctx.Done():
		}
	}
	return nil
}

func (s *Stream) beat(leaving bool) {
	data, _ := json.Marshal(beat{s.roster.self, s.Now(), leaving})
	_ = s.conn.Publish(membersSubject, data) // a beat that is lost is a beat that is missed
}

// ownerOf deals the partitions round the living. The oldest comes last, as it also leads.
func ownerOf(p partition, living []string) string {
	if len(living) == 0 {
		return "nobody"
	}
	return living[(int(p)+1)%len(living)]
}

func (s *Stream) assign(ctx context.Context, duties []duty, living []string) {
	for p := range partition(len(s.workers)) {
		duties[p].set(ctx, ownerOf(p, living) == s.roster.self, func(ctx context.Context) {
			keep(ctx, "partition "+p.String(), func(ctx context.Context) error { return s.work(ctx, p) })
		})
	}
	duties[len(s.workers)].set(ctx, len(living) > 0 && living[0] == s.roster.self, s.lead)
}

// duty is a job that runs while it is this process's.
type duty struct {
	stop context.CancelFunc
	done chan struct{}
}

func (d *duty) set(ctx context.Context, wanted bool, job func(context.Context)) {
	switch {
	case !wanted && d.stop != nil:
		d.stop()
		d.stop = nil
	case wanted && d.stop == nil:
		previous, done := *d, make(chan struct{})
		ctx, d.stop = context.WithCancel(ctx)
		d.done = done
		go func() {
			defer close(done)
			previous.wait()
			job(ctx)
		}()
	}
}

func (d duty) wait() {
	if d.done != nil {
		<-d.done
	}
}

func newProcessID() string { return fmt.Sprint(time.Now().UnixMilli(), "-", rand.Text()[:6]) }
