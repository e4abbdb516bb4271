package clinical

import "time"

// Supposing is [Chart.With], but each observation replaces the readings of its variable at the very same time.
func (c *Chart) Supposing(events ...Event) *Chart {
	copied := c.With()
	for _, e := range events {
		series := c.Observed(e.Code)
		for i := series.Search(e.Time.Add(-time.Microsecond)); e.Kind == Observation && i < series.Search(e.Time); i++ {
			e.Value = series.At(i).Value
			copied.strike(&e)
		}
	}
	return copied.With(events...)
}
