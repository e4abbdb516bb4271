package evaluate

import (
	_ "embed"
	"html/template"
	"io"
	"slices"

	"github.com/wardcast/wardcast/internal/plot"
	"github.com/wardcast/wardcast/internal/tabular"
)

var (
	//go:embed report.html
	pageTemplate string
	//go:embed report.css
	pageStyle string
)

type page struct {
	Style                       template.CSS
	Summary, Cautions, Verdicts []string
	Headlines                   []headline
	Sections                    []section
}

type headline struct {
	Name   string
	Figure tabular.Cell
	Beside string
}

type section struct {
	ID, Short string
	Charts    []plot.Chart
	Table     tabular.Table
	Folded    []tabular.Table
}

// WriteHTML writes the report as one page that loads nothing and runs no script.
func (r *Report) WriteHTML(w io.Writer) error {
	t, err := template.New("report").Parse(pageTemplate)
	if err != nil {
		return err
	}
	return t.Execute(w, page{template.CSS(plot.CSS + pageStyle), r.summary(), r.cautions(), r.verdicts(), r.headlines(), r.sections()})
}

func (r *Report) headlines() []headline {
	var lines []headline
	all := r.Groups[0]
	for _, k := range []kind{death, deteriorate24h} {
		if e := all.Events[k.name]; e != nil && e.AUROC.Defined() {
			beside := "calibration slope " + tabular.Figure(e.Slope, 2).Text
			lines = append(lines, headline{k.title + ", AUROC", tabular.Figure(e.AUROC, 3), beside})
		}
	}
	if s := all.Stay; s != nil {
		lines = append(lines, headline{"Stay, MAE in days", tabular.Figure(s.MAE, 2), "a single guess: " + tabular.Figure(s.ConstantMAE, 2).Text})
	}
	if d := all.Drugs; len(d) > 0 && d[0].F1.Defined() {
		lines = append(lines, headline{"Drugs, F1", tabular.Figure(d[0].F1, 2), "no change: " + tabular.Figure(d[0].NoChangeF1, 2).Text})
	}
	if v := all.Indicators; len(v) > 0 && v[0].Ratio.Defined() {
		lines = append(lines, headline{"Indicators, error ratio", tabular.Figure(v[0].Ratio, 2), "no change: 1"})
	}
	return lines
}

func (r *Report) sections() []section {
	var sections []section
	for _, k := range r.kinds {
		sections = append(sections, section{k.name, k.short, r.eventCharts(k), r.eventTable(k), []tabular.Table{r.news2Table(k)}})
	}
	drugs := section{ID: "drugs", Short: "Drugs", Table: r.drugMeans()}
	indicators := section{ID: "indicators", Short: "Indicators", Charts: r.indicatorCharts(), Table: r.indicatorMeans()}
	for _, g := range r.Groups {
		if g.By == "all" || g.By == "week" {
			drugs.Folded, indicators.Folded = append(drugs.Folded, drugTable(g)), append(indicators.Folded, r.indicatorTable(g))
		}
	}
	sections = append(sections, section{ID: "stay", Short: "Stay", Charts: r.stayCharts(), Table: r.stayTable()}, drugs, indicators,
		section{ID: "gate", Short: "Gate", Table: r.gateTable()})
	return slices.DeleteFunc(sections, func(s section) bool { return len(s.Table.Rows) == 0 })
}
