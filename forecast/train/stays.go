package train

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/internal/learn"
)

// stay is a chart with its outcome. Times are days since admission.
type stay struct {
	chart       *clinical.Chart
	ended       bool
	seen        float64     // the discharge or, for an open stay, its last event
	escalations []float64   // moves from ward to intensive care
	setbacks    []float64   // those, and the outcomes that count as deterioration
	outcomes    [][]float64 // the onsets of each of the job's outcomes
	relevance   []float32   // by hour
	fold        int
	cohort      int        // in a pool
	unrecorded  unrecorded // by that cohort
	// For an open stay these two are borrowed; see completeOpenStays.
	length float64
	died   bool
}

func (s *stay) days(t time.Time) float64 { return t.Sub(s.chart.Admitted()).Hours() / 24 }

func (s *stay) time(days float64) time.Time {
	return s.chart.Admitted().Add(time.Duration(days * float64(clinical.Day))).Round(time.Microsecond)
}

// allDays is days for each of the times that lie after the admission.
func (s *stay) allDays(times []time.Time) (days []float64) {
	for _, t := range times {
		if s.days(t) > 0 {
			days = append(days, s.days(t))
		}
	}
	return days
}

// deaths returns the time of a death that was seen, or nothing.
func (s *stay) deaths() []float64 {
	if died(s) {
		return []float64{s.seen}
	}
	return nil
}

func (s *stay) deteriorations() []float64 { return slices.Concat(s.setbacks, s.deaths()) }

// onsets returns those of all outcomes, in no order.
func (s *stay) onsets() []float64 { return slices.Concat(s.outcomes...) }

// staysOf returns the stays that were seen to last for some time, longest first.
func staysOf(charts []*clinical.Chart, outcomes, counted []string) []*stay {
	var stays []*stay
	for _, chart := range charts {
		if len(chart.Moves()) == 0 {
			continue
		}
		_, outcome, _ := chart.Discharged()
		_, ended := chart.Ended()
		s := &stay{chart: chart, ended: ended, died: outcome == clinical.Died}
		s.seen = s.days(chart.Followed())
		s.length, s.escalations, s.setbacks = s.seen, s.allDays(chart.Escalations()), s.allDays(chart.Setbacks(counted...))
		for _, name := range outcomes {
			s.outcomes = append(s.outcomes, s.allDays(chart.Happened(name).Times()))
		}
		if s.seen > 0 {
			stays = append(stays, s)
		}
	}
	slices.SortFunc(stays, func(a, b *stay) int {
		return cmp.Or(cmp.Compare(b.seen, a.seen), cmp.Compare(a.chart.Patient, b.chart.Patient), cmp.Compare(a.chart.Stay, b.chart.Stay))
	})
	return stays
}

// maxOutcomes is how many outcomes a model forecasts: the commonest.
const maxOutcomes = 16

// outcomesOf returns the names of the outcomes to forecast, in order. Each that counts as deterioration must have happened.
func outcomesOf(charts []*clinical.Chart, counted []string) ([]string, error) {
	stays := map[string]int{}
	for _, chart := range charts {
		for name := range chart.Outcomes() {
			stays[name]++
		}
	}
	for _, name := range counted {
		if stays[name] == 0 {
			return nil, fmt.Errorf("no stay has the outcome %q, which is to count as deterioration", name)
		}
	}
	return slices.Sorted(slices.Values(commonest(stays, 1, maxOutcomes))), nil
}

// assignFolds keeps a patient's stays together, and spreads the rarer events evenly. It returns the number of folds.
func assignFolds(stays []*stay, folds int, seed uint64) int {
	patients, classes := make([]string, len(stays)), make([]float64, len(stays))
	for i, s := range stays {
		patients[i], classes[i] = s.chart.Patient, 4*flag(died(s))+2*flag(setBack(s))+flag(len(s.onsets()) > 0)
	}
	folding := learn.GroupFolds(patients, classes, folds, seed)
	for i, s := range stays {
		s.fold = folding.Of[i]
	}
	return folding.Count
}

func describe(stays []*stay) forecast.Data {
	data := forecast.Data{Stays: len(stays), From: stays[0].chart.Admitted()}
	patients := map[string]bool{}
	for _, s := range stays {
		patients[s.chart.Patient] = true
		data.Open += int(flag(!s.ended))
		data.Deaths += int(flag(s.died))
		data.ICUMoves += len(s.escalations)
		data.From = slices.MinFunc([]time.Time{data.From, s.chart.Admitted()}, time.Time.Compare)
		data.To = slices.MaxFunc([]time.Time{data.To, s.time(s.seen).Round(time.Second)}, time.Time.Compare)
	}
	data.Patients = len(patients)
	return data
}

// count returns how many stays pass a test.
func (j *job) count(test func(*stay) bool) (n int) {
	for _, s := range j.stays {
		n += int(flag(test(s)))
	}
	return n
}

// Fewer stays than leastStays, or fewer with an outcome than leastOutcomes, teach only a base rate.
const leastStays, leastOutcomes = 20, 5

// learnable reports whether enough stays had an outcome to tell who will.
func (j *job) learnable(outcome func(*stay) bool) bool {
	return len(j.stays) >= leastStays && j.count(outcome) >= leastOutcomes
}

func died(s *stay) bool         { return s.ended && s.died }
func survived(s *stay) bool     { return s.ended && !s.died }
func escalated(s *stay) bool    { return len(s.escalations) > 0 }
func setBack(s *stay) bool      { return len(s.setbacks) > 0 }
func deteriorated(s *stay) bool { return died(s) || setBack(s) }

// had returns a test of whether a stay had one of the job's outcomes.
func had(outcome int) func(*stay) bool {
	return func(s *stay) bool { return len(s.outcomes[outcome]) > 0 }
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}
