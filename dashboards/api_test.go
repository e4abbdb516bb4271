package dashboards_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/internal/client"
	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/service"
	"github.com/wardcast/wardcast/service/config"
	"github.com/wardcast/wardcast/store/storetest"
	"github.com/wardcast/wardcast/triage"
)

func TestFromEventToAcknowledgement(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	h := open(t, service.Options{Model: model()})
	const lines = `{"time":"2020-02-01T16:00:00+08:00","patient":"p1","stay":"s/1","kind":"admit","ward":"4 east","level":"ward"}
{"time":"2020-02-01T08:10:00Z","patient":"p1","stay":"s/1","kind":"observation","code":"8310-5","value":104,"unit":"[degF]"}
{"time":"soon"}
{"time":"2020-02-01T08:10:00Z","patient":"p1","stay":"s/1","kind":"observation","code":"spo2","value":88,"unit":"%"}
{"time":"2020-02-01T08:10:00Z","patient":"p1","stay":"s/1","kind":"observation","code":"spo2","value":880,"unit":"%"}
`
	for range 2 {
		h.api(200, "POST /events?wait=true", lines, "Content-Type", "application/x-ndjson").
			has("accepted=3", "rejected.*.line=[3 5]", "rejected.*.cause=[unreadable implausible]", "rejected.1.reason~880")
	}
	stay := h.get("/stays/s%2F1").has("stay=s/1", "patient=p1", "ward=4 east", "level=ward", "open=true", "events=3",
		"latest.temperature.value=40", "latest.spo2.unit=%", "latest.spo2.time="+at("08:10"),
		"news2.score=5", "news2.missing~resp_rate", "forecast.as_of="+at("08:10"))
	chance, _ := strconv.ParseFloat(stay.text("forecast.p_death"), 64)
	h.get("/stays/s%2F1/risk-assessment").has("resourceType=RiskAssessment", fmt.Sprint("prediction.0.probabilityDecimal=", math.Round(chance*1e8)/1e6))
	h.get("/stays/s%2F1/outlook").has("days.#=29", "days.0.ward=1")
	h.get("/occupancy?ward=4+east&days=3").has("points.#=4", "points.0.time="+at("08:10"), "points.0.mean=1", "points.0.p90=1")
	h.get("/wards").has("wards.*.ward=[4 east]", "wards.0.patients=1")

	const list = "/alerts?stay=s%2F1&rule=news2"
	id := h.get(list).has("alerts.*.state=[open]", "alerts.0.priority=medium", "alerts.0.stay=s/1").text("alerts.0.id")
	h.as("kim", access.Clinician, "4 east").api(200, "POST /alerts/"+id+"/ack", "").has("owner=kim")
	h.get(list).has("alerts.*.state=[acknowledged]")
	h.api(422, "POST /alerts/"+id+"/snooze", `{"for":"1h"}`).has("detail~reason")
	h.api(200, "POST /alerts/"+id+"/snooze", `{"for":"1h","reason":"scan"}`).has("snoozed_until=" + at("09:10"))
	h.send("08:30,p1,s/1,discharge,,alive")
	h.get("/alerts/"+id).has("state=resolved", "history.*.change=[raised acknowledged snoozed discharged]", "history.1.by=kim")
	h.api(409, "POST /alerts/"+id+"/ack", "")
	h.get("/stays/s%2F1").has("open=false", "outcome=alive")
	h.get("/model/scorecard").has("stays=1")
}

