package ingest

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wardcast/wardcast/ingest/feed"
	"github.com/wardcast/wardcast/internal/sheet"
)

// decoded is input in a format that has a reader. It must be closed.
type decoded struct {
	*bufio.Reader
	format Format
	close  func()
}

// decode turns content into the format that it is read as, if that is another.
// If limit is positive, reading fails beyond that many decoded bytes.
func decode(content *bufio.Reader, format Format, limit int64) decoded {
	if format == Detect {
		format = detect(sheet.Start(content))
	}
	row := format.row()
	if row.decode == nil {
		return decoded{content, format, func() {}}
	}
	text, into := io.Pipe()
	go func() { into.CloseWithError(row.decode(content, &limited{into, 0, limit})) }()
	return decoded{bufio.NewReaderSize(text, sheet.Lookahead), row.readAs, func() { text.Close() }}
}

type limited struct {
	io.Writer
	written, limit int64
}

func (l *limited) Write(p []byte) (int, error) {
	l.written += int64(len(p))
	if l.limit > 0 && l.written > l.limit {
		return 0, fmt.Errorf("it holds more than %d MiB of text: use wardcast send, which sends it in parts", l.limit>>20)
	}
	return l.Writer.Write(p)
}

// isPatientExport recognises a JSON object whose first member is the list "events".
func isPatientExport(_, start []byte) bool {
	for _, token := range []string{"{", `"events"`, ":", "["} {
		var found bool
		start, found = bytes.CutPrefix(bytes.TrimSpace(start), []byte(token))
		if !found {
			return false
		}
	}
	return true
}

// patientEvents writes as JSON Lines the events of each patient's export in src.
func patientEvents(src io.Reader, out io.Writer) error {
	decoder := jsontext.NewDecoder(src)
	for inEvents := false; ; {
		if kind := decoder.PeekKind(); !inEvents || kind == ']' {
			token, err := decoder.ReadToken()
			if err == io.EOF { //nolint:errorlint // a document that is cut off gives another error
				return nil
			} else if err != nil {
				return feed.JSONError(err)
			}
			inEvents = token.Kind() == '[' && decoder.StackPointer() == "/events"
			continue
		}
		event, err := decoder.ReadValue()
		if err != nil {
			return feed.JSONError(err)
		}
		line := event.Clone()
		_ = line.Compact() // ReadValue has validated it
		if _, err := out.Write(append(line, '\n')); err != nil {
			return err
		}
	}
}
