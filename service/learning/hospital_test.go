package learning_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/train"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/service"
	"github.com/wardcast/wardcast/service/learning"
	"github.com/wardcast/wardcast/study"
	"github.com/wardcast/wardcast/study/compare"
)

const token = "a-token-for-tests"

var opening = time.Date(2020, 2, 1, 0, 0, 0, 0, time.UTC)

// TestMain also lets the test program be the process that a model is adapted in.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "lesson" {
		if err := learning.Serve(context.Background(), os.Stdin, os.Stdout); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// admissions returns, in order of time, the events of 20 simulated stays a day between two days.
// Each has a test and a pulse every day. On the last day of a stay that ends in death, both are usually high.
func admissions(from, until int) (events []clinical.Event) {
	for i := 20 * from; i < 20*until; i++ {
		random, id := rand.New(rand.NewPCG(uint64(i), 1)), fmt.Sprint("p", i)
		at := opening.Add(time.Duration(i) * clinical.Day / 20)
		add := func(e clinical.Event) {
			e.Time, e.Patient, e.Stay = at, id, id
			events = append(events, e)
		}
		observe := func(code, unit string, x float64) {
			add(clinical.Event{Kind: clinical.Observation, Code: code, Unit: unit, Value: clinical.Number(float64(int(10*x)) / 10)})
		}
		add(clinical.Event{Kind: clinical.Admit, Ward: "east"})
		observe("age", "a", 40+40*random.Float64())
		outcome := clinical.Alive
		for leaves := false; !leaves; {
			illness := random.NormFloat64()
			observe("lactate", "mmol/L", max(0.5, 2+illness))
			observe("heart_rate", "/min", 85+8*illness+8*random.NormFloat64())
			if illness+0.8*random.NormFloat64() > 2.2 {
				outcome = clinical.Died
			}
			leaves = outcome == clinical.Died || random.IntN(3) == 0
			at = at.Add(clinical.Day - time.Duration(1+random.IntN(120))*time.Minute)
		}
		add(clinical.Event{Kind: clinical.Discharge, Value: clinical.Word(string(outcome))})
	}
	slices.SortStableFunc(events, func(a, b clinical.Event) int { return a.Time.Compare(b.Time) })
	return events
}

// days returns the events of a hospital that opened on day 0, between two days.
func days(from, until int) []clinical.Event {
	return slices.DeleteFunc(admissions(0, until), func(e clinical.Event) bool {
		return e.Time.Before(opening.AddDate(0, 0, from)) || !e.Time.Before(opening.AddDate(0, 0, until))
	})
}

// past is the file of a model of the same kind of patients, from before the opening.
var past = sync.OnceValue(func() string {
	var cohort clinical.Cohort
	for _, e := range admissions(-100, -40) {
		cohort.Add(e)
	}
	var file strings.Builder
	if err := must(study.Train(context.Background(), cohort.Charts(), train.Options{Quick: true})).Save(&file); err != nil {
		panic(err)
	}
	return file.String()
})

// variant returns that model with another card, and so with another id.
func variant(change func(*forecast.Card)) string {
	model := must(forecast.Load(strings.NewReader(past())))
	change(&model.Card)
	var file strings.Builder
	if err := model.Save(&file); err != nil {
		panic(err)
	}
	return file.String()
}

func starter() (*forecast.Model, error) {
	return forecast.Load(strings.NewReader(variant(func(c *forecast.Card) { c.Starter, c.Validation.Passed = true, false })))
}

func quickly(ctx context.Context, lesson learning.Lesson) (*forecast.Model, error) {
	return lesson.Learn(ctx, train.Options{Quick: true})
}

// hospital is a whole service on the events' clock, with a pager.
type hospital struct {
	*service.Service
	*testing.T
	options service.Options
	stop    func()
	pager   *pager
}

type pager struct {
	mu       sync.Mutex
	received []alerts.Notice
}

