package learning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/wardcast/wardcast/alerts/oversight"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/store"
	"github.com/wardcast/wardcast/study/compare"
)

// Evidence that took longer than costly to weigh is shown again for reuse times as long, so that viewers take little processor time.
const costly, reuse = 2 * time.Second, 10

// Evidence that took longer than slow is shown again for recently, unless a replay has moved the clock.
const slow, recently = 200 * time.Millisecond, time.Minute

// storePatience is how long a viewer waits for the store, before being shown partial evidence.
const storePatience = 3 * time.Second

// proposalEvents is how many stays with an event a proposal needs. It is more than the gate
// asks, since the evidence is looked at every week, and on a few events a poor model may pass once by luck.
const proposalEvents = 30

type cachedStanding struct {
	mu       sync.Mutex
	revision uint64 // of the settings
	standing compare.Standing
	asOf     time.Time // by the service's clock
	weighed  time.Time
	took     time.Duration
}

// serves reports whether the cached standing may be shown again.
func (c *cachedStanding) serves(settings monitor.Settings, now time.Time) bool {
	age, replayed := time.Since(c.weighed), settings.Replay && !now.Equal(c.asOf)
	return c.revision == settings.Revision && (c.took > costly && age < reuse*c.took || c.took > slow && age < recently && !replayed)
}

// Standing says where the models stand now or, in a large hospital, stood a little while ago.
// While the store cannot be reached it says so, and gives no evidence. After another failure, the model to roll back to still comes with the error.
func (l *Loop) Standing(ctx context.Context) (compare.Standing, error) {
	s, unread := l.recentStanding(ctx)
	if errors.Is(unread, store.ErrUnavailable) {
		s.Behind, s.Advice, unread = true, append(s.Advice, fmt.Sprintf("The evidence cannot be read, as %v.", unread)), nil
	}
	var err error
	s.Previous, s.PreviousMayPage, err = l.Config.Previous(ctx)
	if err = cmp.Or(unread, err); err != nil {
		return s, err
	}
	state, err := l.load(ctx)
	s.Journal = append([]compare.Step{}, state.Journal...)
	if l.learns(l.Config.Settings()) && !state.Looked.IsZero() {
		s.NextLook = l.due(state)
	}
	return s, err
}

func (l *Loop) recentStanding(ctx context.Context) (compare.Standing, error) {
	brief, cancel := context.WithTimeout(ctx, storePatience)
	defer cancel()
	behind := l.Stored(brief) != nil

	cached := &l.cached
	cached.mu.Lock()
	defer cached.mu.Unlock()
	settings, now, began := l.Config.Settings(), l.Now(), time.Now()
	caughtUp := cached.standing.Behind && !behind
	if cached.serves(settings, now) && !caughtUp {
		s := cached.standing
		s.Behind = behind
		return s, nil
	}
	s, err := l.assess(ctx, settings, now)
	s.Behind = behind
	if err == nil {
		cached.revision, cached.standing, cached.asOf, cached.weighed, cached.took = settings.Revision, s, now, time.Now(), time.Since(began)
	}
	return s, err
}

// assessStored waits for the store, so that a decision misses no outcome.
func (l *Loop) assessStored(ctx context.Context, settings monitor.Settings) (compare.Standing, error) {
	now := l.Now()
	if err := l.Stored(ctx); err != nil {
		return compare.Standing{}, err
	}
	return l.assess(ctx, settings, now)
}

