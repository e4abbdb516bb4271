package evaluate

import (
	"math"
	"sync"

	"github.com/wardcast/wardcast/internal/metrics"
)

const (
	rocPoints       = 100
	calibrationBins = 10
)

type scorer struct {
	draws int
	seed  uint64
	kinds []kind
}

// room is the memory of one bootstrap draw.
type room struct{ model, news2 metrics.Binary }

var rooms = sync.Pool{New: func() any { return new(room) }}

func patientOf(c *instance) string { return c.Patient }

// estimate fills into with the figures and their intervals.
func (s scorer) estimate(cases []*instance, figures func(weights []float64) []float64, into ...*metrics.Estimate) {
	fill(metrics.Bootstrap(column(cases, patientOf), s.draws, s.seed, figures), into...)
}

func fill(estimates []metrics.Estimate, into ...*metrics.Estimate) {
	for i, e := range estimates {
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
	pooled := ranked.Pooled()
	s.estimate(cases, func(weights []float64) []float64 {
		room := rooms.Get().(*room)
		defer rooms.Put(room)
		b := ranked
		if weights != nil {
			b = pooled.WeightedIn(&room.model, weights)
		}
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
	news2, model = news2.Pooled(), model.Pooled()
	s.estimate(cases, func(weights []float64) []float64 {
		room := rooms.Get().(*room)
		defer rooms.Put(room)
		n, m := news2.WeightedIn(&room.news2, weights), model.WeightedIn(&room.model, weights)
		theirs, ours := n.AUROC(), m.AUROC()
		return []float64{theirs, n.AUPRC(), ours, m.AUPRC(), ours - theirs}
	}, &r.AUROC, &r.AUPRC, &r.ModelAUROC, &r.ModelAUPRC, &r.Lead)
	return r
}