func (p *pager) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	var n alerts.Notice
	_ = json.NewDecoder(r.Body).Decode(&n)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.received = append(p.received, n)
}

func (p *pager) notices() []alerts.Notice {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.received)
}

func open(t *testing.T, o service.Options) *hospital {
	h := &hospital{T: t, pager: &pager{}}
	webhook := httptest.NewServer(h.pager)
	t.Cleanup(webhook.Close)
	o.Data, o.Listen, o.NATSListen, o.AdminToken, o.EventClock, o.Webhook = t.TempDir(), "127.0.0.1:0", "127.0.0.1:0", token, true, webhook.URL
	h.options, h.stop = o, func() {}
	h.restart()
	t.Cleanup(func() { h.stop() })
	return h
}

func (h *hospital) restart() {
	h.stop()
	ctx, cancel := context.WithCancel(context.Background())
	s := must(service.Open(ctx, h.options))
	var running sync.WaitGroup
	running.Go(func() {
		if err := s.Run(ctx); err != nil {
			h.Error(err)
		}
	})
	h.Service, h.stop = s, func() { cancel(); running.Wait(); s.Close() }
}

// call sends "METHOD path", insists on a status, and returns the answer after any redirection.
func (h *hospital) call(status int, line, body string) string {
	h.Helper()
	method, path, _ := strings.Cut(line, " ")
	request := must(http.NewRequestWithContext(h.Context(), method, h.URL+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	if !strings.HasPrefix(path, "/api/") {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	reply, err := http.DefaultClient.Do(request)
	must(0, err)
	defer reply.Body.Close()
	answer := string(must(io.ReadAll(reply.Body)))
	if reply.StatusCode != status {
		h.Fatalf("%s: %s, want %d: %s", line, reply.Status, status, answer)
	}
	return answer
}

func read[T any](h *hospital, path string) (answer T) {
	h.Helper()
	if err := json.Unmarshal([]byte(h.call(200, "GET /api/v1"+path, "")), &answer); err != nil {
		h.Fatal(err)
	}
	return answer
}

func (h *hospital) standing() compare.Standing {
	h.Helper()
	return read[compare.Standing](h, "/model/standing")
}

func (h *hospital) send(events ...clinical.Event) {
	h.Helper()
	var lines []byte
	for _, e := range events {
		lines = ingest.AppendJSON(lines, &e)
	}
	if receipt := h.call(200, "POST /api/v1/events?wait=stored", string(lines)); !strings.Contains(receipt, `"rejected":[]`) {
		h.Fatal(receipt)
	}
}

// shows insists that a page holds each text, or lacks one that begins with "!".
func (h *hospital) shows(path string, texts ...string) {
	h.Helper()
	page := h.call(200, "GET "+path, "")
	for _, text := range texts {
		if wanted, absent := strings.CutPrefix(text, "!"); strings.Contains(page, wanted) == absent {
			h.Errorf("%s fails on %q", path, text)
		}
	}
}

func (h *hospital) eventually(what string, holds func() bool) {
	h.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			h.Fatal("never came about:", what)
		}
	}
}

func (h *hospital) alerts(rule alerts.Rule) []alerts.Alert {
	return read[struct{ Alerts []alerts.Alert }](h, "/alerts?rule="+string(rule)).Alerts
}

// patient returns an admission at the service's present, with readings.
func (h *hospital) patient(id string, readings map[string]float64) []clinical.Event {
	at := cmp.Or(h.Stream.Clock.Now(), opening)
	events := []clinical.Event{{Time: at, Patient: id, Stay: id, Kind: clinical.Admit, Ward: "east"}}
	for code, x := range readings {
		unit := clinical.Standard().Find(code).Unit
		events = append(events, clinical.Event{Time: at, Patient: id, Stay: id, Kind: clinical.Observation, Code: code, Value: clinical.Number(x), Unit: unit})
	}
	return events
}
