package clinical

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"
)

func checked(c *Catalogue, code, value, unit string) (string, error) {
	e := Event{Time: epoch, Patient: "p", Kind: "Observation", Code: code, Value: ParseValue(value), Unit: unit}
	if err := c.Check(&e); err != nil {
		return err.Error(), err
	}
	return e.Code + " " + withUnit(e.Value, e.Unit), nil
}

func TestCheckObservations(t *testing.T) {
	for _, test := range [][4]string{
		{"8310-5", "100.4", "[degF]", "temperature 38 Cel"},
		{"Temperature", "37", "°C", "temperature 37 Cel"},
		{"Heart Rate", "80", "{beats}/min", "heart_rate 80 /min"},
		{"creatinine", "88.42", "µmol/l", "creatinine 1 mg/dL"},
		{"wbc", "7", "10^3/uL", "wbc 7 10*9/L"},
		{"troponin_t", "<10", "pg/mL", "troponin_t <0.01 ng/mL"},
		{"fio2", "0.4", "1", "fio2 40 %"},
		{"spo2", "91", "", "spo2 91 %"},
		{"consciousness", "alert", "", "consciousness A"},
		{"our_own", "high", "", "our_own high"},
		{"creatinine", "90", "", "creatinine needs a unit: mg/dL or umol/L"},
		{"spo2", "91", "kg", `spo2 is measured in %, not "kg"`},
		{"spo2", "NaN", "%", `spo2 needs a number, not "NaN"`},
		{"oxygen", "maybe", "", `oxygen is one of air, oxygen, not "maybe"`},
		{"temperature", "99", "Cel", "impossible value: temperature 99 Cel is outside 11 to 47 Cel"},
	} {
		got, err := checked(Standard(), test[0], test[1], test[2])
		if got != test[3] || errors.Is(err, ErrImplausible) != strings.HasPrefix(test[3], "impossible") {
			t.Errorf("%q gives %q, want %q", test[:3], got, test[3])
		}
	}
}

func TestSiteVariables(t *testing.T) {
	site, err := Standard().With([]Variable{
		{Name: "ammonia", Unit: "umol/L", OtherUnits: map[string]Conversion{"ug/dL": {Factor: 0.5}}},
		{Name: "creatinine", Aliases: []string{"KREA"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range [][4]string{{"Ammonia", "60", "ug/dL", "ammonia 30 umol/L"}, {"krea", "88.42", "umol/L", "creatinine 1 mg/dL"}} {
		if got, _ := checked(site, test[0], test[1], test[2]); got != test[3] {
			t.Errorf("%q gives %q, want %q", test[:3], got, test[3])
		}
	}
	if Standard().Find("krea") != nil {
		t.Error("the site's alias leaked into the standard catalogue")
	}
	for _, bad := range []Variable{{Name: "x", Aliases: []string{"spo2"}}, {Name: "temperature", Unit: "[degF]"}, {}} {
		if _, err := Standard().With([]Variable{bad}); err == nil {
			t.Errorf("%+v was accepted", bad)
		}
	}
}

func TestParseSpan(t *testing.T) {
	for _, text := range []string{"2d", "48h", "172800s", "1d24h", "1.5d12h"} {
		if span, err := ParseSpan(text); err != nil || span.Duration() != 48*time.Hour || span.String() != "2d" {
			t.Errorf("%s is %v, %v", text, span, err)
		}
	}
	for _, text := range []string{"", "d", "48", "-1h", "1e9d", "soon"} {
		if span, err := ParseSpan(text); err == nil {
			t.Errorf("%q was read as %v", text, span)
		}
	}
}

func FuzzValue(f *testing.F) {
	for _, seed := range []string{"1.5", "<0.01", "≥ 3", "high", "1e400", "1e300", "NaN", "=2", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		value := ParseValue(strings.ToValidUTF8(text, "?"))
		if again := ParseValue(value.String()); again != value {
			t.Errorf("%q prints as %q, which reads as %q", text, value, again)
		}
		var decoded Value
		if data, _ := json.Marshal(value); json.Unmarshal(data, &decoded) != nil || decoded != value {
			t.Errorf("%q is %s in JSON, which reads as %q", text, data, decoded)
		}
	})
}
