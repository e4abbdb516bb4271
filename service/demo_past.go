package service

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/service/digests"
)

const (
	demoNurse = "simulated nurse"
	// demoRound is how often the simulated staff look at their pagers.
	demoRound = 12 * time.Minute
	// demoLeftOpen is how new an alert must be to be left for the visitor.
	demoLeftOpen = 2 * time.Hour
)

// demoPast is what the simulated hospital did before this start of the demo.
type demoPast struct {
	options   Options
	candidate *forecast.Model
	events    []clinical.Event // in order
	began     time.Time        // the demo's first start
	first     bool
}

// replay runs the events on their own clock, so that the record looks as if the service had been there.
func (p demoPast) replay(ctx context.Context) error {
	if err := p.run(ctx, p.first, p.trial); err != nil {
		return err
	}
	return p.run(ctx, false, p.live)
}

func (p demoPast) run(ctx context.Context, trial bool, part func(context.Context, *Service) error) error {
	options := p.options
	options.EventClock, options.Trial, options.Webhook, options.Model = true, trial, "", nil
	s, err := Open(ctx, options)
	if err != nil {
		return err
	}
	defer s.Close()
	if err := part(ctx, s); err != nil {
		return err
	}
	return errors.Join(s.Stream.Log.Settle(ctx), s.Stream.Outputs.Stored(ctx), digests.Pass(ctx, s.Store, nil))
}

// ago returns how many events lie more than so long before the first start.
func (p demoPast) ago(d time.Duration) int { return cutAt(p.events, p.began.Add(-d)) }

// trial loads the oldest events as history, and runs on to the end of the trial.
// The model and its candidate come in only after the events that they learnt from.
func (p demoPast) trial(ctx context.Context, s *Service) error {
	log, watched := s.Stream.Log, p.ago(demoWatched)
	learnt := slices.Concat(p.events[watched:watched+1], p.events[:p.ago(demoRecent)]) // the first sets the clock
	if err := errors.Join(log.Submit(ctx, learnt, nil), s.Stream.Config.LoadModel(ctx, p.options.Model)); err != nil {
		return err
	}
	silent := monitor.Model{ID: p.candidate.ID(), Since: s.Stream.Clock.Now(), Loaded: p.candidate}
	return errors.Join(s.Stream.Config.Nominate(ctx, s.Stream.Config.Settings(), silent),
		log.Submit(ctx, p.events[p.ago(demoRecent):p.ago(demoLive)], nil))
}

func (p demoPast) live(ctx context.Context, s *Service) error {
	rest := p.events[p.ago(demoLive):]
	if p.first {
		if err := s.staffed(ctx, rest); err != nil {
			return err
		}
		rest = nil
	}
	acknowledge := func(alerts.Alert) (alerts.Action, bool) { return alerts.Action{Kind: alerts.Ack}, true }
	return errors.Join(s.Stream.Log.Submit(ctx, rest, nil), s.Stream.Log.Settle(ctx), s.answerOpen(ctx, acknowledge))
}

// staffed sends past events, which are in order, while simulated staff answer and review most of their alerts.
func (s *Service) staffed(ctx context.Context, events []clinical.Event) error {
	chance := rand.New(rand.NewPCG(1, 1))
	for len(events) > 0 {
		round := cutAt(events, events[0].Time.Add(demoRound))
		if err := errors.Join(s.Stream.Log.Submit(ctx, events[:round], nil), s.Stream.Log.Settle(ctx)); err != nil {
			return err
		}
		events = events[round:]
		err := s.answerOpen(ctx, func(a alerts.Alert) (alerts.Action, bool) {
			if chance.IntN(3) == 0 {
				return alerts.Action{Kind: alerts.Ack}, true
			}
			found := alerts.Findings[min(chance.IntN(len(alerts.Findings)), chance.IntN(len(alerts.Findings)))]
			review := &alerts.BedsideReview{Found: found.Code, Did: []string{alerts.Measures[chance.IntN(3)].Code}}
			return alerts.Action{Kind: alerts.Record, Review: review}, chance.IntN(4) <= a.Priority.Rank()
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// answerOpen carries out the actions that respond chooses for the open alerts, but for the newest.
func (s *Service) answerOpen(ctx context.Context, respond func(alerts.Alert) (alerts.Action, bool)) error {
	unresolved, err := s.Stream.Queries.Alerts(ctx)
	for _, alert := range unresolved {
		if err != nil || alert.State != alerts.Open || time.Since(alert.Opened) < demoLeftOpen {
			continue
		}
		if action, chosen := respond(alert); chosen {
			action.Alert, action.By = alert.ID, demoNurse
			_, err = s.Stream.Log.Act(ctx, action)
		}
	}
	return err
}

// cutAt returns how many of the events, which are in order, lie before a time.
func cutAt(events []clinical.Event, t time.Time) int {
	n, _ := slices.BinarySearchFunc(events, t, func(e clinical.Event, t time.Time) int { return e.Time.Compare(t) })
	return n
}
