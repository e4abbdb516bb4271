package api

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"mime"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const jsonType = "application/json"

// writeJSON writes one line, in which an empty list is [], never as null.
func writeJSON(w io.Writer, v any) error {
	out := bufio.NewWriterSize(w, 64<<10)
	err := json.MarshalEncode(jsontext.NewEncoder(out, jsontext.AllowInvalidUTF8(true)), v, json.Deterministic(true))
	return cmp.Or(err, out.Flush())
}

// document is an answer whose type the handler chooses.
type document struct {
	Type        string `header:"Content-Type"`
	Disposition string `header:"Content-Disposition"`
	Body        []byte
}

func asJSON(mediaType string, answer any) (*document, error) {
	var body bytes.Buffer
	err := writeJSON(&body, answer)
	return &document{Type: mediaType, Body: body.Bytes()}, err
}

func asCSV(file string, write func(io.Writer) error) (*document, error) {
	var body bytes.Buffer
	err := write(&body)
	return &document{"text/csv; charset=utf-8", mime.FormatMediaType("attachment", map[string]string{"filename": file}), body.Bytes()}, err
}

// answers describes a route's answer: the JSON of a T under one media type, or text under the others.
func answers[T any](s *server, mediaType string, others ...string) func(*huma.Operation) {
	return func(op *huma.Operation) {
		schema := s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
		content := map[string]*huma.MediaType{mediaType: {Schema: schema}}
		for _, other := range others {
			content[other] = &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString}}
		}
		op.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: content}}
	}
}