func TestRefusalsNameTheirCause(t *testing.T) {
	t.Parallel()
	h := open(t, service.Options{})
	h.send(crashing("08:00", "p", "s", "east", ""))
	for _, test := range []struct {
		status           int
		line, body, want string
	}{
		{404, "GET /stays/absent", "", "no such stay"},
		{404, "GET /stays/s/outlook", "", "no model"},
		{404, "GET /stays/s?known_at=" + at("07:00"), "", "nothing was known"},
		{422, "GET /stays/s?at=" + at("07:00"), "", "before the admission"},
		{422, "GET /stays/s?at=" + at("09:00"), "", "still to come"},
		{422, "GET /stays/s?at=yesterday", "", "query.at"},
		{422, "GET /stays/s/forecasts?every=often", "", "every"},
		{404, "POST /alerts/absent/ack", "", "no such alert"},
		{422, "GET /alerts?wards=east", "", "query.wards"},
		{400, "GET /alerts?cursor=x", "", "cursor"},
		{400, "GET /alerts?cursor=x&state=open", "", "cursor"},
		{404, "GET /occupancy?ward=north", "", "north"},
		{422, "GET /occupancy?days=29", "", "28"},
		{400, "GET /occupancy?closed=east", "", "icu=2"},
		{400, "GET /occupancy?admissions=20", "", "0.2"},
		{422, "POST /stays/s/observations", `{"events":[{"code":"spo2","value":95},{"code":"resp_rate","value":900}]}`, "resp_rate"},
		{422, "POST /stays/s/observations", `{"events":[{"code":"sp02","value":95}]}`, "sp02"},
		{422, "POST /stays/s/observations", `{"events":[{"code":"spo2","value":95,"time":"2030-01-01T00:00:00Z"}]}`, "still to come"},
		{422, "POST /tokens", `{"name":"kim","role":"clinician"}`, "wards"},
		{422, "POST /tokens", `{"name":"","role":"feed"}`, "body.name"},
		{404, "DELETE /patients/absent", "", "patient"},
		{404, "POST /triage/absent", "{}", "--triage"},
		{404, "GET /absent", "", "openapi.json"},
		{400, "POST /events", "a,b\n1,2\n", "column"},
		{413, "POST /events", strings.Repeat("\n", 64<<20+1), "too large"},
	} {
		if got := h.api(test.status, test.line, test.body).body; !bytes.Contains(got, []byte(test.want)) {
			t.Errorf("%s: %s does not mention %q", test.line, got, test.want)
		}
	}
	h.api(415, "POST /events", "x", "Content-Type", "image/png").has("detail~text/csv")
	h.get("/stays/s").has("events=4") // no part of a refused set went in
	h.get("/alerts?stay=absent").has("alerts=[]")
	h.api(200, "POST /events?wait=stored", "", "Content-Type", "text/csv").has("accepted=0", "rejected=[]")
}

func TestANullFindingIsUnknown(t *testing.T) {
	t.Parallel()
	model, err := triage.Open(filepath.Join(testenv.Root(), "triage", "testdata", "crabns-1.json"))
	if err != nil {
		t.Fatal(err)
	}
	h := open(t, service.Options{Triage: map[string]*triage.Model{"grade": model}})
	h.send(crashing("08:00", "p", "s", "east", ""))
	h.api(200, "POST /stays/s/observations", `{"events":[{"code":"age","value":80}]}`)
	h.api(200, "POST /triage/grade", `{"stay":"s"}`).has("used.age=80")
	if used := h.api(200, "POST /triage/grade", `{"stay":"s","findings":{"age":null}}`).text("used"); strings.Contains(used, "age") {
		t.Errorf("used %s", used)
	}
	h.api(422, "POST /triage/grade", `{"findings":{"age":true}}`).has("detail~body.findings.age: expected a number, or a word")
}

func TestKnownAtAndCorrected(t *testing.T) {
	t.Parallel()
	h := open(t, service.Options{})
	h.send(`08:00,p,s,admit,,,,east  08:10,p,s,observation,spo2,80,%,,,r1  09:00,p,s,observation,heart_rate,70,/min`)
	h.send(`10:00,q,t,admit,,,,east`)
	h.send(`08:10,p,s,observation,spo2,98,%,,,r1`)
	h.get("/stays/s?known_at="+at("08:30")).has("latest.spo2.value=80", "latest.heart_rate=<nil>", "news2.score=3", "as_of="+at("08:30"))
	h.get("/stays/s?at="+at("08:30")).has("latest.spo2.value=98", "latest.heart_rate=<nil>", "news2.score=0")
	h.get("/stays/s/chart").has("observations.spo2.*.value=[98]", "moves.*.ward=[east]")
	h.get("/stays/s/chart?at=" + at("08:05")).has("observations=map[]")
	h.get("/stays/s/events").has("events.*.value=[<nil> 80 70 98]")

	h.api(200, "POST /stays/s/observations", `{"events":[{"code":"heart_rate","value":70,"time":"`+at("09:00")+`","status":"retracted"},
		{"code":"consciousness","value":"V"}]}`).has("latest.heart_rate=<nil>", "latest.consciousness.time="+at("10:00"), "alerts.0.rule=news2")
}

