package gateway

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/store"
)

// Stays shows one stay at a time, as it is or as it was.
type Stays struct {
	audit    *Audit
	hospital *Hospital
	live     liveStays
	progress progress
	store    interface {
		Record(ctx context.Context, stay string, knownAt time.Time) (*clinical.Record, error)
		Events(ctx context.Context, patient string, knownAt time.Time) ([]clinical.Event, error)
		Forecasts(ctx context.Context, every time.Duration, stays ...string) ([]forecast.Forecast, error)
		Alerts(context.Context, store.AlertFilter) ([]alerts.Alert, string, error)
	}
}

type liveStays interface {
	// Stay returns a view that may still be packed, or monitor.ErrNotFound.
	Stay(ctx context.Context, id string) (*monitor.View, error)
	Fill(context.Context, *monitor.View, []clinical.Block) error
}

// Summary returns a stay at a glance, which costs less than its [Stays.Get].
func (s *Stays) Summary(ctx context.Context, stay string) (monitor.Summary, error) {
	view, err := s.authorize(ctx, stay, "view stay", "")
	if err != nil {
		return monitor.Summary{}, err
	}
	return view.Summary, nil
}

// Get returns a stay with its chart. Unless knownAt is zero, the view is of
// that moment, and holds only what had been received by then. It has no alerts.
func (s *Stays) Get(ctx context.Context, stay string, knownAt time.Time) (*monitor.View, error) {
	if knownAt.IsZero() {
		return unpacked(s.authorize(ctx, stay, "view stay", ""))
	}
	present, err := unpacked(s.authorize(ctx, stay, "view stay", "as known at "+knownAt.Format(time.RFC3339)))
	if err != nil {
		return nil, err
	}
	s.progress.catchUp(ctx)
	record, err := s.store.Record(ctx, stay, knownAt)
	if errors.Is(err, store.ErrNotFound) || err == nil && !slices.Contains(present.Record.Known(), record.Patient) {
		err = Refuse(http.StatusNotFound, "nothing was known of this stay at %s", knownAt.Format(time.RFC3339))
	}
	if err != nil {
		return nil, err
	}
	return s.view(record, stay, earlier(knownAt, s.hospital.Now())), nil
}

// Whole is [Stays.Get] with every reading. Of a bedside monitor's older ones, Get has only each hour's first and extremes.
func (s *Stays) Whole(ctx context.Context, stay string, knownAt time.Time) (*monitor.View, error) {
	if !knownAt.IsZero() {
		return s.Get(ctx, stay, knownAt)
	}
	return s.WholeSince(ctx, stay, time.Time{})
}

// WholeSince returns the present view, with every reading that bears on the sets from a moment on.
func (s *Stays) WholeSince(ctx context.Context, stay string, since time.Time) (*monitor.View, error) {
	return s.filled(ctx, stay, since, s.hospital.Now().Add(clinical.Week))
}

// Set returns one set of a stay, and the present view with every reading that bears on it.
func (s *Stays) Set(ctx context.Context, stay, id string) (*monitor.View, *clinical.Set, error) {
	view, err := s.aroundSet(ctx, stay, id)
	if err != nil {
		return nil, nil, err
	}
	set, err := findSet(view, id)
	return view, set, err
}

// aroundSet is the view of Set. With no id, it is the plain one.
func (s *Stays) aroundSet(ctx context.Context, stay, id string) (*monitor.View, error) {
	at, _ := clinical.SetTime(id)
	return s.filled(ctx, stay, at, at)
}

// filled returns the present view, with every reading from a day before one moment, as a score may borrow those, up to another.
func (s *Stays) filled(ctx context.Context, stay string, from, to time.Time) (*monitor.View, error) {
	view, err := s.authorize(ctx, stay, "view stay", "")
	if err == nil {
		err = s.live.Fill(ctx, view, view.Packed.ThinnedBetween(from.Add(-clinical.Day), to))
	}
	return unpacked(view, err)
}

// Rewind returns a view's chart as of an earlier moment, with every correction that the view holds.
func (s *Stays) Rewind(view *monitor.View, at time.Time) (*monitor.View, error) {
	switch {
	case at.Before(view.Admitted):
		return nil, invalid("%s is before the admission, at %s", at.Format(time.RFC3339), view.Admitted.Format(time.RFC3339))
	case at.After(view.AsOf) && at.After(s.hospital.Now()):
		return nil, invalid("%s is still to come", at.Format(time.RFC3339))
	}
	return s.view(view.Record, view.Stay, at), nil
}

// Track returns a tracker for a view's chart, to be asked about view.AsOf.
func (s *Stays) Track(view *monitor.View) (*forecast.Tracker, error) {
	model := s.hospital.Model()
	switch {
	case model == nil:
		return nil, ErrNoModel
	case view.Admitted.IsZero():
		return nil, Refuse(http.StatusConflict, "this stay has no forecast until its admission arrives")
	}
	return model.Track(view.Chart), nil
}

