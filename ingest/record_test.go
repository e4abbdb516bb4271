package ingest_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/result"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/ingest/fhir"
	"github.com/wardcast/wardcast/ingest/hl7"
	"github.com/wardcast/wardcast/internal/testenv"
)

// everyResult returns each kind of result in each status, with awkward texts.
func everyResult() (all []result.Result) {
	at := time.Date(2020, 2, 1, 8, 0, 0, 123000, time.UTC)
	for _, status := range []result.Status{result.Final, result.Preliminary, result.Corrected, result.Withdrawn} {
		for _, kind := range result.Kinds {
			r := result.Result{
				ID: result.NewID(kind), Version: 1, Kind: kind, Status: status, Patient: "h-7&8@MRN", Visit: "h-V1", Ward: "4|east", Bed: "2", Time: at, Issued: at,
				Code: "news2", Label: "NEWS2", Note: "SpO₂ é | a^b ~ c \\ d & e\rPID|x",
			}
			switch kind {
			case result.Observations:
				for _, v := range clinical.Standard().Variables() {
					value := clinical.Bound("<", 0.0000001)
					if len(v.Words) > 0 {
						value = clinical.Word("no")
					} else if v.Group == clinical.DrugGroup {
						continue
					}
					r.Readings = append(r.Readings, result.Reading{ID: result.NewID(kind, v.Name), Status: status, Code: v.Name, Value: value, Unit: v.Unit, Time: at, By: "O^Neil"})
				}
			case result.Score:
				r.Total = clinical.Number(7)
			case result.Forecast:
				r.Forecast = &result.Assessment{Model: "m", Severity: 4, Chances: []result.Chance{{Code: result.Graded, Label: "Soon, or later", Chance: 0.3141, Within: time.Hour}}}
			case result.Alert:
				r.Alert = &result.Flag{Priority: "high", State: "resolved", Ended: at.Add(time.Hour)}
			}
			all = append(all, r)
		}
	}
	return all
}

func TestWhatWeWriteAgreesWithTheStandards(t *testing.T) {
	node := testenv.Program(t, "node")
	for _, name := range []string{"@medplum/core", "@medplum/definitions", "hl7-dictionary"} {
		testenv.NodePackage(t, name)
	}
	t.Parallel()
	var written struct {
		HL7  []string          `json:"hl7"`
		FHIR []json.RawMessage `json:"fhir"`
	}
	naming := result.Naming{Catalogue: clinical.Standard(), Zone: time.FixedZone("", 3600), Prefix: "h-", VisitAuthority: "1.2.3"}
	for _, r := range everyResult() {
		written.HL7 = append(written.HL7, string(hl7.ORU(&r, naming, hl7.Header{ReceivingApplication: "EPR"})))
		resources := fhir.Resources(&r, naming, fhir.SubjectOf(&r, naming))
		if r.Status != result.Final {
			resources = resources[:1]
		}
		for _, resource := range resources {
			written.FHIR = append(written.FHIR, resource.JSON)
		}
	}
	for _, exchange := range fhirExchanges {
		written.FHIR = append(written.FHIR, exchange.reply(t).Body)
	}
	// The last of each is wrong, to show that the oracle can tell.
	written.HL7 = append(written.HL7, strings.Replace(written.HL7[1], "|||||F|", "|||||Z|", 1))
	written.FHIR = append(written.FHIR, fhir.Capabilities(), fhir.Failure(503, "busy"), []byte(`{"resourceType":"Flag","status":"final","code":{"text":"a"}}`))

	input, err := json.Marshal(written)
	must(t, err)
	command := exec.CommandContext(t.Context(), node, "testdata/oracle.js", filepath.Dir(testenv.NodePackage(t, "simple-hl7")))
	command.Stdin, command.Stderr = bytes.NewReader(input), t.Output()
	output, err := command.Output()
	must(t, err)
	var verdict struct {
		Faults []string
		Fields []map[string][]string
	}
	must(t, json.Unmarshal(output, &verdict))
	if want := []string{"OBX-11 Z is not in table 85", "Flag: Missing required property (Flag.subject)", "Flag.status cannot be final"}; !slices.Equal(verdict.Faults, want) {
		t.Errorf("faults: %q", verdict.Faults)
	}
	for field, want := range map[string]string{
		"PID-3": `7\T\8^^^MRN`, "PV1-3": `4\F\east^^2`, "PV1-19": "V1^^^&1.2.3&ISO", "OBX-5": "7", "OBX-14": "20200201090000+0100", "MSH-18": "UNICODE UTF-8",
		"NTE-3": `SpO2 é \F\ a\S\b \R\ c \E\ d \T\ e PID\F\x`,
	} {
		if got := verdict.Fields[1][field]; !slices.Equal(got, []string{want}) {
			t.Errorf("%s is %q, want %q", field, got, want)
		}
	}
}

