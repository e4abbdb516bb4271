package fhir

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest/feed"
)

// MaxDepth is how deep Bundles, locations and encounters may nest.
const MaxDepth = 8

// reader makes events from resources.
type reader struct {
	*feed.Output
	local map[string]string // from the fullUrl of the Bundle's entries to "Type/id"
}

// Read reads resources. Those that others refer to must come first, but in a Bundle.
func Read(content *bufio.Reader, out *feed.Output) error {
	r := &reader{Output: out}
	return out.ReadJSON(content, r.readValue)
}

// Recognise reports whether a line begins JSON in input that holds a resource.
func Recognise(line, start []byte) bool {
	return feed.StartsJSON(line) && bytes.Contains(start, []byte(`"resourceType"`))
}

// Order ranks a file by the type of its first resource, so that what is referred
// to can be read first. Resources to which no others refer have the last rank, 0.
func Order(start []byte) int {
	var res resource
	// Even if start ends inside the resource, what came before is decoded.
	_ = json.UnmarshalDecode(jsontext.NewDecoder(bytes.NewBuffer(start), lenient), &res)
	return rank(&res)
}

func rank(res *resource) int {
	switch res.Type {
	case "Location", "Medication", "Patient":
		return -3
	case "Encounter":
		return min(len(res.PartOf), 1) - 2
	}
	return 0
}

func (r *reader) readValue(data []byte) {
	if res, ok := r.decode(data); ok {
		r.local = nil
		r.read(res, data, 0)
	}
}

// lenient keeps a fault in an element that is not used from costing the resource.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// decode returns a resource of a type that is needed. Any other input has been dealt with.
func (r *reader) decode(data []byte) (*resource, bool) {
	res := new(resource)
	err := json.Unmarshal(data, res, lenient)
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		res.Type = typeOf(data)
		err = fmt.Errorf("%s%s does not have the form that FHIR R4 gives it", cmp.Or(res.Type, "the resource"), wrong.JSONPointer)
	} else if err != nil {
		r.Unreadable("", feed.JSONError(err))
		return nil, false
	}
	switch res.Type {
	case "":
		err = errors.New("resourceType is missing")
	case "Bundle", "Patient", "Encounter", "Location", "Observation", "Medication", "MedicationAdministration", "MedicationRequest":
	case "DiagnosticReport":
		if err == nil && len(res.Contained) > 0 {
			break
		}
		fallthrough
	default:
		r.Pass("FHIR other resource")
		return nil, false
	}
	if err != nil {
		r.Unreadable("", err)
	}
	return res, err == nil
}

func typeOf(data []byte) string {
	var res struct {
		Type string `json:"resourceType"`
	}
	_ = json.Unmarshal(data, &res, lenient) // what cannot be read has no type
	return res.Type
}

func (r *reader) read(res *resource, data []byte, depth int) {
	var err error
	switch res.Type {
	case "Bundle", "DiagnosticReport":
		err = r.readBundle(res, data, depth)
	case "Location":
		r.remember(res.key(), r.noteLocation(res))
	case "Medication":
		r.readMedication(res)
	case "Patient":
		err = r.readPatient(res)
	case "Encounter":
		err = r.readEncounter(res)
	case "Observation":
		err = r.readObservation(res)
	case "MedicationAdministration", "MedicationRequest":
		err = r.readDrug(res)
	}
	if errors.Is(err, errNotPatient) {
		r.Pass("FHIR not of a patient")
	} else if err != nil {
		patient, _ := r.patient(res)
		r.Unreadable(patient, fmt.Errorf("%s: %w", res.Type, err))
	}
}

func (res *resource) key() string { return res.Type + "/" + res.ID }

