package nettable

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/wardcast/wardcast/dbn"
)

// Describe writes a summary of a network, or of a template's later slice: its
// size, and each node's cluster, kind and parents.
func Describe(w io.Writer, s *dbn.Slice) error {
	clusters, modularity := s.Graph().Clusters()
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "%d nodes, %d arcs, %d clusters (modularity %.3f)\n\n", s.Len(), len(s.Arcs()), len(clusters), modularity)
	fmt.Fprintln(out, "cluster\tnode\tkind\tparents")
	for k, cluster := range clusters {
		for _, i := range cluster {
			node, kind := s.Nodes()[i], "table"
			if !node.Discrete() {
				kind = "gaussian"
			} else if node.Logit != nil {
				kind = "logit"
			}
			fmt.Fprintf(out, "%d\t%s\t%s\t%s\n", k+1, node.Name, kind, list(s, node.Parents))
		}
	}
	return out.Flush()
}

// DescribeNode writes one node's states, neighbours and Markov blanket, and
// the nodes that are d-separated from it by the given ones.
func DescribeNode(w io.Writer, net *dbn.Network, name string, given []string) error {
	var nodes []int
	for _, name := range append([]string{name}, given...) {
		i, err := find(net, namesOf(net.Variables()), name)
		if err != nil {
			return err
		}
		nodes = append(nodes, i)
	}
	g, i := net.Graph(), nodes[0]
	var independent []int
	for j, connected := range g.Connected(i, nodes[1:]) {
		if !connected && !slices.Contains(nodes, j) {
			independent = append(independent, j)
		}
	}
	v, s := net.Variables()[i], &net.Slice
	_, err := fmt.Fprintf(w, "node: %s\nstates: %s\nparents: %s\nchildren: %s\nMarkov blanket: %s\nindependent of: %s\n",
		v.Name, cmp.Or(strings.Join(v.States, ", "), "continuous"),
		list(s, g[i]), list(s, g.Children()[i]), list(s, g.Blanket(i)), list(s, independent))
	return err
}

func list(s *dbn.Slice, nodes []int) string {
	var names []string
	for _, i := range nodes {
		names = append(names, s.Variables()[i%s.Len()].Name)
		if i >= s.Len() {
			names[len(names)-1] += " (before)"
		}
	}
	return cmp.Or(strings.Join(names, ", "), "-")
}
