package structure

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/fit"
)

// A scorer scores families, and remembers them. Different children may be
// scored concurrently.
type scorer struct {
	*fit.Cases
	rules      *rules
	criterion  Score
	sampleSize float64
	free       bool // parameters cost nothing: the score is the log likelihood
	counter    func() *counter
	known      []map[uint64]*family // by child, then hash
	trials     []*logitTrial        // by child
	explored   atomic.Int64         // families so far, a measure of work
}

// A family is one child with one set of parents.
type family struct {
	child   int
	parents []int  // sorted
	hash    uint64 // of its arcs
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
	s := &scorer{Cases: cases, rules: r, criterion: o.Score, sampleSize: cmp.Or(o.SampleSize, 1), trials: make([]*logitTrial, r.n)}
	s.counter = sync.OnceValue(func() *counter { return newCounter(cases) })
	for range r.n {
		s.known = append(s.known, map[uint64]*family{})
	}
	return s
}

// family returns the child with these parents, scored but perhaps without gains.
func (s *scorer) family(child int, parents []int) *family {
	f := &family{child: child, parents: parents}
	for _, p := range parents {
		f.hash ^= arcHash(p, child)
	}
	if known := s.known[child][f.hash]; known != nil {
		return known
	}
	f.score = s.local(child, parents)
	s.known[child][f.hash] = f
	return f
}

// explore fills in f's gains.
func (s *scorer) explore(f *family) *family {
	if f.gains != nil {
		return f
	}
	s.explored.Add(1)
	f.gains = slices.Repeat([]float64{never}, s.rules.width)
	extension := extension{scorer: s, family: f, shape: dbn.NewFamily(s.Variables(), f.parents)}
	for p, open := range s.rules.open[f.child] {
		switch {
		case !open:
		case slices.Contains(f.parents, p):
			f.gains[p] = extension.without(p) - f.score
		case len(f.parents) < s.rules.maxParents && f.score > never:
			f.gains[p] = extension.with(p) - f.score
		}
		if f.gains[p] > never {
			f.moves = append(f.moves, p)
		} else {
			f.gains[p] = never // not NaN
		}
	}
	if extension.cells != nil {
		extension.cells.release()
	}
	f.rank()
	return f
}

func (f *family) rank() {
	slices.SortFunc(f.moves, func(a, b int) int { return cmp.Or(cmp.Compare(f.gains[b], f.gains[a]), a-b) })
}

// An extension is the quick way to score a family with one parent more or fewer.
type extension struct {
	*scorer
	*family
	shape   dbn.Family
	cells   *partition
	guessed *logitGuess
}

func (e *extension) with(p int) float64 {
	states, configs := len(e.Children[e.child].States), e.shape.Configs*len(e.Parents[p].States)
	switch {
	case states == 0:
	case len(e.shape.Continuous) > 0 || !e.Parents[p].Discrete():
		return e.guess().with(p)
	case configs*states > maxCells || e.hopeless(configs):
		return never
	case e.counter().flags().first[p] >= 0:
		if e.cells == nil {
			e.cells = e.counter().partition(e.child, e.shape)
		}
		if e.cells != nil {
			return e.table(e.child, e.cells.countWith(p), configs)
		}
	}
	return e.scorer.family(e.child, toggled(e.parents, p)).score
}

func (e *extension) without(p int) float64 {
	known := e.known[e.child][e.hash^arcHash(p, e.child)] != nil
	staysLogit := len(e.shape.Continuous) > 1 || len(e.shape.Continuous) == 1 && e.shape.Continuous[0] != p
	if !known && staysLogit && e.Children[e.child].Discrete() && e.score > never {
		return e.guess().without(p)
	}
	return e.scorer.family(e.child, toggled(e.parents, p)).score
}

func (e *extension) guess() *logitGuess {
	if e.guessed == nil {
		e.guessed = newLogitGuess(e.trial(e.child, e.parents))
	}
	return e.guessed
}

// trial returns a family fitted as a logit. Only each child's latest is kept.
func (s *scorer) trial(child int, parents []int) *logitTrial {
	if last := s.trials[child]; last == nil || !slices.Equal(last.parents, parents) {
		s.trials[child] = s.newLogitTrial(child, parents, last)
	}
	return s.trials[child]
}

// hopeless reports whether a table of so many configurations costs more in
// penalty alone than the family scores.
func (e *extension) hopeless(configs int) bool {
	return e.criterion <= AIC && -e.penalty(e.child, configs*(len(e.Children[e.child].States)-1)) < e.score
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
