package ingest_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wardcast/wardcast/ingest"
)

const nine = "02-01T09:00 p "

// onSpecimen holds patient p's result from 09:00, of an order and a specimen.
func onSpecimen(order, specimen, result string) string {
	return message("ORU^R01", "0905", "PID|||p", "OBR|1||7|^"+order+"|||202002010900", "OBX|1|NM|"+result, "SPM|1|||"+specimen)
}

// labRows is a long table of patient p's results from 09:00.
func labRows(columns string, rows ...string) string {
	const start = "p,2020-02-01T09:00:00Z,"
	return "mrn,time," + columns + "\n" + start + strings.Join(rows, "\n"+start) + "\n"
}

func TestAResultIsWhatItsSenderMeant(t *testing.T) {
	aside := []string{"unmapped …"}
	codings := func(list, rest string) string { return observation(`"code":{"coding":[` + list + `]},` + rest) }
	const glucose = `"valueQuantity":{"value":25,"unit":"mg/dL"}`
	run(t, map[string]example{
		"urine pH":                        {"", onSpecimen("", "", "2756-5^pH of Urine^LN^PH^pH^L||6.5"), aside},
		"a standard code, unlabelled":     {"", onSpecimen("", "", "PH^^L^2756-5^^LN||6.5"), aside},
		"a standard code comes first":     {"", onSpecimen("", "", "NA^^L^2823-3^^LN||7.1"), []string{nine + "potassium 7.1"}},
		"an unlisted code of blood":       {"", onSpecimen("", "", "12813-2^Potassium in Serum, 2nd specimen^LN^K^^L||7.1"), []string{nine + "potassium 7.1"}},
		"spinal glucose":                  {"", onSpecimen("", "CSF", "GLUCOSE||25|mg/dL"), aside},
		"under a mapped code":             {"codes: {GLU: glucose}", onSpecimen("", "CSF", "GLU||25|mg/dL"), aside},
		"under a mapped label":            {"codes: {Glucose: glucose}", onSpecimen("", "", "2342-4^Glucose in Cerebral spinal fluid^LN^1^Glucose||25|mg/dL"), aside},
		"kept, it is still not blood":     {"other_codes: keep", onSpecimen("", "CSF", "GLUCOSE||25|mg/dL"), aside},
		"as a site's own variable":        {"{variables: [{name: csf_sugar}], codes: {GLU: csf_sugar}}", onSpecimen("", "CSF", "GLU||25"), []string{nine + "csf_sugar 25"}},
		"by its order":                    {"", onSpecimen("Urine electrolytes", "", "K||12"), aside},
		"an order of both":                {"", onSpecimen("Urine and serum electrolytes", "", "K||7.1") + onSpecimen("Urine electrolytes", "SER", "K||7.1"), []string{nine + "potassium 7.1", nine + "potassium 7.1"}},
		"ionised calcium":                 {"", onSpecimen("", "", "CA^Calcium ionised^L||1.15|mmol/L"), []string{nine + "ionised_calcium 1.15"}},
		"by its standard code":            {"", onSpecimen("", "", "1994-3^^LN||2.004|mg/dL"), []string{nine + "ionised_calcium 0.5"}},
		"venous pH":                       {"", onSpecimen("", "BLDV", "PH||6.9") + onSpecimen("Venous gas", "BLD", "11558-4^^LN||6.9") + onSpecimen("", "", "2746-6^^LN||6.9"), slices.Repeat([]string{nine + "venous_ph 6.9"}, 3)},
		"venous pH, mapped":               {"codes: {G1: ph}", onSpecimen("", "122555007", "G1||6.9"), []string{nine + "venous_ph 6.9"}},
		"arterial pH in an order of both": {"", onSpecimen("Arterial and venous gas", "BLDA", "PH||6.9"), []string{nine + "ph 6.9"}},
		"the cord's venous pH":            {"", onSpecimen("", "", "PH^Cord venous pH||7.1"), aside},
		"narrower headers":                {"", labRows(`pH (venous),"Calcium (ionised, mmol/L)"`, "6.9,0.6"), []string{nine + "venous_ph 6.9", nine + "ionised_calcium 0.6"}},
		"a row's specimen":                {"", labRows("pH,specimen", "6.9,Venous", "7.1,Arterial"), []string{nine + "venous_ph 6.9", nine + "ph 7.1"}},
		"venous saturation":               {"", onSpecimen("", "BLDV", "O2SAT||60|%") + onSpecimen("Venous blood gas", "", "O2SAT||60|%"), []string{"unmapped …", "unmapped …"}},
		"pO2 of blood that is venous":     {"", onSpecimen("", "BLDV", "11556-8^^LN||35|mmHg"), aside},
		"venous potassium":                {"", onSpecimen("", "BLDV", "K||7.1"), []string{nine + "potassium 7.1"}},
		"a specimen's temperature":        {"", onSpecimen("", "BLD", "TEMP||20|Cel") + onSpecimen("", "", "TEMP^Specimen temperature||20|Cel"), []string{"unmapped …", "unmapped …"}},
		"a fetus's pulse":                 {"", onSpecimen("", "", "HR^Fetal heart rate||150"), aside},

		"FHIR: a standard code": {"", codings(`{"code":"ph"},{"system":"http://loinc.org","code":"2756-5"}`, amount(6.5)), aside},
		"FHIR: a label":         {"", codings(`{"code":"ca","display":"Ionized calcium"}`, `"valueQuantity":{"value":1.1,"unit":"mmol/L"}`), []string{nine + "ionised_calcium 1.1"}},
		"FHIR: a specimen": {"", `{"resourceType":"Specimen","id":"s","type":{"coding":[{"code":"258450006"}]}}` + "\n" +
			codings(`{"code":"glucose"}`, `"specimen":{"reference":"Specimen/s"},`+glucose), aside},
		"FHIR: a focus": {"", observation(coded("8867-4", `"focus":[{"display":"Fetus"}],`+amount(150))), aside},
		"FHIR: SNOMED": {"", codings(`{"system":"http://snomed.info/sct","code":"1104441000000107"}`, `"valueCodeableConcept":{"coding":[{"code":"422768004"}]}`) +
			observation(coded("82810-3", `"valueCodeableConcept":{"coding":[{"code":"LA15173-0"}]}`)), []string{nine + "consciousness U", nine + "pregnant yes"}},

		"a table's specimen":  {"", labRows("test,result,specimen", "pH,6.5,Urine", "pH,7.1,Blood"), []string{"unmapped 2: …", nine + "ph 7.1"}},
		"a table's LOINC":     {"", labRows("code,loinc,result", "PH,2756-5,6.5", "17,2823-3,7.1"), []string{"unmapped 2: …", nine + "potassium 7.1"}},
		"a table's label":     {"", labRows("code,test name,result,unit", "CA,Calcium ionised,1.1,mmol/L"), []string{nine + "ionised_calcium 1.1"}},
		"a header":            {"", labRows("pH (urine),K", "6.5,7.1"), []string{"unmapped 2: …", nine + "potassium 7.1"}},
		"an event's specimen": {"", object(`"code":"ph","value":6.5,"specimen":"urine"`), aside},
	})
}

