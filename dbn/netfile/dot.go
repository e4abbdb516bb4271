package netfile

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/wardcast/wardcast/dbn"
)

// WriteDOT draws a network, or a template's later slice, for Graphviz. Discrete
// nodes are boxes, each cluster has its colour, and lagged arcs are dashed.
func WriteDOT(w io.Writer, s *dbn.Slice) error {
	const colours = 12 // in the scheme
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, "digraph {\n  node [style=filled, colorscheme=set312];")
	clusters, _ := s.Graph().Clusters()
	for k, cluster := range clusters {
		for _, i := range cluster {
			shape := "ellipse"
			if s.Variables()[i].Discrete() {
				shape = "box"
			}
			fmt.Fprintf(out, "  \"%s\" [shape=%s, fillcolor=%d];\n", escape(s.Variables()[i].Name), shape, k%colours+1)
		}
	}
	for _, arc := range s.Arcs() {
		style := ""
		if arc.Lagged {
			style = " [style=dashed]"
		}
		fmt.Fprintf(out, "  \"%s\" -> \"%s\"%s;\n", escape(arc.From), escape(arc.To), style)
	}
	fmt.Fprintln(out, "}")
	return out.Flush()
}
