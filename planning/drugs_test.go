package planning

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast/starter"
)

// Insulin is given only in intensive care, also to those who lie in other wards now.
func TestADrugIsCountedWhereItWillBeGiven(t *testing.T) {
	h := At(threeWards.charts(1), after(40), nil, nil)
	for _, modelled := range []bool{false, true} {
		for i, bed := range h.Beds {
			if modelled {
				h.Beds[i].Drugs = map[string]float64{"insulin": map[string]float64{"acute": 0.2, "east": 0.01, "icu": 0.7}[bed.Ward]}
			}
		}
		all := must(h.Forecast(Query{Drugs: true}))(t).Drugs
		near(t, "share of patients in icu", all[3].Patients.Mean/all[0].Patients.Mean, 1, 0.01)
		near(t, "share of days in icu", all[3].PatientDays.Mean/all[0].PatientDays.Mean, 1, 0.01)
		for _, q := range []Query{{Ward: "icu", Drugs: true}, {Level: clinical.ICU, Drugs: true}} {
			alone := must(h.Forecast(q))(t).Drugs
			near(t, "icu when asked for alone", alone[len(alone)-1].PatientDays.Mean, all[3].PatientDays.Mean, 1e-3)
		}
	}
}

func TestAModelsDrugThatNoStayHasHad(t *testing.T) {
	model := must(starter.Open("starter"))(t)
	charts := courses.charts(1)
	for now, others := range map[float64]bool{10: true, 60: false} {
		drugs := must(At(charts, after(now), nil, model).Forecast(Query{Drugs: true}))(t).Drugs
		if slices.ContainsFunc(drugs, func(d DrugDemand) bool { return d.Drug != "insulin" }) != others {
			t.Errorf("day %v: got %+v", now, drugs)
		}
		for _, d := range drugs {
			if d.PatientDays.Mean < 0.99*d.Patients.Mean {
				t.Errorf("day %v: fewer days than patients in %+v", now, d)
			}
		}
	}
}

// courses gives a drug daily to a third of the patients, for all of their stay.
var courses = queue{days: 84, peak: 8, course: func(r *rand.Rand, day float64) []clinical.Event {
	end := day + 8*r.ExpFloat64()
	events := []clinical.Event{move(clinical.Admit, day, "east"), leave(end, clinical.Alive)}
	if r.IntN(3) > 0 {
		return events
	}
	for ; day < end; day++ {
		events = append(events, clinical.Event{Time: after(day), Kind: clinical.Drug, Code: "insulin"})
	}
	return events
}}

// One hospital gives only seven weeks that do not overlap, so the scores are summed over several.
func TestDrugBacktest(t *testing.T) {
	const hospitals = 6
	var mean [3]Score
	for seed := range hospitals {
		scores := must(Backtest{}.Drugs(t.Context(), courses.charts(uint64(seed))))(t)
		for i, s := range scores[len(scores)-len(mean):] {
			mean[i].blend(s.Score, seed+1)
		}
	}
	for _, s := range mean {
		if s.MAE > 0.9*s.NaiveMAE || math.Abs(s.Bias) > s.MAE/2 || s.Cover80 < 0.7 {
			t.Errorf("got %+v", s)
		}
	}
}

func TestFoldKeepsEachStay(t *testing.T) {
	charts := courses.charts(1)
	outline := func(charts []*clinical.Chart) (stays [][3]int64) {
		for _, c := range charts {
			end, _, _ := c.Discharged()
			stays = append(stays, [3]int64{int64(c.Admitted().Sub(monday) % clinical.Week), int64(end.Sub(c.Admitted())), int64(c.Given("insulin").Len())})
		}
		slices.SortFunc(stays, func(a, b [3]int64) int { return slices.Compare(a[:], b[:]) })
		return stays
	}
	folded := Fold(charts, 2)
	if !slices.Equal(outline(folded), outline(charts)) || slices.ContainsFunc(folded, func(c *clinical.Chart) bool { return c.Admitted().After(after(15)) }) {
		t.Error("folding changed a stay's weekday, length or doses, or left it outside the two weeks")
	}
}
