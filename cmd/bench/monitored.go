package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/retry"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/service"
)

// monitorValues are what a simulated bedside monitor sends each minute: a mean, and the spread about it.
var monitorValues = []struct {
	code, unit   string
	mean, spread float64
}{
	{"heart_rate", "/min", 75, 5}, {"spo2", "%", 97, 0.6}, {"resp_rate", "/min", 16, 1}, {"systolic_bp", "mm[Hg]", 130, 5}, {"diastolic_bp", "mm[Hg]", 75, 5},
}

// monitored fills beds with simulated monitors' readings up to the present, and then times a patient's page and the way to a webhook.
func (b *bench) monitored(ctx context.Context) error {
	var paging stopwatch
	hook := paging.webhook()
	defer hook.Close()
	return withProduct(ctx, service.Options{Model: b.model, Webhook: hook.URL}, func(s *service.Service, js jetstream.JetStream) error {
		minutes := b.Days * 24 * 60
		perSecond, err := rate(minutes*b.Beds*len(monitorValues), func() error {
			return errors.Join(b.monitor(ctx, s, minutes), publishAll(ctx, s, js, nil))
		})
		if err != nil {
			return err
		}
		fmt.Printf("%-44s %9.0f events/s\n", fmt.Sprintf("%d monitored beds for %d days", b.Beds, b.Days), perSecond)
		var views []time.Duration
		for range 11 {
			began := time.Now()
			if err := get(ctx, s.URL+"/stays/bed0", io.Discard); err != nil {
				return err
			}
			views = append(views, time.Since(began))
		}
		slices.Sort(views)
		fmt.Printf("%-44s %9d ms\n", "A patient's page, median", views[len(views)/2].Milliseconds())
		p50, p99, err := paging.timePages(ctx, s, js)
		fmt.Printf("%-44s %9.0f µs, and %.0f at p99\n", "Acknowledgement to webhook, median", p50, p99)
		reportMemory()
		return err
	})
}

// monitor submits so many minutes of every bed's readings, six hours of one bed at a time. Each has an id as long as HL7 gives.
// The stretches end just before a block may be sealed, so that every bed holds as many events as it ever does.
func (b *bench) monitor(ctx context.Context, s *service.Service, minutes int) error {
	const stretch = 6 * 60
	random, start := rand.New(rand.NewPCG(1, 1)), time.Now().Add(-time.Duration(minutes)*time.Minute).Truncate(time.Minute)
	var events []clinical.Event
	submit := func() error { // again if the service is busy, as any sender would
		return retry.Policy{First: time.Second, Limit: 5 * time.Minute, If: retry.On(monitor.ErrBusy)}.Do(ctx, func() error { return s.Stream.Log.Submit(ctx, events, nil) })
	}
	lead := int(start.Add(-time.Hour).Unix() / 60 % stretch)
	for first := -lead; first < minutes; first += stretch {
		for bed := range b.Beds {
			e := clinical.Event{Time: start, Patient: fmt.Sprint("bed", bed), Stay: fmt.Sprint("bed", bed), Kind: clinical.Admit, Ward: "monitored"}
			if first <= 0 {
				events = append(events, e)
			}
			e.Kind, e.Ward = clinical.Observation, ""
			for minute := max(first, 0); minute < min(first+stretch, minutes); minute++ {
				e.Time = start.Add(time.Duration(minute) * time.Minute)
				message, observation := fmt.Sprintf("%08d/", minute), fmt.Sprint("/1.1.1.1/", e.Time.Unix())
				for _, v := range monitorValues {
					e.Code, e.Unit, e.Value = v.code, v.unit, clinical.Number(math.Round(v.mean+v.spread*random.NormFloat64()))
					e.ID, e.Issued = message+v.code+observation, e.Time
					events = append(events, e)
				}
			}
			if len(events) >= 7000 {
				if err := submit(); err != nil {
					return err
				}
				events = events[:0]
			}
		}
	}
	return submit()
}

func get(ctx context.Context, url string, into io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", url, response.Status)
	}
	_, err = io.Copy(into, response.Body)
	return err
}
