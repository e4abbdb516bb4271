package occupancy

import (
	"math"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

func (h *History) age(stay *clinical.Chart) (years float64, known bool) {
	reading, _ := stay.Observed("age").Latest(h.now)
	return reading.Value.Float()
}

// meanAge returns that of the patients, or NaN.
func (h *History) meanAge() float64 {
	var sum, n float64
	for _, stay := range h.stays {
		if years, known := h.age(stay); known {
			sum, n = sum+years, n+1
		}
	}
	return sum / n
}

// newcomer returns the model's view of a patient of whom only the age, if not NaN, is known.
func (h *History) newcomer(level clinical.Level, years float64) *forecast.Tracker {
	record := clinical.NewRecord("new")
	record.Apply(clinical.Event{Time: h.now, Patient: "new", Stay: "new", Kind: clinical.Admit, Level: level})
	if !math.IsNaN(years) {
		record.Apply(clinical.Event{Time: h.now, Patient: "new", Stay: "new", Kind: clinical.Observation, Code: "age", Value: clinical.Number(years), Unit: "a"})
	}
	return h.model.Track(record.Chart("new"))
}

// admittedTo returns the share of admissions that go to each level.
func (h *History) admittedTo() (shares [2]float64) {
	for _, stay := range h.stays {
		shares[h.place(stay.Moves()[0].Place).level()] += 1 / float64(len(h.stays))
	}
	switch {
	case len(h.stays) > 0:
		return shares
	case h.model != nil && h.newcomer(clinical.WardLevel, math.NaN()).Forecast(h.now).ICU == nil:
		return [2]float64{0, 1} // the model knows of nothing but intensive care
	}
	return [2]float64{1, 0}
}

// prior returns the course that is expected before any stay is followed.
func (h *History) prior(years float64) course {
	prior := make(course, len(h.usual))
	for level, share := range h.admittedTo() {
		var outlook forecast.Outlook
		if h.model != nil {
			outlook = h.newcomer(levels()[level], years).Outlook(h.now)
		} else {
			outlook = h.outlook(level, func(days float64) float64 { return math.Exp(-days / h.meanStay()) })
		}
		for p, passage := range h.courseOf(&outlook) {
			prior[p].addScaled(share, &passage)
		}
	}
	return prior
}

func (h *History) meanStay() float64 {
	days := float64(priorStays * assumedStay)
	for _, d := range h.bedDays {
		days += d
	}
	return days / (h.ended + priorStays)
}

// outlook is that of a patient who stays with the given chances, and who changes level and dies as often as others do.
func (h *History) outlook(level int, staying func(days float64) float64) forecast.Outlook {
	o := forecast.Outlook{AsOf: h.now}
	pace, dying := h.change[0]+h.change[1]+negligible, h.died/max(h.ended, 1)
	for d := range o.Days {
		in := staying(float64(d))
		var at [2]float64
		at[1-level] = in * h.change[level] / pace * -math.Expm1(-pace*float64(d))
		at[level] = in - at[1-level]
		o.Days[d] = forecast.Chances{Ward: at[0], ICU: at[1], Discharged: (1 - in) * (1 - dying), Dead: (1 - in) * dying}
	}
	return o
}

// typical returns the outlook of a patient of whom only the level and the days in hospital are known.
func (h *History) typical(level int, age float64) forecast.Outlook {
	age = min(age, nodeAge(nodes-1)-MaxDays)
	reached := h.whole.in.at(age)
	return h.outlook(level, func(days float64) float64 {
		if reached < negligible {
			return math.Exp(-days / h.meanStay())
		}
		return h.whole.in.at(age+days) / reached
	})
}

// courseFor returns the course of admissions with a mix of ages. Each band
// learns from its own stays, and from the model or all stays while those are few.
func (h *History) courseFor(mix []float64) course {
	var bands [ageBands][]*clinical.Chart
	for _, stay := range h.stays {
		if years, known := h.age(stay); known {
			bands[ageBand(years)] = append(bands[ageBand(years)], stay)
		}
	}
	mixed := make(course, len(h.course))
	for band, share := range mix {
		prior := h.course
		if h.model != nil {
			prior = h.prior(float64(30 + 20*band))
		}
		for p, passage := range h.learnCourse(bands[band], prior) {
			mixed[p].addScaled(share, &passage)
		}
	}
	return mixed
}
