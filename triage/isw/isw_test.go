package isw

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/wardcast/wardcast/triage/table"
)

func TestSymptoms(t *testing.T) {
	for text, want := range map[string]string{
		"Fever, dry coughing":                        "cough:true fever:true",
		"no fever":                                   "fever:false",
		"no fever, cough":                            "cough:true fever:false",
		"No fever, cough or chills. Headache":        "chills:false cough:false fever:false headache:true",
		"denies shortness of breath but has myalgia": "body_pain:true dyspnea:false",
		"afebrile with a sore throat":                "fever:false sore_throat:true",
		"doesn't have a cough; fever: none":          "cough:false fever:false",
		"fever no cough":                             "cough:false fever:true",
		"no sense of smell, no appetite":             "anosmia:true appetite_loss:true",
		"no cough and has fever":                     "cough:false fever:true",
		"not eating, fever of 38.5 or more":          "fever:true",
		"no fever yesterday. Fever today":            "fever:true",
		"fever (-) cough (+)":                        "cough:true fever:false",
		"negative for fever, cough, and headache":    "cough:false fever:false headache:false",
		"denies fever, has cough and chills":         "chills:true cough:true fever:false",
		"no fever, cough and chills":                 "chills:true cough:true fever:false",
		"a sober, chilly morning":                    "",
	} {
		if got := fmt.Sprint(Symptoms(text)); got != "map["+want+"]" {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func FuzzSymptoms(f *testing.F) {
	f.Add("No fever, cough or chills but short of breath")
	f.Fuzz(func(t *testing.T, text string) {
		if !Symptoms(text + ". Headache")["headache"] {
			t.Error("a denial crossed into the next sentence")
		}
	})
}

func TestEntropyWeight(t *testing.T) {
	// With the classes balanced, the input agrees with the class 3 times in 4.
	s := &table.Sample{
		Fields: []table.Field{table.YesNo("a", "", "")},
		X:      [][]float64{{0}, {1}, {0}, {1}}, Y: []float64{0, 0, 1, 1}, Count: []float64{300, 100, 1, 3},
	}
	if got, want := clean(s, s.Count).entropy(0), -0.75*math.Log2(0.75)-0.25*math.Log2(0.25); math.Abs(got-want) > 1e-9 {
		t.Errorf("the entropy is %g, want %g", got, want)
	}
}

func TestGrasshoppersFindAHiddenSubset(t *testing.T) {
	want := subset{1, 0, 0, 1, 0, 1, 0, 0, 1, 0}
	got := grasshoppers(slices.Repeat([]float64{0.5}, len(want)), func(s subset) (wrong float64) {
		for i := range s {
			wrong += float64(s[i] ^ want[i])
		}
		return wrong
	}, 1)
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

// In the made-up cases fever alone gives a chance of 0.5, with a cough 0.9, and otherwise it is 0.1.
func TestFitRecoversChancesFromText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	text.WriteString("notes,hair,ill\n")
	for range 6000 {
		fever, cough := random.IntN(2), random.IntN(2)
		fmt.Fprintf(&text, "%sfever; %scough,%s,%t\n", []string{"no ", ""}[fever], []string{"denies ", ""}[cough],
			[]string{"red", "dark", "fair"}[random.IntN(3)], random.Float64() < 0.1+0.4*float64(fever+fever*cough))
	}
	cases, err := table.Read(strings.NewReader(text.String()), "made-up")
	if err != nil {
		t.Fatal(err)
	}
	p, err := NewProblem(cases, Options{Target: "ill", Text: "notes"})
	if err != nil {
		t.Fatal(err)
	}
	m, err := p.Fit(cases)
	if err != nil {
		t.Fatal(err)
	}
	if w := m.Weights; w[0] != (Weight{"fever", 1, 1, 1, 1}) || w[1].Input != "cough" || len(m.Inputs) != 2 {
		t.Errorf("weights %v, inputs %v", w, m.Inputs)
	}
	for _, c := range []struct {
		findings table.Findings
		want     float64
	}{
		{table.Findings{"notes": "febrile and coughing"}, 0.9},
		{table.Findings{"notes": "fever"}, 0.5},
		{table.Findings{"notes": "fever", "fever": "no"}, 0.1},
		{table.Findings{"fever": "yes"}, 0.7}, // the cough is unknown, not absent
		{table.Findings{}, 0.4},
	} {
		rows, err := m.Rows(table.Of(c.findings))
		if err != nil {
			t.Fatal(err)
		}
		if chances, _ := m.Chances(rows[0]); math.Abs(chances[0][1]-c.want) > 0.06 {
			t.Errorf("%v gives %.2f, want %.2f", c.findings, chances[0][1], c.want)
		}
	}
}
