package stream

import "context"

// A duty is a job that runs while it is dealt to this process.
type duty struct {
	run job
	// terms are what the job was made with. If they change, it starts again.
	terms string
}

// crew runs a set of duties that changes. It is not safe for concurrent use.
type crew struct {
	supervisor *supervisor
	shifts     map[string]*shift // by the duty's name: the latest, which may have been stopped
}

// A shift is one spell of a duty in this process.
type shift struct {
	terms   string
	stop    context.CancelFunc
	stopped bool
	done    chan struct{}
}

func newCrew(s *supervisor) *crew { return &crew{supervisor: s, shifts: map[string]*shift{}} }

// assign stops the duties that are not among those given, and starts the others, each once its last shift has ended.
func (c *crew) assign(ctx context.Context, duties map[string]duty) {
	for name, s := range c.shifts {
		if d, wanted := duties[name]; !wanted || d.terms != s.terms {
			s.stop()
			s.stopped = true
		}
	}
	for name, d := range duties {
		last := c.shifts[name]
		if last != nil && !last.stopped {
			continue
		}
		running, stop := context.WithCancel(ctx)
		next := &shift{terms: d.terms, stop: stop, done: make(chan struct{})}
		c.shifts[name] = next
		go func() {
			defer close(next.done)
			if last != nil {
				<-last.done
			}
			c.supervisor.supervise(running, name, d.run)
		}()
	}
}

// awaitStopped returns once every duty that was stopped has ended.
func (c *crew) awaitStopped() {
	for name, s := range c.shifts {
		if s.stopped {
			<-s.done
			delete(c.shifts, name)
		}
	}
}
