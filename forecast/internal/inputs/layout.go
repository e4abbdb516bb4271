// Package inputs reads a chart, as it stood at some moment, into one row of
// numbers: the network's belief, summaries of the readings, and the place of care.
// Training and forecasting both see charts through it alone.
package inputs

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/kalman"
)

// Layout says what is read from a chart. Call Compile before using it.
type Layout struct {
	Slice clinical.Span `json:"slice"`
	// Step is the network's time step. It divides Slice.
	Step      clinical.Span `json:"step"`
	Variables []Variable    `json:"variables"`
	Organs    []Organ       `json:"organs"`
	Wards     []string      `json:"wards"`
	Drugs     []string      `json:"drugs"`
	Network   *dbn.Template `json:"network"`

	filter     *kalman.Filter
	positions  map[string]int // of the variables
	nodes      int
	levelNode  int // -1 if the network lacks it, as for the other nodes
	drugNodes  []int
	workspaces sync.Pool
}

// The columns that begin every row. Times are in days.
const (
	Elapsed      = iota // since admission
	InICU               // 1 in intensive care
	SinceMove           // since the admission or the last transfer
	EverICU             // 1 once the stay has been in intensive care
	Moves               // transfers so far
	Coverage            // how much of the usual panel has been measured, 0 to 1
	Quiet               // since the newest reading
	DrugsRunning        // drugs given in the last day
	Burden              // the sum of the organs' points
	MeanBurden          // the same for the stay's mean readings
	BurdenChange        // since the first readings
	ContextColumns
)

// OrganColumn holds an organ's points.
func (l *Layout) OrganColumn(organ int) int { return ContextColumns + organ }

// WardColumn is 1 while the patient lies in a ward.
func (l *Layout) WardColumn(ward int) int { return l.OrganColumn(len(l.Organs)) + ward }

// DrugColumn is 1 if a drug was given in the last day.
func (l *Layout) DrugColumn(drug int) int { return l.WardColumn(len(l.Wards)) + drug }

// Column is the column of one statistic of a variable.
func (l *Layout) Column(variable int, s Statistic) int {
	return l.DrugColumn(len(l.Drugs)) + variable*int(Statistics) + int(s)
}

// Width is the length of a row.
func (l *Layout) Width() int { return l.Column(len(l.Variables), 0) }

// Find returns the position of a variable, or -1.
func (l *Layout) Find(code string) int {
	return slices.IndexFunc(l.Variables, func(v Variable) bool { return v.Code == code })
}

// LevelNode names the network's node for the level of care, whose states are ward and icu.
const LevelNode = "level of care"

// DrugNode names the network's node that says whether a drug was given in a step.
func DrugNode(drug string) string { return drug + " given" }

// Compile checks the layout and prepares it for [Layout.Read].
func (l *Layout) Compile() (err error) {
	if l.Network == nil {
		return errors.New("the network is missing")
	}
	if err := l.Bind(l.Network.Variables()); err != nil {
		return err
	}
	l.filter, err = kalman.Compile(l.Network)
	return err
}

// Bind is Compile for a network that has yet to be learnt. It is enough for [Layout.Steps].
func (l *Layout) Bind(nodes []dbn.Variable) error {
	if _, err := clinical.NewSlicing(l.Slice.Duration()); err != nil {
		return err
	}
	if l.Step.Duration() < time.Hour || l.Step > l.Slice {
		return fmt.Errorf("a step of %v does not fit a slice of %v", l.Step, l.Slice)
	}
	node := func(name string, states int) int {
		return slices.IndexFunc(nodes, func(v dbn.Variable) bool { return v.Name == name && len(v.States) == states })
	}
	l.positions = map[string]int{}
	for i := range l.Variables {
		v := &l.Variables[i]
		if err := v.check(); err != nil {
			return err
		}
		l.positions[v.Code], v.node = i, node(v.Code, len(v.Words))
	}
	for i := range l.Organs {
		if err := l.Organs[i].bind(l); err != nil {
			return err
		}
	}
	l.nodes, l.levelNode, l.drugNodes = len(nodes), node(LevelNode, 2), nil
	for _, drug := range l.Drugs {
		l.drugNodes = append(l.drugNodes, node(DrugNode(drug), 2))
	}
	return nil
}
