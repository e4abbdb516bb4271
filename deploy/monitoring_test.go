package deploy

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/planning"
	"github.com/wardcast/wardcast/store"
	"github.com/wardcast/wardcast/store/storetest"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

func check(tb testing.TB, err error) {
	tb.Helper()
	must(0, err)(tb)
}

func TestPrometheusRules(t *testing.T) {
	if output, err := exec.Command(testenv.Program(t, "promtool"), "test", "rules", "testdata/rules-test.yml").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

// oneOfEach has something for every panel to show.
func oneOfEach(now time.Time) store.Batch {
	raised := alerts.Notice{Page: true, Change: alerts.Raised, Alert: alerts.Alert{ID: "a", Revision: 1, Rule: alerts.NEWS2, State: alerts.Open, Opened: now, Updated: now}}
	taken := alerts.Notice{Change: alerts.Taken, Alert: alerts.Alert{ID: "b", Revision: 2, State: alerts.Acknowledged, Opened: now, Updated: now.Add(90 * time.Second)}}
	beds := func(ward string, asOf time.Time, n int) planning.Row {
		return planning.Row{AsOf: asOf, Ward: ward, Point: planning.Point{Time: now, Band: planning.Band{Mean: float64(n), P10: n, P50: n, P90: n}}}
	}
	return store.Batch{
		Events: []clinical.Event{
			{Time: now, Patient: "p", Stay: "s1", Kind: clinical.Admit, Ward: "west", ID: "adt"},
			{Time: now, Patient: "p", Stay: "s1", Kind: clinical.Admit, Ward: "east", ID: "adt", Issued: now},
			{Time: now, Patient: "q", Stay: "cancelled", Kind: clinical.Admit},
			{Time: now, Patient: "q", Stay: "cancelled", Kind: clinical.Admit, Retracted: true},
			{Time: now.Add(time.Hour), Patient: "p", Stay: "s1", Kind: clinical.Observation, Code: "spo2", Value: clinical.Number(19), ID: "o"},
			{Time: now.Add(2 * time.Hour), Patient: "p", Stay: "s1", Kind: clinical.Observation, Code: "spo2", Value: clinical.Number(91), ID: "o"},
		},
		Forecasts: []forecast.Forecast{
			{Stay: "s1", Ward: "east", AsOf: now, Risk: forecast.Risk{Severity: 3, Death: 0.25}, Drugs: map[string]float64{"insulin": 0.5}},
			{Stay: "mild", Ward: "east", AsOf: now, Model: "replaced", Risk: forecast.Risk{Severity: 3}},
			{Stay: "mild", Ward: "east", AsOf: now, Model: "in force", Risk: forecast.Risk{Severity: 1}},
			{Stay: "mild", Ward: "east", AsOf: now, Model: "beside", Silent: true, Risk: forecast.Risk{Severity: 4}},
		},
		Notices:    []alerts.Notice{raised, taken},
		Deliveries: []deliver.Delivery{{Key: "a-1", State: deliver.Failed, Time: now}},
		Rejections: []clinical.Rejection{{ID: "r", Time: now, Source: "lab", Cause: clinical.Unmapped, Code: "HR"}},
		Occupancy:  []planning.Row{beds("east", now, 5), beds("all", now, 5), beds("all", now.Add(-clinical.Day), 8)},
	}
}

func TestDocumentedQueries(t *testing.T) {
	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ RawSQL string }
		}
	}
	check(t, json.Unmarshal(must(os.ReadFile("grafana-dashboard.json"))(t), &dashboard))
	// The end of each panel's first row.
	want := map[string]string{
		"Open alerts": "1", "Pages": "1", "Median time to acknowledge": "90", "Failed deliveries": "1",
		"Beds in use, by ward": "east 5", "Beds in use, beside the forecast of a day before": "5 8 8 8",
		"Latest bed forecast": "5 5 5 ", "Error of bed forecasts, by days ahead": "1 1 3 0",
		"Pages an hour, by rule": "news2 1", "Stays at severity 3 or 4 each day, by ward": "east 1",
		"Admissions, discharges and deaths a day": "1 0 0", "Events received an hour, by kind": "admit 4",
		"Input that was set aside": "lab unmapped HR 1",
	}
	var manual []string
	for _, block := range regexp.MustCompile("(?s)```sql\n(.*?);\n```").FindAllStringSubmatch(string(must(os.ReadFile("../docs/storage.md"))(t)), -1) {
		manual = append(manual, strings.Split(block[1], ";\n")...)
	}
	wantOfManual := []string{"2024-03-01T14:00:00Z 91", "east 1", "0.25 0.5"}
	if len(manual) != len(wantOfManual) {
		t.Fatalf("the manual has %d queries", len(manual))
	}
	now := time.Date(2024, 3, 1, 12, 0, 0, 0, time.UTC)
	period := strings.NewReplacer("${__from}", strconv.FormatInt(now.UnixMilli()-1e7, 10), "${__to}", strconv.FormatInt(now.UnixMilli()+1e7, 10))

	for name, start := range map[string]func(testing.TB) *storetest.Server{"ClickHouse": storetest.ClickHouse, "Current": storetest.Current} {
		t.Run(name, func(t *testing.T) {
			dsn := start(t).DSN("wardcast")
			s := must(store.Open(t.Context(), dsn))(t)
			defer s.Close()
			for range 2 { // a replay must not count twice
				check(t, s.Append(t.Context(), oneOfEach(now)))
			}
			db := clickhouse.OpenDB(must(clickhouse.ParseDSN(dsn))(t))
			defer db.Close()
			for i, query := range manual {
				if got, err := firstRow(db, query); err != nil || !strings.HasSuffix(got, wantOfManual[i]) {
					t.Errorf("%s: got %q, %v; want it to end in %q", query, got, err, wantOfManual[i])
				}
			}
			for _, panel := range dashboard.Panels {
				got, err := firstRow(db, period.Replace(panel.Targets[0].RawSQL))
				if ending, known := want[panel.Title]; err != nil || !known || !strings.HasSuffix(" "+got, " "+ending) {
					t.Errorf("%s: got %q, %v; want it to end in %q", panel.Title, got, err, ending)
				}
			}
		})
	}
}

func firstRow(db *sql.DB, query string) (string, error) {
	rows, err := db.Query(query)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil || !rows.Next() {
		return "", cmp.Or(err, rows.Err())
	}
	cells := make([]any, len(columns))
	for i := range cells {
		cells[i] = new(sql.NullString)
	}
	err = rows.Scan(cells...)
	for i, cell := range cells {
		columns[i] = cell.(*sql.NullString).String
	}
	return strings.Join(columns, " "), err
}
