package criteria_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/google/go-cmp/cmp"

	"github.com/wardcast/wardcast/alerts/criteria"
	"github.com/wardcast/wardcast/clinical"
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func compile(text string) (*criteria.Rule, []criteria.Mistake) {
	var d criteria.Definition
	if err := yaml.UnmarshalWithOptions([]byte(text), &d, yaml.Strict()); err != nil {
		return nil, []criteria.Mistake{{Cause: err.Error()}}
	}
	return criteria.Compile("rule", d, clinical.Standard())
}

// Each of these is checked by its own examples, which Compile runs.
var sound = map[string]string{
	"a limit in another unit": `
units: {glucose: mmol/L}
limit:
  - {of: glucose, is: "< 4", priority: low}
  - {of: glucose, is: "≤ 2.8", priority: high}
  - {of: glucose, is: ">= 25", priority: medium}
  - {of: consciousness, is: U, priority: high}
examples:
  - {readings: {glucose: 4, consciousness: A}, expect: none}
  - {readings: {glucose: 3.9}, expect: low}
  - {readings: {glucose: 2.8}, expect: high}
  - {readings: {glucose: 25}, expect: medium}
  - {readings: {glucose: ">20"}, expect: medium}
  - {readings: {glucose: "<4"}, expect: high}
  - {readings: {glucose: LO}, expect: high}
  - {readings: {consciousness: unresponsive}, expect: high}
  - {readings: {consciousness: A}, earlier: {12h: {glucose: 3}}, expect: low}
  - {readings: {consciousness: A}, earlier: {12h1m: {glucose: 3}}, expect: unknown}`,
	"a number between two lines of a limit": `
units: {lactate: mmol/L, glucose: mmol/L}
limit:
  - {of: lactate, is: 2 to 3.9, priority: medium}
  - {of: lactate, is: ">= 4", priority: high}
  - {of: glucose, is: 3 to 3.9, priority: low}
  - {of: glucose, is: "<= 2.9", priority: high}
  - {of: glucose, is: "> 25", priority: low}
  - {of: gcs, is: 3, priority: high}
examples:
  - {readings: {lactate: 3.9}, expect: medium}
  - {readings: {lactate: 3.996}, expect: high}
  - {readings: {glucose: 2.95}, expect: high}
  - {readings: {lactate: 1.99, glucose: 3.95, gcs: 4}, expect: none}`,
	"a fall": `
units: {hemoglobin: g/L, platelets: 10^9/L}
change:
  - {of: hemoglobin, falls_by: 20, within: 24h, priority: low}
  - {of: platelets, times: 0.5, within: 10d, priority: medium}
examples:
  - {readings: {hemoglobin: 101}, earlier: {20h: {hemoglobin: 121}, 5h: {hemoglobin: 105}}, expect: low}
  - {readings: {hemoglobin: 102}, earlier: {20h: {hemoglobin: 121}}, expect: unknown}
  - {readings: {platelets: 110}, earlier: {9d: {platelets: 220}}, expect: medium}
  - {readings: {platelets: "<10", hemoglobin: 140}, earlier: {1d: {platelets: "<10"}}, expect: none}`,
	"a condition with missing readings and bounds": `
applies: {age: ">= 65", wards: [east], level: ward}
units: {lactate: mmol/L}
condition:
  - {if: 'heart_rate / systolic_bp >= 1 and not (lactate <= 2)', priority: medium}
  - {if: 'consciousness in ["P", "U"] || gcs - 9 < 0', priority: high, name: coma}
examples:
  - {readings: {heart_rate: 100, systolic_bp: 100, lactate: 2.1}, expect: medium}
  - {readings: {heart_rate: 100, systolic_bp: 100, lactate: ">1"}, expect: medium}
  - {readings: {heart_rate: 100, systolic_bp: 100, lactate: "<2", gcs: 15, consciousness: A}, expect: none}
  - {readings: {heart_rate: 100, systolic_bp: 100, gcs: 15, consciousness: A}, expect: unknown}
  - {readings: {heart_rate: 99, systolic_bp: 100, gcs: 15, consciousness: A}, expect: none}
  - {readings: {gcs: 8}, expect: coma}
  - {readings: {consciousness: P}, earlier: {30d: {age: 65}}, expect: coma}
  - {readings: {gcs: 8}, earlier: {30d: {age: 64.9}}, expect: excluded}
  - {readings: {gcs: 8}, ward: west, expect: excluded}
  - {readings: {gcs: 8}, level: icu, expect: excluded}`,
	"numbers between bands take the higher points": `
units: {lactate: mmol/L}
score:
  items:
    - {of: lactate, bands: {"<= 2": 0, 3: 1, ">= 4": 2}}
    - {of: gcs, bands: {3-14: 3, 15: 0}}
  totals: [{single: 3, priority: low}, {from: 4, priority: high}]
examples:
  - {readings: {lactate: 2.4, gcs: 15}, expect: none, total: 1}
  - {readings: {lactate: ">2", gcs: 14}, expect: high, total: 5}
  - {readings: {gcs: 14}, expect: low}`,
}