type entry struct {
	res  *resource
	data []byte
	line int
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
	add := func(raw []byte) *resource {
		if at := bytes.Index(data, raw); at >= 0 {
			line, data = line+bytes.Count(data[:at], []byte("\n")), data[at:]
		}
		r.Line, r.Raw = line, func() string { return string(raw) }
		res, ok := r.decode(raw)
		if !ok {
			return new(resource)
		}
		entries = append(entries, entry{res, raw, line})
		return res
	}
	for _, e := range bundle.Entry {
		if len(e.Resource) > 0 {
			r.name(add(e.Resource), e.FullURL)
		} else if e.Request.Method == http.MethodDelete {
			r.Unsupported("", "DELETE", "a DELETE does not name its patient: send the resource with the status entered-in-error")
		}
	}
	for _, raw := range bundle.Contained {
		if res := add(raw); res.ID != "" {
			res.ID = bundle.ID + "." + res.ID
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return rank(a.res) - rank(b.res) })
	for _, e := range entries {
		r.Line, r.Raw = e.line, func() string { return r.standalone(e) }
		r.read(e.res, e.data, depth+1)
	}
	return nil
}

// name lets the other entries of a Bundle refer to a resource by its fullUrl.
func (r *reader) name(res *resource, fullURL string) {
	if res.ID == "" && res.Type != "Observation" {
		res.ID = res.Identifier.first().Value
	}
	if res.ID == "" {
		res.ID = fullURL[strings.LastIndexAny(fullURL, ":/")+1:]
	}
	if fullURL != "" && res.Type != "" {
		r.local[fullURL] = res.key()
	}
}

// standalone returns an entry as it can be read outside its Bundle.
func (r *reader) standalone(e entry) string {
	text := string(e.data)
	for _, ref := range []reference{e.res.Subject, e.res.Encounter, e.res.Context, e.res.MedicationReference} {
		if key := r.local[ref.Reference]; key != "" {
			quoted, _ := jsontext.AppendQuote(nil, key)
			text = strings.ReplaceAll(text, `"`+ref.Reference+`"`, string(quoted))
		}
	}
	var own struct {
		ID string `json:"id"`
	}
	if json.Unmarshal(e.data, &own, lenient) == nil && own.ID == "" && e.res.ID != "" {
		quoted, _ := jsontext.AppendQuote(nil, e.res.ID)
		text = `{"id":` + string(quoted) + "," + text[1:]
	}
	return text
}

// resolve returns the "Type/id" that a reference leads to, or "" if it is not to that type.
func (r *reader) resolve(ref reference, kind string) string {
	target := cmp.Or(r.local[ref.Reference], ref.Reference)
	if id, ok := strings.CutPrefix(target, "urn:uuid:"); ok {
		return kind + "/" + id
	}
	target, _, _ = strings.Cut(target, "/_history/")
	if at := strings.LastIndex(target, kind+"/"); at == 0 || at > 0 && target[at-1] == '/' {
		return target[at:]
	}
	return ""
}

func idOf(key string) string {
	_, id, _ := strings.Cut(key, "/")
	return id
}

// contained returns the resource inside res that a reference such as "#m1" leads to.
func contained(res *resource, ref reference) (*resource, bool) {
	if id, ok := strings.CutPrefix(ref.Reference, "#"); ok {
		for _, raw := range res.Contained {
			if inner := new(resource); json.Unmarshal(raw, inner, lenient) == nil && inner.ID == id {
				return inner, true
			}
		}
	}
	return nil, false
}

// time reads a dateTime. FHIR gives an offset with every time of day; a date alone needs the mapping's zone.
func (r *reader) time(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, errors.New("it has no time")
	}
	return r.Sender.Dates.Parse(text)
}

// begin starts an event with what every resource says of it: whose it is, and which version.
func (r *reader) begin(res *resource, kind clinical.Kind) (e clinical.Event, err error) {
	e.Kind, e.Stay = kind, r.stay(cmp.Or(res.Encounter, res.Context))
	if res.ID != "" {
		e.ID = res.key()
	} else if id := res.Identifier.first(); id.Value != "" {
		e.ID = id.System + "|" + id.Value
	}
	e.Issued, _ = r.time(cmp.Or(res.Meta.LastUpdated, res.Issued)) // without it, versions rank by status and arrival
	e.Patient, err = r.patient(res)
	return e, err
}

// withdraw makes e a retraction. Unless the server has dated it, it outranks every other version.
func withdraw(e *clinical.Event, res *resource) {
	e.Retracted, e.Issued = true, feed.Withdrawn.At(e.Issued)
	if res.Meta.LastUpdated == "" && e.ID != "" {
		e.Time, e.Issued = time.Time{}, time.Time{}
	}
}
