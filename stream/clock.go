package stream

import "time"

// Now returns the service's present: the wall clock, or the time of the newest event.
func (s *Stream) Now() time.Time {
	if !s.options.EventClock {
		return time.Now().UTC().Truncate(time.Microsecond)
	}
	if micros := s.eventClock.Load(); micros != 0 {
		return time.UnixMicro(micros).UTC()
	}
	return time.Time{}
}

// witness moves the event clock on to t, unless it is there already.
func (s *Stream) witness(t time.Time) {
	for micros := t.UnixMicro(); ; {
		if held := s.eventClock.Load(); held >= micros || s.eventClock.CompareAndSwap(held, micros) {
			return
		}
	}
}
