package ingest

import (
	"bufio"
	"bytes"
	"io"
	"mime"
	"path/filepath"
	"slices"

	"github.com/wardcast/wardcast/ingest/columnar"
	"github.com/wardcast/wardcast/ingest/feed"
	"github.com/wardcast/wardcast/ingest/fhir"
	"github.com/wardcast/wardcast/ingest/hl7"
	"github.com/wardcast/wardcast/ingest/table"
	"github.com/wardcast/wardcast/internal/sheet"
)

// Format names a kind of input. Rejections store the name.
type Format string

// The formats.
const (
	Detect    Format = ""      // whichever the content shows
	Table     Format = "table" // event CSV, or any other CSV, TSV or xlsx
	JSONLines Format = "jsonl"
	HL7       Format = "hl7"
	FHIR      Format = "fhir" // a resource, a Bundle, or one resource a line
	Parquet   Format = "parquet"
	// PatientExport is what the service gives out about one patient.
	PatientExport Format = "patient"
)

// formatRow is all that commands, HTTP, NATS, sending and replay know of a format.
type formatRow struct {
	name       Format
	mediaTypes []string // the first is the one that is sent
	extensions []string
	subject    string // the last token of the NATS subject that takes it, if any does
	// recognise is asked about each of the input's first lines, and also given the input's start.
	recognise func(line, start []byte) bool
	read      func(content *bufio.Reader, out *feed.Output) error
	// splitter returns nil if input that starts like this must be sent whole.
	splitter func(start []byte) *feed.Splitter
	// order, if set, ranks a file by its start. Files with a negative rank are read before the rest.
	order func(start []byte) int
	// A format with decode is turned into the format readAs, and needs no read, splitter or order.
	decode func(src io.Reader, out io.Writer) error
	readAs Format
	// writer, if set, begins a file of events.
	writer func(io.Writer) Writer
}

// formats has one row for each format. To add a format, add a row.
var formats = []formatRow{{
	name:       Parquet,
	mediaTypes: []string{"application/vnd.apache.parquet"},
	extensions: []string{".parquet"},
	recognise:  func(_, start []byte) bool { return sheet.IsParquet(start) },
	decode:     sheet.ParquetToCSV,
	readAs:     Table,
	writer:     func(w io.Writer) Writer { return columnar.NewWriter(w) },
}, {
	name:       PatientExport,
	mediaTypes: []string{"application/vnd.wardcast.patient+json"},
	recognise:  isPatientExport,
	decode:     patientEvents,
	readAs:     JSONLines,
}, {
	name:       JSONLines,
	mediaTypes: []string{"application/x-ndjson", "application/jsonl"},
	extensions: []string{".jsonl", ".ndjson"},
	subject:    "events",
	recognise:  func(line, start []byte) bool { return feed.StartsJSON(line) && !fhir.Recognise(line, start) },
	read:       table.ReadJSON,
	splitter:   feed.JSONSplitter,
	writer:     newJSONWriter,
}, {
	name:       Table,
	mediaTypes: []string{"text/csv", "text/tab-separated-values", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"},
	extensions: []string{".csv", ".tsv", ".xlsx"},
	recognise:  func(_, start []byte) bool { return bytes.HasPrefix(start, []byte("PK\x03\x04")) },
	read:       table.Read,
	splitter:   table.Splitter,
	writer:     newCSVWriter,
}, {
	name:       HL7,
	mediaTypes: []string{"x-application/hl7-v2+er7", "application/hl7-v2+er7", "application/hl7-v2"},
	extensions: []string{".hl7"},
	subject:    "hl7",
	recognise:  hl7.Recognise,
	read:       hl7.Read,
	splitter:   hl7.Splitter,
}, {
	name:       FHIR,
	mediaTypes: []string{"application/fhir+json", "application/fhir+ndjson"},
	subject:    "fhir",
	recognise:  fhir.Recognise,
	read:       fhir.Read,
	splitter:   feed.JSONSplitter,
	order:      fhir.Order,
}}

// vagueTypes are the media types that leave the format to be detected.
var vagueTypes = []string{"application/octet-stream", "application/json", "application/ndjson", "application/gzip", "text/plain"}

// findFormat returns the first row that matches, or a zero row, whose name is Detect.
func findFormat(matches func(formatRow) bool) formatRow {
	if i := slices.IndexFunc(formats, matches); i >= 0 {
		return formats[i]
	}
	return formatRow{}
}

func (f Format) row() formatRow { return findFormat(func(r formatRow) bool { return r.name == f }) }

// FormatOf returns the format that a Content-Type names. It is not ok for one that no reader takes.
func FormatOf(contentType string) (format Format, ok bool) {
	media, _, _ := mime.ParseMediaType(contentType)
	format = findFormat(func(r formatRow) bool { return slices.Contains(r.mediaTypes, media) }).name
	return format, format != Detect || contentType == "" || slices.Contains(vagueTypes, media)
}

// FormatOfPath returns the format that a file's extension names, or Detect.
func FormatOfPath(path string) Format {
	return findFormat(func(r formatRow) bool { return slices.Contains(r.extensions, filepath.Ext(path)) }).name
}

// FormatOfSubject returns the format that the last token of a NATS subject names.
func FormatOfSubject(token string) (format Format, ok bool) {
	format = findFormat(func(r formatRow) bool { return r.subject == token && token != "" }).name
	return format, format != Detect
}

// ContentType is the inverse of FormatOf.
func (f Format) ContentType() string {
	if types := f.row().mediaTypes; len(types) > 0 {
		return types[0]
	}
	return vagueTypes[0]
}

// ContentTypes returns the ContentType of every format.
func ContentTypes() (types []string) {
	for _, r := range formats {
		types = append(types, r.mediaTypes[0])
	}
	return types
}

// Subjects returns every token that FormatOfSubject knows.
func Subjects() (tokens []string) {
	for _, r := range formats {
		if r.subject != "" {
			tokens = append(tokens, r.subject)
		}
	}
	return tokens
}

// detect returns the first format that recognises one of the first five lines, or else Table.
func detect(start []byte) Format {
	lines := bytes.FieldsFunc(start, func(c rune) bool { return c == '\n' || c == '\r' })
	for _, line := range lines[:min(len(lines), 5)] {
		if format := findFormat(func(r formatRow) bool { return r.recognise(bytes.TrimSpace(line), start) }).name; format != Detect {
			return format
		}
	}
	return Table
}
