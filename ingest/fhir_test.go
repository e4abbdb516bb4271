package ingest_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical/result"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/ingest/fhir"
)

func bundle(entries ...string) string {
	return `{"resourceType":"Bundle",` + "\n" + `"entry":[` + strings.Join(entries, ",\n") + "]}"
}

// resource is about patient p. In members, @0900 stands for that time on 1 February 2020.
func resource(kind, id, members string) string {
	for strings.Contains(members, "@") {
		before, after, _ := strings.Cut(members, "@")
		members = fmt.Sprintf(`%s"2020-02-01T%s:%s:00Z"%s`, before, after[:2], after[2:4], after[4:])
	}
	return fmt.Sprintf(`{"id":%q,"subject":{"reference":"Patient/p"},%s,"resourceType":%q}`+"\n", id, members, kind)
}

func observation(members string) string {
	return resource("Observation", "o", `"effectiveDateTime":@0900,`+members)
}

func coded(loinc, rest string) string {
	return fmt.Sprintf(`"code":{"coding":[{"code":"local"},{"system":"http://loinc.org","code":%q}]},%s`, loinc, rest)
}

func amount(value any) string { return fmt.Sprintf(`"valueQuantity":{"value":%v}`, value) }

func panel(systolic, diastolic string) string {
	return coded("85354-9", `"component":[{`+coded("8480-6", systolic)+`},{`+coded("8462-4", diastolic)+`}]`)
}

func stop(ward, at string) string {
	return `{"location":{"display":"` + ward + `"},"period":{"start":@` + at + `}}`
}

func TestFHIR(t *testing.T) {
	const at, absent = "02-01T09:00 p ", `"dataAbsentReason":{"text":"cuff off"}`
	entry := func(url, resource string) string {
		return `{"fullUrl":"` + url + `","resource":` + strings.TrimSpace(resource) + `}`
	}
	pulse := observation(coded("8867-4", amount(80)))
	person := `{"resourceType":"Patient","id":"p","identifier":[{"system":"urn:mrn","value":"007"}],"gender":"male","birthDate":"1950"}` + "\n"
	run(t, map[string]example{
		"a panel":                       {"", observation(panel(amount(140), amount(90))), []string{at + "systolic_bp 140", at + "diastolic_bp 90"}},
		"two observations":              {"", observation(coded("8480-6", amount(140))) + observation(coded("8462-4", amount(90))), []string{at + "systolic_bp 140", at + "diastolic_bp 90"}},
		"a part absent":                 {"", observation(panel(amount(140), absent)), []string{at + "systolic_bp 140"}},
		"absent, though a value stands": {"", observation(coded("8867-4", amount(0)+","+absent)), nil},
		"a comparator and a unit":       {"", observation(coded("1988-5", `"valueQuantity":{"value":1,"comparator":"<","unit":"mg per dl","code":"mg/dL"}`)), []string{at + "crp <10"}},
		"a coded value":                 {"", observation(coded("67775-7", `"valueCodeableConcept":{"coding":[{"code":"1","display":"Unresponsive"}]}`)), []string{at + "consciousness U"}},
		"bad resources cost nothing else": {"", observation(`"code":7`) + `{"resourceType":"Claim","status":{}}` + "\n{\n" + resource("Observation", "o", coded("8867-4", amount(1))) + pulse,
			[]string{"unreadable 1: Observation/code does not…", "unreadable 3: not valid JSON…", "unreadable 4: Observation: it has no time", at + "heart_rate 80"}},
		"a Bundle's references, in any order": {"", bundle(
			entry("urn:uuid:e", `{"resourceType":"Encounter","status":"finished","subject":{"reference":"urn:uuid:1"},"period":{"start":"2020-02-01T09:00:00Z","end":"2020-02-01T11:00:00Z"},
				"location":[{"location":{"reference":"urn:uuid:bed"}}],"hospitalization":{"dischargeDisposition":{"coding":[{"code":"exp"}]}}}`),
			entry("urn:uuid:bed", `{"resourceType":"Location","name":"B2","physicalType":{"coding":[{"code":"bd"}]},"partOf":{"reference":"http://x/Location/w"}}`),
			entry("http://x/Location/w", `{"resourceType":"Location","id":"w","name":"North","type":[{"coding":[{"code":"ICU"}]}]}`),
			entry("urn:uuid:1", person), entry("", observation(coded("1-8", amount(1))))),
			[]string{at + "admit North icu B2", at + "age 69", at + "sex male", "02-01T11:00 p discharge died", `unmapped 7: "local"…`}},
		"Bundles nest only so deep": {"", strings.Repeat(`{"resourceType":"Bundle","entry":[{"resource":`, 20) + "{}" + strings.Repeat("}]}", 20), []string{"unreadable 1: …nest more than"}},
		"the site's identifier":     {"authority: urn:mrn", pulse + person + pulse, []string{"unreadable 1: …send the Patient first", "02-01T09:00 007 heart_rate 80"}},
		"an appointment":            {"", resource("Encounter", "e", `"status":"finished","class":{"code":"AMB"},"period":{"start":@0900}`), nil},
		"a merge":                   {"", `{"resourceType":"Patient","id":"p","link":[{"type":"replaced-by","other":{"reference":"Patient/q"}}]}`, []string{"01-01T00:00 p merge q"}},
		"drugs": {"", `{"resourceType":"Medication","id":"m","code":{"text":"Ceftriaxone 1 g"}}` + "\n" +
			resource("MedicationAdministration", "a", `"status":"completed","effectiveDateTime":@0900,"medicationReference":{"reference":"Medication/m"},"dosage":{"dose":{"value":2}}`) +
			resource("MedicationAdministration", "b", `"status":"not-done","effectiveDateTime":@0900,"medicationReference":{"reference":"Medication/m"}`) +
			resource("MedicationRequest", "c", `"status":"completed","medicationCodeableConcept":{"text":"Insulin"},"dispenseRequest":{"validityPeriod":{"start":@0900,"end":"2020-02-02T10:00:00Z"}}`),
			[]string{at + "ceftriaxone 2", at + "insulin", "02-02T09:00 p insulin"}},
	})
}

