package planning

import (
	"maps"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/clinical"
)

// persistence is the share of a patient's own departure from the usual use of a drug that is left a week later.
const persistence = 0.5

// modelShare is the weight of the model's chance that a patient has a drug, beside that of like patients in recent stays.
const modelShare = 0.5

// bedWeek is where the bed days of one week will be spent.
type bedWeek struct {
	patients []location // of each of today's patients
	arrivals []float64  // by place
}

// drugWeek is the use of one drug in one week.
type drugWeek struct {
	own   []dosing   // by each of today's patients
	where []location // the shares of it, which add up to 1
	moved [2]dosing  // the sum of what those patients have in other places, by level
	// onward and arrivedIn share out, by place, the use after moves at each level and the use by arrivals.
	onward, arrivedIn []float64
	arriving          dosing
	dispersion        float64
}

// drugDemand forecasts each patient's use of each drug. It shares that among places by
// the days that the patient is expected to spend in each, times the drug's rate there.
func (p *plan) drugDemand() []DrugDemand {
	areas, charts := p.drugAreas(), map[string]*clinical.Chart{}
	for _, stay := range p.History.stays {
		if stay.OpenAt(p.History.now) {
			charts[stay.Stay] = stay
		}
	}
	beds := make([]bedWeek, p.weeks())
	for week := range beds {
		beds[week] = p.bedWeek(week)
	}
	var demand []DrugDemand
	for _, drug := range slices.Sorted(maps.Keys(p.History.drugs())) {
		use := p.History.drugs()[drug]
		for week := range beds {
			w := drugWeek{own: make([]dosing, len(p.patients))}
			for i := range p.patients {
				w.own[i] = p.ownDosing(&p.patients[i], charts[p.patients[i].Stay], drug, week)
			}
			w.arriving, w.dispersion = p.arrivalsDosing(use, week)
			p.placeDoses(&w, beds[week], use.rates)
			from := p.Now.Add(time.Duration(week) * clinical.Week)
			for _, a := range areas {
				d := DrugDemand{Drug: drug, Ward: a.Ward, Level: a.Level, Week: week + 1, From: from, Until: from.Add(clinical.Week)}
				d.Patients, d.PatientDays = p.sumDosing(a, &w)
				demand = append(demand, d)
			}
		}
	}
	return demand
}

// drugAreas returns the place that was asked about, and then each ward that has a part in it.
func (p *plan) drugAreas() []*area {
	areas := []*area{p.area(p.Ward, p.Level)}
	for _, ward := range p.wards {
		if p.Ward == All && !p.wardless() && (p.Level == "" || p.History.pastBedDays(p.History.places(ward, p.Level)) > 0) {
			areas = append(areas, p.area(ward, p.Level))
		}
	}
	return areas
}

// bedWeek adds up where everyone will be at the middle of each day of a week.
func (p *plan) bedWeek(week int) bedWeek {
	w := bedWeek{make([]location, len(p.patients)), make([]float64, len(p.profile))}
	var arrived curve
	for day := 7 * week; day < 7*(week+1); day++ {
		edge := p.today + day*cellsPerDay + cellsPerDay/2
		for i := range p.patients {
			s := stepOf(&p.patients[i], p.clock[edge], math.Exp(-p.History.leave[p.patients[i].at]*p.clock[edge]))
			w.patients[i].own += s.own + negligible
			floats.Add(w.patients[i].moved[:], s.moved[:])
		}
		p.addArrived(&arrived, p.inflow.mean, edge)
	}
	for at := range w.arrivals {
		w.arrivals[at] = floats.Dot(arrived[:], p.profile[at].in[:]) + negligible*p.History.usual[at]
	}
	return w
}

