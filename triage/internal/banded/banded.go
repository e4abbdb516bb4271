// Package banded is what the two triage networks share: findings cut into named
// bands, and a discrete network over them.
package banded

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/junction"
	"github.com/wardcast/wardcast/internal/tabular"
	"github.com/wardcast/wardcast/triage/table"
)

// Factor is a field as a node. A number falls in the band after the last cut
// that it reaches; a choice needs neither.
type Factor struct {
	table.Field
	Cuts  dbn.Bins `json:"cuts,omitempty"`
	Bands []int    `json:"bands,omitempty"` // the state of each; both ends may have the same
	Names []string `json:"names,omitempty"` // of the states
}

// Define reads a shipped definition: CSV of name, label, group, unit and either
// states ("no yes") or bands ("low < 36 <= normal <= 38 < high"). It panics on a
// fault, which would be the program's. The states of bands come in the given
// order or, failing that, as they appear.
func Define(definition string, order ...string) []Factor {
	reader := csv.NewReader(strings.NewReader(definition))
	reader.Comment = '#'
	records, err := reader.ReadAll()
	if err != nil {
		panic(err)
	}
	var factors []Factor
	for _, r := range records[1:] {
		f, words := Factor{Field: table.Measure(r[0])}, strings.Fields(r[4])
		f.Label, f.Group, f.Unit = r[1], r[2], r[3]
		if strings.Contains(r[4], "<") {
			f.cut(words, order)
		} else {
			f.Kind, f.States = table.Choice, words
		}
		factors = append(factors, f)
	}
	return factors
}

func (f *Factor) cut(words, order []string) {
	if slices.Contains(order, words[0]) {
		f.Names = order
	}
	for band := range slices.Chunk(words, 4) {
		if !slices.Contains(f.Names, band[0]) {
			f.Names = append(f.Names, band[0])
		}
		f.Bands = append(f.Bands, slices.Index(f.Names, band[0]))
		if len(band) == 1 {
			return
		}
		cut, err := strconv.ParseFloat(band[2], 64)
		if err != nil {
			panic(err)
		}
		if band[1] == "<=" {
			cut = math.Nextafter(cut, math.Inf(1))
		}
		f.Cuts = append(f.Cuts, cut)
	}
}

// Variable returns the factor's node.
func (f Factor) Variable() dbn.Variable {
	if f.Kind == table.Choice {
		return dbn.Variable{Name: f.Name, States: f.States}
	}
	return dbn.Variable{Name: f.Name, States: f.Names}
}

// State returns the state that one of the field's values falls in; NaN stays so.
func (f Factor) State(value float64) float64 {
	if f.Kind == table.Choice || math.IsNaN(value) {
		return value
	}
	if f.Unit == "" && table.IsBound(value) { // a count or a score, so "<1" is 0
		value = math.Round(table.Inside(value))
	}
	return float64(f.Bands[int(f.Cuts.Index(value))])
}

// Read returns the factor's state in each row of a table.
func (f Factor) Read(t *table.Table) ([]float64, error) {
	values, err := t.Values(f.Field)
	for i, v := range values {
		values[i] = f.State(v)
	}
	return values, err
}

// Column returns the node's column, from each row's state.
func (f Factor) Column(states []float64) dbn.Column {
	c := dbn.Column{Variable: f.Variable(), Codes: make([]uint8, len(states))}
	for row, state := range states {
		c.Set(row, state)
	}
	return c
}

// Fields returns the factors' fields.
func Fields(factors []Factor) []table.Field {
	fields := make([]table.Field, len(factors))
	for i, f := range factors {
		fields[i] = f.Field
	}
	return fields
}

// Outcomes returns each factor as a choice among its node's states.
func Outcomes(factors []Factor) []table.Field {
	fields := make([]table.Field, len(factors))
	for i, f := range factors {
		fields[i] = table.Field{Name: f.Name, Label: f.Label, Group: f.Group, Kind: table.Choice, States: f.Variable().States}
	}
	return fields
}

