package stream

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// probeHeader marks an entry of the log that each worker answers with an empty notice.
const probeHeader = "Wardcast-Probe"

const (
	// A probe that passed is good for proofLife, and one that failed for failureLife.
	proofLife, failureLife = 15 * time.Second, time.Second
	// probeWait is how long a caller waits for a probe, which itself has patience.
	probeWait = 2 * time.Second
)

var errUnproven = errors.New("no probe has passed yet")

// prober sends probes along the path of a page: the log, every worker, the notices and every recipient's queue.
type prober struct {
	log    *Log
	outbox *Outbox
	passed prometheus.Gauge

	mu      sync.Mutex
	running chan struct{} // closed when the probe under way ends; nil if there is none
	result  error
	expires time.Time
}

// check returns the result of a recent probe, and starts one if there is none. While that is slow, the last result stands.
func (p *prober) check(ctx context.Context) error {
	p.mu.Lock()
	if p.running == nil && time.Now().After(p.expires) {
		p.running = make(chan struct{})
		go p.run(context.WithoutCancel(ctx))
	}
	running := p.running
	p.mu.Unlock()
	if running != nil {
		select {
		case <-running:
		case <-time.After(probeWait):
		case <-ctx.Done():
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.result
}

func (p *prober) run(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := p.probe(ctx)
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.running)
	p.running, p.result, p.expires = nil, err, time.Now().Add(failureLife)
	if err == nil {
		p.expires = time.Now().Add(proofLife)
		p.passed.SetToCurrentTime()
	}
}

// probe writes an entry that holds no time, so that it moves no clock.
func (p *prober) probe(ctx context.Context) error {
	entry := message(logAll, joinFrames([]byte("{}")))
	entry.Header.Set(probeHeader, "1")
	seq, err := p.log.broker.publish(ctx, entry)
	if err != nil {
		return fmt.Errorf("the log takes nothing: %w", err)
	}
	if _, err := askProgress.all(ctx, p.log.asker, seq); err != nil {
		return fmt.Errorf("a partition makes no notices: %w", err)
	}
	last, err := p.outbox.storage().Last(ctx)
	if err == nil {
		_, err = p.outbox.ask(ctx, outboxRequest{Reached: last})
	}
	if err != nil {
		return fmt.Errorf("notices do not reach the outbox: %w", err)
	}
	return nil
}

func (d delivery) isProbe() bool { return d.header.Get(probeHeader) != "" }

// answerProbes publishes an empty notice if the batch has a probe.
func (w *worker) answerProbes(ctx context.Context, batch []delivery) error {
	for _, d := range batch {
		if d.isProbe() {
			_, err := w.broker.publish(ctx, message(probeSubject, []byte("{}")))
			return err
		}
	}
	return nil
}
