package ingest_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest"
)

func booked(trigger, sent, class, due string) string {
	return message("ADT^"+trigger, sent, "PID|||p", segment("PV1", map[int]string{2: class, 3: "east", 19: "v"}), segment("PV2", map[int]string{8: due}))
}

func encounter(status, updated string) string {
	return resource("Encounter", "v", `"status":"`+status+`","class":{"code":"IMP"},"meta":{"lastUpdated":@`+updated+`},"period":{"start":@1500},`+
		`"location":[{"status":"planned","location":{"display":"east"}}]`)
}

// Whatever the order of the messages, and if each comes twice, the same bookings stand and no stay is opened by one.
func TestPlannedAdmissions(t *testing.T) {
	const header = "time,patient,stay,kind,value,ward,id,status\n"
	row := func(at, rest string) string { return header + "2020-02-01T" + at + ":00Z,p," + rest + "\n" }
	for name, c := range map[string]struct {
		messages []string
		want     string
		stays    int
	}{
		"A05":                {[]string{booked("A05", "0800", "P", "202002030900")}, "east 03T09", 0},
		"A05, moved earlier": {[]string{booked("A05", "0800", "I", "20200209"), booked("A05", "0900", "I", "202002030900")}, "east 03T09", 0},
		"A05 with no date":   {[]string{booked("A05", "0800", "P", "")}, "", 0},
		"A05, outpatient":    {[]string{booked("A05", "0800", "O", "20200203")}, "", 0},
		"A38":                {[]string{booked("A05", "0800", "P", "20200203"), booked("A38", "0900", "P", "")}, "", 0},
		"booked again":       {[]string{booked("A05", "0800", "P", "20200203"), booked("A38", "0900", "P", ""), booked("A05", "1000", "P", "20200205")}, "east 05T00", 0},
		"A14 with no date":   {[]string{booked("A14", "0800", "I", "")}, "east 01T08", 0},
		"A27":                {[]string{booked("A14", "0800", "I", ""), booked("A27", "0900", "I", "")}, "", 0},
		"arrives early":      {[]string{booked("A05", "0800", "P", "20200220"), adt("A01", "0900", "", "east")}, "", 1},
		"Encounter":          {[]string{encounter("planned", "0800")}, "east 01T15", 0},
		"cancelled":          {[]string{encounter("planned", "0800"), encounter("cancelled", "0900")}, "", 0},
		"begun":              {[]string{encounter("planned", "0800"), encounter("in-progress", "1500")}, "", 1},
		"two rows":           {[]string{row("08:00", ",planned,2020-02-03T09:00:00Z,east,,"), row("08:00", ",planned,2020-02-10T09:00:00Z,west,,")}, "east 03T09, west 10T09", 0},
		"withdrawn by id":    {[]string{row("08:00", ",planned,2020-02-03T09:00:00Z,east,b,"), row("09:00", ",,,,b,retracted")}, "", 0},
		"another number":     {[]string{row("08:00", "a,planned,2020-02-02T09:00:00Z,east,,"), row("09:00", "b,admit,,east,,")}, "", 1},
		"an emergency first": {[]string{row("08:00", "a,planned,2020-02-20T09:00:00Z,east,,"), row("09:00", "b,admit,,east,,")}, "east 20T09", 1},
	} {
		t.Run(name, func(t *testing.T) {
			permute(c.messages, 0, func(messages []string) {
				var got ingest.Batch
				for _, message := range append(slices.Clip(messages), messages...) {
					must(t, new(ingest.Reader).ReadBytes([]byte(message), "in", ingest.Detect, &got))
				}
				var first, cohort clinical.Cohort
				for _, e := range got.Events {
					first.Add(e)
				}
				if record := first.Record("p"); record != nil {
					for e := range record.Events { // as a checkpoint restores it
						cohort.Add(e)
					}
					if len(record.Charts()) != c.stays {
						t.Errorf("%d charts, want %d", len(record.Charts()), c.stays)
					}
				}
				var open []string
				for _, b := range cohort.Bookings() {
					if b.OpenAt(time.Date(2020, 2, 1, 23, 0, 0, 0, time.UTC)) {
						open = append(open, fmt.Sprint(b.Ward, b.Due.UTC().Format(" 02T15")))
					}
				}
				if strings.Join(open, ", ") != c.want || len(got.Rejections) > 0 {
					t.Errorf("got %q and %v from %q", open, got.Rejections, messages)
				}
			})
		})
	}
	run(t, map[string]example{
		"no due time": {input: row("08:00", ",planned,,east,,"), want: []string{"unreadable 2: a planned admission's value is when the patient is due…"}},
		"a waiting list": {
			mapping: "zone: Europe/Berlin\ntables:\n  - kind: planned\n    columns: {time: Listed, value: TCI}\n",
			input:   "MRN,Listed,TCI,Ward\np,2020-02-01 09:00,2020-02-03 07:30,ICU\n",
			want:    []string{"02-01T08:00 p planned 2020-02-03T07:30:00+01:00 ICU icu"},
		},
	})
}
