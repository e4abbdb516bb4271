package ingest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest"
)

// feed is a live Reader whose clock the test moves. It starts at 09:10 on 1 February 2020.
type feed struct {
	ingest.Reader
	log
	now      time.Time
	troubles []ingest.Trouble
}

func newFeed(zone string) *feed {
	f := &feed{now: time.Date(2020, 2, 1, 9, 10, 0, 0, time.UTC)}
	f.Mapping.Zone, f.MarkUnusable = zone, true
	f.Now = func() time.Time { return f.now }
	f.Troubled = func(t ingest.Trouble) { f.troubles = append(f.troubles, t) }
	return f
}

// send reads each input a minute after the last.
func (f *feed) send(inputs ...string) {
	for _, input := range inputs {
		if err := f.ReadBytes([]byte(input), "in", ingest.Detect, &f.log); err != nil {
			f.lines = append(f.lines, err.Error())
		}
		f.now = f.now.Add(time.Minute)
	}
}

// potassiumAt writes one result in each format. The time is RFC 3339, or a date.
func potassiumAt(at, value string) map[string]string {
	hl7Time := strings.NewReplacer("-", "", ":", "", "T", "").Replace(at)
	return map[string]string{
		"events": header + at + ",p,,observation,potassium," + value + ",\n",
		"JSON":   fmt.Sprintf(`{"time":%q,"patient":"p","kind":"observation","code":"k","value":%q}`, at, value),
		"export": "mrn,time,K\np," + at + "," + value + "\n",
		"HL7":    "MSH|^~\\&|||||||ORU^R01|1|P|2.5\rPID|||p\rOBR|1||" + value + "||||" + hl7Time + "\rOBX|1|NM|k||" + value,
		"FHIR":   resource("Observation", value, fmt.Sprintf(`"effectiveDateTime":%q,`, at)+coded("2823-3", fmt.Sprintf(`"valueString":%q`, value))),
	}
}

func TestTimeOfReceipt(t *testing.T) {
	for _, c := range []struct {
		name, zone, now, at, value string
		want                       []string
		troubled                   bool
	}{
		{"minutes ahead", "", "", "2020-02-01T09:13:00Z", "7", []string{"02-01T09:09 p potassium 7"}, true},
		{"a wrong zone", "", "", "2020-02-01T17:10:00Z", "7", []string{"02-01T09:09 p potassium 7"}, true},
		{"a wrong year", "", "", "2021-02-01T09:00:00Z", "7", []string{"unreadable …in the future", "02-01T09:09 p potassium 7 (time unknown) unusable"}, true},
		{"today", "UTC", "", "2020-02-01", "7", []string{"02-01T09:10 p potassium 7"}, false},
		{"yesterday", "UTC", "", "2020-01-31", "7", []string{"01-31T23:59 p potassium 7"}, false},
		{"long ago", "UTC", "", "2020-01-20", "7", []string{"01-20T00:00 p potassium 7"}, false},
		{"the first 01:30", "Europe/London", "2020-10-25T00:35:00Z", "2020-10-25T01:30:00", "7", []string{"10-25T00:30 p potassium 7"}, false},
		{"the second 01:30", "Europe/London", "2020-10-25T01:35:00Z", "2020-10-25T01:30:00", "7", []string{"10-25T01:30 p potassium 7"}, false},
		{"history", "Europe/London", "2020-12-01T00:00:00Z", "2020-10-25T01:30:00", "7", []string{"10-25T00:30 p potassium 7"}, false},
		{"impossible", "", "", "2020-02-01T09:00:00Z", "71", []string{"implausible …", nine + "potassium 71 unusable"}, false},
		{"haemolysed", "", "", "2020-02-01T09:00:00Z", "haemolysed", []string{"unreadable …", nine + "potassium haemolysed unusable"}, false},
		{"pending", "", "", "2020-02-01T09:00:00Z", "pending", []string{"unreadable …"}, false},
	} {
		for format, input := range potassiumAt(c.at, c.value) {
			t.Run(c.name+" in "+format, func(t *testing.T) {
				f := newFeed(c.zone)
				if c.now != "" {
					f.now, _ = time.Parse(time.RFC3339, c.now)
				}
				f.send(input)
				expect(t, f.lines, c.want...)
				if c.troubled != (len(f.troubles) > 0) || c.troubled && f.troubles[0].Sender != "in" {
					t.Errorf("troubles: %v", f.troubles)
				}
			})
		}
	}
}

