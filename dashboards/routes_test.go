package dashboards_test

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/dashboards/api"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/dashboards/pages"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/service"
	"github.com/wardcast/wardcast/triage"
	"github.com/wardcast/wardcast/triage/table"
)

// Who may use a route, when it is about a patient of the ward east.
const (
	anyone     = "nobody " + signedIn
	signedIn   = "feed " + staff
	staff      = "planner " + clinicians
	clinicians = "west " + carers
	carers     = "east " + admin
	admin      = "admin"
)

// A visit is a request to a route. They are made in order, so those that change much come last.
type visit struct {
	pattern, query, body string
	allowed              string
	status               int // for those allowed, if not 200
}

var visits = []visit{
	{pattern: "GET /healthz", allowed: anyone},
	{pattern: "GET /readyz", allowed: anyone},
	{pattern: "GET /openapi.json", allowed: anyone},
	{pattern: "GET /static/{file}", allowed: anyone, status: 404},
	{pattern: "GET /signin", allowed: anyone},
	{pattern: "POST /answers/{channel}", allowed: anyone, status: 403}, // no login stands in for a signature
	{pattern: "GET /metrics", allowed: staff},

	{pattern: "GET /{$}", allowed: staff, status: 303},
	{pattern: "GET /wards", allowed: staff},
	{pattern: "GET /reports", allowed: staff},
	{pattern: "GET /reports", query: "ward=east", allowed: "planner " + carers},
	{pattern: "GET /api/v1/report", allowed: staff},
	{pattern: "GET /api/v1/report", query: "format=unalerted&ward=east", allowed: carers},
	{pattern: "GET /board", allowed: clinicians},
	{pattern: "GET /board", query: "ward=east", allowed: carers},
	{pattern: "GET /wall", allowed: clinicians},
	{pattern: "GET /wall", query: "ward=east", allowed: carers},
	{pattern: "GET /handover", allowed: clinicians},
	{pattern: "GET /handover", query: "ward=east", allowed: carers},
	{pattern: "GET /stays/{stay}", allowed: carers},
	{pattern: "POST /stays/{stay}/what-if", body: "spo2=97", allowed: carers},
	{pattern: "GET /stays/{stay}/observations", allowed: carers},
	{pattern: "POST /stays/{stay}/observations", body: "spo2=87", allowed: carers, status: 303},
	{pattern: "GET /stays/{stay}/sets", allowed: carers},
	{pattern: "GET /stays/{stay}/sets/{set}", allowed: carers},
	{pattern: "POST /stays/{stay}/sets/{set}", body: "was.gcs=&gcs=14", allowed: carers, status: 303},
	{pattern: "GET /stays/{stay}/care", allowed: carers},
	{pattern: "POST /stays/{stay}/care", body: "do=care&pregnant=no", allowed: carers, status: 303},
	{pattern: "GET /stays/{stay}/outcomes", allowed: carers},
	{pattern: "POST /stays/{stay}/outcomes", body: "outcome=sepsis", allowed: carers, status: 303},
	{pattern: "GET /stays/{stay}/place", allowed: carers},
	{pattern: "POST /stays/{stay}/place", body: "do=undo&move=absent", allowed: carers, status: 303},
	{pattern: "GET /admit", allowed: clinicians},
	{pattern: "POST /admit", body: "entry=a&name=New&ward=east", allowed: carers, status: 303},
	{pattern: "GET /alerts", allowed: staff},
	{pattern: "GET /alerts", query: "state=resolved", allowed: staff},
	{pattern: "GET /alerts/{id}", allowed: carers},
	{pattern: "POST /alerts/{id}", body: "action=ack", allowed: carers, status: 303},
	{pattern: "GET /alerts", query: "ward=east", allowed: "planner " + carers},
	{pattern: "GET /alerts/{id}/answered", allowed: carers},
	{pattern: "GET /stays/{stay}/concern", allowed: carers},
	{pattern: "POST /stays/{stay}/concern", body: "reason=grey", allowed: carers, status: 303},
	{pattern: "GET /planner", allowed: staff},
	{pattern: "GET /model", allowed: staff},
	{pattern: "POST /model/promote", allowed: admin, status: 409},
	{pattern: "POST /model/rollback", allowed: admin, status: 409},
	{pattern: "GET /triage", allowed: clinicians},
	{pattern: "POST /triage", query: "stay=secret-stay", body: "age=70", allowed: carers},
	{pattern: "GET /feeds", allowed: admin},
	{pattern: "POST /feeds/replay", allowed: admin},
	{pattern: "POST /feeds/dismiss", body: "code=none", allowed: admin},
	{pattern: "POST /feeds/redeliver", allowed: admin},
	{pattern: "GET /admin", allowed: admin},
	{pattern: "GET /admin/people", allowed: admin},
	{pattern: "POST /admin/people", body: "name=typed&role=feed", allowed: admin},
	{pattern: "POST /admin/people/revoke", body: "holder=typed", allowed: admin, status: 303},
	{pattern: "GET /admin/audit", allowed: admin},
	{pattern: "POST /admin/paging", body: "ward=west&priority=low", allowed: admin, status: 303},
	{pattern: "GET /admin/paging", allowed: admin},
	{pattern: "GET /admin/paging/{test}", allowed: admin, status: 404},
	{pattern: "GET /admin/configuration", allowed: admin},
	{pattern: "POST /admin/configuration", allowed: admin, status: 422},

	{pattern: "GET /api/v1/me", allowed: signedIn},
	{pattern: "GET /api/v1/catalogue", allowed: signedIn},
	{pattern: "POST /api/v1/events", body: `{"kind":"dance"}`, allowed: "feed admin"},
	{pattern: "POST /api/v1/fhir", allowed: "feed admin"},
	{pattern: "GET /api/v1/fhir/metadata", allowed: "feed admin"},
	{pattern: "POST /api/v1/fhir/{type}", body: `{"resourceType":"Device"}`, allowed: "feed admin", status: 201},
	{pattern: "PUT /api/v1/fhir/{type}", query: "identifier=a", body: `{"resourceType":"Device"}`, allowed: "feed admin", status: 201},
	{pattern: "PUT /api/v1/fhir/{type}/{resource}", body: `{"resourceType":"Device","id":"d"}`, allowed: "feed admin"},
	{pattern: "DELETE /api/v1/fhir/{type}/{resource}", allowed: "feed admin", status: 405},
	{pattern: "GET /api/v1/record", allowed: admin},
	{pattern: "GET /api/v1/rejections", allowed: admin},
	{pattern: "GET /api/v1/unmapped", allowed: admin},
	{pattern: "POST /api/v1/rejections/replay", allowed: admin},
	{pattern: "POST /api/v1/rejections/dismiss", query: "code=none", allowed: admin},
	{pattern: "GET /api/v1/status", allowed: admin},
	{pattern: "GET /api/v1/stays", allowed: clinicians},
	{pattern: "GET /api/v1/stays", query: "ward=east", allowed: carers},
	{pattern: "GET /api/v1/stays/{stay}", allowed: carers},
	{pattern: "GET /api/v1/stays/{stay}", query: "known_at=" + at("08:30"), allowed: carers},
	{pattern: "GET /api/v1/stays/{stay}/chart", allowed: carers},
	{pattern: "GET /api/v1/stays/{stay}/events", allowed: carers},
	{pattern: "GET /api/v1/stays/{stay}/forecasts", allowed: carers},
	{pattern: "GET /api/v1/stays/{stay}/outlook", allowed: carers},
	{pattern: "GET /api/v1/stays/{stay}/trajectory", allowed: carers},
	{pattern: "GET /api/v1/stays/{stay}/explanation", allowed: carers},
	{pattern: "GET /api/v1/stays/{stay}/risk-assessment", allowed: carers},
	{pattern: "POST /api/v1/stays/{stay}/what-if", body: `{"events":[{"code":"spo2","value":97}]}`, allowed: carers},
	{pattern: "POST /api/v1/stays/{stay}/observations", body: `{"events":[{"code":"spo2","value":86}]}`, allowed: carers},
	{pattern: "GET /api/v1/stays/{stay}/sets", allowed: carers},
	{pattern: "POST /api/v1/stays/{stay}/sets/{set}", body: `{"changes":[{"code":"fio2","value":21,"unit":"%"}]}`, allowed: carers},
	{pattern: "GET /api/v1/triage", allowed: clinicians},
	{pattern: "POST /api/v1/triage/{model}", body: `{}`, allowed: clinicians},
	{pattern: "POST /api/v1/triage/{model}", body: `{"stay":"secret-stay"}`, allowed: carers},
	{pattern: "GET /api/v1/wards", allowed: staff},
	{pattern: "GET /api/v1/occupancy", allowed: staff},
	{pattern: "GET /api/v1/occupancy", query: "ward=east&format=csv", allowed: staff},
	{pattern: "POST /api/v1/occupancy", body: `{"drugs":true,"distribution":true}`, allowed: staff},
	{pattern: "GET /api/v1/occupancy/history", allowed: staff},
	{pattern: "GET /api/v1/occupancy/record", allowed: staff},
	{pattern: "GET /api/v1/drugs", allowed: staff},
	{pattern: "GET /api/v1/model", allowed: staff},
	{pattern: "GET /api/v1/model/drift", allowed: staff},
	{pattern: "GET /api/v1/model/scorecard", allowed: staff},
	{pattern: "GET /api/v1/alerts", allowed: staff},
	{pattern: "GET /api/v1/alerts", query: "ward=east", allowed: "planner " + carers},
	{pattern: "GET /api/v1/alerts", query: "patient=secret-patient", allowed: staff},
	{pattern: "GET /api/v1/alerts", query: "state=acknowledged", allowed: staff},
	{pattern: "GET /api/v1/alerts", query: "stay=secret-stay", allowed: carers},
	{pattern: "GET /api/v1/alerts/stream", allowed: staff},
	{pattern: "GET /api/v1/alerts/{id}", allowed: carers},
	{pattern: "GET /api/v1/deliveries", allowed: admin},
	{pattern: "GET /api/v1/deliveries", query: "alert={id}", allowed: carers},
	{pattern: "POST /api/v1/deliveries/replay", allowed: admin},
	{pattern: "POST /api/v1/alerts/test", body: `{"ward":"east"}`, allowed: carers},
	{pattern: "POST /api/v1/stays/{stay}/concern", body: `{"reason":"grey"}`, allowed: carers},
	{pattern: "POST /api/v1/alerts/{id}/undo", allowed: carers},
	{pattern: "POST /api/v1/alerts/{id}/review", body: `{"found":"unwell","did":["tests"]}`, allowed: carers},
	{pattern: "POST /api/v1/alerts/{id}/ack", allowed: carers},
	{pattern: "POST /api/v1/alerts/{id}/snooze", body: `{"reason":"in theatre","for":"1h"}`, allowed: carers},
	{pattern: "POST /api/v1/alerts/{id}/resolve", body: `{"reason":"seen"}`, allowed: carers},
	{pattern: "PUT /api/v1/model", body: "{}", allowed: admin, status: 422},
	{pattern: "GET /api/v1/model/standing", allowed: staff},
	{pattern: "PUT /api/v1/model/candidate", body: "{}", allowed: admin, status: 422},
	{pattern: "DELETE /api/v1/model/candidate", allowed: admin, status: 204},
	{pattern: "POST /api/v1/model/adapt", allowed: admin, status: 204},
	{pattern: "POST /api/v1/model/promote", body: `{"model":"starter"}`, allowed: admin, status: 409},
	{pattern: "POST /api/v1/model/rollback", allowed: admin, status: 409},
	{pattern: "DELETE /api/v1/model", allowed: admin, status: 204},
	{pattern: "GET /api/v1/tokens", allowed: admin},
	{pattern: "POST /api/v1/tokens", body: `{"name":"new","role":"admin"}`, allowed: admin},
	{pattern: "DELETE /api/v1/tokens/{id}", allowed: admin, status: 404},
	{pattern: "GET /api/v1/sessions", allowed: admin},
	{pattern: "GET /api/v1/configuration", allowed: admin},
	{pattern: "POST /api/v1/configuration/reload", allowed: admin, status: 422},
	{pattern: "GET /api/v1/audit", allowed: admin},
	{pattern: "GET /api/v1/export", allowed: admin},
	{pattern: "GET /api/v1/patients/{patient}", allowed: admin},
	{pattern: "DELETE /api/v1/patients/{patient}", allowed: admin, status: 204},
}

