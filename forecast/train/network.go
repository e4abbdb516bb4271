package train

import (
	"fmt"
	"math"
	"slices"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/fit"
	"github.com/wardcast/wardcast/dbn/structure"
	"github.com/wardcast/wardcast/forecast/internal/inputs"
)

// The network's size bounds the cost of every forecast.
const (
	maxNodes     = 56 // variables
	maxDrugNodes = 10
	maxParents   = 5
	maxSteps     = 42 // of one stay, to learn from
)

// learnNetwork learns the dynamic network's structure and parameters.
func (j *job) learnNetwork() error {
	nodes, constant := j.nodes()
	if err := j.layout.Bind(nodes); err != nil {
		return err
	}
	table, err := j.stepTable(nodes)
	if err != nil {
		return err
	}
	o := structure.Options{
		Method: j.Method, Score: j.Score, Required: j.Required, Forbidden: j.Forbidden, MaxParents: maxParents,
		Fit: fit.Options{Prior: 1, Seed: j.Seed, Iterations: j.networkEM, Constant: constant, Stable: true},
	}
	if j.Stage == Static {
		var network *dbn.Network
		network, err = structure.Network(j.ctx, table, o)
		if err == nil {
			j.layout.Network = network.Repeat()
		}
	} else {
		j.layout.Network, err = structure.Dynamic(j.ctx, table, o)
	}
	if err != nil {
		return fmt.Errorf("learning the network: %w", err)
	}
	if err := j.layout.Compile(); err != nil {
		return err
	}
	for i := range j.layout.Variables {
		kept := usuallyKept
		if j.layout.Variables[i].Indicator() {
			kept = min(max(j.layout.Persistence(i), 0.3), 0.98)
		}
		j.layout.Variables[i].Forgetting = j.forgetting(kept)
	}
	return nil
}

// usuallyKept is the share of its departure from typical that a variable keeps for a step, if it is no numeric node.
const usuallyKept = 0.8

// forgetting is the rate, a day, that leaves a share after one step.
func (j *job) forgetting(kept float64) float64 {
	return rounded(-math.Log(kept) * 24 / j.layout.Step.Duration().Hours())
}

// nodes returns the network's variables, and the names of those that never change.
// They are the commonest, with any that an expert's arc requires.
func (j *job) nodes() (nodes []dbn.Variable, constant []string) {
	named := func(name string) bool {
		return slices.ContainsFunc(slices.Concat(j.Required, j.Forbidden), func(a dbn.Arc) bool { return a.From == name || a.To == name })
	}
	for i, v := range j.layout.Variables {
		if len(v.Values)+len(v.Words) > 1 && (i < maxNodes || named(v.Code)) {
			nodes = append(nodes, dbn.Variable{Name: v.Code, States: v.Words})
			if v.Steady && len(v.Words) == 0 {
				constant = append(constant, v.Code)
			}
		}
	}
	nodes = append(nodes, dbn.Variable{Name: inputs.LevelNode, States: []string{"ward", "icu"}})
	users := map[string]int{}
	for _, drug := range j.layout.Drugs {
		users[drug] = j.count(func(s *stay) bool { return s.chart.Given(drug).Len() > 0 })
		if slices.ContainsFunc(j.stays, func(s *stay) bool { return s.unrecorded.drugs[drug] }) {
			delete(users, drug) // its node would read "not recorded" as "not given"
		}
	}
	common := commonest(users, leastStays, maxDrugNodes)
	for _, drug := range j.layout.Drugs {
		if name := inputs.DrugNode(drug); slices.Contains(common, drug) || named(name) {
			nodes = append(nodes, dbn.Variable{Name: name, States: []string{"no", "yes"}})
		}
	}
	return nodes, constant
}

// stepTable holds the steps of stays drawn at random, until there are enough.
func (j *job) stepTable(nodes []dbn.Variable) (*dbn.Table, error) {
	table := dbn.NewTable(nodes)
	for _, i := range j.rng.Perm(len(j.stays)) {
		steps := j.layout.Steps(j.stays[i].chart, max(maxSteps, j.Week+1))
		if j.Stage == Static {
			steps = steps[min(j.Week, len(steps)):min(j.Week+1, len(steps))]
		}
		table.Begin()
		for _, step := range steps {
			if err := table.Append(step); err != nil {
				return nil, err
			}
		}
		if table.Len() >= j.networkSteps {
			break
		}
	}
	if table.Len() == 0 { // nothing was measured, so every node keeps its prior
		return table, table.Append(dbn.Unobserved(len(nodes)))
	}
	return table, nil
}
