package dashboards_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/simulate"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/train"
	"github.com/wardcast/wardcast/service"
	"github.com/wardcast/wardcast/study"
)

const adminToken = "the administrator's token"

// hospital is a whole service, on the events' clock.
type hospital struct {
	*service.Service
	testing.TB
	token string
	stop  func()
}

func open(tb testing.TB, options service.Options) hospital {
	tb.Helper()
	options.Data = cmp.Or(options.Data, tb.TempDir())
	options.Listen, options.NATSListen, options.AdminToken, options.EventClock = "127.0.0.1:0", "127.0.0.1:0", adminToken, true
	ctx, cancel := context.WithCancel(context.Background())
	s, err := service.Open(ctx, options)
	if err != nil {
		tb.Fatal(err)
	}
	var running sync.WaitGroup
	running.Go(func() {
		if err := s.Run(ctx); err != nil {
			tb.Error(err)
		}
	})
	stop := func() { cancel(); running.Wait(); s.Close() }
	tb.Cleanup(stop)
	return hospital{s, tb, adminToken, stop}
}

// as returns the hospital as someone else reaches it.
func (h hospital) as(name string, role access.Role, wards ...string) hospital {
	h.Helper()
	request, _ := json.Marshal(access.Principal{Name: name, Role: role, Wards: wards})
	h.token = h.api(200, "POST /tokens", string(request)).text("token")
	return h
}

// request sends "METHOD path" with pairs of header names and values. A body is JSON if it looks so.
func (h hospital) request(ctx context.Context, line, body string, headers ...string) *http.Response {
	h.Helper()
	method, path, _ := strings.Cut(line, " ")
	r, err := http.NewRequestWithContext(ctx, method, h.URL+path, strings.NewReader(body))
	if err != nil {
		h.Fatal(err)
	}
	if h.token != "" {
		r.Header.Set("Authorization", "Bearer "+h.token)
	}
	if strings.HasPrefix(body, "{") {
		r.Header.Set("Content-Type", "application/json")
	}
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	reply, err := http.DefaultTransport.RoundTrip(r)
	if err != nil {
		h.Fatal(err)
	}
	return reply
}

// api calls a route under /api/v1, and insists on a status.
func (h hospital) api(status int, line, body string, headers ...string) answer {
	h.Helper()
	reply := h.request(h.Context(), strings.Replace(line, " ", " /api/v1", 1), body, headers...)
	defer reply.Body.Close()
	data, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode != status {
		h.Fatalf("%s: %s, want %d: %s %v", line, reply.Status, status, data, err)
	}
	return answer{h.TB, reply.Header, data}
}

func (h hospital) get(path string) answer {
	h.Helper()
	return h.api(200, "GET "+path, "")
}

// send posts rows of event CSV, whose times are given as hours and minutes of 1 February 2020.
func (h hospital) send(rows string) answer {
	h.Helper()
	csv := "time,patient,stay,kind,code,value,unit,ward,name,id,status\n"
	for row := range strings.FieldsSeq(rows) {
		csv += at(row[:5]) + row[5:] + strings.Repeat(",", 10-strings.Count(row, ",")) + "\n"
	}
	return h.api(200, "POST /events?wait=true", csv, "Content-Type", "text/csv")
}

func at(clock string) string { return "2020-02-01T" + clock + ":00Z" }

// crashing returns the admission of a patient with a NEWS2 of 9.
func crashing(clock, patient, stay, ward, name string) string {
	return fmt.Sprintf(`%[1]s,%[2]s,%[3]s,admit,,,,%[4]s,%[5]s
		%[1]s,%[2]s,%[3]s,observation,resp_rate,28,/min
		%[1]s,%[2]s,%[3]s,observation,spo2,88,%%
		%[1]s,%[2]s,%[3]s,observation,heart_rate,135,/min
	`, clock, patient, stay, ward, name)
}

type answer struct {
	testing.TB
	header http.Header
	body   []byte
}

// text prints the member at a path such as "alerts.0.id", in which # is a length and * every element.
func (a answer) text(path string) string {
	a.Helper()
	var value any
	if err := json.Unmarshal(a.body, &value); err != nil {
		a.Fatalf("%v: %s", err, a.body)
	}
	return fmt.Sprint(member(value, path))
}

func member(value any, path string) any {
	step, rest, _ := strings.Cut(path, ".")
	list, isList := value.([]any)
	object, _ := value.(map[string]any)
	switch i, err := strconv.Atoi(step); {
	case step == "":
		return value
	case step == "#" && isList:
		return len(list)
	case step == "*" && isList:
		for i := range list {
			list[i] = member(list[i], rest)
		}
		return list
	case err == nil && i < len(list):
		return member(list[i], rest)
	}
	return member(object[step], rest)
}

// has checks members, each given as "path=text", or as "path~part" of the text.
func (a answer) has(checks ...string) answer {
	a.Helper()
	for _, check := range checks {
		i := strings.IndexAny(check, "=~")
		if got, want := a.text(check[:i]), check[i+1:]; got != want && (check[i] == '=' || !strings.Contains(got, want)) {
			a.Errorf("want %s, got %s in %.600s", check, got, a.body)
		}
	}
	return a
}

// simulated is a month of a small simulated hospital.
var simulated = sync.OnceValue(func() []*clinical.Chart {
	start := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	h, err := simulate.New(simulate.Options{Seed: 1, Beds: 60, Start: start, Full: true})
	if err != nil {
		panic(err)
	}
	var cohort clinical.Cohort
	for e := range h.Until(start.Add(30 * clinical.Day)) {
		cohort.Add(e)
	}
	return cohort.Charts()
})

func trained(variables ...string) *forecast.Model {
	m, err := study.Train(context.Background(), simulated(), train.Options{Quick: true, Stage: train.Network, Variables: variables})
	if err != nil {
		panic(err)
	}
	return m
}

var model = sync.OnceValue(func() *forecast.Model { return trained("resp_rate", "spo2", "heart_rate") })

func file(tb testing.TB, m *forecast.Model) string {
	tb.Helper()
	var saved bytes.Buffer
	if err := m.Save(&saved); err != nil {
		tb.Fatal(err)
	}
	return saved.String()
}
