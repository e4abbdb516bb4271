package pages

import (
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/alerts/oversight"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/forecast"
)

func bareSite() *Site { return &Site{hospital: &gateway.Hospital{Zone: time.UTC}} }

func TestTheModelPageSaysWhichOutcomesMayPage(t *testing.T) {
	p := modelPage{Model: &forecast.Model{}, Verdict: oversight.Verdict{PagingOutcomes: []string{"sepsis"}}}
	p.Card.Outcomes = []forecast.OutcomeCard{
		{Name: "sepsis", Passed: true, Within24h: forecast.Skill{Events: 147, AUROC: 0.777}, Thresholds: forecast.Thresholds{Warning: 0.26}},
		{Name: "fall", Passed: true},
		{Name: "cardiac_arrest", Reason: "too few"},
	}
	var page strings.Builder
	if err := bareSite().parseTemplates().ExecuteTemplate(&page, "model-outcomes", p.OutcomeRows()); err != nil {
		t.Fatal(err)
	}
	rows := strings.Split(page.String(), `scope="row"`)[1:]
	for i, wanted := range [][]string{{"Sepsis", "147", "0.78", "26%", "It may page"}, {"held in shadow"}, {"pages nobody: too few"}} {
		for _, want := range wanted {
			if !strings.Contains(rows[i], want) {
				t.Errorf("no %q in %s", want, rows[i])
			}
		}
	}
}

func TestTheModelPageCreditsTheStartersDataAndHidesItsShiftedDates(t *testing.T) {
	card := forecast.Card{Starter: true, Note: "Most were in intensive care.", Sources: []forecast.Source{{Makers: "Silva et al."}}}
	card.Data.To = time.Date(2201, 12, 17, 0, 0, 0, 0, time.UTC)
	var page strings.Builder
	for _, part := range []string{"model-data", "model-sources"} {
		if err := bareSite().parseTemplates().ExecuteTemplate(&page, part, card); err != nil {
			t.Fatal(err)
		}
	}
	if text := page.String(); strings.Contains(text, "2201") || !strings.Contains(text, "Silva et al.") || !strings.Contains(text, card.Note) {
		t.Errorf("the page has %s", text)
	}
}

func TestAStayOfYearsHasNoDate(t *testing.T) {
	if got := bareSite().newLeaving(&forecast.Forecast{RemainingP10: 262, RemainingP50: 1727, RemainingP90: 5737}); got.Day != "Unknown" {
		t.Errorf("got %+v", got)
	}
}
