// Package learning is the loop by which a service learns on the job. On a schedule it weighs the
// evidence on its models, proposes one for promotion, and adapts a new candidate from its own store.
// It never lets a model page: an administrator does.
package learning

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wardcast/wardcast/alerts/oversight"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/store"
	"github.com/wardcast/wardcast/stream"
	"github.com/wardcast/wardcast/study/compare"
)

// Loop is safe for concurrent use. Any process may ask it questions, but only one should Run it.
type Loop struct {
	// Every is the time between looks, by the service's clock. With zero, it looks only when asked.
	Every time.Duration
	// Train may be nil, and then no candidate is adapted.
	Train Trainer

	Now      func() time.Time
	Config   *stream.Config
	Store    *store.Store
	Bucket   stream.Bucket
	Readings func(context.Context) ([]oversight.Stay, error)
	// Stored returns once all that was submitted is in the store.
	Stored func(context.Context) error

	looking sync.Mutex
	cached  cachedStanding
}

// state is what the loop keeps between looks, and so between starts.
type state struct {
	Began  time.Time `json:"began"`
	Looked time.Time `json:"looked"`
	// Asked is the last request for a new candidate that was met.
	Asked string `json:"asked,omitempty"`
	// Learnt is what the store held when a candidate was last adapted, or that was tried.
	Learnt  experience     `json:"learnt"`
	Journal []compare.Step `json:"journal"`
}

const (
	stateKey, askedKey = "state", "asked"
	journalLength      = 200
	// The loop checks each tick whether a look is due, and waits longer after one has failed.
	tick, afterFailure = time.Second, time.Minute
)

// Run looks whenever that is due, until the context ends. While a replay races through
// time it waits, since each look would be out of date at once, and would slow the replay.
func (l *Loop) Run(ctx context.Context) error {
	before := l.Now()
	for pause := tick; ; {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil
		}
		now := l.Now()
		racing := !before.IsZero() && now.Sub(before) > time.Hour
		pause, before = tick, now
		if racing {
			continue
		}
		if _, err := l.lookIfDue(ctx); err != nil && ctx.Err() == nil {
			slog.Warn("learning will be tried again", "error", err)
			pause = afterFailure
		}
	}
}

// Ask has the loop adapt a new candidate now, in place of any other. It does not wait for that.
// It fails with monitor.ErrNoStays if there is nothing to learn from.
func (l *Loop) Ask(ctx context.Context) error {
	if err := l.Stored(ctx); err != nil {
		return err
	}
	stays, err := l.Store.Stays(ctx, l.Now().Add(-lessonLife))
	if len(stays) == 0 {
		return cmp.Or(err, monitor.ErrNoStays)
	}
	return l.Bucket.Put(ctx, askedKey, []byte(time.Now().Format(time.RFC3339Nano)))
}

// learns reports whether the loop looks by itself.
func (l *Loop) learns(settings monitor.Settings) bool { return l.Every > 0 && len(settings.Models) > 0 }

// due returns when the next look is. Until there are enough stays for a first candidate, it is daily.
func (l *Loop) due(s state) time.Time {
	if s.Learnt.Stays == 0 {
		return s.Looked.Add(min(l.Every, clinical.Day))
	}
	return s.Looked.Add(l.Every)
}

// lookIfDue returns when the next look is.
func (l *Loop) lookIfDue(ctx context.Context) (next time.Time, err error) {
	l.looking.Lock()
	defer l.looking.Unlock()
	now, settings := l.Now(), l.Config.Settings()
	s, err := l.load(ctx)
	if err != nil || now.IsZero() {
		return now, err
	}
	request, err := l.Bucket.Get(ctx, askedKey)
	if err != nil {
		return now, err
	}
	asked := string(request) != s.Asked
	switch {
	case s.Began.IsZero():
		s.Began = now
	case s.Looked.Sub(now) > clinical.Day: // the clock was put back, so the wait starts again
	case asked || l.learns(settings) && !now.Before(l.due(s)):
		if err := l.look(ctx, &s, settings, asked); err != nil {
			return now, err
		}
		s.Asked = string(request)
	default:
		return l.due(s), nil
	}
	s.Looked = now
	return l.due(s), l.save(ctx, s)
}

