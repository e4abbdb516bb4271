package forecast

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast/internal/inputs"
)

// Caveat accompanies every explanation and what-if.
const Caveat = "Associations among past patients, not effects of treatment. Drug forecasts are demand, not advice."

// Explanation says what a risk rests on.
type Explanation struct {
	AsOf time.Time `json:"as_of"`
	Risk Risk      `json:"risk"`
	// Outcomes repeats the risk's, which its JSON leaves out.
	Outcomes []OutcomeChance `json:"outcomes,omitempty"`
	// Factors are the variables that raise or lower the risk, strongest first.
	// An abnormal reading is measured against a normal one, and any other against a typical patient's.
	Factors []Factor `json:"factors"`
	// Change compares with the forecast at the set of observations before the
	// newest. It is nil if there has been no earlier set.
	Change *Change `json:"change,omitempty"`
	// Missing are absent or old measurements, the most telling first.
	Missing []Gap  `json:"missing"`
	Caveat  string `json:"caveat"`
}

// Effect is a difference in risk; a positive one raises it.
type Effect struct {
	Death          float64 `json:"p_death"`
	Deteriorate24h float64 `json:"p_deteriorate_24h"`
	Deteriorate7d  float64 `json:"p_deteriorate_7d"`
	// Outcomes holds, by name, the difference in each outcome's chance within 24 hours.
	Outcomes map[string]float64 `json:"outcomes,omitempty"`
}

// Factor is one variable's part in a risk, with its latest reading.
type Factor struct {
	Code   string    `json:"code"`
	Value  string    `json:"value"`
	Unit   string    `json:"unit,omitempty"`
	Time   time.Time `json:"time"`
	Was    string    `json:"was,omitempty"` // in a Change, the reading before
	Effect Effect    `json:"effect"`
}

// Change is how a risk has moved since an earlier forecast.
type Change struct {
	Since  time.Time `json:"since"`
	Before Risk      `json:"before"`
	// Factors are the variables measured since, each with the effect of its new readings.
	Factors []Factor `json:"factors"`
}

// Gap is a measurement that is absent or old.
type Gap struct {
	Code string    `json:"code"`
	Unit string    `json:"unit,omitempty"`
	Last time.Time `json:"last,omitzero"` // zero if never measured
	// Expected is what a reading now would probably be.
	Expected Band `json:"expected"`
	// DeathIfLow and DeathIfHigh are the risk of death after a reading at each end of Expected.
	DeathIfLow  float64 `json:"p_death_if_low"`
	DeathIfHigh float64 `json:"p_death_if_high"`
}

// negligible is the least difference in risk that an explanation mentions.
const negligible = 1e-4

// Explain says what the risk at a moment rests on. Each effect is found by
// forecasting again with one variable's readings altered, so the effects need
// not add up.
func (t *Tracker) Explain(at time.Time) Explanation {
	risk := t.Risk(at)
	return Explanation{at.UTC(), risk, risk.Outcomes, t.Factors(at), t.change(at, risk), t.gaps(at), Caveat}
}

// FactorsOf returns the factors that bear on a named outcome, strongest first.
func (e *Explanation) FactorsOf(outcome string) []Factor {
	size := func(f Factor) float64 { return math.Abs(f.Effect.Outcomes[outcome]) }
	factors := slices.DeleteFunc(slices.Clone(e.Factors), func(f Factor) bool { return size(f) < negligible })
	slices.SortStableFunc(factors, func(a, b Factor) int { return cmp.Compare(size(b), size(a)) })
	return factors
}

// riskWith is the risk if a variable had other readings, which are the same before since.
func (t *Tracker) riskWith(code string, readings *clinical.Series, since, at time.Time) Risk {
	return t.model.riskOf(t.reader.Swap(map[string]*clinical.Series{code: readings}, since), at)
}

