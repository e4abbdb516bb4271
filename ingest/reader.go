// Package ingest turns what hospitals send into checked events: event CSV and
// JSON Lines, exported tables, HL7 v2 and FHIR. One Reader serves files, HTTP,
// NATS and MLLP alike. Bad input becomes a rejection that names its line and
// cause, and costs nothing around it.
package ingest

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest/feed"
	"github.com/wardcast/wardcast/ingest/fhir"
	"github.com/wardcast/wardcast/ingest/hl7"
	"github.com/wardcast/wardcast/ingest/table"
	"github.com/wardcast/wardcast/internal/sheet"
)

// MaxUnzipped is the most bytes to which Read and ReadBytes unzip their input. Files have no limit.
const MaxUnzipped = 256 << 20

type (
	// Mapping explains one sender's codes, units, wards and times.
	Mapping = feed.Mapping
	// Sink takes checked events and rejections, in the order of the input.
	Sink = feed.Sink
	// Trouble is something wrong with a sender that no reply tells them of.
	Trouble = feed.Trouble
)

// Submit hands on what was read, and returns once that is durable.
type Submit func(context.Context, []clinical.Event, []clinical.Rejection) error

// Batch is a Sink that keeps everything.
type Batch struct {
	Events     []clinical.Event
	Rejections []clinical.Rejection
}

// Event keeps an event.
func (b *Batch) Event(e clinical.Event) { b.Events = append(b.Events, e) }

// Reject keeps a rejection.
func (b *Batch) Reject(r clinical.Rejection) { b.Rejections = append(b.Rejections, r) }

// Reader reads every format. The zero value uses the standard catalogue and no
// mapping. It is safe for concurrent use, and its fields must not change after
// the first. Use one for all input: it remembers the units of a site's own
// variables, and the FHIR resources that others refer to.
type Reader struct {
	Catalogue *clinical.Catalogue
	Mapping   Mapping
	// Senders add to Mapping. Each applies to the source of its name, and to HL7
	// messages whose MSH-3 is that name, or whose MSH-3 and MSH-4 are "APP@FACILITY".
	Senders map[string]Mapping
	// Passed, if set, is told of each piece of input that is not needed, such as
	// "HL7 ORM" or "no value". The names are few, so they can label a metric.
	Passed func(what string)
	// Now, if set, makes the input live: its time of receipt then settles times that
	// are ahead, repeated by a clock change, or only a date.
	Now func() time.Time
	// MarkUnusable adds an event of kind Unusable to each rejection of a vital or a test.
	MarkUnusable bool
	// Troubled, if set, is told of each sign of a wrong clock, and of what Unanswered finds. It must not block.
	Troubled func(Trouble)

	once sync.Once
	site *feed.Site
	err  error
}

// Check reports what is wrong with the mappings. Every read fails with the same error.
func (r *Reader) Check() error {
	r.once.Do(func() {
		r.site, r.err = feed.NewSite(cmp.Or(r.Catalogue, clinical.Standard()), r.Mapping, r.Senders)
		specs := r.Mapping.Tables
		for _, sender := range r.Senders {
			specs = slices.Concat(specs, sender.Tables)
		}
		for _, spec := range specs {
			r.err = cmp.Or(r.err, table.Check(spec))
		}
	})
	return r.err
}

// Read reads src, which may be gzipped, to its end. Name is the source in
// rejections. An error means that the rest of src could not be read; what came
// before it has reached the sink.
func (r *Reader) Read(src io.Reader, name string, format Format, sink Sink) error {
	return r.ReadReceived(src, name, format, time.Time{}, sink)
}

// ReadReceived is Read for input that has waited since it was received. A zero time stands for now.
func (r *Reader) ReadReceived(src io.Reader, name string, format Format, received time.Time, sink Sink) error {
	ration := &rationed{Sink: sink}
	out, err := r.output(name, ration)
	if err != nil {
		return err
	}
	if r.Now != nil && !received.IsZero() {
		out.Now = received
	}
	content, err := sheet.Unpack(src, MaxUnzipped)
	if err != nil {
		return err
	}
	in := decode(content, format, MaxUnzipped)
	defer in.close()
	err = read(in.Reader, in.format, out)
	return cmp.Or(err, ration.err())
}

// ReadBytes is Read for input that is all at hand.
func (r *Reader) ReadBytes(data []byte, name string, format Format, sink Sink) error {
	return r.Read(bytes.NewReader(data), name, format, sink)
}

// Forget drops what the Reader remembers of a patient.
func (r *Reader) Forget(ctx context.Context, patient string) error {
	if err := r.Check(); err != nil {
		return err
	}
	return errors.Join(fhir.Forget(ctx, r.site, patient), hl7.Forget(ctx, r.site, patient))
}

// KeepOn makes what the Reader remembers outlast the process. Call it before the first read.
func (r *Reader) KeepOn(store feed.KeyValue) {
	if r.Check() == nil {
		r.site.Store = store
	}
}

// Remap reads later input under the mappings of a checked configuration. The catalogue
// stays as it is, and so does all that the Reader remembers. It is safe during reads.
func (r *Reader) Remap(c Config) error {
	if err := r.Check(); err != nil {
		return err
	}
	return r.site.Remap(c.Mapping, c.Senders)
}

// Replay reads a rejection's input again, under the present mappings. If it
// fails in the same way, the new rejection has the same ID.
func (r *Reader) Replay(old clinical.Rejection, sink Sink) error {
	return r.ReadReceived(strings.NewReader(old.Raw), old.Source, Format(old.Format), old.Time, sink)
}

// Unanswered reports as a Trouble each unreadable piece of input whose sender gets no reply.
func (r *Reader) Unanswered(rejections []clinical.Rejection) {
	for _, rejection := range rejections {
		if r.Troubled != nil && rejection.Cause == clinical.Unreadable {
			r.Troubled(Trouble{Sender: rejection.Source, At: time.Now()})
		}
	}
}

func (r *Reader) output(name string, sink Sink) (*feed.Output, error) {
	if err := r.Check(); err != nil {
		return nil, err
	}
	out := &feed.Output{
		Site: r.site, Sender: r.site.Sender(name), Sink: sink, Source: name, SenderName: name,
		Passed: r.Passed, Troubled: r.Troubled, MarkUnusable: r.MarkUnusable,
	}
	if r.Now != nil {
		out.Now = r.Now()
	}
	return out, nil
}

func read(content *bufio.Reader, format Format, out *feed.Output) error {
	row := format.row()
	if row.read == nil {
		return fmt.Errorf("there is no format %q", format)
	}
	out.Format = string(format)
	return row.read(content, out)
}
