package structure

import (
	"context"
	"math/rand/v2"
	"slices"
)

// Hill climbing directs its first arcs arbitrarily, since both directions score
// the same, and then adds arcs to make up for each wrong direction. No single
// move undoes that. So this file reverses one arc, and climbs with that arc
// fixed before it may be reversed again.

// refine tries to turn each arc of a triangle, which a wrong direction leaves behind,
// until none raises the score or it has cost about as much as the climb.
func (s *search) refine(ctx context.Context, tabu int) {
	explored := &s.scorer.explored
	budget := 2*explored.Load() + 50
	for before := never; total(s.families) > before+slack; s.climb(ctx, tabu) {
		before = total(s.families)
		for _, arc := range s.reversible() {
			if explored.Load() < budget && s.inTriangle(arc) {
				s.try(ctx, arc, true, 0)
			}
		}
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

// restart tries to turn arcs at random, half of the time after removing the parents of both ends.
func (s *search) restart(ctx context.Context, o Options) {
	rng := rand.New(rand.NewPCG(o.Fit.Seed, 1))
	for range o.Restarts {
		arcs := s.reversible()
		if len(arcs) == 0 || ctx.Err() != nil {
			return
		}
		s.try(ctx, arcs[rng.IntN(len(arcs))], rng.IntN(2) == 0, o.Tabu)
	}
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
func (s *search) try(ctx context.Context, arc move, loose bool, tabu int) {
	before := slices.Clone(s.families)
	if ctx.Err() == nil && s.turn(arc.parent, arc.child, loose) {
		s.pinned = [2]int{arc.child, arc.parent}
		s.climb(ctx, 0)
		s.pinned = [2]int{}
		s.climb(ctx, tabu)
		if total(s.families) > total(before)-slack {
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
