package service

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/oversight"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/simulate"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/train"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/planning"
	"github.com/wardcast/wardcast/service/config"
	"github.com/wardcast/wardcast/store"
	"github.com/wardcast/wardcast/store/storetest"
	"github.com/wardcast/wardcast/stream"
	"github.com/wardcast/wardcast/study"
)

const token = "a-token-for-tests"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func local(t *testing.T, o Options) Options {
	o.Data, o.Listen, o.NATSListen, o.AdminToken = t.TempDir(), "127.0.0.1:0", "127.0.0.1:0", token
	return o
}

// running serves until the test ends.
func running(t *testing.T, s *Service) *Service {
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- s.Run(ctx) }()
	t.Cleanup(func() {
		stop()
		if err := <-done; err != nil {
			t.Error(err)
		}
		s.Close()
	})
	return s
}

func call(t *testing.T, s *Service, method, path, body string, answer any) {
	t.Helper()
	request := must(http.NewRequestWithContext(t.Context(), method, s.URL+path, strings.NewReader(body)))
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/x-ndjson"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if data := must(io.ReadAll(response.Body)); response.StatusCode != http.StatusOK || json.Unmarshal(data, answer) != nil {
		t.Fatalf("%s: %s %s", path, response.Status, data)
	}
}

func cohortFile(t *testing.T, name string) ([]clinical.Event, *clinical.Cohort) {
	var batch ingest.Batch
	if err := new(ingest.Reader).ReadFiles(t.Context(), []string{testenv.Shared(t, "data/cohorts/"+name+".csv.gz")}, &batch); err != nil {
		t.Fatal(err)
	}
	var cohort clinical.Cohort
	for _, e := range batch.Events {
		cohort.Add(e)
	}
	return batch.Events, &cohort
}

func TestRealPatientsThroughToClickHouse(t *testing.T) {
	testenv.Slow(t)
	_, training := cohortFile(t, "tongji-train")
	events, cohort := cohortFile(t, "tongji-test")
	model := must(study.Train(t.Context(), training.Charts(), train.Options{Quick: true}))
	clickhouse := storetest.ClickHouse(t)
	s := running(t, must(Open(t.Context(), local(t, Options{Model: model, EventClock: true, ClickHouse: clickhouse.DSN("wardcast")}))))

	clickhouse.Stop() // the service must not need it
	first := events[:len(events)/2]
	if err := s.Stream.Log.Submit(t.Context(), first, nil); err != nil || s.Stream.Log.Settle(t.Context()) != nil {
		t.Fatal(err)
	}
	var sofar clinical.Cohort
	for _, e := range first {
		sofar.Add(e)
	}
	census := must(s.Stream.Queries.Census(t.Context(), ""))
	for _, bed := range census {
		var live monitor.Summary
		call(t, s, http.MethodGet, "/api/v1/stays/"+bed.Stay, "", &live)
		if want := model.Track(sofar.Record(bed.Patient).Chart(bed.Stay)).Forecast(s.Stream.Clock.Now()); !reflect.DeepEqual(must(json.Marshal(live.Forecast)), must(json.Marshal(want))) {
			t.Fatalf("live %+v\nfrom the file %+v", live.Forecast, want)
		}
	}

	clickhouse.Start()
	if err := s.Stream.Log.Submit(t.Context(), events[len(first):], nil); err != nil || s.Stream.Log.Settle(t.Context()) != nil {
		t.Fatal(err)
	}
	eventually(t, "the store catches up", func() bool { return s.Stream.Outputs.Stored(t.Context()) == nil })
	for _, chart := range cohort.Charts()[:20] {
		stored := must(s.Store.Record(t.Context(), chart.Stay, time.Time{})).Chart(chart.Stay)
		if forecasts := must(s.Store.Forecasts(t.Context(), 0, chart.Stay)); stored.Len() != chart.Len() || len(forecasts) == 0 {
			t.Errorf("%s: %d of %d events and %d forecasts are stored", chart.Stay, stored.Len(), chart.Len(), len(forecasts))
		}
	}
	if risks, _, err := s.Store.Alerts(t.Context(), store.AlertFilter{Rule: alerts.Risk}); len(census) < 20 || len(risks) == 0 {
		t.Errorf("%d patients compared, %d alerts stored, %v", len(census), len(risks), err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never came about:", what)
		}
	}
}

func TestWatchdogAndPlannersOnTheWallClock(t *testing.T) {
	cfg := config.Default()
	cfg.Capacity.Wards = map[string]int{"a": 1}
	cfg.Rules.Default.SilentFeed = clinical.Span(time.Second)
	s := running(t, must(Open(t.Context(), local(t, Options{Config: cfg}))))

	var body string
	for i, after := range []time.Duration{-time.Hour, -time.Hour, 2 * clinical.Day} {
		body += fmt.Sprintf(`{"time":%q,"patient":"p%d","kind":"admit","ward":"a"}`+"\n", time.Now().Add(after).Format(time.RFC3339), i)
	}
	var receipt struct{ Rejected []struct{ Line int } }
	if call(t, s, http.MethodPost, "/api/v1/events?wait=true", body, &receipt); len(receipt.Rejected) != 1 || receipt.Rejected[0].Line != 3 {
		t.Errorf("of an event from the future: %+v", receipt)
	}
	eventually(t, "alerts of overflow and silence", func() bool {
		raised := map[alerts.Rule]bool{}
		for _, alert := range must(s.Stream.Queries.Alerts(t.Context())) {
			raised[alert.Rule] = true
		}
		return raised[alerts.Overflow] && raised[alerts.SilentFeed]
	})

	conn := must(nats.Connect(s.NATSURL, nats.Token(token)))
	defer conn.Close()
	var result planning.Result
	reply := must(conn.Request(stream.OccupancySubject, []byte(`{"ward":"a","days":2}`), time.Minute)).Data
	if json.Unmarshal(reply, &result) != nil || len(result.Points) != 3 || result.Points[0].Mean != 2 {
		t.Errorf("occupancy over NATS: %s", reply)
	}
}

