package kalman

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/dbn"
)

// eachConfig calls visit with the chance of each possible configuration of
// the discrete parents, after putting it in b.window.
func (b *Belief) eachConfig(parents []int, chance float64, visit func(chance float64)) {
	if len(parents) == 0 {
		visit(chance)
		return
	}
	for state, p := range b.chancesOf(parents[0]) {
		if p > 0 {
			b.window[parents[0]] = float64(state)
			b.eachConfig(parents[1:], chance*p, visit)
		}
	}
}

// choose sets the coefficients of continuous node i for this step. If its
// discrete parents are uncertain, it averages their regressions and adds the
// spread between them to the noise.
func (b *Belief) choose(p *plan, i int) {
	family, e, regressions := p.Family(i), &p.equations[p.of[i]], p.Nodes()[i].Gaussian
	weights := b.system.weights[e.offset:][:len(e.parents)]
	var intercept, variance float64
	if len(regressions) == 1 {
		copy(weights, regressions[0].Weights)
		intercept, variance = regressions[0].Intercept, regressions[0].Variance
	} else {
		b.loadWindow(family)
		clear(weights)
		var total, mean float64
		b.eachConfig(family.Discrete, 1, func(chance float64) {
			r := &regressions[family.Config(b.window)]
			floats.AddScaled(weights, chance, r.Weights)
			intercept += chance * r.Intercept
			center, _ := p.Normal(i, b.window)
			miss := center - mean
			variance += chance * (r.Variance + miss*miss*total/(total+chance))
			total += chance
			mean += miss * chance / total
		})
	}
	if b.jitter != nil {
		intercept += math.Sqrt(variance) * b.jitter.NormFloat64()
	}
	b.system.intercept[e.slot], b.system.variance[e.slot] = intercept, variance
}

// predictChances finds the chances of discrete node i from its parents.
func (b *Belief) predictChances(p *plan, i int) {
	family, chances := p.Family(i), b.chancesOf(i)
	b.loadWindow(family)
	b.mean[i] = math.NaN()
	clear(chances)
	// Variance in the inputs moves the log odds toward zero (MacKay 1992).
	damping := make([]float64, 0, 8)
	for _, r := range p.Nodes()[i].Logit {
		damping = append(damping, math.Sqrt(1+math.Pi/8*b.inputVariance(p.Nodes()[i].Parents, r.Weights)))
	}
	b.eachConfig(family.Discrete, 1, func(chance float64) {
		if len(family.Continuous) == 0 {
			floats.AddScaled(chances, chance, p.Chances(i, b.window, b.odds))
			return
		}
		odds := p.LogOdds(i, b.window, b.odds)
		for k, by := range damping {
			odds[k+1] /= by
		}
		dbn.Normalise(odds)
		floats.AddScaled(chances, chance, odds)
	})
	floats.Scale(1/floats.Sum(chances), chances) // or every step multiplies the rounding errors of all parents
}

// inputVariance is the variance that a logit's continuous parents, taken as
// independent, give its log odds.
func (b *Belief) inputVariance(parents []int, weights []float64) float64 {
	sum, input := 0.0, 0
	for _, p := range parents {
		if v := &b.f.next.Variables()[p%b.f.n]; len(v.States) > 0 {
			input += len(v.States) - 1
			continue
		}
		sum += weights[input] * weights[input] * b.variance[p]
		input++
	}
	return sum
}

func (b *Belief) loadWindow(family *dbn.Family) {
	for _, p := range family.Continuous {
		b.window[p] = b.mean[p]
	}
}
