package triage

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/internal/parallel"
	"github.com/wardcast/wardcast/internal/sheet"
	"github.com/wardcast/wardcast/internal/tabular"
	"github.com/wardcast/wardcast/triage/crabns"
	"github.com/wardcast/wardcast/triage/isw"
	"github.com/wardcast/wardcast/triage/table"
)

// call returns the state to expect.
func (m *Model) call(chances []float64) int {
	if screening, ok := m.engine.(*isw.Model); ok {
		return floats.MaxIdx([]float64{screening.Threshold, chances[1]})
	}
	return floats.MaxIdx(chances)
}

func (m *Model) score(chances [][]float64) *float64 {
	if m.Method != CRABNs {
		return nil
	}
	return new(crabns.Median(chances[0]))
}

// predictions are the chances for each distinct row of a table, by outcome and state.
type predictions struct {
	of      []int // by row
	chances [][][]float64
}

func (m *Model) predictAll(t *table.Table) (predictions, error) {
	rows, err := m.engine.Rows(t)
	if err != nil {
		return predictions{}, err
	}
	var names, absent []string
	for i, f := range m.Fields() {
		names = append(names, f.Name)
		if !table.IsOutcome(f.Name) && f.Kind != table.Text && !slices.ContainsFunc(rows, func(row []float64) bool { return !math.IsNaN(row[i]) }) {
			absent = append(absent, f.Name)
		}
	}
	if !slices.ContainsFunc(rows, func(row []float64) bool { return len(table.KnownRows(row)) > 0 }) {
		return predictions{}, t.Errorf("it holds none of what the model asks: %s", strings.Join(names, ", "))
	} else if absent != nil {
		t.Notef("unknown in every row: %s", strings.Join(absent, ", "))
	}
	if !t.Has(m.engine.Outcomes()[0].Name) { // the stays have not ended
		for _, row := range rows {
			m.forgetNotYet(row)
		}
	}
	of, count := table.Distinct(rows)
	p, distinct := predictions{of, make([][][]float64, count)}, make([][]float64, count)
	for row, number := range of {
		distinct[number] = rows[row]
	}
	return p, parallel.Try(count, func(i int) (err error) {
		p.chances[i], err = m.engine.Chances(distinct[i])
		return err
	})
}

// WritePredictions writes a CSV row for each row of t: its identifiers, the
// chance of each outcome, and what to expect of the first.
func (m *Model) WritePredictions(w io.Writer, t *table.Table) error {
	p, err := m.predictAll(t)
	if err != nil {
		return err
	}
	ids := slices.DeleteFunc(slices.Clone(t.Columns), func(c *table.Column) bool { return !table.IsIdentifier(c.Name) })
	var cells []string
	for _, c := range ids {
		cells = append(cells, c.Name)
	}
	out := sheet.NewWriter(w)
	_ = out.Write(append(cells, m.header()...)) // Flush returns the first error
	figures := parallel.Map(len(p.chances), func(i int) []string { return m.cells(p.chances[i]) })
	for row, number := range p.of {
		cells = cells[:0]
		for _, c := range ids {
			cells = append(cells, c.Cell(row))
		}
		cells = append(cells, figures[number]...)
		_ = out.Write(cells)
	}
	return out.Flush()
}

func (m *Model) header() (names []string) {
	for _, f := range m.engine.Outcomes() {
		if len(f.States) == 2 && f.Name != table.StayDays {
			names = append(names, "p_"+f.Name)
			continue
		}
		for _, state := range f.States {
			names = append(names, "p_"+f.Name+"="+state)
		}
	}
	if m.Method == CRABNs {
		names = append(names, "score")
	}
	return append(names, "call")
}

func (m *Model) cells(chances [][]float64) (cells []string) {
	outcomes := m.engine.Outcomes()
	for i, states := range chances {
		if len(states) == 2 && outcomes[i].Name != table.StayDays {
			states = states[1:]
		}
		for _, chance := range states {
			cells = append(cells, strconv.FormatFloat(chance, 'f', 4, 64))
		}
	}
	if score := m.score(chances); score != nil {
		cells = append(cells, strconv.FormatFloat(*score, 'f', 1, 64))
	}
	return append(cells, outcomes[0].States[m.call(chances[0])])
}

// WriteText prints the assessment.
func (a Assessment) WriteText(w io.Writer) error {
	used := tabular.Table{Title: "Findings"}
	for _, name := range slices.Sorted(maps.Keys(a.Used)) {
		used.Add(name, a.Used[name])
	}
	for _, name := range a.Unused {
		used.Add(name, "not used by this model")
	}
	chances := tabular.Table{Title: "Chances", Note: strings.Join(append(slices.Clip(a.Notes), a.Caveat), " "), Header: []string{"", "this patient", "usual"}}
	for _, o := range a.Outcomes {
		for state, name := range o.States {
			if o.Meanings != nil {
				name += ", " + o.Meanings[state]
			}
			if len(o.States) > 2 || state == 1 {
				chances.Add(o.Label+": "+name, fmt.Sprintf("%.1f%%", 100*o.Chances[state]), fmt.Sprintf("%.1f%%", 100*o.Usual[state]))
			}
		}
	}
	if a.Score != nil {
		chances.Add("Median score, 0 to 100", fmt.Sprintf("%.0f", *a.Score), fmt.Sprintf("%.0f", crabns.Median(a.Outcomes[0].Usual)))
	}
	return tabular.Write(w, used, chances)
}
