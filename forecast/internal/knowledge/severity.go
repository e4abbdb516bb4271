package knowledge

import (
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

var allSigns, graveSigns = func() (all, grave []Sign) {
	for _, system := range Systems() {
		all = append(all, system.Signs...)
	}
	return all, slices.DeleteFunc(slices.Clone(all), func(s Sign) bool { return !s.Grave })
}()

// Severity holds a forecast's grade, 1 to 4, to what the place of care and the readings allow.
// The limits of 5 and 7 are NEWS2's own.
func Severity(forecast int, chart *clinical.Chart, at time.Time) int {
	const wellParts = 5 // of NEWS2's seven, that must have been measured to call a patient well
	news2, grave := clinical.NEWS2(chart, at, clinical.NEWS2Window), worst(graveSigns, chart, at.Add(-clinical.NEWS2Window), at)
	switch {
	case news2.Total >= 7 || grave >= Deep:
		return 4
	case news2.Total >= 5 || news2.Red || grave >= Severe || chart.PlaceAt(at).Level == clinical.ICU:
		return max(forecast, 3)
	case forecast > 2 && news2.Total == 0 && len(news2.Parts) >= wellParts && worst(allSigns, chart, time.Time{}, at) < Abnormal:
		return 2
	}
	return forecast
}

// worst returns the highest grade among the signs' newest readings up to at, leaving out any from before since.
func worst(signs []Sign, chart *clinical.Chart, since, at time.Time) (highest float64) {
	for i := range signs {
		series := chart.Observed(signs[i].Code)
		if grade, when, _, ok := signs[i].Newest(series, series.Search(at)); ok && when >= since.UnixMicro() {
			highest = max(highest, grade)
		}
	}
	return highest
}
