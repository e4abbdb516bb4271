package planning

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

// Memory is how far back [Diary.Learn] looks.
const Memory = 13 * clinical.Week

// place is a ward at a level of care: twice the ward's number, plus one in intensive care.
type place int

func (p place) level() int { return int(p % 2) }

func levels() [2]clinical.Level { return [...]clinical.Level{clinical.WardLevel, clinical.ICU} }

// History is what recent stays say about a hospital. It is immutable.
type History struct {
	// It was watched from start to now, which is when it was asked for unless the feed had fallen silent.
	start, now, asked time.Time
	gaps              []gap
	zone              *time.Location
	model             *forecast.Model
	stays             []*clinical.Chart
	wards             []string // in order

	arrivals   *arrivals
	leaving    rhythm
	correction *correction // nil if the history is too short
	waiting    waitingList
	profile    stayProfile
	hazards    hazards
	ended      float64                    // the number of stays that have ended
	drugs      func() map[string]*drugUse // learned when first asked for
	meanAge    float64                    // NaN if no stay has an age
	movement
}

// movement is how patients move within the hospital, by place.
type movement struct {
	bedDays []float64
	usual   []float64 // each place's share of its level's bed days
	onward  []float64 // the same, among those who came from another place
	leave   []float64 // daily rate of moves to another ward of the same level
}

// A Diary is what is known of the days to come. The zero value knows nothing.
type Diary struct {
	Holidays Holidays
	Bookings []clinical.Booking
	// Wards can be booked even if no recent stay lay there.
	Wards []string
}

// Learn studies stays as they were known at a moment, and looks at nothing later.
// It needs only their moves, drugs and ages. The model, which may be nil, stands
// in for stays while there are few. Zone sets the days and hours; nil is UTC.
func (d Diary) Learn(stays []*clinical.Chart, now time.Time, zone *time.Location, model *forecast.Model) *History {
	h := &History{asked: now, now: now, zone: cmp.Or(zone, time.UTC), model: model}
	flat := d.Holidays.rhythm(h.zone)
	moves := slices.Concat(movesBy(stays, now))
	slices.SortFunc(moves, time.Time.Compare)
	h.gaps = findGaps(moves, now, flat)
	h.now = cmp.Or(h.silence().from, now)
	h.stays = slices.DeleteFunc(slices.Clone(stays), func(stay *clinical.Chart) bool {
		end, _, ended := stay.Discharged()
		return stay.Admitted().After(h.now) || ended && end.Before(h.now.Add(-Memory))
	})
	admissions, discharges := movesBy(h.stays, h.now)
	h.start = watchedSince(admissions, discharges, h.now)
	h.meanAge = h.findMeanAge()
	h.findWards(d)
	h.learnMovement()
	days, rhythm := flat.count(admissions, h.start, h.now, h.gaps)
	h.arrivals = learnArrivals(days, rhythm.dayOf(h.start), rhythm)
	_, h.leaving = flat.count(discharges, h.start, h.now, h.gaps)
	h.learnHazards()
	h.profile = h.learnProfile(h.stays, h.prior(h.meanAge))
	h.correction = h.ledger().correct()
	h.learnBookings(d.Bookings)
	h.drugs = sync.OnceValue(h.learnDrugs)
	return h
}

// movesBy returns the times of the admissions and discharges up to a moment.
func movesBy(stays []*clinical.Chart, now time.Time) (admissions, discharges []time.Time) {
	for _, stay := range stays {
		if !stay.Admitted().After(now) {
			admissions = append(admissions, stay.Admitted())
		}
		if end, _, ended := stay.Discharged(); ended && !end.After(now) {
			discharges = append(discharges, end)
		}
	}
	return admissions, discharges
}

// watchedSince estimates when the feed began to report every stay. A feed often
// starts with the patients then in bed, who are no fair sample of earlier
// admissions, so the history starts with the first discharge, or some days ago.
func watchedSince(admissions, discharges []time.Time, now time.Time) time.Time {
	start := slices.MinFunc(append(slices.Clip(discharges), now.Add(-3*clinical.Day)), time.Time.Compare)
	if first := slices.MinFunc(append(slices.Clip(admissions), now.Add(-clinical.Day)), time.Time.Compare); first.After(start) {
		return first
	}
	return start
}

