package stream

import (
	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	eventsAccepted, eventsProcessed   prometheus.Counter
	rejections, notices, restarts     *prometheus.CounterVec
	backlog                           *prometheus.GaugeVec
	openStays, storeUp, ready, probed prometheus.Gauge
	processingDelay                   prometheus.Histogram
}

func newMetrics(registry prometheus.Registerer, conn *nats.Conn) *metrics {
	with := promauto.With(registry)
	with.NewCounterFunc(prometheus.CounterOpts{Namespace: "wardcast", Name: "nats_received_bytes_total", Help: "Bytes of the messages that this process has read from NATS."},
		func() float64 { return float64(conn.Stats().InBytes) })
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Namespace: "wardcast", Name: name, Help: help}, labels)
	}
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return with.NewGaugeVec(prometheus.GaugeOpts{Namespace: "wardcast", Name: name, Help: help}, labels)
	}
	return &metrics{
		eventsAccepted:  counter("events_accepted_total", "Events that this process made durable.").WithLabelValues(),
		eventsProcessed: counter("events_processed_total", "Events, other than duplicates, that this process's workers applied.").WithLabelValues(),
		rejections:      counter("rejections_total", "Input that was set aside.", "cause"),
		notices:         counter("notices_total", "Changes to alerts.", "rule", "change"),
		restarts:        counter("restarts_total", "Duties that failed and began again.", "duty"),
		backlog:         gauge("backlog_messages", "Messages that wait for the router or the store.", "stage"),
		openStays:       gauge("open_stays", "Patients in beds, in the whole service.").WithLabelValues(),
		storeUp:         gauge("store_up", "1 while the store answers.").WithLabelValues(),
		ready:           gauge("ready", "1 while an event sent to this process would page.").WithLabelValues(),
		probed:          gauge("probe_passed_timestamp_seconds", "When a probe last went from the log to the outbox.").WithLabelValues(),
		processingDelay: with.NewHistogram(prometheus.HistogramOpts{
			Namespace: "wardcast", Name: "processing_delay_seconds", Help: "From an entry of the log to its outputs.",
			Buckets: prometheus.ExponentialBuckets(0.0005, 4, 10),
		}),
	}
}