func TestAPatientPassesToTheNewWard(t *testing.T) {
	t.Parallel()
	h := open(t, service.Options{})
	east, west := h.as("kim", access.Clinician, "east"), h.as("lee", access.Clinician, "west")
	h.send(crashing("08:00", "p", "s", "east", ""))
	id := east.get("/alerts").text("alerts.0.id")
	east.get("/stays/s")
	east.get("/stays/s")
	h.send("09:00,p,s,transfer,,,,west")
	east.api(403, "GET /stays/s?known_at="+at("08:30"), "")
	east.api(403, "POST /alerts/"+id+"/ack", "")
	east.get("/alerts?rule=news2").has("alerts=[]")
	west.api(200, "POST /alerts/"+id+"/ack", "")
	h.get("/audit?stay=s&who=kim").has("audit.*.action=[ack alert view stay view stay]", "audit.*.status=[403 403 200]")
	h.get("/audit?who=lee").has("audit.*.action=[ack alert]", "audit.0.patient=p", "audit.0.role=clinician")
}

func TestAlertsComeInPages(t *testing.T) {
	t.Parallel()
	h := open(t, service.Options{})
	for i := range 7 {
		h.send(crashing(fmt.Sprint("08:0", i/2), fmt.Sprint("p", i), fmt.Sprint("s", i), "east", ""))
	}
	want := h.get("/alerts").has("alerts.#=7", "alerts.0.stay=s6").text("alerts.*.id")
	for _, source := range []string{"", "&state=open"} { // the store, and the live service
		var ids []string
		for cursor := ""; cursor != "<nil>"; {
			page := h.get("/alerts?limit=3" + source + "&cursor=" + url.QueryEscape(cursor))
			ids, cursor = append(ids, strings.Trim(page.text("alerts.*.id"), "[]")), page.text("next")
		}
		if len(ids) != 3 || fmt.Sprint(ids) != want {
			t.Errorf("%q: pages %q, want %s", source, ids, want)
		}
		h.get("/alerts?since=" + at("08:01") + "&until=" + at("08:03") + source).has("alerts.#=4")
		h.get("/alerts?priority=low" + source).has("alerts=[]")
	}
}

func TestALongStayKeepsAllItsAlerts(t *testing.T) {
	t.Parallel()
	h := open(t, service.Options{})
	h.send("00:00,p,s,admit,,,,east")
	const episodes = alerts.KeptAlerts + 4
	for i := range episodes {
		h.send(fmt.Sprintf("%02d:00,p,s,observation,resp_rate,30,/min,,,r%d", i, i))
		h.send(fmt.Sprintf("%02d:00,p,s,observation,,,,,,r%d,retracted", i, i))
	}
	h.get("/alerts?stay=s&rule=news2").has(fmt.Sprint("alerts.#=", episodes))
}

func TestAStayThatOnlyTheStoreRemembers(t *testing.T) {
	t.Parallel()
	clickhouse := storetest.ClickHouse(t)
	h := open(t, service.Options{ClickHouse: clickhouse.DSN("ward")})
	h.send(crashing("08:00", "p", "s", "east", "") + "09:00,p,s,discharge,,alive")
	id := h.get("/alerts").text("alerts.0.id")
	h.stop()

	h = open(t, service.Options{ClickHouse: clickhouse.DSN("ward")}) // with a new log
	h.get("/stays/s").has("outcome=alive", "news2.score=9")
	h.get("/alerts?stay=s").has("alerts.*.id=[" + id + "]")
	h.api(409, "POST /alerts/"+id+"/ack", "")
	h.as("lee", access.Clinician, "west").api(403, "GET /stays/s", "")
}