func TestValuesAsLaboratoriesWriteThem(t *testing.T) {
	const at = "02-01T08:00 p "
	run(t, map[string]example{
		"bounds in words": {"", rows("k,GREATER THAN 10,", "k,less than 1.5,mmol/L", "k,> 9 mmol/L,", "k,=>8,"),
			[]string{at + "potassium >10", at + "potassium <1.5", at + "potassium >9", at + "potassium >=8"}},
		"a meter":                   {"", rows("glucose,LO,mmol/L", "glucose,Hi,", "k,HI,"), []string{at + "glucose <20", at + "glucose >600", "unreadable 4: …"}},
		"a flag":                    {"", rows("k,7.1 HH,", "k,7.1*,", "k,2.1 (L),", "oxygen_flow,2L,"), []string{at + "potassium 7.1", at + "potassium 7.1", at + "potassium 2.1", at + "oxygen_flow 2"}},
		"cell counts":               {"", rows("plt,8000,/mm3", "plt,8,G/L", "plt,8,"), []string{at + "platelets 8", at + "platelets 8", "unreadable 4: platelets needs a unit…"}},
		"a rare unit is not needed": {"", rows("sbp,80,", "sbp,10,kPa"), []string{at + "systolic_bp 80", at + "systolic_bp 75"}},
		"an outcome":                {"", header + "2020-02-01T08:00:00Z,p,s,outcome,Sepsis", []string{at + "sepsis"}},

		"HL7 with decimal commas":             {`decimal: ","`, oru("0905", "OBX|1|NM|ph||7,125", "OBX|2|SN|k||>^7,1"), []string{nine + "ph 7.125", nine + "potassium >7.1"}},
		"HL7 without the setting":             {"", oru("0905", "OBX|1|NM|k||7,1", "OBX|2|NM|ph||7,125", "OBX|3|NM|ph||7.125"), []string{nine + "potassium 7.1", "unreadable 5: …set decimal", nine + "ph 7.125"}},
		"HL7 off the scale":                   {"", oru("0905", "OBX|1|NM|k||10|||>"), []string{nine + "potassium >10"}},
		"an HL7 range":                        {"", oru("0905", "OBX|1|SN|k||^5.5^-^7", "OBX|2|NR|k||2^4"), []string{nine + "potassium 7", nine + "potassium 2"}},
		"a share under a count's name":        {"", oru("0905", "OBX|1|NM|neutrophils||60|%"), []string{nine + "neutrophils_pct 60"}},
		"a misspelt resource":                 {"", resource("observation", "o", amount(7)), []string{"unreadable 1: resourceType is…"}},
		"a text that starts with a delimiter": {"", oru("0905", "OBX|1|ST|k||&gt;9"), []string{nine + "potassium >9"}},
		"two texts":                           {"", oru("0905", "OBX|1|ST|k||4.1~7.1"), []string{"unreadable 4: …"}},
		"a FHIR range": {"", observation(coded("2823-3", `"valueRange":{"low":{"value":10,"unit":"mmol/L"}}`)) + observation(coded("2345-7", `"valueRange":{"high":{"value":1.11,"code":"mmol/L"}}`)),
			[]string{nine + "potassium >=10", nine + "glucose <=20"}},
		"a FHIR text": {`decimal: ","`, observation(coded("2823-3", `"valueString":"greater than 9,5"`)) + observation(coded("2744-1", amount(7.125))), []string{nine + "potassium >9.5", nine + "ph 7.125"}},
	})
}

