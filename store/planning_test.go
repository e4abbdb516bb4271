package store_test

import (
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/planning"
	"github.com/wardcast/wardcast/store"
)

func bookingsAreFoundByWhenTheyAreDue(t *testing.T, s *store.Store) {
	book := func(patient string, due int) clinical.Event {
		return clinical.Event{Time: hour(0), Patient: patient, Stay: "s" + patient, Kind: clinical.Planned, Value: clinical.DueAt(hour(due)), Ward: "east"}
	}
	cancel := clinical.Event{Time: hour(1), Patient: "cancels", Stay: "scancels", Kind: clinical.Planned, Retracted: true}
	put(t, s, events(book("past", 5), book("waits", 900), book("comes", 901), book("cancels", 902), book("erased", 903)), events(cancel, admit("comes", "scomes", 800)))
	check(t, s.Erase(t.Context(), "erased"))
	open := map[string]bool{}
	for _, b := range must(s.Bookings(t.Context(), hour(100)))(t) {
		open[b.Patient] = b.OpenAt(hour(850))
	}
	equal(t, "bookings", open, map[string]bool{"waits": true, "comes": false, "cancels": false})
	equal(t, "stays", each(must(s.Stays(t.Context(), hour(0)))(t), stayOf), []string{"scomes"})
}

func pastForecastsAreScored(t *testing.T, s *store.Store) {
	var batch store.Batch
	for day, census := range []int{10, 14, 20} {
		asOf := hour(24 * day).Add(time.Duration(day) * time.Second)
		for ahead := range 3 {
			beds := census + 3*ahead
			band := planning.Band{Mean: float64(beds), P10: beds - 2, P50: beds, P90: beds + 2}
			batch.Occupancy = append(batch.Occupancy, planning.Row{AsOf: asOf, Ward: "east", Point: planning.Point{Time: asOf.AddDate(0, 0, ahead), Band: band}})
		}
	}
	put(t, s, batch)
	rows := must(s.OccupancyAhead(t.Context(), "east", "", hour(0), planning.Horizons()))(t)
	equal(t, "scores", planning.ScoreRows(rows), planning.Scores{{Days: 1, Forecasts: 2, MAE: 2, NaiveMAE: 5, Bias: -2, Cover80: 0.5}})
}
