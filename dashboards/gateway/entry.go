package gateway

import (
	"cmp"
	"context"
	"hash/crc32"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/store"
)

// An Entry says which stay a person is changing, and what they saw of it.
type Entry struct {
	Stay string
	// Patient, if set, is whose stay the person took it to be.
	Patient string
	// ID is the same whenever this entry is sent again, which then changes nothing.
	ID string
	// Confirmed is the [Query] that the person has answered with yes, or AnyQuery.
	Confirmed Query

	set string // the id of the set that it corrects, if any
}

var entryID = regexp.MustCompile(`^[-a-zA-Z0-9]{0,64}$`)

func (e Entry) check() error {
	if !entryID.MatchString(e.ID) {
		return invalid("an id has up to 64 letters, digits and hyphens")
	}
	return nil
}

// A Query is the error of an entry that is probably a mistake. It goes in once the person confirms it.
type Query string

// AnyQuery confirms whatever would be asked.
const AnyQuery Query = "*"

func (q Query) Error() string { return string(q) }

// ask returns the Query that some doubts make, unless there are none or it was confirmed.
func (e Entry) ask(doubts ...string) error {
	query := Query(strings.Join(doubts, "; "))
	if query == "" || e.Confirmed == query || e.Confirmed == AnyQuery {
		return nil
	}
	return refusal{query, http.StatusUnprocessableEntity}
}

// conflict refuses an entry because the chart is no longer as its person saw it.
func conflict(format string, args ...any) error { return Refuse(http.StatusConflict, format, args...) }

var errUsedID = conflict("this entry was saved before, with other values. Those stand; save again to add these as well")

// entries writes what people enter by hand to the log.
type entries struct {
	audit    *Audit
	hospital *Hospital
	stays    *Stays
	log      eventLog
	progress progress
	turns    [64]sync.Mutex // by stay, so that each entry is checked against the one before
}

func (w *entries) awaitTurn(key string) (done func()) {
	turn := &w.turns[crc32.ChecksumIEEE([]byte(key))%uint32(len(w.turns))]
	turn.Lock()
	return turn.Unlock
}

// enter adds the events that compose makes of a stay as it now stands, and returns once they show.
// It fills in their patient, stay, author and time of issue.
func (w *entries) enter(ctx context.Context, entry Entry, action string, compose func(*monitor.View) ([]clinical.Event, error)) error {
	if err := w.audit.Need(ctx, access.TendPatients); err != nil {
		return err
	}
	if err := entry.check(); err != nil {
		return err
	}
	defer w.awaitTurn(entry.Stay)()
	view, err := w.stays.aroundSet(ctx, entry.Stay, entry.set)
	if err != nil {
		return err
	}
	if entry.Patient != "" && !slices.Contains(view.Record.Known(), entry.Patient) {
		return conflict("this stay has moved to another patient since you opened it")
	}
	events, err := compose(view)
	if err != nil || len(events) == 0 {
		return err
	}
	issued := after(view.Record.LastEntered(), w.hospital.Now())
	for i := range events {
		e := &events[i]
		e.Patient, e.Issued = cmp.Or(e.Patient, view.Patient), issued
		if e.Stay == "" && e.Kind != clinical.Identity && clinical.StayNumber(view.Stay) != clinical.StaylessID(view.Patient) {
			e.Stay = clinical.StayNumber(view.Stay) // as the feeds name it
		}
	}
	if err := w.write(ctx, stayEntry(view, action, ""), events); err != nil {
		return err
	}
	return w.checkUnopposed(ctx, view, events)
}

// write signs events, and returns once they show. It goes on if the person has
// gone, as after a double tap, so that their next request finds the events.
func (w *entries) write(ctx context.Context, audited store.Access, events []clinical.Event) error {
	const patience = 30 * time.Second
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	details := make([]string, len(events))
	for i := range events {
		e := &events[i]
		e.By, e.Relayed, e.Received = access.From(ctx).Name, true, time.Time{}
		details[i] = cmp.Or(e.Code, string(e.Kind))
		if e.Retracted {
			details[i] = "withdrew " + details[i]
		}
	}
	audited.Detail = strings.Join(details, ", ")
	err := submit(ctx, w.log, events, nil)
	if err == nil {
		err = w.progress.Settle(ctx)
	}
	return w.audit.changed(ctx, audited, err)
}

// checkUnopposed tells the person if another process changed one of the same facts meanwhile.
func (w *entries) checkUnopposed(ctx context.Context, before *monitor.View, events []clinical.Event) error {
	seen := map[string]int{}
	for _, versions := range before.Record.Entered("") {
		seen[versions[0].ID] = len(versions)
	}
	now, err := unpacked(w.stays.live.Stay(ctx, before.Stay))
	if err != nil {
		return nil //nolint:nilerr // the events are in, and may have ended the stay
	}
	for _, versions := range now.Record.Entered("") {
		i := slices.IndexFunc(events, func(e clinical.Event) bool { return e.ID == versions[0].ID })
		if i < 0 {
			continue
		}
		for _, other := range versions[min(seen[events[i].ID], len(versions)):] {
			if other.Value != events[i].Value || other.Retracted != events[i].Retracted {
				return conflict("%s changed this at the same moment as you. Check which value stands", other.By)
			}
		}
	}
	return nil
}

// after returns now or, if that is not later than t, the next moment that a chart can tell from t.
func after(t, now time.Time) time.Time {
	now = now.Truncate(time.Microsecond).UTC()
	if now.After(t) {
		return now
	}
	return t.Add(time.Microsecond)
}

// clockSlack is how far ahead of the service's clock a person's may be.
const clockSlack = 5 * time.Minute

// checkPast refuses a time that is still to come. A replay has no clock before its first event.
func (h *Hospital) checkPast(t time.Time) error {
	if now := h.Now(); !now.IsZero() && t.After(now.Add(clockSlack)) {
		return invalid("%s is still to come", h.when(t))
	}
	return nil
}

// checkWithin refuses a time that is after a stay, or before it by more than leadIn. People type times to the minute.
func (h *Hospital) checkWithin(view *monitor.View, t time.Time, leadIn time.Duration) error {
	switch {
	case view.Outcome != "" && t.After(view.Discharged):
		return invalid("%s is after this stay ended, on %s", h.when(t), h.when(view.Discharged))
	case t.Before(view.Admitted.Truncate(time.Minute).Add(-leadIn)) && !view.Admitted.IsZero():
		return invalid("%s is before the admission, on %s", h.when(t), h.when(view.Admitted))
	}
	return h.checkPast(t)
}

func (h *Hospital) when(t time.Time) string { return t.In(h.Zone).Format("Mon 2 Jan 2006 15:04") }
