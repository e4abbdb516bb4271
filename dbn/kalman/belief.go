package kalman

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/dbn"
)

// A Belief is the distribution of the newest slice, given all evidence so far.
// It is a workspace of some tens of kilobytes, not safe for concurrent use.
type Belief struct {
	f     *Filter
	steps int
	logP  float64

	// By node: the newest slice, then the one before. A discrete node's mean is
	// its state if that is certain, else NaN.
	mean, variance []float64
	chances        [2][]float64

	// The covariance of the newest slice is prior, less each update's share.
	// It is only worked out, into before, when another step needs it.
	prior   []float64
	updates []update
	gains   []float64 // a row for each update: the covariance with what it observed
	before  []float64
	vague   []int // the slots whose rows in before are not zero

	system system
	cross  []float64  // the covariance of the newest slice with the one before
	window []float64  // mean, with one configuration of discrete parents filled in
	odds   []float64  // room for one node's states
	jitter *rand.Rand // if set, noise is drawn into the intercepts and the readings
}

// An update is one observation of a continuous node.
type update struct {
	slot      int
	surprise  float64 // the value, less what was expected
	precision float64 // 1 / the surprise's variance
}

// Belief returns a belief that has not yet taken a step.
func (f *Filter) Belief() *Belief {
	b := f.pool.Get().(*Belief)
	b.Restore(&State{})
	return b
}

// Release hands b's memory back for reuse. It must not be used afterwards.
func (b *Belief) Release() { b.f.pool.Put(b) }

func (f *Filter) newBelief() *Belief {
	vector := func(n int) []float64 { return make([]float64, n) }
	square := f.m * f.m
	return &Belief{
		f: f, mean: vector(2 * f.n), variance: vector(2 * f.n), window: vector(2 * f.n),
		chances: [2][]float64{vector(f.states), vector(f.states)}, odds: vector(dbn.MaxStates),
		prior: vector(square), gains: vector(square), before: vector(square), cross: vector(square),
		updates: make([]update, 0, f.m), vague: make([]int, 0, f.m), system: f.newSystem(),
	}
}

// Steps returns how many slices b has passed.
func (b *Belief) Steps() int { return b.steps }

// LogLikelihood returns the log density of all continuous evidence so far,
// given the discrete evidence.
func (b *Belief) LogLikelihood() float64 { return b.logP }

// Mean returns the mean of continuous node i.
func (b *Belief) Mean(i int) float64 { return b.mean[i] }

// Variance returns the variance of continuous node i: zero if it was observed.
func (b *Belief) Variance(i int) float64 { return b.variance[i] }

// Covariance returns the covariance of continuous nodes i and j.
func (b *Belief) Covariance(i, j int) float64 {
	if b.variance[i] == 0 || b.variance[j] == 0 {
		return 0
	}
	m, si, sj := b.f.m, b.f.slot[i], b.f.slot[j]
	sum := b.prior[si*m+sj]
	for k, u := range b.updates {
		sum -= b.gains[k*m+si] * b.gains[k*m+sj] * u.precision
	}
	return sum
}

// Chances returns the chance of each state of discrete node i. The slice is
// b's own, and holds until b next changes.
func (b *Belief) Chances(i int) []float64 { return b.chancesOf(i) }

// chancesOf also takes a node of the slice before.
func (b *Belief) chancesOf(p int) []float64 {
	i := p % b.f.n
	return b.chances[p/b.f.n][b.f.slot[i]:][:len(b.f.next.Variables()[i].States)]
}

// Step moves to the next slice and takes in its evidence: a value or NaN for
// each node. With nil it only looks ahead, which repeated is a rollout. A value
// that its node cannot take, or that a short row lacks, counts as unobserved.
func (b *Belief) Step(evidence []float64) { b.StepNoisy(evidence, nil) }

// StepNoisy is Step for measurements with errors: noise holds the variance of
// the error of each continuous node's value.
func (b *Belief) StepNoisy(evidence, noise []float64) {
	f, p := b.f, b.f.plan(b.steps)
	b.settle()
	copy(b.mean[f.n:], b.mean)
	copy(b.variance[f.n:], b.variance)
	b.chances[0], b.chances[1] = b.chances[1], b.chances[0]
	b.steps++

	vars := p.Variables()
	observed := func(i int) bool { return i < len(evidence) && vars[i].Takes(evidence[i]) }
	for _, i := range p.Order() {
		switch {
		case !vars[i].Discrete():
			b.choose(p, i)
			b.predict(p, i)
		case observed(i):
			b.mean[i] = evidence[i]
			clear(b.chancesOf(i))
			b.chancesOf(i)[int(evidence[i])] = 1
		case !p.childless[i]:
			b.predictChances(p, i)
		}
	}
	b.Observe(evidence, noise)
	for _, i := range p.Order() {
		if vars[i].Discrete() && !observed(i) && (len(b.updates) > 0 || p.childless[i]) {
			b.predictChances(p, i)
		}
	}
}

