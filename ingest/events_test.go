package ingest_test

import (
	"bytes"
	"compress/gzip"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest"
)

const header = "time,patient,stay,kind,code,value,unit\n"

// rows writes event CSV of one patient's observations, each given as "code,value,unit".
func rows(readings ...string) string {
	const start = "2020-02-01T08:00:00Z,p,s,observation,"
	return header + start + strings.Join(readings, "\n"+start) + "\n"
}

func object(members string) string {
	return `{"time":"2020-02-01T08:00:00Z","patient":"p","kind":"observation",` + members + "}\n"
}

func TestEventFiles(t *testing.T) {
	const at = "02-01T08:00 p "
	pulse := object(`"code":"hr","value":80`)
	run(t, map[string]example{
		"a bound keeps its comparator": {"", rows("crp,<10,mg/L", "crp,>= 2,mg/dL"), []string{at + "crp <10", at + "crp >=20"}},
		"the declared unit decides": {"", rows("temperature,99,Cel", "temperature,98.6,[degF]", "temperature,42.9,Cel"),
			[]string{"implausible 2: …temperature 99", at + "temperature 37", at + "temperature 42.9"}},
		"no unit is guessed":  {"", rows("creatinine,88.42,"), []string{"unreadable 2: creatinine needs a unit…"}},
		"the sender's unit":   {"units: {creatinine: umol/L}", rows("2160-0,88.42,", "creatinine,2,mg/dL"), []string{at + "creatinine 1", at + "creatinine 2"}},
		"markers of no value": {"{no_value: [-1], codes: {pulse: {name: hr, no_value: [0]}}}", rows("pulse,0.0,", "rr,0,", "rr,-1,"), []string{at + "resp_rate 0"}},
		"a site's own variable keeps one unit": {"", rows("zinc,12,umol/L", "zinc,80,ug/dL", "zinc,13,µmol/l"),
			[]string{at + "zinc 12", `unreadable 3: zinc came in "umol/L" before…`, at + "zinc 13"}},
		"a declared one converts":         {"variables: [{name: zinc, unit: umol/L, other_units: {ug/dL: {factor: 0.15}}}]", rows("zinc,80,ug/dL"), []string{at + "zinc 12"}},
		"a local number is no LOINC code": {"", rows("88674,5,"), []string{at + "88674 5"}},
		"a unit in the cell":              {"", rows("temp,98.6 °F,", "spo2,91%,%", "temp,98.6 F,Cel"), []string{at + "temperature 37", at + "spo2 91", "unreadable 4: temperature needs a number…"}},
		"bad rows cost nothing else": {"", rows("hr,fast,", `hr,"81,`, "temp,37,5,Cel", "hr,\xff,", "hr,NaN,", "hr,82,"), []string{
			"unreadable 2: heart_rate needs a number…", "unreadable 3: a quote…", "unreadable 4: 8 cells…", "unreadable 5: …UTF-8", "unreadable 6: …", at + "heart_rate 82"}},
		"a time needs a zone": {"", header + "2020-02-01 08:00,p,s,admit", []string{"unreadable 2: …--zone"}},
		"no patient column":   {"", "time,kind\n2020-02-01T08:00:00Z,admit", []string{"error: no column gives the patient…"}},
		"ids stay as written": {"prefix: x", header + "2020-02-01T08:00:00Z,007,,merge,,0080", []string{"02-01T08:00 007 merge 0080"}},

		"bad lines cost nothing else": {"", `{"time":` + "\n" + pulse + "\nnonsense\n" + object(`"code":"hr","value":{}`) + object(`"code":"hr","code":"rr"`) + "[1]\n" + pulse,
			[]string{"unreadable 1: not valid JSON…", at + "heart_rate 80", "unreadable 4: …", "unreadable 5: value must be…", "unreadable 6: code is given twice", "unreadable 7: …", at + "heart_rate 80"}},
		"an indented array":        {"", "[\n " + pulse + ",\n" + object(`"code":"hr"`) + "]", []string{at + "heart_rate 80", "unreadable 4: heart_rate has no value"}},
		"escapes and others' keys": {"", object(`"code":"h\u0072","value":"80","note":{"a":[1]},"unit":null`), []string{at + "heart_rate 80"}},
		"a retraction":             {"", `{"patient":"p","id":"a","status":"retracted"}`, []string{"01-01T00:00 p retracted"}},
		"an unknown status":        {"", object(`"code":"hr","value":80,"status":"retract"`), []string{"unreadable 1: status is…"}},
	})
}

func TestMappingsAreChecked(t *testing.T) {
	for yaml, want := range map[string]string{
		"zome: UTC":                             "zome",
		"zone: London":                          "Europe/London",
		"codes: {a: heart_rte}":                 "heart_rte",
		"codes: {a: {name: temp, unit: mg}}":    "not measured in",
		"senders: {lab: {outcomes: {x: gone}}}": "sender lab",
		"tables: [{columns: {patent: a}}]":      "patent",
	} {
		config, err := ingest.LoadConfig(write(t, t.TempDir(), "m.yaml", yaml))
		if err == nil {
			_, err = config.Reader()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", yaml, err, want)
		}
	}
}

func TestOwnUnitOutlastsARestart(t *testing.T) {
	var got log
	kept := memoryStore{}
	for _, reading := range []string{"zinc,12,umol/L", "zinc,80,ug/dL"} {
		var reader ingest.Reader
		reader.KeepOn(kept)
		must(t, reader.ReadBytes([]byte(rows(reading)), "in", ingest.Table, &got))
	}
	expect(t, got.lines, "02-01T08:00 p zinc 12", `unreadable 2: zinc came in "umol/L" before…`)
}

func zipped(t *testing.T, text string) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := w.Write([]byte(text))
	must(t, err)
	must(t, w.Close())
	return b.Bytes()
}

