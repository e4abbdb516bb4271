package stream

import (
	"context"

	"github.com/wardcast/wardcast/monitor"
)

// Health reports on the whole pipeline.
type Health struct {
	broker  *broker
	log     *Log
	asker   *asker
	roster  *roster
	prober  *prober
	metrics *metrics
}

// Ready returns nil if an event would be taken and would page, and otherwise why not. It does not depend on the store.
func (h *Health) Ready(ctx context.Context) error {
	err := h.log.refused()
	if err == nil {
		_, err = h.broker.extent(ctx, h.broker.log)
	}
	if err == nil {
		err = h.prober.check(ctx)
	}
	if err != nil {
		h.metrics.ready.Set(0)
		return busy(err)
	}
	h.metrics.ready.Set(1)
	return nil
}

// Status says how far behind each stage is, and updates the gauges that show it.
func (h *Health) Status(ctx context.Context) (monitor.Status, error) {
	status := monitor.Status{Processes: len(h.roster.living())}
	inbox, err := h.broker.extent(ctx, h.broker.inbox)
	if err != nil {
		return status, busy(err)
	}
	outputs, err := h.broker.extent(ctx, h.broker.outputs)
	if err != nil {
		return status, busy(err)
	}
	if status.Partitions, err = askStatus.all(ctx, h.asker, topic{}); err != nil {
		return status, err
	}
	status.Unrouted = inbox.Msgs
	if position, err := h.log.outputs.position(ctx); err != nil {
		status.StoreError = err.Error()
		h.metrics.storeUp.Set(0)
	} else {
		status.Unstored = outputs.LastSeq - min(position, outputs.LastSeq)
		h.metrics.backlog.WithLabelValues("store").Set(float64(status.Unstored))
		h.metrics.storeUp.Set(1)
	}
	open := 0
	for _, p := range status.Partitions {
		open += p.Open
	}
	h.metrics.openStays.Set(float64(open))
	h.metrics.backlog.WithLabelValues("router").Set(float64(status.Unrouted))
	return status, nil
}

var askStatus = newQuestion("status", func(_ context.Context, w *worker, _ topic) (monitor.PartitionStatus, error) {
	return locked(w, func(m *monitor.Monitor) monitor.PartitionStatus {
		return monitor.PartitionStatus{Owner: w.asker.roster.self, Open: len(m.Open("")), Delay: w.progress.Delay.Seconds()}
	}), nil
})