func TestTestDataIsSetAside(t *testing.T) {
	aside := []string{"unmapped …test_data"}
	training := strings.Replace(adt("A03", "0900", "", ""), "|P|", "|T|", 1)
	run(t, map[string]example{
		"training":       {"", training, aside},
		"debugging":      {"", strings.Replace(oru("0905", "OBX|1|NM|k||7"), "|P|", "|D^T|", 1), aside},
		"unless wanted":  {"test_data: true", training, []string{nine + "discharge alive"}},
		"a demo":         {"", oru("0905", "OBX|1|NM|hr||200|||H~DEMO"), aside},
		"invalid":        {"", oru("0905", "OBX|1|NM|hr||200|||INV"), []string{"implausible 4: …invalid"}},
		"questionable":   {"", oru("0905", "OBX|1|NM|hr||200|||QUES"), []string{nine + "heart_rate 200"}},
		"FHIR":           {"", observation(`"meta":{"security":[{"code":"HTEST"}]},` + coded("8867-4", amount(200))), aside},
		"FHIR, invalid":  {"", observation(`"meta":{"security":[{"code":"UNRELIABLE"}]},` + coded("8867-4", amount(200))), []string{"implausible 1: …"}},
		"an event":       {"", object(`"code":"hr","value":200,"status":"demo"`), aside},
		"a row, invalid": {"", labRows("test,result,result status", "hr,200,Invalid", "hr,80,Verified"), []string{"implausible 2: …", nine + "heart_rate 80"}},
	})
}

