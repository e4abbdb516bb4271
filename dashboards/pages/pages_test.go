package pages_test

import (
	"bufio"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/service"
	"github.com/wardcast/wardcast/service/config"
)

func TestMissingAndOldValuesNeverLookNormal(t *testing.T) {
	h := open(t, service.Options{})
	h.admit("fresh", "1", "Ada", well)
	h.admit("partial", "2", "Bo", "heart_rate=70")
	h.admit("unseen", "3", "Cy", "age=50")
	const old = `level-0 old">`

	h.get("/board?ward=fresh").has(`score level-0">0<`, `level-0">70<`).lacks(old+"70", old+"none")
	h.get("/board?ward=partial").has(`partial">≥0`, "6 parameters missing", old+"none")
	h.get("/board?ward=unseen").has(`partial">?`)

	h.observe("2", 13*time.Hour, "heart_rate=71")
	h.get("/board?ward=fresh").has(`partial">?`, old+"70", "13h", "60m late")
	h.get("/stays/1").has("No recent vitals", old+"70")
	h.get("/stays/2").has("Lacks Breathing rate")
}

func TestStaysThatHaveEndedOrNotBegunHaveNoForecast(t *testing.T) {
	h := open(t, service.Options{Model: model(t)})
	h.admit("east", "1", "Ada", ill)
	h.get("/stays/1").has("Death in this stay", "Why", "What if", "Where the patient will be")
	h.submit(clinical.Event{Time: morning.Add(time.Hour), Patient: "patient-1", Stay: "1", Kind: clinical.Discharge, Value: clinical.Word("died")})
	h.get("/stays/1").has("This stay has ended", "died", ">135<sup").lacks("Stay ends", "Enter observations")
	h.get("/board").has("No patient is in a bed")

	h.observe("2", time.Hour, well)
	h.get("/stays/2").has("no admission received", ">70<").lacks("Stay ends")
	h.post(http.StatusNotFound, "/stays/3", "").has("No such stay")
}

func TestPagesSayWhenThereIsNoModel(t *testing.T) {
	h := open(t, service.Options{})
	h.admit("east", "1", "Ada", well)
	for _, path := range []string{"/board", "/wall", "/handover", "/wards", "/stays/1", "/model"} {
		h.get(path).has("No model is loaded").lacks("Simulated")
	}
	h.get("/planner").has("no model")
}

func TestAReplayHasNoDateBeforeItsFirstEvent(t *testing.T) {
	h := open(t, service.Options{})
	h.get("/handover").has("No event yet").lacks("1 Jan")
	h.get("/api/v1/occupancy").has(`"as_of":"2`).lacks("0001-")
	h.admit("east", "1", "Ada", well)
	h.get("/api/v1/occupancy").has(`"as_of":"2026-03-02T08:00`, `"mean":1,`)
}

func TestEveryPageOfTheDemoIsLabelled(t *testing.T) {
	testenv.Slow(t)
	demo, err := service.OpenDemo(t.Context(), options(t), 1, 20)
	h := run(t, demo, err)
	census, err := h.Stream.Queries.Census(t.Context(), "")
	must(t, err)
	for path, content := range map[string]string{
		"/signin": "Access token", "/board": census[0].Name, "/wall": census[0].Bed, "/handover": census[0].Name,
		"/wards": "Alder", "/alerts?state=resolved": "Resolved", "/model": "Clusters", "/feeds": "Lag", "/triage": "Triage",
		"/reports": "Compare the days after it with the trial",
		"/planner?days=14&admissions=20&closed=1&closed_in=ICU": "Without the scenario",
		"/stays/" + census[0].Stay + "?span=ahead":              "When the stay ends",
	} {
		h.get(path).has("Simulated data", content).lacks("NaN", "%!", "ZgotmplZ", " style=")
	}
}

func TestTextStaysText(t *testing.T) {
	const text = `"><img src=x>/?#` + "\u2028"
	h := open(t, service.Options{Model: model(t)})
	h.admit(text+"w", text+"b", text+"n", ill)
	stay := "/stays/" + url.PathEscape(text+"b")
	for _, path := range []string{"/board", "/wall", "/handover", "/wards", "/alerts", "/planner", "/reports", stay, stay + "/observations", stay + "/sets", stay + "/care", stay + "/place", "/admit"} {
		h.get(path).has("&lt;img src=x&gt;").lacks("<img src=x")
	}
	h.post(http.StatusUnprocessableEntity, stay+"/what-if", "spo2="+url.QueryEscape(text)).lacks("<img src=x")
}

func TestAnyStayOpensFromItsLink(t *testing.T) {
	h := open(t, service.Options{})
	board, err := url.Parse("/board")
	must(t, err)
	for i, stay := range []string{".", "..", "/", "~..", "~1", "a/../b"} {
		ward, name := fmt.Sprint("ward", i), fmt.Sprint("Ada", i)
		h.admit(ward, stay, name, well)
		_, link, _ := strings.Cut(h.get("/board?ward="+ward).text, `scope="row"><a href="`)
		link, _, _ = strings.Cut(link, `"`)
		page, err := board.Parse(strings.ReplaceAll(link, "%2E", ".")) // as a browser resolves it
		must(t, err)
		for _, path := range []string{page.String(), page.String() + "/observations", "/api/v1" + page.String()} {
			h.get(path).has(name)
		}
	}
}

