// Package simulate invents a hospital: its wards, the patients who pass through
// them, and the events that a real one would send. The same options always give
// the same events.
//
// Each patient has one hidden number, their illness, from which the vitals and
// labs are drawn. That is enough to exercise the product and to show it, and
// says nothing about how well it forecasts real people.
package simulate

import (
	"cmp"
	"container/heap"
	"fmt"
	"iter"
	"math/rand/v2"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// The sizes that a hospital may have.
const (
	MinBeds     = 5
	DefaultBeds = 120
	MaxBeds     = 200_000
)

// Options describe a hospital. Only Start is needed.
type Options struct {
	Seed uint64
	// Beds is the size, DefaultBeds if zero. Every 120 beds make a site of four
	// wards and an intensive care unit. A bed yields about 65 events a day.
	Beds int
	// Start is when the first patient can be admitted. Its zone sets the hospital's day and night.
	Start time.Time
	// Full admits patients to most beds at Start. Otherwise the hospital opens
	// empty, and takes about two weeks to fill.
	Full bool
	// Live, unless zero, is when bedside monitors are switched on: from their
	// next round, the sickest patients report about once a minute. Events
	// before it do not depend on it.
	Live time.Time
}

// A Hospital is a running simulation. It is not safe for concurrent use.
type Hospital struct {
	options  Options
	random   *rand.Rand
	sites    []*site
	agenda   agenda
	booked   int
	admitted int
	pending  []clinical.Event // those of the latest step, all at one moment
	taken    int              // how many of pending have been yielded
}

// New opens a hospital.
func New(o Options) (*Hospital, error) {
	o.Beds = cmp.Or(o.Beds, DefaultBeds)
	if o.Beds < MinBeds || o.Beds > MaxBeds {
		return nil, fmt.Errorf("a simulated hospital has %d to %d beds, not %d", MinBeds, MaxBeds, o.Beds)
	}
	h := &Hospital{options: o, random: rand.New(rand.NewPCG(o.Seed, 0)), sites: newSites(o.Beds)}
	for _, s := range h.sites {
		h.book(s, o.Start)
	}
	return h, nil
}

// Wards lists the wards, with their capacities, which are never exceeded.
func (h *Hospital) Wards() []Ward {
	var wards []Ward
	for _, s := range h.sites {
		for _, w := range s.wards {
			wards = append(wards, w.Ward)
		}
		wards = append(wards, s.icu.Ward)
	}
	return wards
}

// Events yields events in time order, without end, in the standard catalogue's
// names and units. Like Until, it carries on from wherever the last loop stopped.
func (h *Hospital) Events() iter.Seq[clinical.Event] {
	return h.while(func(time.Time) bool { return true })
}

// Until yields the events before end that have not been yielded yet.
func (h *Hospital) Until(end time.Time) iter.Seq[clinical.Event] {
	return h.while(end.After)
}

func (h *Hospital) while(wanted func(time.Time) bool) iter.Seq[clinical.Event] {
	return func(yield func(clinical.Event) bool) {
		for {
			for h.taken == len(h.pending) {
				if !wanted(h.agenda[0].at) {
					return
				}
				h.step()
			}
			event := h.pending[h.taken]
			if !wanted(event.Time) {
				return
			}
			h.taken++
			if !yield(event) {
				return
			}
		}
	}
}

// step lets whoever is due first act.
func (h *Hospital) step() {
	h.pending, h.taken = h.pending[:0], 0
	due := heap.Pop(&h.agenda).(appointment)
	if wait, again := due.who.act(h, due.at); again {
		h.schedule(due.who, due.at, wait)
	}
}

// schedule books an actor's next turn, on a later whole second.
func (h *Hospital) schedule(who actor, now time.Time, wait time.Duration) {
	h.book(who, now.Add(wait+time.Second).Truncate(time.Second))
}

func (h *Hospital) book(who actor, at time.Time) {
	h.booked++
	heap.Push(&h.agenda, appointment{at, h.booked, who})
}

// An actor is a patient, or a site that admits them.
type actor interface {
	// act emits the events of this moment, and says when to act again, if ever.
	act(h *Hospital, now time.Time) (wait time.Duration, again bool)
}

type appointment struct {
	at    time.Time
	order int // settles ties
	who   actor
}

// agenda is a heap of appointments, the earliest first.
type agenda []appointment

func (a agenda) Len() int      { return len(a) }
func (a agenda) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a *agenda) Push(x any)   { *a = append(*a, x.(appointment)) }

func (a agenda) Less(i, j int) bool {
	return cmp.Or(a[i].at.Compare(a[j].at), a[i].order-a[j].order) < 0
}

func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}