func TestAlertStream(t *testing.T) {
	h := open(t, service.Options{})
	h.send(crashing("08:00", "p1", "s1", "east", ""))
	t.Setenv(client.TokenVariable, h.as("kim", access.Clinician, "east").token)
	var seen []string
	err := client.Client{To: h.URL}.Follow(t.Context(), "/alerts/stream", func(data []byte) error {
		var a alerts.Alert
		err := json.Unmarshal(data, &a)
		seen = append(seen, a.Stay+" "+string(a.State))
		switch len(seen) {
		case 1:
			h.send(crashing("08:01", "p2", "s2", "west", "") + crashing("08:01", "p3", "s3", "east", ""))
		case 2:
			h.send("08:02,p1,s1,discharge,,alive")
		case 3:
			h.api(204, "DELETE /tokens/kim", "")
		}
		return err
	})
	if got := strings.Join(seen, ", "); got != "s1 open, s3 open, s1 resolved" || !strings.Contains(fmt.Sprint(err), "lost the connection") {
		t.Errorf("saw %s, and then %v", got, err)
	}
}

func TestReplayAfterTheMappingIsMended(t *testing.T) {
	t.Parallel()
	const result = "MSH|^~\\&|LAB|H|||20200201090000+0000||ORU^R01|m1|P|2.5\rPID|||p\r" +
		"OBX|1|NM|K7^First^L||88|%|||||F|||20200201090000+0000\rOBX|2|NM|K8^Second^L||1|%|||||F|||20200201090000+0000\r"
	const hl7 = "x-application/hl7-v2+er7"
	options := service.Options{Data: t.TempDir(), Config: config.Default()}
	h := open(t, options)
	h.send("08:00,p,s,admit,,,,east")
	lab := h.as("lab", access.Feed)
	if ack := lab.api(200, "POST /events", result, "Content-Type", hl7, "Accept", hl7).body; !bytes.Contains(ack, []byte("MSA|AA|m1")) {
		t.Errorf("the ACK is %q", ack)
	}
	h.get("/unmapped").has("unmapped.*.count=[1 1]")
	h.api(200, "POST /rejections/replay", "").has("replayed=2", "cleared=0", "rejected_count=2")

	h.stop()
	if err := yaml.Unmarshal([]byte("codes: {K7: spo2}"), &options.Config.Feeds); err != nil {
		t.Fatal(err)
	}
	h = open(t, options)
	h.api(200, "POST /rejections/replay?cause=unmapped", "").has("replayed=2", "cleared=1", "rejected_count=1")
	h.get("/stays/s").has("latest.spo2.value=88")
	h.get("/rejections").has("rejections.#=1", "rejections.0.code~K8")
	h.token = lab.token
	h.get("/me").has("name=lab") // tokens outlive a restart
}

func TestALargeZippedPost(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	h := open(t, service.Options{})
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	fmt.Fprint(w, "time;patient;stay;kind;code;value\n"+at("00:00")+";p;s;admit;;\n")
	for i := range 20_000 {
		fmt.Fprintf(w, "2020-02-01T%02d:%02d:%02dZ;p;s;observation;heart_rate;70,5\n", i/3600, i/60%60, i%60)
	}
	w.Close()
	h.api(400, "POST /events", zipped.String()[:zipped.Len()/2]).has("detail~before that were accepted")
	h.api(200, "POST /events?wait=true", zipped.String()).has("accepted=20001", "rejected=[]")
	h.get("/stays/s").has("events=20001", "latest.heart_rate.value=70.5")
}

func TestTheModelInForceOutlastsARestart(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	data, first, second := t.TempDir(), model(), trained("spo2")
	h := open(t, service.Options{Data: data, Model: first})
	h.send(crashing("08:00", "p", "s", "east", ""))
	restart := func(given *forecast.Model) {
		h.stop()
		h = open(t, service.Options{Data: data, Model: given})
	}
	restart(nil)
	h.get("/stays/s").has("forecast.model=" + first.ID())
	h.api(200, "PUT /model", file(t, second))
	restart(first)
	h.get("/model").has("id=" + second.ID())
	h.api(200, "POST /model/rollback", "").has("id=" + first.ID())

	h.api(204, "DELETE /model", "")
	restart(nil)
	h.get("/stays/s").has("forecast=<nil>", "alerts.*.rule~news2")
	h.api(200, "PUT /model", file(t, second))
	h.api(200, "POST /model/rollback", "").has("id=" + first.ID())
	h.api(204, "DELETE /model", "")
	restart(first)
	h.get("/model").has("id=" + first.ID())
}

