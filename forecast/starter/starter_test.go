package starter

import (
	"bytes"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

func model(t *testing.T) *forecast.Model {
	t.Helper()
	m, err := Open("starter")
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestCardSaysWhatItIs(t *testing.T) {
	card := model(t).Card
	sepsis, forecasts := card.Outcome("sepsis")
	if !card.Starter || card.Validation.Passed || !forecasts || sepsis.Passed || !strings.Contains(card.Note, "intensive care") {
		t.Errorf("the card is %+v", card)
	}
	if !strings.Contains(card.Validation.Reason, "not yet checked") || sepsis.Reason != card.Validation.Reason {
		t.Errorf("the reasons are %q and %q", card.Validation.Reason, sepsis.Reason)
	}
	stays := 0
	for _, s := range card.Sources {
		stays += s.Stays
		if s.Makers == "" || s.Licence == "" {
			t.Errorf("%+v is not credited", s)
		}
	}
	if stays < card.Data.Stays || len(packed) > 5e6 {
		t.Errorf("the sources have %d of its %d stays, and it takes %d bytes", stays, card.Data.Stays, len(packed))
	}
}

func TestAFileOfItsNameIsNamedByItsPath(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("starter", []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open("./starter"); err == nil {
		t.Error("./starter was not read")
	}
	text, _ := ReadFile("starter")
	if m, err := forecast.Load(bytes.NewReader(text)); err != nil || m.ID() != model(t).ID() {
		t.Errorf("starter was not the shipped model: %v", err)
	}
}

// steadyStay has the same vital signs at every round for three weeks, and tests on admission and perhaps each day.
func steadyStay(admitted time.Time, rounds int, rng *rand.Rand) *clinical.Chart {
	illness := func() float64 { return rng.Float64() * rng.Float64() }
	vitals := map[string]float64{
		"heart_rate": 70 + 70*illness(), "resp_rate": 14 + 20*illness(), "spo2": 98 - 12*illness(),
		"systolic_bp": 130 - 50*illness(), "mean_bp": 90 - 35*illness(), "temperature": 36.6 + 3*illness(),
	}
	tests := map[string]float64{"wbc": 7 + 20*illness(), "lactate": 1 + 5*illness(), "creatinine": 0.8 + 3*illness()}
	record, daily := clinical.NewRecord("p"), rng.IntN(2) == 0
	record.Apply(clinical.Event{Time: admitted, Patient: "p", Stay: "s", Kind: clinical.Admit, Ward: "w", Level: []clinical.Level{clinical.WardLevel, clinical.ICU}[rng.IntN(2)]})
	observe := func(hour int, values map[string]float64) {
		for code, x := range values {
			at := admitted.Add(time.Duration(hour) * time.Hour)
			record.Apply(clinical.Event{Time: at, Patient: "p", Stay: "s", Kind: clinical.Observation, Code: code, Value: clinical.Number(float64(int(8*x)) / 8)})
		}
	}
	observe(0, map[string]float64{"age": 30 + 60*rng.Float64()})
	for hour := 0; hour <= 21*24; hour += rounds {
		observe(hour, vitals)
		if hour == 0 || daily && hour%24 == 0 {
			observe(hour, tests)
		}
	}
	return record.Chart("s")
}

// In the public stays, length alone foretells sepsis, because their makers cut the others short.
func TestSepsisDoesNotRiseWithTimeSinceAdmission(t *testing.T) {
	admitted, rng := time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC), rand.New(rand.NewPCG(1, 2))
	var firsts []float64
	for i := range 30 {
		tracker := model(t).Track(steadyStay(admitted, []int{1, 4, 12}[i%3], rng))
		sepsis := func(hour int) forecast.OutcomeChance {
			chance, _ := tracker.Risk(admitted.Add(time.Duration(hour) * time.Hour)).Outcome("sepsis")
			return chance
		}
		first := sepsis(0)
		for hour := 1; hour <= 21*24; hour++ {
			if now := sepsis(hour); now.Within12h > 1.001*first.Within12h || now.Within24h > 1.001*first.Within24h {
				t.Fatalf("stay %d went from %+v on admission to %+v at hour %d", i, first, now, hour)
			}
		}
		firsts = append(firsts, first.Within12h)
	}
	if slices.Max(firsts) < 2*slices.Min(firsts) {
		t.Errorf("the readings hardly move the chance: %v", firsts)
	}
}
