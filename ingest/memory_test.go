package ingest_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/internal/testenv"
)

func zippedWorkbook(rows string) []byte {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	const office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	const sheets = `xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
	relate := func(kind, target string) string {
		return `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="r" Type="` + office + "/" + kind + `" Target="` + target + `"/></Relationships>`
	}
	for name, text := range map[string]string{
		"_rels/.rels":                relate("officeDocument", "xl/workbook.xml"),
		"xl/_rels/workbook.xml.rels": relate("worksheet", "worksheets/sheet1.xml"),
		"xl/workbook.xml":            `<workbook ` + sheets + ` xmlns:r="` + office + `"><sheets><sheet name="a" sheetId="1" r:id="r"/></sheets></workbook>`,
		"xl/worksheets/sheet1.xml":   `<worksheet ` + sheets + `><sheetData>` + rows + `</sheetData></worksheet>`,
	} {
		part, _ := archive.Create(name) // writing to memory cannot fail
		fmt.Fprint(part, text)
	}
	archive.Close()
	return packed.Bytes()
}

// farColumn is a workbook of pulses, with a note in the last column that a sheet can have.
func farColumn(rows int, value string) []byte {
	var text strings.Builder
	for row := 1; row <= rows+1; row++ {
		cells := []string{"2020-02-01T08:00:00Z", fmt.Sprint("p", row), "observation", "heart_rate", value}
		if row == 1 {
			cells = []string{"time", "patient", "kind", "code", "value"}
		}
		fmt.Fprintf(&text, `<row r="%d">`, row)
		for i, cell := range append(cells, "note") {
			fmt.Fprintf(&text, `<c r="%s%d" t="inlineStr"><is><t>%s</t></is></c>`, []string{"A", "B", "C", "D", "E", "XFD"}[i], row, cell)
		}
		text.WriteString("</row>")
	}
	return zippedWorkbook(text.String())
}

// peakHeap returns the most that any collection found alive while a function ran, beyond what was before.
func peakHeap(run func()) (peak int) {
	defer debug.SetGCPercent(debug.SetGCPercent(50))
	live := func() int {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		return int(sample[0].Value.Uint64())
	}
	runtime.GC()
	before, done := live(), make(chan struct{})
	go func() { defer close(done); run() }()
	for {
		select {
		case <-done:
			return max(peak, live()-before)
		case <-time.After(time.Millisecond):
			peak = max(peak, live()-before)
		}
	}
}

func TestMemoryStaysNearTheSizeOfTheInput(t *testing.T) {
	testenv.Slow(t)
	repeat := func(start, part string, n int, end string) []byte {
		return []byte(start + strings.Repeat(part, n) + end)
	}
	const bundle, msh = `{"resourceType":"Bundle","entry":[`, "MSH|^~\\&|A|B|||202002010900+0000||ORU^R01|1|P|2.5\rPID|||p\r"
	const pulse = `{"resource":{"resourceType":"Observation","status":"final","subject":{"reference":"Patient/p"},` +
		`"effectiveDateTime":"2020-02-01T08:00:00Z","code":{"coding":[{"code":"8867-4"}]},"valueInteger":80}},`
	var bomb bytes.Buffer
	zipper := gzip.NewWriter(&bomb)
	_, _ = zipper.Write(repeat(bundle, "{},", 30_000_000, "{}]}"))
	zipper.Close()

	for name, test := range map[string]struct {
		data    []byte
		events  int
		problem string // in the error or the last rejection
	}{
		"gzipped empty entries":     {bomb.Bytes(), 0, "times its size"},
		"empty entries":             {repeat(bundle, "{},", 3_000_000, pulse+"{}]}"), 1, ""},
		"small entries":             {repeat(bundle, `{"resource":{"resourceType":"Location"}},`, 100_000, pulse+"{}]}"), 1, ""},
		"many results":              {repeat(bundle, pulse, 30_000, "{}]}"), 30_000, ""},
		"empty components":          {repeat(`{"resourceType":"Observation","component":[`, "{},", 1_000_000, "{}]}"), 0, "more than 50000 values"},
		"lines of nonsense":         {repeat("{}\n", "x\n", 1_000_100, ""), 0, "not kept"},
		"rows of separators":        {repeat("time,patient,kind\n", "x"+strings.Repeat(",", 100_000)+"\n", 200, ""), 0, "not a time"},
		"a message of bad results":  {repeat(msh, "OBX|1|NM|8867-4^^LN||a^b\r", 3000, ""), 0, "heart_rate"},
		"a segment of empty fields": {repeat(msh+"OBX|1|NM|8867-4^^LN||80", "|", 8_000_000, "\r"), 1, ""},
		"a value that repeats":      {repeat(msh+"OBX|1|NM|8867-4^^LN||80", "~", 8_000_000, "\r"), -1, ""},
		"a far column":              {farColumn(2000, "80"), 2000, ""},
		"and decimal commas":        {farColumn(2000, "80,5"), 0, "far to the right"},
	} {
		var events int
		var last string
		relay := &ingest.Relay{Submit: func(b ingest.Batch) error {
			events += len(b.Events)
			for _, r := range b.Rejections {
				last = r.Code + " " + r.Reason
			}
			return nil
		}}
		var err error
		peak := peakHeap(func() {
			err = new(ingest.Reader).ReadBytes(test.data, "test", ingest.Detect, relay)
			_ = relay.Flush() // Submit does not fail
		})
		t.Logf("%s: %d kB took %d MB", name, len(test.data)>>10, peak>>20)
		if limit := 96<<20 + 6*len(test.data); peak > limit {
			t.Errorf("%s: over %d MB", name, limit>>20)
		}
		if got := fmt.Sprint(err, last); test.events >= 0 && events != test.events || !strings.Contains(got, test.problem) {
			t.Errorf("%s: %d events, and %s", name, events, got)
		}
	}
}
