package stream

import (
	"cmp"
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/wardcast/wardcast/monitor"
)

var (
	eventsAccepted  = counter("events_accepted_total", "Events that this process made durable.").WithLabelValues()
	eventsProcessed = counter("events_processed_total", "Events, other than duplicates, that this process's workers applied.").WithLabelValues()
	rejected        = counter("rejections_total", "Input that was set aside.", "cause")
	noticesSent     = counter("notices_total", "Changes to alerts.", "rule", "change")
	deliveries      = counter("deliveries_total", "Attempts to deliver a notice, by outcome.", "channel", "state")
	restarts        = counter("restarts_total", "Duties that failed and began again.", "duty")

	unsentNotices   = gauge("unsent_notices", "Notices that a channel has yet to deliver.", "channel")
	backlog         = gauge("backlog_messages", "Messages that wait for the router or the store.", "stage")
	openStays       = gauge("open_stays", "Patients in beds, in the whole service.").WithLabelValues()
	storeUp         = gauge("store_up", "1 while the store answers.").WithLabelValues()
	processingDelay = promauto.NewHistogram(prometheus.HistogramOpts{
		Namespace: "wardcast", Name: "processing_delay_seconds", Help: "From an entry of the log to its outputs.",
		Buckets: prometheus.ExponentialBuckets(0.0005, 4, 10),
	})
)

func counter(name, help string, labels ...string) *prometheus.CounterVec {
	return promauto.NewCounterVec(prometheus.CounterOpts{Namespace: "wardcast", Name: name, Help: help}, labels)
}

func gauge(name, help string, labels ...string) *prometheus.GaugeVec {
	return promauto.NewGaugeVec(prometheus.GaugeOpts{Namespace: "wardcast", Name: name, Help: help}, labels)
}

// Ready reports whether events can be taken.
func (s *Stream) Ready(ctx context.Context) error {
	_, err := s.extent(ctx, s.log)
	return cmp.Or(s.refused(), busy(err))
}

// Status says how far behind each stage is, and updates the gauges that show it.
func (s *Stream) Status(ctx context.Context) (monitor.Status, error) {
	status := monitor.Status{Processes: len(s.roster.living())}
	inbox, err := s.extent(ctx, s.inbox)
	if err != nil {
		return status, busy(err)
	}
	outputs, err := s.extent(ctx, s.outputs)
	if err != nil {
		return status, busy(err)
	}
	if status.Partitions, err = askStatus.all(ctx, s, topic{}); err != nil {
		return status, err
	}
	status.Unrouted = inbox.Msgs
	if position, err := s.options.Store.Position(ctx, s.id); err != nil {
		status.StoreError = err.Error()
		storeUp.Set(0)
	} else {
		status.Unstored = outputs.LastSeq - min(position, outputs.LastSeq)
		backlog.WithLabelValues("store").Set(float64(status.Unstored))
		storeUp.Set(1)
	}
	open := 0
	for _, p := range status.Partitions {
		open += p.Open
	}
	openStays.Set(float64(open))
	backlog.WithLabelValues("router").Set(float64(status.Unrouted))
	return status, nil
}

var askStatus = newQuestion("status", func(_ context.Context, w *worker, _ topic) (monitor.PartitionStatus, error) {
	return locked(w, func(m *monitor.Monitor) monitor.PartitionStatus {
		return monitor.PartitionStatus{Owner: w.roster.self, Open: len(m.Open("")), Delay: w.progress.Delay.Seconds()}
	}), nil
})