// TestEveryRouteWithEveryRole checks each status, that only the patient's carers
// learn of them, as a page and as a stream, and that answers agree with the OpenAPI description.
func TestEveryRouteWithEveryRole(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	madrid, err := triage.Fit(t.Context(), table.FromCharts(simulated(), table.Snapshot{At: 24 * time.Hour}), triage.Options{Method: triage.Madrid})
	if err != nil {
		t.Fatal(err)
	}
	h := open(t, service.Options{Model: model(), Triage: map[string]*triage.Model{"madrid": madrid}})
	h.send(crashing("08:00", "secret-patient", "secret-stay", "east", "Secret") + crashing("09:00", "p2", "s2", "west", "Other"))
	nobody := h
	nobody.token = ""
	callers := map[string]hospital{
		"nobody": nobody, "feed": h.as("feed", access.Feed), "planner": h.as("planner", access.Planner),
		"west": h.as("west", access.Clinician, "west"), "east": h.as("east", access.Clinician, "east"), "admin": h,
	}
	description := api.Describe()
	blanks := strings.NewReplacer("{$}", "", "{file}", "absent", "{type}", "Device", "{resource}", "d", "{stay}", "secret-stay", "{patient}", "secret-patient",
		"{set}", h.get("/stays/secret-stay/sets").text("sets.0.id"), "{model}", "madrid", "{id}", h.get("/alerts?stay=secret-stay&rule=news2").text("alerts.0.id"))

	for _, v := range visits {
		line, isAPI := blanks.Replace(v.pattern+"?"+v.query), strings.Contains(v.pattern, " /api/")
		for name := range strings.FieldsSeq(anyone) {
			want := cmp.Or(v.status, 200)
			switch allowed := slices.Contains(strings.Fields(v.allowed), name); {
			case allowed:
			case name != "nobody":
				want = 403
			case isAPI || v.pattern == "GET /metrics" || !strings.HasPrefix(line, "GET"):
				want = 401
			default:
				want = 303
			}
			status, header, body := callers[name].visit(line, v.body, "*/*")
			if status != want {
				t.Errorf("%s as %s: %d, want %d: %.300s", line, name, status, want, body)
			}
			if mediaType := header.Get("Content-Type"); isAPI && status == http.StatusOK && strings.HasSuffix(mediaType, "json") {
				conforms(t, description, v.pattern, mediaType, body)
			}
			if !isAPI && strings.HasPrefix(line, "GET") && v.allowed != anyone {
				status, _, events := callers[name].visit(line, "", "text/event-stream")
				body += events
				if want != 200 && v.status == 0 && status != http.StatusUnauthorized && status != http.StatusForbidden {
					t.Errorf("the stream of %s as %s: %d", line, name, status)
				}
			}
			for _, secret := range []string{"secret-stay", "secret-patient", "Secret"} {
				if strings.Contains(body, secret) && !strings.Contains(line, secret) && name != "east" && name != admin {
					t.Errorf("%s tells %s of %s", line, name, secret)
				}
			}
		}
	}
}

