package ingest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest"
)

func TestHL7ChangesOfVisit(t *testing.T) {
	admit := message("ADT^A01", "0800", segment("PID", map[int]string{3: "p", 18: "acc"}), visit("A", "v"))
	result := message("ORU^R01", "0830", "PID|||p", visit("A", "v"), "OBX|1|NM|k||7")
	for name, s := range map[string]story{
		"A21":               {[]string{adt("A21", "0900", "", "A")}, []string{"p v 08:00=A potassium=7 on_leave=yes"}},
		"A22":               {[]string{adt("A21", "0900", "", "A"), adt("A22", "1000", "", "A")}, []string{"p v 08:00=A potassium=7 on_leave=yes on_leave=no"}},
		"A23":               {[]string{adt("A23", "0900", "", "A")}, nil},
		"A23 of another":    {[]string{message("ADT^A23", "0900", "PID|||p", visit("", "old"))}, []string{"p v 08:00=A potassium=7"}},
		"A42":               {[]string{message("ADT^A42", "0900", "PID|||p", "MRG|||||v", visit("A", "w"))}, []string{"p w 08:00=A potassium=7"}},
		"A43":               {[]string{message("ADT^A43", "0900", "PID|||q", "MRG|p")}, []string{"q v 08:00=A potassium=7"}},
		"A44":               {[]string{message("ADT^A44", "0900", "PID|||q", "MRG|p||acc")}, []string{"q v 08:00=A potassium=7"}},
		"A45":               {[]string{message("ADT^A45", "0900", "PID|||q", "MRG|p||||v", visit("A", "v"))}, []string{"q v 08:00=A potassium=7"}},
		"A46":               {[]string{message("ADT^A46", "0900", "PID||q", "MRG||||p")}, []string{"q v 08:00=A potassium=7"}},
		"A50":               {[]string{message("ADT^A50", "0900", "PID|||p", "MRG|p||||v", visit("A", "w"))}, []string{"p w 08:00=A potassium=7"}},
		"a clinic's A03":    {[]string{message("ADT^A03", "0900", "PID|||p", "PV1||O|XRAY")}, []string{"p v 08:00=A potassium=7"}},
		"a recurring visit": {[]string{message("ADT^A01", "0900", "PID|||p", segment("PV1", map[int]string{2: "R", 19: "w"}))}, []string{"p v 08:00=A potassium=7"}},
	} {
		t.Run(name, func(t *testing.T) {
			var got ingest.Batch
			kept := memoryStore{}
			for _, text := range append([]string{admit, result}, s.messages...) {
				var restarted ingest.Reader
				restarted.KeepOn(kept)
				must(t, restarted.ReadBytes([]byte(text), "in", ingest.HL7, &got))
			}
			if len(got.Rejections) > 0 {
				t.Errorf("rejected %v", got.Rejections)
			}
			expect(t, charts(got.Events, "potassium", "on_leave"), s.want...)
		})
	}
}

func TestHL7CharacterSets(t *testing.T) {
	for part, want := range map[int]string{1: "æ", 2: "ć", 3: "ĉ", 4: "æ", 5: "ц", 6: "ن", 7: "ζ", 8: "ז", 9: "æ", 15: "æ"} {
		var got ingest.Batch
		text := fmt.Sprintf("MSH|^~\\&|||||202002010900+0000||ADT^A08|1|P|2.5||||||8859/%d\rPID|||p||\xe6", part)
		must(t, new(ingest.Reader).ReadBytes([]byte(text), "in", ingest.HL7, &got))
		if len(got.Events) != 1 || got.Events[0].Name != want {
			t.Errorf("8859/%d: got %+v, want %s", part, got, want)
		}
	}
}

