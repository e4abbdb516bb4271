package structure

import (
	"cmp"
	"context"
	"slices"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/internal/spread"
)

// k2 gives each node, in turn, the parent before it that most raises its score.
func (s *search) k2(ctx context.Context) (dbn.Graph, error) {
	order := s.order()
	for k, child := range order {
		for _, later := range order[k:] {
			s.open[child][later] = false
		}
	}
	g := make(dbn.Graph, s.n)
	return g, spread.Each(ctx, s.n, func(child int) error {
		g[child] = s.grow(child).parents
		return nil
	})
}

// grow adds to a child's required parents the best other, while that gains.
func (s *search) grow(child int) *family {
	f := s.scorer.explore(s.scorer.family(child, s.required[child]))
	for {
		k := slices.IndexFunc(f.moves, func(p int) bool { return !slices.Contains(f.parents, p) })
		if k < 0 || f.gains[f.moves[k]] <= slack {
			return f
		}
		if p := f.moves[k]; s.scorer.confirm(f, p) {
			f = s.scorer.explore(s.scorer.family(child, toggled(f.parents, p)))
		}
	}
}

// order returns the nodes as the columns stand, except that each comes after
// its required parents, and the tiers fill their places in their own order.
func (r *rules) order() []int {
	var tiered, order []int
	for i, tier := range r.tier {
		if tier > 0 {
			tiered = append(tiered, i)
		}
	}
	slices.SortStableFunc(tiered, func(a, b int) int { return r.tier[a] - r.tier[b] })
	placed := make([]bool, r.n)
	var place func(i int)
	place = func(i int) {
		if i < r.n && !placed[i] {
			placed[i] = true
			for _, p := range r.required[i] {
				place(p)
			}
			order = append(order, i)
		}
	}
	for i, tier := range r.tier {
		if tier > 0 {
			i, tiered = tiered[0], tiered[1:]
		}
		place(i)
	}
	return order
}

// chowLiu grows a spanning tree of the greatest mutual information by Prim's
// method, from the first node in order. Required arcs come on top; where
// forbidden ones leave no way on, it starts another tree.
func (s *search) chowLiu(ctx context.Context) (dbn.Graph, error) {
	s.scorer.free = true
	if err := s.begin(ctx, nil); err != nil {
		return nil, err
	}
	waiting, joined := s.order(), make([]bool, s.n)
	best := slices.Repeat([]move{{gain: never}}, s.n) // for each waiting node, from the tree
	for len(waiting) > 0 {
		child := slices.MaxFunc(waiting, func(a, b int) int {
			return cmp.Compare(s.linkGain(best[a], a, joined), s.linkGain(best[b], b, joined))
		})
		if m := best[child]; m.gain > never && !s.hasParentIn(child, joined) && s.legal(m) {
			s.families[child] = s.scorer.family(child, toggled(s.families[child].parents, m.parent))
			s.set(s.families)
		}
		joined[child], waiting = true, slices.DeleteFunc(waiting, func(i int) bool { return i == child })
		for _, i := range waiting {
			f := s.families[i]
			if f.gains[child] > never {
				s.scorer.confirm(f, child)
			}
			if f.gains[child] > best[i].gain {
				best[i] = move{parent: child, child: i, gain: f.gains[child]}
			}
		}
	}
	return s.graph(), ctx.Err()
}

// linkGain is the gain of linking a waiting node to the tree. A required arc gains most.
func (s *search) linkGain(m move, node int, joined []bool) float64 {
	if s.hasParentIn(node, joined) {
		return -never
	}
	return m.gain
}

func (s *search) hasParentIn(node int, set []bool) bool {
	return slices.ContainsFunc(s.required[node], func(p int) bool { return p < s.n && set[p] })
}