func TestTheWallNamesNobody(t *testing.T) {
	h := open(t, service.Options{})
	h.submit(clinical.Event{Time: morning, Patient: "mrn-7", Stay: "visit-9", Kind: clinical.Admit, Ward: "east", Level: clinical.WardLevel, Bed: "E4", Name: "Ada"})
	h.get("/wall").has("E4").lacks("Ada", "mrn-7", "visit-9")
}

func TestTimesAreInTheHospitalsZone(t *testing.T) {
	settings := config.Default()
	settings.Zone = time.FixedZone("CST", 8*3600)
	h := open(t, service.Options{Config: settings})
	h.admit("east", "1", "Ada", well)
	h.observe("1", 2*time.Hour, ill)
	h.get("/stays/1").has("Mon 2 Mar 18:00", "CST", "admitted Mon 2 Mar 16:00", `level-3">9<`)
	h.get("/stays/1?at=2026-03-02T17:00").has(`data-live=""`, "This is the past", `score level-0">0<`).lacks(">135<sup", "Enter observations")
	h.post(http.StatusBadRequest, "/stays/1?at=noon", "").has("is not a time")
}

// follow opens a page's stream, and returns a function that waits for an event that holds some text.
func (h hospital) follow(path string) func(text string) markup {
	answer := h.request(h.Context(), path, "", "Accept", "text/event-stream")
	h.Cleanup(func() { answer.Body.Close() })
	lines := bufio.NewReader(answer.Body)
	return func(text string) markup {
		h.Helper()
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
			line, err := lines.ReadString('\n')
			must(h, err)
			if strings.Contains(line, text) {
				return markup{h.TB, line}
			}
		}
		h.Fatalf("no event held %q", text)
		return markup{}
	}
}

func TestASharedCensusShowsEachViewerOnlyTheirWards(t *testing.T) {
	h := open(t, service.Options{})
	h.admit("east", "1", "Ada", well)
	h.admit("east", "2", "Bo", well)
	h.admit("west", "3", "Cy", well)
	nurse := h
	var err error
	nurse.token, _, err = h.Guard.Issue(t.Context(), access.Principal{Name: "nurse", Role: access.Clinician, Wards: []string{"east"}}, 0)
	must(t, err)

	everyone, east := h.follow("/board"), nurse.follow("/board")
	everyone("<main").has("Cy")
	east("<main").has("Ada").lacks("Cy", "=west")

	h.observe("2", 0, "temperature=39.5")
	east(">39.5<").has("Bo", "data-same").lacks("Ada", "Cy") // a row that has not changed is not sent

	move := func(ward string, after time.Duration) {
		h.submit(clinical.Event{Time: morning.Add(after), Patient: "patient-1", Stay: "1", Kind: clinical.Transfer, Ward: ward, Level: clinical.WardLevel, Bed: "1"})
	}
	move("west", time.Second)
	h.observe("2", 2*time.Second, "temperature=39.6")
	east(">39.6<").lacks("Ada", "data-same")
	move("east", 3*time.Second)
	east("Ada") // the browser has dropped her row, so it is sent whole again
}

func TestAnsweringAnAlert(t *testing.T) {
	h := open(t, service.Options{})
	h.admit("east", "1", "Ada", ill)
	raised, err := h.Stream.Queries.Alerts(t.Context())
	must(t, err)
	path := "/alerts/" + raised[0].ID

	h.post(http.StatusUnprocessableEntity, path, "action=snooze&for=1h").has("eason")
	h.post(http.StatusSeeOther, path, "action=snooze&for=1h&reason=In+radiology&back=//elsewhere.example").has("/alerts").lacks("elsewhere")
	h.get("/alerts").has("Ada", "Snoozed until 09:00 by admin")
	h.post(http.StatusSeeOther, path, "action=resolve&reason=Reviewed&back=/stays/1").has("/answered?back=%2Fstays%2F1")
	h.get("/alerts").has("no unresolved alert")
	h.get("/alerts?state=resolved").has("Ada")
	h.get(path).has("Breathing rate", "Raised", "Snoozed for 1 h by admin", "In radiology", "Closed by admin", "Reviewed")
}

func TestOverflowsShareOneLineOfTheBoard(t *testing.T) {
	h := open(t, service.Options{})
	h.admit("east", "1", "Ada", well)
	for _, c := range []alerts.Condition{
		{Rule: alerts.Overflow, Ward: "west", Priority: alerts.Low, Summary: "West is filling"},
		{Rule: alerts.Overflow, Ward: "east", Priority: alerts.Medium, Summary: "East is full"},
		{Rule: alerts.SilentFeed, Ward: "west", Priority: alerts.Low, Summary: "West is silent"},
	} {
		c.Active = true
		must(t, h.Stream.Log.Report(t.Context(), c))
	}
	h.submit()
	h.get("/board").has("West is silent", "East is full", `/planner">1 more`).lacks("West is filling")
	h.get("/board?ward=west").has("West is silent", "West is filling").lacks("East is full", "1 more")
}

func TestFeedsListAndReplayRejections(t *testing.T) {
	h := open(t, service.Options{})
	h.post(http.StatusOK, "/api/v1/events?wait=true", "time,patient,kind,code,value\n2026-03-02T08:00:00Z,p,observation,spo2,980\n", "Content-Type", "text/csv")
	h.get("/feeds").has("Implausible", "spo2", "Rejected messages", "980")
	h.post(http.StatusOK, "/feeds/replay", "code=spo2").has("Read again</dt><dd>1<", "Cleared</dt><dd>0<")
}
