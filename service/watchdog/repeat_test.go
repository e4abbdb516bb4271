package watchdog

import (
	"context"
	"errors"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver/delivertest"
	"github.com/wardcast/wardcast/alerts/oversight"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/monitor"
)

func TestASlowCheckSuspendsNoGuard(t *testing.T) {
	type repeater = func(context.Context, time.Duration, string, func(context.Context) error)
	for name, test := range map[string]struct {
		repeat     repeater
		slowChecks int
		wantPause  time.Duration
	}{"a guard": {guard, 100, 5 * time.Second}, "one slow check": {Every, 1, 5 * time.Second}, "a large hospital": {Every, 100, 10 * time.Minute}} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			ended, checks, longest := time.Now(), 0, time.Duration(0)
			test.repeat(ctx, 5*time.Second, name, func(context.Context) error {
				longest = max(longest, time.Since(ended))
				checks++
				if checks <= test.slowChecks {
					time.Sleep(15 * time.Second)
				}
				ended = time.Now()
				return nil
			})
			if longest != test.wantPause {
				t.Errorf("%s paused for %v", name, longest)
			}
		})
	}
}

func TestNoHeartbeatWhileAnEventWouldNotPage(t *testing.T) {
	web := delivertest.NewWeb(t)
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	asked := false
	_ = Heartbeat(ctx, func(context.Context) error { asked = true; return errors.New("down") }, func() string { return web.URL + "/beat" })
	if !asked || len(web.Taken("/beat")) > 0 {
		t.Errorf("asked %v, %d beats", asked, len(web.Taken("/beat")))
	}
}

func TestTheAlertRateIsOfTheSpanThatTheStreamHolds(t *testing.T) {
	now := time.Date(2030, 1, 8, 0, 0, 0, 0, time.UTC)
	model := monitor.Model{ID: "m", Loaded: &forecast.Model{}}
	model.Loaded.Card.Thresholds.Budget = 1
	for first, want := range map[uint64]float64{1: 20.0 / 7, 500: 20.0 / 2} { // 20 alerts in the last two days, among 100 patients
		judge := Judge{
			Now:      func() time.Time { return now },
			Readings: func(context.Context) ([]oversight.Stay, error) { return make([]oversight.Stay, 100), nil },
			Notices: func(_ context.Context, _ uint64, take func(uint64, alerts.Notice)) error {
				take(first, alerts.Notice{}) // a probe
				for i := range 20 {
					at := now.Add(-2*clinical.Day + time.Duration(i)*time.Hour)
					take(first+1+uint64(i), alerts.Notice{Alert: alerts.Alert{ID: at.String(), Rule: alerts.Risk, Model: "m", Opened: at, Updated: at}})
				}
				return nil
			},
		}
		if verdict, err := judge.judge(t.Context(), model); err != nil || math.Abs(*verdict.Rate-want) > 1e-9 {
			t.Errorf("from notice %d: rate %v, want %v; %v", first, *verdict.Rate, want, err)
		}
	}
}
