package evaluate

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast/gate"
	"github.com/wardcast/wardcast/internal/metrics"
	"github.com/wardcast/wardcast/internal/tabular"
)

// WriteText prints the report's tables, and then its verdicts.
func (r *Report) WriteText(w io.Writer) error {
	if _, err := fmt.Fprintf(w, "%s\n\n", strings.Join(append(r.summary(), r.cautions()...), "\n")); err != nil {
		return err
	}
	var tables []tabular.Table
	for _, k := range r.kinds {
		tables = append(tables, r.eventTable(k), r.news2Table(k))
	}
	all := r.Groups[0]
	tables = append(tables, r.stayTable(), r.drugMeans(), drugTable(all), r.indicatorMeans(), r.indicatorTable(all), r.gateTable())
	if err := tabular.Write(w, tables...); err != nil {
		return err
	}
	_, err := fmt.Fprintf(w, "\n%s\n", strings.Join(r.verdicts(), "\n"))
	return err
}

func (r *Report) summary() []string {
	how := fmt.Sprintf("Model %s (%s), on the stays given.", r.Model, r.Stage)
	if r.Folds > 0 {
		how = fmt.Sprintf("The %s model, in %d-fold cross-validation by patient.", r.Stage, r.Folds)
	}
	return []string{
		how,
		fmt.Sprintf("%d forecasts for %d patients, made %s after admission.", r.Groups[0].Forecasts, r.Groups[0].Patients, spans(r.Landmarks)),
		fmt.Sprintf("In brackets: 95%% intervals, from resampling patients %d times.", r.Draws),
	}
}

func spans(landmarks []clinical.Span) string {
	var names []string
	for _, landmark := range landmarks {
		names = append(names, landmark.String())
	}
	return strings.Join(names, ", ")
}

func (r *Report) cautions() []string {
	var cautions []string
	if r.SawTraining {
		cautions = append(cautions, "These stays seem to include those that the model was trained on, so the figures flatter it.")
	}
	if len(r.BaseRates) > 0 {
		cautions = append(cautions, "Base rates, for want of outcomes to learn from: "+strings.Join(r.BaseRates, ", ")+".")
	}
	if r.Open > 0 {
		cautions = append(cautions, fmt.Sprintf("%d of the %d stays have not ended. They count for neither death nor length of stay, so long stays are under-represented there.", r.Open, r.Stays))
	}
	if e := r.Groups[0].Events[death.name]; e != nil && e.NEWS2 == nil {
		cautions = append(cautions, fmt.Sprintf("NEWS2 is not compared: too few of these stays have %d or more of its 7 parameters.", gate.LeastNEWS2Parts))
	}
	return cautions
}

func (r *Report) eventTable(k kind) tabular.Table {
	t := tabular.Table{
		Title:  k.title,
		Header: []string{"", "Forecasts", "Happened", "In stays", "Expected", "AUROC", "AUPRC", "Brier", "Accuracy", "F1", "Calibration slope"},
	}
	for _, g := range r.Groups {
		if e := g.Events[k.name]; e != nil {
			t.Add(g.Name, e.Forecasts, e.Positives, e.Stays, int(math.Round(e.Expected)), e.AUROC, e.AUPRC, e.Brier, e.Accuracy, e.F1, tabular.Figure(e.Slope, 2))
		}
	}
	return t
}

func (r *Report) news2Table(k kind) tabular.Table {
	t := tabular.Table{
		Title:  k.title + ", beside NEWS2",
		Note:   fmt.Sprintf("Both are scored on the forecasts that had %d or more of NEWS2's 7 parameters in the last 12 hours.", gate.LeastNEWS2Parts),
		Header: []string{"", "Forecasts", "Happened", "In stays", "AUROC", "NEWS2 AUROC", "Difference", "AUPRC", "NEWS2 AUPRC"},
	}
	for _, g := range r.Groups {
		if e := g.Events[k.name]; e != nil && e.NEWS2 != nil {
			n := e.NEWS2
			t.Add(g.Name, n.Forecasts, n.Positives, n.Stays, n.ModelAUROC, n.AUROC, n.Lead, n.ModelAUPRC, n.AUPRC)
		}
	}
	return t
}

