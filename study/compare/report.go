package compare

import (
	"fmt"
	"math"
	"time"

	"github.com/wardcast/wardcast/alerts/oversight"
	"github.com/wardcast/wardcast/forecast/gate"
	"github.com/wardcast/wardcast/internal/metrics"
)

// SideBySide is the result of a comparison.
type SideBySide struct {
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until"`
	// Stays are those that were read. Of many, that is a sample, and the figures are weighted to stand for all.
	Stays          int         `json:"stays"`
	PatientDays    float64     `json:"patient_days"`
	Deteriorations int         `json:"deteriorations"`
	Models         []Contender `json:"models"`
	NEWS2          PageFigures `json:"news2"`
	// With two models, these say by how much the second beats the first: in AUROC, and as a share of the log loss.
	Lead *metrics.Estimate `json:"auroc_lead,omitempty"`
	Gain *metrics.Estimate `json:"log_loss_saved,omitempty"`
}

// A Contender is one model's figures.
type Contender struct {
	Model          string          `json:"model"`
	Deteriorate24h oversight.Skill `json:"deteriorate_24h"`
	Death          oversight.Skill `json:"death"`
	Slope          *float64        `json:"calibration_slope"`
	PageFigures
	PageLimit float64 `json:"page_limit"`
	// Gate also holds the level of the risks, and the rate of pages, to their limits.
	Gate gate.Verdict `json:"gate"`
}

// PageFigures say what a rule's pages would have cost and caught, had each been answered at once.
type PageFigures struct {
	Pages int              `json:"pages"`
	Rate  metrics.Estimate `json:"pages_per_100_patient_days"`
	// Caught counts the deteriorations with a page in the 24 hours before.
	Caught      int              `json:"caught"`
	CaughtShare metrics.Estimate `json:"share_caught"`
}

// Result weighs the evidence so far.
func (c *Comparison) Result() *SideBySide {
	r := &SideBySide{Since: c.first, Until: c.now, Stays: len(c.stays), NEWS2: c.pageFigures(len(c.models))}
	for _, stay := range c.stays {
		r.PatientDays, r.Deteriorations = r.PatientDays+stay.weight*stay.days, r.Deteriorations+stay.events
	}
	for m := range c.models {
		r.Models = append(r.Models, c.contender(m))
	}
	if len(c.models) == 2 {
		lead, gain := c.evidence[1].worsening.Lead(&c.evidence[0].worsening)
		r.Lead, r.Gain = &lead, &gain
	}
	return r
}

func (c *Comparison) contender(m int) Contender {
	model, e := c.models[m], &c.evidence[m]
	one := Contender{
		Model: model.ID(), Deteriorate24h: e.worsening.Skill(model.Card, "p_deteriorate_24h"), Death: e.endings.Skill(model.Card, "p_death"),
		PageFigures: c.pageFigures(m), PageLimit: oversight.FloodFactor * model.Card.Thresholds.Budget,
		Gate: gate.Judge("a deterioration within 24 hours", e.cases, 1),
	}
	if _, slope := gate.Rank(e.cases).Calibration(); !math.IsNaN(slope) && !math.IsInf(slope, 0) {
		one.Slope = &slope
	}
	one.Gate.Require(model.ReadsMeasurements())
	if one.Gate.Passed {
		one.Gate.Reason = one.shortfall()
		one.Gate.Passed = one.Gate.Reason == ""
	}
	return one
}

// shortfall says why forecasts that rank patients well enough may still not page.
func (one Contender) shortfall() string {
	switch level := one.Deteriorate24h.SeenOverExpected; {
	case one.Deteriorate24h.BaseRate:
		return "it had too few deteriorations to learn from"
	case !(level.High >= oversight.LeastLevel && level.Low <= oversight.MostLevel):
		return fmt.Sprintf("its level of risk is wrong here: the events seen are %s times those that it expected", level.Text(2))
	case one.PageLimit > 0 && one.Rate.Value > one.PageLimit:
		return fmt.Sprintf("it would send %.1f pages in 100 patient-days, over the limit of %g", one.Rate.Value, one.PageLimit)
	}
	return ""
}

func (c *Comparison) pageFigures(pager int) (f PageFigures) {
	each := make([]int, len(c.stays))
	for i, stay := range c.stays {
		each[i], f.Pages, f.Caught = i, f.Pages+stay.pages[pager], f.Caught+stay.caught[pager]
	}
	const draws = 200
	figures := metrics.Bootstrap(each, draws, 1, func(drawn []float64) []float64 {
		var pages, days, caught, events float64
		for i, stay := range c.stays {
			weight := stay.weight
			if drawn != nil {
				weight *= drawn[i]
			}
			pages, days = pages+weight*float64(stay.pages[pager]), days+weight*stay.days
			caught, events = caught+weight*float64(stay.caught[pager]), events+weight*float64(stay.events)
		}
		return []float64{100 * pages / days, caught / events}
	})
	f.Rate, f.CaughtShare = figures[0], figures[1]
	return f
}

// Outranked returns why the second model should not replace the first, or "" if it should. Of a first
// that pages, it must be the better beyond chance. Of any other, it must only not be the worse.
func (r *SideBySide) Outranked(firstPages bool) string {
	switch {
	case r.Lead.High < 0:
		return "it ranks patients worse than the model in force"
	case firstPages && !(r.Gain.Low > 0):
		return "it is not better than the model in force beyond chance"
	}
	return ""
}
