// Package columnar writes events as Parquet.
package columnar

import (
	"cmp"
	"io"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/wardcast/wardcast/clinical"
)

// groupRows is the most rows that a Writer holds before it writes them.
const groupRows = 100_000

// row has the columns of event CSV. Number repeats a value that is an exact number, for analysts.
type row struct {
	Time    int64    `parquet:"time,optional,timestamp(microsecond)"`
	Patient string   `parquet:"patient,dict"`
	Stay    string   `parquet:"stay,optional,dict"`
	Kind    string   `parquet:"kind,optional,dict"`
	Code    string   `parquet:"code,optional,dict"`
	Value   string   `parquet:"value,optional,dict"`
	Unit    string   `parquet:"unit,optional,dict"`
	Ward    string   `parquet:"ward,optional,dict"`
	Level   string   `parquet:"level,optional,dict"`
	ID      string   `parquet:"id,optional"`
	Status  string   `parquet:"status,optional,dict"`
	Bed     string   `parquet:"bed,optional,dict"`
	Name    string   `parquet:"name,optional,dict"`
	Issued  int64    `parquet:"issued,optional,timestamp(microsecond)"`
	Number  *float64 `parquet:"number,optional"`
}

// Writer writes events as one Parquet file.
type Writer struct {
	file    *parquet.GenericWriter[row]
	pending []row
	err     error
}

// NewWriter begins a file, which Flush ends.
func NewWriter(w io.Writer) *Writer {
	file := parquet.NewGenericWriter[row](w, parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(groupRows))
	return &Writer{file: file, pending: make([]row, 0, 1024)}
}

// Event writes one event. Flush reports any error.
func (w *Writer) Event(e clinical.Event) {
	r := row{
		Time: micros(e.Time), Patient: e.Patient, Stay: e.Stay, Kind: string(e.Kind), Code: e.Code, Value: e.Value.String(), Unit: e.Unit,
		Ward: e.Ward, Level: string(e.Level), ID: e.ID, Bed: e.Bed, Name: e.Name, Issued: micros(e.Issued),
	}
	if e.Retracted {
		r.Status = "retracted"
	}
	if x, ok := e.Value.Float(); ok && e.Value.Comparator() == "" {
		r.Number = &x
	}
	w.pending = append(w.pending, r)
	if len(w.pending) == cap(w.pending) {
		w.writePending()
	}
}

func (w *Writer) writePending() {
	if w.err == nil {
		_, w.err = w.file.Write(w.pending)
	}
	w.pending = w.pending[:0]
}

// Flush ends the file, and returns the first error of any write.
func (w *Writer) Flush() error {
	w.writePending()
	return cmp.Or(w.err, w.file.Close())
}

// micros gives the zero time as 0, which is written as null.
func micros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}
