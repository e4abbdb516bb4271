package dashboards_test

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"

	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/service"
)

func TestASetHasAnIdentityAndVersions(t *testing.T) {
	t.Parallel()
	h := open(t, service.Options{})
	kim, lee := h.as("kim", access.Clinician, "east"), h.as("lee", access.Clinician, "east")
	h.send("08:00,p,s,admit,,,,east")
	const set = `{"id":"a","events":[{"code":"spo2","value":88},{"code":"heart_rate","value":45}]}`
	kim.api(200, "POST /stays/s/observations", set)
	kim.api(200, "POST /stays/s/observations", set)
	kim.api(409, "POST /stays/s/observations", `{"id":"a","events":[{"code":"spo2","value":89}]}`).has("detail~saved before")
	kim.api(409, "POST /stays/s/observations", `{"patient":"q","events":[{"code":"spo2","value":89}]}`).has("detail~another patient")
	h.get("/stays/s/sets").has("sets.*.id=[a]", "sets.0.by=kim", "sets.0.version=1", "sets.0.news2.score=4")

	const correct = "POST /stays/s/sets/a"
	kim.api(200, correct, `{"version":1,"changes":[{"code":"heart_rate","was":45,"value":145}]}`)
	lee.api(200, correct, `{"version":1,"changes":[{"code":"spo2","was":88,"value":98}]}`).has("version=3", "news2.score=3")
	lee.api(200, correct, `{"version":1,"changes":[{"code":"spo2","was":88,"value":98}]}`).has("version=3")
	lee.api(409, correct, `{"version":1,"changes":[{"code":"heart_rate","was":45,"value":54}]}`).has("detail~kim changed Pulse", "detail~145")
	kim.api(200, correct, `{"version":3,"changes":[{"code":"spo2","was":98,"value":88}]}`).has("corrections.*.by=[kim lee kim]")
	lee.api(409, correct, `{"version":1,"changes":[{"code":"spo2","was":88,"value":98}]}`)
	h.get("/stays/s").has("latest.spo2.value=88", "latest.heart_rate.value=145", "alerts.0.rule=news2")

	kim.api(200, correct, `{"changes":[{"code":"spo2","was":88}]}`)
	kim.api(200, "POST /stays/s/observations", set).has("latest.spo2=<nil>")
	kim.api(200, correct, `{"changes":[{"code":"spo2","value":88}]}`).has("news2.score=6")
	kim.api(404, "POST /stays/s/sets/b", `{"changes":[{"code":"spo2","value":88}]}`)
}

func TestAWithdrawnReadingCanBeGivenAgain(t *testing.T) {
	t.Parallel()
	h := open(t, service.Options{})
	h.send("08:00,p,s,admit,,,,east  08:10,p,s,observation,spo2,88,%")
	reading := `{"events":[{"code":"spo2","value":88,"time":"` + at("08:10") + `"%s}]}`
	for range 2 {
		h.api(200, "POST /stays/s/observations", fmt.Sprintf(reading, "")).has("latest.spo2.value=88", "events=2")
		h.api(200, "POST /stays/s/observations", fmt.Sprintf(reading, `,"status":"retracted"`)).has("latest.spo2=<nil>")
	}
	h.get("/stays/s/sets").has("sets.*.version=[2 2]")
}

func TestOfSimultaneousCorrectionsOneWinsAndTheRestAreTold(t *testing.T) {
	t.Parallel()
	h := open(t, service.Options{})
	h.send("08:00,p,s,admit,,,,east  08:10,p,s,observation,heart_rate,70,/min")
	line := "POST /api/v1/stays/s/sets/" + h.get("/stays/s/sets").text("sets.0.id")
	statuses := make([]int, 6)
	var all sync.WaitGroup
	for i := range statuses {
		all.Go(func() {
			statuses[i], _, _ = h.visit(line, fmt.Sprintf(`{"changes":[{"code":"heart_rate","was":70,"value":%d}]}`, 100+i), "*/*")
		})
	}
	all.Wait()
	h.get("/stays/s").has(fmt.Sprint("latest.heart_rate.value=", 100+slices.Index(statuses, http.StatusOK)), "events=2")
	if slices.Sort(statuses); !slices.Equal(statuses, []int{200, 409, 409, 409, 409, 409}) {
		t.Errorf("the answers were %v", statuses)
	}
}

func TestContradictionsAndTimesOutsideTheStayAreQueriedOrRefused(t *testing.T) {
	t.Parallel()
	h := open(t, service.Options{})
	h.send("08:00,p,s,admit,,,,east")
	const observe = "POST /stays/s/observations"
	for events, want := range map[string]string{
		`{"code":"oxygen","value":"air"},{"code":"oxygen_flow","value":4}`:      "Oxygen flow is 4 L/min",
		`{"code":"consciousness","value":"A"},{"code":"gcs","value":8}`:         "Glasgow Coma Scale is 8",
		`{"code":"systolic_bp","value":80},{"code":"diastolic_bp","value":120}`: "Diastolic pressure is 120 mmHg",
		`{"code":"spo2","value":95,"time":"` + at("07:00") + `"}`:               "before the admission",
	} {
		h.api(422, observe, `{"events":[`+events+`]}`).has("detail~"+want, "detail~confirmed")
		h.api(200, observe, `{"confirmed":true,"events":[`+events+`]}`)
	}
	h.api(422, observe, `{"confirmed":true,"events":[{"code":"spo2","value":95,"time":"2020-01-20T08:00:00Z"}]}`).has("detail~before the admission")
	h.send("09:00,p,s,discharge,,alive  10:00,q,t,admit,,,,east")
	h.api(422, observe, `{"confirmed":true,"events":[{"code":"spo2","value":95}]}`).has("detail~after this stay ended")
}
