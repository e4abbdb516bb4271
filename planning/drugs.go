package planning

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// A window is the part of a week that a stay can take up. Windows 0 to 6 are the
// first one to seven days of a stay, and the rest are whole weeks that begin later.
const windows = 11

func weekFrom(stayDay int) int {
	for i, from := range [...]int{1, 3, 7, 14} {
		if stayDay < from {
			return 6 + i
		}
	}
	return windows - 1
}

// dosing counts the windows in which a drug was given, and on how many days.
type dosing struct{ given, days, squares float64 }

func (d *dosing) addScaled(weight float64, other dosing) {
	d.given, d.days, d.squares = d.given+weight*other.given, d.days+weight*other.days, d.squares+weight*other.squares
}

// withChance returns the same use, for a patient with another chance of it.
func (d dosing) withChance(chance float64) (scaled dosing) {
	scaled.addScaled(min(max(chance, 0), 1)/d.given, d)
	return scaled
}

// drugUse is how a drug is used.
type drugUse struct {
	windows [windows]dosing // for each patient who is in bed when the window begins
	places  []float64       // each place's share of its days
}

// assumedDoses is the days on a drug in a week that has any, until stays say otherwise.
const assumedDoses = 3

func (h *History) learnDrugs() map[string]*drugUse {
	drugs := map[string]*drugUse{}
	useOf := func(drug string) *drugUse {
		if drugs[drug] == nil {
			drugs[drug] = &drugUse{places: make([]float64, len(h.usual))}
		}
		return drugs[drug]
	}
	var seen [windows]float64
	var days []bool
	for _, stay := range h.stays {
		h.eachWindow(stay, func(window, _, _ int) { seen[window]++ })
		for drug, doses := range stay.Drugs() {
			if doses.At(0).Time.After(h.now) {
				continue
			}
			use := useOf(drug)
			days = h.daysGiven(days[:0], stay, doses, use.places)
			h.eachWindow(stay, func(window, from, to int) {
				var n float64
				for _, given := range days[min(from, len(days)):min(to, len(days))] {
					if given {
						n++
					}
				}
				use.windows[window].addScaled(1, dosing{min(n, 1), n, n * n})
			})
		}
	}
	prior := map[string]float64{}
	for level, share := range h.admittedTo() {
		if h.model != nil {
			for drug, chance := range h.newcomer(levels()[level], h.meanAge).Forecast(h.now).Drugs {
				prior[drug] += share * chance
				useOf(drug)
			}
		}
	}
	for drug, use := range drugs {
		h.smooth(use, seen, prior[drug])
	}
	return drugs
}

// eachWindow visits the windows of a stay that lay within the history, as days of the stay.
func (h *History) eachWindow(stay *clinical.Chart, visit func(window, from, to int)) {
	first, last := inDays(h.start.Sub(stay.Admitted())), int(inDays(h.now.Sub(stay.Admitted())))
	for days := 1; days <= min(7, last) && first <= 0; days++ {
		visit(days-1, 0, days)
	}
	for from := max(1, int(math.Ceil(first))); from+7 <= last && stay.OpenAt(stay.Admitted().Add(time.Duration(from)*clinical.Day)); from++ {
		visit(weekFrom(from), from, from+7)
	}
}

// daysGiven marks each day of a stay that had a dose, and counts it for its place.
func (h *History) daysGiven(days []bool, stay *clinical.Chart, doses *clinical.Series, places []float64) []bool {
	for i := 0; i < doses.Len() && !doses.At(i).Time.After(h.now); i++ {
		t := doses.At(i).Time
		if d := max(int(t.Sub(stay.Admitted())/clinical.Day), 0); d >= len(days) {
			days = append(append(days, make([]bool, d-len(days))...), true)
			places[h.place(stay.PlaceAt(t).Place)]++
		}
	}
	return days
}

