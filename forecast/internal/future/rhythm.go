package future

import (
	"math"
	"time"
)

// RhythmSteps is how many equal parts of the day a [Rhythm] has.
const RhythmSteps = 48

// Rhythm is the share of stays that end in each part of the day. The first
// is centred on midnight UTC, so that a time rounded to the clock lies in the middle of its part.
// It moves an ending within its day, so it changes no chance at a whole number of days ahead.
type Rhythm []float64

// RhythmPlace returns where a time falls in the day, from 0 up to RhythmSteps.
func RhythmPlace(t time.Time) float64 {
	t = t.Add(12 * time.Hour / RhythmSteps)
	return float64(t.Sub(t.Truncate(24*time.Hour))) / float64(24*time.Hour) * RhythmSteps
}

// Days takes days ahead of a moment, as if stays ended evenly round the clock, to days by the rhythm.
func (r Rhythm) Days(from time.Time, even float64) float64 {
	if len(r) == 0 {
		return even
	}
	whole, left := math.Modf(even)
	start := RhythmPlace(from)
	for place := start; place < start+RhythmSteps; place = math.Floor(place) + 1 {
		share, room := r[int(place)%RhythmSteps], math.Floor(place)+1-place
		if left <= share*room {
			return whole + min((place+left/share-start)/RhythmSteps, 1)
		}
		left -= share * room
	}
	return whole + 1
}