func TestModelsAreLoadedAndRolledBack(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	h := open(t, service.Options{})
	h.send(crashing("08:00", "p", "s", "east", ""))
	h.api(404, "GET /model", "")
	first, second := model(), trained("spo2")
	h.api(200, "PUT /model", file(t, first)).has("id=" + first.ID())
	h.api(422, "PUT /model", file(t, second)[:500])
	h.api(200, "PUT /model", file(t, second))
	h.get("/stays/s").has("forecast.model=" + second.ID())
	h.api(200, "POST /model/rollback", "").has("id=" + first.ID())
	stay := h.get("/stays/s").has("forecast.model="+first.ID(), "alerts.*.rule~news2")

	well := `{"events":[{"code":"spo2","value":98},{"code":"resp_rate","value":14},{"code":"heart_rate","value":70}]}`
	whatIf := h.api(200, "POST /stays/s/what-if", well).has("actual.p_death="+stay.text("forecast.p_death"), "caveat~not effects")
	actual, _ := strconv.ParseFloat(whatIf.text("actual.p_death"), 64)
	if supposed, _ := strconv.ParseFloat(whatIf.text("supposed.p_death"), 64); supposed == actual {
		t.Errorf("normal vitals leave the risk at %v", actual)
	}
	h.get("/stays/s").has("events=4")
}

func TestScenariosAndDownloads(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	cfg := config.Default()
	cfg.Capacity.Wards = map[string]int{"=east": 5}
	h := open(t, service.Options{Model: model(), Config: cfg})
	h.send(crashing("08:00", "p", "s", "=east", ""))
	h.get("/occupancy?days=0").has("points.#=1")
	h.get("/occupancy?days=1&step=12h&per_day=0").has("points.*.admissions=[0 0 0]")
	h.get("/occupancy?ward=%3Deast&closed=%3Deast=5").has("capacity=0", "points.0.p_overflow=1")
	h.api(200, "POST /occupancy", `{"days":1,"step":"4h"}`).has("points.#=7")
	for _, route := range []string{"/occupancy", "/drugs"} {
		csv := h.get(route + "?format=csv")
		if !bytes.Contains(csv.body, []byte("'=east")) || !strings.HasPrefix(csv.header.Get("Content-Type"), "text/csv") {
			t.Errorf("%s gives %v: %.300s", route, csv.header, csv.body)
		}
	}
}

func TestExportAndErasure(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	h := open(t, service.Options{})
	h.send(crashing("08:00", "old", "s", "east", "Ada") + "08:10,old,,merge,,new " + crashing("08:20", "other", "t", "east", ""))
	h.get("/patients/new").has("events.*.name~Ada", "notices.0.stay=s")
	h.api(204, "DELETE /patients/old", "")
	h.api(404, "GET /stays/s", "")
	h.get("/alerts").has("alerts.*.stay=[t]")
	h.api(404, "GET /patients/new", "")
	h.get("/audit?patient=old").has("audit.*.action~erase patient")
}

func TestTheWardWorksWhileTheStoreIsDown(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	clickhouse := storetest.ClickHouse(t)
	h := open(t, service.Options{ClickHouse: clickhouse.DSN("ward"), Model: model()})
	clickhouse.Stop()
	h.send(crashing("08:00", "p", "s", "east", ""))
	id := h.get("/alerts?state=open&rule=news2").text("alerts.0.id")
	h.api(200, "POST /alerts/"+id+"/ack", "")
	h.get("/alerts/"+id).has("state=acknowledged", "history=[]")
	h.get("/occupancy").has("points.0.mean=1")
	if wait := h.api(503, "GET /stays/s/forecasts", "").header.Get("Retry-After"); wait == "" {
		t.Error("a 503 has no Retry-After")
	}
	if status, _, body := h.visit("GET /readyz", "", ""); status != http.StatusOK {
		t.Errorf("/readyz: %s", body)
	}
	clickhouse.Start()
	h.api(200, "POST /events?wait=stored", "")
	h.get("/audit?action=ack+alert").has("audit.*.stay=[s]")
}

func TestSendersAreToldToRetryWhileTheLogIsDown(t *testing.T) {
	t.Parallel()
	h := open(t, service.Options{})
	h.Stream.Close()
	refusal := h.api(503, "POST /events", `{"time":"`+at("08:00")+`","patient":"p","stay":"s","kind":"admit"}`)
	if refusal.header.Get("Retry-After") == "" {
		t.Errorf("no Retry-After comes with %s", refusal.body)
	}
}
