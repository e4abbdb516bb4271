package clinical

import (
	"cmp"
	"errors"
	"slices"
	"time"
)

// A Booking is one version of a planned admission.
type Booking struct {
	Patient, Stay string
	Ward          string
	Level         Level
	Due           time.Time
	// Made is when this version became known, and Withdrawn when it was changed or cancelled, if it was.
	Made, Withdrawn time.Time
	// Arrived is the time of the admission that it foretold, if there has been one.
	Arrived time.Time
}

// BookingSlack is how far from its due time an admission is taken for the booked one, if their stay numbers differ.
const BookingSlack = 3 * Day

// OpenAt reports whether, at a moment, the booking stood and the patient had not come.
func (b *Booking) OpenAt(t time.Time) bool {
	later := func(end time.Time) bool { return end.IsZero() || end.After(t) }
	return !b.Made.After(t) && later(b.Withdrawn) && later(b.Arrived)
}

// Due returns when the patient of a Planned event is expected, or zero.
func (e *Event) Due() time.Time {
	due, _ := time.Parse(time.RFC3339, e.Value.Word())
	return due
}

// DueAt returns the value of a Planned event.
func DueAt(t time.Time) Value { return Word(t.Format(time.RFC3339)) }

func (e *Event) checkPlanned() error {
	if !InYears(e.Due()) {
		return errors.New("a planned admission's value is when the patient is due, such as 2024-01-31T08:00:00Z, and its time is when it was booked")
	}
	return nil
}

// bookingKey is the same for the versions of one booking.
func (e *Event) bookingKey() string {
	if key := cmp.Or(e.ID, StayNumber(e.Stay)); key != "" {
		return key
	}
	return e.Due().UTC().String()
}

// book keeps every version, so that a back-test can see a booking as it stood on an earlier day.
func (r *Record) book(e Event) (fresh bool) {
	if slices.ContainsFunc(r.planned, func(held Event) bool { return held.same(&e) }) {
		return false
	}
	r.planned = append(r.planned, e)
	return true
}

// Bookings returns every version of the patient's planned admissions.
func (r *Record) Bookings() (bookings []Booking) {
	versions := slices.Clone(r.planned)
	for _, e := range r.planned {
		if f := r.facts[factKey{e.Patient, e.ID}]; f != nil && f.current.Retracted { // it named no kind
			versions = append(versions, f.current)
		}
	}
	slices.SortStableFunc(versions, func(a, b Event) int {
		return cmp.Or(cmp.Compare(a.bookingKey(), b.bookingKey()), compareBools(a.undated(), b.undated()), a.known().Compare(b.known()))
	})
	for i, e := range versions {
		if e.Retracted {
			continue
		}
		b := Booking{Patient: r.Patient, Stay: e.Stay, Ward: e.Ward, Level: e.Level, Due: e.Due(), Made: e.known()}
		if i+1 < len(versions) && versions[i+1].bookingKey() == e.bookingKey() {
			b.Withdrawn = cmp.Or(versions[i+1].known(), b.Made)
		}
		bookings = append(bookings, b)
	}
	for _, c := range r.charts {
		if b := c.foretoldBy(bookings); b != nil && b.Arrived.IsZero() {
			b.Arrived = c.Admitted()
		}
	}
	return bookings
}

// foretoldBy returns the booking that stood at a stay's admission and has its number or, failing that, was due nearest to it.
func (c *Chart) foretoldBy(bookings []Booking) (found *Booking) {
	if len(c.moves) == 0 {
		return nil
	}
	nearest := BookingSlack
	for i := range bookings {
		switch b := &bookings[i]; {
		case !b.Withdrawn.IsZero() && b.Withdrawn.Before(c.Admitted()):
		case StayNumber(b.Stay) == StayNumber(c.Stay):
			found, nearest = b, -1
		case b.Due.Sub(c.Admitted()).Abs() <= nearest:
			found, nearest = b, b.Due.Sub(c.Admitted()).Abs()
		}
	}
	return found
}

// Bookings returns every patient's, in the order in which they are due.
func (c *Cohort) Bookings() (bookings []Booking) {
	for id, record := range c.records {
		if id == record.Patient && len(record.planned) > 0 {
			record.End()
			bookings = append(bookings, record.Bookings()...)
		}
	}
	slices.SortStableFunc(bookings, func(a, b Booking) int { return cmp.Or(a.Due.Compare(b.Due), cmp.Compare(a.Patient, b.Patient)) })
	return bookings
}
