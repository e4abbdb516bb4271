package inputs

import (
	"math"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast/internal/knowledge"
)

// Grading is one thing that a row says of a sign. It is NaN if the sign has no reading.
//
// Each reading is graded before any mean is taken, so no grading falls when the
// newest reading gets worse. Only Jump and Rise can fall when an earlier one does.
type Grading int

// The gradings. A sign of a variable that is not among the layout's has only the first two.
const (
	Newest    Grading = iota
	Freshness         // 1 for a day after the newest reading, and then halved each day
	RecentGrade
	DayGrade
	DayWorst
	StayGrade
	StayWorst
	Jump // of Newest over the day's earlier readings
	Rise // of RecentGrade over StayGrade
	Held // RecentGrade, drawn towards the typical grade as the network forgets it
	Gradings
)

// Sign is a sign as the layout reads it.
type Sign struct {
	*knowledge.Sign
	Variable int // its position, or -1 if the layout lacks it
	system   int
	series   int // its position among a workspace's series
	column   int
}

// Column is the column of one grading.
func (s *Sign) Column(g Grading) int { return s.column + int(g) }

// gradeTally accumulates grades.
type gradeTally struct{ count, sum, worst float32 }

func (t *gradeTally) merge(other gradeTally) {
	*t = gradeTally{t.count + other.count, t.sum + other.sum, max(t.worst, other.worst)}
}

func (t gradeTally) mean() float64 { return float64(t.sum) / float64(t.count) }

// tally grades the readings from one position up to another. If sampled, surplus readings count only towards the worst.
func (s *Sign) tally(series *clinical.Series, from, to int, sampled bool) (t gradeTally) {
	for i := from; i < to; i++ {
		var grade float64
		x, ok := series.Exact(i)
		if ok && len(s.Words) == 0 {
			grade = s.GradeOf(x)
		} else {
			_, value := series.Point(i)
			grade, ok = s.Grade(value)
		}
		if ok {
			if !sampled || !series.Surplus(i) {
				t.count, t.sum = t.count+1, t.sum+float32(grade)
			}
			if float32(grade) > t.worst {
				t.worst = float32(grade)
			}
		}
	}
	return t
}

// tallyOpen is tally for the open step, whose readings start at a position. It skips them if all are normal.
func (s *Sign) tallyOpen(open *opened, from int) gradeTally {
	if s.findsNormal(open.tally) {
		return gradeTally{count: open.tally.count}
	}
	return s.tally(open.series, from, open.end, open.sampled)
}

// findsNormal reports whether a tally shows that none of its readings has a grade.
func (s *Sign) findsNormal(t tally) bool {
	return len(s.Words) == 0 && s.GradeOf(float64(t.min)) == 0 && s.GradeOf(float64(t.max)) == 0
}

// gradeSigns writes every sign's gradings.
func (r *Reader) gradeSigns(row []float64, w *workspace, now int64) {
	l := r.layout
	for k := range l.signs {
		s, open := &l.signs[k], &w.variables[l.signs[k].series]
		of := row[s.column:]
		grade, at, before, ok := s.Newest(open.series, open.end)
		if !ok {
			for g := range s.gradings() {
				of[g] = math.NaN()
			}
			continue
		}
		age := float64(now-at) / oneDay
		of[Newest], of[Freshness] = grade, 1
		if age > 1 {
			of[Freshness] = math.Exp2(1 - age)
		}
		if s.Variable < 0 {
			continue
		}
		stay := s.tallyOpen(open, int(r.total(s.Variable).read))
		if len(r.now.grades) > 0 {
			stay.merge(r.now.grades[k])
		}
		clear(of[RecentGrade:Gradings])
		if stay.worst > 0 {
			s.gradeWindows(of, open, before, at, stay)
		}
		of[Held] = s.Typical + (of[RecentGrade]-s.Typical)*row[l.HourlyColumn(s.Variable, Remembered)]
	}
}

func (s *Sign) gradings() Grading {
	if s.Variable < 0 {
		return RecentGrade
	}
	return Gradings
}

