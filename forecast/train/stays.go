package train

import (
	"cmp"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

// stay is a chart with its outcome. Times are days since admission.
type stay struct {
	chart       *clinical.Chart
	ended       bool
	seen        float64   // the discharge or, for an open stay, its last event
	escalations []float64 // moves from ward to intensive care
	// For an open stay these two are borrowed; see completeOpenStays.
	length float64
	died   bool
}

func (s *stay) days(t time.Time) float64 { return t.Sub(s.chart.Admitted()).Hours() / 24 }

func (s *stay) time(days float64) time.Time {
	return s.chart.Admitted().Add(time.Duration(days * float64(clinical.Day))).Round(time.Microsecond)
}

// deteriorates reports a death or an escalation after one time, up to and including another.
func (s *stay) deteriorates(after, until float64) bool {
	within := func(t float64) bool { return after < t && t <= until }
	return s.died && within(s.length) || slices.ContainsFunc(s.escalations, within)
}

// staysOf returns the stays that were seen to last for some time, longest first.
func staysOf(charts []*clinical.Chart) []*stay {
	var stays []*stay
	for _, chart := range charts {
		if len(chart.Moves()) == 0 {
			continue
		}
		end, outcome, ended := chart.Discharged()
		if !ended {
			end = chart.Last()
		}
		s := &stay{chart: chart, ended: ended, died: outcome == clinical.Died}
		s.seen, s.length = s.days(end), s.days(end)
		for _, at := range chart.Escalations() {
			s.escalations = append(s.escalations, s.days(at))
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
func deteriorated(s *stay) bool { return died(s) || escalated(s) }

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}
