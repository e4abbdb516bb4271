package service

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/simulate"
	"github.com/wardcast/wardcast/forecast/train"
	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/service/config"
	"github.com/wardcast/wardcast/study"
	"github.com/wardcast/wardcast/study/rehearse"
)

// chartsWithSepsis simulates a hospital where sepsis is recorded ten hours after a stay's first fever.
func chartsWithSepsis() []*clinical.Chart {
	start := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	var cohort clinical.Cohort
	fevered := map[string]bool{}
	for e := range must(simulate.New(simulate.Options{Seed: 1, Beds: 100, Start: start})).Until(start.AddDate(0, 0, 30)) {
		cohort.Add(e)
		if x, _ := e.Value.Float(); e.Code == "temperature" && x >= 38.3 && !fevered[e.Stay] {
			fevered[e.Stay] = true
			cohort.Add(clinical.Event{Time: e.Time.Add(10 * time.Hour), Patient: e.Patient, Stay: e.Stay, Kind: clinical.OutcomeEvent, Code: "sepsis"})
		}
	}
	return cohort.Charts()
}

func TestAnOutcomeGoesFromTrainingToAPage(t *testing.T) {
	testenv.Slow(t)
	charts := chartsWithSepsis()
	model := must(study.Train(t.Context(), charts, train.Options{Quick: true}))
	if card, _ := model.Card.Outcome("sepsis"); !card.Passed {
		t.Fatalf("the outcome did not validate: %+v", card)
	}
	report := must(rehearse.Run(t.Context(), charts, rehearse.Options{Rules: alerts.Defaults(), Model: model, Horizon: clinical.Day}))
	i := slices.IndexFunc(report.Rows, func(r rehearse.Row) bool { return r.Rule == "outcome_sepsis" })
	if i < 0 || report.Rows[i].Pages == 0 || report.Rows[i].Events == report.Deteriorations {
		t.Errorf("the rehearsal: %+v", report)
	}

	path := filepath.Join(t.TempDir(), "wardcast.yaml")
	must(0, os.WriteFile(path, []byte("alerts: {outcomes: {sepsis: {enabled: true}}}"), 0o600))
	s := running(t, must(Open(t.Context(), local(t, Options{Model: model, Config: must(config.Load(path))}))))
	event := func(ago time.Duration, fields string) string {
		return fmt.Sprintf(`{"time":%q,"patient":"p","stay":"s",%s}`+"\n", time.Now().Add(-ago).Format(time.RFC3339), fields)
	}
	call(t, s, "POST", "/api/v1/events?wait=true", event(5*time.Hour, `"kind":"admit","ward":"east"`)+
		event(4*time.Hour, `"kind":"observation","code":"temperature","value":36.8,"unit":"Cel"`)+
		event(time.Minute, `"kind":"observation","code":"temperature","value":39.6,"unit":"Cel"`)+
		event(time.Minute, `"kind":"observation","code":"heart_rate","value":125`), new(json.RawMessage))
	var list struct{ Alerts []alerts.Alert }
	call(t, s, "GET", "/api/v1/alerts?stay=s&rule=outcome_sepsis", "", &list)
	if len(list.Alerts) != 1 || list.Alerts[0].Round != 1 || !strings.Contains(list.Alerts[0].Summary, "risk of sepsis within 24 hours, raised by") {
		t.Fatalf("alerts: %+v", list.Alerts)
	}
	for path, want := range map[string]string{"/stays/s": "Sepsis in 24 h", "/board": "<small>Sepsis ", "/api/v1/stays/s": `"p_outcome_sepsis_12h"`} {
		request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, s.URL+path, nil))
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if body := must(io.ReadAll(response.Body)); !bytes.Contains(body, []byte(want)) {
			t.Errorf("%s lacks %q: %s", path, want, response.Status)
		}
		response.Body.Close()
	}

	call(t, s, "POST", "/api/v1/events?wait=true", event(0, `"kind":"outcome","code":"Sepsis"`), new(json.RawMessage))
	call(t, s, "GET", "/api/v1/alerts?stay=s&rule=outcome_sepsis", "", &list)
	if len(list.Alerts) != 1 || list.Alerts[0].State != alerts.Resolved {
		t.Errorf("once sepsis is recorded: %+v", list.Alerts)
	}
}
