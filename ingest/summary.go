package ingest

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/tabular"
)

// mostVariables is how many variables, drugs and outcomes a Summary describes.
const mostVariables = 256

// Summary describes events as they were read, before repeats are dropped and corrections applied.
// It keeps only a little for each patient and move. The zero value is ready.
type Summary struct {
	events, withdrawals, undescribed int

	patients  map[string]*patientSeen
	latest    *patientSeen // events in a run often share their patient
	variables map[string]*variableSeen
}

type patientSeen struct {
	id    string
	has   [mostVariables / 64]uint64
	moves []clinical.Event
}

type variableSeen struct {
	kind                     clinical.Kind
	code, unit               string
	index                    int
	count, patients, numbers int
	lowest, sum, highest     float64
}

// Add counts an event.
func (s *Summary) Add(e *clinical.Event) {
	s.events++
	if s.patients == nil {
		s.patients, s.variables = map[string]*patientSeen{}, map[string]*variableSeen{}
	}
	if s.latest == nil || s.latest.id != e.Patient {
		s.latest = s.patients[e.Patient]
		if s.latest == nil {
			s.latest = &patientSeen{id: e.Patient}
			s.patients[e.Patient] = s.latest
		}
	}
	switch {
	case e.Retracted:
		s.withdrawals++
	case e.Kind == clinical.Observation || e.Kind == clinical.Drug || e.Kind == clinical.OutcomeEvent:
		s.addReading(e)
	case e.Kind == clinical.Admit || e.Kind == clinical.Transfer || e.Kind == clinical.Discharge:
		s.latest.moves = append(s.latest.moves, *e)
	}
}

func (s *Summary) addReading(e *clinical.Event) {
	key := e.Code
	if e.Kind != clinical.Observation { // potassium is both measured and given
		key = string(e.Kind) + "\x00" + key
	}
	v := s.variables[key]
	if v == nil && len(s.variables) == mostVariables {
		s.undescribed++
		return
	} else if v == nil {
		v = &variableSeen{kind: e.Kind, code: e.Code, unit: e.Unit, index: len(s.variables), lowest: math.Inf(1), highest: math.Inf(-1)}
		s.variables[key] = v
	}
	v.count++
	word, bit := &s.latest.has[v.index/64], uint64(1)<<(v.index%64)
	if *word&bit == 0 {
		*word |= bit
		v.patients++
	}
	if x, ok := e.Value.Float(); ok && e.Kind == clinical.Observation {
		v.numbers, v.sum, v.lowest, v.highest = v.numbers+1, v.sum+x, min(v.lowest, x), max(v.highest, x)
	}
}

// Write prints the stays, their outcomes and moves, and each variable's coverage and range.
func (s *Summary) Write(w io.Writer, catalogue *clinical.Catalogue) {
	if s.events > 0 {
		_ = tabular.Write(w, s.stays(), s.readings(catalogue)) // it is only for a person to look at
		fmt.Fprintln(w)
	}
}

func (s *Summary) stays() tabular.Table {
	var cohort clinical.Cohort
	for _, id := range slices.Sorted(maps.Keys(s.patients)) {
		for _, e := range s.patients[id].moves {
			cohort.Add(e)
		}
	}
	charts, ends, wards, icus := cohort.Charts(), map[string]int{}, map[string]int{}, map[string]int{}
	transfers, escalations := 0, 0
	for _, c := range charts {
		_, outcome, _ := c.Discharged()
		ends[cmp.Or(string(outcome), "open")]++
		transfers, escalations = transfers+len(c.Moves())-1, escalations+len(c.Escalations())
		for _, move := range c.Moves() {
			if move.Level == clinical.ICU {
				icus[cmp.Or(move.Ward, "unnamed")]++
			} else {
				wards[cmp.Or(move.Ward, "unnamed")]++
			}
		}
	}
	t := tabular.Table{Title: fmt.Sprintf("Read %d events of %d patients", s.events, len(s.patients))}
	if len(charts) == 0 {
		t.Add("Stays", "0: there is no admission, and a model learns only from stays")
	} else {
		t.Add("Stays", fmt.Sprintf("%d, admitted from %s to %s", len(charts), charts[0].Admitted().Format(time.DateOnly), charts[len(charts)-1].Admitted().Format(time.DateOnly)))
		t.Add("Outcomes", commonest(ends, len(ends), "%s %d"))
		t.Add("Moves", fmt.Sprintf("%d, of which %d from a ward to intensive care", transfers, escalations))
		t.Add("Wards", cmp.Or(commonest(wards, 8, "%s %d"), "none"))
		t.Add("Intensive care", cmp.Or(commonest(icus, 12, "%s %d"), "none"))
	}
	if s.withdrawals > 0 {
		t.Add("Withdrawals", s.withdrawals)
	}
	return t
}

func (s *Summary) readings(catalogue *clinical.Catalogue) tabular.Table {
	t := tabular.Table{Title: "Variables", Header: []string{"name", "events", "patients", "lowest", "mean", "highest", "unit"}}
	brief := func(x float64) string { return strconv.FormatFloat(math.Round(x*100)/100, 'f', -1, 64) }
	for _, v := range slices.SortedFunc(maps.Values(s.variables), func(a, b *variableSeen) int {
		return cmp.Or(compareKinds(a.kind, b.kind), b.patients-a.patients, b.count-a.count, cmp.Compare(a.code, b.code))
	}) {
		name, share := v.code, fmt.Sprintf("%d%%", max(1, 100*v.patients/len(s.patients)))
		if v.kind != clinical.Observation {
			name += " (" + string(v.kind) + ")"
		}
		if v.numbers == 0 {
			t.Add(name, v.count, share, "", "", "", "")
		} else {
			t.Add(name, v.count, share, brief(v.lowest), brief(v.sum/float64(v.numbers)), brief(v.highest), v.unit)
		}
	}
	var notes []string
	if absent := slices.DeleteFunc([]string{"age", "resp_rate", "spo2", "systolic_bp", "heart_rate", "temperature", "creatinine"}, func(code string) bool { return s.variables[code] != nil }); len(absent) > 0 {
		for i, code := range absent {
			absent[i] = catalogue.Label(code)
		}
		notes = append(notes, "Not found: "+strings.Join(absent, ", ")+".")
	}
	if s.undescribed > 0 {
		notes = append(notes, fmt.Sprintf("%d events are of further variables.", s.undescribed))
	}
	t.Note = strings.Join(notes, " ")
	return t
}

func compareKinds(a, b clinical.Kind) int {
	order := []clinical.Kind{clinical.OutcomeEvent, clinical.Observation, clinical.Drug}
	return slices.Index(order, a) - slices.Index(order, b)
}