func TestSoundDefinitions(t *testing.T) {
	for name, text := range sound {
		if _, mistakes := compile(text); mistakes != nil {
			t.Errorf("%s: %v", name, mistakes)
		}
	}
}

func TestMistakes(t *testing.T) {
	score := func(items string) string {
		return "score: {totals: [{from: 1, priority: low}], items: [" + items + "]}"
	}
	condition := func(text string) string { return "condition: [{priority: low, if: '" + text + "'}]" }
	const limit = `limit: [{of: spo2, is: "< 90", priority: low}]` + "\n"
	for text, want := range map[string]string{
		`label: x`:                     ": a rule needs exactly one of",
		limit + condition("spo2 < 90"): ": a rule needs exactly one of",
		limit:                          "examples: a rule needs examples",
		limit + `examples: [{readings: {spo2: 90}, expect: low}]`:                              `examples.0.expect: the example expects "low", but the rule gives none`,
		limit + `examples: [{readings: {spo2: 900}, expect: low}]`:                             "examples.0.readings.spo2: impossible value",
		limit + `applies: {age: 0 to 15}`:                                                      "applies.age: ages have fractions",
		limit + `applies: {unless: [sex]}`:                                                     "applies.unless.0: sex is not a variable that is yes or no",
		limit + `units: {spo2: kPa}`:                                                           `units.spo2: spo2 is measured in %, not "kPa"`,
		`limit: [{of: creatinin, is: "> 3", priority: low}]`:                                   `limit.0.of: "creatinin" is not in the catalogue; did you mean creatinine?`,
		`limit: [{of: creatinine, is: "> 3", priority: low}]`:                                  "limit.0.of: creatinine needs a unit",
		`{units: {crp: mg/dL}, limit: [{of: crp, is: "> 200", priority: low}]}`:                "limit.0.is: 200 is not a possible crp",
		`limit: [{of: spo2, is: "low", priority: low}]`:                                        `limit.0.is: "low" is not a range`,
		`limit: [{of: spo2, is: "< 90", priority: urgent}]`:                                    "limit.0.priority: must be low, medium or high",
		`limit: [{of: insulin, is: "> 1", priority: low}]`:                                     "limit.0.of: insulin is a drug",
		`limit: [{of: spo2, is: 90, priority: low}]`:                                           `limit.0.is: numbers on both sides of "90"`,
		`limit: [{of: gcs, is: "< 8", priority: low}, {of: gcs, is: 9 to 12, priority: low}]`:  `limit.1.is: numbers on both sides`,
		`limit: [{of: gcs, is: 9 to 12, priority: low}, {of: gcs, is: "> 13", priority: low}]`: `limit.1.is: numbers between`,
		`change: [{of: spo2, falls_by: 5, priority: low}]`:                                     "change.0.within: must be a length of time",
		`change: [{of: spo2, falls_by: .nan, within: 1h, priority: low}]`:                      "change.0: the size of a change",
		score(`{of: heart_rate, bands: {"<= 40": 3, ">= 42": 0}}`):                             `score.items.0.bands.>= 42: there is a gap`,
		score(`{of: heart_rate, bands: {"< 40": 3, "> 40": 0}}`):                               `score.items.0.bands.> 40: there is a gap`,
		score(`{of: heart_rate, bands: {"<= 40": 3, ">= 40": 0}}`):                             `score.items.0.bands.>= 40: overlaps "<= 40"`,
		score(`{of: heart_rate, bands: {"<= 40": 3, 41 to 90: 0}}`):                            `score.items.0.bands.41 to 90: there is no band above`,
		score(`{of: consciousness, bands: {A: 0, V: 1, P: 2, U: 3}}`):                          `score.items.0.bands: there is no band for "C"`,
		score(`{of: spo2, age: "< 4", bands: {"< 90": 1, ">= 90": 0}}`):                        `score.items.0.age: spo2 has no item above "< 4"`,
		score(`{of: spo2, bands: {"< 90": 0, ">= 90": 0}}`):                                    "score.totals.0: can never be met",
		score(`{of: gcs, instead_of: consciousness, bands: {"< 15": 1, ">= 15": 0}}`):          "score.items.0.instead_of: no earlier item",
		condition(`heart_rate + 1`):                                                            "condition.0.if: heart_rate + 1 is not true or false",
		condition(`heart_rate > "fast"`):                                                       `condition.0.if: "fast" is not a number`,
		condition(`oxygen > 1`):                                                                "condition.0.if: oxygen is a word",
		condition(`oxygen == "mask"`):                                                          "condition.0.if: oxygen is one of air, oxygen",
		condition(`heart_rat > 100`):                                                           `condition.0.if: "heart_rat" is not in the catalogue; did you mean heart_rate?`,
		condition(`spo2 < 0.9`):                                                                "condition.0.if: 0.9 is not a possible spo2",
		condition(`spo2 <`):                                                                    "condition.0.if: unexpected token",
		condition(`all(1..1000000, # > 0)`):                                                    "condition.0.if: all(",
		condition(`1 < 2`):                                                                     "condition.0.if: names no variable",
		condition(strings.Repeat("(", 2000)):                                                   "condition.0.if: needs a condition of at most",
	} {
		_, mistakes := compile(text)
		if len(mistakes) == 0 || !strings.HasPrefix(strings.Join(mistakes[0].Path, ".")+": "+mistakes[0].Cause, want) {
			t.Errorf("%.100s\ngot %v, want %s", text, mistakes, want)
		}
	}
}

