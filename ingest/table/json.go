package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wardcast/wardcast/ingest/feed"
	"github.com/wardcast/wardcast/internal/sheet"
)

// ReadJSON reads events as JSON Lines.
func ReadJSON(content *bufio.Reader, out *feed.Output) error {
	out.Native = true
	rows, decoder := events{out: out, dates: out.Dates()}, new(jsontext.Decoder)
	return out.ReadJSON(content, func(object []byte) {
		var f fields
		if err := f.decode(object, decoder); err != nil {
			out.Unreadable(f[patient], err)
			return
		}
		rows.emit(&f)
	})
}

// decode reads a flat JSON object as a row.
func (f *fields) decode(object []byte, decoder *jsontext.Decoder) error {
	switch {
	case len(object) > sheet.MaxRow:
		return fmt.Errorf("the event is longer than %d MiB", sheet.MaxRow>>20)
	case object[0] != '{':
		return errors.New("not a JSON object")
	}
	decoder.Reset(bytes.NewBuffer(object), jsontext.AllowDuplicateNames(true))
	if _, err := decoder.ReadToken(); err != nil {
		return feed.JSONError(err)
	}
	for decoder.PeekKind() != '}' {
		key, _, err := nextText(decoder)
		if err != nil {
			return err
		}
		r, retracted := roleOfKey(key), string(key) == "retracted"
		text, first, err := nextText(decoder)
		if err != nil {
			return err
		}
		if retracted && first == 't' { // as the API writes events
			r, text = status, []byte("retracted")
		}
		if err := f.set(r, string(text), first); err != nil {
			return err
		}
	}
	if _, err := decoder.ReadToken(); err != nil {
		return feed.JSONError(err)
	}
	if int(decoder.InputOffset()) < len(object) {
		return errors.New("there is more after the object: write one event a line")
	}
	return nil
}

// nextText returns the next value as text, which holds until the decoder next reads, and its first byte as JSON.
func nextText(decoder *jsontext.Decoder) (text []byte, first byte, err error) {
	raw, err := decoder.ReadValue()
	switch {
	case err != nil:
		return nil, 0, feed.JSONError(err)
	case raw[0] != '"':
		return raw, raw[0], nil
	case bytes.IndexByte(raw, '\\') < 0:
		text = raw[1 : len(raw)-1]
	default:
		text, _ = jsontext.AppendUnquote(nil, raw) // ReadValue has validated it
	}
	return bytes.TrimSpace(text), '"', nil
}

// roleOfKey takes a key in any letter case.
func roleOfKey(key []byte) role {
	if r := roleNamed(string(key)); r != none {
		return r
	}
	return roleNamed(strings.ToLower(string(key)))
}

func (f *fields) set(r role, text string, first byte) error {
	switch {
	case r == none || r > issued || first == 'n':
	case first == '{' || first == '[':
		return fmt.Errorf("%s must be text or a number", r)
	case f[r] != "":
		return fmt.Errorf("%s is given twice", r)
	default:
		f[r] = text
	}
	return nil
}
