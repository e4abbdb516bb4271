package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wardcast/wardcast/ingest/feed"
	"github.com/wardcast/wardcast/internal/sheet"
)

// ReadJSON reads events as JSON Lines.
func ReadJSON(content *bufio.Reader, out *feed.Output) error {
	o := newObjects(out)
	defer o.release()
	return out.ReadJSON(content, o.read)
}

// ReadJSONBytes is ReadJSON for input that is all at hand.
func ReadJSONBytes(data []byte, out *feed.Output) {
	o := newObjects(out)
	defer o.release()
	out.ReadJSONBytes(data, o.read)
}

// objects reads flat JSON objects as rows.
type objects struct {
	events
	buffer  bytes.Buffer
	decoder jsontext.Decoder
}

// idle keeps decoders, because a live feed may bring one event a call.
var idle = sync.Pool{New: func() any { return &objects{events: events{names: newNames()}} }}

func newObjects(out *feed.Output) *objects {
	o := idle.Get().(*objects)
	out.Native = true
	o.events = events{out: out, dates: out.Sender.Dates, names: o.names}
	return o
}

func (o *objects) release() {
	o.out = nil
	idle.Put(o)
}

func (o *objects) read(object []byte) {
	var f fields
	if err := o.decode(object, &f); err != nil {
		o.out.Unreadable(f[patient], err)
		return
	}
	o.emit(&f)
}

func (o *objects) decode(object []byte, f *fields) error {
	switch {
	case len(object) > sheet.MaxRow:
		return fmt.Errorf("the event is longer than %d MiB", sheet.MaxRow>>20)
	case object[0] != '{':
		return errors.New("not a JSON object")
	}
	text := string(object) // the fields are parts of this one copy
	o.buffer = *bytes.NewBuffer(object)
	o.decoder.Reset(&o.buffer, jsontext.AllowDuplicateNames(true))
	if _, err := o.decoder.ReadToken(); err != nil {
		return feed.JSONError(err)
	}
	for o.decoder.PeekKind() != '}' {
		key, _, err := o.next(text)
		if err != nil {
			return err
		}
		member, first, err := o.next(text)
		if err != nil {
			return err
		}
		if err := f.set(key, member, first); err != nil {
			return err
		}
	}
	if _, err := o.decoder.ReadToken(); err != nil && !errors.Is(err, io.EOF) {
		return feed.JSONError(err)
	}
	if int(o.decoder.InputOffset()) < len(text) {
		return errors.New("there is more after the object: write one event a line")
	}
	return nil
}

// next returns the next value as text, and its first byte as JSON.
func (o *objects) next(text string) (string, byte, error) {
	raw, err := o.decoder.ReadValue()
	if err != nil {
		return "", 0, feed.JSONError(err)
	}
	end := int(o.decoder.InputOffset())
	if text = text[end-len(raw) : end]; raw[0] != '"' {
		return text, raw[0], nil
	}
	if text = text[1 : len(text)-1]; strings.IndexByte(text, '\\') >= 0 {
		unquoted, _ := jsontext.AppendUnquote(nil, raw) // ReadValue has validated it
		text = string(unquoted)
	}
	return strings.TrimSpace(text), '"', nil
}

func (f *fields) set(key, text string, first byte) error {
	r := roleNamed(key)
	if r == none {
		if r = roleNamed(strings.ToLower(key)); key == "retracted" && first == 't' { // as the API writes events
			r, text = status, key
		}
	}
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
