package compare

import (
	"fmt"
	"math"

	"github.com/wardcast/wardcast/alerts/oversight"
	"github.com/wardcast/wardcast/forecast/gate"
	"github.com/wardcast/wardcast/internal/metrics"
)

// A Row is one figure as people read it: for each model, and then for NEWS2.
type Row struct {
	Name    string
	Figures []oversight.Figure
	Limit   string
}

var absent = oversight.Figure{Text: "–"}

// Rows words the result, for the Model page and the command alike.
func (r *SideBySide) Rows() []Row {
	row := func(name, limit string, news2 oversight.Figure, of func(Contender) oversight.Figure) Row {
		row := Row{Name: name, Limit: limit}
		for _, one := range r.Models {
			row.Figures = append(row.Figures, of(one))
		}
		row.Figures = append(row.Figures, news2)
		return row
	}
	last := r.Models[len(r.Models)-1]
	news2 := oversight.Figure{Text: string(oversight.TooFew), Count: "it needs four of its parameters"}
	if rival := last.Gate.NEWS2; rival != nil {
		news2 = oversight.FigureOf(rival.AUROC, 3, rival.Events)
	}
	rows := []Row{
		row("Deterioration in 24 h: AUROC", oversight.AUROCLimit, news2, func(c Contender) oversight.Figure { return auroc(c.Deteriorate24h) }),
		row("Lead over level of care, time, age and sex", "above 0, beyond chance", absent, func(c Contender) oversight.Figure { return c.lead(c.Gate.Baseline) }),
		row("Lead over NEWS2", "at least 0, where it can be scored", absent, func(c Contender) oversight.Figure { return c.lead(c.Gate.NEWS2) }),
		row("Seen over expected", oversight.LevelLimit, absent, func(c Contender) oversight.Figure { return level(c.Deteriorate24h) }),
		row("Calibration slope", oversight.SlopeLimit, absent, Contender.slope),
		row("Pages in 100 patient-days", fmt.Sprintf("at most %g", last.PageLimit), r.rate(r.NEWS2), func(c Contender) oversight.Figure { return r.rate(c.PageFigures) }),
		row("Share of events caught", oversight.NoLimit, r.caught(r.NEWS2), func(c Contender) oversight.Figure { return r.caught(c.PageFigures) }),
		row("Death: AUROC", oversight.NoLimit, absent, func(c Contender) oversight.Figure { return auroc(c.Death) }),
		row("Death: seen over expected", oversight.NoLimit, absent, func(c Contender) oversight.Figure { return level(c.Death) }),
	}
	if r.Lead == nil {
		return rows
	}
	events := last.Deteriorate24h.Events
	return append(rows,
		Row{"Lead over the model in force: AUROC", []oversight.Figure{absent, oversight.FigureOf(*r.Lead, 3, events), absent}, "not below 0 beyond chance"},
		Row{"Share of its log loss saved", []oversight.Figure{absent, oversight.FigureOf(*r.Gain, 3, events), absent}, "above 0 beyond chance, if that model pages"})
}

func auroc(s oversight.Skill) oversight.Figure {
	f := oversight.FigureOf(s.AUROC, 3, s.Events)
	if s.BaseRate {
		f.Text = oversight.NoAUROC
	}
	return f
}

func level(s oversight.Skill) oversight.Figure {
	return oversight.FigureOf(s.SeenOverExpected, 2, s.Events)
}

func (c Contender) lead(rival *gate.Rival) oversight.Figure {
	if c.Deteriorate24h.BaseRate {
		return absent
	} else if rival == nil {
		return oversight.Figure{Text: string(oversight.TooFew)}
	}
	return oversight.FigureOf(rival.Lead, 3, rival.Events)
}

func (c Contender) slope() oversight.Figure {
	slope := math.NaN()
	if c.Slope != nil {
		slope = *c.Slope
	}
	return oversight.FigureOf(metrics.Exactly(slope), 2, c.Deteriorate24h.Events)
}

func (r *SideBySide) rate(p PageFigures) oversight.Figure {
	f := oversight.Figure{Text: p.Rate.Text(1), Count: oversight.Plural(p.Pages, "page")}
	if r.Stays < oversight.FewestStays {
		f.Text = string(oversight.TooFew)
	}
	return f
}

func (r *SideBySide) caught(p PageFigures) oversight.Figure {
	f := oversight.FigureOf(p.CaughtShare, 2, r.Deteriorations)
	f.Count = fmt.Sprintf("%d of %s", p.Caught, f.Count)
	return f
}
