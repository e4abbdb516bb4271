package planning

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A contest weighs trends by how well each foresaw the admissions of the next days together. The next day
// alone would not do: it cannot tell a busy spell, which passes, from the start of a wave.
type contest struct {
	prior            []float64      // the logarithm of each trend's weight beforehand
	counts, exposure []float64      // by day
	paths            [][][7]float64 // by day and trend, the rates that were foreseen
	spans            [2]span
}

// A span holds the errors in the total of so many days.
type span struct {
	days   int
	weight float64
	missed []float64 // by trend
	judged float64
}

const (
	// calmChance is the chance, before any error is known, that the rate is calm.
	calmChance = 0.8
	// contestMemory discounts an error each day.
	contestMemory = 0.995
)

func newContest(trends []trend) *contest {
	c := &contest{spans: [...]span{{days: 3, weight: 0.45}, {days: 7, weight: 1.05}}}
	for s := range c.spans {
		c.spans[s].missed = make([]float64, len(trends))
	}
	var calm float64
	for _, t := range trends {
		if t.isCalm() {
			calm++
		}
	}
	for _, t := range trends {
		chance := (1 - calmChance) / (float64(len(trends)) - calm)
		if t.isCalm() {
			chance = calmChance / calm
		}
		c.prior = append(c.prior, math.Log(chance))
	}
	return c
}

// judge takes one more day, which the trends have seen, and sets their weights. A surge counts against the calm ones.
func (c *contest) judge(trends []trend, count, exposure, surge float64) {
	c.counts, c.exposure = append(c.counts, count), append(c.exposure, exposure)
	scores := slices.Clone(c.prior)
	for i, t := range trends {
		if t.isCalm() {
			scores[i] -= surge
		}
	}
	for i := range c.spans {
		s := &c.spans[i]
		if from := len(c.counts) - s.days; from > 0 && exposure > 0 {
			seen := math.Sqrt(floats.Sum(c.counts[from:]))
			for t, path := range c.paths[from-1] {
				s.missed[t] = contestMemory*s.missed[t] + math.Abs(math.Sqrt(floats.Dot(path[:s.days], c.exposure[from:]))-seen)
			}
			s.judged = contestMemory*s.judged + 1
		}
		for t, missed := range s.missed { // the log likelihood of as many errors as do not overlap
			scores[t] -= s.weight * s.judged / float64(s.days) * math.Log(missed+negligible)
		}
	}
	total, paths := floats.LogSumExp(scores), make([][7]float64, len(trends))
	for i, t := range trends {
		trends[i].weight = math.Exp(scores[i] - total)
		for d := range paths[i] {
			t.advance()
			paths[i][d] = math.Exp(t.level)
		}
	}
	c.paths = append(c.paths, paths)
}