// Names returns the factors' names.
func Names(factors []Factor) []string {
	names := make([]string, len(factors))
	for i, f := range factors {
		names[i] = f.Name
	}
	return names
}

// Learnable reports whether at least so many states are known, and they differ.
func Learnable(states []float64, least int) bool {
	known := table.KnownRows(states)
	return len(known) >= least && slices.ContainsFunc(known, func(row int) bool { return states[row] != states[known[0]] })
}

// Held returns the factors that can be learned from a table, among those named (nil: all).
func Held(t *table.Table, factors []Factor, only []string, least int) ([]Factor, error) {
	var held []Factor
	var lacking []string
	names := Names(factors)
	for _, f := range factors {
		if only != nil && !slices.Contains(only, f.Name) {
			continue
		}
		states, err := f.Read(t)
		if err != nil {
			return nil, err
		}
		if Learnable(states, least) {
			held = append(held, f)
		} else {
			lacking = append(lacking, f.Name)
		}
	}
	for _, name := range only {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("%q is not one of the model's variables: %s", name, strings.Join(names, ", "))
		}
	}
	if held == nil {
		return nil, t.Errorf("it has none of the model's variables with %d or more values that differ: %s", least, strings.Join(lacking, ", "))
	}
	if lacking != nil {
		t.Notef("left out as absent, rare or constant: %s", strings.Join(lacking, ", "))
	}
	return held, nil
}

// Network has a node for each input, and then for each outcome.
type Network struct {
	Inputs  []Factor     `json:"inputs"`
	Results []Factor     `json:"outcomes"`
	Net     *dbn.Network `json:"network"`

	queries *sync.Pool
}

// Compile checks the network against its factors, and readies it for queries.
func (n *Network) Compile() error {
	factors := slices.Concat(n.Inputs, n.Results)
	if n.Net == nil || len(n.Results) == 0 || n.Net.Len() != len(factors) {
		return errors.New("the network does not have a node for each input and outcome")
	}
	for i, f := range factors {
		stray := slices.ContainsFunc(f.Bands, func(state int) bool { return state < 0 || state >= len(f.Names) })
		if f.Check() != nil || stray || f.Kind != table.Choice && len(f.Bands) != len(f.Cuts)+1 ||
			!slices.Equal(f.Variable().States, n.Net.Variables()[i].States) {
			return fmt.Errorf("the bands of %q do not match its node", f.Name)
		}
	}
	tree, err := junction.Compile(n.Net)
	n.queries = &sync.Pool{New: func() any { return tree.Query() }}
	return err
}

// Ask returns the chances of each outcome, given the field values of the first nodes.
func (n *Network) Ask(values []float64) ([][]float64, error) {
	evidence := dbn.Unobserved(n.Net.Len())
	for i, v := range values {
		if i < len(n.Inputs) {
			evidence[i] = n.Inputs[i].State(v)
		} else {
			evidence[i] = n.Results[i-len(n.Inputs)].State(v)
		}
	}
	query := n.queries.Get().(*junction.Query)
	defer n.queries.Put(query)
	if err := query.Run(evidence); err != nil {
		return nil, err
	}
	chances := make([][]float64, len(n.Results))
	for i := range chances {
		chances[i] = slices.Clone(query.Marginal(len(n.Inputs) + i))
	}
	return chances, nil
}

// Structure lists each node's states, with their shares, and its parents.
func (n *Network) Structure() tabular.Table {
	t := tabular.Table{Title: "The network", Header: []string{"node", "states", "parents"}}
	query := n.queries.Get().(*junction.Query)
	defer n.queries.Put(query)
	_ = query.Run(nil) // no evidence is never impossible
	for i, node := range n.Net.Nodes() {
		var states, parents []string
		for state, chance := range query.Marginal(i) {
			states = append(states, fmt.Sprintf("%s %.0f%%", node.States[state], 100*chance))
		}
		for _, parent := range node.Parents {
			parents = append(parents, n.Net.Nodes()[parent].Name)
		}
		t.Add(node.Name, states, parents)
	}
	return t
}
