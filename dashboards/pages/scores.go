package pages

import (
	"fmt"
	"slices"

	"github.com/wardcast/wardcast/alerts/oversight"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/internal/metrics"
)

// A scoreRow sets one figure of a model's validation beside the live one, and says what limit it is held to.
type scoreRow struct {
	Subject, Figure string
	Trained, Live   oversight.Figure
	Limit           string
}

func scoreRows(card forecast.Card, live oversight.Scorecard) []scoreRow {
	v := card.Validation
	stays := func(trained float64, live metrics.Estimate, n, decimals int) (a, b oversight.Figure) {
		a = oversight.Figure{Text: metrics.Exactly(trained).Text(decimals), Count: oversight.Plural(card.Data.Stays-card.Data.Open, "stay")}
		b = oversight.Figure{Text: live.Text(decimals), Count: oversight.Plural(n, "stay")}
		if n < oversight.FewestStays {
			b.Text = string(oversight.TooFew)
		}
		return a, b
	}
	length := scoreRow{Subject: "Stay", Figure: "mean error in days", Limit: oversight.NoLimit}
	length.Trained, length.Live = stays(v.StayMAE, live.StayMAE, live.Stays, 1)
	cover := scoreRow{Subject: "Stay", Figure: "share inside the 80% range", Limit: oversight.NoLimit + "; 0.80 is right"}
	cover.Trained, cover.Live = stays(v.StayCover80, live.StayCover80, live.Stays, 2)

	worsening := gatedRows("Deterioration in 24 h", v.Deteriorate24h, live.Deteriorate24h, slices.Contains(card.BaseRates, "p_deteriorate_24h"))
	worsening[3].Limit = oversight.LevelLimit + " to be promoted"
	for _, o := range card.Outcomes {
		baseRate := slices.Contains(card.BaseRates, forecast.OutcomeColumn(o.Name, 24))
		worsening = append(worsening, gatedRows(words(o.Name)+" in 24 h", o.Within24h, live.Outcomes[o.Name], baseRate)...)
	}
	return slices.Concat(worsening, skillRows("Death", v.Death, live.Death, slices.Contains(card.BaseRates, "p_death")), []scoreRow{length, cover})
}

// gatedRows is skillRows for a forecast that must pass the gate to page.
func gatedRows(subject string, trained forecast.Skill, live oversight.Skill, baseRate bool) []scoreRow {
	rows := skillRows(subject, trained, live, baseRate)
	rows[0].Limit, rows[2].Limit = oversight.AUROCLimit+" to validate", oversight.SlopeLimit+" to validate"
	return rows
}

func skillRows(subject string, trained forecast.Skill, live oversight.Skill, baseRate bool) []scoreRow {
	past := func(value float64, decimals int) oversight.Figure {
		return oversight.FigureOf(metrics.Exactly(value), decimals, trained.Events)
	}
	absent := oversight.Figure{Text: "–"}
	rows := []scoreRow{
		{subject, "AUROC", past(trained.AUROC, 3), oversight.FigureOf(live.AUROC, 3, live.Events), oversight.NoLimit},
		{subject, "Brier", past(trained.Brier, 4), oversight.FigureOf(live.Brier, 4, live.Events),
			fmt.Sprintf("%s; the base rate gets %.4f, and live %s", oversight.NoLimit, trained.BaseBrier, live.BaseBrier.Text(4))},
		{subject, "calibration slope", past(trained.Slope, 2), absent, oversight.NoLimit},
		{subject, "seen over expected", absent, oversight.FigureOf(live.SeenOverExpected, 2, live.Events), oversight.NoLimit},
	}
	if baseRate {
		rows[0].Trained.Text, rows[0].Live.Text, rows[2].Trained.Text = oversight.NoAUROC, oversight.NoAUROC, "–"
	}
	return rows
}
