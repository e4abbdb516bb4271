package gateway

import (
	"context"
	"time"

	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/monitor"
)

// Health reports on the pipeline itself.
type Health struct {
	audit    *Audit
	pipeline statusSource
}

type statusSource interface {
	Ready(context.Context) error
	Status(context.Context) (monitor.Status, error)
}

// Ready reports whether an event would be taken, and would page. Anyone may ask.
func (h *Health) Ready(ctx context.Context) bool { return h.pipeline.Ready(ctx) == nil }

// Status says how far behind each stage of the service is.
func (h *Health) Status(ctx context.Context) (monitor.Status, error) {
	if err := h.audit.Need(ctx, access.Administer); err != nil {
		return monitor.Status{}, err
	}
	return h.pipeline.Status(ctx)
}

// UpdateMetrics checks that the principal may read the metrics, and brings the gauges up to date.
func (h *Health) UpdateMetrics(ctx context.Context) error {
	if err := h.audit.Need(ctx, access.ViewTotals); err != nil {
		return err
	}
	// Both set gauges. The metrics matter most when these fail, and must come within a scrape's usual ten seconds.
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	_ = h.pipeline.Ready(ctx)
	_, _ = h.pipeline.Status(ctx)
	return nil
}