// since returns a function that gives a stay's age. Like a plan's clock, it runs fast in the hours when patients are discharged.
func (h *History) since(admitted time.Time) func(time.Time) float64 {
	start := h.leaving.lead(admitted)
	return func(t time.Time) float64 { return max(inDays(t.Sub(admitted))+h.leaving.lead(t)-start, 0) }
}

// spells yields each part of a stay, up to now, that was spent in one place.
func (h *History) spells(stay *clinical.Chart, visit func(i int, move clinical.Move, until time.Time)) {
	end, _, ended := stay.Discharged()
	if !ended || end.After(h.now) {
		end = h.now
	}
	moves := stay.Moves()
	for i := 0; i < len(moves) && !moves[i].Time.After(h.now); i++ {
		if i+1 < len(moves) && moves[i+1].Time.Before(end) {
			visit(i, moves[i], moves[i+1].Time)
		} else {
			visit(i, moves[i], end)
		}
	}
}

// findWards lists the wards of the stays, and those of the diary that have been booked.
func (h *History) findWards(d Diary) {
	seen := map[string]bool{}
	for _, stay := range h.stays {
		h.spells(stay, func(_ int, move clinical.Move, _ time.Time) {
			if !seen[move.Ward] {
				h.wards, seen[move.Ward] = append(h.wards, move.Ward), true
			}
		})
	}
	for _, b := range d.Bookings {
		if len(h.stays) > 0 && !seen[b.Ward] && !b.Made.After(h.asked) && slices.Contains(d.Wards, b.Ward) {
			h.wards, seen[b.Ward] = append(h.wards, b.Ward), true
		}
	}
	slices.Sort(h.wards)
	if len(h.wards) == 0 {
		h.wards = []string{clinical.UnknownWard}
	}
}

// place numbers a place in a known ward.
func (h *History) place(at clinical.Place) place {
	ward, _ := slices.BinarySearch(h.wards, at.Ward)
	if at.Level == clinical.ICU {
		return place(2*ward + 1)
	}
	return place(2 * ward)
}

func (h *History) knows(ward string) bool {
	_, found := slices.BinarySearch(h.wards, ward)
	return found
}

// places lists the places of a ward, or of All, at one level or at both.
func (h *History) places(ward string, level clinical.Level) []place {
	from, to := place(0), place(2*len(h.wards))
	if ward != All {
		from = h.place(clinical.Place{Ward: ward})
		if !h.knows(ward) {
			return nil
		}
		to = from + 2
	}
	var places []place
	for p := from; p < to; p++ {
		if level == "" || level == levels()[p.level()] {
			places = append(places, p)
		}
	}
	return places
}

func (h *History) learnMovement() {
	n := 2 * len(h.wards)
	h.bedDays, h.onward, h.leave = make([]float64, n), make([]float64, n), make([]float64, n)
	for _, stay := range h.stays {
		var last place
		h.spells(stay, func(i int, move clinical.Move, until time.Time) {
			at := h.place(move.Place)
			days := max(inDays(min(until.Sub(move.Time), until.Sub(h.start))), 1e-3)
			h.bedDays[at] += days
			if i > 0 && at != last {
				h.onward[at] += days
				if !move.Time.Before(h.start) && at.level() == last.level() {
					h.leave[last]++
				}
			}
			last = at
		})
	}
	for p, days := range h.bedDays {
		h.leave[p] /= days + assumedStay
	}
	// A level that has had no patient is taken to lie in the wards of the other.
	either := make([]float64, n)
	for p := range either {
		either[p] = h.bedDays[p] + h.bedDays[p^1] + negligible
	}
	h.usual = shareOut(h.bedDays, either, negligible*negligible)
	h.onward = shareOut(h.onward, h.usual, assumedStay)
}

// shareOut turns amounts by place into shares of each level, after adding so much of a prior.
func shareOut(amounts, prior []float64, weight float64) []float64 {
	shares := slices.Clone(amounts)
	var totals [2]float64
	for p := range shares {
		shares[p] += weight * prior[p]
		totals[place(p).level()] += shares[p]
	}
	for p := range shares {
		shares[p] /= totals[place(p).level()]
	}
	return shares
}
