package pages_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/simulate"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/train"
	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/service"
	"github.com/wardcast/wardcast/study"
)

const adminToken = "a token for these tests alone"

// morning is when the tests' patients are admitted.
var morning = time.Date(2026, 3, 2, 8, 0, 0, 0, time.UTC)

var simulatedCharts = sync.OnceValue(func() []*clinical.Chart {
	var cohort clinical.Cohort
	past, _ := simulate.New(simulate.Options{Start: morning.AddDate(0, 0, -30), Full: true})
	for e := range past.Until(morning) {
		cohort.Add(e)
	}
	return cohort.Charts()
})

var fitted = sync.OnceValues(func() (*forecast.Model, error) {
	return study.Train(context.Background(), simulatedCharts(), train.Options{Quick: true})
})

func model(tb testing.TB) *forecast.Model {
	tb.Helper()
	testenv.Slow(tb)
	m, err := fitted()
	must(tb, err)
	return m
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// A hospital is the whole service, on the clock of its events.
type hospital struct {
	*service.Service
	testing.TB
	token string
}

func options(tb testing.TB) service.Options {
	return service.Options{Data: tb.TempDir(), Listen: "127.0.0.1:0", NATSListen: "127.0.0.1:0", AdminToken: adminToken}
}

// open starts a service with the models and configuration of with.
func open(tb testing.TB, with service.Options) hospital {
	tb.Helper()
	o := options(tb)
	o.Model, o.Triage, o.Config, o.EventClock = with.Model, with.Triage, with.Config, true
	s, err := service.Open(tb.Context(), o)
	return run(tb, s, err)
}

func run(tb testing.TB, s *service.Service, err error) hospital {
	tb.Helper()
	must(tb, err)
	var running sync.WaitGroup
	running.Go(func() { _ = s.Run(tb.Context()) })
	tb.Cleanup(func() { running.Wait(); s.Close() })
	return hospital{s, tb, adminToken}
}

func (h hospital) submit(events ...clinical.Event) {
	h.Helper()
	must(h, h.Stream.Log.Submit(h.Context(), events, nil))
	must(h, h.Stream.Log.Settle(h.Context()))
}

// Sets of observations, with NEWS2 totals of 0 and 9.
const (
	well = "resp_rate=16 spo2=98 oxygen=air systolic_bp=125 heart_rate=70 consciousness=A temperature=36.8"
	ill  = "resp_rate=28 spo2=89 oxygen=air systolic_bp=125 heart_rate=135 consciousness=A temperature=36.8"
)

// admit admits a patient whose stay has the name of their bed, with a first set of observations.
func (h hospital) admit(ward, bed, name, set string) {
	h.Helper()
	h.submit(clinical.Event{
		Time: morning, Patient: "patient-" + bed, Stay: bed, Kind: clinical.Admit, Ward: ward, Level: clinical.WardLevel, Bed: bed, Name: name,
	})
	h.observe(bed, 0, set)
}

// observe charts pairs such as "spo2=97", some time after the morning.
func (h hospital) observe(stay string, after time.Duration, set string) {
	h.Helper()
	var events []clinical.Event
	for pair := range strings.FieldsSeq(set) {
		code, value, _ := strings.Cut(pair, "=")
		events = append(events, clinical.Event{
			Time: morning.Add(after), Patient: "patient-" + stay, Stay: stay, Kind: clinical.Observation,
			Code: code, Value: clinical.ParseValue(value), Unit: clinical.Standard().Find(code).Unit,
		})
	}
	h.submit(events...)
}

// request sends a form, if there is one, with pairs of header names and values. It follows no redirect.
func (h hospital) request(ctx context.Context, path, form string, headers ...string) *http.Response {
	h.Helper()
	method := http.MethodGet
	if form != "" {
		method = http.MethodPost
	}
	r, err := http.NewRequestWithContext(ctx, method, h.URL+path, strings.NewReader(form))
	must(h, err)
	for pair := range slices.Chunk(append([]string{"Authorization", "Bearer " + h.token, "Content-Type", "application/x-www-form-urlencoded"}, headers...), 2) {
		r.Header.Set(pair[0], pair[1])
	}
	answer, err := http.DefaultTransport.RoundTrip(r)
	must(h, err)
	return answer
}

func (h hospital) get(path string) markup { h.Helper(); return h.post(http.StatusOK, path, "") }

func (h hospital) post(status int, path, form string, headers ...string) markup {
	h.Helper()
	answer := h.request(h.Context(), path, form, headers...)
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	if err != nil || answer.StatusCode != status {
		h.Fatalf("%s: %s, want %d: %v\n%s", path, answer.Status, status, err, body)
	}
	return markup{h.TB, fmt.Sprint(answer.Header.Get("Location"), string(body))}
}

// markup is a page, after the address of any redirect.
type markup struct {
	testing.TB
	text string
}

// has insists on some pieces, in order.
func (m markup) has(pieces ...string) markup {
	m.Helper()
	rest := m.text
	for _, piece := range pieces {
		var found bool
		_, rest, found = strings.Cut(rest, piece)
		if !found {
			m.Fatalf("%q is missing or out of order in:\n%s", piece, m.text)
		}
	}
	return m
}

func (m markup) lacks(pieces ...string) markup {
	m.Helper()
	for _, piece := range pieces {
		if strings.Contains(m.text, piece) {
			m.Fatalf("%q is in:\n%s", piece, m.text)
		}
	}
	return m
}
