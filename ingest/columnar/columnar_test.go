package columnar_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest/columnar"
	"github.com/wardcast/wardcast/internal/sheet"
	"github.com/wardcast/wardcast/store/storetest"
)

func written(tb testing.TB) []byte {
	var file bytes.Buffer
	at := time.Date(2020, 2, 1, 8, 0, 0, 5000, time.UTC)
	w := columnar.NewWriter(&file)
	w.Event(clinical.Event{Time: at, Patient: "007", Kind: clinical.Observation, Code: "crp", Value: clinical.Bound("<", 5)})
	w.Event(clinical.Event{Time: at, Patient: "007", Stay: "s", Kind: clinical.Observation, Code: "base_excess", Value: clinical.Number(0), Issued: at})
	if err := w.Flush(); err != nil {
		tb.Fatal(err)
	}
	return file.Bytes()
}

// ClickHouse has a Parquet reader and writer of its own.
func TestAgainstClickHouse(t *testing.T) {
	conn, dir := storetest.Connect(t, storetest.Current(t).DSN("default")), t.TempDir()
	ours, theirs := filepath.Join(dir, "ours.parquet"), filepath.Join(dir, "theirs.parquet")
	if err := os.WriteFile(ours, written(t), 0o600); err != nil {
		t.Fatal(err)
	}
	var got string
	const rows = "SELECT toString(groupArray((toUnixTimestamp64Micro(time), patient, stay, value, number, issued IS NULL))) FROM file('%s')"
	err := conn.QueryRow(t.Context(), fmt.Sprintf(rows, ours)).Scan(&got)
	if want := "[(1580544000000005,'007',NULL,'<5',NULL,1),(1580544000000005,'007','s','0',0,0)]"; err != nil || got != want {
		t.Errorf("ClickHouse reads %s, %v", got, err)
	}

	const columns = `toDateTime64('2020-02-01 08:00:00.25', 3, 'UTC') AS time, toDate32('1931-05-06') AS born, toInt32(-7) AS id, [1, 2] AS list,
		toDecimal32(-1.5, 2) AS small, toDecimal128(-36.6, 3) AS large, toFloat32(36.6) AS single, 1e21 AS double, 'a,"b"' AS text, CAST(NULL, 'Nullable(String)') AS none`
	if err := conn.Exec(t.Context(), fmt.Sprintf("INSERT INTO FUNCTION file('%s') SELECT %s", theirs, columns)); err != nil {
		t.Fatal(err)
	}
	file, err := os.ReadFile(theirs)
	var text strings.Builder
	if err == nil {
		err = sheet.ParquetToCSV(bytes.NewReader(file), &text)
	}
	const want = "time,born,id,small,large,single,double,text,none\n" +
		`2020-02-01T08:00:00.25Z,1931-05-06,-7,-1.50,-36.600,36.6,1000000000000000000000,"a,""b""",` + "\n"
	if err != nil || text.String() != want || !sheet.IsParquet(file) {
		t.Errorf("ClickHouse's file reads as\n%s%v", &text, err)
	}
}

func TestACutOffFileIsRefused(t *testing.T) {
	file := written(t)
	for size := range len(file) {
		if err := sheet.ParquetToCSV(bytes.NewReader(file[:size]), io.Discard); err == nil || !strings.Contains(err.Error(), "cut-off Parquet") {
			t.Fatalf("%d of %d bytes: %v", size, len(file), err)
		}
	}
}

func FuzzToCSV(f *testing.F) {
	f.Add(written(f))
	f.Fuzz(func(_ *testing.T, file []byte) { _ = sheet.ParquetToCSV(bytes.NewReader(file), io.Discard) })
}
