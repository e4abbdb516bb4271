package gateway

import (
	"context"
	"time"
)

// progress waits for writes to become readable.
type progress struct {
	settler
	storeWaiter
}

type settler interface {
	// Settle returns once what was submitted shows in live queries.
	Settle(context.Context) error
}

type storeWaiter interface {
	// Stored returns once what has settled is in the store.
	Stored(context.Context) error
}

// awaitStore returns once all that was submitted is in the store.
func (p progress) awaitStore(ctx context.Context) error {
	if err := p.Settle(ctx); err != nil {
		return err
	}
	return p.Stored(ctx)
}

// storePatience is how long to wait for the store where an answer can do without it.
const storePatience = 3 * time.Second

// catchUp waits briefly for the store to take in recent writes. It leaves half
// of any deadline for the query, since an answer that lags is better than none.
func (p progress) catchUp(ctx context.Context) (behind bool) {
	wait := storePatience
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(wait, time.Until(deadline)/2)
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	return p.Stored(ctx) != nil
}
