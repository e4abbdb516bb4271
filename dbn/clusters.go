package dbn

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/community"
	"gonum.org/v1/gonum/graph/simple"
)

// Clusters divides the nodes into groups with many arcs within and few between
// them, and returns the groups, largest first, with their modularity. It takes
// the best of several runs of the Louvain method, on the arcs without their
// directions or lags. The same graph always gives the same clusters.
func (g Graph) Clusters() (clusters [][]int, modularity float64) {
	const runs = 8
	links := simple.NewUndirectedGraph()
	for i := range g {
		links.AddNode(simple.Node(i))
	}
	for i, parents := range g {
		for _, p := range parents {
			p %= len(g)
			if p != i {
				links.SetEdge(simple.Edge{F: simple.Node(p), T: simple.Node(i)})
			}
		}
	}
	if links.Edges().Len() == 0 {
		for i := range g {
			clusters = append(clusters, []int{i})
		}
		return clusters, 0
	}
	var best [][]graph.Node
	for run := range uint64(runs) {
		found := community.Modularize(links, 1, rand.NewPCG(run, 3)).Communities()
		if q := community.Q(links, found, 1); best == nil || q > modularity+1e-9 {
			best, modularity = found, q
		}
	}
	for _, members := range best {
		var cluster []int
		for _, member := range members {
			cluster = append(cluster, int(member.ID()))
		}
		slices.Sort(cluster)
		clusters = append(clusters, cluster)
	}
	slices.SortFunc(clusters, func(a, b []int) int { return cmp.Or(len(b)-len(a), slices.Compare(a, b)) })
	return clusters, modularity
}
