package stream

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/wardcast/wardcast/internal/retry"
)

// A job runs until it fails or its context ends.
type job = func(context.Context) error

// supervisor restarts jobs.
type supervisor struct {
	restarts *prometheus.CounterVec
}

var errEnded = errors.New("the duty ended")

// supervise runs a job until the context ends, and starts it again whenever it returns.
func (s *supervisor) supervise(ctx context.Context, name string, run job) {
	var logged time.Time
	_ = retry.Policy{First: retryPause}.Do(ctx, func() error {
		attempt, cancel := context.WithCancel(ctx)
		defer cancel()
		err := run(attempt)
		if ctx.Err() != nil {
			return nil
		}
		s.restarts.WithLabelValues(name).Inc()
		if time.Since(logged) > 10*time.Second {
			slog.Warn("starting again", "duty", name, "error", err)
			logged = time.Now()
		}
		return errEnded
	})
}

func (s *supervisor) superviseAll(ctx context.Context, jobs map[string]job) {
	var running sync.WaitGroup
	for name, run := range jobs {
		running.Go(func() { s.supervise(ctx, name, run) })
	}
	running.Wait()
}

// sleep reports whether the time passed before the context ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
