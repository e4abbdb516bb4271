package nettable

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/netfile"
)

// A Design is a structure whose parameters are to be fitted.
type Design struct {
	Arcs []dbn.Arc
	// Variables are all of the nodes, if the structure came with them.
	Variables []dbn.Variable
	// Hidden gives the number of states of each further node that has no
	// column: 0 if it is continuous.
	Hidden map[string]int
}

// LoadDesign reads a network's file, or else a table of arcs.
func LoadDesign(path string) (Design, error) {
	if _, err := netfile.FormatOf(path); err != nil {
		arcs, err := ReadArcs(path)
		return Design{Arcs: arcs}, err
	}
	net, err := netfile.Load(path)
	if err != nil {
		return Design{}, err
	}
	return Design{Arcs: net.Arcs(), Variables: net.Variables()}, nil
}

// Read reads the data for a design. It returns a table with a column for each
// node, all gaps for a hidden one, and the graph on those columns.
func (d Design) Read(ctx context.Context, r Reader, path string) (*dbn.Table, dbn.Graph, error) {
	r.Variables = d.Variables
	if d.Variables != nil {
		r.Only = namesOf(d.Variables)
	}
	read, err := r.Read(ctx, path)
	if err != nil {
		return nil, nil, err
	}
	table, vars := &dbn.Table{}, slices.Clone(d.Variables)
	if vars == nil {
		vars = read.Variables()
	}
	for _, name := range slices.Sorted(maps.Keys(d.Hidden)) {
		v := dbn.Variable{Name: name}
		if d.Hidden[name] < 0 || d.Hidden[name] > dbn.MaxStates {
			return nil, nil, fmt.Errorf("%w: hidden node %s must have 0 to %d states", dbn.ErrData, name, dbn.MaxStates)
		}
		for s := range d.Hidden[name] {
			v.States = append(v.States, "s"+strconv.Itoa(s+1))
		}
		vars = append(vars, v)
	}
	for _, v := range vars {
		c := dbn.Column{Variable: v}
		switch at, err := read.Find(v.Name); {
		case err == nil:
			c = read.Columns[at]
		case v.Discrete():
			c.Codes = slices.Repeat([]uint8{dbn.Gap}, read.Len())
		default:
			c.Values = dbn.Unobserved(read.Len())
		}
		if _, err := read.Find(v.Name); err != nil && r.Note != nil {
			r.Note(v.Name + " has no column, and is fitted as a hidden node")
		}
		table.Columns = append(table.Columns, c)
	}
	Respell(table, d.Arcs)
	g, err := dbn.NewGraph(vars, d.Arcs)
	return table, g, err
}
