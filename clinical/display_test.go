package clinical

import (
	"testing"

	"pgregory.net/rapid"
)

func system(t *testing.T, name string) Units {
	units, err := Standard().Units(name, nil)
	if err != nil {
		t.Fatal(err)
	}
	return units
}

func TestValuesAreWrittenAsPeopleReadThem(t *testing.T) {
	for _, c := range []struct{ system, code, value, unit, want string }{
		{"si", "creatinine", "420", "umol/L", "420 µmol/L"},
		{"si", "creatinine", "1234", "umol/L", "1234 µmol/L"},
		{"catalogue", "creatinine", "420", "umol/L", "4.75 mg/dL"},
		{"si", "glucose", "<1.1", "mmol/L", "<1.1 mmol/L"},
		{"si", "temperature", "38.05", "Cel", "38.1 °C"},
		{"si", "temperature", "38.04", "Cel", "38.0 °C"},
		{"us", "temperature", "100.5", "[degF]", "100.5 °F"},
		{"us", "heart_rate", "130.5", "", "131 /min"},
		{"si", "potassium", "5.3004", "mmol/L", "5.3004 mmol/L"},
		{"si", "ph", "7.195", "", "7.195"},
		{"si", "consciousness", "voice", "", "V"},
	} {
		v := Standard().Find(c.code)
		stored, err := v.Convert(ParseValue(c.value), c.unit)
		if got := system(t, c.system).Write(c.code, stored, v.Unit); err != nil || got != c.want {
			t.Errorf("%v: got %q, %v", c, got, err)
		}
	}
}

func TestTypingWhatIsShownScoresAndFlagsTheSame(t *testing.T) {
	systems := []Units{nil, system(t, "si"), system(t, "us")}
	for _, v := range Standard().Variables() {
		if v.Plausible == (Range{}) {
			continue
		}
		rapid.Check(t, func(t *rapid.T) {
			near := rapid.SampledFrom([]float64{v.Normal.Low, v.Normal.High, (v.Plausible.Low + v.Plausible.High) / 2}).Draw(t, "near")
			stored := Number(near * (1 + float64(rapid.IntRange(-999, 999).Draw(t, "off"))/1e5))
			units := rapid.SampledFrom(systems).Draw(t, "units")
			shown := units.Amount(v.Name, stored)
			typed, err := v.Convert(ParseValue(shown), units.Of(v.Name, v.Unit))
			if err != nil { // it is at the edge of the possible
				return
			}
			meaning := func(value Value) [2]any {
				x, _ := AsScored(v.Name, value).Float()
				return [2]any{NEWS2(new(Chart).With(Event{Time: epoch, Code: v.Name, Value: value}), epoch, Day).Total, v.Normal.Contains(x)}
			}
			if meaning(typed) != meaning(stored) {
				t.Fatalf("%s %v is shown as %s", v.Name, stored, shown)
			}
		})
	}
}
