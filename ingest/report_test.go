package ingest_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest"
)

func expectLines(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
			t.Errorf("no line matches %s in\n%s", pattern, text)
		}
	}
}

func TestNoReasonHidesBehindAnother(t *testing.T) {
	input := header
	for i := range 30 {
		input += fmt.Sprintf("2020-02-01T08:%02d:00Z,p,s,observation,urea,%d\n2020-02-01T08:00:00Z,p,s,observation,k,%d.5\n", i, i+1, 20+i)
	}
	input += strings.Repeat("2020-02-01T09:00:00Z,p,s,transfer\n", 185) + "yesterday,p,s,admit\ntoday,p,s,admit\n"
	var got ingest.Batch
	must(t, new(ingest.Reader).ReadBytes([]byte(input), "in", ingest.Detect, &got))
	var text strings.Builder
	report := ingest.Report{Out: &text}
	for _, r := range got.Rejections {
		report.Reject(r)
	}
	report.Summarize()
	expectLines(t, text.String(), `^set aside as impossible: 30\n +30 like in: line 3: impossible value: potassium`,
		`^could not be read: 217\n +185 like in: line 62: a transfer needs a ward\n +30 like in: line 2: urea needs a unit.*\n +2 like in: line 247: "yesterday"`)
	if n := strings.Count(text.String(), "\n"); n > 26 {
		t.Errorf("the report has %d lines", n)
	}
}

func TestSummary(t *testing.T) {
	const input = `time,patient,stay,kind,code,value,unit,ward,level
2020-02-02T08:00:00Z,p,s,transfer,,,,itu,icu
2020-02-01T08:00:00Z,p,s,admit,,,,east,ward
2020-02-03T08:00:00Z,p,s,discharge,,died
2020-02-05T08:00:00Z,q,t,admit,,,,east,ward
2020-02-01T09:00:00Z,p,s,observation,k,4
2020-02-05T09:00:00Z,q,t,observation,hr,80
2020-02-01T10:00:00Z,p,s,observation,k,7
2020-02-01T10:00:00Z,p,s,outcome,sepsis
`
	var summary ingest.Summary
	must(t, new(ingest.Reader).ReadBytes([]byte(input), "in", ingest.Detect, events(func(e clinical.Event) { summary.Add(&e) })))
	var text strings.Builder
	summary.Write(&text, clinical.Standard())
	expectLines(t, text.String(), "^Read 8 events of 2 patients", "Stays +2, admitted from 2020-02-01 to 2020-02-05", "Outcomes +died 1, open 1",
		"Moves +1, of which 1 from", "Intensive care +itu 1", `sepsis \(outcome\) +1 +50%`, "potassium +2 +50% +4 +5.5 +7 +mmol/L", "Not found: Age, Breathing rate, SpO₂, Systolic pressure, Temperature")
}
