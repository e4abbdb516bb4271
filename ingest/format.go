package ingest

import (
	"bufio"
	"bytes"
	"mime"
)

// Format is a kind of input.
type Format string

// The formats.
const (
	Detect    Format = ""      // whichever the content shows
	Table     Format = "table" // event CSV, or any other CSV, TSV or xlsx
	JSONLines Format = "jsonl"
	HL7       Format = "hl7"
	FHIR      Format = "fhir" // a resource, a Bundle, or one resource a line
)

// FormatOf returns the format that a Content-Type names. It is not ok for one that no reader takes.
func FormatOf(contentType string) (format Format, ok bool) {
	switch media, _, _ := mime.ParseMediaType(contentType); media {
	case "text/csv", "text/tab-separated-values", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet":
		return Table, true
	case "application/x-ndjson", "application/jsonl":
		return JSONLines, true
	case "x-application/hl7-v2+er7", "application/hl7-v2+er7", "application/hl7-v2":
		return HL7, true
	case "application/fhir+json", "application/fhir+ndjson":
		return FHIR, true
	case "application/json", "application/ndjson", "application/gzip", "application/octet-stream", "text/plain":
		return Detect, true
	}
	return Detect, contentType == ""
}

// ContentType is the inverse of FormatOf.
func (f Format) ContentType() string {
	switch f {
	case Table:
		return "text/csv"
	case JSONLines:
		return "application/x-ndjson"
	case HL7:
		return "x-application/hl7-v2+er7"
	case FHIR:
		return "application/fhir+json"
	}
	return "application/octet-stream"
}

// detect tells the format from the first lines, and returns a reader that still holds them.
func detect(content *bufio.Reader) (*bufio.Reader, Format) {
	content = bufio.NewReaderSize(content, 64<<10)
	start, _ := content.Peek(content.Size())
	if bytes.HasPrefix(start, []byte("PK\x03\x04")) {
		return content, Table
	}
	lines := 0
	for line := range bytes.FieldsFuncSeq(start, func(c rune) bool { return c == '\n' || c == '\r' }) {
		switch line = bytes.TrimSpace(line); {
		case len(line) > 8 && (string(line[:3]) == "MSH" || string(line[:3]) == "FHS" || string(line[:3]) == "BHS") && bytes.ContainsAny(line[3:8], `^~\&`):
			return content, HL7
		case len(line) == 0 || line[0] != '{' && string(line) != "[" && !bytes.HasPrefix(line, []byte("[{")):
		case bytes.Contains(start, []byte(`"resourceType"`)):
			return content, FHIR
		default:
			return content, JSONLines
		}
		if lines++; lines == 5 {
			break
		}
	}
	return content, Table
}