func TestPatientsAreNamedAsTheyCame(t *testing.T) {
	for _, c := range []struct {
		patient   string
		naming    result.Naming
		pid, refs string
	}{
		{"7", result.Naming{}, "7", `{"reference":"Patient/7","type":"Patient"} {"reference":"Encounter/V","type":"Encounter"}`},
		{"7", result.Naming{Authority: "urn:mrn"}, "7^^^&urn:mrn&URI", `"system":"urn:mrn","value":"7"}} {"reference":"Encounter/V"`},
		{"7@B", result.Naming{Authority: "A"}, "7^^^B", `"value":"7","assigner":{"display":"B"}}} {"type":"Encounter","identifier":{"value":"V"}}`},
		{"7@1.2", result.Naming{}, "7^^^&1.2&ISO", `"system":"urn:oid:1.2"`},
		{"7", result.Naming{Authorities: map[string]string{"": "urn:oid:1.2"}}, "7^^^&1.2&ISO", `{"type":"Patient","identifier":{"system":"urn:oid:1.2","value":"7"}} {"type"`},
	} {
		c.naming.Zone = time.UTC
		r := &result.Result{Patient: c.patient, Visit: "V"}
		about := fhir.SubjectOf(r, c.naming)
		patient, _ := json.Marshal(about.Patient)
		encounter, _ := json.Marshal(about.Encounter)
		if message, refs := string(hl7.ORU(r, c.naming, hl7.Header{})), fmt.Sprintf("%s %s", patient, encounter); !strings.Contains(message, "PID|1||"+c.pid+"|") || !strings.Contains(refs, c.refs) {
			t.Errorf("%s: %q and %s", c.patient, message, refs)
		}
	}
}

func TestAReadingComesBackToItsOwnPatient(t *testing.T) {
	r := everyResult()[slices.Index(result.Kinds, result.Observations)]
	r.Readings = []result.Reading{{ID: r.ID, Status: result.Final, Code: "heart_rate", Value: clinical.Number(80), Unit: "/min", Time: r.Time}}
	naming := result.Naming{Catalogue: clinical.Standard(), Zone: time.UTC, Authority: "A"}
	for _, patient := range []string{"7", "7@B"} {
		r.Patient = patient
		var batch ingest.Batch
		must(t, readerFor(t, "authority: A").ReadBytes(fhir.Resources(&r, naming, fhir.SubjectOf(&r, naming))[0].JSON, "", ingest.FHIR, &batch))
		if len(batch.Events) != 1 || batch.Events[0].Patient != patient {
			t.Errorf("%s came back as %+v", patient, batch)
		}
	}
}

type fhirExchange struct {
	line, body string
	status     int
	events     int
	pieces     []string // of the reply, in order
}

func pulse(id, value string) string {
	return `{"resourceType":"Observation",` + id + `"status":"final","code":{"text":"heart_rate"},"subject":{"reference":"Patient/p"},` + "\n" +
		`"effectiveDateTime":"2020-02-01T08:00:00Z","valueQuantity":{"value":` + value + `}}`
}

