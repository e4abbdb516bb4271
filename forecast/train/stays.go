package train

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/internal/inputs"
	"github.com/wardcast/wardcast/internal/parallel"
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
		moves := chart.Moves()
		if len(moves) == 0 {
			continue
		}
		end, outcome, ended := chart.Discharged()
		if !ended {
			end = chart.Last()
		}
		s := &stay{chart: chart, ended: ended, died: outcome == clinical.Died}
		s.seen, s.length = s.days(end), s.days(end)
		for i, move := range moves[1:] {
			if move.Level == clinical.ICU && moves[i].Level != clinical.ICU {
				s.escalations = append(s.escalations, s.days(move.Time))
			}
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

// completeOpenStays lends each open stay the ending of a stay that outlasted
// it and, at that time, was about as ill (Hsu et al. 2006). Drawn at random,
// such endings reproduce the Kaplan-Meier curve, so censoring biases no label.
// The hazards use only the time that was really seen.
func (j *job) completeOpenStays() {
	const candidates = 12
	pools := make([][]*stay, len(j.stays))
	for i, s := range j.stays {
		for k := 0; !s.ended && i > 0 && k < candidates; k++ {
			pools[i] = append(pools[i], j.stays[j.rng.IntN(i)])
		}
	}
	donors := parallel.Map(len(j.stays), func(i int) *stay { return j.likest(j.stays[i], pools[i]) })
	for i, s := range j.stays {
		if donors[i] != nil {
			s.length, s.died = donors[i].length, donors[i].died
		} else if !s.ended { // nobody outlasted it
			s.length = 1.5*s.seen + 1
		}
	}
}

// likest returns the stay in the pool that was most like s when s was last seen.
func (j *job) likest(s *stay, pool []*stay) (best *stay) {
	if len(pool) == 0 {
		return nil
	}
	row := make([]float64, j.layout.Width())
	illness := func(of *stay) float64 {
		j.layout.Read(of.chart).Fill(row, of.time(s.seen))
		return row[inputs.Burden] + 4*row[inputs.InICU]
	}
	own, nearest := illness(s), math.Inf(1)
	for _, other := range pool {
		if distance := math.Abs(illness(other) - own); distance < nearest {
			best, nearest = other, distance
		}
	}
	return best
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