func TestFHIRPatientsLeaveIntensiveCare(t *testing.T) {
	at := func(ward, members string) string { return `{"location":{"display":"` + ward + `"},` + members + `}` }
	stay := func(stops ...string) string {
		return resource("Encounter", "e", `"status":"in-progress","period":{"start":@0800},"location":[`+strings.Join(stops, ",")+`]`)
	}
	part := func(id, from, to string) string {
		return resource("Encounter", id, `"status":"finished","partOf":{"reference":"Encounter/e"},"period":{"start":@`+from+`,"end":@`+to+`},"location":[`+stop("ICU", from)+`]`)
	}
	const active, completed = `"status":"active"`, `"status":"completed"`
	tell(t, nil, map[string]story{
		"completed, undated": {[]string{stay(at("W", active), at("ICU", completed))}, []string{"p e 08:00=W"}},
		"listed first":       {[]string{stay(at("ICU", completed), at("W", active))}, []string{"p e 08:00=W"}},
		"with only an end":   {[]string{stay(at("W", active), at("ICU", `"period":{"end":@1000}`))}, []string{"p e 08:00=ICU 10:00=W"}},
		"and back":           {[]string{stay(stop("W", "0800"), at("ICU", `"period":{"start":@0900,"end":@1000}`))}, []string{"p e 08:00=W 09:00=ICU 10:00=W"}},
		"with only a start":  {[]string{stay(at("W", active), at("ICU", completed+`,"period":{"start":@0900}`))}, []string{"p e 08:00=W 09:00=ICU 09:00=W"}},
		"on to another":      {[]string{stay(at("ICU", `"period":{"start":@0800,"end":@1000}`), stop("W", "1005"))}, []string{"p e 08:00=ICU 10:05=W"}},
		"a finished part":    {[]string{stay(stop("W", "0800")), part("a", "0900", "1000")}, []string{"p e 08:00=W 09:00=ICU 10:00=W"}},
		"already moved on":   {[]string{stay(stop("W", "0800"), stop("X", "0955")), part("a", "0900", "1000")}, []string{"p e 08:00=W 09:00=ICU 09:55=X"}},
		"two parts in a row": {[]string{stay(stop("W", "0800")), part("a", "0900", "1000"), part("b", "1000", "1100")}, []string{"p e 08:00=W 09:00=ICU 10:00=ICU 11:00=W"}},
	})

	var got ingest.Batch
	var cohort clinical.Cohort
	must(t, new(ingest.Reader).ReadBytes([]byte(stay(at("ICU", completed))), "in", ingest.FHIR, &got))
	for _, e := range got.Events {
		cohort.Add(e)
	}
	if moves := cohort.Charts()[0].Moves(); moves[len(moves)-1].Level != clinical.WardLevel {
		t.Errorf("with no other place known, the patient is still in intensive care: %v", moves)
	}
}

func TestFHIRPeopleOutlastARestart(t *testing.T) {
	const person = `{"resourceType":"Patient","id":"p","identifier":[{"system":"urn:mrn","value":"7"}],"name":[{"family":"Doe"}],"gender":"female","birthDate":"2016-01-01"}`
	admission := resource("Encounter", "e", `"period":{"start":@0900}`)
	described := []string{nine + "admit", nine + "identity", nine + "age 4", nine + "sex female"}
	for name, s := range map[string]story{
		"the Patient first":   {[]string{person, admission}, described},
		"the Encounter first": {[]string{admission, person}, described},
		"by identifier":       {[]string{person, strings.Replace(admission, "Patient/p", "Patient?identifier=urn%3Amrn%7C7", 1)}, described},
		"leave": {[]string{person, resource("Encounter", "e", `"status":"onleave","period":{"start":@0900}`), admission},
			strings.Split(strings.Join(described, "|")+"|"+nine+"on_leave yes|"+strings.Join(described, "|")+"|"+nine+"on_leave no", "|")},
	} {
		t.Run(name, func(t *testing.T) {
			var got log
			kept := memoryStore{}
			start := func() *ingest.Reader {
				reader := new(ingest.Reader)
				reader.KeepOn(kept)
				return reader
			}
			for _, text := range s.messages {
				must(t, start().ReadBytes([]byte(text), "in", ingest.FHIR, &got))
			}
			expect(t, got.lines, s.want...)
			must(t, start().Forget(t.Context(), "p"))
			if len(kept) > 0 {
				t.Errorf("erasing the patient left %s", kept)
			}
		})
	}
}
