package ingest

import (
	"fmt"

	"github.com/wardcast/wardcast/clinical"
)

// A Relay holds at most this many events or rejections, or bytes of rejected input.
const relayItems, relayBytes = 8192, 4 << 20

// Relay is a Sink that passes on what it takes a part at a time, so that its
// memory does not depend on the size of the input.
type Relay struct {
	// Submit must not keep the slices. After it fails, the Relay drops all that it takes.
	Submit func(Batch) error

	waiting Batch
	bytes   int
	err     error
}

// Event takes an event.
func (r *Relay) Event(e clinical.Event) {
	r.waiting.Event(e)
	if len(r.waiting.Events) == relayItems {
		_ = r.Flush() // the last Flush reports it
	}
}

// Reject takes a rejection.
func (r *Relay) Reject(rejection clinical.Rejection) {
	r.waiting.Reject(rejection)
	r.bytes += len(rejection.Raw)
	if len(r.waiting.Rejections) == relayItems || r.bytes >= relayBytes {
		_ = r.Flush() // the last Flush reports it
	}
}

// Flush passes on what is waiting, and returns the first error that Submit ever gave.
func (r *Relay) Flush() error {
	if r.err == nil && len(r.waiting.Events)+len(r.waiting.Rejections) > 0 {
		r.err = r.Submit(r.waiting)
	}
	r.waiting, r.bytes = Batch{r.waiting.Events[:0], r.waiting.Rejections[:0]}, 0
	return r.err
}

// One message to the service leaves at most this many rejections, with this many bytes of input.
const maxRejections, maxRejectedBytes = 1_000_000, MaxUnzipped

// rationed is a Sink that passes on every event, but only so many rejections.
type rationed struct {
	Sink
	rejections, bytes, dropped int
}

func (r *rationed) Reject(rejection clinical.Rejection) {
	r.rejections, r.bytes = r.rejections+1, r.bytes+len(rejection.Raw)
	if r.rejections > maxRejections || r.bytes > maxRejectedBytes {
		r.dropped++
		return
	}
	r.Sink.Reject(rejection)
}

func (r *rationed) err() error {
	if r.dropped == 0 {
		return nil
	}
	return fmt.Errorf("%d pieces of it were rejected, and the last %d of those are not kept", r.rejections, r.dropped)
}
