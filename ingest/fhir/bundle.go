package fhir

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxValues is the most values, counted by their commas, in a resource other than a Bundle.
// It bounds the memory of one that is decoded, which can be hundreds of times its text.
const MaxValues = 50_000

// entryValues is about how many values take the memory of an empty resource.
const entryValues = 20

func countValues(data []byte) int { return bytes.Count(data, []byte(",")) + 1 }

// span is where a value lies in the JSON that was decoded.
type span struct{ from, to int }

func (s *span) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	value, err := decoder.ReadValue()
	s.to = int(decoder.InputOffset())
	s.from = s.to - len(value)
	return err
}

// unmarshal decodes a resource. Of one with more than MaxValues, it takes only what a Bundle needs.
func unmarshal(data []byte, res *resource) (whole bool, err error) {
	if len(data) < MaxValues || countValues(data) <= MaxValues {
		return true, json.Unmarshal(data, res, lenient)
	}
	var large struct {
		Type  string `json:"resourceType"`
		Meta  span   `json:"meta"`
		Entry span   `json:"entry"`
	}
	err = json.Unmarshal(data, &large, lenient)
	res.Type, res.Entry = large.Type, large.Entry
	meta := data[large.Meta.from:large.Meta.to]
	if err != nil || res.Type != "Bundle" || countValues(meta) > MaxValues {
		return false, err
	}
	if len(meta) > 0 {
		err = json.Unmarshal(meta, &res.Meta, lenient)
	}
	return true, err
}

// eachEntry calls take with the resource of each entry of a Bundle, which shares memory with data.
func (r *reader) eachEntry(bundle *resource, data []byte, take func(resource []byte, fullURL string)) error {
	list := data[bundle.Entry.from:bundle.Entry.to]
	decoder := jsontext.NewDecoder(bytes.NewBuffer(list), lenient)
	switch first, _ := decoder.ReadToken(); {
	case len(list) == 0 || first.Kind() == 'n':
		return nil
	case first.Kind() != '[':
		return fmt.Errorf("/entry %s", wrongForm)
	}
	var e struct {
		FullURL  string `json:"fullUrl"`
		Resource span   `json:"resource"`
		Request  struct {
			Method string `json:"method"`
		} `json:"request"`
	}
	for i, empty := 0, e; decoder.PeekKind() != ']'; i++ {
		e = empty
		if err := json.UnmarshalDecode(decoder, &e); err != nil {
			return fmt.Errorf("/entry/%d %s", i, wrongForm)
		}
		if e.Resource != (span{}) {
			take(list[e.Resource.from:e.Resource.to], e.FullURL)
		} else if e.Request.Method == http.MethodDelete {
			r.Unsupported("", "DELETE", noDelete)
		}
	}
	return nil
}

// entry is a resource in a Bundle, or in a report.
type entry struct {
	res        *resource // nil while it waits, if the Bundle is large
	data       []byte
	fullURL    string
	line, rank int
}

// readBundle reads a Bundle's entries, or the results that a report contains.
func (r *reader) readBundle(bundle *resource, data []byte, depth int) error {
	if depth == MaxDepth {
		return fmt.Errorf("Bundles nest more than %d deep", MaxDepth) //nolint:staticcheck // FHIR's name
	}
	if r.local == nil {
		r.local = map[string]string{}
	}
	outer, line := r.Raw, r.Line
	defer func(line int) { r.Raw, r.Line = outer, line }(line)
	var entries []entry
	add := func(raw []byte, fullURL string, rest *[]byte) {
		if at := bytes.Index(*rest, raw); at >= 0 {
			line, *rest = line+bytes.Count((*rest)[:at], []byte("\n")), (*rest)[at:]
		}
		r.Line, r.Raw = line, func() string { return string(raw) }
		if res, ok := r.decode(raw); ok {
			entries = append(entries, entry{res, raw, fullURL, line, rank(res)})
		}
	}
	rest, held := data, 0
	err := r.eachEntry(bundle, data, func(raw []byte, fullURL string) {
		last := len(entries)
		add(raw, fullURL, &rest)
		if last < len(entries) {
			r.name(entries[last].res, fullURL)
			held += entryValues + countValues(raw)
			if held > MaxValues {
				entries[last].res = nil
			}
		}
	})
	if err != nil {
		return err
	}
	first := len(entries)
	for _, raw := range bundle.Contained {
		add(raw, "", &rest)
	}
	for _, e := range entries[first:] {
		e.res.inherit(bundle, r.local)
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return a.rank - b.rank })
	for _, e := range entries {
		if e.res == nil {
			e.res, _ = r.decode(e.data) // as it did before
			r.name(e.res, e.fullURL)
		}
		r.Line, r.Raw = e.line, func() string { return r.standalone(e) }
		if bundle.Type == "DiagnosticReport" { // its results need what they inherit
			r.Raw = outer
		}
		r.read(e.res, e.data, depth+1)
	}
	return nil
}
