package stream

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/oversight"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/monitor"
)

// Queries reads the workers' present state.
type Queries struct {
	broker *broker
	clock  *Clock
	asker  *asker
}

// topic is what a question is about, and the moment that the answer is for.
type topic struct {
	ID      string    `json:"id,omitempty"` // a ward, stay or alert
	Patient string    `json:"patient,omitempty"`
	Now     time.Time `json:"now,omitzero"`
}

func (q *Queries) about(id string) topic {
	if q.clock.followsEvents {
		return topic{ID: id, Now: q.clock.Now()}
	}
	return topic{ID: id, Now: q.clock.Now().Truncate(time.Second)}
}

// Census returns the open stays of a ward, or of all wards if that is empty, by ward and bed.
func (q *Queries) Census(ctx context.Context, ward string) ([]monitor.Summary, error) {
	parts, err := askCensus.all(ctx, q.asker, q.about(ward))
	census := slices.Concat(parts...)
	slices.SortFunc(census, func(a, b monitor.Summary) int {
		return cmp.Or(cmp.Compare(a.Ward, b.Ward), cmp.Compare(a.Bed, b.Bed), cmp.Compare(a.Stay, b.Stay))
	})
	return census, err
}

// Beds returns every open stay with its outlook, in order of stay.
func (q *Queries) Beds(ctx context.Context) ([]forecast.Bed, error) {
	parts, err := askBeds.all(ctx, q.asker, q.about(""))
	beds := slices.Concat(parts...)
	slices.SortFunc(beds, func(a, b forecast.Bed) int { return cmp.Compare(a.Stay, b.Stay) })
	return beds, err
}

// Readings returns the latest readings of every open stay, in no order.
func (q *Queries) Readings(ctx context.Context) ([]oversight.Stay, error) {
	parts, err := askReadings.all(ctx, q.asker, q.about(""))
	return slices.Concat(parts...), err
}

var (
	askReadings = newQuestion("readings", eachOpen((*monitor.Monitor).Readings))
	askCensus   = newQuestion("census", eachOpen((*monitor.Monitor).Summary))
	askBeds     = newQuestion("beds", eachOpen((*monitor.Monitor).Bed))
)

// eachOpen describes a ward's open stays one at a time, so that events need not wait for the last.
func eachOpen[T any](describe func(*monitor.Monitor, monitor.Handle, time.Time) (T, bool)) func(context.Context, *worker, topic) ([]T, error) {
	return func(ctx context.Context, w *worker, ward topic) ([]T, error) {
		open := locked(w, func(m *monitor.Monitor) []monitor.Handle { return m.Open(ward.ID) })
		described := make([]T, 0, len(open))
		for _, stay := range open {
			described = locked(w, func(m *monitor.Monitor) []T {
				if one, ok := describe(m, stay, ward.Now); ok {
					return append(described, one)
				}
				return described
			})
		}
		return described, ctx.Err()
	}
}

func locked[T any](w *worker, read func(*monitor.Monitor) T) T {
	w.mu.Lock()
	defer w.mu.Unlock()
	return read(w.monitor)
}

// Wards returns the state of each ward's feed, and under "" the whole hospital's.
func (q *Queries) Wards(ctx context.Context) (monitor.Wards, error) {
	parts, err := askWards.all(ctx, q.asker, topic{})
	wards := monitor.Wards{}
	for _, part := range parts {
		for name, ward := range part {
			wards.Add(name, ward)
		}
	}
	return wards, err
}

var askWards = newQuestion("wards", func(_ context.Context, w *worker, _ topic) (monitor.Wards, error) {
	return locked(w, (*monitor.Monitor).Wards), nil
})

// Stay returns a private copy of a stay as it is now, still packed, or monitor.ErrNotFound.
func (q *Queries) Stay(ctx context.Context, id string) (*monitor.View, error) {
	stay := q.about(id)
	views, err := askView.all(ctx, q.asker, stay)
	if err != nil {
		return nil, err
	}
	if view := likeliest(views); view != nil && !view.Admitted.IsZero() {
		return view, nil
	}
	patient, err := q.broker.readState(ctx, stayKey(id))
	if number := clinical.StayNumber(id); err == nil && patient == nil && number != id {
		patient, err = q.broker.readState(ctx, stayKey(number))
	}
	if err != nil {
		return nil, busy(err)
	}
	if patient != nil {
		stay.Patient = string(patient)
		released, err := askView.one(ctx, q.asker, q.broker.partitionOf(stay.Patient), stay)
		if err != nil {
			return nil, err
		}
		views = append(views, released)
	}
	if view := likeliest(views); view != nil {
		return view, nil
	}
	return nil, monitor.ErrNotFound
}

