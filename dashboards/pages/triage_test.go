package pages_test

import (
	"net/http"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/service"
	"github.com/wardcast/wardcast/triage"
	"github.com/wardcast/wardcast/triage/table"
)

// twoModels returns a saved Madrid network, and CRABNs with grades by outcome.
func twoModels(t *testing.T) map[string]*triage.Model {
	prognosis, err := triage.Open(filepath.Join(testenv.Root(), "triage", "testdata", "madrid-1.json"))
	must(t, err)
	grade, err := triage.Fit(t.Context(), table.FromCharts(simulatedCharts(), table.Snapshot{At: clinical.Day}), triage.Options{Method: triage.CRABNs})
	must(t, err)
	return map[string]*triage.Model{"madrid": prognosis, "crabns": grade}
}

func TestTriageSaysWhatItNeeds(t *testing.T) {
	open(t, service.Options{}).get("/triage").has(`href="/triage"`, "No triage model is loaded", "wardcast triage fit")
}

func TestTriageFromAChart(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	h := open(t, service.Options{Triage: twoModels(t)})
	h.admit("east", "bed-7", "Ada", "age=85 heart_rate=100.04")
	h.observe("bed-7", 21*clinical.Day, "heart_rate=55 spo2=88")
	const page = "/triage?model=madrid&stay=bed-7"
	filled := h.get(page).has("east bed-7", "as it stood at admission", "Tue 3 Mar 08:00", "day 22", `href="/stays/bed-7"`, "Charted 100, 2 Mar 08:00", "ruled out").lacks(`value="55"`, `value="88"`)

	death := func(m markup) string { return regexp.MustCompile(`<meter value="[^"]*"`).FindString(m.text) }
	typed := h.post(http.StatusOK, "/triage?model=madrid", "age=85&heart_rate=%3E100&icu=no").has("Not so far is not never")
	if again := h.post(http.StatusOK, page, "age=85&heart_rate=100"); death(filled) == "" || death(again) != death(filled) || death(typed) != death(filled) {
		t.Errorf("death: %s from the chart, %s from its form, and %s typed", death(filled), death(again), death(typed))
	}

	h.submit(clinical.Event{Time: morning.Add(22*clinical.Day + time.Hour), Patient: "patient-bed-7", Stay: "bed-7", Kind: clinical.Discharge, Value: clinical.Word("died")})
	h.get(page).has("This stay has ended", "the patient died", "Death", "happened").lacks("east bed-7", "as they are now")
	h.get("/triage?model=crabns").has("left alive within 14 days", "died within 7 days", "how past stays ended")
}

func TestTriageInABrowser(t *testing.T) {
	needBrowser(t)
	t.Parallel()
	h := open(t, service.Options{Triage: twoModels(t)})
	b := newBrowser(t, h.URL)
	b.signIn(adminToken)
	holds := func(age, findings string) {
		t.Helper()
		b.await(`"[" + document.querySelector("[name=age]").value + "]"`, "["+age+"]")
		b.sees("#assessment h2", findings)
	}
	click := func(selector string) { b.run(`document.querySelector("` + selector + `").click()`) }
	b.visit("/triage")
	b.press("[name=age]", "85")
	holds("85", "from 1 finding")
	click(".tabs a:last-child")
	b.sees(".tabs [aria-current]", "Madrid")
	holds("85", "from 1 finding")
	b.press("[name=heart_rate]", "130")
	holds("85", "from 2 findings")
	b.run("history.back()")
	b.sees(".tabs [aria-current]", "CRABNs")
	holds("85", "from 2 findings")

	click(".top [href='/triage']") // the next patient
	holds("", "from 0 findings")

	b.do(chromedp.EmulateViewport(360, 640))
	b.visit("/triage?model=madrid")
	b.press("#findings button", "")
	b.await(`scrollY > 300 && (box => box.top >= 0 && box.height > 0 && box.bottom < innerHeight/2)(document.querySelector("#assessment .glance b").getBoundingClientRect())`, "true")
}
