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
	chances     []float64
	alike       int // more people, who all have one chance
	alikeChance float64
	// doubt stretches the whole, to add about this share of the squared mean to the variance. It may be negative.
	doubt  float64
	crowd  float64 // the crowd's mean
	excess float64 // its variance less its mean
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
	n, p := float64(c.alike), c.alikeChance
	return mean + n*p, variance + n*p*(1-p), third + n*p*(1-p)*(1-2*p)
}

// law is a count's distribution.
type law struct {
	mean      float64
	low, high int // all but a negligible chance lies within these
	atMost    func(k int) float64
	inverse   func(q float64) int // of atMost; nil if quantiles must be searched for
}

func (c *count) law() law {
	mean, variance, third := c.moments()
	var l law
	if variance > exactVariance {
		l = shiftedGamma(mean, variance, third)
	} else {
		l = c.convolve(mean)
	}
	if c.doubt == 0 || variance < 1 { // so small a count cannot be stretched without giving a chance to what cannot be
		return l
	}
	return l.stretched(math.Sqrt(max(1+c.doubt*mean*mean/variance, leastVariance)))
}

// leastVariance is the share of a count's variance that a negative doubt must leave.
const leastVariance = 0.5

// stretched moves every quantile away from the median by a factor, on the scale of [scaled]. It leaves the mean as it is.
func (l law) stretched(by float64) law {
	centre := scaled(l.crossing(0.5))
	move := func(x, by float64) float64 { return unscaled(centre + by*(scaled(x)-centre)) }
	low, high := max(int(move(float64(l.low-1), by)), 0), int(min(move(float64(l.high+1), by), widest*float64(l.high+1)))+1
	atMost := func(k int) float64 {
		if k < 0 {
			return 0
		}
		whole, part := math.Modf(move(float64(k)+0.5, 1/by) + 0.5)
		return (1-part)*l.atMost(int(whole)-1) + part*l.atMost(int(whole))
	}
	inverse := func(q float64) int {
		return int(min(max(math.Ceil(move(l.crossing(q), by)-0.5), float64(low)), float64(high)))
	}
	return law{l.mean, low, high, atMost, inverse}
}

// crossing is the quantile if each count's chance is spread evenly from a half below it to a half above.
func (l law) crossing(q float64) float64 {
	k := l.quantile(q)
	below := l.atMost(k - 1)
	return float64(k) - 0.5 + (q-below)/(l.atMost(k)-below)
}

// widest is the most by which stretching multiplies a count's upper end.
const widest = 4

// convolve adds the people one by one. It adds the crowd, whose tail is long, only at the counts that are asked about.
func (c *count) convolve(mean float64) law {
	people := Distribution{Chances: append(make([]float64, 0, len(c.chances)+1), 1)}
	if c.alikeChance == 1 {
		people.First = c.alike
	} else {
		for range c.alike {
			people.add(c.alikeChance)
		}
	}
	for _, p := range c.chances {
		people.add(p)
	}
	crowd := negativeBinomial(c.crowd, c.excess)
	floats.CumSum(crowd, crowd)
	floats.Scale(1/crowd[len(crowd)-1]/floats.Sum(people.Chances), crowd)
	high := people.First + len(people.Chances) - 1 + len(crowd) - 1
	return law{mean: mean, low: people.First, high: high, atMost: func(k int) (chance float64) {
		if k >= high {
			return 1
		}
		room := k - people.First
		for n, p := range people.Chances[:min(max(room+1, 0), len(people.Chances))] {
			chance += p * crowd[min(room-n, len(crowd)-1)]
		}
		return chance
	}}
}

func shiftedGamma(mean, variance, third float64) law {
	sd := math.Sqrt(variance)
	skew := max(third/(variance*sd), 0.02)
	shape, scale, shift := 4/(skew*skew), sd*skew/2, mean-2*sd/skew
	return law{mean: mean, low: int(max(mean-6*sd, 0)), high: int(mean + (6+6*skew)*sd), atMost: func(k int) float64 {
		if k < 0 {
			return 0
		}
		return mathext.GammaIncReg(shape, max(float64(k)+0.5-shift, 0)/scale)
	}}
}

// negativeBinomial returns the chance of each count from 0, which is Poisson's if excess is 0.
// Its mean must not be so large that e^-mean underflows.
func negativeBinomial(mean, excess float64) []float64 {
	if mean == 0 {
		return []float64{1}
	}
	odds := max(excess/mean, negligible)
	p := math.Exp(-mean / odds * math.Log1p(odds))
	chances := make([]float64, 0, int(mean+10*math.Sqrt(mean+excess))+10)
	for k := 0.0; k <= mean || p > negligible; k++ {
		chances = append(chances, p)
		p *= (mean + k*odds) / ((k + 1) * (1 + odds))
	}
	return chances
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
	if l.inverse != nil {
		return l.inverse(q)
	}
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
