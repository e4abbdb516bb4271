package ingest

import (
	"bufio"
	"io"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/sheet"
)

// Writer writes a file of events.
type Writer interface {
	// Event writes one event. Flush reports any error.
	Event(clinical.Event)
	// Flush ends the file, and returns the first error of any write.
	Flush() error
}

// NewWriter returns a Writer of a format, or of event CSV if that cannot be written.
func NewWriter(w io.Writer, format Format) Writer {
	if begin := format.row().writer; begin != nil {
		return begin(w)
	}
	return newCSVWriter(w)
}

type jsonWriter struct{ *bufio.Writer }

func newJSONWriter(w io.Writer) Writer { return jsonWriter{bufio.NewWriterSize(w, 64<<10)} }

func (w jsonWriter) Event(e clinical.Event) {
	w.Write(AppendJSON(w.AvailableBuffer(), &e)) //nolint:errcheck // Flush reports it
}

type csvWriter struct {
	*bufio.Writer
	last  clinical.Event // events in a run often share their time, patient and stay
	start []byte         // those cells of last
}

func newCSVWriter(w io.Writer) Writer {
	out := bufio.NewWriterSize(w, 64<<10)
	out.WriteString("time,patient,stay,kind,code,value,unit,ward,level,id,status,bed,name,issued\n") //nolint:errcheck // Flush reports it
	return &csvWriter{Writer: out}
}

func (w *csvWriter) Event(e clinical.Event) {
	w.Write(w.appendCSV(w.AvailableBuffer(), &e)) //nolint:errcheck // Flush reports it
}

func (w *csvWriter) appendCSV(b []byte, e *clinical.Event) []byte {
	if w.start == nil || e.Time != w.last.Time || e.Patient != w.last.Patient || e.Stay != w.last.Stay { // not Equal, as the offset is written too
		w.last.Time, w.last.Patient, w.last.Stay = e.Time, e.Patient, e.Stay
		w.start = appendCell(appendCell(appendTime(w.start[:0], e.Time), e.Patient), e.Stay)
	}
	b = append(append(append(b, w.start...), ','), e.Kind...)
	b = appendCell(b, e.Code)
	if _, isNumber := e.Value.Float(); isNumber {
		b = e.Value.Append(append(b, ','))
	} else {
		b = appendCell(b, e.Value.Word())
	}
	for _, cell := range [...]string{e.Unit, e.Ward, string(e.Level), e.ID, status(e), e.Bed, e.Name} {
		b = appendCell(b, cell)
	}
	return append(appendTime(append(b, ','), e.Issued), '\n')
}

// appendCell appends a comma and a cell.
func appendCell(b []byte, cell string) []byte {
	if cell == "" {
		return append(b, ',')
	}
	return sheet.AppendCell(append(b, ','), cell)
}

// AppendJSON appends an event as a line of JSON Lines.
func AppendJSON(b []byte, e *clinical.Event) []byte {
	b = appendText(append(b, `{"patient":`...), e.Patient)
	if !e.Time.IsZero() {
		b = append(appendTime(append(b, `,"time":"`...), e.Time), '"')
	}
	for _, member := range [...][2]string{
		{"stay", e.Stay}, {"kind", string(e.Kind)}, {"code", e.Code}, {"unit", e.Unit}, {"ward", e.Ward}, {"level", string(e.Level)},
		{"id", e.ID}, {"status", status(e)}, {"bed", e.Bed}, {"name", e.Name}, {"panel", e.Panel},
	} {
		if member[1] != "" {
			b = appendText(append(append(append(b, `,"`...), member[0]...), `":`...), member[1])
		}
	}
	if _, ok := e.Value.Float(); ok && e.Value.Comparator() == "" {
		b = e.Value.Append(append(b, `,"value":`...))
	} else if !e.Value.IsZero() {
		b = appendText(append(b, `,"value":`...), e.Value.String())
	}
	if !e.Issued.IsZero() {
		b = append(appendTime(append(b, `,"issued":"`...), e.Issued), '"')
	}
	if e.Relayed {
		b = append(b, `,"relayed":true`...)
	}
	return append(b, "}\n"...)
}

func appendText(b []byte, text string) []byte {
	b, _ = jsontext.AppendQuote(b, text) // a checked event is valid UTF-8
	return b
}

func appendTime(b []byte, t time.Time) []byte {
	if t.IsZero() {
		return b
	}
	return t.AppendFormat(b, time.RFC3339Nano)
}

func status(e *clinical.Event) string {
	if e.Retracted {
		return "retracted"
	}
	return ""
}
