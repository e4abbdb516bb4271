package upgrade

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/wardcast/wardcast/store/storetest"
)

// table is a copy of a ClickHouse table that any version of the server can load.
type table struct {
	Name, Definition string
	Columns          []string
	Rows             [][]any
}

// saveTables copies every row, merged or not, with all its columns but the time of storing.
func saveTables(t *testing.T, dsn string) []byte {
	conn := storetest.Connect(t, dsn)
	var names []struct {
		Name string `ch:"name"`
	}
	check(t, conn.Select(t.Context(), &names, "SELECT name FROM system.tables WHERE database = currentDatabase()"))
	var tables []table
	for _, listed := range names {
		saved := table{Name: listed.Name}
		check(t, conn.QueryRow(t.Context(), "SHOW CREATE TABLE "+saved.Name).Scan(&saved.Definition))
		rows := must(conn.Query(t.Context(), "SELECT * FROM "+saved.Name))
		saved.Columns = rows.Columns()[:len(rows.Columns())-1]
		for rows.Next() {
			var cells []any
			for _, column := range rows.ColumnTypes() {
				cells = append(cells, reflect.New(column.ScanType()).Interface())
			}
			check(t, rows.Scan(cells...))
			for i, cell := range cells {
				cells[i] = nil
				if value := reflect.Indirect(reflect.ValueOf(cell).Elem()); value.IsValid() {
					cells[i] = value.Interface()
				}
			}
			saved.Rows = append(saved.Rows, cells[:len(saved.Columns)])
		}
		check(t, rows.Err())
		tables = append(tables, saved)
	}
	var encoded bytes.Buffer
	check(t, gob.NewEncoder(&encoded).Encode(tables))
	return encoded.Bytes()
}

func loadTables(t *testing.T, dsn string, encoded []byte) {
	conn := storetest.Connect(t, dsn)
	var tables []table
	check(t, gob.NewDecoder(bytes.NewReader(encoded)).Decode(&tables))
	for _, saved := range tables {
		check(t, conn.Exec(t.Context(), saved.Definition))
		batch := must(conn.PrepareBatch(t.Context(), "INSERT INTO "+saved.Name+" ("+strings.Join(saved.Columns, ", ")+")"))
		for _, row := range saved.Rows {
			check(t, batch.Append(row...))
		}
		check(t, batch.Send())
	}
}

// dashboardStillRuns checks that the upgraded tables accept every query of the release's Grafana dashboard.
func dashboardStillRuns(t *testing.T, dsn string) {
	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ RawSQL string }
		}
	}
	check(t, json.Unmarshal(read(unpack(t, "files"), "deploy/grafana-dashboard.json"), &dashboard))
	conn, period := storetest.Connect(t, dsn), strings.NewReplacer("${__from}", "0", "${__to}", "4000000000000")
	for _, panel := range dashboard.Panels {
		rows, err := conn.Query(t.Context(), period.Replace(panel.Targets[0].RawSQL))
		if err == nil {
			err = rows.Close()
		}
		if err != nil {
			t.Errorf("the release's panel %q: %v", panel.Title, err)
		}
	}
}
