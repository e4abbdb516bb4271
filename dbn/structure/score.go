package structure

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/fit"
)

// A scorer scores families, and remembers them. Different children may be
// scored concurrently.
type scorer struct {
	*fit.Cases
	rules      *rules
	score      Score
	sampleSize float64
	free       bool // parameters cost nothing: the score is the log likelihood
	counter    func() *counter
	known      []map[string]*family // by child, then parents
}

// A family is one child with one set of parents.
type family struct {
	child   int
	parents []int // sorted
	score   float64
	// gains holds, for each possible parent, what adding or removing it adds to
	// the score, or -Inf if that is ruled out. For a logit it may be an estimate.
	gains []float64
	moves []int // the parents whose gain is finite, best first
}

// maxCells bounds the tables that a search considers.
const maxCells = 1 << 18

var never = math.Inf(-1)

func newScorer(cases *fit.Cases, r *rules, o Options) *scorer {
	s := &scorer{Cases: cases, rules: r, score: o.Score, sampleSize: cmp.Or(o.SampleSize, 1)}
	s.counter = sync.OnceValue(func() *counter { return newCounter(cases) })
	for range r.n {
		s.known = append(s.known, map[string]*family{})
	}
	return s
}

// family returns the child with these parents, scored but perhaps without gains.
func (s *scorer) family(child int, parents []int) *family {
	key := make([]byte, 0, 32)
	for _, p := range parents {
		key = binary.AppendUvarint(key, uint64(p))
	}
	f := s.known[child][string(key)]
	if f == nil {
		f = &family{child: child, parents: parents, score: s.local(child, parents)}
		s.known[child][string(key)] = f
	}
	return f
}

// explore fills in f's gains.
func (s *scorer) explore(f *family) *family {
	if f.gains != nil {
		return f
	}
	f.gains = slices.Repeat([]float64{never}, s.rules.width)
	var extend func(p int) float64
	for p, open := range s.rules.open[f.child] {
		switch {
		case !open:
		case slices.Contains(f.parents, p):
			f.gains[p] = s.family(f.child, toggled(f.parents, p)).score - f.score
		case len(f.parents) < s.rules.maxParents && f.score > never:
			if extend == nil {
				extend = s.extender(f)
			}
			f.gains[p] = extend(p) - f.score
		}
		if f.gains[p] > never {
			f.moves = append(f.moves, p)
		} else {
			f.gains[p] = never // not NaN
		}
	}
	f.rank()
	return f
}

func (f *family) rank() {
	slices.SortFunc(f.moves, func(a, b int) int { return cmp.Or(cmp.Compare(f.gains[b], f.gains[a]), a-b) })
}

// extender returns a quick way to score f with one more parent.
func (s *scorer) extender(f *family) func(p int) float64 {
	if !s.Children[f.child].Discrete() {
		return func(p int) float64 { return s.local(f.child, toggled(f.parents, p)) }
	}
	shape := dbn.NewFamily(s.Variables(), f.parents)
	var cells *partition
	var trial *logitTrial
	return func(p int) float64 {
		if len(shape.Continuous) > 0 || !s.Parents[p].Discrete() {
			if trial == nil {
				trial = s.newLogitTrial(f.child, f.parents)
			}
			return trial.with(p)
		}
		states, configs := len(s.Children[f.child].States), shape.Configs*len(s.Parents[p].States)
		if configs*states > maxCells || s.hopeless(f, configs) {
			return never
		}
		if cells == nil {
			cells = s.counter().partition(f.child, shape)
		}
		return s.table(f.child, cells.countWith(p), configs)
	}
}

// hopeless reports whether a table of so many configurations costs more in
// penalty alone than the child scores without parents.
func (s *scorer) hopeless(f *family, configs int) bool {
	parameters := configs * (len(s.Children[f.child].States) - 1)
	return s.score <= AIC && -s.penalty(f.child, parameters) < min(f.score, s.family(f.child, nil).score)
}

// local returns the score of one family.
func (s *scorer) local(child int, parents []int) float64 {
	shape, states := dbn.NewFamily(s.Variables(), parents), len(s.Children[child].States)
	switch {
	case states > 0 && len(shape.Continuous) > 0:
		return s.newLogitTrial(child, parents).score
	case shape.Configs*max(states, 1) > maxCells:
		return never
	case states > 0:
		return s.table(child, s.counter().count(child, shape), shape.Configs)
	}
	parameters := shape.Configs * (len(shape.Continuous) + 2)
	if len(parents) > len(s.rules.required[child]) && float64(2*parameters) > s.size(child) {
		return never // it could fit the few rows perfectly
	}
	_, logLikelihood := s.Gaussian(child, shape)
	return logLikelihood - s.penalty(child, parameters)
}

// size returns how many cases the child was observed in.
func (s *scorer) size(child int) float64 { return float64(len(s.Rows(child))) * s.Weight }

func (s *scorer) penalty(child, parameters int) float64 {
	switch {
	case s.free:
		return 0
	case s.score == AIC:
		return float64(parameters)
	}
	return float64(parameters) * math.Log(max(s.size(child), 2)) / 2
}

// table scores the counts of a discrete child. They may leave out
// configurations that no row has.
func (s *scorer) table(child int, counts []float64, configs int) float64 {
	states := len(s.Children[child].States)
	if s.free || s.score <= AIC {
		sum := 0.0
		for row := range slices.Chunk(counts, states) {
			total := 0.0
			for _, n := range row {
				total += n
				sum += xLogX(n)
			}
			sum -= xLogX(total)
		}
		return sum - s.penalty(child, configs*(states-1))
	}
	prior := 1.0
	if s.score == BDeu {
		prior = s.sampleSize / float64(configs*states)
	}
	sum, cell, whole := 0.0, logGamma(prior), logGamma(prior*float64(states))
	for row := range slices.Chunk(counts, states) {
		if total := floats.Sum(row); total > 0 {
			sum += whole - logGamma(total+prior*float64(states))
		}
		for _, n := range row {
			if n > 0 {
				sum += logGamma(n+prior) - cell
			}
		}
	}
	return sum
}

func xLogX(x float64) float64 {
	if x <= 0 {
		return 0
	}
	return x * math.Log(x)
}

func logGamma(x float64) float64 {
	y, _ := math.Lgamma(x)
	return y
}

// confirm reports whether f's gain for parent p is exact, and makes it so.
func (s *scorer) confirm(f *family, p int) bool {
	gain := s.family(f.child, toggled(f.parents, p)).score - f.score
	if gain == f.gains[p] || math.Abs(gain-f.gains[p]) < slack/10 {
		return true
	}
	f.gains[p] = gain
	f.rank()
	return false
}
