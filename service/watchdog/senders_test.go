package watchdog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/ingest"
)

type memoryStore map[string][]byte

func (s memoryStore) Get(_ context.Context, key string) ([]byte, error) { return s[key], nil }
func (s memoryStore) Put(_ context.Context, key string, v []byte) error { s[key] = v; return nil }
func (s memoryStore) Delete(_ context.Context, key string) error        { delete(s, key); return nil }
func (s memoryStore) Keys(context.Context) ([]string, error) {
	return slices.Collect(maps.Keys(s)), nil
}

func TestASendersAlertClearsAfterItsProcessHasGone(t *testing.T) {
	shared, active, now := memoryStore{}, map[string]bool{}, time.Now()
	start := func() *Senders {
		return &Senders{Store: shared, Report: func(_ context.Context, c alerts.Condition) error {
			active[c.Subject] = c.Active
			return nil
		}}
	}
	first := start()
	for i := range 100 {
		first.Note(ingest.Trouble{Sender: fmt.Sprint(i), At: now})
	}
	if err := errors.Join(first.raise(t.Context()), start().clear(t.Context(), now.Add(TroubleLasts/2))); err != nil || !active["0"] || len(active) != mostSenders+1 {
		t.Fatalf("raised %v, %v", active, err)
	}
	if err := start().clear(t.Context(), now.Add(TroubleLasts)); err != nil || len(shared) > 0 || slices.Contains(slices.Collect(maps.Values(active)), true) {
		t.Errorf("left %v, %v", active, err)
	}
}
