package structure

import (
	"context"
	"slices"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/internal/spread"
)

// A search moves among the acyclic graphs that the rules allow.
type search struct {
	*rules
	scorer    *scorer
	families  []*family
	ancestors []bitset
	hash      uint64 // of the arcs
	pinned    [2]int // the parent and child of an arc that must stay for now, if they differ
}

// A move toggles the arc from parent to child, and may then add its reverse.
type move struct {
	parent, child int
	reverse       bool
	gain          float64
}

// slack is the least change of score that is not rounding.
const slack = 1e-6

// hillClimb climbs from start, or from the required arcs if that is nil.
func (s *search) hillClimb(ctx context.Context, start dbn.Graph, o Options) (dbn.Graph, error) {
	if err := s.begin(ctx, start); err != nil {
		return nil, err
	}
	s.climb(ctx, o.Tabu)
	if o.refine {
		s.refine(ctx, o.Tabu)
	}
	s.restart(ctx, o)
	return s.graph(), ctx.Err()
}

func (s *search) begin(ctx context.Context, start dbn.Graph) error {
	if start == nil {
		start = s.required
	}
	families := make([]*family, s.n)
	err := spread.Each(ctx, s.n, func(i int) error {
		families[i] = s.scorer.explore(s.scorer.family(i, start[i]))
		return nil
	})
	if err == nil {
		s.set(families)
	}
	return err
}

func total(families []*family) float64 {
	sum := 0.0
	for _, f := range families {
		if f.score > never { // required parents can be too many to score
			sum += f.score
		}
	}
	return sum
}

func (s *search) graph() dbn.Graph {
	g := make(dbn.Graph, s.n)
	for i, f := range s.families {
		g[i] = f.parents
	}
	return g
}

// set moves to the given families.
func (s *search) set(families []*family) {
	s.families, s.hash = append(s.families[:0], families...), 0
	if s.ancestors == nil {
		for range s.n {
			s.ancestors = append(s.ancestors, newBitset(s.n))
		}
	}
	done := newBitset(s.n)
	for i := range s.n {
		s.trace(i, done)
	}
}

// trace finds the ancestors of node i.
func (s *search) trace(i int, done bitset) bitset {
	own := s.ancestors[i]
	if done.has(i) {
		return own
	}
	done.add(i)
	clear(own)
	s.hash ^= s.families[i].hash
	for _, p := range s.families[i].parents {
		if p < s.n {
			own.add(p)
			for w, word := range s.trace(p, done) {
				own[w] |= word
			}
		}
	}
	return own
}

// arcHash gives an arc 64 well-mixed bits. A set of arcs has the exclusive or of theirs.
func arcHash(parent, child int) uint64 {
	const golden = 0x9e3779b97f4a7c15
	x := (uint64(parent)<<32 + uint64(child) + 1) * golden
	x = (x ^ x>>32) * golden
	x = (x ^ x>>29) * golden
	return x ^ x>>32
}

// climb takes the best move until a peak, and then up to tabu further moves
// that return to no recent graph. It ends on the best graph it saw.
func (s *search) climb(ctx context.Context, tabu int) {
	best := slices.Clone(s.families)
	var recent []uint64
	for idle := 0; ctx.Err() == nil; {
		floor := slack
		if idle < tabu {
			floor = never
		}
		m, ok := s.bestMove(floor, recent)
		if !ok {
			break
		}
		if !s.confirm(m) {
			continue
		}
		recent = append(recent, s.hash)
		if len(recent) > tabu {
			recent = recent[1:]
		}
		s.apply(m)
		idle++
		if total(s.families) > total(best)+slack/2 {
			copy(best, s.families)
			idle = 0
		}
	}
	s.set(best)
}

// bestMove returns the legal move of greatest gain above floor. Among equals
// it takes the first.
func (s *search) bestMove(floor float64, recent []uint64) (best move, ok bool) {
	consider := func(m move) {
		if m.gain > floor && s.legal(m) && s.pinned != [2]int{m.parent, m.child} && !slices.Contains(recent, s.hashAfter(m)) {
			best, ok, floor = m, true, m.gain+slack
		}
	}
	for child, f := range s.families {
		for _, p := range f.moves {
			if f.gains[p] <= floor {
				break
			}
			consider(move{p, child, false, f.gains[p]})
		}
		for _, p := range f.parents {
			if p < s.n {
				consider(move{p, child, true, f.gains[p] + s.families[p].gains[child]})
			}
		}
	}
	return best, ok
}

// legal reports whether the move leaves the graph acyclic.
func (s *search) legal(m move) bool {
	if !m.reverse {
		return m.parent >= s.n || !s.ancestors[m.parent].has(m.child)
	}
	return !slices.ContainsFunc(s.families[m.child].parents, func(p int) bool { return p < s.n && s.ancestors[p].has(m.parent) })
}

func (s *search) hashAfter(m move) uint64 {
	if m.reverse {
		return s.hash ^ arcHash(m.parent, m.child) ^ arcHash(m.child, m.parent)
	}
	return s.hash ^ arcHash(m.parent, m.child)
}

// confirm reports whether the move's gain is exact. If it was an estimate, it is exact afterwards.
func (s *search) confirm(m move) bool {
	return s.scorer.confirm(s.families[m.child], m.parent) && (!m.reverse || s.scorer.confirm(s.families[m.parent], m.child))
}

func (s *search) apply(m move) {
	s.toggle(m.parent, m.child)
	if m.reverse {
		s.toggle(m.child, m.parent)
	}
	s.set(s.families)
}

func (s *search) toggle(parent, child int) {
	s.families[child] = s.scorer.explore(s.scorer.family(child, toggled(s.families[child].parents, parent)))
}
