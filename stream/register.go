package stream

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/monitor"
)

// rememberedUses bounds the register's cache, which holds up to twice as many.
const rememberedUses = 1 << 16

// register keeps two patients from sharing a stay. The first to be admitted under a stay number
// claims it, and the number is qualified in the events of any other. The claims are in the state
// stream. Each process caches what it has read of them, but reads afresh for each move, since an
// erasure in another process may have freed a number.
type register struct {
	claims claims

	mu            sync.Mutex
	recent, older map[use]bool // whether the number is another patient's; a free one is not cached
}

func newRegister(b *broker) *register {
	return &register{claims: newClaims(b), recent: map[use]bool{}}
}

// A use is a stay id as an event of some patient gives it.
type use struct{ stay, patient string }

func (u use) qualified() use { return use{clinical.QualifyStay(u.stay, u.patient), u.patient} }

// claimOf returns the stay id that an event asks for, if any.
func claimOf(e *clinical.Event) (u use, ok bool) {
	switch {
	case e.Retracted:
	case e.Kind == clinical.Admit:
		u = use{e.Stay, e.Patient}
	case e.Kind == clinical.Renumber:
		u = use{e.Value.Word(), e.Patient}
	case e.Kind == clinical.Reassign:
		u = use{e.Stay, e.Value.Word()}.qualified() // so that erasing the wrong patient does not free the number
	}
	return u, u.stay != ""
}

// qualify makes the events' claims, and qualifies each stay id that is another patient's.
// A part that must change is replaced by a copy.
func (r *register) qualify(ctx context.Context, parts [][]clinical.Event) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	taken, unread, wanted := r.survey(parts)
	owners, err := r.claims.settle(ctx, unread, wanted)
	if err != nil {
		return err
	}
	for _, u := range unread {
		if owner := owners[u.stay]; owner != "" {
			taken[u] = owner != u.token()
			r.remember(u, taken[u])
		}
	}
	maps.DeleteFunc(taken, func(_ use, isTaken bool) bool { return !isTaken })
	if len(taken) == 0 {
		return nil
	}
	var qualified []use
	for _, u := range wanted {
		if taken[u] {
			qualified = append(qualified, u.qualified())
		}
	}
	for i := range parts {
		parts[i] = withQualifiedStays(parts[i], taken)
	}
	_, err = r.claims.settle(ctx, qualified, qualified)
	return err
}

// survey returns what the cache says of the events' uses, the uses that must be read, and the claims, earliest first.
func (r *register) survey(parts [][]clinical.Event) (taken map[use]bool, unread, wanted []use) {
	taken = map[use]bool{}
	var claimants []*clinical.Event
	var last use
	for _, events := range parts {
		for i := range events {
			e := &events[i]
			if _, ok := claimOf(e); ok {
				claimants = append(claimants, e)
			}
			u, isMove := use{e.Stay, e.Patient}, e.Kind.IsMove()
			if u.stay == "" || u == last && !isMove {
				continue
			}
			last = u
			if _, seen := taken[u]; seen && !isMove {
				continue
			}
			isTaken, cached := r.recall(u)
			taken[u] = isTaken && !isMove
			if !cached || isMove {
				unread = append(unread, u)
			}
		}
	}
	slices.SortStableFunc(claimants, func(a, b *clinical.Event) int { return a.Time.Compare(b.Time) })
	for _, e := range claimants {
		u, _ := claimOf(e)
		wanted = append(wanted, u)
	}
	return taken, append(unread, wanted...), wanted
}

func withQualifiedStays(events []clinical.Event, taken map[use]bool) []clinical.Event {
	events = slices.Clone(events)
	for i := range events {
		e := &events[i]
		if u := (use{e.Stay, e.Patient}); taken[u] {
			e.Stay = u.qualified().stay
		}
		if u := (use{e.Value.Word(), e.Patient}); e.Kind == clinical.Renumber && taken[u] {
			e.Value = clinical.Word(u.qualified().stay)
		}
	}
	return events
}

func (r *register) recall(u use) (taken, ok bool) {
	if taken, ok = r.recent[u]; !ok {
		taken, ok = r.older[u]
	}
	return taken, ok
}

func (r *register) remember(u use, taken bool) {
	if len(r.recent) >= rememberedUses {
		r.recent, r.older = map[use]bool{}, r.recent
	}
	r.recent[use{strings.Clone(u.stay), strings.Clone(u.patient)}] = taken // the strings may be parts of a large input
}

// release gives up the claims that an erased patient made, given their events under every id that they had.
func (r *register) release(ctx context.Context, events []clinical.Event) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.recent, r.older = map[use]bool{}, nil
	patients, stays := map[string]bool{}, map[string]bool{}
	for i := range events {
		patients[events[i].Patient] = true
		if u, ok := claimOf(&events[i]); ok {
			stays[u.stay] = true
		}
		if events[i].Kind == clinical.Merge {
			patients[events[i].Value.Word()] = true
		}
	}
	// A number's qualified ids are longer than it, and go first, so that only other patients' keep it taken.
	for _, stay := range slices.SortedFunc(maps.Keys(stays), func(a, b string) int { return len(b) - len(a) }) {
		for patient := range patients {
			if err := r.claims.release(ctx, use{stay, patient}); err != nil {
				return err
			}
		}
	}
	return nil
}

// registerHeldStays waits for the workers and, once for each log and repair, claims the stays that they hold. Format 1 had no
// register, and a backup's may be older than its log. Where two patients shared a stay, the later one's is renumbered.
func (l *Log) registerHeldStays(ctx context.Context) error {
	if err := l.Settle(ctx); err != nil {
		return err
	}
	notes, log := Bucket{l.broker.shared, "register."}, l.broker.id+l.broker.log.CachedInfo().Config.Metadata["repair"]
	if done, err := notes.Get(ctx, "log"); err != nil || string(done) == log {
		return err
	}
	held, err := askAdmissions.all(ctx, l.asker, struct{}{})
	if err != nil {
		return err
	}
	admissions := slices.Concat(held...)
	qualified := [][]clinical.Event{admissions}
	if err := l.register.qualify(ctx, qualified); err != nil {
		return err
	}
	holders := map[string]int{}
	for _, e := range admissions {
		holders[e.Stay]++
	}
	var renumbers []clinical.Event
	for i, e := range qualified[0] {
		if held := admissions[i].Stay; e.Stay != held && holders[held] > 1 {
			renumbers = append(renumbers, clinical.Event{Time: e.Time, Patient: e.Patient, Stay: e.Stay, Kind: clinical.Renumber, Value: clinical.Word(e.Stay)})
		}
	}
	if renumbers != nil {
		if err := l.appender.events(ctx, [][]clinical.Event{renumbers}); err != nil {
			return err
		}
		if err := l.Settle(ctx); err != nil {
			return err
		}
	}
	return notes.Put(ctx, "log", []byte(log))
}

var askAdmissions = newQuestion("admissions", func(_ context.Context, w *worker, _ struct{}) ([]clinical.Event, error) {
	return locked(w, (*monitor.Monitor).Admissions), nil
})
