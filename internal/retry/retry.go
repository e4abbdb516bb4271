// Package retry repeats an operation until it succeeds.
package retry

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// A Policy says which failures are tried again, when, and for how long.
type Policy struct {
	// The waits double from First to Longest. Without Longest, each is First.
	First, Longest time.Duration
	// Limit is the time after which no attempt begins. Zero is no limit.
	Limit time.Duration
	// If reports whether an error is worth another attempt. Without it, all are.
	If func(error) bool
}

// Delayed is an error that asks for a least wait before the next attempt.
type Delayed interface {
	error
	RetryAfter() time.Duration
}

// On returns a [Policy.If] that accepts only target.
func On(target error) func(error) bool {
	return func(err error) bool { return errors.Is(err, target) }
}

// Do calls try at least once, and again until it succeeds, the policy gives up
// or the context ends. It returns the result of the last call.
func (p Policy) Do(ctx context.Context, try func() error) error {
	w := &waits{ExponentialBackOff: backoff.ExponentialBackOff{InitialInterval: p.First, MaxInterval: max(p.First, p.Longest), Multiplier: 2}}
	_, _ = backoff.Retry(ctx, func() (struct{}, error) {
		w.last = try()
		if w.last != nil && p.If != nil && !p.If(w.last) {
			return struct{}{}, backoff.Permanent(w.last)
		}
		return struct{}{}, w.last
	}, backoff.WithBackOff(w), backoff.WithMaxElapsedTime(p.Limit))
	return w.last
}

// waits lengthens a wait to what the last error asked for.
type waits struct {
	backoff.ExponentialBackOff
	last error
}

func (w *waits) NextBackOff() time.Duration {
	wait := w.ExponentialBackOff.NextBackOff()
	if delayed, ok := errors.AsType[Delayed](w.last); ok {
		return max(wait, delayed.RetryAfter())
	}
	return wait
}
