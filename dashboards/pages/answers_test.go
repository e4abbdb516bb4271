package pages_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/service"
)

// poorly is a set of observations with a NEWS2 of 5.
const poorly = "resp_rate=22 spo2=95 oxygen=air systolic_bp=125 heart_rate=115 consciousness=A temperature=36.8"

// nurse returns the hospital as a clinician of the ward east uses it.
func (h hospital) nurse(name string) hospital {
	h.Helper()
	token, _, err := h.Guard.Issue(h.Context(), access.Principal{Name: name, Role: access.Clinician, Wards: []string{"east"}}, 0)
	must(h, err)
	h.token = token
	return h
}

// alertOf returns a stay's oldest alert.
func (h hospital) alertOf(stay string) alerts.Alert {
	h.Helper()
	view, err := h.Stream.Queries.Stay(h.Context(), stay)
	must(h, err)
	return view.History[0]
}

func TestOfTwoWhoAnswerAtOnceOneIsTold(t *testing.T) {
	h := open(t, service.Options{})
	h.admit("east", "1", "Ada", ill)
	seen := h.alertOf("1")
	statuses := make([]int, 8)
	var answering sync.WaitGroup
	for i := range statuses {
		nurse := h.nurse(fmt.Sprint("nurse", i))
		answering.Go(func() {
			answer := nurse.request(t.Context(), "/api/v1/alerts/"+seen.ID+"/ack", fmt.Sprintf(`{"revision":%d}`, seen.Revision), "Content-Type", "application/json")
			statuses[i] = answer.StatusCode
			answer.Body.Close()
		})
	}
	answering.Wait()
	owner := h.alertOf("1").Owner
	for i, status := range statuses {
		if won := owner == fmt.Sprint("nurse", i); won && status != http.StatusOK || !won && status != http.StatusConflict {
			t.Fatalf("%s owns the alert, and the answers were %v", owner, statuses)
		}
	}
}

func TestAnAlertsPagesTellItsWholeStory(t *testing.T) {
	h := open(t, service.Options{})
	h.admit("east", "1", "Ada", poorly)
	path := "/alerts/" + h.alertOf("1").ID
	h.get(path).lacks("Since then")
	h.observe("1", time.Minute, ill)
	h.post(http.StatusConflict, path, "action=resolve&reason=Fine&revision=1").has("Not done", "has changed", "NEWS2 9")
	h.post(http.StatusUnprocessableEntity, path, "action=resolve&reason=+++").has("give a reason")
	h.post(http.StatusSeeOther, path, "action=snooze&for=90m&reason=Fluids")
	h.observe("1", 10*time.Minute, well)
	for _, page := range []string{path, "/stays/1"} {
		h.follow(page)("Since then").has("NEWS2 9", "Since then, at 08:10", `level-0">0<`, ">70<")
	}
	h.post(http.StatusSeeOther, path, "action=review&found=recovered&did=treatment&did=observe&reason=Better")
	h.submit(clinical.Event{Time: morning.Add(20 * time.Minute), Patient: "patient-1", Stay: "1", Kind: clinical.Transfer, Ward: "west", Level: clinical.WardLevel, Bed: "7"})
	h.submit(clinical.Event{Time: morning.Add(30 * time.Minute), Patient: "patient-1", Stay: "1", Kind: clinical.Discharge, Value: clinical.Word("died")})
	h.get(path).has("History", "Snoozed for 1 h 30 min by admin", "Reviewed by admin", "Already recovered. Treatment started", "Better",
		"Moved to west, bed 7", "Stay ended: the patient died").lacks("Discharged")
	h.get("/api/v1"+path).has(`"history"`, `"review":{"found":"recovered","did":["treatment","observe"]}`)
}

func TestAnotherWardsInboxRefuses(t *testing.T) {
	h := open(t, service.Options{})
	h.admit("west", "1", "Ada", ill)
	nurse := h.nurse("nurse")
	for _, query := range []string{"ward=west", "ward=west&state=open", "ward=west&state=resolved", "stay=1", "stay=1&state=resolved"} {
		nurse.post(http.StatusForbidden, "/alerts?"+query, "").has("outside your wards")
	}
	nurse.get("/alerts?ward=east").has("no unresolved alert")
}

func TestAFormIsRefusedForAnyoneButItsViewer(t *testing.T) {
	h := open(t, service.Options{})
	h.admit("east", "1", "Ada", ill)
	path := "/alerts/" + h.alertOf("1").ID
	h.nurse("Ann").get("/alerts").has(`name="shown_to" value="Ann"`)
	h.nurse("Bea").post(http.StatusConflict, path, "action=ack&shown_to=Ann").has("Not saved", "Bea")
	if a := h.alertOf("1"); a.State != alerts.Open {
		t.Errorf("%+v", a)
	}
}

func TestABrowserIsNeverRefusedInJSON(t *testing.T) {
	h := open(t, service.Options{})
	fromPage := []string{"Authorization", "", "Accept", "text/html", "Referer", h.URL + "/triage?stay=1"}
	answer := h.post(http.StatusSeeOther, "/triage", "age=70", fromPage...).has("/signin?next=%2Ftriage%3Fstay%3D1")
	h.get(answer.text).has("Not saved", "Access token")
	for range 11 {
		answer = h.post(http.StatusSeeOther, "/signin", "token=wrong&next=/board", fromPage...)
	}
	h.get(answer.text).has("too many failed sign-ins", `value="/board"`)
}

func TestFeedsCountWhatTheyListAndDismissWhatWasSeen(t *testing.T) {
	h := open(t, service.Options{})
	send := func(rows ...string) {
		h.post(http.StatusOK, "/api/v1/events?wait=true", "time,patient,kind,code,value\n"+strings.Join(rows, "\n"), "Content-Type", "text/csv")
	}
	send("noon,p,observation,spo2,98", "2026-03-02T08:00:00Z,p,observation,spo2,980", "2026-03-02T08:00:00Z,q,observation,spo2,981")
	const implausible = "source=admin&cause=implausible&code=spo2"
	h.get("/feeds").has("Rejected messages <small>3 of 3<")
	h.get("/feeds?source=admin&code=").has("Rejected messages <small>1 of 1<").lacks("980")
	_, latest, _ := strings.Cut(h.get("/feeds?"+implausible).has("<small>2 of 2<").text, `name="latest" value="`)
	latest, _, _ = strings.Cut(latest, `"`)

	h.observe("1", time.Hour, well)
	send("2026-03-02T09:00:00Z,r,observation,spo2,982")
	h.post(http.StatusOK, "/feeds/dismiss", implausible+"&latest="+latest).has("off the lists: 2.")
	h.get("/feeds").has("<small>2 of 2<", ",982").lacks(",980", ",981")
	h.post(http.StatusUnprocessableEntity, "/feeds/dismiss", "id=")
}