// smooth turns counts into averages. Where few windows were seen, it is drawn toward
// the window before, and in the first toward the model's chance for a new patient.
func (h *History) smooth(use *drugUse, seen [windows]float64, chance float64) {
	lean := dosing{1, 1, 1}.withChance(max(chance, negligible))
	for w := range use.windows {
		var mean dosing
		mean.addScaled(1/(seen[w]+priorStays), use.windows[w])
		mean.addScaled(priorStays/(seen[w]+priorStays), lean)
		mean.given = max(mean.given, negligible*negligible)
		use.windows[w], lean = mean, mean
		if w < 6 { // a window that is a day longer
			longer := float64(assumedDoses-1) / 6 * mean.given
			lean.days, lean.squares = mean.days+longer, mean.squares+longer*(2*mean.days/mean.given+1)
		}
	}
	var total float64
	for p := range use.places {
		use.places[p] += h.profile[p].in.at(1) + negligible*h.usual[p]
		total += use.places[p]
	}
	for p := range use.places {
		use.places[p] /= total
	}
}

// persistence is the share of a patient's own departure from the usual use of a drug that is left a week later.
const persistence = 0.5

// drugDemand counts today's patients in the ward where they lie now, and arrivals where the drug is usually given.
func (p *plan) drugDemand(areas []*area) []DrugDemand {
	var demand []DrugDemand
	own := make([]dosing, len(p.patients))
	for _, drug := range slices.Sorted(maps.Keys(p.History.drugs())) {
		use := p.History.drugs()[drug]
		for week := range p.weeks() {
			for i := range p.patients {
				own[i] = p.ownDosing(&p.patients[i], drug, use, week)
			}
			arriving, dispersion := p.arrivalsDosing(use, week)
			for _, a := range areas {
				var share float64
				for _, at := range a.places {
					share += use.places[at]
				}
				d := DrugDemand{Drug: drug, Ward: a.Ward, Level: a.Level, Week: week + 1, From: p.Now.Add(time.Duration(week) * clinical.Week)}
				d.Until = d.From.Add(clinical.Week)
				d.Patients, d.PatientDays = p.sumDosing(a, own, dosing{share * arriving.given, share * arriving.days, share * arriving.squares}, dispersion)
				demand = append(demand, d)
			}
		}
	}
	return demand
}

func (p *plan) ownDosing(patient *patient, drug string, use *drugUse, week int) dosing {
	stayDay := max(int(p.Now.Sub(patient.Admitted)/clinical.Day), 0)
	usual := use.windows[weekFrom(stayDay+7*week)]
	chance := usual.given
	if own, known := patient.Drugs[drug]; known {
		chance += (own - use.windows[weekFrom(stayDay)].given) * math.Pow(persistence, float64(week))
	}
	return usual.withChance(min(chance, 1) * chancesAt(patient.outlook, p.clock[p.today+7*week*cellsPerDay]).InBed())
}

// arrivalsDosing sums the use in one week by those who arrive before it ends.
func (p *plan) arrivalsDosing(use *drugUse, week int) (sum dosing, dispersion float64) {
	begins := p.today + 7*week*cellsPerDay
	ends := begins + 7*cellsPerDay
	chances := make([]float64, len(p.inflow.mean))
	for cell, mean := range p.inflow.mean[:ends] {
		inBed, window := 1.0, use.windows[min((ends-cell-1)/cellsPerDay, 6)]
		if cell < begins {
			inBed, window = p.whole.in.at(p.age(cell, begins)), use.windows[weekFrom(1+(begins-cell-1)/cellsPerDay)]
		}
		chances[cell] = inBed * window.given
		sum.addScaled(mean*inBed, window)
	}
	return sum, p.profileError() + p.inflow.dispersionOf(func(cell int) float64 { return chances[cell] })
}

func (p *plan) sumDosing(a *area, own []dosing, arriving dosing, dispersion float64) (patients, days Band) {
	var people, doses count
	people.addCrowd(arriving.given, dispersion)
	mean, variance := arriving.days, arriving.squares+dispersion*arriving.days*arriving.days
	for i := a.from; i < a.to; i++ {
		if a.holds(p.patients[i].at) {
			people.chances = append(people.chances, own[i].given)
			mean, variance = mean+own[i].days, variance+own[i].squares-own[i].days*own[i].days
		}
	}
	doses.addCrowd(mean, max(variance-mean, 0)/(mean*mean))
	return people.law().band(), doses.law().band()
}
