package service

import (
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/alerts/deliver/delivertest"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/service/config"
)

// exchange insists on a reply's status and on pieces of its body.
func exchange(t *testing.T, s *Service, line, mediaType, body string, status int, pieces ...string) {
	t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request := must(http.NewRequestWithContext(t.Context(), method, s.URL+path, strings.NewReader(body)))
	request.Header = http.Header{"Content-Type": {mediaType}, "Accept": {"application/fhir+xml;q=1.0, " + mediaType}}
	if status != http.StatusUnauthorized {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	if got := string(must(io.ReadAll(reply.Body))); reply.StatusCode != status || !holdsAll(got, pieces...) {
		t.Fatalf("%s: %s %s, want %d with %q", line, reply.Status, got, status, pieces)
	}
}

func holdsAll(text string, pieces ...string) bool {
	return !slices.ContainsFunc(pieces, func(piece string) bool { return !strings.Contains(text, piece) })
}

func TestFromTheBedsideToTheRecordAndBack(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	const asHL7, asFHIR, asJSON, patient = "x-application/hl7-v2+er7", "application/fhir+json", "application/json", "7^^^MRN"
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	engine, server, pagers := delivertest.NewMLLP(t, certified.TLS), delivertest.NewFHIR(t, "secret"), delivertest.NewWeb(t)
	dir := t.TempDir()
	for name, text := range map[string]string{
		"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certified.Certificate().Raw})), "token": "secret\n",
		"wardcast.yaml": fmt.Sprintf(`
feeds: {authority: MRN, prefix: a-, senders: {OTHER: {prefix: a-b-}, server: {authority: "urn:oid:1.2"}}}
record:
  engine: {mllp: {address: %q, ca: ca.pem, receiving_application: EPR}}
  server: {fhir: {url: %q, token_file: token}, authorities: {MRN: "urn:oid:1.2"}}`, engine.Address, server.Address),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	options := local(t, Options{Config: must(config.Load(filepath.Join(dir, "wardcast.yaml"))), Webhook: pagers.URL + "/pager", Partitions: 1})
	s, stop := stoppable(t, options)
	engine.Down.Store(true)
	server.Down.Store(true)
	engine.Answer("8^^^MRN", delivertest.AE)
	admit := func(sender, number string) string {
		return fmt.Sprintf("MSH|^~\\&|%s||||%s||ADT^A01|1|P|2.5\rPID|||%s^^^MRN\rPV1||I|east||||||||||||||||V%[3]s\r", sender, time.Now().Add(-time.Hour).Format("20060102150405-0700"), number)
	}
	exchange(t, s, "POST /api/v1/events?wait=true", asHL7, admit("PAS", "7")+admit("PAS", "8")+admit("OTHER", "7"), 200, "MSA|AA")
	exchange(t, s, "POST /api/v1/stays/a-V8/observations", asJSON, `{"events":[{"code":"weight","value":70,"unit":"kg"}]}`, 200)
	exchange(t, s, "POST /api/v1/stays/a-b-V7/observations", asJSON, `{"events":[{"code":"weight","value":99,"unit":"kg"}]}`, 200)
	exchange(t, s, "POST /api/v1/stays/a-V7/observations", asJSON, `{"id":"s","events":[{"code":"resp_rate","value":30},{"code":"heart_rate","value":135}]}`, 200)
	eventually(t, "a page while the record is down", func() bool { return len(pagers.Taken("/pager")) > 0 })
	eventually(t, "the outage is shown", func() bool {
		return !slices.ContainsFunc(must(s.Stream.Outbox.Backlogs(t.Context())), func(b deliver.Backlog) bool { return b.Owed != 4 || b.Error == "" })
	})
	exchange(t, s, "GET /feeds", "text/html", "", 200, "Results owed", "answered 503", "For the record: observations")

	stop()
	engine.Down.Store(false)
	server.Down.Store(false)
	s, _ = stoppable(t, options)
	received := func(to *delivertest.Record, box string, pieces ...string) (found string) {
		t.Helper()
		eventually(t, fmt.Sprint("the record has ", pieces), func() bool {
			taken := to.Taken(box)
			i := slices.IndexFunc(taken, func(message string) bool { return holdsAll(message, pieces...) })
			if i >= 0 {
				found = taken[i]
			}
			return i >= 0
		})
		return found
	}
	received(engine, patient, "|WARDCAST||EPR|", "|V7\r", "8867-4^", "|135|/min^^UCUM|||||F")
	received(server, "Flag", `"status":"active"`, `"reference":"Patient/found"`, `"system":"urn:oid:1.2","value":"7"`)
	exchange(t, s, "POST /api/v1/stays/a-V7/sets/s", asJSON, `{"changes":[{"code":"heart_rate","was":135,"value":85}]}`, 200)
	received(engine, patient, "|85|/min^^UCUM|||||C")
	received(engine, patient, "1104051000000101", "|>=^3|", "|||||C")
	amended := received(server, "Observation", `"status":"amended"`, `"value":85`)
	if all := strings.Join(server.Taken("Observation"), ""); strings.Count(all, "9279-1") != 1 || strings.Contains(all, `"value":99`) {
		t.Errorf("an unchanged reading was written over, or another sender's patient was sent: %s", all)
	}

	// All of it comes back, and then a clinician's correction.
	exchange(t, s, "POST /api/v1/events?wait=true", asHL7, strings.ReplaceAll(strings.Join(engine.Taken(patient), ""), "|WARDCAST||EPR|", "|EPR|||"), 200, "MSA|AA")
	exchange(t, s, "GET /api/v1/stays/a-V7", asJSON, "", 200, `"events":3,`, `"heart_rate":{"value":85`)
	id := amended[strings.Index(amended, `"id":"WC`)+6:][:20]
	theirs := strings.ReplaceAll(amended, `"value":85`, `"value":58`)
	exchange(t, s, "PUT /api/v1/fhir/Observation/"+id+"?wait=true&source=server&_format=json", asFHIR, theirs, 200, `"resourceType":"Observation"`)
	exchange(t, s, "GET /api/v1/stays/a-V7/sets", asJSON, "", 200, `"was":85,"value":58,"by":"the hospital's record"`)
	exchange(t, s, "POST /api/v1/fhir/", "", "", 200, "OperationOutcome")
	exchange(t, s, "POST /api/v1/fhir", asFHIR, "{}", 401, `"code":"login"`)
	exchange(t, s, "PUT /api/v1/fhir/Observation/other", asFHIR, theirs, 400, "OperationOutcome", "the one in the address")
	exchange(t, s, "POST /api/v1/events/?source=server&_format=json", asFHIR, `{"resourceType":"Bundle","type":"transaction","entry":[{"resource":`+theirs+`}]}`, 200, "transaction-response")

	eventually(t, "an alert about the refusal", func() bool {
		return slices.ContainsFunc(must(s.Stream.Queries.Alerts(t.Context())), func(a alerts.Alert) bool { return a.Rule == alerts.RecordBehind })
	})
	engine.Answer("8^^^MRN", 0)
	var replayed gateway.Redelivered
	if call(t, s, http.MethodPost, "/api/v1/deliveries/replay", "", &replayed); replayed != (gateway.Redelivered{Delivered: 1}) || len(engine.Taken("8^^^MRN")) != 1 {
		t.Errorf("the replay gave %+v", replayed)
	}
}
