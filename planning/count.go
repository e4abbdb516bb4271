package planning

import (
	"math"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"
)

const (
	// exactVariance is the variance up to which a count is convolved. Beyond it a
	// shifted gamma with the same three moments is within a bed of every quantile
	// that we give, and its cost does not grow with the count.
	exactVariance = 400
	negligible    = 1e-10
)

// count is a sum of independent parts: people who each count with their own
// chance, and a negative binomial crowd.
type count struct {
	chances []float64
	crowd   float64 // the crowd's mean
	excess  float64 // its variance less its mean
}

// addCrowd adds a count whose variance is mean + dispersion × mean².
func (c *count) addCrowd(mean, dispersion float64) {
	if mean > negligible {
		c.crowd, c.excess = c.crowd+mean, c.excess+dispersion*mean*mean
	}
}

func (c *count) moments() (mean, variance, third float64) {
	mean, variance = c.crowd, c.crowd+c.excess
	if c.crowd > 0 {
		third = variance * (2*variance/mean - 1)
	}
	for _, p := range c.chances {
		mean, variance, third = mean+p, variance+p*(1-p), third+p*(1-p)*(1-2*p)
	}
	return mean, variance, third
}

// law is a count's distribution.
type law struct {
	mean      float64
	low, high int // all but a negligible chance lies within these
	atMost    func(k int) float64
}

func (c *count) law() law {
	mean, variance, third := c.moments()
	if variance > exactVariance {
		return shiftedGamma(mean, variance, third)
	}
	d := negativeBinomial(c.crowd, c.excess)
	for _, p := range c.chances {
		d.add(p)
	}
	cumulative := floats.CumSum(d.Chances, d.Chances)
	floats.Scale(1/cumulative[len(cumulative)-1], cumulative)
	high := d.First + len(cumulative) - 1
	return law{mean, d.First, high, func(k int) float64 {
		switch {
		case k < d.First:
			return 0
		case k >= high:
			return 1
		}
		return cumulative[k-d.First]
	}}
}

func shiftedGamma(mean, variance, third float64) law {
	sd := math.Sqrt(variance)
	skew := max(third/(variance*sd), 0.02)
	shape, scale, shift := 4/(skew*skew), sd*skew/2, mean-2*sd/skew
	return law{mean, int(max(mean-6*sd, 0)), int(mean + (6+6*skew)*sd), func(k int) float64 {
		if k < 0 {
			return 0
		}
		return mathext.GammaIncReg(shape, max(float64(k)+0.5-shift, 0)/scale)
	}}
}

// negativeBinomial is Poisson's distribution if excess is 0. Its mean must not be so large that e^-mean underflows.
func negativeBinomial(mean, excess float64) Distribution {
	if mean == 0 {
		return Distribution{Chances: []float64{1}}
	}
	odds := max(excess/mean, negligible)
	p := math.Exp(-mean / odds * math.Log1p(odds))
	var d Distribution
	for k := 0.0; k <= mean || p > negligible; k++ {
		d.Chances = append(d.Chances, p)
		p *= (mean + k*odds) / ((k + 1) * (1 + odds))
	}
	return d
}

// add adds one with chance p, and drops the negligible ends.
func (d *Distribution) add(p float64) {
	if p < negligible {
		return
	}
	var below float64
	for i, chance := range d.Chances {
		d.Chances[i], below = chance*(1-p)+below*p, chance
	}
	if below*p > negligible {
		d.Chances = append(d.Chances, below*p)
	}
	for d.Chances[0] < negligible {
		d.First, d.Chances = d.First+1, d.Chances[1:]
	}
}

func (l law) quantile(q float64) int {
	return l.low + sort.Search(l.high-l.low, func(i int) bool { return l.atMost(l.low+i) >= q })
}

func (l law) band() Band {
	return Band{round(l.mean), l.quantile(0.1), l.quantile(0.5), l.quantile(0.9)}
}

// distribution leaves out a ten-thousandth at each end.
func (l law) distribution() *Distribution {
	d := &Distribution{First: l.quantile(1e-4)}
	below := l.atMost(d.First - 1)
	for k, last := d.First, l.quantile(1-1e-4); k <= last; k++ {
		upTo := l.atMost(k)
		d.Chances, below = append(d.Chances, upTo-below), upTo
	}
	return d
}

// round keeps six decimals, which hides the noise of floating point. It never returns -0.
func round(x float64) float64 { return float64(int64(math.Round(x*1e6))) / 1e6 }
