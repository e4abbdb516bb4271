package planning

import (
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
)

// backlog is how many past days of daily counts are used to estimate the beds in use when there is no census.
const backlog = 56

// With daily admissions and no census, the mean stay is anything from about 3 to 15 days.
const (
	guessedStay = 8
	guessDoubt  = 0.4 // its relative variance
)

// A turnover explains the beds in use by the admissions before them: each takes so
// many beds, and gives them up at a steady rate.
type turnover struct {
	stay float64 // the mean, in days
	// share is not 1 if the two counts are of different patients, as when some enter the beds from other wards.
	share float64
}

func (v turnover) kept(days float64) float64 { return math.Exp(-days / v.stay) }

func (v turnover) profile() stayProfile {
	profile := make(stayProfile, 2)
	for i := range nodes {
		profile[0].in[i] = v.share * v.kept(nodeAge(i))
		profile[0].discharged[i] = v.share - profile[0].in[i]
	}
	return profile
}

// headcount is a census of patients of whom nothing else is known, at the start of the plan's first cell.
type headcount struct {
	beds int
	turnover
}

// countBeds sets up a plan that has daily counts and no stays.
func (p *plan) countBeds() error {
	beds, taken, err := p.dailyBeds()
	if err != nil {
		return err
	}
	if len(beds) == 0 {
		p.today, p.stayDoubt = backlog*cellsPerDay, guessDoubt
		if p.History.model == nil {
			p.profile = turnover{guessedStay, 1}.profile()
		}
		return nil
	}
	leaving := p.History.leaving
	l := &ledger{arrivals: p.arrivals, leaving: &leaving, beds: beds}
	leaving.learnWeek(l.discharges(l.learnTurnover()))
	turnovers := l.learnTurnover()
	p.headcount = &headcount{int(beds[len(beds)-1]), turnovers[len(beds)-1]}
	p.today = int(p.Now.Sub(taken).Round(cellWidth) / cellWidth)
	p.profile, p.leavingRhythm, p.correction, p.stayDoubt = p.headcount.profile(), &leaving, l.correct(), l.courses[len(beds)-1].doubt
	return nil
}

// countsDoubt is the relative variance of a stay that is learned from one day's beds.
const countsDoubt = 0.02

// dailyBeds returns the beds at the end of each of the arrivals' days, up to the last
// that is known, and when that was. It returns none if no recent day's are known.
func (p *plan) dailyBeds() (beds []float64, taken time.Time, err error) {
	a := p.arrivals
	days, err := a.tally(p.DailyBeds, a.first, len(a.days), maxBeds)
	if err != nil {
		return nil, taken, err
	}
	known := 0
	for t, d := range days {
		beds = append(beds, math.NaN())
		if d.watched > 0 {
			beds[t], known = d.count, t+1
		}
	}
	switch {
	case p.Census != nil:
		beds[len(beds)-1] = float64(*p.Census)
		return beds, p.Now, nil
	case known == 0 || len(beds)-known > dailyLag:
		return nil, taken, nil
	}
	year, month, date := dayStart(a.first + known).Date()
	return beds[:known], time.Date(year, month, date, 0, 0, 0, 0, a.zone), nil
}

// learnTurnover sets each day's course, and returns its turnover. Of many that are
// tried, it is the one that had best explained the beds by then.
func (l *ledger) learnTurnover() []turnover {
	n := len(l.beds)
	admitted, pace := make([]float64, n), make([]float64, n)
	for t := range n {
		admitted[t], pace[t] = l.arrivals.countOn(t), l.leaving.factor(l.arrivals.days[t].date)
	}
	best, least := make([]turnover, n), slices.Repeat([]float64{math.Inf(1)}, n)
	for stay := 1.0; stay < 60; stay *= 1.2 {
		for _, memory := range [...]float64{0, 0.95} {
			l.explain(stay, memory, admitted, pace, func(t int, v turnover, misfit float64) {
				if misfit < least[t] {
					best[t], least[t] = v, misfit
				}
			})
		}
	}
	l.courses = make([]course, n)
	var known float64
	for t, v := range best {
		if !math.IsNaN(l.beds[t]) {
			known++
		}
		l.courses[t] = course{
			present: func(days float64) float64 { return l.beds[t] * v.kept(days) },
			stayed:  func(days float64) float64 { return v.share * v.kept(days+0.5) },
			doubt:   countsDoubt / max(known, 1),
		}
	}
	return best
}

