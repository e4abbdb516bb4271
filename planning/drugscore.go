package planning

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/parallel"
	"github.com/wardcast/wardcast/internal/tabular"
)

// DrugScore sums up the forecasts of one measure of a drug's use in the week that ends Days ahead.
// The naive forecast is the use in the week before the forecast was made.
type DrugScore struct {
	Drug    string `json:"drug"`    // or All, for every drug's forecasts together
	Measure string `json:"measure"` // patients, patient_days, or ward_patient_days for each ward's own
	Score
}

// DrugScores are the rows of a back-test of drugs.
type DrugScores []DrugScore

// Drugs scores the demand for each drug, and then for all, in each whole week of the horizon and at least the first.
// Like Run, it scores nothing after the last admission. Nor does it forecast before a week has been seen.
func (b Backtest) Drugs(ctx context.Context, charts []*clinical.Chart) (DrugScores, error) {
	if err := b.Query.Check(); err != nil {
		return nil, err
	}
	q, weeks := b.Query, max(b.Query.days()/7, 1)
	q.Ward, q.Days, q.Step, q.Drugs, q.pointsOnly = cmp.Or(q.Ward, All), new(7*weeks), 0, true, true
	origins, end := b.origins(charts)
	origins = slices.DeleteFunc(origins, func(t time.Time) bool {
		return t.Add(clinical.Week).After(end) || !slices.ContainsFunc(charts, func(c *clinical.Chart) bool { return t.Sub(c.Admitted()) >= clinical.Week })
	})
	given := recordDoses(charts, Place{q.Ward, q.Level})
	if len(origins) == 0 || len(given.days) == 0 {
		return nil, fmt.Errorf("%w: a back-test of drugs needs drugs to have been given in that place, and admissions for a week before and after its first forecast", ErrQuery)
	}
	made, errs := make([]map[drugCell]DrugDemand, len(origins)), make([]error, len(origins))
	parallel.For(len(origins), func(i int) {
		errs[i] = ctx.Err()
		if errs[i] == nil {
			made[i], errs[i] = b.forecastDrugs(charts, origins[i], q)
		}
	})
	scores := map[DrugScore]*Score{}
	for i, now := range origins {
		for week := 1; week <= weeks && errs[i] == nil && !now.Add(time.Duration(week)*clinical.Week).After(end); week++ {
			given.score(scores, made[i], now, week)
		}
	}
	if err := ctx.Err(); err != nil || len(scores) == 0 { // a ward may be unknown at first, but not always
		return nil, cmp.Or(err, cmp.Or(errs...))
	}
	var each, all DrugScores
	for row, score := range scores {
		score.Days = row.Days
		row.Score = *score
		if row.Drug == All {
			all = append(all, row)
		} else {
			each = append(each, row)
		}
	}
	for _, rows := range []DrugScores{each, all} {
		slices.SortFunc(rows, func(a, b DrugScore) int {
			return cmp.Or(cmp.Compare(a.Drug, b.Drug), cmp.Compare(a.Days, b.Days), cmp.Compare(a.Measure, b.Measure))
		})
	}
	return append(each, all...), nil
}

type drugCell struct {
	drug, ward string
	week       int
}

func (b Backtest) forecastDrugs(charts []*clinical.Chart, now time.Time, q Query) (map[drugCell]DrugDemand, error) {
	r, err := b.Diary.At(charts, now, b.Zone, b.Model).Forecast(q)
	if err != nil {
		return nil, err
	}
	cells := map[drugCell]DrugDemand{}
	for _, d := range r.Drugs {
		cells[drugCell{d.Drug, d.Ward, d.Week}] = d
	}
	return cells, nil
}

// drugDay is a day of a stay on which a drug was given, at the time and in the ward of its first dose.
type drugDay struct {
	time time.Time
	stay *clinical.Chart
	ward string
}

// doseRecord is what was really given in a place.
type doseRecord struct {
	place Place
	days  map[string][]drugDay // by drug
	wards map[string]bool      // those where any drug was given
}

func recordDoses(charts []*clinical.Chart, place Place) doseRecord {
	r := doseRecord{place, map[string][]drugDay{}, map[string]bool{}}
	for _, stay := range charts {
		for drug, doses := range stay.Drugs() {
			eachDrugDay(stay, doses, doses.At(doses.Len()-1).Time, func(t time.Time) {
				if at := stay.PlaceAt(t); (place.Ward == All || place.Ward == at.Ward) && (place.Level == "" || place.Level == at.Level) {
					r.days[drug], r.wards[at.Ward] = append(r.days[drug], drugDay{t, stay, at.Ward}), true
				}
			})
		}
	}
	return r
}

// week returns a drug's patients, and its patient-days by ward and under All, in the week after a moment.
func (r doseRecord) week(drug string, from time.Time) (patients float64, days map[string]float64) {
	stays, days, until := map[*clinical.Chart]bool{}, map[string]float64{}, from.Add(clinical.Week)
	for _, d := range r.days[drug] {
		if d.time.After(from) && !d.time.After(until) {
			stays[d.stay] = true
			days[d.ward]++
			days[All]++
		}
	}
	return float64(len(stays)), days
}

// score adds one week of one forecast. A drug or a ward that the forecast did not know counts as forecast to be none.
func (r doseRecord) score(scores map[DrugScore]*Score, made map[drugCell]DrugDemand, now time.Time, week int) {
	for _, drug := range slices.Sorted(maps.Keys(r.days)) {
		add := func(measure string, forecast Band, naive, actual float64) {
			for _, name := range []string{drug, All} {
				row := DrugScore{name, measure, Score{Days: 7 * week}}
				scores[row] = cmp.Or(scores[row], &Score{})
				scores[row].add(forecast, naive, actual)
			}
		}
		patientsBefore, daysBefore := r.week(drug, now.Add(-clinical.Week))
		patients, days := r.week(drug, now.Add(time.Duration(week-1)*clinical.Week))
		whole := made[drugCell{drug, r.place.Ward, week}]
		add("patients", whole.Patients, patientsBefore, patients)
		add("patient_days", whole.PatientDays, daysBefore[All], days[All])
		for _, ward := range slices.Sorted(maps.Keys(r.wards)) {
			add("ward_patient_days", made[drugCell{drug, ward, week}].PatientDays, daysBefore[ward], days[ward])
		}
	}
}

// WriteCSV writes a row for each drug, week and measure.
func (s DrugScores) WriteCSV(w io.Writer) error { return tabular.WriteCSV(w, s.table()) }

// WriteText writes the same as a table for people.
func (s DrugScores) WriteText(w io.Writer) error { return tabular.Write(w, s.table()) }

func (s DrugScores) table() tabular.Table {
	t := tabular.Table{Title: `Back-test of drugs, beside "same as last week"`, Header: []string{"drug", "week", "measure", "forecasts", "mae", "naive_mae", "bias", "cover_80"}}
	for _, score := range s {
		t.Add(score.Drug, score.Days/7, score.Measure, score.Forecasts, score.MAE, score.NaiveMAE, score.Bias, score.Cover80)
	}
	return t
}
