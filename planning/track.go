package planning

import (
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// A TrackRecord says how good the forecasts of a place's beds have been in the last 13 weeks, at each horizon.
type TrackRecord struct {
	// Issued scores the forecasts that the service made and stored, once an hour.
	Issued Scores `json:"issued"`
	// Replayed scores those that it would have made at each midnight of its history,
	// without a model or bookings. It is only for the whole hospital.
	Replayed Scores `json:"replayed"`
}

// RecordQuery is the cheapest query whose result has a place's AsOf and Replayed.
func RecordQuery(at Place) Query {
	return Query{Ward: at.Ward, Level: at.Level, Days: new(0), Alone: true, pointsOnly: true}
}

// Horizons returns the times ahead at which forecasts are scored.
func Horizons() (ahead []time.Duration) {
	for _, days := range horizons {
		ahead = append(ahead, time.Duration(days)*clinical.Day)
	}
	return ahead
}

// ScoreRows compares one place's stored forecasts with the census that was stored in the hour that each was for.
func ScoreRows(rows []Row) (scores Scores) {
	hour := func(t time.Time) int64 { return t.Truncate(time.Hour).Unix() }
	census := map[int64]float64{}
	for _, r := range rows {
		if r.Time.Equal(r.AsOf) {
			census[hour(r.Time)] = r.Mean
		}
	}
	for i, ahead := range Horizons() {
		score := Score{Days: horizons[i]}
		for _, r := range rows {
			naive, began := census[hour(r.AsOf)]
			actual, ended := census[hour(r.Time)]
			if began && ended && r.Time.Sub(r.AsOf) == ahead {
				score.add(r.Band, naive, actual)
			}
		}
		if score.Forecasts > 0 {
			scores = append(scores, score)
		}
	}
	return scores
}