func TestOtherUnusableReadings(t *testing.T) {
	for input, want := range map[string]string{
		oru("0905", "OBX|1|NM|glucose||1.2"):                                             nine + "glucose 1.2 unusable",
		oru("0905", "OBX|1|NM|k||7|furlongs"):                                            nine + "potassium 7 furlongs unusable",
		oru("0905", "OBX|1|ST|k||Haemolysed||||||X"):                                     nine + "potassium Haemolysed unusable",
		oru("0905", "OBX|1|NM|k|||||HH"):                                                 nine + "potassium flagged HH unusable",
		oru("0905", "OBX|1|NM|k||7||||||?"):                                              nine + "potassium 7 unusable",
		oru("0905", "OBX|1|NM|hr||200|||INV"):                                            nine + "heart_rate 200 unusable",
		oru("0905", "OBX|1|ST|BP||unrecordable"):                                         nine + "systolic_bp unrecordable unusable",
		oru("0905", "OBX|1|NM|k||7|||||||||noon"):                                        "02-01T09:09 p potassium 7 (time unknown) unusable",
		observation(coded("2823-3", `"dataAbsentReason":{"coding":[{"code":"error"}]}`)): nine + "potassium error unusable",
		resource("Observation", "o", coded("2823-3", amount(7))):                         "02-01T09:09 p potassium 7 (time unknown) unusable",
		header + "noon,p,,observation,k,7,":                                              "02-01T09:09 p potassium 7 (time unknown) unusable",
	} {
		f := newFeed("")
		f.send(input)
		if !strings.Contains(strings.Join(f.lines, "\n"), want) {
			t.Errorf("%q gives %q, want %q among them", input, f.lines, want)
		}
	}
}

// Whatever a sender's clock says, each reading is kept once however often it is sent, and none is dated after its receipt.
func TestReadingsAheadHideNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := newFeed("UTC")
		f.send(adt("A01", "0800", "", "A"))
		var sent, want []string
		for i := range rapid.IntRange(1, 6).Draw(t, "readings") {
			ahead := time.Duration(rapid.SampledFrom([]int{0, 1, 4, 60, 14 * 60}).Draw(t, "ahead")) * time.Minute
			value := fmt.Sprint(i + 2)
			format := rapid.SampledFrom([]string{"events", "JSON", "export", "HL7", "FHIR"}).Draw(t, "format")
			sent, want = append(sent, potassiumAt(f.now.Add(ahead).Format(time.RFC3339), value)[format]), append(want, "potassium="+value)
			f.send(sent[i], rapid.SampledFrom(sent).Draw(t, "again"))
		}
		if got := strings.Join(charts(f.Events, "potassium"), ""); got != "p v 08:00=A "+strings.Join(want, " ") {
			t.Fatalf("got %s", got)
		}
	})
}

func TestAFutureIssueBlocksNoCorrection(t *testing.T) {
	version := func(value, issued string) string {
		return object(`"id":"a","code":"k","value":` + value + `,"issued":"` + issued + `"`)
	}
	const future, past, earlier = "2020-02-03T00:00:00Z", "2020-02-01T09:00:00Z", "2020-02-01T08:30:00Z"
	for name, versions := range map[string][2]string{
		"then a true time":    {version("4", future), version("7", past)},
		"then none":           {version("4", future), version("7", "")},
		"then less far ahead": {version("4", future), version("7", "2020-02-01T09:20:00Z")},
		"after a true time":   {version("4", earlier), version("7", future)},
		"HL7":                 {oru("2300", "OBX|1|NM|k||4"), oru("0911", "OBX|1|NM|k||7||||||C")},
		"HL7, out of order":   {oru("1011", "OBX|1|NM|k||7"), oru("1010", "OBX|1|NM|k||4||||||P")},
		"FHIR": {
			observation(`"meta":{"lastUpdated":"` + future + `"},` + coded("2823-3", amount(4))),
			observation(`"meta":{"lastUpdated":"` + past + `"},` + coded("2823-3", amount(7))),
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFeed("")
			f.send(adt("A01", "0700", "", "A"), versions[0], versions[1], versions[0])
			expect(t, charts(f.Events, "potassium"), "p v 07:00=A potassium=7")
		})
	}
}

