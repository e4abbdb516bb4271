package ingest_test

import (
	"fmt"
	"strings"

	"github.com/wardcast/wardcast/ingest"
)

// A Reader detects the format, converts to the catalogue's names and units, and
// rejects a bad row without losing the others.
func ExampleReader_Read() {
	const export = `MRN,Time,Test,Result,Unit
1001,2020-02-01 08:00,Temperature,102.2,F
1001,2020-02-01 08:00,2160-0,177,umol/L
1001,yesterday,Pulse,88,bpm
`
	reader := ingest.Reader{Mapping: ingest.Mapping{Zone: "Europe/Paris"}}
	var batch ingest.Batch
	if err := reader.Read(strings.NewReader(export), "export.csv", ingest.Detect, &batch); err != nil {
		fmt.Println(err)
	}
	for _, e := range batch.Events {
		x, _ := e.Value.Float()
		fmt.Printf("%s %s %s %.1f %s\n", e.Time.Format("15:04-07"), e.Patient, e.Code, x, e.Unit)
	}
	for _, r := range batch.Rejections {
		fmt.Printf("line %d: %s\n", r.Line, r.Reason)
	}
	// Output:
	// 08:00+01 1001 temperature 39.0 Cel
	// 08:00+01 1001 creatinine 2.0 mg/dL
	// line 4: "yesterday" is not a time such as 2020-02-01T08:00:00+08:00
}
