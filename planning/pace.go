package planning

import (
	"math"

	"github.com/wardcast/wardcast/forecast"
)

// keepPace removes a model's bias. The model says who will leave first, but the number who stay may differ from what
// the hospital's own stays suggest only as far as chance and the mix of patients explain. Beyond that, every
// outlook is run faster or slower.
func (p *plan) keepPace() {
	var modelled []*patient
	var mean forecast.Outlook
	var usual, squares [MaxDays + 1]float64
	type kind struct{ level, halfDays int }
	typical := map[kind]*forecast.Outlook{}
	for i := range p.patients {
		patient := &p.patients[i]
		if patient.Outlook == nil {
			continue
		}
		k := kind{patient.at.level(), int(2 * min(p.daysIn(patient.Bed), oldest))}
		if typical[k] == nil {
			typical[k] = p.History.typical(k.level, (float64(k.halfDays)+0.5)/2)
		}
		for d, chances := range patient.Outlook.Days {
			own, others := chances.InBed(), typical[k].Days[d].InBed()
			mean.Days[d].Ward += own
			usual[d], squares[d] = usual[d]+others, squares[d]+(own-others)*(own-others)
		}
		modelled = append(modelled, patient)
	}
	n, changed := float64(len(modelled)), false
	var days [MaxDays + 1]float64 // of an outlook, for each day ahead
	for d := 1; d <= MaxDays && n > 0; d++ {
		excess := mean.Days[d].Ward - usual[d]
		mix := max(squares[d]-excess*excess/n, 0)
		learned := (usual[d]*(n-usual[d]) + n*n/(p.History.ended+1)) / (p.History.ended + 1) // the variance of usual[d]
		leeway := (1 + fewPatients/n) * math.Sqrt(mix+learned)
		days[d] = max(float64(d), days[d-1])
		if math.Abs(excess) > leeway {
			days[d], changed = daysUntil(&mean, usual[d]+math.Copysign(leeway, excess), days[d-1]), true
		}
	}
	if !changed {
		return
	}
	for _, patient := range modelled {
		patient.outlook = &forecast.Outlook{AsOf: patient.Outlook.AsOf}
		for d := range days {
			patient.outlook.Days[d] = chancesAt(patient.Outlook, days[d])
		}
	}
}

// fewPatients widens the leeway of a handful, whose spread says little.
const fewPatients = 10

// daysUntil finds by bisection when, after some days, an outlook falls to a number in bed.
func daysUntil(o *forecast.Outlook, inBed, after float64) float64 {
	before := after + MaxDays
	for range 20 {
		if middle := (after + before) / 2; chancesAt(o, middle).InBed() > inBed {
			after = middle
		} else {
			before = middle
		}
	}
	return after
}
