package evaluate

import (
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/wardcast/wardcast/internal/metrics"
)

const (
	rocPoints       = 100
	calibrationBins = 10
	// leastForMean is how many outcomes a drug or indicator needs to count in the mean over them all.
	leastForMean = 10
)

type scorer struct {
	draws int
	seed  uint64
	kinds []kind
}

// room is the memory of one bootstrap draw.
type room struct {
	model, news2 metrics.Binary
	weights      []float64
}

var rooms = sync.Pool{New: func() any { return new(room) }}

func patientOf(c *instance) string { return c.Patient }

// estimate fills into with the figures and their intervals.
func (s scorer) estimate(cases []*instance, figures func(weights []float64) []float64, into ...*metrics.Estimate) {
	for i, e := range metrics.Bootstrap(column(cases, patientOf), s.draws, s.seed, figures) {
		*into[i] = e
	}
}

func (s scorer) group(p part) Group {
	_, patients := metrics.Number(column(p.cases, patientOf))
	g := Group{
		By: p.by, Name: p.name, Patients: patients, Forecasts: len(p.cases),
		Events: map[string]*Event{}, Stay: s.stay(p.cases), Drugs: s.drugs(p.cases), Indicators: s.indicators(p.cases),
	}
	for _, k := range s.kinds {
		if e := s.event(p.cases, k); e != nil {
			e.NEWS2, g.Events[k.name] = s.news2(p.cases, k), e
		}
	}
	return g
}

func rank(cases []*instance, k kind, score func(*instance) float64) metrics.Binary {
	return metrics.NewBinary(column(cases, score), column(cases, func(c *instance) float64 { return truth(c.events[k.name].happened) }))
}

// count returns how many of the forecasts an event followed, and in how many stays.
func count(cases []*instance, k kind) (forecasts, stays int) {
	followed := filter(cases, func(c *instance) bool { return c.events[k.name].happened })
	_, stays = metrics.Number(column(followed, func(c *instance) [2]string { return [2]string{c.Patient, c.Stay} }))
	return len(followed), stays
}

func (s scorer) event(cases []*instance, k kind) *Event {
	cases = known(cases, k)
	if len(cases) == 0 {
		return nil
	}
	ranked := rank(cases, k, func(c *instance) float64 { return c.events[k.name].chance })
	e := &Event{Forecasts: len(cases), ROC: ranked.ROC(rocPoints), Calibration: ranked.Reliability(calibrationBins)}
	e.Positives, e.Stays = count(cases, k)
	for _, c := range cases {
		e.Expected += c.events[k.name].chance
	}
	s.estimate(cases, func(weights []float64) []float64 {
		room := rooms.Get().(*room)
		defer rooms.Put(room)
		b := ranked.WeightedIn(&room.model, weights)
		calls := b.At(0.5)
		_, slope := b.Calibration()
		return []float64{b.AUROC(), b.AUPRC(), b.Brier(), calls.Accuracy(), calls.F1(), slope}
	}, &e.AUROC, &e.AUPRC, &e.Brier, &e.Accuracy, &e.F1, &e.Slope)
	return e
}

func (s scorer) news2(cases []*instance, k kind) *Rival {
	cases = filter(known(cases, k), func(c *instance) bool { return !math.IsNaN(c.NEWS2) })
	news2 := rank(cases, k, func(c *instance) float64 { return c.NEWS2 })
	model := rank(cases, k, func(c *instance) float64 { return c.events[k.name].chance })
	r := &Rival{Forecasts: len(cases), ROC: news2.ROC(rocPoints), ModelROC: model.ROC(rocPoints)}
	r.Positives, r.Stays = count(cases, k)
	if r.ROC == nil {
		return nil
	}
	s.estimate(cases, func(weights []float64) []float64 {
		room := rooms.Get().(*room)
		defer rooms.Put(room)
		n, m := news2.WeightedIn(&room.news2, weights), model.WeightedIn(&room.model, weights)
		theirs, ours := n.AUROC(), m.AUROC()
		return []float64{theirs, n.AUPRC(), ours, m.AUPRC(), ours - theirs}
	}, &r.AUROC, &r.AUPRC, &r.ModelAUROC, &r.ModelAUPRC, &r.Lead)
	return r
}

// series is the outcomes of one drug or indicator, or of the stay, as columns.
type series struct {
	code                             string
	cases                            []int // where each comes from
	low, mid, high, unchanged, truth []float64
}

func (s *series) add(index int, o outcome) {
	s.cases, s.truth, s.unchanged = append(s.cases, index), append(s.truth, o.actual), append(s.unchanged, o.unchanged)
	s.low, s.mid, s.high = append(s.low, o.P10), append(s.mid, o.P50), append(s.high, o.P90)
}

// weigh picks the series' own weights from those of all cases, into room.
func (s *series) weigh(weights, room []float64) []float64 {
	if weights == nil {
		return nil
	}
	for i, index := range s.cases {
		room[i] = weights[index]
	}
	return room[:len(s.cases)]
}

