package ingest_test

import (
	"testing"
	"unicode/utf8"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest"
)

// fuzz holds a reader to its promise: whatever comes in, each event passes
// Check as it stands, and each rejection has a line and a reason and can be replayed.
func fuzz(f *testing.F, format ingest.Format, seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		reader := ingest.Reader{Mapping: ingest.Mapping{Zone: "UTC"}}
		var got ingest.Batch
		_ = reader.ReadBytes(data, "in", format, &got)
		for _, e := range got.Events {
			checked := e
			if err := clinical.Standard().Check(&checked); err != nil || checked != e {
				t.Fatalf("%+v checks as %+v, %v", e, checked, err)
			}
		}
		for _, r := range got.Rejections {
			if r.Line < 1 || r.Reason == "" || !utf8.ValidString(r.Reason+r.Raw) {
				t.Fatalf("rejection %+v", r)
			}
			_ = reader.Replay(r, new(ingest.Batch))
		}
	})
}

func FuzzTable(f *testing.F) {
	fuzz(f, ingest.Table, rows("hr,80,", `bp,"120/80",`), "Title\nmrn;date;time;dob;temp (F);admitted\n;;;;F\np;13.2.2020;8:00;1950-01-01;98,6;43861.5\n",
		"mrn,starttime,stoptime,drug\np,2020-02-12,2020-02-13 12:00,insulin\n")
}

func FuzzJSONLines(f *testing.F) {
	fuzz(f, ingest.JSONLines, object(`"code":"hr","value":"<80","id":"\u00e9"`), "[\n"+object(`"status":"retracted"`)+"]")
}

func FuzzHL7(f *testing.F) {
	fuzz(f, ingest.HL7, adt("A01", "0800", "0700", "A^1^B")+adt("A13", "0900", "", ""), message("ADT^A40", "0800", "PID|||1^^^A&b^MR~2", `MRG|\X41\`),
		oru("0900", "OBX|1|SN|BP||^1^/^2|mm^Hg|||||C", "OBX|2|CE|avpu||A"), message("RDE^O11", "0900", "PID|||p", "ORC|DC", "RXE||insulin", "TQ1|||||||20200101"),
		message("RAS^O17", "0900", "PID|||p", "RXA|||202002010900||insulin|4"))
}

func FuzzFHIR(f *testing.F) {
	fuzz(f, ingest.FHIR, observation(panel(amount(1), amount(90))), `{"resourceType":"Patient","id":"p","birthDate":"1950-01","name":[{"text":"a"}]}`,
		bundle(`{"fullUrl":"urn:uuid:1","resource":`+resource("Encounter", "e", `"status":"finished","period":{"start":@0800},"location":[`+stop("A", "0900")+`]`)+`}`),
		resource("MedicationRequest", "m", `"authoredOn":@0900,"medicationReference":{"reference":"#a"},"contained":[{"id":"a","code":{"text":"insulin"}}]`))
}