type memoryStore map[string][]byte

func (s memoryStore) Get(_ context.Context, key string) ([]byte, error) { return s[key], nil }
func (s memoryStore) Put(_ context.Context, key string, v []byte) error { s[key] = v; return nil }
func (s memoryStore) Delete(_ context.Context, key string) error        { delete(s, key); return nil }

func TestFHIRReferencesOutlastARestart(t *testing.T) {
	kept := memoryStore{}
	start := func() *ingest.Reader {
		reader := readerFor(t, "authority: urn:mrn")
		reader.KeepOn(kept)
		return reader
	}
	var got log
	must(t, start().ReadBytes([]byte(`{"resourceType":"Location","id":"w","name":"North","type":[{"coding":[{"code":"ICU"}]}]}
{"resourceType":"Patient","id":"p","identifier":[{"system":"urn:mrn","value":"007"}],"name":[{"family":"Doe"}]}`), "in", ingest.FHIR, &got))
	admission := resource("Encounter", "e", `"period":{"start":@0900},"location":[{"location":{"reference":"Location/w"}}]`)
	must(t, start().ReadBytes([]byte(admission), "in", ingest.FHIR, &got))
	expect(t, got.lines, "02-01T09:00 007 admit North icu", "02-01T09:00 007 identity")

	must(t, start().Forget(t.Context(), "007"))
	// Later releases must still read this.
	expect(t, []string{fmt.Sprintf("%s", slices.Collect(maps.Values(kept)))}, `[{"v":1,"name":"North","intensive":true}]`)
}

func TestRiskAssessment(t *testing.T) {
	at := time.Date(2020, 2, 1, 9, 0, 0, 0, time.UTC)
	chances := []result.Chance{{Code: "p_death", Chance: 0.25}, {Code: result.Graded, Within: 7 * 24 * time.Hour}}
	data, err := json.Marshal(fhir.Assess(result.Assessment{Severity: 3, Chances: chances}, "1@A", "s", at, false))
	must(t, err)
	for _, want := range []string{
		`"subject":{"type":"Patient","identifier":{"value":"1@A"}}`, `"reference":"Encounter/s"`,
		`"probabilityDecimal":25`, `"code":"moderate"`, `"end":"2020-02-08T09:00:00Z"`,
	} {
		if !strings.Contains(string(data), want) {
			t.Errorf("%s lacks %s", data, want)
		}
	}
}

func TestFHIRInAnyOrder(t *testing.T) {
	version := func(n int, members string) string {
		return resource("Encounter", "e", fmt.Sprintf(`"meta":{"versionId":"%d","lastUpdated":@1%d00},%s`, n, n, members))
	}
	open := version(1, `"status":"in-progress","period":{"start":@0800},"location":[`+stop("A", "0800")+`]`)
	ended := version(2, `"status":"finished","period":{"start":@0800,"end":@1100},"location":[`+stop("A", "0800")+`,`+stop("B", "1000")+`]`)
	reopened := version(3, `"status":"in-progress","period":{"start":@0730},"location":[`+stop("A", "0730")+`]`)
	pressure := observation(`"status":"final","encounter":{"reference":"Encounter/e"},` + panel(amount(140), amount(90)))
	tell(t, []string{"systolic_bp", "diastolic_bp", "sex"}, map[string]story{
		"a stay goes on": {[]string{open, ended, pressure, `{"resourceType":"Patient","id":"p","gender":"female"}`},
			[]string{"p e 08:00=A 10:00=B 11:00=alive systolic_bp=140 diastolic_bp=90 sex=female"}},
		"a discharge and a move are taken back": {[]string{open, ended, reopened}, []string{"p e 07:30=A"}},
		"a stay in error":                       {[]string{open, ended, version(3, `"status":"entered-in-error"`)}, nil},
		"amended":                               {[]string{open, pressure, observation(`"status":"amended",` + panel(amount(120), `"dataAbsentReason":{}`))}, []string{"p e 08:00=A systolic_bp=120"}},
		"entered in error":                      {[]string{open, pressure, resource("Observation", "o", coded("85354-9", `"status":"entered-in-error"`))}, []string{"p e 08:00=A"}},
		"part of a stay": {[]string{open, resource("Encounter", "icu", `"status":"finished","partOf":{"reference":"Encounter/e"},"period":{"start":@0830,"end":@0930},"location":[`+stop("ICU", "0830")+`]`),
			observation(`"encounter":{"reference":"Encounter/icu"},` + coded("8480-6", amount(100)))}, []string{"p e 08:00=A 08:30=ICU 09:30=A systolic_bp=100"}},
	})
}