func TestAFloodingModelGoesIntoShadowWhileTheStoreIsDown(t *testing.T) {
	testenv.Slow(t)
	opening := time.Date(2020, 2, 1, 0, 0, 0, 0, time.UTC)
	var past clinical.Cohort
	for e := range must(simulate.New(simulate.Options{Seed: 1, Beds: 60, Start: opening, Full: true})).Until(opening.AddDate(0, 0, 30)) {
		past.Add(e)
	}
	model := must(train.Fit(t.Context(), past.Charts(), train.Options{Quick: true}))
	model.Card.Validation.Passed, model.Card.BaseRates = true, nil
	model.Card.Thresholds = forecast.Thresholds{Warning: 1e-9, Urgent: 0.9, Budget: 0.1} // every patient is over it
	s := running(t, must(Open(t.Context(), local(t, Options{Model: model, EventClock: true}))))
	if role := s.Stream.Config.Settings().InForce().Role; role != monitor.Paging || s.Store.Close() != nil {
		t.Fatalf("the model starts as %q", role)
	}

	var events []clinical.Event
	for i := range 30 {
		patient := fmt.Sprint("p", i)
		events = append(events,
			clinical.Event{Time: opening, Patient: patient, Stay: patient, Kind: clinical.Admit, Ward: "a"},
			clinical.Event{Time: opening, Patient: patient, Kind: clinical.Observation, Code: "heart_rate", Value: clinical.Number(100)})
	}
	if err := s.Stream.Log.Submit(t.Context(), events, nil); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the model is in shadow, and that is announced", func() bool {
		return s.Stream.Config.Settings().InForce().Role == monitor.Shadow &&
			slices.ContainsFunc(must(s.Stream.Queries.Alerts(t.Context())), func(a alerts.Alert) bool { return a.Rule == alerts.Shadow })
	})
	var shown oversight.Verdict
	call(t, s, http.MethodGet, "/api/v1/model/drift", "", &shown)
	if !shown.Shadow || math.Abs(*shown.Rate-100.0/7) > 0.01 { // one alert a patient in a week
		t.Errorf("the API shows %+v", shown)
	}
	if status := must(s.Stream.Health.Status(t.Context())); status.StoreError == "" {
		t.Error("the store was up")
	}
}

func TestAClickHouseThatHangsDoesNotStopTheStart(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	mute := must(net.Listen("tcp", "127.0.0.1:0"))
	defer mute.Close()
	s := running(t, must(Open(t.Context(), local(t, Options{ClickHouse: "clickhouse://" + mute.Addr().String() + "/w"}))))
	var receipt struct{ Accepted int }
	if call(t, s, http.MethodPost, "/api/v1/events", `{"time":"2020-01-01T00:00:00Z","patient":"p","kind":"admit","ward":"a"}`, &receipt); receipt.Accepted != 1 {
		t.Errorf("the event was not taken: %+v", receipt)
	}
}

func TestDataFoldersAreKeptApart(t *testing.T) {
	testenv.Slow(t)
	options := local(t, Options{})
	s := must(Open(t.Context(), options))
	if _, err := Open(t.Context(), options); err == nil || !strings.Contains(err.Error(), "another wardcast") {
		t.Errorf("a second process: %v", err)
	}
	s.Close()
	if _, err := OpenDemo(t.Context(), options, 1, 20); err == nil || !strings.Contains(err.Error(), "must not mix") {
		t.Errorf("the demo among real patients: %v", err)
	}

	options = local(t, Options{})
	demo := must(OpenDemo(t.Context(), options, 1, 20))
	if census := must(demo.Stream.Queries.Census(t.Context(), "")); len(census) < 5 || census[0].Forecast == nil {
		t.Errorf("the demo opens with %+v", census)
	}
	if standing := must(demo.loop.Standing(t.Context())); standing.Candidate == nil || standing.SideBySide.Stays < 5 {
		t.Errorf("the demo's candidate stands at %+v", standing)
	}
	demo.Close()
	if _, err := Open(t.Context(), options); err == nil || !strings.Contains(err.Error(), "simulated") {
		t.Errorf("real patients in the demo's folder: %v", err)
	}
}

func TestABusyNATSPortIsNamedOnce(t *testing.T) {
	taken := must(net.Listen("tcp", "127.0.0.1:0"))
	defer taken.Close()
	options := local(t, Options{})
	options.NATSListen = taken.Addr().String()
	_, err := Open(t.Context(), options)
	if text := fmt.Sprint(err); strings.Count(text, "NATS") != 1 || !strings.Contains(text, options.NATSListen) {
		t.Error(text)
	}
}
