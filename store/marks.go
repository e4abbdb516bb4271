package store

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

// Append marks the patients whose digests it outdates. A mark is dated a lease ahead, and outranks any digest begun
// before then. So the process that wrote it need not mark that patient again meanwhile, however many events come.
const (
	lease = 2 * time.Minute
	// clockSkew is how far the clocks of two processes may differ.
	clockSkew = 30 * time.Second
)

// A mark says whether a patient's digest is stale. Of two, the one with the later date holds.
type mark struct {
	patient string
	stale   bool
	until   time.Time
}

// leases holds the dates of the marks that this process has written lately.
type leases struct {
	mu    sync.Mutex
	until map[string]time.Time
	swept time.Time
}

// needed returns a mark for each patient of a batch who has no lease.
func (l *leases) needed(events []event, notices []noticeRow) []mark {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now().Round(0)
	fresh, safe := map[string]mark{}, now.Add(clockSkew)
	note := func(patient string) {
		if patient != "" && !l.until[patient].After(safe) {
			fresh[patient] = mark{patient, true, now.Add(lease)}
		}
	}
	for i := range events {
		if i == 0 || events[i].Patient != events[i-1].Patient {
			note(events[i].Patient)
		}
	}
	for _, n := range notices {
		note(n.v.Patient)
	}
	return slices.Collect(maps.Values(fresh))
}

// begin notes marks that have been stored.
func (l *leases) begin(stored []mark) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.until == nil {
		l.until = map[string]time.Time{}
	}
	if now := time.Now(); now.Sub(l.swept) > lease {
		maps.DeleteFunc(l.until, func(_ string, until time.Time) bool { return until.Before(now) })
		l.swept = now
	}
	for _, m := range stored {
		l.until[m.patient] = m.until
	}
}

// end gives up the patients' leases, so that their next change is marked again. It returns
// the marks to store once their records have been read afresh and digested. In a shared
// store those outrank no lease, since another process may hold one for the same patient.
func (l *leases) end(patients []string, shared bool) (settled []mark) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now().Round(0)
	for _, patient := range patients {
		m := mark{patient: patient, until: now}
		if until := l.until[patient]; until.After(now) && !shared {
			m.until = until.Add(time.Nanosecond)
		}
		delete(l.until, patient)
		settled = append(settled, m)
	}
	return settled
}

func (l *leases) forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.until = nil
}

// mark stores marks, and begins their leases.
func (s *Store) mark(ctx context.Context, stale []mark) error {
	if len(stale) == 0 {
		return nil
	}
	err := s.engine.insert(ctx, marks.block(stale))
	if err == nil {
		s.leases.begin(stale)
	}
	return err
}

// markAllOnce marks every patient, if the digests are of an earlier version or the store is from before there were any.
func (s *Store) markAllOnce(ctx context.Context, version uint64) error {
	stored, err := s.Position(ctx, digestedLog)
	if err != nil || stored >= version {
		return err
	}
	s.erasing.Lock()
	defer s.erasing.Unlock()
	patients, err := s.texts(ctx, "SELECT DISTINCT patient FROM "+s.events().name, condition{}, "")
	if err != nil {
		return err
	}
	every, until := make([]mark, len(patients)), time.Now()
	if stored > 0 { // a digest of the earlier version may have been settled under a lease
		until = until.Add(lease)
	}
	for i, patient := range patients {
		every[i] = mark{patient, true, until}
	}
	if err := s.engine.insert(ctx, marks.block(every)); err != nil {
		return err
	}
	return s.engine.insert(ctx, positions.block([]Position{{Log: digestedLog, Seq: version}}))
}

// Undigested returns the patients whose digests may be out of date.
func (s *Store) Undigested(ctx context.Context) ([]string, error) {
	return s.texts(ctx, "SELECT patient FROM digest_marks {final}", where("stale = 1"), "ORDER BY patient")
}