func TestIDsFromASpreadsheet(t *testing.T) {
	for _, id := range []string{"1,001", "1.001", "1 001", "1\u00a0001", "1'001", "１００１", "1001.0", "1,001.00", "1.001E+3", "1,001e+03"} {
		for name, input := range map[string]string{
			"events": fmt.Sprintf(header+"2020-02-01T09:00:00Z,\"%s\",\"%[1]s\",admit\n", id),
			"JSON":   fmt.Sprintf(`{"time":"2020-02-01T09:00:00Z","patient":"%s","stay":"%[1]s","kind":"admit"}`, id),
			"export": fmt.Sprintf("mrn;visit;admitted\n%s;%[1]s;2020-02-01T09:00:00Z\n", id),
			"HL7":    message("ADT^A01", "0900", "PID|||"+id, visit("A", id)),
			"FHIR":   fmt.Sprintf(`{"resourceType":"Encounter","id":"%s","subject":{"reference":"Patient/%[1]s"},"period":{"start":"2020-02-01T09:00:00Z"}}`, id),
		} {
			var got ingest.Batch
			must(t, new(ingest.Reader).ReadBytes([]byte(input), "in", ingest.Detect, &got))
			if len(got.Events) != 1 || got.Events[0].Patient != "1001" || got.Events[0].Stay != "1001" {
				t.Errorf("%q in %s: got %+v", id, name, got)
			}
		}
	}
	merge := func(id string) string { return header + `2020-02-01T09:00:00Z,p,,merge,,"` + id + `"` }
	run(t, map[string]example{
		"a survivor":   {"", merge("12,34,567"), []string{nine + "merge 1234567"}},
		"rounded":      {"", merge("1.23457E+11"), []string{"unreadable 2: …rounded by a spreadsheet"}},
		"other ids":    {"", merge("943 476 5919") + "\n" + strings.TrimPrefix(merge("007.001"), header), []string{nine + "merge 943 476 5919", nine + "merge 007.001"}},
		"as written":   {"exact_ids: true", merge("1.001"), []string{nine + "merge 1.001"}},
		"an authority": {"", identified("1,001^^^H"), []string{"02-01T09:00 1001@H …"}},
	})
}

func TestNoResultIsLostOrKeptWrongly(t *testing.T) {
	admit := adt("A01", "0800", "", "A")
	first := oru("0910", "OBX|1|NM|k||7", "OBX|2|NM|hr||80")
	cancelled := []string{"p v 08:00=A heart_rate=80"}
	both := []string{"p v 08:00=A potassium=4 potassium=7"}
	potassium := func(id, members string, value int) string {
		return resource("Observation", id, `"effectiveDateTime":@0900,`+members+coded("2823-3", amount(value)))
	}
	inReport := func(time string, value int) string {
		return resource("DiagnosticReport", "", `"effectiveDateTime":@`+time+`,"contained":[{"resourceType":"Observation","id":"1",`+coded("2823-3", amount(value))+`}]`)
	}
	tell(t, []string{"potassium", "heart_rate"}, map[string]story{
		"two under one code":      {[]string{admit, oru("0910", "OBX|1|NM|k||7", "OBX|2|NM|k||4")}, both},
		"the second is mended":    {[]string{admit, oru("0910", "OBX|1|NM|k||7", "OBX|2|NM|k||5"), oru("0920", "OBX|1|NM|k||7", "OBX|2|NM|k||4||||||C")}, both},
		"two pulses":              {[]string{admit, oru("0910", "OBX|1|NM|hr||30", "OBX|2|NM|hr||80")}, []string{"p v 08:00=A heart_rate=30 heart_rate=80"}},
		"two components":          {[]string{admit, observation(coded("1-8", `"component":[{`+coded("2823-3", amount(7))+`},{`+coded("2823-3", amount(4))+`}]`))}, both},
		"two reports without ids": {[]string{admit, inReport("0900", 4), inReport("1000", 7)}, both},
		"one identifier for a specimen": {[]string{admit, resource("Observation", "", `"identifier":[{"value":"S"}],"effectiveDateTime":@0900,"code":{"text":"k"},`+amount(7)),
			resource("Observation", "", `"identifier":[{"value":"S"}],"effectiveDateTime":@0900,"code":{"text":"hr"},`+amount(80))}, []string{"p v 08:00=A potassium=7 heart_rate=80"}},

		"X":                       {[]string{admit, first, oru("0920", "OBX|1|NM|k||||||||X")}, cancelled},
		"OBR-25":                  {[]string{admit, first, message("ORU^R01", "0920", "PID|||p", segment("OBR", map[int]string{3: "7", 25: "X"}))}, cancelled},
		"ORC-1":                   {[]string{admit, first, message("ORM^O01", "0920", "PID|||p", "ORC|OC||7")}, cancelled},
		"another order":           {[]string{admit, first, message("ORM^O01", "0920", "PID|||p", "ORC|CA||8", "OBR|1||8", "OBR|2||7")}, []string{"p v 08:00=A potassium=7 heart_rate=80"}},
		"reported after all":      {[]string{admit, first, message("ORM^O01", "0905", "PID|||p", "ORC|CA||7")}, []string{"p v 08:00=A potassium=7 heart_rate=80"}},
		"a cancelled FHIR report": {[]string{admit, potassium("o", "", 7), resource("DiagnosticReport", "r", `"status":"cancelled","result":[{"reference":"Observation/o"}]`)}, []string{"p v 08:00=A"}},
	})

	var got ingest.Batch
	revoked := potassium("o", `"basedOn":[{"reference":"ServiceRequest/r"}],`, 7) + resource("ServiceRequest", "r", `"status":"revoked"`)
	for _, input := range []string{admit, revoked} {
		must(t, new(ingest.Reader).ReadBytes([]byte(input), "in", ingest.Detect, &got))
	}
	expect(t, charts(got.Events, "potassium"), "p v 08:00=A")
}

