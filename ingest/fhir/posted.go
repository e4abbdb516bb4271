package fhir

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxEntries is the most entries in a transaction or a batch that gets a FHIR reply.
const MaxEntries = 100_000

// A Posted is what a FHIR client has sent to the service, as to a server.
type Posted struct {
	// Input is for the reader. The entries of a transaction or batch are one a line, so that a rejection's line names its entry.
	Input []byte

	bundle  string // transaction, batch, or "" for anything else
	entries []postedEntry
	echo    []byte // the resource of an update
}

// firstEntryLine is the line of Input that has the first entry. The first has only "{", as in any indented document.
const firstEntryLine = 3

type postedEntry struct{ method, location string }

// heading is the little of a resource that a reply needs.
type heading struct {
	Type       string           `json:"resourceType"`
	ID         string           `json:"id"`
	Identifier list[identifier] `json:"identifier"`
}

// location returns the "Type/id" by which the reader knows a resource, or else one that is made from its text.
func (h heading) location(fullURL string, text []byte) string {
	res := &resource{Type: h.Type, ID: h.ID, Identifier: h.Identifier}
	(&reader{local: map[string]string{}}).name(res, fullURL)
	if !validID().MatchString(res.ID) {
		res.ID = nameText(text)
	}
	return res.key()
}

func nameText(text []byte) string { return fmt.Sprintf("%.16x", sha256.Sum256(text)) }

// Post takes what was posted to the base: a transaction, a batch, any other resources, or nothing, which is a Subscription's ping.
func Post(body []byte) (*Posted, error) {
	var bundle struct {
		Resource string `json:"resourceType"`
		Type     string `json:"type"`
		Entry    span   `json:"entry"`
	}
	body = trimmed(body)
	isBundle := json.Unmarshal(body, &bundle, lenient) == nil && bundle.Resource == "Bundle" // the reader says what is wrong with any other
	if !isBundle || bundle.Type != "transaction" && bundle.Type != "batch" {
		return &Posted{Input: body}, nil
	}
	p, list := &Posted{Input: body, bundle: bundle.Type}, body[bundle.Entry.from:bundle.Entry.to]
	decoder := jsontext.NewDecoder(bytes.NewBuffer(list), lenient)
	if first, _ := decoder.ReadToken(); first.Kind() != '[' {
		return p, nil
	}
	var lines [][]byte
	for decoder.PeekKind() != ']' {
		text, err := decoder.ReadValue()
		if err != nil || len(lines) == MaxEntries {
			return nil, cmp.Or(err, fmt.Errorf("a %s has at most %d entries", bundle.Type, MaxEntries))
		}
		var e struct {
			FullURL  string  `json:"fullUrl"`
			Resource heading `json:"resource"`
			Request  struct {
				Method string `json:"method"`
			} `json:"request"`
		}
		_ = json.Unmarshal(text, &e, lenient) // the reader says what is wrong with it
		entry := postedEntry{method: cmp.Or(e.Request.Method, http.MethodPost)}
		if e.Resource.Type != "" {
			entry.location = e.Resource.location(e.FullURL, text)
		}
		lines, p.entries = append(lines, oneLine(text)), append(p.entries, entry)
	}
	p.Input = slices.Concat([]byte("{\n"), oneLine(body[1:bundle.Entry.from]), []byte("[\n"), bytes.Join(lines, []byte(",\n")), []byte("]"), oneLine(body[bundle.Entry.to:]))
	return p, nil
}

func trimmed(body []byte) []byte { return bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF"))) }

func oneLine(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\n"), []byte(" ")) }

// Put takes a resource that was sent to [base]/kind/id or, with no id, to [base]/kind. An empty one is a ping.
func Put(kind, id string, body []byte) (*Posted, error) {
	body = trimmed(body)
	if len(body) == 0 {
		return &Posted{}, nil
	}
	var h heading
	switch err := json.Unmarshal(body, &h, lenient); {
	case err != nil:
		return nil, errors.New("the body is not one FHIR resource in JSON")
	case h.Type != kind:
		return nil, fmt.Errorf("the address is for a %s, and the resourceType is %q", kind, h.Type)
	case id != "" && h.ID != id:
		return nil, errors.New("the resource's id must be the one in the address")
	case id != "":
		return &Posted{Input: body, echo: body}, nil
	}
	fullURL := ""
	if h.ID == "" && len(h.Identifier) == 0 { // so that an update of the location corrects it
		fullURL = "urn:uuid:" + nameText(body)
	}
	entry := object{"fullUrl": fullURL, "resource": jsontext.Value(body)}
	return &Posted{Input: inBundle(entry), entries: []postedEntry{{http.MethodPost, h.location(fullURL, body)}}}, nil
}

// Delete takes a request to delete [base]/kind/id, which the reader sets aside.
func Delete(kind, id string) *Posted {
	entry := object{"request": object{"method": http.MethodDelete, "url": kind + "/" + id}}
	return &Posted{Input: inBundle(entry), entries: []postedEntry{{method: http.MethodDelete}}}
}

func inBundle(entry object) []byte {
	return marshal(object{"resourceType": "Bundle", "type": "collection", "entry": []object{entry}})
}
