package train

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/internal/course"
)

// setThresholds sets the alert thresholds from out-of-fold risks.
func (j *job) setThresholds() error {
	rows := j.where(func(s sample) bool { return !s.thinned })
	risks := make([]float64, len(rows))
	j.plot(rows, func(n int, _ sample, c *course.Course) { risks[n] = c.Deterioration(1) })
	if slices.Sort(risks); len(risks) == 0 {
		return nil
	}
	above := func(pages float64) float64 {
		return rounded(stat.Quantile(max(1-pages/100, 0), stat.Empirical, risks, nil))
	}
	j.card.Thresholds = forecast.Thresholds{Warning: above(j.Budget), Urgent: above(j.Budget / 3), Budget: j.Budget}
	return nil
}