func TestASlowClockIsNamedButNotABacklog(t *testing.T) {
	for name, lateBy := range map[string]func(minute int) int{"slow": func(int) int { return 60 }, "backlog": func(minute int) int { return 120 - 5*minute }} {
		f := newFeed("")
		for minute := range 15 {
			f.send(oru(f.now.Add(-time.Duration(lateBy(minute))*time.Minute).Format("1504"), "OBX|1|NM|hr||80"))
		}
		if named := len(f.troubles) > 0 && f.troubles[0].Sender == "APP@H" && f.troubles[0].Offset == -time.Hour; named != (name == "slow") {
			t.Errorf("%s: troubles %v", name, f.troubles)
		}
	}
}

func TestReportTimes(t *testing.T) {
	ordered := func(obr, obx map[int]string) string {
		obr[3], obr[7], obx[2], obx[3], obx[5] = "7", "202001300900", "NM", "k", "7"
		return message("ORU^R01", "0905", "PID|||p", segment("OBR", obr), segment("OBX", obx))
	}
	result := func(members string) string { return observation(members + coded("2823-3", amount(7))) }
	for input, want := range map[string]string{
		ordered(map[int]string{22: "202002010901"}, map[int]string{}):  "09:01 false",
		ordered(map[int]string{}, map[int]string{19: "202002010902"}):  "09:02 false",
		ordered(map[int]string{}, map[int]string{}):                    "09:05 true",
		result(`"issued":@0901,`):                                      "09:01 false",
		result(`"issued":@0901,"meta":{"lastUpdated":@0903},`):         "09:03 false",
		result(`"issued":@0101,"meta":{"lastUpdated":@0903},`):         "09:03 true",
		result(`"meta":{"lastUpdated":@0903},`):                        "09:03 true",
		labRows("test,result,reported at", "k,7,2020-02-01T09:04:00Z"): "09:04 false",
		labRows("K,result time", "7,2020-02-01T09:04:00Z"):             "09:04 false",
	} {
		var got ingest.Batch
		must(t, new(ingest.Reader).ReadBytes([]byte(input), "in", ingest.Detect, &got))
		must(t, new(ingest.Reader).ReadBytes(ingest.AppendJSON(nil, &got.Events[0]), "in", ingest.JSONLines, &got))
		for _, e := range got.Events {
			if report := fmt.Sprint(e.Issued.UTC().Format("15:04 "), e.Relayed); report != want || e.Kind != clinical.Observation {
				t.Errorf("%q: got %s, want %s", input, report, want)
			}
		}
	}
}

func TestDoubtfulResultsMarkTheChart(t *testing.T) {
	flagged := func(code, flag string) string { return oru("0905", "OBX|1|NM|"+code+"||7.3|mmol/L||"+flag) }
	for name, c := range map[string]struct{ input, marked string }{
		"an unmapped critical result": {flagged("L1^Potassium", "HH"), "02-01T09:00 potassium"},
		"an unlisted standard code":   {flagged("12813-2^Potassium in Serum, 2nd specimen^LN", "HH"), "02-01T09:00 potassium"},
		"in FHIR":                     {observation(`"code":{"coding":[{"code":"L1","display":"Potassium"}]},"interpretation":[{"coding":[{"code":"HH"}]}],` + amount(7.3)), "02-01T09:00 potassium"},
		"one that is not critical":    {flagged("L1^Potassium", "H"), ""},
		"one of urine":                {flagged("L1^Potassium", "HH") + "SPM|1|||UR\r", ""},
		"an old result with a bad time": {
			message("ORU^R01", "0905", "PID|||p", segment("OBR", map[int]string{7: "00000000", 22: "202001050800"}), "OBX|1|NM|k||4"), "01-05T08:00 potassium",
		},
	} {
		var got ingest.Batch
		must(t, newFeed("UTC").ReadBytes([]byte(c.input), "in", ingest.Detect, &got))
		var marks []string
		for _, e := range got.Events {
			if e.Kind != clinical.Unusable {
				t.Errorf("%s: charted %+v", name, e)
			}
			marks = append(marks, e.Time.UTC().Format("01-02T15:04 ")+e.Code)
		}
		if strings.Join(marks, ", ") != c.marked || len(got.Rejections) != 1 {
			t.Errorf("%s: marked %q, want %q; rejected %+v", name, marks, c.marked, got.Rejections)
		}
	}
}