// Factors returns an explanation's Factors alone. Unlike the rest of it, they cost no more late in a stay.
func (t *Tracker) Factors(at time.Time) []Factor {
	m, layout := t.model, t.model.parts.Inputs
	w := m.readForRisk(t.reader, at)
	defer m.release(w)
	factors, risk, actual := []Factor{}, m.riskOfRow(w), slices.Clone(w.row)
	for _, code := range layout.Codes() {
		if latest, measured := t.chart.Observed(code).Latest(at); measured {
			copy(w.row, actual)
			layout.Neutralise(w.row, code)
			factors = append(factors, newFactor(code, latest, risk, m.riskOfRow(w)))
		}
	}
	return strongestFirst(slices.DeleteFunc(factors, func(f Factor) bool { return f.Effect.isNegligible() }))
}

func (t *Tracker) change(at time.Time, risk Risk) *Change {
	since := t.lastReading(t.lastReading(at).Add(-time.Microsecond))
	if since.IsZero() {
		return nil
	}
	change := &Change{Since: since, Before: t.graded(t.model.riskOf(t.reader.Swap(nil, since), since), since), Factors: []Factor{}}
	for _, code := range t.model.parts.Inputs.Codes() {
		series := t.chart.Observed(code)
		if latest, ok := series.Latest(at); ok && latest.Time.After(since) {
			earlier := series.Until(since)
			factor := newFactor(code, latest, risk, t.riskWith(code, earlier, since, at))
			if was, measured := earlier.Latest(since); measured {
				factor.Was = was.Value.String()
			}
			change.Factors = append(change.Factors, factor)
		}
	}
	strongestFirst(change.Factors)
	return change
}

// lastReading returns the time of the newest reading that the model uses, or the zero time.
func (t *Tracker) lastReading(until time.Time) (last time.Time) {
	for _, code := range t.model.parts.Inputs.Codes() {
		if r, ok := t.chart.Observed(code).Latest(until); ok && r.Time.After(last) {
			last = r.Time
		}
	}
	return last
}

func (t *Tracker) gaps(at time.Time) []Gap {
	gaps, now := []Gap{}, t.reader.Rollout(at, 0)[0]
	for i := range t.model.parts.Inputs.Variables {
		v := &t.model.parts.Inputs.Variables[i]
		latest, measured := t.chart.Observed(v.Code).Latest(at)
		if v.Indicator() && (!measured || at.Sub(latest.Time) > clinical.Day) {
			gaps = append(gaps, t.gap(v, now[i], latest.Time, at))
		}
	}
	swing := func(g Gap) float64 { return math.Abs(g.DeathIfHigh - g.DeathIfLow) }
	slices.SortStableFunc(gaps, func(a, b Gap) int { return cmp.Compare(swing(b), swing(a)) })
	return gaps
}

func (t *Tracker) gap(v *inputs.Variable, now inputs.Estimate, last, at time.Time) Gap {
	deathIf := func(x float64) float64 {
		return t.riskWith(v.Code, t.chart.Observed(v.Code).Until(at, clinical.Reading{Time: at, Value: clinical.Number(x)}), at, at).Death
	}
	expected := band(v, inputs.Estimate{Mean: now.Mean, Deviation: math.Sqrt(now.Deviation*now.Deviation + v.Noise)})
	return Gap{v.Code, v.Unit, last, expected, deathIf(expected.P10), deathIf(expected.P90)}
}

func newFactor(code string, latest clinical.Reading, with, without Risk) Factor {
	f := Factor{Code: code, Value: latest.Value.String(), Unit: latest.Unit, Time: latest.Time, Effect: Effect{
		Death:          with.Death - without.Death,
		Deteriorate24h: with.Deteriorate24h - without.Deteriorate24h,
		Deteriorate7d:  with.Deteriorate7d - without.Deteriorate7d,
	}}
	if len(with.Outcomes) > 0 {
		f.Effect.Outcomes = map[string]float64{}
	}
	for i, o := range with.Outcomes {
		f.Effect.Outcomes[o.Name] = o.Within24h - without.Outcomes[i].Within24h
	}
	return f
}

func (e Effect) isNegligible() bool {
	size := e.size()
	for _, change := range e.Outcomes {
		size = max(size, math.Abs(change))
	}
	return size < negligible
}

func (e Effect) size() float64 { return math.Abs(e.Death) + math.Abs(e.Deteriorate7d) }

func strongestFirst(factors []Factor) []Factor {
	slices.SortStableFunc(factors, func(a, b Factor) int { return cmp.Compare(b.Effect.size(), a.Effect.size()) })
	return factors
}
