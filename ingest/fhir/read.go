package fhir

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/result"
	"github.com/wardcast/wardcast/ingest/feed"
)

// MaxDepth is how deep Bundles, locations and encounters may nest.
const MaxDepth = 8

// reader makes events from resources.
type reader struct {
	*feed.Output
	local  map[string]string // from the fullUrl of the Bundle's entries to "Type/id"
	report string            // the name of the DiagnosticReport that contains the resource at hand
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
	case "Location", "Medication", "Patient", "Specimen":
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

const wrongForm = "does not have the form that FHIR R4 gives it"

// decode returns a resource of a type that is needed. Any other input has been dealt with.
func (r *reader) decode(data []byte) (*resource, bool) {
	res := new(resource)
	whole, err := unmarshal(data, res)
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		res.Type = typeOf(data)
		err = fmt.Errorf("%s%s %s", cmp.Or(res.Type, "the resource"), wrong.JSONPointer, wrongForm)
	} else if err != nil {
		r.Unreadable("", feed.JSONError(err))
		return nil, false
	} else if !whole {
		err = fmt.Errorf("%s has more than %d values", res.Type, MaxValues)
	}
	switch res.Type {
	case "":
		err = errors.New("resourceType is missing")
	case "Bundle", "Patient", "Encounter", "Location", "Observation", "Medication", "MedicationAdministration", "MedicationRequest":
	case "Condition", "Procedure", "Flag":
		if !r.Sender.HasOutcomes {
			r.Pass("FHIR other resource")
			return nil, false
		}
	case "DiagnosticReport", "ServiceRequest", "Specimen":
		if !whole || err == nil && (res.Type == "Specimen" || res.Type == "DiagnosticReport" && len(res.Contained) > 0 || res.isWithdrawn()) {
			break
		}
		fallthrough
	default:
		if !typeForm.MatchString(res.Type) {
			err = fmt.Errorf("resourceType is a name such as Observation, not %q", res.Type)
			break
		}
		r.Pass("FHIR other resource")
		return nil, false
	}
	if err != nil {
		r.Unreadable("", err)
	}
	return res, err == nil
}

var typeForm = regexp.MustCompile(`^[A-Z][a-z][A-Za-z]+$`)

func typeOf(data []byte) string {
	var res struct {
		Type string `json:"resourceType"`
	}
	_ = json.Unmarshal(data, &res, lenient) // what cannot be read has no type
	return res.Type
}

func (r *reader) read(res *resource, data []byte, depth int) {
	if res.hasSecurity("HTEST") {
		if patient, _ := r.patient(res); r.SetAsideTest(patient, "the label HTEST") {
			return
		}
	}
	if own := res.ownID(); own != "" && result.KindOf(own) != result.Observations {
		r.Pass("our own result")
		return
	}
	var err error
	switch res.Type {
	case "Bundle":
		err = r.readBundle(res, data, depth)
	case "DiagnosticReport":
		err = r.readReport(res, data, depth)
	case "ServiceRequest":
		err = r.readCancellation(res)
	case "Specimen":
		r.remember(res.key(), noteSpecimen(res))
	case "Location":
		r.remember(res.key(), r.noteLocation(res))
		for _, id := range res.Identifier {
			r.remember("Location?"+id.System+"|"+id.Value, r.noteLocation(res))
		}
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
	case "Condition", "Procedure", "Flag":
		err = r.readOutcome(res)
	}
	if errors.Is(err, errNotPatient) {
		r.Pass("FHIR not of a patient")
	} else if err != nil {
		patient, _ := r.patient(res)
		r.Unreadable(patient, fmt.Errorf("%s: %w", res.Type, err))
	}
}

func (res *resource) key() string { return res.Type + "/" + res.ID }

// readReport reads the results that a report contains, and withdraws those of one that is cancelled.
func (r *reader) readReport(report *resource, data []byte, depth int) error {
	_, labels := report.Code.names()
	r.report = strings.Join(labels, " ")
	defer func() { r.report = "" }()
	if err := r.readBundle(report, data, depth); err != nil || !report.isWithdrawn() {
		return err
	}
	return r.readCancellation(report)
}

// inherit gives a resource inside a report an id that is unique outside it, and whatever it leaves to the report to say.
func (res *resource) inherit(report *resource, local map[string]string) {
	if res.ID != "" {
		inner := "#" + res.ID
		res.ID = cmp.Or(report.ID, report.Identifier.first().Value, report.EffectiveDateTime, report.Issued) + "." + res.ID
		if res.Type == "Specimen" {
			local[inner] = res.key()
		}
	}
	res.Subject, res.Encounter, res.Issued = cmp.Or(res.Subject, report.Subject), cmp.Or(res.Encounter, report.Encounter), cmp.Or(res.Issued, report.Issued)
	if res.EffectiveDateTime == "" && res.EffectiveInstant == "" && res.EffectivePeriod == (period{}) {
		res.EffectiveDateTime, res.EffectivePeriod = report.EffectiveDateTime, report.EffectivePeriod
	}
	if len(res.Specimen) == 0 && len(report.Specimen) == 1 {
		res.Specimen = report.Specimen
	}
	if report.isWithdrawn() {
		res.Status = "cancelled"
	}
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
	for _, ref := range []reference{e.res.Subject, e.res.Encounter, e.res.Context, e.res.MedicationReference, e.res.Specimen.first()} {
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
	if _, ok := searched(ref, kind); ok {
		return ""
	}
	target, _, _ = strings.Cut(target, "/_history/")
	if at := strings.LastIndex(target, kind+"/"); at == 0 || at > 0 && target[at-1] == '/' {
		return target[at:]
	}
	return ""
}

// searched returns the identifier in a conditional reference, such as "Patient?identifier=urn:mrn%7C7".
func searched(ref reference, kind string) (id identifier, ok bool) {
	_, query, _ := strings.Cut(ref.Reference, kind+"?")
	for parameter := range strings.SplitSeq(query, "&") {
		if token, ok := strings.CutPrefix(parameter, "identifier="); ok {
			if decoded, err := url.PathUnescape(token); err == nil {
				token = decoded
			}
			if system, value, ok := strings.Cut(token, "|"); ok {
				return identifier{System: system, Value: value}, true
			}
			return identifier{Value: token}, true
		}
	}
	return id, false
}

// keyOf returns the key of the note on what a reference leads to, whether by id or by identifier.
func (r *reader) keyOf(ref reference, kind string) string {
	id, ok := searched(ref, kind)
	if !ok {
		id = ref.Identifier
	}
	if key := r.resolve(ref, kind); key != "" || id.Value == "" {
		return key
	}
	return kind + "?" + id.System + "|" + id.Value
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
	return r.Dates().Parse(text)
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
	e.Retracted, e.Issued, e.Relayed = true, feed.Withdrawn.At(e.Issued), false
	if res.Meta.LastUpdated == "" && e.ID != "" {
		e.Time, e.Issued = time.Time{}, time.Time{}
	}
}