// Forecasts returns the forecasts that were stored for a stay, oldest first:
// the first of each period, or all if that is zero.
func (s *Stays) Forecasts(ctx context.Context, stay string, every time.Duration) ([]forecast.Forecast, error) {
	view, err := unpacked(s.authorize(ctx, stay, "view stay", ""))
	if err != nil {
		return nil, err
	}
	found, err := s.store.Forecasts(ctx, every, view.Record.IDs(view.Chart)...)
	known := view.Record.Known() // the stay may have been another patient's
	found = slices.DeleteFunc(found, func(f forecast.Forecast) bool { return !slices.Contains(known, f.Patient) })
	slices.SortStableFunc(found, func(a, b forecast.Forecast) int { return a.AsOf.Compare(b.AsOf) })
	return found, err
}

// Events returns a stay's events in order of arrival, with the corrected, the withdrawn,
// and the readings that its chart borrows. Unless knownAt is zero, it stops at that moment.
func (s *Stays) Events(ctx context.Context, stay string, knownAt time.Time) ([]clinical.Event, error) {
	view, err := unpacked(s.authorize(ctx, stay, "view events", ""))
	if err != nil {
		return nil, err
	}
	s.progress.catchUp(ctx)
	events, err := s.store.Events(ctx, view.Patient, knownAt)
	stayless := view.Record.Chart(clinical.StaylessID(view.Patient))
	ours := map[string]bool{} // ids of the stay's events, since a retraction may name nothing else
	return slices.DeleteFunc(events, func(e clinical.Event) bool {
		var belongs bool
		if e.Stay == "" {
			belongs = ours[e.ID] || view.Chart.Borrows(&e) || cmp.Or(view.Record.Covering(e.Time), stayless) == view.Chart
		} else if named := view.Record.Find(clinical.StayNumber(e.Stay)); named != nil {
			belongs = named == view.Chart || view.Chart.Borrows(&e)
		}
		if belongs && e.ID != "" {
			ours[e.ID] = true
		}
		return !belongs
	}), err
}

// authorize finds a stay as it is now, and checks and audits the principal's view of it. The view may be packed.
func (s *Stays) authorize(ctx context.Context, stay, action, detail string) (*monitor.View, error) {
	if err := s.audit.Need(ctx, access.ViewPatients); err != nil {
		return nil, err
	}
	view, err := s.live.Stay(ctx, stay)
	if errors.Is(err, monitor.ErrNotFound) {
		view, err = s.fromStore(ctx, stay)
	}
	if err != nil {
		return nil, err
	}
	entry := stayEntry(view, action, detail)
	if err := s.audit.needWard(ctx, entry); err != nil {
		return nil, err
	}
	s.audit.viewed(ctx, entry)
	return view, nil
}

// fromStore builds the view of a stay that ended so long ago that only the store has it.
func (s *Stays) fromStore(ctx context.Context, stay string) (*monitor.View, error) {
	ctx, cancel := context.WithTimeout(ctx, storePatience)
	defer cancel()
	record, err := s.store.Record(ctx, stay, time.Time{})
	if err != nil {
		return nil, monitor.ErrNotFound
	}
	end, _, ended := record.Find(stay).Discharged()
	if !ended { // a stay that nothing is watching must not look as if it were
		return nil, monitor.ErrNotFound
	}
	view := s.view(record, stay, end)
	view.History, _, err = s.store.Alerts(ctx, store.AlertFilter{Stay: view.Stay, Page: store.Page{Limit: store.MaxLimit}})
	view.History = slices.DeleteFunc(view.History, func(a alerts.Alert) bool { return !slices.Contains(record.Known(), a.Patient) })
	return view, err
}

func stayEntry(view *monitor.View, action, detail string) store.Access {
	return store.Access{Action: action, Patient: view.Patient, Stay: view.Stay, Ward: view.Ward, Detail: detail}
}

func unpacked(view *monitor.View, err error) (*monitor.View, error) {
	if err == nil && view.Chart == nil {
		err = view.Unpack()
	}
	return view, err
}

// view describes one stay of a record at a moment.
func (s *Stays) view(record *clinical.Record, stay string, at time.Time) *monitor.View {
	view := &monitor.View{Record: record, Chart: record.Find(stay), History: []alerts.Alert{}}
	view.Admitted = view.Chart.Admitted()
	tracker, _ := s.Track(view) // without one, the summary has no forecast
	view.Summary = monitor.Summarize(view.Chart, tracker, s.hospital.Rules(), at)
	view.Name = record.Name()
	if view.Forecast != nil {
		view.Forecast.Unchecked = s.hospital.Unchecked()
	}
	return view
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}