func observation(stay, code string, at time.Time, value clinical.Value, unit string) clinical.Event {
	e := clinical.Event{Patient: "p", Stay: stay, Time: at, Kind: clinical.Observation, Code: code, Value: value, Unit: unit}
	if err := clinical.Standard().Check(&e); err != nil {
		panic(err)
	}
	return e
}

// kdigo stages the last of some results in whole numbers: hours, and tenths of a µmol/L.
func kdigo(hours, tenths []int) int {
	last := len(hours) - 1
	now, risen := tenths[last], false
	var baselines, older []int
	for i, was := range tenths[:last] {
		switch ago := hours[last] - hours[i]; {
		case ago <= 7*24:
			baselines, risen = append(baselines, was), risen || ago <= 48 && now-was >= 265
		case ago <= 365*24:
			older = append(older, was)
		}
	}
	if slices.Sort(older); older != nil {
		baselines = append(baselines, older[(len(older)-1)/2])
	}
	reaches := func(halves int) bool {
		return slices.ContainsFunc(baselines, func(was int) bool { return 2*now >= halves*was })
	}
	switch {
	case !risen && !reaches(3):
		return 0
	case reaches(6) || now >= 3536:
		return 3
	case reaches(4):
		return 2
	}
	return 1
}

func TestAKIAgreesWithANaiveStaging(t *testing.T) {
	var aki criteria.Rule // as a worker has it
	if data, _ := json.Marshal(criteria.Shipped()[0]); json.Unmarshal(data, &aki) != nil || aki.Name != "aki" {
		t.Fatalf("the rule does not survive JSON: %s", data)
	}
	random, seen := rand.New(rand.NewPCG(1, 2)), map[int]int{}
	pick := func(among ...int) int { return among[random.IntN(len(among))] }
	for range 3000 {
		var hours, tenths []int
		var events []clinical.Event
		stay := ""
		for hour := 0; len(hours) < 2 || random.IntN(6) > 0; {
			gap := pick(1, 12, 24, 24, 47, 48, 49, 120, 168, 169, 2000, 8760, 8761)
			hour += gap
			at := start.Add(time.Duration(hour) * time.Hour)
			if stay == "" || gap > 48 && random.IntN(2) == 0 {
				stay = fmt.Sprint("s", hour)
				events = append(events, clinical.Event{Patient: "p", Stay: stay, Time: at, Kind: clinical.Admit, Ward: "a"})
			}
			value := pick(600, 864, 865, 899, 900, 1200, 1800, 3271, 3535, 3536, 300+random.IntN(5000))
			hours, tenths = append(hours, hour), append(tenths, value)
			events = append(events, observation(stay, "creatinine", at, clinical.Number(float64(value)/10), "umol/L"))
		}
		random.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
		record := clinical.NewRecord("p")
		for _, e := range events {
			record.Apply(e)
		}
		want := kdigo(hours, tenths)
		seen[want]++
		got := aki.Judge(record, record.Chart(stay), record.Chart(stay).Last())
		if got.Name != []string{"", "stage 1", "stage 2", "stage 3"}[want] || got.Marks["creatinine"] != float64(want) {
			t.Fatalf("hours %v, tenths %v: got %+v, want stage %d", hours, tenths, got, want)
		}
	}
	if min(seen[0], seen[1], seen[2], seen[3]) < 100 {
		t.Errorf("some stage is too rare to be tested: %v", seen)
	}
}

