package madrid

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wardcast/wardcast/triage/table"
)

// In the made-up stays, a high LDH raises the chance of death from 0.1 to 0.7 and
// is often missing; steroids go mostly to those who die.
func madeUp() *table.Table {
	random := rand.New(rand.NewPCG(1, 1))
	rows := make([]table.Findings, 3000)
	for i := range rows {
		high := random.IntN(2)
		died := random.Float64() < 0.1+0.6*float64(high)
		rows[i] = table.Findings{
			"ldh": []string{"250", "501"}[high], "heart_rate": fmt.Sprint(50 + random.IntN(80)), "age": fmt.Sprint(20 + random.IntN(70)),
			"died": fmt.Sprint(died), "drug_steroid": fmt.Sprint(died == (random.Float64() < 0.9)), "stay_days": fmt.Sprint(1 + i%9),
		}
		if i%4 == 0 {
			rows[i]["ldh"] = ""
		}
	}
	return table.Of(rows...)
}

func TestLearnsPrunesAndAnswersPartialFindings(t *testing.T) {
	cases := madeUp()
	p, err := NewProblem(cases, Options{})
	if err != nil {
		t.Fatal(err)
	}
	m, err := p.Fit(t.Context(), cases)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(m.Pruned, []string{"heart_rate"}) {
		t.Errorf("pruned %v", m.Pruned)
	}
	if got := fmt.Sprint(m.Outcomes()[1].States); got != "[under 4 days 4 to 7 days 7 days or more]" {
		t.Errorf("the stay's states are %s", got)
	}
	for _, c := range []struct {
		findings    table.Findings
		death, drug float64
	}{
		{table.Findings{}, 0.4, 0.42},
		{table.Findings{"ldh": "250"}, 0.1, 0.18},
		{table.Findings{"ldh": "900", "age": "30"}, 0.7, 0.66},
		{table.Findings{"ldh": "250", "drug_steroid": "yes"}, 0.5, 1},
		// Beside its death, a past stay's drug is an outcome and no evidence.
		{table.Findings{"ldh": "250", "drug_steroid": "yes", "died": "yes"}, 0.1, 0.18},
	} {
		rows, err := m.Rows(table.Of(c.findings))
		if err != nil {
			t.Fatal(err)
		}
		chances, err := m.Chances(rows[0])
		if err != nil || math.Abs(chances[0][1]-c.death) > 0.06 || math.Abs(chances[2][1]-c.drug) > 0.06 {
			t.Errorf("%v gives %.2f (%v), want death %v and the drug %v", c.findings, chances, err, c.death, c.drug)
		}
	}
}
