package stream

import (
	"sync/atomic"
	"time"
)

// Clock is the service's time.
type Clock struct {
	followsEvents bool
	newest        atomic.Int64 // the time of the newest event, in Unix microseconds
}

// Now returns the service's present: the wall clock, or the time of the newest event.
func (c *Clock) Now() time.Time {
	if !c.followsEvents {
		return time.Now().UTC().Truncate(time.Microsecond)
	}
	if micros := c.newest.Load(); micros != 0 {
		return time.UnixMicro(micros).UTC()
	}
	return time.Time{}
}

// advance moves the event clock on to t, unless it is there already.
func (c *Clock) advance(t time.Time) {
	for micros := t.UnixMicro(); ; {
		if held := c.newest.Load(); held >= micros || c.newest.CompareAndSwap(held, micros) {
			return
		}
	}
}
