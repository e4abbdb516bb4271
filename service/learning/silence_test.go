package learning_test

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	shipped "github.com/wardcast/wardcast/forecast/starter"
	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/service"
	"github.com/wardcast/wardcast/service/config"
)

var everyPage = []string{"/board", "/wall", "/handover", "/wards", "/stays/a", "/alerts", "/planner", "/model", "/feeds"}

func TestTheStarterIsShownAndMarkedButActsOnNothing(t *testing.T) {
	h := open(t, service.Options{Starter: starter})
	// Their NEWS2 is the same, so each pair would be in the order of risk if that counted.
	for i := range 8 {
		h.send(h.patient(string(rune('a'+i)), map[string]float64{"lactate": []float64{1, 3.9}[i%2], "heart_rate": 80})...)
	}
	order := func() (stays string) {
		for _, after := range strings.Split(h.call(200, "GET /board", ""), `href="/stays/`)[1:] {
			if !strings.Contains(stays, after[:1]) {
				stays += after[:1]
			}
		}
		return stays
	}
	unchecked := order()
	for _, path := range everyPage {
		h.shows(path, "not yet checked on this hospital’s patients")
	}
	for _, path := range []string{"/stays/b", "/stays/b/forecasts", "/stays"} {
		h.shows("/api/v1"+path, `"unchecked":true`, "p_deteriorate_24h")
	}
	h.shows("/api/v1/stays/b/risk-assessment", `"preliminary"`)
	if raised := must(h.Stream.Queries.Alerts(t.Context())); len(raised) > 0 {
		t.Errorf("it raised %+v", raised)
	}

	h.call(204, "DELETE /api/v1/model", "")
	h.restart()
	h.call(404, "GET /api/v1/model", "")
	if none := order(); none != unchecked || len(none) != 8 {
		t.Errorf("the board's order was %s, and with no model is %s", unchecked, none)
	}
	h.call(200, "PUT /api/v1/model", past())
	if checked := order(); strings.Trim(checked[:4], "bdfh") != "" || checked == unchecked {
		t.Errorf("a validated model orders the board as %s", checked)
	}
}

func TestOverflowAlertsAreThoseOfAServiceWithNoModel(t *testing.T) {
	testenv.Slow(t)
	warning := func(o service.Options) string {
		h := open(t, o)
		h.send(days(0, 10)...)
		h.options.Config = config.Default()
		h.options.Config.Capacity.Wards = map[string]int{"east": len(must(h.Stream.Queries.Census(t.Context(), "")))}
		h.options.Config.Capacity.Likely = 0.05
		h.restart()
		h.eventually("an overflow alert", func() bool { return len(h.alerts(alerts.Overflow)) > 0 })
		return h.alerts(alerts.Overflow)[0].Summary
	}
	none, unchecked := warning(service.Options{}), warning(service.Options{Starter: starter})
	if checked := warning(service.Options{Model: must(forecast.Load(strings.NewReader(past())))}); unchecked != none || checked == none {
		t.Errorf("with no model: %s\nwith the starter: %s\nwith a validated model: %s", none, unchecked, checked)
	}
}

func TestASilentTrialRecordsItsPagesAndSendsNone(t *testing.T) {
	h := open(t, service.Options{Trial: true, Model: must(forecast.Load(strings.NewReader(past())))})
	h.send(h.patient("a", map[string]float64{"resp_rate": 28, "spo2": 88, "heart_rate": 135, "lactate": 3.9, "potassium": 7})...)
	h.send(h.patient("taken", map[string]float64{"potassium": 7})...)
	raised := must(h.Stream.Queries.Alerts(t.Context()))
	for _, rule := range []alerts.Rule{alerts.NEWS2, alerts.CriticalLab, alerts.Risk} {
		if !slices.ContainsFunc(raised, func(a alerts.Alert) bool { return a.Rule == rule && a.WouldHavePaged == 1 && a.Paged == nil }) {
			t.Errorf("no %s alert says that it would have paged: %+v", rule, raised)
		}
	}
	for _, a := range raised {
		h.shows("/api/v1/alerts/"+a.ID, `"would_page":true`, `!"page":true`)
		h.call(200, "POST /api/v1/alerts/"+a.ID+"/ack", "")
		if a.Stay == "a" {
			h.call(200, "POST /api/v1/alerts/"+a.ID+"/undo", "")
		}
	}
	for _, path := range everyPage {
		h.shows(path, "Silent trial.")
	}
	h.shows("/alerts", "Would have paged")

	// A test page alone goes out. The pager gets notices in order, so it got none before.
	h.call(200, "POST /api/v1/alerts/test", `{"ward":"east"}`)
	h.eventually("the test page arrives", func() bool { return len(h.pager.notices()) > 0 })
	test := h.pager.notices()[0]
	if test.Rule != alerts.Test || !test.Page || test.WouldPage {
		t.Errorf("the pager got %+v", test)
	}

	// Once the trial is over, what nobody has answered pages, and the test does not page again.
	h.options.Trial = false
	h.restart()
	waiting := len(slices.DeleteFunc(raised, func(a alerts.Alert) bool { return a.Stay != "a" }))
	since := func() []alerts.Notice {
		return slices.DeleteFunc(h.pager.notices(), func(n alerts.Notice) bool { return n.Key == test.Key })
	}
	h.eventually("the unanswered alerts page", func() bool { return len(since()) >= waiting })
	if again := h.alerts(alerts.Test)[0]; again.Round != 1 {
		t.Errorf("the test is now %+v", again)
	}
	for _, n := range since() {
		if n.Stay != "a" || !n.Page || n.Change != alerts.Called {
			t.Errorf("the pager got %+v", n)
		}
	}
	h.shows("/board", "!Silent trial.")
}

