package forecast_test

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/wardcast/wardcast/forecast"
)

func TestSavedModelForecastsAlike(t *testing.T) {
	m, chart := model(t), chartOf(steady(200, 0.4))
	var file bytes.Buffer
	if err := m.Save(&file); err != nil {
		t.Fatal(err)
	}
	loaded, err := forecast.Load(strings.NewReader(strings.ReplaceAll(file.String(), "\n", "\r\n"))) // as Git may check it out
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(m.Track(chart).Forecast(hour(200)), loaded.Track(chart).Forecast(hour(200))); diff != "" {
		t.Error(diff)
	}
}

// The files in testdata stand for those that users keep. Never regenerate them.
func golden(tb testing.TB, name string) []byte {
	tb.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		tb.Fatal(err)
	}
	return text
}

func TestVersion1StillOpens(t *testing.T) {
	m, err := forecast.Open("testdata/model-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	var want forecast.Forecast
	if err := json.Unmarshal(golden(t, "forecast-v1.json"), &want); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, m.Track(chartOf(steady(200, 0.4))).Forecast(hour(200)), cmpopts.EquateApprox(1e-4, 0)); diff != "" {
		t.Error(diff)
	}
	var saved bytes.Buffer
	if err := m.Save(&saved); err != nil || !bytes.Equal(saved.Bytes(), golden(t, "model-v1.json")) {
		t.Errorf("it is saved differently (%v)", err)
	}
}

func TestDamagedModelIsRefused(t *testing.T) {
	sound := string(golden(t, "model-v1.json"))
	for _, c := range []struct{ text, want string }{
		{"", "not a wardcast model"},
		{"time,patient\n", "not a wardcast model"},
		{`{"format":"wardcast model","version":1}`, "no inputs"},
		{sound[:len(sound)/2], "cut short"},
		{strings.Replace(sound, `"seed": 0`, `"seed": 1`, 1), "no longer matches its id"},
		{strings.Replace(sound, `"version": 1`, `"version": 3`, 1), "needs a newer wardcast"},
		{strings.Replace(sound, `"step": "1d"`, `"step": "0s"`, 1), "does not fit a slice"},
		{strings.Replace(sound, `"fate":`, `"products": [[0,99]], "fate":`, 1), "do not fit its spans and terms"},
		{strings.Replace(sound, `"bias":`, `"bais":`, 1), "bais"},
		{strings.Replace(sound, `"weights": [`, `"weights": [1,`, 1), "invalid network"},
	} {
		if _, err := forecast.Load(strings.NewReader(c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(golden(f, "model-v1.json"))
	chart := chartOf(steady(30, 0.4))
	f.Fuzz(func(t *testing.T, text []byte) {
		m, err := forecast.Load(bytes.NewReader(text))
		if err != nil {
			return
		}
		tracker := m.Track(chart)
		tracker.Trajectory(hour(30))
		tracker.Explain(hour(30))
		if err := m.Save(io.Discard); err != nil {
			t.Errorf("a model that loaded cannot be saved: %v", err)
		}
	})
}

func TestForecastJSONIsFlat(t *testing.T) {
	f := forecast.Forecast{Stay: "s", AsOf: start, Risk: forecast.Risk{Death: 0.25, Outcomes: []forecast.OutcomeChance{
		{Name: "a_12h", Within12h: 0.1, Within24h: 0.2}, {Name: "sepsis", Within12h: 0.3, Within24h: 0.4},
	}}, Drugs: map[string]float64{"insulin": 0.5}}
	text, err := json.Marshal(f)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`"p_death":0.25`, `"p_icu":null`, `"p_drug_insulin":0.5`, `"p_outcome_sepsis_12h":0.3`} {
		if !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %s", text, want)
		}
	}
	var back forecast.Forecast
	if err := json.Unmarshal(text, &back); err != nil || !cmp.Equal(f, back) {
		t.Errorf("read back %+v, %v", back, err)
	}
}