// visit returns a reply with its body, or with what a stream sends at once.
func (h hospital) visit(line, body, accept string) (int, http.Header, string) {
	h.Helper()
	ctx, cancel := context.WithTimeout(h.Context(), time.Minute)
	defer cancel()
	headers := []string{"Accept", accept}
	if body != "" && body[0] != '{' {
		headers = append(headers, "Content-Type", "application/x-www-form-urlencoded")
	}
	reply := h.request(ctx, line, body, headers...)
	defer reply.Body.Close()
	if reply.Header.Get("Content-Type") != "text/event-stream" {
		data, _ := io.ReadAll(reply.Body)
		return reply.StatusCode, reply.Header, string(data)
	}
	events := bufio.NewReader(reply.Body)
	for text := ""; ; {
		line, err := events.ReadString('\n')
		text += line
		if err != nil || line == ":\n" || line == "event: beat\n" {
			return reply.StatusCode, reply.Header, text
		}
	}
}

func conforms(t *testing.T, description *huma.OpenAPI, pattern, mediaType, body string) {
	t.Helper()
	var value any
	if err := json.Unmarshal([]byte(body), &value); err != nil {
		t.Errorf("%s: %v", pattern, err)
	}
	var result huma.ValidateResult
	schema := operations(description)[pattern].Responses["200"].Content[mediaType].Schema
	huma.Validate(description.Components.Schemas, schema, huma.NewPathBuffer(nil, 0), huma.ModeReadFromServer, value, &result)
	for _, err := range result.Errors[:min(len(result.Errors), 3)] {
		t.Errorf("%s departs from its description: %.200v", pattern, err)
	}
}

func operations(description *huma.OpenAPI) map[string]*huma.Operation {
	all := map[string]*huma.Operation{}
	for _, item := range description.Paths {
		for _, op := range []*huma.Operation{item.Get, item.Post, item.Put, item.Patch, item.Delete} {
			if op != nil {
				all[op.Method+" "+op.Path] = op
			}
		}
	}
	return all
}

func TestEveryRouteIsVisited(t *testing.T) {
	routes := pages.New(gateway.New(gateway.Options{Zone: time.UTC, Reader: &ingest.Reader{Catalogue: clinical.Standard()}}), pages.Options{}).Routes()
	for _, pattern := range slices.AppendSeq(routes, maps.Keys(operations(api.Describe()))) {
		if !slices.ContainsFunc(visits, func(v visit) bool { return v.pattern == pattern }) {
			t.Errorf("%s has no row in visits", pattern)
		}
	}
}
