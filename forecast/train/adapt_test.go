package train_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/train"
)

// A site is a simulated hospital. A patient with a high value of its telling test is nine times as likely to die.
type site struct {
	seed    uint64
	stays   int
	deaths  float64 // among those with a low value
	telling string
	drug    string // given daily to those with a high value
	outcome string // had by half of them
	open    bool   // no stay's end is recorded
	unit    string
}

func (h site) add(cohort *clinical.Cohort, id string, high bool, rng *rand.Rand) {
	admitted, level := day(100*rng.Float64()), 0.0
	add := func(d float64, kind clinical.Kind, code string, value clinical.Value) {
		at := admitted.Add(time.Duration(d * float64(clinical.Day)))
		cohort.Add(clinical.Event{Time: at, Patient: id, Stay: id, Kind: kind, Code: code, Value: value, Ward: fmt.Sprint("w", h.seed), Unit: h.unit})
	}
	days, end := 2+2*rng.Float64(), clinical.Alive
	if high {
		level = 1
	}
	if rng.Float64() < h.deaths*(1+8*level) {
		end = clinical.Died
	}
	add(0, clinical.Admit, "", clinical.Value{})
	for d := 0.05; d < days; d += 0.5 {
		add(d, clinical.Observation, h.telling, clinical.Number(10+8*level+rng.NormFloat64()))
		add(d, clinical.Observation, "noise", clinical.Number(rng.NormFloat64()))
		if high && h.drug != "" {
			add(d, clinical.Drug, h.drug, clinical.Value{})
		}
	}
	if high && h.outcome != "" && rng.IntN(2) == 0 {
		add(days*rng.Float64(), clinical.OutcomeEvent, h.outcome, clinical.Value{})
	}
	if !h.open {
		add(days, clinical.Discharge, "", clinical.Word(string(end)))
	}
}

func (h site) charts() []*clinical.Chart {
	var cohort clinical.Cohort
	rng := rand.New(rand.NewPCG(h.seed, 1))
	for i := range h.stays {
		h.add(&cohort, fmt.Sprint(h.seed, "-", i), i%2 == 1, rng)
	}
	return cohort.Charts()
}

// forecast is that of a new patient, a day into the stay.
func (h site) forecast(m *forecast.Model, high bool) forecast.Forecast {
	var cohort clinical.Cohort
	h.outcome = ""
	h.add(&cohort, "new", high, rand.New(rand.NewPCG(0, 0)))
	chart := cohort.Charts()[0]
	f := m.Track(chart).Forecast(chart.Admitted().Add(clinical.Day))
	f.Model = ""
	return f
}

var (
	origin = site{seed: 1, stays: 600, deaths: 0.02, telling: "marker", drug: "insulin", outcome: "sepsis"}

	originOnce  sync.Once
	originModel *forecast.Model
)

func firstModel(t *testing.T) *forecast.Model {
	originOnce.Do(func() { originModel = fit(t, origin.charts(), train.Options{Quick: true}) })
	return originModel
}