// Observe takes in further measurements of the newest slice's continuous
// nodes, as StepNoisy does, without moving on. It costs only about nodes ×
// measurements²/2. Discrete nodes keep their chances, and a node that is
// already known exactly keeps its value.
func (b *Belief) Observe(evidence, noise []float64) {
	for _, i := range b.f.continuous {
		if i >= len(evidence) || math.IsNaN(evidence[i]) || math.IsInf(evidence[i], 0) || b.variance[i] == 0 {
			continue
		}
		if len(b.updates) == b.f.m {
			b.settle()
			b.prior, b.before = b.before, b.prior
		}
		b.observe(i, evidence[i], noiseOf(noise, i))
	}
}

func noiseOf(noise []float64, i int) float64 {
	if i < len(noise) && noise[i] > 0 {
		return noise[i]
	}
	return 0
}

// predict finds continuous node i's mean, and its covariance with the slice
// before and with the nodes that precede it.
func (b *Belief) predict(p *plan, i int) {
	m, e := b.f.m, &p.equations[p.of[i]]
	weights := b.system.weights[e.offset:][:len(e.parents)]
	mean := b.system.intercept[e.slot]
	for j, parent := range p.Family(i).Continuous {
		mean += weights[j] * b.mean[parent]
	}
	row, cross := b.prior[e.slot*m:][:m], b.cross[e.slot*m:][:m]
	clear(row)
	clear(cross)
	earlier := p.equations[:p.of[i]]
	for j, parent := range e.parents {
		w := weights[j]
		if parent < m {
			floats.AddScaled(row, w, b.prior[parent*m:][:m]) // later nodes' places are overwritten in their turn
			floats.AddScaled(cross, w, b.cross[parent*m:][:m])
		} else if lagged := parent - m; b.variance[b.f.n+b.f.continuous[lagged]] > 0 {
			floats.AddScaled(cross, w, b.before[lagged*m:][:m])
			for k := range earlier {
				s := earlier[k].slot
				row[s] += w * b.cross[s*m+lagged]
			}
		}
	}
	for k := range earlier {
		s := earlier[k].slot
		b.prior[s*m+e.slot] = row[s]
	}
	explained := 0.0
	for j, parent := range e.parents {
		if parent < m {
			explained += weights[j] * row[parent]
		} else {
			explained += weights[j] * cross[parent-m]
		}
	}
	row[e.slot] = max(explained, 0) + b.system.variance[e.slot]
	b.mean[i], b.variance[i] = mean, row[e.slot]
}

// observe conditions on one measurement of continuous node i.
func (b *Belief) observe(i int, value, noise float64) {
	m, slot := b.f.m, b.f.slot[i]
	gain := b.gains[len(b.updates)*m:][:m]
	b.posteriorRow(gain, slot)
	spread := max(gain[slot], b.prior[slot*m+slot]*1e-14) + noise // rounding must not make it zero
	if math.IsInf(spread, 1) {
		return
	}
	if b.jitter != nil && noise > 0 {
		value += math.Sqrt(noise) * b.jitter.NormFloat64()
	}
	u := update{slot, value - b.mean[i], 1 / spread}
	b.updates = append(b.updates, u)
	for s, node := range b.f.continuous {
		if b.variance[node] > 0 {
			share := gain[s] * u.precision
			b.mean[node] += share * u.surprise
			b.variance[node] -= share * gain[s]
			if b.variance[node] <= 0 {
				b.variance[node] = math.SmallestNonzeroFloat64
			}
		}
	}
	if noise == 0 {
		b.mean[i], b.variance[i] = value, 0
	}
	b.logP -= (u.surprise*u.surprise*u.precision + math.Log(2*math.Pi*spread)) / 2
}

// posteriorRow writes one row of the newest slice's covariance to dst.
func (b *Belief) posteriorRow(dst []float64, slot int) {
	m := b.f.m
	copy(dst, b.prior[slot*m:][:m])
	for k, u := range b.updates {
		if gain := b.gains[k*m:][:m]; gain[slot] != 0 {
			floats.AddScaled(dst, -gain[slot]*u.precision, gain)
		}
	}
}

// settle works out the newest slice's covariance into before. It is exactly
// symmetric, and zero for observed nodes, so that a State loses nothing of it.
func (b *Belief) settle() {
	m := b.f.m
	b.findVague()
	clear(b.before)
	row := b.cross[:m]
	for k, s := range b.vague {
		b.posteriorRow(row, s)
		for _, t := range b.vague[:k+1] {
			b.before[s*m+t], b.before[t*m+s] = row[t], row[t]
		}
	}
	b.updates = b.updates[:0]
}

func (b *Belief) findVague() {
	b.vague = b.vague[:0]
	for s, node := range b.f.continuous {
		if b.variance[node] > 0 {
			b.vague = append(b.vague, s)
		}
	}
}
