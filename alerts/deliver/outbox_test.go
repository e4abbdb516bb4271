package deliver

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wardcast/wardcast/alerts"
)

// memory is a Storage for one channel, and that channel's Sink.
type memory struct {
	notices []alerts.Notice
	fail    func(Message) error

	mu       sync.Mutex
	at       Position
	outcomes []Delivery
}

func (m *memory) Send(_ context.Context, message Message) error { return m.fail(message) }

func (m *memory) Position(context.Context, string) (Position, error) { return m.at, nil }

func (m *memory) Follow(ctx context.Context, from Position, take func(uint64, alerts.Notice)) error {
	for i, n := range m.notices {
		if seq := uint64(i + 1); seq > from.Read || slices.Contains(from.Unsent, seq) {
			take(seq, n)
		}
	}
	<-ctx.Done()
	return nil
}

func (m *memory) Save(_ context.Context, _ string, at Position, outcomes []Delivery) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.at, m.outcomes = at, append(m.outcomes, outcomes...)
	return nil
}

// run runs an outbox for some simulated time.
func (m *memory) run(t *testing.T, d time.Duration) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), d)
		defer cancel()
		channel := &Channel{Name: "c", sink: m, routes: Config{Channels: map[string]Target{"c": {}}}}
		if err := NewOutbox([]*Channel{channel}, m, nil).Run(ctx, channel); err != nil {
			t.Error(err)
		}
	})
}

// firstWait returns how long an outbox waits after an error, or zero if it gives up.
func firstWait(t *testing.T, err error) time.Duration {
	m := &memory{notices: []alerts.Notice{page()}, fail: func(Message) error { return err }}
	m.run(t, time.Minute)
	if len(m.outcomes) < 2 {
		return 0
	}
	return m.outcomes[1].Time.Sub(m.outcomes[0].Time)
}

func TestRetriesBackOffForAboutADay(t *testing.T) {
	m := &memory{notices: []alerts.Notice{page()}, fail: func(Message) error { return errors.New("down") }}
	m.run(t, 25*time.Hour)
	var waits []time.Duration
	for i, outcome := range m.outcomes[1:] {
		waits = append(waits, outcome.Time.Sub(m.outcomes[i].Time))
	}
	last := m.outcomes[len(waits)]
	if total := last.Time.Sub(m.outcomes[0].Time); !slices.IsSorted(waits) || waits[2] != 4*time.Second || slices.Max(waits) != time.Minute ||
		total.Round(time.Hour) != 24*time.Hour || last.State != Failed || len(m.at.Unsent) > 0 {
		t.Errorf("waits begin %v and add up to %v; it ends as %+v", waits[:8], total, last)
	}
}

func TestAnAlertsNoticesKeepTheirOrderAcrossARestart(t *testing.T) {
	taken, other := sequel(page(), alerts.Taken, alerts.Acknowledged), page()
	taken.Key, other.ID, other.Key = "a1-2", "a2", "a2-1"
	down := true
	m := &memory{notices: []alerts.Notice{page(), taken, {}, other}, fail: func(m Message) error {
		if down && m.Key == "a1-1" {
			return errors.New("down")
		}
		return nil
	}}
	m.run(t, time.Minute)
	if m.at.Read != 4 || !slices.Equal(m.at.Unsent, []uint64{1, 2}) {
		t.Errorf("stopped at %+v", m.at)
	}
	down = false
	m.run(t, time.Minute)
	var delivered []string
	for _, outcome := range m.outcomes {
		if outcome.State == Delivered {
			delivered = append(delivered, outcome.Key)
		}
	}
	if !slices.Equal(delivered, []string{"a2-1", "a1-1", "a1-2"}) || len(m.at.Unsent) > 0 {
		t.Errorf("delivered %v, and stopped at %+v", delivered, m.at)
	}
}