// look proposes a promotion if the evidence is enough, and adapts a candidate if there is room for one.
func (l *Loop) look(ctx context.Context, s *state, settings monitor.Settings, asked bool) error {
	standing, err := l.assessStored(ctx, settings)
	if err != nil {
		return err
	}
	if err := l.propose(ctx, s, settings, standing); err != nil || standing.InForce == nil || l.Train == nil {
		return err
	}
	stays, err := l.Store.Stays(ctx, l.Now().Add(-lessonLife))
	if err != nil {
		return err
	}
	known := experienceOf(stays, standing.InForce.Loaded.Card.Deterioration)
	if !asked && !hasRoom(standing, s.Learnt, known) {
		return nil
	}
	candidate, err := l.adapt(ctx, settings, stays)
	if failed, ok := errors.AsType[trainingError](err); ok && ctx.Err() == nil {
		s.Learnt = known
		s.note(l.Now(), "failed", "", failed.Error())
		return nil
	} else if err != nil {
		return err
	}
	if err := l.Config.Nominate(ctx, settings, candidate); err != nil {
		return err
	}
	if old := standing.Candidate; old != nil && old.ID != candidate.ID {
		s.note(candidate.Since, "retired", old.ID, standing.Advice[0])
	}
	s.Learnt = known
	s.note(candidate.Since, "adapted", candidate.ID, fmt.Sprintf("From %s, with %d local stays, of which %d deteriorated.", cmp.Or(candidate.Loaded.Card.From, "no model"), known.Stays, known.Events))
	return nil
}

// propose marks in the settings the model that is ready, if that is news.
func (l *Loop) propose(ctx context.Context, s *state, settings monitor.Settings, standing compare.Standing) error {
	if settings.Proposed() == standing.Proposed {
		return nil
	}
	if err := l.Config.Propose(ctx, settings, standing.Proposed); err != nil {
		return err
	}
	what := "proposed"
	if standing.Proposed == "" {
		what = "withdrawn"
	}
	s.note(l.Now(), what, cmp.Or(standing.Proposed, settings.Proposed()), strings.Join(standing.Advice, " "))
	return l.save(ctx, *s)
}

func (s *state) note(at time.Time, what, model, detail string) {
	step := compare.Step{Time: at, Day: int(at.Sub(s.Began) / clinical.Day), What: what, Model: model, Detail: detail}
	s.Journal = append(s.Journal[max(len(s.Journal)+1-journalLength, 0):], step)
	slog.Info("learning", "day", step.Day, "what", what, "model", model, "detail", detail)
}

func (l *Loop) load(ctx context.Context) (s state, err error) {
	data, err := l.Bucket.Get(ctx, stateKey)
	if data != nil {
		err = json.Unmarshal(data, &s)
	}
	return s, err
}

func (l *Loop) save(ctx context.Context, s state) error {
	data, _ := json.Marshal(s) // a state always encodes
	return l.Bucket.Put(ctx, stateKey, data)
}

// InStep submits events under the event clock, and stops for each look at the moment that it is due.
// A replay then learns as a live service would have, however fast its events come.
func (l *Loop) InStep(ctx context.Context, events []clinical.Event, submit func([]clinical.Event) error) error {
	for len(events) > 0 {
		due, err := l.lookIfDue(ctx)
		if err != nil && !errors.Is(err, monitor.ErrModelsChanged) {
			return err
		}
		n := slices.IndexFunc(events, func(e clinical.Event) bool { return !e.Time.Before(due) })
		if n < 0 || !l.learns(l.Config.Settings()) {
			return submit(events)
		}
		for first := events[n].Time; n < len(events) && events[n].Time.Equal(first); {
			n++
		}
		if err := submit(events[:n]); err != nil {
			return err
		}
		events = events[n:]
	}
	return nil
}
