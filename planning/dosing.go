package planning

import (
	"sort"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/clinical"
)

// A window is the part of a week that a stay can take up. The first seven run from the admission to the middle
// of each of its first seven days. The rest are whole weeks that begin in the middle of some day of the stay.
const (
	windows   = 12
	firstWeek = 7
)

func weekFrom(stayDay int) int {
	for i, from := range [...]int{1, 3, 7, 14} {
		if stayDay < from {
			return firstWeek + i
		}
	}
	return windows - 1
}

// dosing counts the windows in which a drug was given, and on how many days.
type dosing struct{ given, days, squares float64 }

func (d *dosing) addScaled(weight float64, other dosing) {
	d.given, d.days, d.squares = d.given+weight*other.given, d.days+weight*other.days, d.squares+weight*other.squares
}

func (d dosing) scaled(weight float64) dosing {
	return dosing{weight * d.given, weight * d.days, weight * d.squares}
}

// withChance returns the same use, for a patient with another chance of it.
func (d dosing) withChance(chance float64) dosing { return d.scaled(min(max(chance, 0), 1) / d.given) }

// mean turns the sum over so many windows into their mean, drawn toward a prior that is worth some more.
func (d dosing) mean(seen float64, prior dosing, worth float64) dosing {
	d.addScaled(worth, prior)
	d = d.scaled(1 / (seen + worth))
	const least = negligible * negligible // of each, so that withChance gives every patient a day
	return dosing{max(d.given, least), max(d.days, least), max(d.squares, least)}
}

// A footing is how a patient stands as a week begins: their level, plus onDrug if they had the drug in the day before.
const (
	onDrug   = 2
	footings = 4
)

// drugUse is how a drug is used.
type drugUse struct {
	windows [windows]dosing // for each patient who is in bed when the window begins
	// weeks is the same for the whole weeks, by footing.
	weeks [footings][windows]dosing
	rates []float64 // the share of each place's bed days that have a dose
}

// drugTally is what stays show of a drug, before it is smoothed.
type drugTally struct {
	drugUse
	began  [2][windows]float64 // the weeks that began on the drug, by level
	chance [2]float64          // the model's, for a new patient at each level
}

const (
	// Until stays say otherwise, a week on a drug has assumedDoses days of it, and assumedToGoOn of those who had it yesterday have it again.
	assumedDoses  = 3
	assumedToGoOn = 0.8
	// priorWeeks is the weeks that a prior is worth. Those of one stay overlap, so they tell less than as many stays.
	priorWeeks = 20
	// formularyStays is the number of ended stays from which a model's drug that none has had is taken not to be in use.
	formularyStays = 200
)

func (h *History) learnDrugs() map[string]*drugUse {
	tallies := map[string]*drugTally{}
	tallyOf := func(drug string) *drugTally {
		if tallies[drug] == nil {
			tallies[drug] = &drugTally{drugUse: drugUse{rates: make([]float64, len(h.usual))}}
		}
		return tallies[drug]
	}
	var seen [2][windows]float64
	for _, stay := range h.stays {
		h.eachWindow(stay, func(window, level int, _, _ time.Time) { seen[level][window]++ })
		for drug, doses := range stay.Drugs() {
			if !doses.At(0).Time.After(h.now) {
				h.tallyDoses(stay, doses, tallyOf(drug))
			}
		}
	}
	for level, name := range levels() {
		if h.model != nil {
			for drug, chance := range h.newcomer(name, h.meanAge).Forecast(h.now).Drugs {
				if tallies[drug] != nil || h.ended < formularyStays {
					tallyOf(drug).chance[level] = chance
				}
			}
		}
	}
	drugs, admitted := map[string]*drugUse{}, h.admittedTo()
	for drug, t := range tallies {
		t.smoothWindows(seen, floats.Dot(admitted[:], t.chance[:]))
		t.smoothWeeks(seen)
		h.smoothRates(t)
		drugs[drug] = &t.drugUse
	}
	return drugs
}

// eachWindow visits the windows of a stay that lay within the history, with the level at which each began.
func (h *History) eachWindow(stay *clinical.Chart, visit func(window, level int, from, to time.Time)) {
	admitted := stay.Admitted()
	middle := func(day int) time.Time { return admitted.Add(time.Duration(day)*clinical.Day + clinical.Day/2) }
	level := func(t time.Time) int { return h.place(stay.PlaceAt(t).Place).level() }
	for day := 0; day < firstWeek && !admitted.Before(h.start) && !middle(day).After(h.now); day++ {
		visit(day, level(admitted), time.Time{}, middle(day))
	}
	for day := 0; !middle(day+7).After(h.now) && stay.OpenAt(middle(day)); day++ {
		if !middle(day).Before(h.start) {
			visit(weekFrom(day), level(middle(day)), middle(day), middle(day+7))
		}
	}
}

