package train

import (
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/internal/demand"
	"github.com/wardcast/wardcast/forecast/internal/future"
	"github.com/wardcast/wardcast/forecast/internal/inputs"
	"github.com/wardcast/wardcast/forecast/internal/score"
	"github.com/wardcast/wardcast/internal/learn"
	"github.com/wardcast/wardcast/internal/parallel"
)

// dosing is the samples that the drug nodes learn from, with one drug's terms for each.
type dosing struct {
	drug      string
	learnable bool
	terms     [][]float64 // its own use, then the patient's
	scaled    *learn.Scaled
}

// fitDemand fits the drug nodes in two levels. All drugs together teach how
// courses of treatment start and stop; each then departs from that as far as
// its own doses warrant.
func (j *job) fitDemand() error {
	m, drugs := &j.parts.Demand, j.layout.Drugs
	var rows []int
	var dosings []dosing
	if len(drugs) > 0 {
		m.Scaler = j.first.shareDrugTerms(j.demandScaler())
		rows = thin(j.where(func(s sample) bool { return len(s.unrecorded.drugs) < len(drugs) }), min(j.moments/2, 10*j.moments/len(drugs)))
		dosings = j.dosings(rows)
	}
	for _, w := range forecast.DemandWindows(j.Slice) {
		window := demand.Window{From: clinical.Span(w[0]), To: clinical.Span(w[1]), Drugs: j.fitWindow(w[0], w[1], rows, dosings)}
		j.carryDrugs(&window, rows, dosings)
		m.Windows = append(m.Windows, window)
	}
	return nil
}

func (j *job) demandScaler() learn.Scaler {
	curves := []learn.Curve{
		j.line(j.column(score.Death), 0.2), j.line(j.column(score.Stay), 1), j.line(inputs.DrugsRunning, 0.2),
	}
	for drug := range j.layout.Drugs {
		curves = append(curves, j.line(j.layout.DrugColumn(drug), 0.6))
	}
	for ward := range j.layout.Wards {
		curves = append(curves, j.line(j.layout.WardColumn(ward), 0.6))
	}
	if j.Stage != Learner {
		curves = append(curves, j.stateCurves(0.3)...)
	}
	return learn.Scaler{Curves: curves}
}

func (j *job) dosings(rows []int) []dosing {
	dosings := make([]dosing, len(j.layout.Drugs))
	for i, drug := range j.layout.Drugs {
		given := func(s *stay) bool { return s.chart.Given(drug).Len() > 0 }
		dosings[i] = dosing{drug: drug, learnable: j.learnable(given), terms: make([][]float64, len(rows))}
		if !dosings[i].learnable {
			j.card.BaseRates = append(j.card.BaseRates, forecast.DrugPrefix+drug)
		}
	}
	j.plot(rows, func(n int, s sample, c *future.Distribution) {
		row := j.rows[rows[n]]
		patient, shared := demand.NewPatient(s.time(s.at), row, c), j.parts.Demand.Scaler.Append(nil, row)
		for _, d := range dosings {
			use := patient.Use(s.chart.Given(d.drug))
			d.terms[n] = slices.Concat(use[:], shared)
		}
	})
	parallel.For(len(dosings), func(i int) { dosings[i].scaled = learn.Terms(dosings[i].terms) })
	return dosings
}

func (j *job) fitWindow(from, to time.Duration, rows []int, dosings []dosing) []learn.Linear {
	tasks, starts := make([]learn.Task, len(dosings)), make([]float64, len(dosings))
	var uses [][]float64
	pooled := learn.Task{Loss: learn.Logistic}
	for i, d := range dosings {
		task := j.doseTask(d.drug, from, to, rows)
		// Drugs differ most in how often they are started, so that is each one's own from the outset.
		starts[i] = baseRate(task, func(n int) bool { return d.terms[n][demand.Running] == 0 })
		for _, terms := range d.terms {
			task.Offset = append(task.Offset, starts[i]*(1-terms[demand.Running]))
		}
		for _, n := range task.Rows {
			if d.learnable {
				uses = append(uses, d.terms[n][:demand.UseTerms])
				pooled.Y, pooled.Offset = append(pooled.Y, task.Y[n]), append(pooled.Offset, task.Offset[n])
			}
		}
		tasks[i] = task
	}
	repeats := max(float64(len(rows))/float64(len(j.stays)), 1)
	var common learn.Linear
	if len(uses) > 0 {
		common = learn.FitLinear(learn.Terms(uses), pooled, repeats)
	}
	return parallel.Map(len(dosings), func(i int) learn.Linear {
		d, task := dosings[i], tasks[i]
		if given := floats.Sum(task.Y); !d.learnable || min(given, float64(len(task.Rows))-given) < leastOutcomes {
			return learn.Linear{Bias: baseRate(task, func(int) bool { return true }), Weights: make([]float64, len(d.terms[0]))}
		}
		for n, terms := range d.terms {
			task.Offset[n] += common.Score(terms[:demand.UseTerms])
		}
		node := learn.FitLinear(d.scaled, task, 8*repeats)
		floats.Add(node.Weights[:demand.UseTerms], common.Weights)
		node.Bias = rounded(node.Bias + common.Bias + starts[i])
		node.Weights[demand.Running] -= starts[i]
		roundAll(node.Weights)
		return node
	})
}

// baseRate is the smoothed log odds of the task's rows that pass a test.
func baseRate(task learn.Task, test func(row int) bool) float64 {
	yes, all := 0.5, 2.0
	for _, n := range task.Rows {
		if test(n) {
			yes, all = yes+task.Y[n], all+1
		}
	}
	return rounded(learn.Logit(yes / all))
}

// doseTask asks whether a drug was given in a window, of the samples whose stay
// was open at its start and seen to its end.
func (j *job) doseTask(drug string, from, to time.Duration, rows []int) learn.Task {
	task := learn.Task{Loss: learn.Logistic, Y: make([]float64, len(rows)), Rows: []int{}}
	for n, i := range rows {
		s := j.samples[i]
		start, end, doses := s.time(s.at).Add(from), s.time(s.at).Add(to), s.chart.Given(drug)
		if !s.unrecorded.drugs[drug] && s.days(start) < s.seen && (s.ended || s.days(end) <= s.seen) {
			task.Rows, task.Y[n] = append(task.Rows, n), flag(doses.Search(end) > doses.Search(start))
		}
	}
	return task
}
