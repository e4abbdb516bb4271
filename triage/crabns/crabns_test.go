package crabns

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/triage/internal/banded"
	"github.com/wardcast/wardcast/triage/table"
)

func near(t *testing.T, name string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %.5g, want %.5g", name, got, want)
	}
}

func TestThePapersCasesFallInItsBands(t *testing.T) {
	cases, err := table.Read(strings.NewReader(`X1,X2,X3,X4,X5,X6,X7,X8,X9,X10,X11,X12,X13,X14,X15,X16,T
35,1,33,0,37.3,21,102,5,3,3,2,2,5.3,2.2,10.23,71,31
17,0,50,1,38.1,23,80,3,1,2,1,1,3.2,1.7,9.85,80,23
75,2,20,2,38.3,28,135,8,5,6,3,4,11.8,4.2,27.0,62,77
`), "Table 2")
	if err != nil {
		t.Fatal(err)
	}
	factors, _, _ := defined()
	m := Model{Network: banded.Network{Inputs: factors}, Grade: table.Grade}
	rows, err := m.Rows(cases)
	if err != nil {
		t.Fatal(err)
	}
	for row, want := range []string{"lmmllmmmmlmmmmmm", "hlhmlmlmllllllmm", "hhlhlhhhhhmhmmhh"} {
		got := ""
		for i, f := range factors {
			got += f.Names[int(f.State(rows[row][i]))][:1]
		}
		if got != want {
			t.Errorf("case %d is %s, want %s", row+1, got, want)
		}
	}
	if grades, scores, _ := m.grades(cases); fmt.Sprint(grades, scores) != "[1 0 3] [31 23 77]" {
		t.Errorf("grades %v, scores %v", grades, scores)
	}
}

func TestEquations(t *testing.T) {
	chances := []float64{0.1, 0.2, 0.4, 0.3} // cumulative: 0.1, 0.3, 0.7, 1
	near(t, "median", Median(chances), 50+25*(0.5-0.3)/(0.7-0.3), 1e-9)
	errors := probabilityErrors(chances, 1)
	near(t, "MPE", errors[0], (0.1-0.7-0.3)/3, 1e-9)
	near(t, "MSPE", errors[1], (0.01+0.49+0.09)/3, 1e-9)

	// One case of each grade, of which IV is called III.
	f := weighted("", []Case{{Grade: 0}, {Grade: 1}, {Grade: 2}, {Grade: 3}}, func(c Case) int { return min(c.Grade, 2) })
	near(t, "accuracy", f.Accuracy.Value, 0.3+0.7*0.75, 1e-9)
	near(t, "sensitivity", f.Sensitivity.Value, 0.6, 1e-9)
	near(t, "specificity", f.Specificity.Value, 0.7+0.3*2/3, 1e-9)
	near(t, "F-score", f.F.Value, 0.3+0.3*2/3, 1e-9)
}

func TestValidationCatchesOverconfidence(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var right, wrong []Case
	for range 400 {
		chances := []float64{0.4, 0.3, 0.2, 0.1}
		grade := dbn.Pick(chances, random)
		right, wrong = append(right, Case{Chances: chances, Grade: grade}), append(wrong, Case{Chances: []float64{0.85, 0.05, 0.05, 0.05}, Grade: grade})
	}
	if r, w := Validate(right, 1), Validate(wrong, 1); !r.MPE.IfRight.Acceptable || !r.MSPE.IfRight.Acceptable || w.MPE.IfRight.Acceptable || w.MSPE.IfRight.Acceptable {
		t.Errorf("right: %+v %+v\nwrong: %+v %+v", r.MPE, r.MSPE, w.MPE, w.MSPE)
	}
}

// known is the paper's graph on all 16 factors, in which each node tends to the mean level of its parents.
func known(t *testing.T) *Model {
	t.Helper()
	factors, groups, grade := defined()
	m := &Model{Network: banded.Network{Inputs: factors, Results: append(groups, grade)}, Scored: []bool{true, true, true, true}}
	var nodes []dbn.Node
	for i, parents := range m.paperGraph() {
		node := dbn.Node{Parents: parents, Table: []float64{0.4, 0.3, 0.3}}
		if i < factorCount {
			node.Variable = factors[i].Variable()
		} else {
			node.Variable, node.Table = m.Results[i-factorCount].Variable(), nil
			for config := range 81 {
				level := float64(config%3+config/3%3+config/9%3+config/27-4) / 2
				chances := make([]float64, len(node.States))
				for state := range chances {
					chances[state] = -1.5 * math.Pow(float64(state)-float64(len(chances)-1)/2-level, 2)
				}
				dbn.Softmax(chances)
				node.Table = append(node.Table, chances...)
			}
		}
		nodes = append(nodes, node)
	}
	var err error
	if m.Net, err = dbn.New(nodes); err != nil || m.Check() != nil {
		t.Fatal(err, m.Check())
	}
	return m
}

// sample draws cases from a model, with a value from each node's band.
func sample(m *Model, n int, seed uint64, scores bool) *table.Table {
	random, states := rand.New(rand.NewPCG(seed, 0)), make([]float64, m.Net.Len())
	rows := make([]table.Findings, n)
	for r := range rows {
		m.Net.Sample(states, random)
		rows[r] = table.Findings{table.Grade: fmt.Sprint(states[len(states)-1] + 1)}
		for i, f := range append(m.Inputs[:factorCount:factorCount], m.Results[:4]...) {
			for _, cut := range f.Cuts {
				for _, v := range []float64{math.Max(0, cut-0.01), cut + 0.01} {
					if f.State(v) == states[i] && (scores || i < factorCount) {
						rows[r][f.Name] = fmt.Sprint(v)
					}
				}
			}
		}
	}
	return table.Of(rows...)
}

func TestRecoversAKnownNetwork(t *testing.T) {
	truth := known(t)
	fresh, _ := truth.Rows(sample(truth, 200, 2, false))
	for _, c := range []struct {
		cases      int
		scores, k2 bool
		most       float64
	}{{3000, true, true, 0.04}, {3000, false, false, 0.08}, {250, true, false, 0.12}, {250, false, false, 0.17}} {
		cases := sample(truth, c.cases, 1, c.scores)
		p, err := NewProblem(cases, Options{K2: c.k2})
		if err != nil {
			t.Fatal(err)
		}
		m, err := p.Fit(t.Context(), cases)
		if err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(m.Net.Graph(), truth.Net.Graph()) {
			t.Errorf("K2 found %v", m.Net.Arcs())
		}
		usual, _ := truth.Chances(nil)
		var distance, guess float64
		for _, row := range fresh {
			got, _ := m.Chances(row)
			want, _ := truth.Chances(row)
			distance += floats.Distance(got[0], want[0], 1) / 2 / float64(len(fresh))
			guess += floats.Distance(usual[0], want[0], 1) / 2 / float64(len(fresh))
		}
		t.Logf("%+v: mean total variation from the true chances %.3f, and %.3f for the base rates", c, distance, guess)
		if distance > c.most {
			t.Errorf("that is over %v", c.most)
		}
	}
}