// assess weighs the evidence up to a moment.
func (l *Loop) assess(ctx context.Context, settings monitor.Settings, now time.Time) (s compare.Standing, err error) {
	held, candidate := settings.InForce(), settings.Candidate()
	s.InForce, s.Candidate, s.Advice = entrant(held), entrant(candidate), []string{}
	if s.Candidate != nil {
		pair := slices.DeleteFunc([]monitor.Model{held, candidate}, func(m monitor.Model) bool { return m.Loaded == nil })
		if s.SideBySide, err = l.weigh(ctx, settings, now, pair...); err != nil {
			return s, err
		}
		outranked := ""
		if len(pair) == 2 {
			outranked = s.SideBySide.Outranked(held.Role == monitor.Paging)
		}
		advise(&s, s.Candidate, "The candidate", s.SideBySide, outranked)
	}
	unproven := s.InForce != nil && held.Proof == nil && (held.Role == monitor.Unchecked || oversight.Gate(held.Loaded.Card) != "")
	if unproven || s.InForce != nil && s.Candidate == nil {
		if s.Alone, err = l.weigh(ctx, settings, now, held); err != nil {
			return s, err
		}
	}
	if unproven {
		advise(&s, s.InForce, "The model in force", s.Alone, "")
	}
	return s, nil
}

// entrant returns nil for no model, and for one that cannot be loaded.
func entrant(model monitor.Model) *compare.Entrant {
	if model.Loaded == nil {
		return nil
	}
	return &compare.Entrant{Model: model, Starter: model.Loaded.Card.Starter}
}

// advise records the verdict on the last model of a comparison. It proposes that model, unless another is proposed already.
func advise(s *compare.Standing, e *compare.Entrant, subject string, evidence *compare.SideBySide, outranked string) {
	verdict := evidence.Models[len(evidence.Models)-1].Gate
	e.Promotable = verdict.Passed
	advice := fmt.Sprintf("passes the gate on this hospital's outcomes, with %s", oversight.Plural(verdict.Events, "event"))
	switch {
	case !verdict.Passed:
		advice = "cannot be promoted yet: " + verdict.Reason
	case outranked != "":
		advice += ", but " + outranked
	case verdict.Events < proposalEvents:
		advice += fmt.Sprintf(", but that may be luck: it is proposed if it still passes with %d", proposalEvents)
	case s.Proposed == "":
		s.Proposed, advice = e.ID, advice+": the evidence is enough to promote it"
	}
	s.Advice = append(s.Advice, fmt.Sprintf("%s, %s, %s.", subject, e.Name(), advice))
}

// Promote lets the named model page, if its live forecasts pass the gate. With early, it
// also takes a candidate that has only passed its own validation, as loading it would.
func (l *Loop) Promote(ctx context.Context, name string, early bool) error {
	settings := l.Config.Settings()
	s, err := l.assessStored(ctx, settings)
	if err != nil {
		return err
	}
	entrants := []*compare.Entrant{s.Candidate, s.InForce}
	i := slices.IndexFunc(entrants, func(e *compare.Entrant) bool { return e != nil && (e.ID == name || e.Name() == name) })
	if i < 0 {
		return fmt.Errorf("%w: %q is neither the candidate nor the model in force", monitor.ErrNotPromotable, name)
	}
	e := entrants[i]
	switch {
	case e.Promotable:
		stays, err := l.Readings(ctx)
		if err != nil {
			return err
		}
		e.Proof = oversight.NewProof(e.Loaded.Card, stays, l.Now())
	case e == s.InForce && (e.Proof != nil || e.Role != monitor.Unchecked && oversight.Gate(e.Loaded.Card) == ""):
		return fmt.Errorf("%w: it has the right to page already", monitor.ErrNotPromotable)
	case e == s.InForce:
		return fmt.Errorf("%w: %s", monitor.ErrNotPromotable, s.Alone.Models[0].Gate.Reason)
	case !early || e.Starter:
		return fmt.Errorf("%w: %s", monitor.ErrNotPromotable, s.SideBySide.Models[len(s.SideBySide.Models)-1].Gate.Reason)
	case oversight.Gate(e.Loaded.Card) != "":
		return fmt.Errorf("%w early, since %s", monitor.ErrNotPromotable, oversight.Gate(e.Loaded.Card))
	}
	return l.Config.Promote(ctx, settings, e.Model)
}