func (r *Report) stayTable() tabular.Table {
	t := tabular.Table{
		Title:  "Days until the stay ends",
		Note:   "The single guess is the group's median, known only in hindsight.",
		Header: []string{"", "Forecasts", "MAE", "MAE of a single guess", "Inside the 80% interval", "Its width"},
	}
	for _, g := range r.Groups {
		if s := g.Stay; s != nil {
			t.Add(g.Name, s.Forecasts, tabular.Figure(s.MAE, 2), tabular.Figure(s.ConstantMAE, 2), s.Cover80, tabular.Figure(s.Width80, 1))
		}
	}
	return t
}

var drugHeader = []string{"", "Forecasts", "Brier", "Brier, no change", "F1", "F1, no change"}

func (d Drug) row(name string) []any {
	return []any{name, d.Forecasts, d.Brier, d.NoChangeBrier, d.F1, d.NoChangeF1}
}

func (r *Report) drugMeans() tabular.Table {
	t := tabular.Table{
		Title: "Drugs in the next 7 days", Header: drugHeader,
		Note: fmt.Sprintf("Means over the drugs given after %d or more forecasts. No change expects those of the last 24 hours.", leastForMean),
	}
	for _, g := range r.Groups {
		if len(g.Drugs) > 0 {
			t.Add(g.Drugs[0].row(g.Name)...)
		}
	}
	return t
}

func drugTable(g Group) tabular.Table {
	t := tabular.Table{Title: "Each drug: " + strings.ToLower(g.Name), Header: drugHeader}
	for _, d := range g.Drugs {
		if d.Code != "" {
			t.Add(d.row(d.Code)...)
		}
	}
	return t
}

func (r *Report) indicatorMeans() tabular.Table {
	t := tabular.Table{
		Title:  "Indicators in the next slice",
		Note:   fmt.Sprintf("Means over the indicators with %d or more forecasts. No change expects the latest reading; a ratio under 1 beats it.", leastForMean),
		Header: []string{"", "Forecasts", "MAE over that of no change", "Inside the 80% interval"},
	}
	for _, g := range r.Groups {
		if len(g.Indicators) > 0 {
			t.Add(g.Name, g.Indicators[0].Forecasts, g.Indicators[0].Ratio, g.Indicators[0].Cover80)
		}
	}
	return t
}

func (r *Report) indicatorTable(g Group) tabular.Table {
	t := tabular.Table{
		Title:  "Each indicator: " + strings.ToLower(g.Name),
		Header: []string{"", "Forecasts", "MAE", "MAE, no change", "Ratio", "Inside the 80% interval", "Unit"},
	}
	for _, v := range g.Indicators {
		if v.Code != "" {
			mae, unchanged := r.localError(v.Code, v.MAE), r.localError(v.Code, v.NoChangeMAE)
			decimals := decimalsFor(mae)
			t.Add(v.Code, v.Forecasts, tabular.Figure(mae, decimals), tabular.Figure(unchanged, decimals), tabular.Figure(v.Ratio, 2), tabular.Figure(v.Cover80, 2), r.unitOf(v.Code))
		}
	}
	return t
}

// localError converts an error of a variable's forecasts to the report's unit.
func (r *Report) localError(code string, e metrics.Estimate) metrics.Estimate {
	scale := r.Units.Local(code, 1) - r.Units.Local(code, 0)
	e.Value, e.Low, e.High = scale*e.Value, scale*e.Low, scale*e.High
	return e
}

func (r *Report) unitOf(code string) string {
	return clinical.SpellUnit(r.Units.Of(code, cmp.Or(clinical.Standard().Find(code), &clinical.Variable{}).Unit))
}

// decimalsFor shows about three digits.
func decimalsFor(e metrics.Estimate) int {
	return max(0, 2-int(math.Floor(math.Log10(max(e.Value, 0.01)))))
}
