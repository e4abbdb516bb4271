package planning

import (
	"math"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

// assumedStay is the mean length of stay in days, until stays or a model say otherwise.
const assumedStay = 6

// The ways of leaving a level of care.
const (
	discharge = iota
	death
	otherLevel
	ways
)

// hazards stands in for a model: the daily rate of each way of leaving, by level and by the node that a stay's age has reached.
type hazards [2][nodes][ways]float64

// priorDays is the bed days at each age that a level's overall rates are worth.
const priorDays = 10

func (h *History) learnHazards() {
	var exposure [2]curve
	for _, stay := range h.stays {
		age := h.since(stay.Admitted())
		leave := func(level, way int, t time.Time) {
			if node, _ := locate(age(t)); !t.Before(h.start) {
				h.hazards[level][node][way]++
			}
		}
		var level int
		h.spells(stay, func(i int, move clinical.Move, until time.Time) {
			next := h.place(move.Place).level()
			if i > 0 && next != level {
				leave(level, otherLevel, move.Time)
			}
			level = next
			exposure[level].addSpan(max(age(move.Time), age(h.start)), age(until))
		})
		if end, outcome, ended := stay.Discharged(); ended && !end.After(h.now) {
			h.ended++
			if outcome == clinical.Died {
				leave(level, death, end)
			} else {
				leave(level, discharge, end)
			}
		}
	}
	for level := range h.hazards {
		overall, days := [ways]float64{discharge: priorStays}, float64(priorStays*assumedStay)
		for node, counts := range h.hazards[level] {
			days += exposure[level][node]
			for way, n := range counts {
				overall[way] += n
			}
		}
		for node, counts := range h.hazards[level] {
			for way, n := range counts {
				h.hazards[level][node][way] = (n + priorDays*overall[way]/days) / (exposure[level][node] + priorDays)
			}
		}
	}
}

// addSpan adds to each node the days between two ages that lie from it to the next.
func (c *curve) addSpan(from, to float64) {
	for node, _ := locate(from); from < to; node++ {
		next := to
		if node < nodes-2 {
			next = min(to, nodeAge(node+1))
		}
		c[node], from = c[node]+next-from, next
	}
}

// typical returns the outlook of a patient of whom only the level and the days in hospital are known.
func (h *History) typical(level int, age float64) *forecast.Outlook {
	o := &forecast.Outlook{AsOf: h.now}
	var in [2]float64
	var gone [ways]float64
	in[level] = 1
	for d := range o.Days {
		o.Days[d] = forecast.Chances{Ward: in[0], ICU: in[1], Discharged: gone[discharge], Dead: gone[death]}
		var day curve
		day.addSpan(max(age, 0)+float64(d), max(age, 0)+float64(d+1))
		for node, _ := locate(age + float64(d)); node < nodes && day[node] > 0; node++ {
			for level, there := range in {
				rates := &h.hazards[level][node]
				total := rates[discharge] + rates[death] + rates[otherLevel]
				leaving := there * -math.Expm1(-total*day[node])
				gone[discharge] += leaving * rates[discharge] / total
				gone[death] += leaving * rates[death] / total
				in[level], in[1-level] = in[level]-leaving, in[1-level]+leaving*rates[otherLevel]/total
			}
		}
	}
	return o
}