// likeliest chooses among stays that share an id by mistake: an open one, or else one with an admission.
func likeliest(views []*monitor.View) *monitor.View {
	rank := func(v *monitor.View) int {
		switch {
		case v == nil:
			return 0
		case v.Admitted.IsZero():
			return 1
		case !v.Open:
			return 2
		}
		return 3
	}
	return slices.MaxFunc(views, func(a, b *monitor.View) int { return rank(a) - rank(b) })
}

var askView = newQuestion("view", func(ctx context.Context, w *worker, stay topic) (*monitor.View, error) {
	view := func(m *monitor.Monitor) *monitor.View {
		view, ok := m.PatientView(stay.Patient, stay.ID, stay.Now)
		if stay.Patient == "" {
			view, ok = m.View(stay.ID, stay.Now)
		}
		if !ok {
			return nil
		}
		return &view
	}
	w.sealing.RLock()
	held := locked(w, view)
	w.sealing.RUnlock()
	if held != nil || stay.Patient == "" {
		return held, nil
	}
	// A released patient is read into a monitor of their own, which the worker never sees.
	data, err := w.broker.readState(ctx, patientKey(stay.Patient))
	if err != nil || data == nil || locked(w, func(m *monitor.Monitor) bool { return m.Holds(stay.Patient) }) {
		return locked(w, view), busy(err)
	}
	archive := monitor.New(locked(w, (*monitor.Monitor).Settings))
	if err := archive.Restore(data); err != nil {
		return nil, err
	}
	return view(archive), nil
})

// Alerts returns the alerts that are not resolved, oldest first.
func (q *Queries) Alerts(ctx context.Context) ([]alerts.Alert, error) {
	parts, err := askUnresolved.all(ctx, q.asker, topic{})
	all := slices.Concat(parts...)
	slices.SortFunc(all, func(a, b alerts.Alert) int { return cmp.Or(a.Opened.Compare(b.Opened), cmp.Compare(a.ID, b.ID)) })
	return all, err
}

var askUnresolved = newQuestion("unresolved", func(_ context.Context, w *worker, _ topic) ([]alerts.Alert, error) {
	return locked(w, (*monitor.Monitor).Unresolved), nil
})

// Alert returns an alert of an open stay or of the hospital. For one that only
// the store remembers, the error is alerts.ErrUnknown.
func (q *Queries) Alert(ctx context.Context, id string) (alerts.Alert, error) {
	alert, _, err := findAlert(ctx, q.asker, id)
	return alert, err
}

func findAlert(ctx context.Context, via *asker, id string) (alerts.Alert, partition, error) {
	held, err := askAlert.all(ctx, via, id)
	for p, alert := range held {
		if alert != nil {
			return *alert, partition(p), nil
		}
	}
	return alerts.Alert{}, 0, cmp.Or(err, alerts.ErrUnknown)
}

var askAlert = newQuestion("alert", func(_ context.Context, w *worker, id string) (*alerts.Alert, error) {
	return locked(w, func(m *monitor.Monitor) *alerts.Alert {
		if alert, ok := m.Alert(id); ok {
			return &alert
		}
		return nil
	}), nil
})

// askProgress answers once the worker has reached a place in the log.
var askProgress = newQuestion("progress", func(ctx context.Context, w *worker, seq uint64) (progress, error) {
	for timeout := time.After(time.Second); ; {
		w.mu.Lock()
		reached, advanced := w.progress, w.advanced
		w.mu.Unlock()
		if reached.Seq >= seq {
			return reached, nil
		}
		select {
		case <-advanced:
		case <-timeout:
			return reached, errNotYet
		case <-ctx.Done():
			return reached, errNotYet
		}
	}
})

// Changes yields the name of each ward whose board changes, until the context
// ends. For a reader who is slow, repeats of a ward are told once.
func (q *Queries) Changes(ctx context.Context) <-chan string {
	heard, changes := make(chan *nats.Msg, 1024), make(chan string)
	sub, err := q.broker.conn.ChanSubscribe(changesSubject, heard)
	if err != nil {
		close(changes)
		return changes
	}
	go func() {
		defer close(changes)
		defer sub.Unsubscribe() //nolint:errcheck // fails only if the connection has gone
		for waiting := []string{}; ; {
			var out chan<- string
			var next string
			if len(waiting) > 0 {
				out, next = changes, waiting[0]
			}
			select {
			case msg := <-heard:
				var wards []string
				_ = json.Unmarshal(msg.Data, &wards) // written by broadcast
				waiting = append(waiting, slices.DeleteFunc(wards, func(ward string) bool { return slices.Contains(waiting, ward) })...)
			case out <- next:
				waiting = waiting[1:]
			case <-ctx.Done():
				return
			}
		}
	}()
	return changes
}
