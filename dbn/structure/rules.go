package structure

import (
	"fmt"
	"math"
	"slices"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/fit"
)

// rules are the expert's constraints on one slice, by position.
type rules struct {
	n, width   int // nodes, and possible parents: twice as many in a later slice
	required   dbn.Graph
	open       [][]bool // by child and parent: the arc may be added and removed
	tier       []int    // from 1; 0 is none
	maxParents int
}

func newRules(cases *fit.Cases, o Options) (*rules, error) {
	vars := cases.Variables()
	r := &rules{n: len(vars), width: len(cases.Parents), maxParents: o.MaxParents}
	if r.maxParents == 0 {
		r.maxParents = math.MaxInt
	}
	forbidden, err := dbn.NewGraph(vars, o.Forbidden)
	if err != nil {
		return nil, err
	}
	r.required, err = dbn.NewGraph(vars, o.Required)
	if err != nil {
		return nil, err
	}
	if _, err := r.required.Check(vars, true); err != nil {
		return nil, fmt.Errorf("required arcs: %w", err)
	}
	r.tier, err = tiers(vars, o.Tiers)
	if err != nil {
		return nil, err
	}
	for child := range r.n {
		open := make([]bool, 2*r.n)
		for p := range open {
			backward := p < r.n && r.tier[child] > 0 && r.tier[p] > r.tier[child]
			open[p] = p != child && !backward && !slices.Contains(forbidden[child], p)
		}
		required := r.required[child]
		if own := r.n + child; open[own] && !slices.Contains(required, own) {
			required = append(required, own)
		}
		for _, p := range required {
			if !open[p] {
				return nil, fmt.Errorf("%w: the arc from %s to %s is required, but is forbidden or runs against the tiers",
					dbn.ErrInvalid, vars[p%r.n].Name, vars[child].Name)
			}
			open[p] = false
		}
		if cases.Fixed[child] {
			clear(open)
			required = nil
		}
		slices.Sort(required)
		r.required[child] = slices.DeleteFunc(required, func(p int) bool { return p >= r.width })
		r.open = append(r.open, open[:r.width])
	}
	return r, nil
}

func tiers(vars []dbn.Variable, groups [][]string) ([]int, error) {
	tier := make([]int, len(vars))
	for k, names := range groups {
		for _, name := range names {
			i := slices.IndexFunc(vars, func(v dbn.Variable) bool { return v.Name == name })
			if i < 0 {
				return nil, fmt.Errorf("%w: tier %d: there is no variable %q", dbn.ErrUnknown, k+1, name)
			}
			if tier[i] != 0 && tier[i] != k+1 {
				return nil, fmt.Errorf("%w: %s is in two tiers", dbn.ErrInvalid, name)
			}
			tier[i] = k + 1
		}
	}
	return tier, nil
}

// toggled returns a new sorted list of parents, with p added or removed.
func toggled(parents []int, p int) []int {
	at, found := slices.BinarySearch(parents, p)
	if found {
		return slices.Concat(parents[:at], parents[at+1:])
	}
	return slices.Concat(parents[:at], []int{p}, parents[at:])
}
