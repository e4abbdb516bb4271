package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/service"
)

const (
	pacedEvents, pacedTime = 40_000, 20 * time.Second
	// crashEvery is how many sets of observations there are to each that must page.
	crashEvery = 10
)

// stopwatch times the way from one moment to another, for each of many stays.
type stopwatch struct {
	mu               sync.Mutex
	starts, finishes map[string]time.Time
}

func (w *stopwatch) note(times *map[string]time.Time, stay string) {
	now := time.Now()
	w.mu.Lock()
	defer w.mu.Unlock()
	if *times == nil {
		*times = map[string]time.Time{}
	}
	if _, seen := (*times)[stay]; !seen {
		(*times)[stay] = now
	}
}

// percentiles returns the median and the 99th percentile, in microseconds.
func (w *stopwatch) percentiles() (p50, p99 float64, err error) {
	time.Sleep(time.Second) // for the last to arrive
	w.mu.Lock()
	defer w.mu.Unlock()
	var took []float64
	for stay, start := range w.starts {
		finish, ok := w.finishes[stay]
		if !ok {
			return 0, 0, errors.New("a page never came")
		}
		took = append(took, float64(finish.Sub(start).Microseconds()))
	}
	slices.Sort(took)
	return took[len(took)/2], took[len(took)*99/100], nil
}

// latency sets the time from an event's acknowledgement to its webhook beside a bare publish and consume.
func (b *bench) latency(ctx context.Context) error {
	var bare, product stopwatch
	consume := func(data []byte) {
		var first struct{ Stay string }
		if json.NewDecoder(bytes.NewReader(data)).Decode(&first) == nil {
			bare.note(&bare.finishes, first.Stay)
		}
	}
	var bare50, bare99 float64
	err := withBare(ctx, consume, func(js jetstream.JetStream) (err error) {
		if err = pace(ctx, js, pacedTime, func(stay string) { bare.note(&bare.starts, stay) }, func(string) {}); err == nil {
			bare50, bare99, err = bare.percentiles()
		}
		return err
	})
	if err != nil {
		return err
	}
	hook := product.webhook()
	defer hook.Close()
	return withProduct(ctx, service.Options{Model: b.model, Webhook: hook.URL}, func(s *service.Service, js jetstream.JetStream) error {
		p50, p99, err := product.timePages(ctx, s, js, 0, pacedTime)
		report("Acknowledgement to webhook, median", p50, "µs", "bare", bare50)
		report("Acknowledgement to webhook, p99", p99, "µs", "bare", bare99)
		return err
	})
}

// webhook starts a server that notes when each stay's NEWS2 page comes.
func (w *stopwatch) webhook() *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var notice alerts.Notice
		if json.NewDecoder(r.Body).Decode(&notice) == nil && notice.Rule == alerts.NEWS2 {
			w.note(&w.finishes, notice.Stay)
		}
	}))
}

// timePages sends paced observations to a service that pages the webhook, and returns the percentiles.
// It admits the patients of all beds but the first so many, who are there already.
func (w *stopwatch) timePages(ctx context.Context, s *service.Service, js jetstream.JetStream, filled int, span time.Duration) (p50, p99 float64, err error) {
	var admissions []clinical.Event
	for i := filled; i < crashes+wellStays; i++ {
		admissions = append(admissions, clinical.Event{Time: time.Now().Add(-time.Hour), Patient: bedID(i), Stay: bedID(i), Kind: clinical.Admit, Ward: "a"})
	}
	if err := errors.Join(s.Stream.Log.Submit(ctx, admissions, nil), s.Stream.Log.Settle(ctx)); err != nil {
		return 0, 0, err
	}
	if err := pace(ctx, js, span, func(string) {}, func(stay string) { w.note(&w.starts, stay) }); err != nil {
		return 0, 0, err
	}
	return w.percentiles()
}

const (
	setSize   = 7
	pacedSets = pacedEvents / setSize
	// The patients of the first beds crash, once each, and those of the next stay well.
	crashes, wellStays = pacedSets/crashEvery + 1, 1000
)

// bedID names the patient in a bed, and their stay.
func bedID(bed int) string { return fmt.Sprint("bed", bed) }

// pace publishes a set of observations to a message, evenly over a span, with a call before and after each that must page.
func pace(ctx context.Context, js jetstream.JetStream, span time.Duration, before, after func(stay string)) error {
	tick := time.NewTicker(span / pacedSets)
	defer tick.Stop()
	for i := range pacedSets {
		<-tick.C
		stay, crashing := bedID(crashes+i%wellStays), i%crashEvery == 0
		if crashing {
			stay = bedID(i / crashEvery)
		}
		data := jsonLines(vitals(stay, time.Now(), crashing)...)
		if crashing {
			before(stay)
		}
		if _, err := js.Publish(ctx, subject, data); err != nil {
			return err
		}
		if crashing {
			after(stay)
		}
	}
	return nil
}

// vitals returns a whole NEWS2 set.
func vitals(stay string, at time.Time, crashing bool) (set []clinical.Event) {
	for _, v := range [setSize][4]string{
		{"resp_rate", "/min", "16", "30"}, {"spo2", "%", "97", "85"}, {"oxygen", "", "air", "oxygen"}, {"systolic_bp", "mm[Hg]", "125", "85"},
		{"heart_rate", "/min", "75", "135"}, {"consciousness", "", "A", "V"}, {"temperature", "Cel", "36.8", "39.4"},
	} {
		value := v[2]
		if crashing {
			value = v[3]
		}
		set = append(set, clinical.Event{Time: at, Patient: stay, Stay: stay, Kind: clinical.Observation, Code: v[0], Unit: v[1], Value: clinical.ParseValue(value)})
	}
	return set
}
