package store

import (
	"context"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// Bookings returns every version of the planned admissions that are due since a moment.
func (s *Store) Bookings(ctx context.Context, since time.Time) ([]clinical.Booking, error) {
	patients, err := s.texts(ctx, "SELECT DISTINCT patient FROM links", all(equal("kind", string(clinical.Planned)), between(since, time.Time{})), "ORDER BY patient")
	if err != nil || len(patients) == 0 {
		return nil, err
	}
	cohort, err := s.outlined(ctx, patients)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(cohort.Bookings(), func(b clinical.Booking) bool { return b.Due.Before(since) }), nil
}
