package netfile

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/wardcast/wardcast/dbn"
)

type bifParser struct {
	scanner
	nodes []dbn.Node
	vars  []dbn.Variable
	index map[string]int
	cells int // in all tables so far
}

// maxFileCells bounds the tables of one file: a default row can stand for many.
const maxFileCells = 4 * dbn.MaxCells

func parseBIF(source string) (*dbn.Network, error) {
	p := bifParser{scanner: scanner{source: source}, index: map[string]int{}}
	for p.next(); p.token != ""; {
		switch {
		case p.take("network"):
			for p.until("{") {
				p.word()
			}
			for p.skipProperty() {
			}
			p.expect("}")
		case p.take("variable"):
			p.variable()
		case p.take("probability"):
			p.probability()
		default:
			p.unexpected("network, variable or probability")
		}
	}
	if p.err != nil {
		return nil, p.err
	}
	if i := slices.IndexFunc(p.nodes, func(n dbn.Node) bool { return n.Table == nil }); i >= 0 {
		return nil, fmt.Errorf("%w: %s has no probabilities", dbn.ErrInvalid, p.nodes[i].Name)
	}
	return dbn.New(p.nodes)
}

func (p *bifParser) variable() {
	v := dbn.Variable{Name: p.word()}
	if _, twice := p.index[v.Name]; twice {
		p.fail("%s is declared twice", v.Name)
	}
	for p.expect("{"); p.until("}"); {
		if p.skipProperty() {
			continue
		}
		for _, token := range []string{"type", "discrete", "["} {
			p.expect(token)
		}
		count := p.word()
		p.expect("]")
		for p.expect("{"); p.until("}"); {
			v.States = append(v.States, p.word())
		}
		if count != strconv.Itoa(len(v.States)) {
			p.fail("%s lists %d states, not %s", v.Name, len(v.States), count)
		}
		p.take(";")
	}
	if len(v.States) == 0 || len(v.States) > dbn.MaxStates {
		p.fail("%s must have 1 to %d states", v.Name, dbn.MaxStates)
	}
	p.index[v.Name] = len(p.nodes)
	p.nodes, p.vars = append(p.nodes, dbn.Node{Variable: v}), append(p.vars, v)
}

// heading reads "( child | parents )", and returns nil after an error.
func (p *bifParser) heading() *dbn.Node {
	var family []int
	for p.expect("("); p.until(")"); p.take("|") {
		name := p.word()
		i, ok := p.index[name]
		if !ok {
			p.fail("%s is not a declared variable", name)
		}
		family = append(family, i)
	}
	switch {
	case len(family) == 0:
		p.fail("the probabilities name no variable")
	case p.err == nil && p.nodes[family[0]].Table != nil:
		p.fail("%s has its probabilities twice", p.nodes[family[0]].Name)
	}
	if p.err != nil {
		return nil
	}
	p.nodes[family[0]].Parents = family[1:]
	return &p.nodes[family[0]]
}

func (p *bifParser) probability() {
	node := p.heading()
	if node == nil {
		return
	}
	configs, states := dbn.NewFamily(p.vars, node.Parents).Configs, len(node.States)
	p.cells += configs * states
	if configs*states > dbn.MaxCells || p.cells > maxFileCells {
		p.fail("the table of %s", node.Name)
		p.err = fmt.Errorf("%w is %w", p.err, dbn.ErrTooLarge)
		return
	}
	node.Table = make([]float64, configs*states)
	given := make([]bool, configs)
	var numbers, fallback []float64
	read := func(count int) bool {
		at := p.at
		numbers = p.numbers(numbers[:0])
		if p.err == nil && len(numbers) != count {
			p.at = at
			p.fail("%s needs %d probabilities here, not %d", node.Name, count, len(numbers))
		}
		return p.err == nil
	}
	for p.expect("{"); p.until("}"); {
		switch {
		case p.take("("):
			config := p.config(node)
			if given[config] {
				p.fail("%s has this row twice", node.Name)
			}
			given[config] = read(states)
			if given[config] {
				copy(node.Table[config*states:], numbers)
			}
		case p.take("table"): // here the node's own state changes slowest
			for k := 0; k < len(node.Table) && (k > 0 || read(len(node.Table))); k++ {
				node.Table[k%configs*states+k/configs], given[k%configs] = numbers[k], true
			}
		case p.take("default"):
			read(states)
			fallback = slices.Clone(numbers)
		case !p.skipProperty():
			p.unexpected("a row of probabilities")
		}
	}
	for config, has := range given {
		if !has && copy(node.Table[config*states:][:states], fallback) == 0 {
			p.fail("the table of %s, which ends here, lacks a row", node.Name)
			return
		}
	}
}

// config reads the parents' states up to the closing parenthesis.
func (p *bifParser) config(node *dbn.Node) int {
	config := 0
	for _, parent := range node.Parents {
		name, v := p.word(), p.vars[parent]
		state := slices.Index(v.States, name)
		if state < 0 {
			p.fail("%s has no state %q", v.Name, name)
			return 0
		}
		config = config*len(v.States) + state
	}
	p.expect(")")
	return config
}

func writeBIF(w io.Writer, net *dbn.Network, tables [][]float64) error {
	out, vars := bufio.NewWriter(w), net.Variables()
	fmt.Fprint(out, "network unknown {\n}\n")
	for _, v := range vars {
		fmt.Fprintf(out, "variable %s {\n  type discrete [ %d ] { %s };\n}\n", quote(v.Name), len(v.States), join(v.States, ", ", quote))
	}
	row := make([]float64, net.Len())
	for i, node := range net.Nodes() {
		heading := quote(node.Name)
		if len(node.Parents) > 0 {
			heading += " | " + join(node.Parents, ", ", func(p int) string { return quote(vars[p].Name) })
		}
		fmt.Fprintf(out, "probability ( %s ) {\n", heading)
		for config := range net.Family(i).Configs {
			label := "table"
			net.Family(i).SetConfig(row, config)
			if len(node.Parents) > 0 {
				label = "(" + join(node.Parents, ", ", func(p int) string { return quote(vars[p].Format(row[p])) }) + ")"
			}
			fmt.Fprintf(out, "  %s %s;\n", label, join(tables[i][config*len(node.States):][:len(node.States)], ", ", number))
		}
		fmt.Fprint(out, "}\n")
	}
	return out.Flush()
}

func number(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }

func join[T any](items []T, between string, text func(T) string) string {
	texts := make([]string, len(items))
	for k, item := range items {
		texts[k] = text(item)
	}
	return strings.Join(texts, between)
}
