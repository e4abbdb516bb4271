package mcdm

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wardcast/wardcast/triage/table"
)

func near(t *testing.T, name string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %.5g, want %.5g", name, got, want)
	}
}

func TestThePapersWorkedNumbers(t *testing.T) {
	first := closeness{}.with(0.5913)
	near(t, "dw", math.Sqrt(first.worst), 0.5913, 1e-9)
	near(t, "db", math.Sqrt(first.best), 0.4087, 1e-9)
	near(t, "s", first.score(), 0.5913, 1e-9)
	near(t, "s of the fourth", closeness{1.1871 * 1.1871, 0.9912 * 0.9912}.score(), 0.5450, 5e-5)
}

func TestSpearmanMatchesSciPy(t *testing.T) {
	a := newVariable([]float64{1, 2, 2, 4, 5, 7, 7, 9, math.NaN(), 3})
	b := newVariable([]float64{2, 1, 4, 4, math.NaN(), 6, 9, 5, 1, 2})
	c := newCorrelator([]float64{1, 2, 1, 1, 3, 1, 2, 1, 1, 0}).spearman(a, b)
	near(t, "r", c.R, 0.786214, 1e-6)
	near(t, "p", c.P, 0.011983, 1e-6)

	a, b = newVariable([]float64{0, 0, 0, 1, 1, 1, 1, 0}), newVariable([]float64{0, 0, 1, 1, 1, 0, 1, 0})
	near(t, "Kendall's tau", newCorrelator(slices.Repeat([]float64{1}, 8)).spearman(a, b).R, 0.5, 1e-12)
}

// Of 4 inputs the core is the first alone; the rest go by how little they repeat those before.
func TestTOPSISPutsRedundantAndInsignificantInputsLast(t *testing.T) {
	outcome := []Correlation{{0.9, 0.2}, {0.6, 0}, {-0.7, 0}, {0.3, 0}}
	between := [][]float64{{}, {0, 1, 0.9, 0.2}, {0, 0.9, 1, -0.1}, {0, 0.2, -0.1, 1}}
	order, _ := topsis(outcome, func(a, b int) float64 { return between[a][b] }, 4)
	third := math.Hypot(0.1, 0.8) / (math.Hypot(0.1, 0.8) + math.Hypot(0.9, 0.2))
	for i, want := range []ranked{{2, 0.7}, {3, 0.9}, {1, third}, {0, 0}} {
		near(t, "input", float64(order[i].input), float64(want.input), 0)
		near(t, "score", order[i].score, want.score, 1e-12)
	}
}

// In the made-up cases, a and b each shift by 2 and 1.5 deviations with the class, echo nearly repeats a, and the rest is noise.
func madeUp(t *testing.T, seed uint64, copies int) *table.Table {
	t.Helper()
	random, text := rand.New(rand.NewPCG(seed, 1)), "patient,noise,echo,a,colour,b,y\n"
	for i := range 600 {
		y := float64(i % 2)
		a := 2*y + random.NormFloat64()
		text += strings.Repeat(fmt.Sprintf("%d,%f,%f,%f,%s,%f,%g\n", i, random.NormFloat64(), a+random.NormFloat64()/2, a,
			[]string{"red", "green", "blue"}[random.IntN(3)], 1.5*y+random.NormFloat64(), y), copies)
	}
	cases, err := table.Read(strings.NewReader(text), "made-up")
	if err != nil {
		t.Fatal(err)
	}
	return cases
}

func TestFindsThePanelThatMadeTheCases(t *testing.T) {
	bayesAUC := 0.5 * math.Erfc(-2.5/2) // for a distance of 2.5
	for _, prefix := range []bool{false, true} {
		o := Options{Target: "y", Prefix: prefix, Tolerance: 0.01, Splits: 30}
		study, err := Run(t.Context(), madeUp(t, 1, 1), madeUp(t, 2, 1), o)
		if err != nil {
			t.Fatal(err)
		}
		// The top of the ranking may hold noise that happens to be significant, but never the echo.
		if panel := strings.Join(study.Panel, " "); panel != "a b" && (!prefix || panel != "a noise b") || study.Features[0].Rate < 0.9 {
			t.Errorf("the panel is %v; the splits chose %v", study.Panel, study.Subsets)
		}
		near(t, "AUC over splits", study.Results[o.way()].AUC.Value, bayesAUC, 0.02)
		near(t, "AUC on the second table", study.HeldOut.AUC.Value, bayesAUC, 0.02)
		if again, _ := Run(t.Context(), madeUp(t, 1, 1), nil, o); !reflect.DeepEqual(again.Features, study.Features) {
			t.Error("the same seed gave another ranking")
		}
	}
}

func TestSplitsKeepPatientsWholeAndClassesEven(t *testing.T) {
	cases := madeUp(t, 1, 3)
	_, s, err := cases.Problem("y", "", nil)
	if err != nil {
		t.Fatal(err)
	}
	var held [2]float64
	for i, count := range prepare(s).splitter(cases.Patients())(rand.New(rand.NewPCG(1, 1))) {
		if held[int(s.Y[i])] += count; count != 0 && count != 3 {
			t.Fatalf("%v of a patient's 3 rows are held out", count)
		}
	}
	if held != [2]float64{180, 180} {
		t.Errorf("held out %v", held)
	}
}