// Readings that the training stays lacked raise the risk by their priors, which its thresholds never met.
func TestAModelThatFloodsOnARicherFeedGoesIntoShadow(t *testing.T) {
	testenv.Slow(t)
	h := open(t, service.Options{Model: must(forecast.Load(strings.NewReader(past())))})
	h.send(days(0, 4)...)
	h.shows("/api/v1/model/drift", `"shadow":false`)
	var richer []clinical.Event
	for _, e := range days(4, 9) {
		richer = append(richer, e)
		if e.Code != "lactate" {
			continue
		}
		for code, x := range map[string]float64{"bun": 70, "bilirubin": 6, "platelets": 60, "albumin": 2.2, "wbc": 22} {
			e.Code, e.Value, e.Unit = code, clinical.Number(x), clinical.Standard().Find(code).Unit
			richer = append(richer, e)
		}
	}
	h.send(richer...)
	h.shows("/api/v1/model/drift", `"reasons":["it raised`, "against a budget of 3")
	if t.Failed() {
		t.Fatal(h.call(200, "GET /api/v1/model/drift", ""))
	}
	h.eventually("the model is in shadow", func() bool { return h.Stream.Config.Settings().InForce().Role == monitor.Shadow })
}

func TestTheModelPageSaysWhenThereAreTooFewToJudge(t *testing.T) {
	h := open(t, service.Options{Model: must(forecast.Load(strings.NewReader(past())))})
	for i := range 19 {
		h.send(h.patient(fmt.Sprint("p", i), map[string]float64{"heart_rate": 150, "lactate": 3.9})...)
	}
	h.shows("/model", "Too few to judge", "19 this week, among 19 patients", "the limit 9", "0 events", "at least 0.7", "!within its limit", "!>0.0<")
	h.shows("/api/v1/model/drift", `"alerts_per_100_patient_days":null`, `"alerts":19`, `"status":"too few to judge"`)
	h.send(h.patient("p19", map[string]float64{"heart_rate": 150, "lactate": 3.9})...)
	h.shows("/model", "Higher", "20 this week, among 20 patients")
	h.eventually("the model is in shadow", func() bool { return h.Stream.Config.Settings().InForce().Role == monitor.Shadow })

	h.call(200, "PUT /api/v1/model", variant(func(c *forecast.Card) { c.BaseRates = []string{"p_death"} }))
	h.shows("/model", "a base rate has none")
}

func TestTheModelPageScoresANamedOutcomeLive(t *testing.T) {
	h := open(t, service.Options{Starter: shipped.Model})
	var admissions, onsets []clinical.Event
	for i := range 20 {
		id, ill := fmt.Sprint("p", i), float64(i%2)
		admissions = append(admissions, h.patient(id, map[string]float64{"temperature": 36.8 + 2.8*ill, "heart_rate": 72 + 55*ill})...)
		if ill == 1 {
			onsets = append(onsets, clinical.Event{Time: opening.Add(10 * time.Hour), Patient: id, Stay: id, Kind: clinical.OutcomeEvent, Code: "sepsis"})
		}
	}
	h.send(admissions...)
	h.send(append(onsets, clinical.Event{Time: opening.Add(25 * time.Hour), Patient: "later", Stay: "later", Kind: clinical.Admit, Ward: "east"})...)
	h.shows("/model", "Sepsis in 24 h", "10 events", ">1.000")
}

func TestEvidenceFromAStoreThatIsBehindSaysSo(t *testing.T) {
	testenv.Slow(t)
	h := open(t, service.Options{Starter: shipped.Model})
	h.send(h.patient("first", nil)...)
	db := must(sql.Open("sqlite", filepath.Join(h.options.Data, "store.db")+"?_pragma=busy_timeout(60000)&_txlock=immediate"))
	defer db.Close()
	writer := must(db.Begin()) // keeps the service from storing, but not from reading
	h.call(200, "POST /api/v1/events", `{"time":"2020-02-01T01:00:00Z","patient":"second","kind":"admit","ward":"east"}`)
	must(0, h.Stream.Log.Settle(t.Context()))

	var viewers sync.WaitGroup
	viewers.Go(func() { h.shows("/model", "The store is behind") })
	viewers.Go(func() { h.shows("/api/v1/model/standing", `"store_behind":true`) })
	viewers.Go(func() { h.shows("/api/v1/model/scorecard", `"store_behind":true`) })
	viewers.Wait()

	must(0, writer.Rollback())
	h.eventually("the store has caught up", func() bool { return !strings.Contains(h.call(200, "GET /model", ""), "The store is behind") })
}