// gradeWindows writes the gradings that need more than the newest readings, which start at the position before.
func (s *Sign) gradeWindows(of []float64, open *opened, before int, newest int64, stay gradeTally) {
	const noticeable = 0.05 // a smaller rise could be rounding
	of[StayGrade], of[StayWorst] = stay.mean(), float64(stay.worst)
	if of[Newest] == 0 && open.day.count > 0 && s.findsNormal(open.day) {
		return
	}
	split := open.series.SearchAmong(before, newest-recent)
	lately, day := s.tally(open.series, split, before, false), s.tally(open.series, open.series.SearchAmong(split, newest-oneDay), split, false)
	day.merge(lately)
	if day.count > 0 {
		of[Jump] = max(of[Newest]-day.mean()-noticeable, 0)
	}
	last := s.tally(open.series, before, open.end, false)
	lately.merge(last)
	day.merge(last)
	of[RecentGrade], of[DayGrade], of[DayWorst] = lately.mean(), day.mean(), float64(day.worst)
	of[Rise] = max(of[RecentGrade]-of[StayGrade]-noticeable, 0)
}

const (
	// unmeasuredPoints is what a system adds to the burden while none of its signs has been measured.
	unmeasuredPoints = 0.2
	// mostPrior bounds the log odds that the signs' priors add together.
	mostPrior = 5
)

// scoreSystems fills in the systems, the burdens, the prior and the floor, from the gradings in the row.
func (l *Layout) scoreSystems(row []float64) {
	var burden, mean, change, prior, floor float64
	signs := l.signs
	for i := range l.Systems {
		var points, meanPoints, rise, ownPrior, fresh float64
		measured := false
		for ; len(signs) > 0 && signs[0].system == i; signs = signs[1:] {
			s, of := &signs[0], row[signs[0].column:]
			if math.IsNaN(of[Newest]) {
				continue
			}
			fresh, ownPrior = max(fresh, of[Freshness]), max(ownPrior, of[Freshness]*s.Prior.At(of[Newest]))
			if s.Grave {
				floor = max(floor, of[Freshness]*knowledge.Floor.At(of[Newest]))
			}
			if s.Variable >= 0 && !l.Variables[s.Variable].Added {
				measured, points = true, max(points, s.Weight*knowledge.Shares.At(of[RecentGrade]))
				meanPoints, rise = max(meanPoints, s.Weight*knowledge.Shares.At(of[StayGrade])), max(rise, s.Weight*of[Rise]/knowledge.Deep)
			}
		}
		row[l.SystemColumn(i)] = points
		if !measured {
			row[l.SystemColumn(i)], points, meanPoints = math.NaN(), unmeasuredPoints, unmeasuredPoints
		}
		burden, mean, change, prior = burden+points, mean+meanPoints, change+rise, prior+ownPrior-fresh*l.Systems[i].Credit
	}
	row[Burden], row[MeanBurden], row[BurdenChange] = burden, mean, change
	row[l.WholeColumn(Prior)], row[l.WholeColumn(Floor)] = min(prior, mostPrior), floor
}

// Offsets are what knowledge adds to the learnt forecasts, on a log scale.
type Offsets struct {
	Odds float64 // to the odds of death, and of deterioration
	Pace float64 // to the rates of death and escalation
	// Delay is taken from the rate of discharge. Of the floor it has only twice what lies past
	// the grade Deep, since the stays themselves show how long the deeply sedated stay.
	Delay float64
}

// Offsets returns a row's offsets. They are zero in a model of format 1.
func (l *Layout) Offsets(row []float64) Offsets {
	if !l.hourly() {
		return Offsets{}
	}
	prior, floor := row[l.WholeColumn(Prior)], row[l.WholeColumn(Floor)]
	raised := max(prior, 0) / 2
	return Offsets{Odds: prior + floor, Pace: raised + floor, Delay: raised + 2*max(floor-knowledge.Floor[knowledge.Deep], 0)}
}

// regrade rewrites a variable's signs. If any had a grade above 0 in the last
// day they become normal, and otherwise typical of the training stays.
func (l *Layout) regrade(row []float64, code string) {
	abnormal := false
	for _, s := range l.signs {
		if s.Code == code {
			abnormal = abnormal || row[s.Column(Newest)] > 0 || s.Variable >= 0 && row[s.Column(DayWorst)] > 0
		}
	}
	for _, s := range l.signs {
		of := row[s.column:]
		if s.Code != code || math.IsNaN(of[Newest]) {
			continue
		}
		grade := s.Typical * flag(!abnormal)
		of[Newest] = grade
		if s.Variable >= 0 {
			of[Held] += (grade - of[RecentGrade]) * row[l.HourlyColumn(s.Variable, Remembered)]
			of[RecentGrade], of[DayGrade], of[DayWorst], of[StayGrade], of[StayWorst], of[Jump], of[Rise] = grade, grade, grade, grade, grade, 0, 0
		}
	}
}