func entries(kind string, more ...string) string {
	all := append([]string{
		`{"request":{"method":"PUT"},"resource":` + pulse(`"id":"a",`, "70") + `}`,
		`{"fullUrl":"urn:uuid:b","request":{"method":"POST"},"resource":` + pulse("", "7000") + `}`,
		`{"request":{"method":"POST"},"resource":{"resourceType":"Patient","id":"p"}}`,
	}, more...)
	return `{"entry":[` + strings.Join(all, ",") + `],"resourceType":"Bundle","type":"` + kind + `"}`
}

const noPatient, deletion = `{"resource":{"resourceType":"Observation","valueString":"1"}}`, `{"request":{"method":"DELETE","url":"Observation/a"}}`

var fhirExchanges = []fhirExchange{
	{"POST", "", 200, 0, []string{"OperationOutcome"}},
	{"POST", "{", 400, 0, []string{"OperationOutcome"}},
	{"POST", `{"resourceType":"Bundle","type":"transaction"}`, 200, 0, []string{"transaction-response"}},
	{"POST", entries("transaction"), 200, 1, []string{`Observation/a","status":"200 OK`, "Observation/b", "warning", "entry[1]", "201", `Patient/p","status":"201`, "transaction-response"}},
	{"POST", entries("transaction", noPatient), 400, 1, []string{`"error"`, "entry[3]", "were kept", "OperationOutcome"}},
	{"POST", entries("batch", deletion, noPatient), 200, 1, []string{"200 OK", "201", "201", "entered-in-error", "405", "entry[4]", "400", "batch-response"}},
	{"POST", entries("history"), 200, 1, []string{"warning", "OperationOutcome"}},
	{"PUT a", pulse(`"id":"a",`, "70"), 200, 1, []string{`"id":"a"`}},
	{"PUT a", pulse(`"id":"a",`, `"many"`), 400, 0, []string{"many", "OperationOutcome"}},
	{"PUT ", pulse("", "70"), 201, 1, []string{"OperationOutcome"}},
	{"DELETE a", "", 405, 0, []string{"entered-in-error"}},
}

func (e fhirExchange) reply(t *testing.T) fhir.Reply {
	posted, err := fhir.Post([]byte(e.body))
	if method, id, _ := strings.Cut(e.line, " "); method == "PUT" {
		posted, err = fhir.Put("Observation", id, []byte(e.body))
	} else if method == "DELETE" {
		posted = fhir.Delete("Observation", id)
	}
	must(t, err)
	var batch ingest.Batch
	_ = new(ingest.Reader).ReadBytes(posted.Input, "", ingest.FHIR, &batch) // a ping is empty
	if len(batch.Events) != e.events {
		t.Errorf("%s %s: %d events", e.line, e.body, len(batch.Events))
	}
	return posted.Reply(batch.Rejections)
}

func TestFHIRReplies(t *testing.T) {
	for _, e := range fhirExchanges {
		reply := e.reply(t)
		rest, found := string(reply.Body), reply.Status == e.status && (reply.Location != "") == (e.status == 201)
		for i := 0; i < len(e.pieces) && found; i++ {
			_, rest, found = strings.Cut(rest, e.pieces[i])
		}
		if !found {
			t.Errorf("%s %s: %d %s", e.line, e.body, reply.Status, reply.Body)
		}
	}
}

func FuzzReplies(f *testing.F) {
	f.Add([]byte("MSH|^~\\&|\rMSA|AE|1\rERR|||204"))
	for _, e := range fhirExchanges {
		f.Add([]byte(e.body))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = hl7.ReadAck(data)
		bundle, _ := fhir.Post(data)
		single, _ := fhir.Put("Observation", "", data)
		for _, posted := range []*fhir.Posted{bundle, single} {
			if posted != nil && !json.Valid(posted.Reply([]clinical.Rejection{{Line: 2, Reason: string(data)}}).Body) {
				t.Error("the reply is not JSON")
			}
		}
	})
}
