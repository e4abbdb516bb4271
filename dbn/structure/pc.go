package structure

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/internal/spread"
)

// maxGiven is the most variables that one of PC's tests conditions on.
const maxGiven = 4

// A link is a pair of columns that PC tests. Node a is in the slice; b is an
// earlier node of it, or in the slice before.
type link struct {
	a, b      int
	p         float64 // the greatest p-value so far
	separated bool
	by        []int
}

// A skeleton is the links that no test has separated.
type skeleton struct {
	*search
	links      []*link
	all        map[[2]int]*link
	neighbours [][]int // by column
}

func (s *search) pc(ctx context.Context, alpha float64) (dbn.Graph, error) {
	k := &skeleton{search: s, all: map[[2]int]*link{}}
	for a := range s.n {
		for b := range s.width {
			if (b < a || b >= s.n) && (s.open[a][b] || b < s.n && s.open[b][a] || k.isRequired(a, b)) {
				k.links = append(k.links, &link{a: a, b: b})
				k.all[[2]int{a, b}] = k.links[len(k.links)-1]
			}
		}
	}
	k.connect()
	for size := range maxGiven + 1 {
		err := spread.Each(ctx, len(k.links), func(i int) error {
			k.test(ctx, k.links[i], size, alpha)
			return nil
		})
		if err != nil {
			return nil, err
		}
		k.connect()
	}
	return k.orient(), nil
}

func (k *skeleton) isRequired(a, b int) bool {
	return slices.Contains(k.required[a], b) || b < k.n && slices.Contains(k.required[b], a)
}

// connect drops the separated links, and lists the neighbours that are left.
func (k *skeleton) connect() {
	k.links = slices.DeleteFunc(k.links, func(l *link) bool { return l.separated })
	k.neighbours = make([][]int, k.width)
	for _, l := range k.links {
		k.neighbours[l.a], k.neighbours[l.b] = append(k.neighbours[l.a], l.b), append(k.neighbours[l.b], l.a)
	}
}

// test looks for so many neighbours of either end that separate a link.
func (k *skeleton) test(ctx context.Context, l *link, size int, alpha float64) {
	if k.isRequired(l.a, l.b) {
		return
	}
	for _, end := range []int{l.a, l.b} {
		others := slices.DeleteFunc(slices.Clone(k.neighbours[end]), func(v int) bool { return v == l.a || v == l.b })
		if end >= k.n || len(others) < size {
			continue
		}
		for sets := combin.NewCombinationGenerator(len(others), size); sets.Next() && ctx.Err() == nil; {
			given := sets.Combination(nil)
			for j, at := range given {
				given[j] = others[at]
			}
			if end == l.b && !slices.ContainsFunc(given, func(v int) bool { return !slices.Contains(k.neighbours[l.a], v) }) {
				continue // tested from the other end
			}
			l.p = max(l.p, k.scorer.independence(l.a, l.b, given))
			if l.p > alpha {
				l.separated, l.by = true, given
				return
			}
		}
	}
}

// orient directs the links: as the rules demand, then into colliders, then by
// Meek's rules (1995), and last so as to add no collider. A link that can take
// neither direction is dropped; the surest links go first.
func (k *skeleton) orient() dbn.Graph {
	families := make([]*family, k.n)
	for i, parents := range k.required {
		families[i] = &family{parents: parents}
	}
	k.set(families)
	slices.SortStableFunc(k.links, func(x, y *link) int { return cmp.Compare(x.p, y.p) })
	for _, l := range k.links {
		if l.b >= k.n || !k.open[l.a][l.b] || !k.open[l.b][l.a] {
			_ = k.direct(l.b, l.a) || k.direct(l.a, l.b)
		}
	}
	for _, l := range k.links {
		for _, arc := range [][2]int{{l.a, l.b}, {l.b, l.a}} {
			if slices.ContainsFunc(k.neighbours[arc[1]], func(other int) bool { return k.collides(arc[0], arc[1], other) }) {
				k.direct(arc[0], arc[1])
			}
		}
	}
	for _, l := range k.links {
		for k.propagate() {
		}
		_ = k.direct(l.b, l.a) || k.direct(l.a, l.b)
	}
	return k.graph()
}

func (k *skeleton) adjacent(a, b int) bool { return a == b || slices.Contains(k.neighbours[a], b) }

func (k *skeleton) directed(from, to int) bool {
	return to < k.n && slices.Contains(k.families[to].parents, from)
}

// collides reports whether the tests show a → middle ← b.
func (k *skeleton) collides(a, middle, b int) bool {
	l := cmp.Or(k.all[[2]int{a, b}], k.all[[2]int{b, a}])
	return l != nil && l.separated && !slices.Contains(l.by, middle)
}

// direct adds the arc, unless the link has a direction or the rules or a cycle forbid it.
func (k *skeleton) direct(from, to int) bool {
	if to >= k.n || k.directed(from, to) || k.directed(to, from) || !k.open[to][from] ||
		len(k.families[to].parents) >= k.maxParents || !k.legal(move{parent: from, child: to}) {
		return false
	}
	k.families[to] = &family{parents: toggled(k.families[to].parents, from)}
	k.set(k.families)
	return true
}

// propagate directs the links that would otherwise make a new collider or a
// cycle, and reports whether there were any.
func (k *skeleton) propagate() (changed bool) {
	for _, l := range k.links {
		if l.b < k.n && !k.directed(l.a, l.b) && !k.directed(l.b, l.a) {
			changed = k.forced(l.a, l.b) && k.direct(l.a, l.b) || k.forced(l.b, l.a) && k.direct(l.b, l.a) || changed
		}
	}
	return changed
}

func (k *skeleton) forced(from, to int) bool {
	if k.ancestors[to].has(from) || slices.ContainsFunc(k.families[from].parents, func(p int) bool { return !k.adjacent(p, to) }) {
		return true
	}
	for _, c := range k.families[to].parents {
		for _, d := range k.families[to].parents {
			if !k.adjacent(c, d) && k.adjacent(from, c) && k.adjacent(from, d) && !k.directed(c, from) && !k.directed(d, from) {
				return true
			}
		}
	}
	return false
}