// ownDosing is a patient's use of a drug in a week. The chart is nil if the history does not hold it yet.
func (p *plan) ownDosing(patient *patient, chart *clinical.Chart, drug string, week int) dosing {
	use, stayDay := p.History.drugs()[drug], max(int(p.Now.Sub(patient.Admitted)/clinical.Day), 0)
	next, weight := use.windows[weekFrom(stayDay)], 1.0
	if chart != nil {
		footing := patient.at.level()
		if hadLately(chart.Given(drug), p.History.now) {
			footing += onDrug
		}
		next, weight = use.weeks[footing][weekFrom(stayDay)], modelShare
	}
	if chance, known := patient.Drugs[drug]; known {
		next = next.withChance(next.given + weight*(chance-next.given))
	}
	kept := math.Pow(persistence, float64(week))
	later := use.windows[weekFrom(stayDay+7*week)].scaled(1 - kept)
	later.addScaled(kept, next)
	return later.scaled(chancesAt(patient.outlook, p.clock[p.today+7*week*cellsPerDay]).InBed())
}

// arrivalsDosing sums the use in one week by those who arrive before it ends.
func (p *plan) arrivalsDosing(use *drugUse, week int) (sum dosing, dispersion float64) {
	begins := p.today + 7*week*cellsPerDay
	ends := begins + 7*cellsPerDay
	chances := make([]float64, len(p.inflow.mean))
	for cell, mean := range p.inflow.mean[:ends] {
		inBed, window := 1.0, use.windows[min((ends-cell-1)/cellsPerDay, firstWeek-1)]
		if cell < begins {
			inBed, window = p.whole.in.at(p.age(cell, begins)), use.windows[weekFrom((begins-cell-1)/cellsPerDay)]
		}
		chances[cell] = inBed * window.given
		sum.addScaled(mean*inBed, window)
	}
	return sum, p.stayDoubt + p.inflow.dispersionOf(func(cell int) float64 { return chances[cell] })
}

// placeDoses fills in where a week's doses will be given.
func (p *plan) placeDoses(w *drugWeek, beds bedWeek, rates []float64) {
	w.arrivedIn = floats.MulTo(make([]float64, len(rates)), beds.arrivals, rates)
	floats.Scale(1/floats.Sum(w.arrivedIn), w.arrivedIn)
	var elsewhere [2]float64 // the rate among those who have moved, by level
	w.onward = floats.MulTo(make([]float64, len(rates)), p.History.onward, rates)
	for at, rate := range w.onward {
		elsewhere[place(at).level()] += rate
	}
	for at := range w.onward {
		w.onward[at] /= elsewhere[place(at).level()]
	}
	w.where = make([]location, len(p.patients))
	for i, days := range beds.patients {
		own, ward, icu := days.own*rates[p.patients[i].at], days.moved[0]*elsewhere[0], days.moved[1]*elsewhere[1]
		total := own + ward + icu
		w.where[i] = location{own / total, [2]float64{ward / total, icu / total}}
		for level, share := range w.where[i].moved {
			w.moved[level].addScaled(share, w.own[i])
		}
	}
}

// sumDosing counts an area's own patients one by one, and the rest together.
func (p *plan) sumDosing(a *area, w *drugWeek) (patients, days Band) {
	var arriving, others dosing
	var onward [2]float64
	for _, at := range a.places {
		arriving.addScaled(w.arrivedIn[at], w.arriving)
		others.addScaled(w.onward[at], w.moved[at.level()])
		onward[at.level()] += w.onward[at]
	}
	var people, doses count
	mean, variance := arriving.days, arriving.squares+w.dispersion*arriving.days*arriving.days
	for i := a.from; i < a.to; i++ {
		share := floats.Dot(w.where[i].moved[:], onward[:])
		others.addScaled(-share, w.own[i])
		if a.holds(p.patients[i].at) {
			share += w.where[i].own
		}
		own := w.own[i].scaled(share)
		people.chances = append(people.chances, min(own.given, 1))
		mean, variance = mean+own.days, variance+own.squares-own.days*own.days
	}
	people.addCrowd(arriving.given, w.dispersion)
	people.addCrowd(others.given, 0)
	mean, variance = mean+others.days, variance+others.squares
	doses.addCrowd(mean, max(variance-mean, 0)/(mean*mean))
	return people.law().band(), doses.law().band()
}
