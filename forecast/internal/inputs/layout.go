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
	"github.com/wardcast/wardcast/forecast/internal/knowledge"
)

// Layout says what is read from a chart. Call Compile before using it.
type Layout struct {
	Slice clinical.Span `json:"slice"`
	// Step is the network's time step. It divides Slice.
	Step      clinical.Span `json:"step"`
	Variables []Variable    `json:"variables"`
	// A layout of format 2 has Systems, and one of format 1 has Organs.
	Systems []knowledge.System `json:"systems,omitempty"`
	Organs  []Organ            `json:"organs,omitzero"`
	Wards   []string           `json:"wards"`
	Drugs   []string           `json:"drugs"`
	Network *dbn.Template      `json:"network"`
	// AddedDrugs are those of Drugs that came by adapting. DrugsRunning does not count them.
	AddedDrugs []string `json:"added_drugs,omitempty"`

	filter          *kalman.Filter
	codes           []string       // of the variables, and then of the signs that are no variable
	positions       map[string]int // in codes
	signs           []Sign
	width           int
	pulse, systolic int // positions among the variables, or -1
	nodes           int
	levelNode       int // -1 if the network lacks it, as for the other nodes
	drugNodes       []int
	workspaces      sync.Pool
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
	Burden              // the sum of the systems' points
	MeanBurden          // the same for the stay's mean readings
	BurdenChange        // how far the recent readings lie above the stay's mean ones
	ContextColumns
)

func (l *Layout) organColumn(organ int) int { return ContextColumns + organ }

// WardColumn is 1 while the patient lies in a ward.
func (l *Layout) WardColumn(ward int) int { return l.organColumn(len(l.Organs)) + ward }

// DrugColumn is 1 if a drug was given in the last day.
func (l *Layout) DrugColumn(drug int) int { return l.WardColumn(len(l.Wards)) + drug }

// Column is the column of one statistic of a variable.
func (l *Layout) Column(variable int, s Statistic) int {
	return l.DrugColumn(len(l.Drugs)) + variable*int(Statistics) + int(s)
}

// hourly reports whether the layout is of format 2, whose rows go on with the columns below.
func (l *Layout) hourly() bool { return len(l.Systems) > 0 }

// WholeColumn is the column of something about the whole chart.
func (l *Layout) WholeColumn(w Whole) int { return l.Column(len(l.Variables), 0) + int(w) }

// SystemColumn holds a system's points.
func (l *Layout) SystemColumn(system int) int { return l.WholeColumn(Wholes) + system }

// HourlyColumn is the column of one hourly statistic of a variable.
func (l *Layout) HourlyColumn(variable int, h Hourly) int {
	return l.SystemColumn(len(l.Systems)) + variable*int(HourlyStatistics) + int(h)
}

// States returns the columns of the network's estimates.
func (l *Layout) States() (columns []int) {
	for i := range l.Variables {
		columns = append(columns, l.Column(i, State))
	}
	return columns
}

// Signs returns the signs of all systems. Their gradings end the row. Do not change the result.
func (l *Layout) Signs() []Sign { return l.signs }

// Width is the length of a row.
func (l *Layout) Width() int { return l.width }

// Codes returns all that is read: the variables, and then the signs that are no variable. Do not change the result.
func (l *Layout) Codes() []string { return l.codes }

// Find returns the position of a variable, or -1.
func (l *Layout) Find(code string) int {
	return slices.IndexFunc(l.Variables, func(v Variable) bool { return v.Code == code })
}

// Reads reports whether a value of a variable counts as a reading.
func (l *Layout) Reads(code string, value clinical.Value) bool {
	if i := l.Find(code); i >= 0 {
		_, ok := l.Variables[i].Number(value)
		return ok
	}
	return slices.ContainsFunc(l.signs, func(s Sign) bool {
		_, ok := s.Grade(value)
		return ok && s.Code == code
	})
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
	l.codes, l.positions = nil, map[string]int{}
	for i := range l.Variables {
		v := &l.Variables[i]
		if err := v.check(); err != nil {
			return err
		}
		l.positions[v.Code], v.node = i, node(v.Code, len(v.Words))
		l.codes = append(l.codes, v.Code)
	}
	if err := l.bindSigns(); err != nil {
		return err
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

func (l *Layout) bindSigns() error {
	l.signs, l.width = nil, l.Column(len(l.Variables), 0)
	l.pulse, l.systolic = l.Find("heart_rate"), l.Find("systolic_bp")
	if l.hourly() {
		l.width = l.HourlyColumn(len(l.Variables), 0)
	}
	for system := range l.Systems {
		for i := range l.Systems[system].Signs {
			known := &l.Systems[system].Signs[i]
			if err := known.Check(); err != nil {
				return err
			}
			if _, read := l.positions[known.Code]; !read {
				l.positions[known.Code], l.codes = len(l.codes), append(l.codes, known.Code)
			}
			s := Sign{known, l.Find(known.Code), system, l.positions[known.Code], l.width}
			if s.Variable >= 0 && len(s.Words) == 0 && len(l.Variables[s.Variable].Words) > 0 {
				return fmt.Errorf("%q has words, but its sign takes numbers", s.Code)
			}
			l.signs, l.width = append(l.signs, s), l.width+int(s.gradings())
		}
	}
	return nil
}
