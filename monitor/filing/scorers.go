package filing

import (
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/criteria"
	"github.com/wardcast/wardcast/clinical"
)

// wholeFor is how far back from a chart's last reading a score can be worked out again, though the chart has been thinned.
const wholeFor = 2 * clinical.Day

// A Scorer works out one kind of score for a stay.
type Scorer struct {
	name, label string
	record      *clinical.Record
	chart       *clinical.Chart
	// reads reports whether a variable has a bearing on the score.
	reads func(code string) bool
	// at returns the score as it stood at a moment, or one with no Time if it does not apply to the patient.
	at func(time.Time) clinical.Score
}

// Scorers returns a stay's scorers: NEWS2, and each rule that is written as a score.
func Scorers(rules alerts.Rules, record *clinical.Record, chart *clinical.Chart) []Scorer {
	scorers := []Scorer{{string(alerts.NEWS2), alerts.NEWS2.Label(), record, chart, clinical.Scored, func(t time.Time) clinical.Score {
		if !alerts.NEWS2Applies(chart, t) {
			return clinical.Score{}
		}
		return clinical.NEWS2(chart, t, rules.For(chart.PlaceAt(t).Ward).NEWS2.Window.Duration())
	}}}
	for _, rule := range rules.Defined {
		if rule.Score == nil {
			continue
		}
		scorers = append(scorers, Scorer{rule.Name, rule.Label, record, chart, rule.Reads, func(t time.Time) clinical.Score {
			if settings := rules.For(chart.PlaceAt(t).Ward); !settings.Enables(rule) || rule.Omits(chart, t) != "" {
				return clinical.Score{}
			}
			return asScore(rule.Judge(record, chart, t))
		}})
	}
	return scorers
}

func asScore(judged criteria.Result) clinical.Score {
	score := clinical.Score{Total: judged.Total, Missing: judged.Missing, Time: judged.Time}
	for _, in := range judged.Inputs {
		score.Parts = append(score.Parts, clinical.Part{Parameter: in.Code, Points: in.Points})
	}
	return score
}

// isWhole reports whether the chart still has every reading behind the score of a moment. See [clinical.Record.Thin].
func (s Scorer) isWhole(t time.Time) bool {
	return s.chart.Last().Sub(t) < wholeFor || s.record.Omitted(s.chart) == 0
}