// gather returns a series for each code, in order.
func gather(cases []*instance, outcomes func(*instance) []outcome) []*series {
	byCode := map[string]*series{}
	for i, c := range cases {
		for _, o := range outcomes(c) {
			if byCode[o.code] == nil {
				byCode[o.code] = &series{code: o.code}
			}
			byCode[o.code].add(i, o)
		}
	}
	var all []*series
	for _, code := range slices.Sorted(maps.Keys(byCode)) {
		all = append(all, byCode[code])
	}
	return all
}

func staysOf(c *instance) []outcome {
	if math.IsNaN(c.remaining.actual) {
		return nil
	}
	return []outcome{c.remaining}
}
func drugsOf(c *instance) []outcome      { return c.drugs }
func indicatorsOf(c *instance) []outcome { return c.indicators }

func (s scorer) stay(cases []*instance) *Stay {
	cases = filter(cases, func(c *instance) bool { return staysOf(c) != nil })
	if len(cases) == 0 {
		return nil
	}
	days := gather(cases, staysOf)[0]
	constant := slices.Repeat([]float64{quantile(days.truth, 0.5)}, len(cases))
	stay := &Stay{Forecasts: len(cases)}
	s.estimate(cases, func(w []float64) []float64 {
		return []float64{
			metrics.MAE(days.mid, days.truth, w), metrics.MAE(constant, days.truth, w),
			metrics.Coverage(days.low, days.high, days.truth, w), metrics.MAE(days.low, days.high, w),
		}
	}, &stay.MAE, &stay.ConstantMAE, &stay.Cover80, &stay.Width80)
	return stay
}

func quantile(values []float64, level float64) float64 {
	return slices.Sorted(slices.Values(values))[int(level*float64(len(values)-1)+0.5)]
}

// each estimates four figures: first their means over the series that count, and then those of each series.
func (s scorer) each(cases []*instance, all []*series, counts func(*series) bool, figures func(*series, []float64) [4]float64) [][]metrics.Estimate {
	counted := make([]bool, len(all))
	for i, one := range all {
		counted[i] = counts(one)
	}
	estimates := metrics.Bootstrap(column(cases, patientOf), s.draws, s.seed, func(weights []float64) []float64 {
		var sums, n [4]float64
		values, room := make([]float64, 4, 4+4*len(all)), rooms.Get().(*room)
		defer rooms.Put(room)
		room.weights = slices.Grow(room.weights[:0], len(weights))[:len(weights)]
		for i, one := range all {
			for j, v := range figures(one, one.weigh(weights, room.weights)) {
				if math.IsInf(v, 0) {
					v = math.NaN()
				}
				values = append(values, v)
				if counted[i] && !math.IsNaN(v) {
					sums[j], n[j] = sums[j]+v, n[j]+1
				}
			}
		}
		for j := range sums {
			values[j] = sums[j] / n[j]
		}
		return values
	})
	return slices.Collect(slices.Chunk(estimates, 4))
}

func (s scorer) drugs(cases []*instance) []Drug {
	cases = filter(cases, func(c *instance) bool { return len(c.drugs) > 0 })
	if len(cases) == 0 {
		return nil
	}
	all := gather(cases, drugsOf)
	common := func(drug *series) bool {
		given := 0.0
		for _, y := range drug.truth {
			given += y
		}
		return given >= leastForMean
	}
	var drugs []Drug
	for i, e := range s.each(cases, all, common, func(drug *series, w []float64) [4]float64 {
		return [4]float64{
			metrics.MSE(drug.mid, drug.truth, w), metrics.MSE(drug.unchanged, drug.truth, w),
			metrics.Calls(drug.mid, drug.truth, w).F1(), metrics.Calls(drug.unchanged, drug.truth, w).F1(),
		}
	}) {
		drugs = append(drugs, Drug{"", len(cases), e[0], e[1], e[2], e[3]})
		if i > 0 {
			drugs[i].Code, drugs[i].Forecasts = all[i-1].code, len(all[i-1].cases)
		}
	}
	return drugs
}

func (s scorer) indicators(cases []*instance) []Indicator {
	cases = filter(cases, func(c *instance) bool { return len(c.indicators) > 0 })
	if len(cases) == 0 {
		return nil
	}
	all := gather(cases, indicatorsOf)
	common := func(v *series) bool { return len(v.cases) >= leastForMean }
	var indicators []Indicator
	for i, e := range s.each(cases, all, common, func(v *series, w []float64) [4]float64 {
		ours, unchanged := metrics.MAE(v.mid, v.truth, w), metrics.MAE(v.unchanged, v.truth, w)
		return [4]float64{ours, unchanged, ours / unchanged, metrics.Coverage(v.low, v.high, v.truth, w)}
	}) {
		if i == 0 { // errors in different units have no mean
			none := metrics.Exactly(math.NaN())
			indicators = append(indicators, Indicator{"", len(cases), none, none, e[2], e[3]})
		} else {
			indicators = append(indicators, Indicator{all[i-1].code, len(all[i-1].cases), e[0], e[1], e[2], e[3]})
		}
	}
	return indicators
}