func TestNEWS2WrittenAsDataAgreesWithTheBuiltInScore(t *testing.T) {
	rule, mistakes := compile(`
units: {temperature: °C}
score:
  items:
    - {of: resp_rate, bands: {"<= 8": 3, 9 to 11: 1, 12 to 20: 0, 21 to 24: 2, ">= 25": 3}}
    - {of: spo2, bands: {"<= 91": 3, 92 to 93: 2, 94 to 95: 1, ">= 96": 0}}
    - {of: systolic_bp, bands: {"<= 90": 3, 91 to 100: 2, 101 to 110: 1, 111 to 219: 0, ">= 220": 3}}
    - {of: heart_rate, bands: {"<= 40": 3, 41 to 50: 1, 51 to 90: 0, 91 to 110: 1, 111 to 130: 2, ">= 131": 3}}
    - {of: temperature, bands: {"<= 35.0": 3, 35.1 to 36.0: 1, 36.1 to 38.0: 0, 38.1 to 39.0: 1, ">= 39.1": 2}}
  totals: [{from: 5, priority: medium}]
examples: [{readings: {spo2: 80, resp_rate: 30}, expect: medium}, {readings: {spo2: 80}, expect: unknown}]`)
	if mistakes != nil {
		t.Fatal(mistakes)
	}
	random, record := rand.New(rand.NewPCG(3, 4)), clinical.NewRecord("p")
	ranges := [][2]float64{{5, 30}, {88, 100}, {80, 230}, {30, 140}, {34, 40}}
	for i, at := 0, start; i < 3000; i++ {
		at = at.Add(time.Duration(random.IntN(4)) * time.Hour)
		k := random.IntN(len(ranges))
		code, x := rule.Measured()[k], ranges[k][0]+random.Float64()*(ranges[k][1]-ranges[k][0])
		e := observation("s", code, at, clinical.Number(x), clinical.Standard().Find(code).Unit)
		if i%20 == 19 {
			e.Kind, e.Value, e.Time = clinical.Unusable, clinical.Word("?"), at.Add(-time.Minute)
		}
		record.Apply(e)
		got := rule.Judge(nil, record.Chart("s"), at)
		if want := clinical.NEWS2(record.Chart("s"), got.Time, clinical.NEWS2Window); got.Time.Equal(at) && got.Total != want.Total {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	}
}

// FuzzDefinition checks that no text panics, and that a rule which compiles is the same after its way through the log.
func FuzzDefinition(f *testing.F) {
	for _, text := range sound {
		f.Add(text)
	}
	shipped, _ := os.ReadFile("shipped.yaml")
	for _, text := range strings.Split(string(shipped), "\n\n")[1:3] {
		_, body, _ := strings.Cut(text, "\n")
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.ContainsAny(text, "!&") { // the configuration refuses tags and circular anchors first
			return
		}
		rule, mistakes := compile(text)
		if (rule == nil) == (mistakes == nil) {
			t.Fatalf("rule %v with mistakes %v", rule, mistakes)
		} else if rule == nil {
			return
		}
		var copied criteria.Rule
		data, err := json.Marshal(rule)
		if err != nil || json.Unmarshal(data, &copied) != nil || !cmp.Equal(rule, &copied) || rule.Version != copied.Version {
			t.Fatalf("the rule does not survive JSON: %v\n%s", err, data)
		}
	})
}