// explain follows the days under one length of stay, and visits each whose beds are known. The share is the ratio
// of the beds to those that the admissions imply, with older days discounted by memory. The misfit grows with the
// errors of working out each day's beds from those a week before and the admissions since, and with a share far from 1.
func (l *ledger) explain(stay, memory float64, admitted, pace []float64, visit func(t int, v turnover, misfit float64)) {
	n := len(admitted)
	implied, clock, shares := make([]float64, n), make([]float64, n), make([]float64, n)
	week := admitted[:min(n, 7)]
	inBed, elapsed := stay*floats.Sum(week)/float64(len(week)), 0.0
	var seen, expected, missed, judged float64
	for t, beds := range l.beds {
		half := math.Exp(-pace[t] / stay / 2)
		inBed, elapsed = (inBed*half+admitted[t])*half, elapsed+pace[t]
		if t == 0 && !math.IsNaN(beds) {
			inBed = beds
		}
		implied[t], clock[t] = inBed, elapsed
		if math.IsNaN(beds) {
			continue
		}
		seen, expected = memory*seen+beds, memory*expected+inBed
		shares[t] = (seen + 1) / (expected + 1)
		if from := t - 7; from >= 0 && !math.IsNaN(l.beds[from]) {
			kept := math.Exp((clock[from] - elapsed) / stay)
			worked := l.beds[from]*kept + shares[from]*max(inBed-implied[from]*kept, 0)
			missed, judged = turnoverMemory*missed+math.Abs(math.Sqrt(worked)-math.Sqrt(beds)), turnoverMemory*judged+1
		}
		unlike := math.Log(shares[t]) / shareSpread
		visit(t, turnover{stay, shares[t]}, judged/7*math.Log(missed+0.01*judged+negligible)+unlike*unlike/2)
	}
}

const (
	turnoverMemory = 0.99 // discounts an error each day
	shareSpread    = 0.3  // is the standard deviation of the share's logarithm, beforehand
)

// discharges returns those that the beds and the admissions imply on each day.
func (l *ledger) discharges(turnovers []turnover) []day {
	days := slices.Clone(l.arrivals.days[:len(l.beds)])
	for t := range days {
		if t == 0 || days[t].watched == 0 || math.IsNaN(l.beds[t-1]+l.beds[t]) {
			days[t].count, days[t].watched = 0, 0
		} else {
			days[t].count = max(l.beds[t-1]+turnovers[t].share*days[t].count-l.beds[t], 0)
		}
	}
	return days
}

func (p *plan) countsNotes() (notes []string) {
	c := p.headcount
	switch {
	case c == nil && p.History.model == nil:
		return []string{fmt.Sprintf("There is no census, so the beds are estimated from the admissions and a guess that stays last %d days, give or take %.0f. "+
			"The intervals carry that doubt: give the beds in use to narrow them.", guessedStay, guessedStay*math.Sqrt(guessDoubt))}
	case c == nil:
		return []string{"There is no census, so the beds are estimated from the admissions and the model's stays, which may not be this hospital's. " +
			"The intervals carry that doubt: give the beds in use to narrow them."}
	}
	notes = append(notes, fmt.Sprintf("By the beds in use, each admission takes %.1f bed days.", c.stay*c.share))
	if p.today >= cellsPerDay {
		notes = append(notes, fmt.Sprintf("The last count of beds is from %s, so today's are estimated.", p.timeOf(0).Format(clockLayout)))
	}
	if p.History.model != nil || len(p.Ages) > 0 {
		notes = append(notes, "The length of stay is learned from the beds, so a model and a mix of ages have no effect on them.")
	}
	return notes
}