// hadLately reports whether there was a dose in the day up to a moment.
func hadLately(doses *clinical.Series, t time.Time) bool {
	last, given := doses.Latest(t)
	return given && t.Sub(last.Time) <= clinical.Day
}

// eachDrugDay visits the first dose of each day of a stay that has one, up to a moment.
func eachDrugDay(stay *clinical.Chart, doses *clinical.Series, until time.Time, visit func(time.Time)) {
	last := -1
	for i := range doses.Search(until) {
		t := doses.At(i).Time
		if day := max(int(t.Sub(stay.Admitted())/clinical.Day), 0); day > last {
			visit(t)
			last = day
		}
	}
}

func (h *History) tallyDoses(stay *clinical.Chart, doses *clinical.Series, t *drugTally) {
	var days []time.Time
	eachDrugDay(stay, doses, h.now, func(at time.Time) {
		days = append(days, at)
		if !at.Before(h.start) {
			t.rates[h.place(stay.PlaceAt(at).Place)]++
		}
	})
	upTo := func(t time.Time) int { return sort.Search(len(days), func(i int) bool { return days[i].After(t) }) }
	h.eachWindow(stay, func(window, level int, from, to time.Time) {
		n, footing := float64(upTo(to)-upTo(from)), level
		if window >= firstWeek && hadLately(doses, from) {
			footing += onDrug
			t.began[level][window]++
		}
		t.windows[window].addScaled(1, dosing{min(n, 1), n, n * n})
		t.weeks[footing][window].addScaled(1, dosing{min(n, 1), n, n * n})
	})
}

// smoothWindows turns counts into averages. Where few windows were seen, it is drawn
// toward the window before, and in the first toward the model's chance for a new patient.
func (t *drugTally) smoothWindows(seen [2][windows]float64, chance float64) {
	lean := dosing{1, 1, 1}.withChance(max(chance, negligible))
	for w := range t.windows {
		mean := t.windows[w].mean(seen[0][w]+seen[1][w], lean, priorStays)
		t.windows[w], lean = mean, mean
		if w+1 < firstWeek { // a window that is a day longer
			longer := float64(assumedDoses-1) / 6 * mean.given
			lean.days, lean.squares = mean.days+longer, mean.squares+longer*(2*mean.days/mean.given+1)
		}
	}
}

// smoothWeeks draws each week toward the mean of all weeks on the same footing.
func (t *drugTally) smoothWeeks(seen [2][windows]float64) {
	for footing := range t.weeks {
		level, weeks := footing%onDrug, &t.weeks[footing]
		counts, prior := t.began[level], dosing{1, assumedDoses, 1.5 * assumedDoses * assumedDoses}.withChance(assumedToGoOn)
		if footing < onDrug {
			floats.SubTo(counts[:], seen[level][:], t.began[level][:])
			prior = t.windows[weekFrom(1)]
		}
		var sum dosing
		for _, week := range weeks[firstWeek:] {
			sum.addScaled(1, week)
		}
		usual := sum.mean(floats.Sum(counts[firstWeek:]), prior, priorStays)
		for w := firstWeek; w < windows; w++ {
			weeks[w] = weeks[w].mean(counts[w], usual, priorWeeks)
		}
	}
}

// smoothRates turns each place's days with a dose into a share of its bed days, drawn toward that of its level.
// A level with next to no bed days takes the hospital's rate, or with a model the rate of its first day.
func (h *History) smoothRates(t *drugTally) {
	var doses, days [2]float64
	for p, n := range t.rates {
		doses[place(p).level()] += n
		days[place(p).level()] += h.bedDays[p]
	}
	for p, n := range t.rates {
		level := place(p).level()
		prior := (doses[0] + doses[1]) / (days[0] + days[1] + 1)
		if h.model != nil {
			prior = t.chance[level] / assumedDoses
		}
		usual := (doses[level] + prior/(1+days[level])) / (days[level] + 1)
		t.rates[p] = (n+assumedStay*usual)/(h.bedDays[p]+assumedStay) + negligible
	}
}