func TestACancelledPanelSparesTheRestOfItsOrder(t *testing.T) {
	admit := adt("A01", "0800", "", "A")
	order := func(panel, status string) string {
		return segment("OBR", map[int]string{3: "7", 4: panel, 7: "202002010900", 25: status})
	}
	cancel := func(panel string) string { return message("ORU^R01", "0920", "PID|||p", order(panel, "X")) }
	results := message("ORU^R01", "0910", "PID|||p", order("UE", "F"), "OBX|1|NM|k||7", order("COAG", "F"), "OBX|1|NM|inr||9")
	tell(t, []string{"potassium", "inr"}, map[string]story{
		"another panel":  {[]string{admit, results, cancel("FBC")}, []string{"p v 08:00=A potassium=7 inr=9"}},
		"one of two":     {[]string{admit, results, cancel("COAG")}, []string{"p v 08:00=A potassium=7"}},
		"each in turn":   {[]string{admit, results, cancel("COAG"), cancel("UE")}, []string{"p v 08:00=A"}},
		"a single test":  {[]string{admit, results, cancel("k")}, []string{"p v 08:00=A inr=9"}},
		"no panel":       {[]string{admit, results, cancel("")}, []string{"p v 08:00=A"}},
		"in one message": {[]string{admit, message("ORU^R01", "0910", "PID|||p", order("FBC", "X"), order("UE", "F"), "OBX|1|NM|k||7")}, []string{"p v 08:00=A potassium=7"}},
	})
}

func TestAResultWithNoTimeOfItsOwnIsNotDatedByItsMessage(t *testing.T) {
	run(t, map[string]example{
		"its report": {"", message("ORU^R01", "2300", "PID|||p", segment("OBR", map[int]string{22: "202002010900"}), "OBX|1|NM|k||7"), []string{nine + "potassium 7"}},
		"its event":  {"", message("ADT^A15", "2300", "EVN||202002010900", "PID|||p", "OBX|1|NM|spo2||70"), []string{nine + "spo2 70"}},
	})
}

func TestTwoResultsSurviveTheirReplay(t *testing.T) {
	var first, again ingest.Batch
	must(t, new(ingest.Reader).ReadBytes([]byte(adt("A01", "0800", "", "A")+oru("0910", "OBX|1|NM|17||7", "OBX|2|NM|17||4")), "in", ingest.HL7, &first))
	for _, r := range first.Rejections {
		must(t, readerFor(t, `codes: {"17": potassium}`).Replay(r, &again))
	}
	expect(t, charts(append(first.Events, again.Events...), "potassium"), "p v 08:00=A potassium=4 potassium=7")
}
