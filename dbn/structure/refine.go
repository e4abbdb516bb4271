package structure

import (
	"context"
	"math/rand/v2"
	"slices"
)

// Greedy climbing must direct its first arcs before the data can tell, and
// then patches each wrong guess with further arcs. No single move undoes that.
// The way off such a peak is to force one arc round, and let the graph around
// it settle before the arc may turn back.

// refine tries to turn each arc of a triangle, which is what a patch leaves,
// until none leads higher or it has cost a few times as much as the climb.
func (s *search) refine(ctx context.Context, tabu int) {
	budget := 4 * s.scorer.work()
	for before := never; total(s.families) > before+slack && ctx.Err() == nil; {
		before = total(s.families)
		arcs := slices.DeleteFunc(s.reversible(), func(arc move) bool { return !s.inTriangle(arc) })
		if len(arcs) == 0 || s.scorer.work() >= budget {
			return
		}
		near := s.nearby()
		for _, arc := range arcs {
			if s.scorer.work() < budget {
				near.try(ctx, arc, true)
			}
		}
		s.adopt(near)
		s.climb(ctx, tabu)
	}
}

func (s *search) inTriangle(arc move) bool {
	linked := func(a, b int) bool {
		return slices.Contains(s.families[a].parents, b) || slices.Contains(s.families[b].parents, a)
	}
	for i := range s.n {
		if linked(i, arc.parent) && linked(i, arc.child) {
			return true
		}
	}
	return false
}

// restart tries to turn arcs at random, half of the time with their ends cut loose.
func (s *search) restart(ctx context.Context, o Options) {
	rng := rand.New(rand.NewPCG(o.Fit.Seed, 1))
	for left := o.Restarts; left > 0 && ctx.Err() == nil; left -= 2 * s.n {
		near := s.nearby()
		for range min(left, 2*s.n) {
			if arcs := near.reversible(); len(arcs) > 0 {
				near.try(ctx, arcs[rng.IntN(len(arcs))], rng.IntN(2) == 0)
			}
		}
		s.adopt(near)
		s.climb(ctx, o.Tabu)
	}
}

// nearby returns a search at the same graph that may only link nodes within
// two arcs of each other. In a large network it is many times cheaper.
func (s *search) nearby() *search {
	around := s.graph().Children()
	for i, f := range s.families {
		around[i] = append(append(around[i], f.parents...), i)
	}
	narrow := *s.rules
	narrow.open = nil
	for child, open := range s.open {
		near := make([]bool, s.width)
		for _, between := range around[child] {
			for _, p := range around[between%s.n] {
				near[p] = open[p]
			}
		}
		narrow.open = append(narrow.open, near)
	}
	near := &search{rules: &narrow, scorer: s.scorer.under(&narrow)}
	near.adopt(s)
	return near
}

// adopt moves to another search's graph.
func (s *search) adopt(other *search) {
	families := make([]*family, s.n)
	for i, f := range other.families {
		families[i] = s.scorer.explore(s.scorer.family(i, f.parents))
	}
	s.set(families)
}

// reversible lists the arcs that the rules allow either way.
func (s *search) reversible() (arcs []move) {
	for child, f := range s.families {
		for _, p := range f.parents {
			if p < s.n && s.open[child][p] && s.open[p][child] {
				arcs = append(arcs, move{parent: p, child: child})
			}
		}
	}
	return arcs
}

// try turns an arc and climbs, first with the arc pinned. It goes back if that ends lower.
func (s *search) try(ctx context.Context, arc move, loose bool) {
	before := slices.Clone(s.families)
	if ctx.Err() == nil && s.turn(arc.parent, arc.child, loose) {
		s.pinned = [2]int{arc.child, arc.parent}
		s.climb(ctx, 0)
		s.pinned = [2]int{}
		if s.climb(ctx, 0); total(s.families) > total(before)-slack {
			return
		}
	}
	s.set(before)
}

// turn reverses the arc from a to b, and removes b's parents that would close
// a cycle; if loose, all parents of both. It reports whether the rules allow that.
func (s *search) turn(a, b int, loose bool) bool {
	if !slices.Contains(s.families[b].parents, a) {
		return false
	}
	closes := func(p int) bool { return p == a || p < s.n && s.ancestors[p].has(a) }
	ofB := slices.DeleteFunc(slices.Clone(s.families[b].parents), func(p int) bool { return s.open[b][p] && (loose || closes(p)) })
	ofA := slices.DeleteFunc(slices.Clone(s.families[a].parents), func(p int) bool { return s.open[a][p] && loose })
	if slices.ContainsFunc(ofB, closes) || len(ofA) >= s.maxParents {
		return false
	}
	s.families[a], s.families[b] = s.scorer.family(a, toggled(ofA, b)), s.scorer.family(b, ofB)
	if s.families[a].score == never {
		return false
	}
	s.scorer.explore(s.families[a])
	s.scorer.explore(s.families[b])
	s.set(s.families)
	return true
}
