package simulate

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// A system is a part of the body that an illness strains.
type system int

const (
	lungs system = iota
	circulation
	inflammation
	kidneys
	systems
)

// A condition is a reason for admission.
type condition struct {
	ward       int              // the preferred one
	strain     [systems]float64 // how much of the illness each system shows
	retainsCO2 bool
	drugs      []prescription
}

// A prescription is given daily while the illness is above a level.
type prescription struct {
	drug  string
	above float64
}

var conditions = [...]condition{
	{ // pneumonia
		ward: 0, strain: [systems]float64{1.1, .6, 1, .4},
		drugs: []prescription{{"ceftriaxone", .5}, {"azithromycin", .9}, {"corticosteroid", 1.8}},
	},
	{ // chronic lung disease
		ward: 0, strain: [systems]float64{1.1, .6, .4, .3}, retainsCO2: true,
		drugs: []prescription{{"corticosteroid", .4}, {"azithromycin", .8}},
	},
	{ // heart failure
		ward: 1, strain: [systems]float64{.9, .9, .1, .8},
		drugs: []prescription{{"furosemide", .3}, {"metoprolol", 0}},
	},
	{ // arrhythmia
		ward: 1, strain: [systems]float64{.5, 1.1, .1, .4},
		drugs: []prescription{{"metoprolol", 0}, {"furosemide", 1.4}},
	},
	{ // sepsis
		ward: 2, strain: [systems]float64{.7, 1.1, 1.2, .9},
		drugs: []prescription{{"piperacillin", .6}, {"vancomycin", 1.6}},
	},
	{ // kidney injury with diabetes
		ward: 2, strain: [systems]float64{.5, .8, .4, 1.4},
		drugs: []prescription{{"insulin", 0}, {"ceftriaxone", 1.2}},
	},
	{ // abdominal surgery
		ward: 3, strain: [systems]float64{.6, .9, .8, .5},
		drugs: []prescription{{"enoxaparin", 0}, {"pantoprazole", .6}, {"piperacillin", 1.5}},
	},
	{ // a broken hip
		ward: 3, strain: [systems]float64{.7, .8, .5, .6},
		drugs: []prescription{{"enoxaparin", 0}, {"ceftriaxone", 1.6}},
	},
}

// A measure is a vital sign or lab value, and how it follows one system.
type measure struct {
	code, unit string
	system     system
	normal     float64
	slope      float64 // change in the logarithm for each unit of strain
	between    float64 // spread of the logarithm between people
	within     float64 // and between one person's readings
	decimals   int
}

// vitals starts with the three that a bedside monitor reports.
var vitals = [...]measure{
	{"heart_rate", "/min", circulation, 72, .19, .09, .04, 0},
	{"resp_rate", "/min", lungs, 14.5, .22, .07, .06, 0},
	{"spo2", "%", lungs, 98.5, -.029, .007, .008, 0},
	{"systolic_bp", "mm[Hg]", circulation, 136, -.135, .08, .05, 0},
	{"diastolic_bp", "mm[Hg]", circulation, 79, -.15, .06, .05, 0},
	{"temperature", "Cel", inflammation, 36.6, .019, .004, .006, 1},
}

const monitored = 3

var labs = [...]measure{
	{"wbc", "10*9/L", inflammation, 7, .35, .2, .1, 1},
	{"crp", "mg/L", inflammation, 12, .95, .4, .15, 0},
	{"platelets", "10*9/L", inflammation, 270, -.2, .25, .06, 0},
	{"hemoglobin", "g/dL", circulation, 13.4, -.07, .1, .025, 1},
	{"lactate", "mmol/L", circulation, .85, .5, .2, .15, 1},
	{"creatinine", "mg/dL", kidneys, .85, .4, .2, .06, 2},
	{"bun", "mg/dL", kidneys, 14, .48, .25, .08, 0},
	{"potassium", "mmol/L", kidneys, 4, .075, .06, .04, 1},
	{"sodium", "mmol/L", kidneys, 140, -.013, .015, .008, 0},
}

// A baseline is how a person's own normal values differ from the average, in
// standard deviations.
type baseline struct {
	vitals [len(vitals)]float32
	labs   [len(labs)]float32
}

func newBaseline(r *rand.Rand) (b baseline) {
	for i := range b.vitals {
		b.vitals[i] = float32(r.NormFloat64())
	}
	for i := range b.labs {
		b.labs[i] = float32(r.NormFloat64())
	}
	b.vitals[4] = b.vitals[3] // the two pressures go together
	return b
}

// strain returns how much the illness affects a system. Past the worrying level, every
// system fails, whatever brought the patient in.
func (p *patient) strain(s system, illness float64) float64 {
	return p.condition.strain[s]*min(illness, worrying) + 0.9*max(0, illness-worrying)
}

// measure emits one reading, whose noise is in standard deviations.
func (p *patient) measure(h *Hospital, now time.Time, m measure, own float32, illness, noise float64) {
	value := m.normal * math.Exp(m.slope*p.strain(m.system, illness)+m.between*float64(own)+m.within*noise)
	switch m.code {
	case "spo2":
		value = p.saturation(value)
	case "crp":
		value = 500 * math.Tanh(value/500) // CRP levels off below 500
	}
	scale := math.Pow10(m.decimals)
	p.observe(h, now, m.code, m.unit, clinical.Number(math.Round(value*scale)/scale))
}

// saturation adjusts the SpO2 that the lungs alone would give.
func (p *patient) saturation(unaided float64) float64 {
	if p.onOxygen {
		unaided += 2
	}
	if p.condition.retainsCO2 {
		unaided -= 6
	}
	return min(100, unaided)
}

// takeVitals emits a full NEWS2 set.
func (p *patient) takeVitals(h *Hospital, now time.Time) {
	strain := p.strain(lungs, p.illness)
	p.onOxygen = strain > 1.35 || p.onOxygen && strain > 1
	for i, m := range vitals {
		p.measure(h, now, m, p.baseline.vitals[i], p.illness, h.random.NormFloat64())
	}
	oxygen := "air"
	if p.onOxygen {
		oxygen = "oxygen"
	}
	p.observe(h, now, "oxygen", "", clinical.Word(oxygen))
	drowsiness := min(4, max(0, int((p.illness+0.4*p.frailty-2.6)/0.4)))
	p.observe(h, now, "consciousness", "", clinical.Word("ACVPU"[drowsiness:][:1]))
}

// monitor emits what a bedside monitor measures, which it averages.
func (p *patient) monitor(h *Hospital, now time.Time) {
	for i, m := range vitals[:monitored] {
		p.measure(h, now, m, p.baseline.vitals[i], p.illness, h.random.NormFloat64()/2)
	}
}

// takeLabs emits a blood panel, which shows a crash half a day before the vitals.
func (p *patient) takeLabs(h *Hospital, now time.Time) {
	for i, m := range labs {
		if m.code != "lactate" || p.illness > 1 {
			p.measure(h, now, m, p.baseline.labs[i], min(worst, p.illness+p.decline/2), h.random.NormFloat64())
		}
	}
}

func (p *patient) giveDrugs(h *Hospital, now time.Time) {
	for _, order := range p.condition.drugs {
		if p.illness >= order.above {
			p.emit(h, now, clinical.Event{Kind: clinical.Drug, Code: order.drug})
		}
	}
}
