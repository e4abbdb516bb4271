// Package digests keeps up to date the rows of the store that reports are counted from.
package digests

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"sync/atomic"
	"time"

	"github.com/wardcast/wardcast/store"
	"github.com/wardcast/wardcast/study/report"
)

const (
	// interval is the time between passes while nobody asks for a report.
	interval = 5 * time.Minute
	// restFactor is how many times as long as it has worked such a pass rests, to leave the processor to the pipeline.
	restFactor = 9
	// After a record is digested, such passes leave it alone for this long for each of its events. So a stay costs them no more as it grows.
	restPerEvent = 200 * time.Millisecond
)

// A Keeper digests the records that have changed: slowly by itself, and at once for whoever waits.
type Keeper struct {
	// Share, if set, picks the patients for each pass that nobody waits for. Other keepers of the store take the rest.
	Share func() func(patient string) bool

	store   *store.Store
	asks    chan chan error
	waiting atomic.Int32
	resting map[string]time.Time // by patient: until when
}

// New returns a keeper that does nothing until [Keeper.Run].
func New(s *store.Store) *Keeper {
	return &Keeper{store: s, asks: make(chan chan error), resting: map[string]time.Time{}}
}

// Run makes passes until the context ends.
func (k *Keeper) Run(ctx context.Context) error {
	for tick := time.Tick(interval); ; {
		select {
		case <-ctx.Done():
			return nil
		case done := <-k.asks:
			done <- k.pass(ctx, nil)
		case <-tick:
			if err := k.pass(ctx, k.due(time.Now())); err != nil && ctx.Err() == nil && !errors.Is(err, store.ErrUnavailable) {
				slog.Warn("reports are behind", "error", err)
			}
		}
	}
}

// pass digests the changed records of the patients that only picks, or of all if it is nil.
func (k *Keeper) pass(ctx context.Context, only func(patient string) bool) error {
	return k.store.Redigest(ctx, store.Digester{Version: report.DigestVersion, Rest: k.rester(ctx), Only: only, Make: func(h store.History) store.Digest {
		if rest := time.Duration(h.Read) * restPerEvent; rest > interval {
			for _, id := range h.Record.Known() {
				k.resting[id] = time.Now().Add(rest)
			}
		}
		return digest(h)
	}})
}

// due picks the patients for a pass that nobody waits for.
func (k *Keeper) due(now time.Time) func(patient string) bool {
	maps.DeleteFunc(k.resting, func(_ string, until time.Time) bool { return until.Before(now) })
	ours := func(string) bool { return true }
	if k.Share != nil {
		ours = k.Share()
	}
	return func(patient string) bool { return k.resting[patient].IsZero() && ours(patient) }
}

// CatchUp returns once all that the store held at the call is digested. If the context ends first, the work goes on.
func (k *Keeper) CatchUp(ctx context.Context) error {
	k.waiting.Add(1)
	defer k.waiting.Add(-1)
	done := make(chan error, 1)
	for asks := k.asks; ; {
		select {
		case asks <- done:
			asks = nil
		case err := <-done:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// rester returns a function that rests in proportion to the work since its last call, unless someone waits.
func (k *Keeper) rester(ctx context.Context) func() {
	woke := time.Now()
	return func() {
		until := time.Now().Add(restFactor * time.Since(woke))
		for k.waiting.Load() == 0 && ctx.Err() == nil && time.Now().Before(until) {
			time.Sleep(20 * time.Millisecond)
		}
		woke = time.Now()
	}
}

// Pass digests every record that has changed. Rest may be nil.
func Pass(ctx context.Context, s *store.Store, rest func()) error {
	return s.Redigest(ctx, store.Digester{Version: report.DigestVersion, Rest: rest, Make: digest})
}

func digest(h store.History) store.Digest {
	d := report.NewDigest(h.Record, h.Events, h.Notices)
	from, until := d.Span()
	return store.Digest{From: from, Until: until, Packed: d.Pack()}
}
