package pages_test

import (
	"encoding/csv"
	"html"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/percent"
	"github.com/wardcast/wardcast/planning"
	"github.com/wardcast/wardcast/service"
	"github.com/wardcast/wardcast/service/config"
)

func TestThePlanner(t *testing.T) {
	const north, inner = "Ward 7, North", `内科 "A"`
	settings := config.Default()
	settings.Capacity = planning.Capacity{ICU: 3, Wards: map[string]int{north: 4, inner: 5}}
	h := open(t, service.Options{Config: settings})
	h.get("/planner").has("no data to forecast from").lacks("0.1%")

	var events []clinical.Event
	for i, ward := range []string{"emptied", north, inner, "micu", "sicu"} {
		admit := clinical.Event{Time: morning, Patient: ward, Stay: strconv.Itoa(i), Kind: clinical.Admit, Ward: ward, Level: clinical.WardLevel}
		if strings.HasSuffix(ward, "icu") {
			admit.Level = clinical.ICU
		}
		events = append(events, admit, clinical.Event{Time: morning, Patient: ward, Stay: admit.Stay, Kind: clinical.Drug, Code: "insulin"})
	}
	h.submit(append(events, clinical.Event{Time: morning.Add(12 * time.Hour), Patient: "emptied", Stay: "0", Kind: clinical.Discharge, Value: clinical.Word("alive")})...)
	h.awaitPage("/planner", `<option value="emptied">`).
		has("Likeliest to overflow", "Net transfers", "Intensive care</a>", "Mon 2 Mar to Mon 9 Mar", "Whole hospital", north, "is old enough to be checked").lacks("no capacity is set")

	// The headline, the table and the file give the same peaks.
	const icu = "/planner?ward=all:icu&days=3&closed=1&closed_in="
	rows, _ := h.csvFile(icu + "&download=beds")
	var chances []float64
	var cells []string
	for _, row := range rows[1:] {
		chance, err := strconv.ParseFloat(row[slices.Index(rows[0], "peak_p_overflow")], 64)
		must(t, err)
		chances, cells = append(chances, chance), append(cells, "<b>"+html.EscapeString(percent.Chance(chance))+"</b>")
	}
	h.get(icu).has("1 closed in Intensive care", "of 2<", `id="worst">`+html.EscapeString(percent.Chance(slices.Max(chances)))).has(cells...)

	form := url.Values{"closed": {"1", "2", ""}, "closed_in": {north, inner, ""}, "stays": {"50"}, "per_day": {"40"}, "80+": {"1"}}.Encode()
	scenario := "40 admissions a day; 100% aged 80+; stays +50%; 1 closed in " + north + "; 2 closed in " + inner
	for _, what := range []string{"beds", "drugs"} {
		rows, name := h.csvFile("/planner?" + form + "&download=" + what)
		if !slices.ContainsFunc(rows, func(row []string) bool { return slices.Contains(row, inner) && slices.Contains(row, scenario) }) || !strings.Contains(name, "2_closed_in_内科") {
			t.Errorf("%s holds %q", name, rows)
		}
	}
	h.get("/planner?"+form+"&ward="+url.QueryEscape(north)).has("are not counted against", "of 3<", "Without the scenario")
	h.get("/api/v1/occupancy?ward=" + url.QueryEscape(north) + "&closed=" + url.QueryEscape(north+"=3")).has(`"capacity":1,`)

	for form, problem := range map[string]string{
		"days=99": "28 days", "0-39=0": "not all zero", "stays=long&download=beds": "must be a number", "closed=1.5": "whole number",
		"ward=all:icu&closed=4&download=beds": "has 3 beds",
	} {
		h.post(http.StatusBadRequest, "/planner?"+form, "").has(north, problem)
	}
}

// csvFile returns the rows of a CSV file, and its name.
func (h hospital) csvFile(path string) (rows [][]string, name string) {
	h.Helper()
	answer := h.request(h.Context(), path, "")
	defer answer.Body.Close()
	_, disposition, err := mime.ParseMediaType(answer.Header.Get("Content-Disposition"))
	must(h, err)
	rows, err = csv.NewReader(answer.Body).ReadAll()
	must(h, err)
	return rows, disposition["filename"]
}

// await asks for a page until it is as wanted, since what comes from the store lags.
func (h hospital) await(path string, wanted func(page string) bool) markup {
	h.Helper()
	page := h.get(path)
	for deadline := time.Now().Add(2 * time.Minute); !wanted(page.text); page = h.get(path) {
		if time.Now().After(deadline) {
			h.Fatalf("%s is still:\n%s", path, page.text)
		}
		time.Sleep(50 * time.Millisecond)
	}
	return page
}

func (h hospital) awaitPage(path, piece string) markup {
	h.Helper()
	return h.await(path, func(page string) bool { return strings.Contains(page, piece) })
}
