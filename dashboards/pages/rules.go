package pages

import (
	"strings"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/criteria"
	"github.com/wardcast/wardcast/monitor"
)

// A ruleRow shows what a rule that is written as data makes of a patient.
type ruleRow struct {
	alerts.Standing
	Verdict string
	Level   int  // of the tint; 0 unless the rule is met
	Old     bool // the readings are older than the rule's window
}

func (s *Site) ruleRows(v *monitor.View, now time.Time) (rows []ruleRow) {
	for _, standing := range s.hospital.Rules().Standings(v.Record, v.Chart, now) {
		rows = append(rows, ruleRow{
			Standing: standing, Verdict: ruleVerdict(standing), Level: alerts.Priority(standing.Priority).Rank(),
			Old: !standing.Time.IsZero() && now.Sub(standing.Time) > standing.Rule.Window.Duration(),
		})
	}
	return rows
}

// ruleVerdict says "Not met" only of a rule that had all that it needs.
func ruleVerdict(s alerts.Standing) string {
	var verdict string
	switch {
	case s.Excluded == alerts.Exclusion(criteria.AgeUnknown):
		return "Not checked: the age is unknown"
	case s.Excluded != "":
		return "Not for this patient"
	case s.Met():
		verdict = "Met, " + s.Priority + " priority"
	case len(s.Inputs) == 0:
		return "Not checked"
	case s.NoBaseline:
		return "Not checked: no earlier reading to compare with"
	case s.Missing != nil:
		verdict = "Not fully checked"
	default:
		verdict = "Not met"
	}
	return strings.TrimSuffix(verdict+": "+alerts.Verdict(s.Rule, s.Result), ": ")
}
