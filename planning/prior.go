package planning

import (
	"math"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

func (h *History) age(stay *clinical.Chart) (years float64, known bool) {
	reading, _ := stay.Observed("age").Latest(h.now)
	return reading.Value.Float()
}

func (h *History) findMeanAge() float64 {
	var sum, n float64
	for _, stay := range h.stays {
		if years, known := h.age(stay); known {
			sum, n = sum+years, n+1
		}
	}
	return sum / n
}

// newcomer returns the model's outlook for a patient of whom only the age, if not NaN, is known.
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

// prior returns the stay profile that is expected before any stay is followed.
func (h *History) prior(years float64) stayProfile {
	prior := make(stayProfile, len(h.usual))
	for level, share := range h.admittedTo() {
		outlook := h.typical(level, 0)
		if h.model != nil {
			*outlook = h.newcomer(levels()[level], years).Outlook(h.now)
		}
		for p, part := range h.profileOf(outlook) {
			prior[p].addScaled(share, &part)
		}
	}
	return prior
}

// profileFor returns the stay profile of admissions with a mix of ages. Each band
// learns from its own stays, and from the model or all stays while those are few.
func (h *History) profileFor(mix []float64) stayProfile {
	var bands [ageBands][]*clinical.Chart
	for _, stay := range h.stays {
		if years, known := h.age(stay); known {
			bands[ageBand(years)] = append(bands[ageBand(years)], stay)
		}
	}
	mixed := make(stayProfile, len(h.profile))
	for band, share := range mix {
		prior := h.profile
		if h.model != nil {
			prior = h.prior(float64(30 + 20*band))
		}
		for p, part := range h.learnProfile(bands[band], prior) {
			mixed[p].addScaled(share, &part)
		}
	}
	return mixed
}
