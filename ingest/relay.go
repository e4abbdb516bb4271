package ingest

import "github.com/wardcast/wardcast/clinical"

// relay runs read on another goroutine, and hands what it finds to sink, in order, on this one.
func relay(sink Sink, read func(Sink)) {
	const inFlight = 8
	r := &relayer{full: make(chan *Batch, inFlight), empty: make(chan *Batch, inFlight), batch: new(Batch)}
	for range inFlight - 1 {
		r.empty <- new(Batch)
	}
	go func() {
		defer close(r.full)
		read(r)
		r.full <- r.batch
	}()
	for batch := range r.full {
		for _, rejection := range batch.Rejections {
			sink.Reject(rejection)
		}
		for i := range batch.Events {
			sink.Event(batch.Events[i])
		}
		batch.Events, batch.Rejections = batch.Events[:0], batch.Rejections[:0]
		r.empty <- batch
	}
}

// relayer fills batches, each with some rejections and then the events that follow them.
type relayer struct {
	full, empty chan *Batch
	batch       *Batch
}

const relayBatch = 512

func (r *relayer) Event(e clinical.Event) {
	if r.batch.Events = append(r.batch.Events, e); len(r.batch.Events) == relayBatch {
		r.send()
	}
}

func (r *relayer) Reject(rejection clinical.Rejection) {
	if len(r.batch.Events) > 0 || len(r.batch.Rejections) == relayBatch {
		r.send()
	}
	r.batch.Reject(rejection)
}

func (r *relayer) send() {
	r.full <- r.batch
	r.batch = <-r.empty
}
