package inputs

import (
	"math"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dbn"
)

var admitted = time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)

// pulseLayout reads one variable, whose score x/10 halves from one day to the next.
func pulseLayout(t *testing.T) *Layout {
	node := func(parents []int, r dbn.Regression) []dbn.Node {
		return []dbn.Node{{Variable: dbn.Variable{Name: "pulse"}, Parents: parents, Gaussian: []dbn.Regression{r}}}
	}
	network, err := dbn.NewTemplate(node(nil, dbn.Regression{Variance: 1}), node([]int{1}, dbn.Regression{Weights: []float64{0.5}, Variance: 0.75}))
	if err != nil {
		t.Fatal(err)
	}
	l := &Layout{
		Slice: clinical.Span(clinical.Week), Step: clinical.Span(clinical.Day), Network: network,
		Variables: []Variable{{Code: "pulse", Share: 1, Values: []float64{0, 200}, Scores: []float64{0, 20}}},
		Organs:    []Organ{{Name: "heart", Signs: []OrganSign{{Code: "pulse", From: 100, To: 150, Points: 2}}, Unmeasured: 0.25}},
	}
	if err := l.Compile(); err != nil {
		t.Fatal(err)
	}
	return l
}

// The carried totals must say what the chart's own summaries do.
func TestRowAgreesWithTheChart(t *testing.T) {
	l := pulseLayout(t)
	moment := rapid.Map(rapid.IntRange(-2, 200), func(n int) time.Time { return admitted.Add(time.Duration(n) * 3 * time.Hour) })
	rapid.Check(t, func(t *rapid.T) {
		record := clinical.NewRecord("p")
		record.Apply(clinical.Event{Time: admitted, Stay: "s", Kind: clinical.Admit})
		for _, at := range rapid.SliceOfN(moment, 0, 80).Draw(t, "times") {
			value := clinical.Number(rapid.Float64Range(30, 190).Draw(t, "pulse"))
			record.Apply(clinical.Event{Time: at, Stay: "s", Kind: clinical.Observation, Code: "pulse", Value: value})
		}
		chart, at, row := record.Chart("s"), moment.Draw(t, "at"), make([]float64, l.Width())
		l.Read(chart).Fill(row, at)

		pulse := chart.Observed("pulse")
		stay := pulse.Summarize(time.Time{}, at)
		want := map[int]float64{Burden: 0.25, Coverage: 0, l.Column(0, State): 0}
		if last := stay.Last.Time; stay.Count > 0 {
			day, recent := pulse.Summarize(last.Add(-clinical.Day), at), pulse.Summarize(last.Add(-6*time.Hour), at)
			daily := clinical.Slicing(clinical.Day)
			step := daily.Index(admitted, last)
			want = map[int]float64{
				Burden: 2 * min(max((recent.Mean-100)/50, 0), 1), Coverage: 1,
				l.Column(0, State):  chart.Slice(daily, step, at).Observations["pulse"].Mean / 10 * math.Pow(0.5, float64(daily.Index(admitted, at)-step)),
				l.Column(0, Recent): recent.Mean, l.Column(0, DayMean): day.Mean, l.Column(0, DayMax): day.Max,
				l.Column(0, Mean): stay.Mean, l.Column(0, Min): stay.Min, l.Column(0, Max): stay.Max,
				l.Column(0, Age):   at.Sub(last).Hours() / 24,
				l.Column(0, Count): float64(pulse.Summarize(at.Add(-clinical.Day), at).Count),
			}
			var all []float64
			for i := range stay.Count {
				x, _ := pulse.At(i).Value.Float()
				all = append(all, x)
			}
			if len(all) > 1 {
				want[l.Column(0, Deviation)] = stat.PopStdDev(all, nil)
			}
			if slice, ok := chart.Slice(clinical.Weekly, clinical.Weekly.Index(admitted, at), at).Observations["pulse"]; ok {
				want[l.Column(0, SliceMean)] = slice.Mean
			}
		}
		for column, x := range want {
			if !(math.Abs(row[column]-x) < 1e-3) {
				t.Fatalf("column %d is %v, want %v", column, row[column], x)
			}
		}
	})
}
