package ingest_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest"
)

// readMarked returns the events that some inputs give to a service, one after another.
func readMarked(t *testing.T, inputs ...string) []clinical.Event {
	reader := ingest.Reader{MarkUnusable: true}
	var got ingest.Batch
	for _, input := range inputs {
		must(t, reader.ReadBytes([]byte(input), "in", ingest.Detect, &got))
	}
	return got.Events
}

// shown returns patient p's values of potassium and then its marks, and checks that a checkpoint would give the same.
func shown(t *testing.T, events []clinical.Event) string {
	describe := func(events []clinical.Event) (string, *clinical.Record) {
		var cohort clinical.Cohort
		for _, e := range events {
			cohort.Add(e)
		}
		var texts []string
		chart := cohort.Charts()[0]
		for _, series := range []*clinical.Series{chart.Observed("potassium"), chart.Unusable("potassium")} {
			for i := range series.Len() {
				texts = append(texts, series.At(i).Value.String())
			}
		}
		return strings.Join(texts, " | "), cohort.Record("p")
	}
	text, record := describe(events)
	if restored, _ := describe(slices.Collect(record.Events)); restored != text {
		t.Errorf("the chart shows %q, and once restored %q", text, restored)
	}
	return text
}

func TestACancelledRowWithNoValueWithdrawsItsResult(t *testing.T) {
	admit := adt("A01", "0800", "", "A")
	row := func(cells string) string { return labRows("test,result,result status", cells) }
	reported := func(cells, at string) string {
		return labRows("test,result,result status,reported", cells+",2020-02-01T"+at+":00Z")
	}
	results, gone := labRows("test,result", "k,7", "hr,80"), []string{"p v 08:00=A heart_rate=80"}
	tell(t, []string{"potassium", "heart_rate", "systolic_bp", "insulin"}, map[string]story{
		"a long table":     {[]string{admit, results, row("k,,Cancelled")}, gone},
		"a word for it":    {[]string{admit, results, row("k,see note,retracted")}, gone},
		"an event":         {[]string{admit, results, labRows("kind,code,status", "observation,k,retracted")}, gone},
		"an HL7 result":    {[]string{admit, oru("0910", "OBX|1|NM|k||7", "OBX|2|NM|hr||80"), row("k,,cancelled")}, gone},
		"a blood pressure": {[]string{admit, labRows("test,result", "bp,120/80", "hr,80"), row("bp,,cancelled")}, gone},
		"a wide row":       {[]string{admit, results, labRows("k,na,result status", ",,cancelled")}, gone},
		"a dose":           {[]string{admit, labRows("drug,result", "insulin,4"), labRows("drug,result status", "insulin,cancelled")}, []string{"p v 08:00=A"}},
		"another test":     {[]string{admit, results, row("na,,cancelled")}, []string{"p v 08:00=A potassium=7 heart_rate=80"}},
		"another specimen": {[]string{admit, results, labRows("loinc,result,specimen,result status", "2823-3,,urine,cancelled")}, []string{"p v 08:00=A potassium=7 heart_rate=80"}},
		"reported again":   {[]string{admit, reported("k,4,final", "09:10"), reported("k,,cancelled", "09:20"), reported("k,7,final", "09:30")}, []string{"p v 08:00=A potassium=7"}},
		"the same again":   {[]string{admit, reported("k,7,final", "09:10"), reported("k,,cancelled", "09:20"), reported("k,7,final", "09:30")}, []string{"p v 08:00=A potassium=7"}},
	})
	first, cancel := row("k,4,final"), row("k,,cancelled")
	if got := shown(t, readMarked(t, admit, first, cancel, first, cancel)); got != "" {
		t.Errorf("a file that is sent twice leaves %q", got)
	}
	if got, want := shown(t, readMarked(t, admit, first, cancel, row("k,7.1,final"))), "7.1 mmol/L, after the test was cancelled"; got != want {
		t.Errorf("a value that may be the rerun shows as %q, want %q", got, want)
	}
}

func TestCodeAndSpecimenInConflictShowOnTheChart(t *testing.T) {
	const urine = "7.1, coded as blood, but the specimen is Urine"
	for name, c := range map[string]struct{ input, want string }{
		"HL7":               {onSpecimen("", "UR^Urine", "2823-3^^LN||7.1"), urine},
		"FHIR":              {observation(coded("2823-3", `"specimen":{"display":"Urine"},`+amount(7.1))), urine},
		"a long table":      {labRows("loinc,result,specimen", "2823-3,7.1,Urine"), urine},
		"a wide table":      {labRows("2823-3,specimen", "7.1,Urine"), urine},
		"an event":          {labRows("kind,code,value,specimen", "observation,2823-3,7.1,Urine"), urine},
		"a label":           {onSpecimen("", "", "2823-3^^LN^UK^Urine potassium||7.1"), "7.1, sent both as blood and as Urine potassium"},
		"the other way":     {onSpecimen("", "SER", "2828-2^Potassium in Urine^LN||7.1"), "7.1, sent both as blood and as Potassium in Urine"},
		"both say blood":    {onSpecimen("Urine and serum", "SER", "2823-3^^LN||7.1"), "7.1"},
		"both say urine":    {onSpecimen("", "UR", "2828-2^Potassium in Urine^LN||7.1"), ""},
		"only a local code": {onSpecimen("", "UR", "K||7.1"), ""},
	} {
		if got := shown(t, readMarked(t, adt("A01", "0800", "", "A"), c.input)); got != c.want {
			t.Errorf("%s: the chart shows %q, want %q", name, got, c.want)
		}
	}
	run(t, map[string]example{"in a file": {"", onSpecimen("", "UR", "2823-3^^LN||7.1"), []string{"unmapped 4: potassium is in doubt…"}}})
}
