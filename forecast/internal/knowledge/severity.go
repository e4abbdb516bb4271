package knowledge

import (
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

var graveSigns = func() (signs []Sign) {
	for _, system := range Systems() {
		signs = append(signs, slices.DeleteFunc(system.Signs, func(s Sign) bool { return !s.Grave })...)
	}
	return signs
}()

// LeastSeverity returns the mildest severity, 1 to 4, that the place of care and
// the readings of the last 12 hours allow. The limits of 5 and 7 are NEWS2's own.
func LeastSeverity(chart *clinical.Chart, at time.Time) int {
	news2 := clinical.NEWS2(chart, at, clinical.NEWS2Window)
	worst := 0.0
	for i := range graveSigns {
		series := chart.Observed(graveSigns[i].Code)
		if grade, when, _, ok := graveSigns[i].Newest(series, series.Search(at)); ok && when >= at.Add(-clinical.NEWS2Window).UnixMicro() {
			worst = max(worst, grade)
		}
	}
	switch {
	case news2.Total >= 7 || worst >= Deep:
		return 4
	case news2.Total >= 5 || news2.Red || worst >= Severe || chart.PlaceAt(at).Level == clinical.ICU:
		return 3
	}
	return 1
}
