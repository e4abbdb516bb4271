package planning

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

// Planner answers queries about a running hospital. It is safe for concurrent use.
type Planner struct {
	Now   func() time.Time
	Model func() *forecast.Model // may return nil
	Beds  func(context.Context) ([]forecast.Bed, error)
	// Stays returns at least those that began or ended since a moment. It may lag
	// behind Beds, and if it fails the answer rests on what was known before.
	Stays func(ctx context.Context, since time.Time) ([]*clinical.Chart, error)
	// Bookings returns the planned admissions that are due since a moment. It may be nil, and so may Holidays.
	Bookings func(ctx context.Context, since time.Time) ([]clinical.Booking, error)
	Holidays func() Holidays
	Zone     *time.Location
	Capacity func() Capacity

	mu      sync.Mutex
	history *History
	diary   Diary // that it was learned with
	expires time.Time
	failed  bool
}

const (
	// A history is kept for this many times as long as it took to learn, so that
	// a small hospital's is always fresh, and a large one's costs little.
	historyLife = 100
	laggingLife = 5 // if the store lacks many of the beds, as just after a load
	maxLife     = 15 * time.Minute
	staysWait   = 20 * time.Second
)

// WithoutModel returns a planner of the same hospital that uses no forecast of any patient.
func (p *Planner) WithoutModel() *Planner {
	beds := func(ctx context.Context) ([]forecast.Bed, error) {
		beds, err := p.Beds(ctx)
		for i := range beds {
			beds[i].Outlook, beds[i].Drugs = nil, nil
		}
		return beds, err
	}
	return &Planner{Now: p.Now, Model: func() *forecast.Model { return nil }, Beds: beds, Stays: p.Stays, Bookings: p.Bookings, Holidays: p.Holidays, Zone: p.Zone, Capacity: p.Capacity}
}

// Forecast answers a query as of now.
func (p *Planner) Forecast(ctx context.Context, q Query) (*Result, error) {
	if err := q.Check(); err != nil {
		return nil, err
	}
	beds, err := p.Beds(ctx)
	if err != nil {
		return nil, err
	}
	h := Hospital{Now: p.Now(), Beds: beds, Capacity: p.Capacity()}
	if p.Zone != nil {
		h.Now = h.Now.In(p.Zone)
	}
	var failed bool
	h.History, failed = p.learn(ctx, &h)
	r, err := h.Forecast(q)
	if err == nil && failed {
		r.Notes = append(r.Notes, fmt.Sprintf("The store cannot be read, so arrivals rest on the %d stays that were known without it.", len(h.History.stays)))
	}
	return r, err
}

func (p *Planner) learn(ctx context.Context, h *Hospital) (history *History, failed bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	model, began := p.Model(), time.Now()
	diary := Diary{Wards: h.Capacity.WardNames()}
	if p.Holidays != nil {
		diary.Holidays = p.Holidays()
	}
	if old := p.history; old != nil && began.Before(p.expires) && old.model == model && !h.Now.Before(old.asked) && h.Now.Sub(old.asked) < time.Hour &&
		slices.Equal(diary.Holidays, p.diary.Holidays) && !slices.ContainsFunc(h.Beds, func(b forecast.Bed) bool { return !old.knows(b.Ward) }) {
		return old, p.failed
	}
	// Other callers wait for this result too, so it is not cancelled with this caller's context.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), staysWait)
	defer cancel()
	stays, err := p.Stays(ctx, h.Now.Add(-Memory))
	if err == nil && p.Bookings != nil {
		diary.Bookings, err = p.Bookings(ctx, h.Now.Add(-Memory))
	}
	learnedAt := h.Now
	p.failed = err != nil
	if p.failed && p.history != nil && len(p.history.stays) > 0 {
		stays, diary.Bookings, learnedAt = p.history.stays, p.diary.Bookings, p.history.asked // what has happened since is unknown
	}
	all, life := withBeds(stays, h.Beds, learnedAt), time.Duration(historyLife)
	if !p.failed && len(all)-len(stays) > len(h.Beds)/10 {
		life = laggingLife
	}
	p.history, p.diary = diary.Learn(all, learnedAt, p.Zone, model), diary
	p.expires = time.Now().Add(min(life*time.Since(began), maxLife))
	return p.history, p.failed
}

// withBeds adds a stay for each bed that the stays do not yet show, in a ward that they do.
func withBeds(stays []*clinical.Chart, beds []forecast.Bed, now time.Time) []*clinical.Chart {
	known := make(map[string]bool, len(stays))
	wards := map[string]bool{}
	for _, stay := range stays {
		known[stay.Stay] = true
		if stay.OpenAt(now) {
			wards[stay.PlaceAt(now).Ward] = true
		}
	}
	stays = slices.Clip(stays)
	for _, bed := range beds {
		if known[bed.Stay] && wards[bed.Ward] {
			continue
		}
		admitted := slices.MinFunc([]time.Time{bed.Admitted, now}, time.Time.Compare)
		if !bed.Admitted.After(now) || !wards[bed.Ward] {
			record := clinical.NewRecord(bed.Stay)
			record.Apply(clinical.Event{Time: admitted, Patient: bed.Stay, Stay: bed.Stay, Kind: clinical.Admit, Ward: bed.Ward, Level: bed.Level})
			stays, wards[bed.Ward] = append(stays, record.Chart(bed.Stay)), true
		}
	}
	return stays
}
