package ingest_test

import (
	"bytes"
	"encoding/csv"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/internal/sheet"
	"github.com/wardcast/wardcast/internal/testenv"
)

// events is a Sink that drops rejections.
type events func(clinical.Event)

func (take events) Event(e clinical.Event) { take(e) }
func (events) Reject(clinical.Rejection)   {}

func unpacked(tb testing.TB, name string) []byte {
	file, err := os.Open(testenv.Shared(tb, name))
	must(tb, err)
	defer file.Close()
	content, err := sheet.Unpack(file, 0)
	must(tb, err)
	data, err := io.ReadAll(content)
	must(tb, err)
	return data
}

// race converts a file of data to event CSV, turn about with a bare pass over it, and
// reports the ratio of their best speeds.
func race(b *testing.B, data []byte, bare func()) {
	var reader ingest.Reader
	path := filepath.Join(b.TempDir(), "data")
	must(b, os.WriteFile(path, data, 0o600))
	ours, theirs := time.Hour, time.Hour
	for b.Loop() {
		start := time.Now()
		out := ingest.NewWriter(io.Discard, ingest.Table)
		must(b, reader.ReadFiles(b.Context(), []string{path}, events(out.Event)))
		must(b, out.Flush())
		middle := time.Now()
		bare()
		ours, theirs = min(ours, middle.Sub(start)), min(theirs, time.Since(middle))
	}
	b.ReportMetric(float64(bytes.Count(data, []byte("\n")))/ours.Seconds(), "lines/s")
	b.ReportMetric(theirs.Seconds()/ours.Seconds(), "×bare")
	b.ReportMetric(0, "ns/op")
}

func BenchmarkConvertCSV(b *testing.B) {
	data := unpacked(b, "data/cohorts/eicu-train.csv.gz")
	race(b, data, func() {
		rows := csv.NewReader(bytes.NewReader(data))
		rows.ReuseRecord = true
		for _, err := rows.Read(); err == nil; _, err = rows.Read() { //nolint:revive // the pass is the work
		}
	})
}

func BenchmarkConvertJSONLines(b *testing.B) {
	var data []byte
	var reader ingest.Reader
	must(b, reader.ReadBytes(unpacked(b, "data/cohorts/eicu-train.csv.gz"), "", ingest.Table, events(func(e clinical.Event) {
		data = ingest.AppendJSON(data, &e)
	})))
	race(b, data, func() {
		for line := range bytes.Lines(data) {
			var event struct {
				Time    string `json:"time"`
				Patient string `json:"patient"`
				Stay    string `json:"stay"`
				Kind    string `json:"kind"`
				Code    string `json:"code"`
				Value   any    `json:"value"`
				Unit    string `json:"unit"`
			}
			must(b, json.Unmarshal(line, &event))
		}
	})
}

func BenchmarkConvertFHIR(b *testing.B) {
	data := unpacked(b, "data/fhir/mimic-iv/MimicObservationVitalSignsED.ndjson.gz")
	race(b, data, func() {
		for line := range bytes.Lines(data) {
			var resource any
			must(b, json.Unmarshal(line, &resource))
		}
	})
}

// BenchmarkOneMessage is what a live feed pays for each message.
func BenchmarkOneMessage(b *testing.B) {
	for format, message := range map[ingest.Format]string{
		ingest.JSONLines: `{"time":"2020-02-01T08:10:00+08:00","patient":"p1","stay":"s1","kind":"observation","code":"spo2","value":91,"unit":"%"}`,
		ingest.HL7: "MSH|^~\\&|MON|H|||20200201081000+0800||ORU^R01|1|P|2.5\rPID|||p1^^^H^MR\rOBR|1||7||||20200201081000\r" +
			"OBX|1|NM|59408-5^SpO2^LN||91|%|||||F\r",
	} {
		b.Run(string(format), func(b *testing.B) {
			var reader ingest.Reader
			data, taken := []byte(message), 0
			var sink ingest.Sink = events(func(clinical.Event) { taken++ })
			b.ReportAllocs()
			for b.Loop() {
				_ = reader.ReadBytes(data, "", format, sink)
			}
			if taken != b.N {
				b.Fatalf("%d events from %d messages", taken, b.N)
			}
		})
	}
}
