package pages

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/wardcast/wardcast/planning"
)

// trackRecord is the Planner's table of how good past forecasts were.
type trackRecord struct {
	Rows   []trackRow
	Unread bool // the store did not answer
}

type trackRow struct {
	planning.Score
	Replayed bool
}

// Held returns the percentage of outcomes that were within the interval.
func (r trackRow) Held() float64 { return math.Round(100 * r.Cover80) }

// AnyReplayed reports whether a row is not of stored forecasts.
func (t trackRecord) AnyReplayed() bool {
	return slices.ContainsFunc(t.Rows, func(r trackRow) bool { return r.Replayed })
}

const (
	// enoughIssued is a week of hourly forecasts. With fewer, a horizon shows the replayed ones.
	enoughIssued = 7 * 24
	// trackWait is how long the page waits for the store.
	trackWait = 2 * time.Second
)

func (s *Site) trackRecord(ctx context.Context, place planning.Place) trackRecord {
	ctx, cancel := context.WithTimeout(ctx, trackWait)
	defer cancel()
	record, err := s.gateway.Planning.TrackRecord(ctx, place.Ward, place.Level)
	table := trackRecord{Unread: err != nil}
	for _, score := range record.Issued {
		table.Rows = append(table.Rows, trackRow{Score: score})
	}
	for _, score := range record.Replayed {
		switch i := slices.IndexFunc(table.Rows, func(r trackRow) bool { return r.Days == score.Days }); {
		case i < 0:
			table.Rows = append(table.Rows, trackRow{score, true})
		case table.Rows[i].Forecasts < enoughIssued:
			table.Rows[i] = trackRow{score, true}
		}
	}
	slices.SortFunc(table.Rows, func(a, b trackRow) int { return a.Days - b.Days })
	return table
}
