package watchdog

import (
	"context"
	"log/slog"
	"time"
)

// guardLimit is the longest that one check of a guard may take.
const guardLimit = 20 * time.Second

// guard repeats a check that patients' safety rests on. However long one takes, the next follows after interval.
func guard(ctx context.Context, interval time.Duration, name string, check func(context.Context) error) {
	limited := func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, guardLimit)
		defer cancel()
		return check(ctx)
	}
	repeat(ctx, name, limited, func(time.Duration) time.Duration { return interval })
}

// Every repeats a check: less often in a hospital so large that it would take over a fiftieth of a core.
// That is judged by the quicker of the last two checks, so one slow check delays nothing.
func Every(ctx context.Context, interval time.Duration, name string, check func(context.Context) error) {
	const longest = 10 * time.Minute
	var before time.Duration
	repeat(ctx, name, check, func(took time.Duration) time.Duration {
		usual := min(before, took)
		before = took
		return max(interval, min(50*usual, longest))
	})
}

// repeat asks pause for the wait after each check, given how long that took, or zero if it failed.
func repeat(ctx context.Context, name string, check func(context.Context) error, pause func(took time.Duration) time.Duration) {
	for failing := false; ; {
		began := time.Now()
		err := check(ctx)
		took := time.Since(began)
		if err != nil && !failing && ctx.Err() == nil {
			slog.Warn("a periodic check failed", "check", name, "error", err)
		}
		failing = err != nil
		if failing {
			took = 0
		}
		select {
		case <-time.After(pause(took)):
		case <-ctx.Done():
			return
		}
	}
}
