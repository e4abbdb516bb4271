package train

import (
	"math"
	"slices"

	"github.com/wardcast/wardcast/forecast/internal/score"
	"github.com/wardcast/wardcast/internal/learn"
)

// A label gives what a sample is to teach, and how much it counts. One that counts 0 takes no part.
type label func(sample) (y, counts float64)

// taskOf sets out what some samples teach. offsets may be nil.
func taskOf(loss learn.Loss, samples []sample, of label, offsets []float64) learn.Task {
	task := learn.Task{Loss: loss, Y: make([]float64, len(samples)), Weight: make([]float64, len(samples)), Offset: offsets, Rows: []int{}}
	for i, s := range samples {
		if y, counts := of(s); counts > 0 {
			task.Y[i], task.Weight[i], task.Rows = y, counts*s.weight, append(task.Rows, i)
		}
	}
	return task
}

// follows labels a sample by whether the next of some events comes after from
// days ahead, up to and including to. It does not count if that event comes sooner.
// If the stay was last seen in between, it counts by the share that was seen.
func (s sample) follows(events []float64, from, to float64) (y, counts float64) {
	const slack = 1e-9 // days, so that an event at a window's very end lies in it
	next, _ := slices.BinarySearch(events, s.at+slack)
	switch {
	case next < len(events) && events[next] <= s.at+to+slack:
		return 1, flag(events[next] > s.at+from+slack)
	case s.ended:
		return 0, 1
	}
	return 0, min(max((s.seen-s.at-from)/(to-from), 0), 1)
}

// setbackLabel asks of those who are still alive at the window's end.
func setbackLabel(from, to float64) label {
	return func(s sample) (y, counts float64) {
		y, counts = s.follows(s.setbacks, from, to)
		return y, counts * flag(!died(s.stay) || s.seen > s.at+to) * flag(!s.unrecorded.moves)
	}
}

// outcomeLabel leaves out the day after an onset, when the patient has the outcome and cannot yet get it again.
func outcomeLabel(outcome int, from, to float64) label {
	return func(s sample) (y, counts float64) {
		y, counts = s.follows(s.outcomes[outcome], from, to)
		return y, counts * flag(!slices.ContainsFunc(s.outcomes[outcome], func(t float64) bool { return t <= s.at && s.at < t+1 }))
	}
}

// nearOnset is what an outcome's score learns. The hours just after an onset count as
// well as the 12 before, since its time is seldom exact and they show it best. The score
// only ranks, so a window that was seen in part counts in full; the hazard weighs it properly.
func nearOnset(outcome int) label {
	before := outcomeLabel(outcome, 0, 0.5)
	return func(s sample) (y, counts float64) {
		if slices.ContainsFunc(s.outcomes[outcome], func(t float64) bool { return t <= s.at && s.at < t+justAfter }) {
			return 1, 1
		}
		y, counts = before(s)
		return y, math.Ceil(counts)
	}
}

// justAfter is the days after an event that still count as near it.
const justAfter = 4.0 / 24

// target is a score to learn.
type target struct {
	score.Target
	label  label
	events int // stays that it has to learn from; zero if they are too few
}

func (j *job) target(t score.Target) target {
	logDays := func(s sample) float64 { return math.Log1p(s.length - s.at) }
	var of label
	var events int
	switch t {
	case score.Death:
		of, events = func(s sample) (float64, float64) { return flag(s.died), 1 }, min(j.count(died), j.count(survived))
	case score.Crash:
		of, events = func(s sample) (float64, float64) { return s.follows(s.deaths(), 0, 1) }, j.count(died)
	case score.Stay:
		of, events = func(s sample) (float64, float64) { return logDays(s), flag(!s.died) }, j.count(survived)
	case score.Dying:
		of, events = func(s sample) (float64, float64) { return -logDays(s), flag(s.died) }, j.count(died)
	case score.Setback:
		of, events = setbackLabel(0, 1), j.count(setBack)
	default:
		outcome := int(t - score.FirstOutcome)
		of, events = nearOnset(outcome), j.count(had(outcome))
	}
	if len(j.stays) < leastStays || events < leastOutcomes {
		events = 0
	}
	return target{t, of, events}
}