// adapted is the model as it reads back from its file.
func adapted(t *testing.T, from *forecast.Model, charts ...[]*clinical.Chart) *forecast.Model {
	t.Helper()
	var file bytes.Buffer
	if err := fit(t, slices.Concat(charts...), train.Options{From: from, Quick: true}).Save(&file); err != nil {
		t.Fatal(err)
	}
	m, err := forecast.Load(&file)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestAFewDozenStaysMoveTheLevelAndKeepTheRanking(t *testing.T) {
	first, local := firstModel(t), site{seed: 2, stays: 40, deaths: 0.09, telling: "marker"}
	before := origin.forecast(first, true)
	m := adapted(t, first, local.charts())
	later := site{seed: 3, stays: 200, telling: "marker"}.charts()
	trueOverExpected := func(m *forecast.Model) float64 {
		expected := 0.0
		for _, chart := range later {
			expected += m.Track(chart).Risk(chart.Admitted().Add(clinical.Day)).Death
		}
		return 0.45 * float64(len(later)) / expected
	}
	if was, is := trueOverExpected(first), trueOverExpected(m); was < 3 || is < 0.7 || is > 1.4 {
		t.Errorf("deaths over those expected went from %.2f to %.2f", was, is)
	}
	if high, low := local.forecast(m, true).Death, local.forecast(m, false).Death; high < 4*low {
		t.Errorf("the chances of death are %.2f with a high marker and %.2f with a low one", high, low)
	}
	if card := m.Card; card.From != first.ID() || card.Data.Stays != 40 || card.Starter || len(card.BaseRates) > 0 {
		t.Errorf("the card is %+v", card)
	}
	if after := origin.forecast(first, true); !reflect.DeepEqual(before, after) {
		t.Errorf("adapting changed the first model from %+v to %+v", before, after)
	}
}

func TestAdaptingLearnsLocalVariablesDrugsAndOutcomes(t *testing.T) {
	local := site{seed: 2, stays: 500, deaths: 0.05, telling: "other", drug: "heparin", outcome: "arrest"}
	m := adapted(t, firstModel(t), local.charts())
	high, low := local.forecast(m, true), local.forecast(m, false)
	near(t, "the chance of death with a high value", high.Death, 0.45, 0.15)
	near(t, "the chance of death with a low value", low.Death, 0.05, 0.06)
	near(t, "the chance of the local drug", high.Drugs["heparin"], 1, 0.15)
	near(t, "the chance of a drug that is never given here", high.Drugs["insulin"], 0, 0.05)
	arrest, _ := m.Card.Outcome("arrest")
	sepsis, kept := m.Card.Outcome("sepsis")
	if !arrest.Passed || arrest.Thresholds.Warning == 0 || !kept || sepsis.Passed || high.Outcomes[0].Within24h < 3*low.Outcomes[0].Within24h {
		t.Errorf("the outcomes are %+v, with chances of %+v and %+v", m.Card.Outcomes, high.Outcomes, low.Outcomes)
	}
	if slices.ContainsFunc(m.Card.Inputs, func(in forecast.Input) bool { return in.Code == "marker" }) || len(m.Card.Inputs) != 2 {
		t.Errorf("the card's inputs are not the local ones: %+v", m.Card.Inputs)
	}
}

// The new variable and ward move nearly every column of the row.
func TestWhatTheStaysDoNotRecordStaysAsItWas(t *testing.T) {
	first := firstModel(t)
	m := adapted(t, first, site{seed: 2, stays: 100, telling: "lactate", open: true}.charts())
	for _, high := range []bool{false, true} {
		got, want := origin.forecast(m, high), origin.forecast(first, high)
		near(t, "the log ratio of the chances of death", math.Log(got.Death/want.Death), 0, 1e-3)
		near(t, "the median stay", got.RemainingP50, want.RemainingP50, 1e-3)
		near(t, "the chance of insulin", got.Drugs["insulin"], want.Drugs["insulin"], 1e-3)
		near(t, "the log ratio of the chances of sepsis", math.Log(got.Outcomes[0].Within24h/want.Outcomes[0].Within24h), 0, 1e-9)
	}
}

func TestAdaptingAgainStaysBounded(t *testing.T) {
	local := site{seed: 2, stays: 60, deaths: 0.05, telling: "marker"}
	once := adapted(t, firstModel(t), local.charts())
	if again := adapted(t, once, local.charts()); len(again.Parts().Scorers) != len(once.Parts().Scorers) || again.Card.Data.Stays != 60 {
		t.Errorf("the same stays took it from %d scorers to %d", len(once.Parts().Scorers), len(again.Parts().Scorers))
	}
	m, scorers := once, []int{}
	for range 5 {
		local.seed++
		m = adapted(t, m, local.charts())
		scorers = append(scorers, len(m.Parts().Scorers))
	}
	if scorers[4] != scorers[2] || scorers[2] <= scorers[0] {
		t.Errorf("the numbers of scorers were %v", scorers)
	}
	near(t, "the chance of death with a high marker", local.forecast(m, true).Death, 0.45, 0.2)
}

func TestStaysThatTheFirstModelSawCannotCheckIt(t *testing.T) {
	first, seen, fresh := firstModel(t), origin.charts(), site{seed: 2, stays: 50, deaths: 0.05, telling: "marker"}.charts()
	if m := adapted(t, first, seen[:200], fresh); m.Card.Data.Stays != len(fresh) {
		t.Errorf("it learnt from %d stays, of which %d were new", m.Card.Data.Stays, len(fresh))
	}
	m := adapted(t, first, seen[:250])
	if sepsis, _ := m.Card.Outcome("sepsis"); sepsis.Passed || !strings.Contains(m.Card.Validation.Reason, "already learnt") {
		t.Errorf("with no new stay the card is %+v", m.Card)
	}
	if m := adapted(t, first, seen); m.ID() != first.ID() {
		t.Errorf("given all its stays again, it was not trained anew: %+v", m.Card)
	}
}

func TestWhatCannotBeAdapted(t *testing.T) {
	old, err := forecast.Open("../testdata/model-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	local := site{seed: 2, stays: 30, deaths: 0.05, telling: "marker", unit: "g/L"}
	inGrams := fit(t, local.charts(), train.Options{Quick: true})
	local.seed, local.unit = 3, "mg/L"
	for name, from := range map[string]*forecast.Model{"format 1": old, "another unit": inGrams} {
		if _, err := train.Fit(t.Context(), local.charts(), train.Options{From: from}); !errors.Is(err, train.ErrNotAdaptable) || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: %v", name, err)
		}
	}
	for name, o := range map[string]train.Options{"slice": {Slice: clinical.Slicing(clinical.Day)}, "panel": {Variables: []string{"marker"}}} {
		o.From = firstModel(t)
		if _, err := train.Fit(t.Context(), local.charts(), o); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAPooledCohortTeachesOnlyWhatItRecords(t *testing.T) {
	drugs := site{seed: 1, stays: 200, deaths: 0.05, telling: "marker", drug: "insulin"}
	ends := site{seed: 2, stays: 800, deaths: 0.05, telling: "marker"}
	outcomes := site{seed: 3, stays: 800, telling: "marker", outcome: "sepsis", open: true}
	m, err := train.Pool(t.Context(), [][]*clinical.Chart{drugs.charts(), ends.charts(), outcomes.charts()}, train.Options{Quick: true})
	if err != nil {
		t.Fatal(err)
	}
	high := ends.forecast(m, true)
	near(t, "the chance of death", high.Death, 0.45, 0.12)
	near(t, "the chance of sepsis", high.Outcomes[0].Within24h, 0.19, 0.06)
	var cohort clinical.Cohort
	ends.add(&cohort, "new", true, rand.New(rand.NewPCG(0, 0)))
	chart := cohort.Charts()[0]
	near(t, "the chance of insulin on admission", m.Track(chart).Forecast(chart.Admitted()).Drugs["insulin"], 0.5, 0.25)
}

func TestAPoolDoesNotLearnACohortsRateFromWhatItMeasures(t *testing.T) {
	mild := site{seed: 1, stays: 600, deaths: 0.01, telling: "marker"}
	grave := site{seed: 2, stays: 600, deaths: 0.1, telling: "other"}
	m, err := train.Pool(t.Context(), [][]*clinical.Chart{mild.charts(), grave.charts()}, train.Options{Quick: true})
	if err != nil {
		t.Fatal(err)
	}
	if well, ill := grave.forecast(m, false).Death, mild.forecast(m, true).Death; ill < 2*well {
		t.Errorf("the chance of death is %.2f with a low value of one cohort's test, and %.2f with a high value of the other's", well, ill)
	}
}