func TestCutOffGzipYieldsOnlyWholeRows(t *testing.T) {
	for _, text := range []string{
		rows(strings.Split(strings.Repeat("hr,123,|", 9000)+"hr,123,", "|")...),
		strings.Repeat(object(`"code":"hr","value":123`), 9000),
		strings.Repeat(oru("0900", "OBX|1|NM|8867-4^^LN||123"), 9000),
	} {
		data := zipped(t, text)
		var reader ingest.Reader
		var got log
		err := reader.ReadBytes(data[:len(data)*2/3], "in", ingest.Detect, &got)
		if err == nil || len(got.Events) == 0 || len(got.Rejections) > 0 || got.Events[len(got.Events)-1].Value != clinical.Number(123) {
			t.Errorf("%.20q: error %v, %d events, rejections %v", text, err, len(got.Events), got.Rejections)
		}
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	text := rapid.StringMatching(`[-=+@'"<é\\a-c0-9][,;"\n\ta-c 0-9']{0,6}[a-c"]`)
	event := rapid.Custom(func(t *rapid.T) clinical.Event {
		e := clinical.Event{
			Time:    time.UnixMicro(rapid.Int64Range(1e15, 2e15).Draw(t, "time")).UTC(),
			Patient: text.Draw(t, "patient"), Stay: text.Draw(t, "stay"), ID: text.Draw(t, "id"), Name: text.Draw(t, "name"),
			Kind: clinical.Observation, Code: "x" + text.Draw(t, "code"), Retracted: rapid.Bool().Draw(t, "retracted"),
		}
		x := rapid.Float64Range(-1e30, 1e30).Draw(t, "x")
		e.Value = rapid.SampledFrom([]clinical.Value{clinical.Number(x), clinical.Number(1.234), clinical.Bound("<", x), clinical.Word("=a")}).Draw(t, "value")
		return e
	})
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(event, 1, 4).Draw(t, "events")
		format := rapid.SampledFrom([]ingest.Format{ingest.Table, ingest.JSONLines}).Draw(t, "format")
		var file bytes.Buffer
		w := ingest.NewWriter(&file, format)
		for _, e := range want {
			w.Event(e)
		}
		var reader ingest.Reader
		var got ingest.Batch
		if w.Flush() != nil || reader.ReadBytes(file.Bytes(), "", ingest.Detect, &got) != nil || len(got.Events) != len(want) {
			t.Fatalf("%s\nread as %v", &file, got)
		}
		for i := range want {
			if got.Events[i] != want[i] {
				t.Fatalf("%s\nread as %+v", &file, got.Events[i])
			}
		}
	})
}

func TestReplayAfterTheMappingIsMended(t *testing.T) {
	for name, input := range map[string]string{
		"table": "mrn;time;spo2;Puls\np;2020-02-01T09:00:00Z;;80,5\n",
		"HL7":   oru("0900", "OBX|1|NM|2708-6^^LN||", "OBX|2|NM|Puls||80.5"),
		"FHIR": bundle(`{"fullUrl":"urn:uuid:1","resource":{"resourceType":"Patient","id":"p"}}`,
			`{"resource":{"resourceType":"Observation","subject":{"reference":"urn:uuid:1"},"effectiveDateTime":"2020-02-01T09:00:00Z",
			"code":{"coding":[{"code":"Puls"}]},"valueQuantity":{"value":80.5}}}`),
	} {
		t.Run(name, func(t *testing.T) {
			var first, again, mended log
			must(t, new(ingest.Reader).ReadBytes([]byte(input), "in", ingest.Detect, &first))
			if len(first.Rejections) != 1 || first.Rejections[0].Cause != clinical.Unmapped || first.Rejections[0].Patient != "p" {
				t.Fatalf("rejections %+v", first.Rejections)
			}
			must(t, new(ingest.Reader).Replay(first.Rejections[0], &again))
			if len(again.Rejections) != 1 || again.Rejections[0].ID != first.Rejections[0].ID {
				t.Errorf("replayed as it was, it gave %+v", again.Rejections)
			}
			must(t, readerFor(t, "senders: {in: {codes: {puls: heart_rate}}}").Replay(first.Rejections[0], &mended))
			expect(t, mended.lines, "02-01T09:00 p heart_rate 80.5")
		})
	}
}

// A mapping that marks some value as missing turns the short cut for plain rows off.
func TestPlainRowsAreReadLikeAnyOther(t *testing.T) {
	row := rapid.Custom(func(t *rapid.T) string {
		var cells []string
		for _, choices := range [][]string{
			{"2020-02-01T08:00:00Z", "1960-01-01T00:00:00Z", ""}, {"p", "1 001", "1E+05", ""}, {"s", "2.0", ""}, {"observation"},
			{"hr", "creatinine", "insulin", "oxygen", "own"}, {"80", "1.234", "<2", "900", "air", ""}, {"", "/min", "umol/L"},
		} {
			cells = append(cells, rapid.SampledFrom(choices).Draw(t, "cell"))
		}
		return strings.Join(cells, ",")
	})
	rapid.Check(t, func(t *rapid.T) {
		input := []byte(header + strings.Join(rapid.SliceOfN(row, 1, 20).Draw(t, "rows"), "\n"))
		var quick, slow log
		_ = new(ingest.Reader).ReadBytes(input, "in", ingest.Table, &quick)
		_ = (&ingest.Reader{Mapping: ingest.Mapping{NoValue: []string{"never"}}}).ReadBytes(input, "in", ingest.Table, &slow)
		if !slices.Equal(quick.Events, slow.Events) || !slices.Equal(quick.lines, slow.lines) {
			t.Fatalf("got %q, want %q", quick.lines, slow.lines)
		}
	})
}
