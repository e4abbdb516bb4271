package pages_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/service"
	"github.com/wardcast/wardcast/store/storetest"
)

func TestPlannerModelAndTriageOnClickHouseAndWithoutIt(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	clickhouse := storetest.ClickHouse(t)
	o := options(t)
	o.Model, o.Triage, o.ClickHouse, o.EventClock = model(t), twoModels(t), clickhouse.DSN("ward"), true
	s, err := service.Open(t.Context(), o)
	h := run(t, s, err)
	h.admit("east", "1", "Ada", well+" age=80")
	h.admit("emptied", "2", "Bo", well)
	h.submit(clinical.Event{Time: morning.Add(time.Hour), Patient: "patient-2", Stay: "2", Kind: clinical.Discharge, Value: clinical.Word("alive")})

	const unread, unreached = "store cannot be read", "store cannot be reached"
	check := func(patients string) (planner, model markup) {
		t.Helper()
		h.get("/triage?model=madrid&stay=1").has("the live forecast", `value="80"`, "Death")
		h.post(http.StatusOK, "/triage", "age=70").has("from 1 finding")
		if rows, _ := h.csvFile("/planner?download=beds"); rows[len(rows)-8][2] != patients {
			t.Errorf("the download is %q", rows)
		}
		return h.get("/planner").has(`<option value="emptied">`, "In beds now</dt><dd>"+patients, "Day by day", "Drug demand"), h.get("/model").has("Clusters")
	}
	h.awaitPage("/planner", `<option value="emptied">`) // only the store knows of that ward
	planner, model := check("1")
	planner.lacks(unread)
	model.lacks(unreached)

	clickhouse.Stop()
	h.admit("west", "3", "Cy", well)
	planner, model = check("2")
	planner.has(unread)
	model.has(unreached, `id="alert-rate"`)

	clickhouse.Start()
	h.admit("north", "4", "Di", well)
	h.await("/planner", func(page string) bool { return !strings.Contains(page, unread) })
	h.await("/model", func(page string) bool { return !strings.Contains(page, unreached) })
	check("3")
}
