package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"runtime/debug"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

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

// monitored fills beds with simulated monitors' readings up to the present. It then times a patient's page, the way to a webhook, and a restart.
func (b *bench) monitored(ctx context.Context) error {
	var paging stopwatch
	hook := paging.webhook()
	defer hook.Close()
	options := service.Options{Model: b.model, Webhook: hook.URL}
	return inScratch(func(dir string) error {
		err := serve(ctx, dir, options, func(s *service.Service, js jetstream.JetStream) error {
			minutes := b.Days * 24 * 60
			perSecond, err := rate(minutes*b.Beds*len(monitorValues), func() error {
				return errors.Join(b.monitor(ctx, s, minutes), publishAll(ctx, s, js, nil))
			})
			if err != nil {
				return err
			}
			fmt.Printf("%-44s %9.0f events/s\n", fmt.Sprintf("%d monitored beds for %d days", b.Beds, b.Days), perSecond)
			p50, p99, err := paging.timePages(ctx, s, js, b.Beds, b.Watch)
			if err != nil {
				return err
			}
			fmt.Printf("%-44s %9.0f µs, and %.0f at p99\n", "Acknowledgement to webhook, median", p50, p99)
			defer reportMemory()
			return errors.Join(timeViews(ctx, s, 1), timeViews(ctx, s, 3))
		})
		if err != nil {
			return err
		}
		return b.timeRestart(ctx, dir, options)
	})
}

// timeViews prints the median time until so many people, who ask at once, all have one patient's page.
func timeViews(ctx context.Context, s *service.Service, people int) error {
	var took []time.Duration
	for range 11 {
		began := time.Now()
		var views errgroup.Group
		for range people {
			views.Go(func() error { return get(ctx, s.URL+"/stays/"+bedID(0), io.Discard) })
		}
		if err := views.Wait(); err != nil {
			return err
		}
		took = append(took, time.Since(began))
	}
	slices.Sort(took)
	fmt.Printf("%-44s %9d ms\n", fmt.Sprintf("A patient's page, %d at once, median", people), took[len(took)/2].Milliseconds())
	return nil
}

// timeRestart prints the time from a start until a new set of observations of every bed has been through the rules.
func (b *bench) timeRestart(ctx context.Context, dir string, options service.Options) error {
	debug.FreeOSMemory()
	began := time.Now()
	return serve(ctx, dir, options, func(s *service.Service, _ jetstream.JetStream) error {
		var sets []clinical.Event
		for bed := range b.Beds {
			sets = append(sets, vitals(bedID(bed), time.Now(), false)...)
		}
		err := whileBusy.Do(ctx, func() error { return errors.Join(s.Stream.Log.Submit(ctx, sets, nil), s.Stream.Log.Settle(ctx)) })
		fmt.Printf("%-44s %9.1f s\n", "From a start until every bed is watched", time.Since(began).Seconds())
		return err
	})
}

// whileBusy tries again, as any sender would.
var whileBusy = retry.Policy{First: time.Second, Limit: 5 * time.Minute, If: retry.On(monitor.ErrBusy)}

// monitor submits so many minutes of every bed's readings, six hours of one bed at a time. Each has an id as long as HL7 gives.
// The stretches end just before a block may be sealed, so that every bed holds as many events as it ever does.
func (b *bench) monitor(ctx context.Context, s *service.Service, minutes int) error {
	const stretch = 6 * 60
	random, start := rand.New(rand.NewPCG(1, 1)), time.Now().Add(-time.Duration(minutes)*time.Minute).Truncate(time.Minute)
	var events []clinical.Event
	submit := func() error {
		return whileBusy.Do(ctx, func() error { return s.Stream.Log.Submit(ctx, events, nil) })
	}
	lead := int(start.Add(-30*time.Minute).Unix() / 60 % stretch)
	for first := -lead; first < minutes; first += stretch {
		for bed := range b.Beds {
			e := clinical.Event{Time: start, Patient: bedID(bed), Stay: bedID(bed), Kind: clinical.Admit, Ward: "monitored"}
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
