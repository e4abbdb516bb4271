package infer

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/dbn"
)

const (
	// runs is how many independent runs share the samples. Their spread gives the error.
	runs = 32
	// maxValues bounds the particles of a run times the nodes.
	maxValues = 1 << 23
)

// A sampler is likelihood weighting (Shachter and Peot 1989) with resampling,
// as in a particle filter: without that, much evidence leaves one sample with
// all of the weight.
type sampler struct {
	net         *dbn.Network
	rows, spare [][]float64
	weights     []float64
	order       []int
	placed      []bool
	source      *rand.PCG
	rng         *rand.Rand
}

func newSampler(net *dbn.Network, particles int) *sampler {
	n := net.Len()
	s := &sampler{net: net, weights: make([]float64, particles), order: make([]int, 0, n), placed: make([]bool, n)}
	s.rows = slices.Collect(slices.Chunk(make([]float64, particles*n), n))
	s.spare = slices.Collect(slices.Chunk(make([]float64, particles*n), n))
	s.source = rand.NewPCG(0, 0)
	s.rng = rand.New(s.source)
	return s
}

// plan orders the nodes so that each piece of evidence comes as early as it can.
func (s *sampler) plan(evidence []float64, seed uint64) {
	s.source.Seed(seed, 4)
	s.order = s.order[:0]
	clear(s.placed)
	for _, i := range s.net.Order() {
		if !math.IsNaN(evidence[i]) {
			s.place(i)
		}
	}
	for _, i := range s.net.Order() {
		s.place(i)
	}
}

func (s *sampler) place(i int) {
	if !s.placed[i] {
		s.placed[i] = true
		for _, p := range s.net.Nodes()[i].Parents {
			s.place(p)
		}
		s.order = append(s.order, i)
	}
}

// run leaves weighted particles, and returns the log of its unbiased estimate
// of the evidence's likelihood.
func (s *sampler) run(evidence []float64) (logLikelihood float64) {
	for k := range s.weights {
		s.weights[k] = 1 / float64(len(s.weights))
	}
	for _, i := range s.order {
		if math.IsNaN(evidence[i]) {
			if floats.Dot(s.weights, s.weights)*float64(len(s.weights)) > 2 { // under half are effective
				s.resample()
			}
			for _, row := range s.rows {
				row[i] = s.net.Draw(i, row, s.rng)
			}
			continue
		}
		for k, row := range s.rows {
			row[i] = evidence[i]
			s.weights[k] = math.Log(s.weights[k]) + s.net.LogDensity(i, row)
		}
		logLikelihood += dbn.Softmax(s.weights)
		if !(logLikelihood > math.Inf(-1)) {
			return math.Inf(-1)
		}
	}
	return logLikelihood
}

// resample copies particles by their weights, systematically.
func (s *sampler) resample() {
	step := 1 / float64(len(s.rows))
	from, left := 0, s.rng.Float64()*step
	for _, row := range s.spare {
		for ; left >= s.weights[from] && from < len(s.rows)-1; from++ {
			left -= s.weights[from]
		}
		copy(row, s.rows[from])
		left += step
	}
	s.rows, s.spare = s.spare, s.rows
	for k := range s.weights {
		s.weights[k] = step
	}
}

// summarize writes a discrete node's chances to values, or else its mean, and returns its variance.
func (s *sampler) summarize(node int, values []float64) (variance float64) {
	clear(values)
	if s.net.Variables()[node].Discrete() {
		for k, row := range s.rows {
			values[int(row[node])] += s.weights[k]
		}
		return 0
	}
	origin, shift := s.rows[0][node], 0.0
	for k, row := range s.rows {
		x := row[node] - origin
		shift, variance = shift+s.weights[k]*x, variance+s.weights[k]*x*x
	}
	values[0] = origin + shift
	return variance - shift*shift
}
