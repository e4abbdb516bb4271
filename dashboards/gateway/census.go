package gateway

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/store"
)

// A snapshot is the whole hospital at one moment. All viewers share the latest
// one, so that more of them do not mean more queries of the pipeline.
type snapshot struct {
	serial  int
	began   time.Time
	now     time.Time // by the service's clock
	stays   []monitor.Summary
	byStay  map[string]*monitor.Summary
	general []alerts.Alert
	bedless []alerts.Alert // of patients who have left or whose ward is not known, and awaiting a response
	work    atomic.Int64   // nanoseconds spent on taking and showing it
}

// Pause returns how long to wait after work that took some time, so that
// showing the hospital takes little processor time from the pipeline.
func Pause(work time.Duration) time.Duration { return min(30*work, 10*time.Second) }

// recent reports whether s is too young to be replaced. Boards ask once a second, so the least age is just below that.
func (s *snapshot) recent() bool {
	return time.Since(s.began) < max(900*time.Millisecond, Pause(time.Duration(s.work.Load())))
}

// inBed returns the open stay that an alert is about, or nil.
func (s *snapshot) inBed(a alerts.Alert) *monitor.Summary {
	if p := s.byStay[a.Stay]; p != nil && p.Patient == a.Patient {
		return p
	}
	return nil
}

// snapshot returns the latest snapshot if that is usable, and otherwise takes a new one.
func (w *Wards) snapshot(ctx context.Context, usable func(*snapshot) bool) (*snapshot, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	last := cmp.Or(w.latest, &snapshot{})
	if usable(last) {
		return last, nil
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	s := &snapshot{serial: last.serial + 1, began: time.Now(), byStay: map[string]*monitor.Summary{}}
	stays, err := w.live.Census(ctx, "")
	if err != nil {
		return nil, err
	}
	unresolved, err := w.live.Alerts(ctx)
	if err != nil {
		return nil, err
	}
	s.now, s.stays = w.hospital.Now(), stays
	for i := range stays {
		s.byStay[stays[i].Stay] = &stays[i]
	}
	for _, a := range unresolved {
		if a.Stay == "" {
			s.general = append(s.general, a)
		} else if AwaitsResponse(a) && a.Muted != alerts.MutedHistory && (a.Ward == clinical.UnknownWard || s.inBed(a) == nil) {
			s.bedless = append(s.bedless, a)
		}
	}
	s.work.Store(int64(time.Since(s.began)))
	w.latest = s
	return s, nil
}

// A Board is one principal's permission to watch a ward, or all the wards that they see.
type Board struct {
	wards *Wards
	who   access.Principal
	ward  string
}

// OpenBoard checks and audits a view of a ward's patients. An empty ward stands for all that the principal sees.
func (w *Wards) OpenBoard(ctx context.Context, ward string) (*Board, error) {
	entry := store.Access{Action: "view ward", Ward: ward}
	err := w.audit.Need(ctx, access.ViewPatients)
	if err == nil && ward != "" {
		err = w.audit.needWard(ctx, entry)
	}
	if err != nil {
		return nil, err
	}
	w.audit.viewed(ctx, entry)
	return &Board{w, access.From(ctx), ward}, nil
}

// A Census is the part of the hospital that a board shows, at one moment.
// Its summaries are shared with other viewers, and must not be changed.
type Census struct {
	// Serial counts moments from 1. Censuses with the same Serial and Scope are equal.
	Serial int
	Scope  string

	Now     time.Time
	Ward    string   // empty for all
	Wards   []string // the occupied wards that the principal sees, in order
	Stays   []*monitor.Summary
	General []alerts.Alert // unresolved, and about no one stay
	// Departed holds the alerts that await a response on these wards, about patients who have left.
	// Unplaced counts those in the whole hospital about patients whose ward is not known.
	Departed     []alerts.Alert
	Unplaced     int
	SeesUnplaced bool

	source *snapshot
}

// Spent records time spent on showing c, which delays the next census by its [Pause].
func (c Census) Spent(work time.Duration) { c.source.work.Add(int64(work)) }

// Fresh returns a census that was begun no earlier than the call.
func (b *Board) Fresh(ctx context.Context) (Census, error) {
	asked := time.Now()
	return b.census(ctx, func(s *snapshot) bool { return !s.began.Before(asked) })
}

// Recent returns the latest census, unless it is time for another.
func (b *Board) Recent(ctx context.Context) (Census, error) { return b.census(ctx, (*snapshot).recent) }

func (b *Board) census(ctx context.Context, usable func(*snapshot) bool) (Census, error) {
	s, err := b.wards.snapshot(ctx, usable)
	if err != nil {
		return Census{}, err
	}
	c := Census{Serial: s.serial, Scope: fmt.Sprintf("%q %s %q", b.ward, b.who.Role, b.who.Wards), Now: s.now, Ward: b.ward, source: s}
	shows := func(ward string) bool { return b.who.Sees(ward) && cmp.Or(b.ward, ward) == ward }
	occupied := map[string]bool{}
	for i := range s.stays {
		p := &s.stays[i]
		occupied[p.Ward] = true
		if shows(p.Ward) {
			c.Stays = append(c.Stays, p)
		}
	}
	c.Wards = slices.DeleteFunc(slices.Sorted(maps.Keys(occupied)), func(ward string) bool { return !b.who.Sees(ward) })
	c.General = slices.DeleteFunc(slices.Clone(s.general), func(a alerts.Alert) bool { return a.Ward != "" && !shows(a.Ward) })
	c.SeesUnplaced = b.who.Sees(clinical.UnknownWard)
	for _, a := range s.bedless {
		if a.Ward == clinical.UnknownWard {
			c.Unplaced++
		} else if shows(a.Ward) {
			c.Departed = append(c.Departed, a)
		}
	}
	return c, nil
}
