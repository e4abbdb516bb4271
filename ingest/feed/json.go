package feed

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wardcast/wardcast/internal/sheet"
)

// MaxJSON is the most bytes in a line of JSON, or in a document that spans lines.
const MaxJSON = 128 << 20

var errLongJSON = fmt.Errorf("more than %d MiB of JSON in one line or document: write one value a line", MaxJSON>>20)

// ReadJSON calls read for each line of JSON Lines, or for each value or array
// element of an indented document. Lines stream, and are not yet validated.
func (o *Output) ReadJSON(content *bufio.Reader, read func(value []byte)) error {
	if isDocument(sheet.Start(content)) {
		data, err := io.ReadAll(io.LimitReader(content, MaxJSON+1))
		if len(data) > MaxJSON {
			return errLongJSON
		}
		o.readDocument(data, read)
		return err
	}
	lines := bufio.NewScanner(content)
	lines.Buffer(nil, MaxJSON)
	var line []byte
	o.Raw = func() string { return string(line) }
	for o.Line = 1; lines.Scan(); o.Line++ {
		line = bytes.TrimSpace(lines.Bytes())
		if len(line) > 0 && (lines.Err() == nil || jsontext.Value(line).IsValid()) { // a read error may have cut it off
			read(line)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d: %w", o.Line, errLongJSON)
	}
	return lines.Err()
}

// StartsJSON reports whether a line begins an object or an array of objects.
func StartsJSON(line []byte) bool {
	return bytes.HasPrefix(line, []byte("{")) || bytes.HasPrefix(line, []byte("[{")) || string(line) == "["
}

// JSONSplitter cuts JSON Lines between lines. It is nil for a document that spans lines.
func JSONSplitter(start []byte) *Splitter {
	if isDocument(start) {
		return nil
	}
	return &Splitter{End: EndOfLine, Lines: CountLines}
}

// isDocument tells an array, or an object that spans lines, from JSON Lines whose first is broken.
func isDocument(start []byte) bool {
	start = bytes.TrimSpace(start)
	first, rest, _ := bytes.Cut(start, []byte("\n"))
	first = bytes.TrimSpace(first)
	switch {
	case len(first) == 0 || first[0] != '{' && first[0] != '[':
		return false
	case first[0] == '[' || len(first) == 1:
		return true
	case len(rest) == 0 || rest[0] == '{':
		return false
	}
	_, err := jsontext.NewDecoder(bytes.NewBuffer(start)).ReadValue()
	return !jsontext.Value(first).IsValid() && (err == nil || errors.Is(err, io.ErrUnexpectedEOF))
}

func (o *Output) readDocument(data []byte, read func(value []byte)) {
	var value []byte
	o.Raw = func() string { return string(value) }
	o.Line = 1
	counted := 0
	moveTo := func(offset int) {
		o.Line += bytes.Count(data[counted:max(offset, counted)], []byte("\n"))
		counted = max(offset, counted)
	}
	for base := 0; base < len(data); {
		decoder := jsontext.NewDecoder(bytes.NewBuffer(data[base:]), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		var err error
		for err == nil {
			if kind := decoder.PeekKind(); kind == ']' || kind == '[' && decoder.StackDepth() == 0 {
				_, err = decoder.ReadToken()
			} else if value, err = decoder.ReadValue(); err == nil {
				moveTo(base + int(decoder.InputOffset()) - len(value))
				read(value)
			}
		}
		var syntax *jsontext.SyntacticError
		if !errors.As(err, &syntax) {
			return
		}
		start, at := base+int(decoder.InputOffset()), min(base+int(syntax.ByteOffset), len(data))
		base = len(data) // or the next value that starts a line
		if next := bytes.Index(data[at:], []byte("\n{")); next >= 0 {
			base = at + next + 1
		}
		value = bytes.TrimSpace(data[start:base])
		moveTo(at)
		o.Unreadable("", JSONError(err))
	}
}

// JSONError words a decoder's error for whoever wrote the JSON.
func JSONError(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		err = syntax.Err
	}
	return fmt.Errorf("not valid JSON: %w", err)
}
