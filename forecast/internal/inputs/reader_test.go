package inputs

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast/internal/knowledge"
)

func TestThinningChangesNoInputAndCostsNoReplay(t *testing.T) {
	l := pulseLayout(t)
	l.Organs, l.Systems = nil, []knowledge.System{{Name: "heart", Signs: []knowledge.Sign{{Code: "pulse", Limits: [...]float64{90, 110, 130, 150}, Weight: 1}}}}
	if err := l.Compile(); err != nil {
		t.Fatal(err)
	}
	random, record, at := rand.New(rand.NewPCG(1, 1)), clinical.NewRecord("p"), admitted
	record.Apply(clinical.Event{Time: admitted.Add(95 * time.Minute), Stay: "s", Kind: clinical.Admit})
	for ; at.Before(admitted.Add(17 * clinical.Day)); at = at.Add(2 * time.Minute) {
		record.Apply(clinical.Event{Time: at, Stay: "s", Kind: clinical.Observation, Code: "pulse", Value: clinical.Number(math.Round(85 + 15*random.NormFloat64()))})
	}
	rowOf := func(r *Reader) []float64 {
		row := make([]float64, l.Width())
		r.Fill(row, at)
		return row
	}
	chart := record.Chart("s")
	following, readings := l.Read(chart), chart.Len()
	whole := rowOf(following)
	check := func(when string) {
		t.Helper()
		closed := following.now.steps
		if following.Recount(); following.now.steps != closed {
			t.Errorf("%s, the reader went back from step %d to %d", when, closed, following.now.steps)
		}
		kept := rowOf(following)
		following.Rewind(admitted.Add(8 * clinical.Day))
		for name, row := range map[string][]float64{"kept": kept, "rewound": rowOf(following), "new": rowOf(l.Read(chart))} {
			if diff := cmp.Diff(whole, row, cmpopts.EquateNaNs()); diff != "" {
				t.Errorf("%s, the row of a %s reader differs: %s", when, name, diff)
			}
		}
	}

	blocks := record.Seal(math.MaxInt)
	if record.Thin(); chart.Len() > readings/2 {
		t.Fatalf("%d of %d readings are left", chart.Len(), readings)
	}
	check("after thinning")
	snapshot := record.Snapshot()
	old := snapshot.Thinned()[5]
	if err := record.Unseal(old, blocks[old]); err != nil {
		t.Fatal(err)
	}
	check("after a block came back")
}
