package dashboards_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/service"
	"github.com/wardcast/wardcast/store/storetest"
)

// tangled has a correction, a retraction, a merge, a cancelled discharge, readings with no stay, and a patient with no bed.
const tangled = `
	07:30,ann,,observation,lactate,<0.5,mmol/L
	08:00,ann,s1,admit,,,,east,Ann
	08:10,ann,s1,observation,heart_rate,180,/min,,,hr
	08:10,ann,s1,observation,heart_rate,80,/min,,,hr
	08:20,ann,s1,observation,spo2,60,%,,,ox
	08:20,ann,s1,observation,spo2,60,%,,,ox,retracted
	08:30,ann,,observation,resp_rate,18,/min
	08:40,ann,s1,discharge,,alive,,,,out
	08:40,ann,s1,discharge,,alive,,,,out,retracted
	09:00,aka,s2,admit,,,,west
	09:10,aka,s2,outcome,sepsis
	09:20,aka,,merge,,bob
	10:00,bob,s2,transfer,,,,north
	11:00,bob,s2,discharge,,died
	12:00,cy,,observation,potassium,4,mmol/L`

var inForce = []string{
	"07:30 ann observation lactate <0.5", "08:00 ann s1 admit east Ann", "08:10 ann s1 observation heart_rate 80", "08:30 ann s1 observation resp_rate 18",
	"09:00 bob s2 admit west", "09:10 bob s2 outcome sepsis", "10:00 bob s2 transfer north", "11:00 bob s2 discharge died",
	"12:00 cy observation potassium 4",
}

// readBack reads a file of any format as commands do, and gives a line for each event.
func readBack(t *testing.T, file []byte) (lines []string) {
	t.Helper()
	var batch ingest.Batch
	if err := new(ingest.Reader).ReadBytes(file, "export", ingest.Detect, &batch); err != nil || len(batch.Rejections) > 0 {
		t.Fatal(err, batch.Rejections)
	}
	for _, e := range batch.Events {
		cells := []string{e.Time.UTC().Format("15:04"), e.Patient, e.Stay, string(e.Kind), e.Code, e.Value.String(), e.Ward, e.Name}
		lines = append(lines, strings.Join(strings.Fields(strings.Join(cells, " ")), " "))
	}
	slices.Sort(lines)
	return lines
}

func TestExportGivesTheEventsInForce(t *testing.T) {
	for name, dsn := range map[string]func(*testing.T) string{
		"SQLite":     func(*testing.T) string { return "" },
		"ClickHouse": func(t *testing.T) string { return storetest.ClickHouse(t).DSN("wardcast") },
	} {
		t.Run(name, func(t *testing.T) {
			h := open(t, service.Options{ClickHouse: dsn(t)})
			h.send(tangled)
			for query, want := range map[string][]string{
				"": inForce, "format=jsonl": inForce, "format=parquet": inForce,
				"ward=east":                            inForce[:4],
				"ward=west&ward=north":                 inForce[4:8],
				"ward=west&since=" + at("10:30"):       nil,
				"ward=north&since=" + at("10:30"):      inForce[4:8],
				"since=" + at("11:30"):                 append(slices.Clone(inForce[:4]), inForce[8]),
				"until=" + at("10:00"):                 inForce[:6],
				"until=2020-01-01&format=parquet":      nil,
				"until=" + at("08:05") + "&no_names=1": {inForce[0], "08:00 ann s1 admit east"},
			} {
				if got := readBack(t, h.get("/export?"+query).body); !slices.Equal(got, want) {
					t.Errorf("%s:\n got %q\nwant %q", query, got, want)
				}
			}
		})
	}
}

func TestAnExportIsAuditedAndCanReplaceIDs(t *testing.T) {
	h := open(t, service.Options{})
	h.send(tangled)
	file := string(h.get("/export?replace_ids=true").body)
	for _, secret := range []string{"Ann", ",ann,", ",bob,", ",s1,", ",s2,"} {
		if strings.Contains(file, secret) {
			t.Errorf("%s is in\n%s", secret, file)
		}
	}
	if len(readBack(t, []byte(file))) != len(inForce) || file != string(h.get("/export?replace_ids=true").body) {
		t.Errorf("events are missing, or a second export has other ids:\n%s", file)
	}
	other := open(t, service.Options{})
	other.send(tangled)
	if file == string(other.get("/export?replace_ids=true").body) {
		t.Error("another service makes the same ids, so anyone can")
	}
	if got := h.get("/audit?action=export+events").text("audit.*.detail"); got != "[with replaced ids with replaced ids]" {
		t.Errorf("the audit trail has %s", got)
	}
	if refusal := string(h.api(422, "GET /export?ward=east&ward=West", "").body); !strings.Contains(refusal, "West") || !strings.Contains(refusal, "north") {
		t.Errorf("a misspelt ward: %s", refusal)
	}
	h.api(422, "GET /export?since=yesterday", "")
	h.api(422, "GET /export?since=2020-02-02&until=2020-02-01", "")
}

func TestAServiceTakesWhatAnotherExports(t *testing.T) {
	h := open(t, service.Options{})
	h.send(tangled)
	for name, files := range map[string][]string{"Parquet": {"/export?format=parquet"}, "patients": {"/patients/ann", "/patients/bob", "/patients/cy"}} {
		other := open(t, service.Options{})
		for _, file := range files {
			if receipt := other.api(200, "POST /events?wait=true", string(h.get(file).body)); receipt.text("rejected.#") != "0" {
				t.Errorf("%s: %s", file, receipt.body)
			}
		}
		if got := readBack(t, other.get("/export").body); !slices.Equal(got, inForce) {
			t.Errorf("%s:\n got %q\nwant %q", name, got, inForce)
		}
	}
}

func TestAnExportThatFailsIsNotTakenForWhole(t *testing.T) {
	testenv.Slow(t)
	server := storetest.ClickHouse(t)
	h := open(t, service.Options{ClickHouse: server.DSN("wardcast")})
	var rows strings.Builder
	rows.WriteString("time,patient,kind,code,value,unit\n")
	for patient := range 500 { // more than the connection holds, so the service is still reading when its store stops
		for reading := range 60 {
			fmt.Fprintf(&rows, "2020-02-01T08:%02d:00Z,%0480d,observation,weight,70,kg\n", reading, patient)
		}
	}
	h.api(200, "POST /events?wait=true", rows.String(), "Content-Type", "text/csv")
	reply := h.request(t.Context(), "GET /api/v1/export", "")
	defer reply.Body.Close()
	server.Stop()
	if data, err := io.ReadAll(reply.Body); err == nil || reply.StatusCode != http.StatusOK {
		t.Errorf("%s: %d bytes came without an error", reply.Status, len(data))
	}
}
