package planning

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/clinical"
)

const (
	// anywhere is the place of a booking that names no known ward.
	anywhere place = -1
	// overdue is how long after its time a booked patient is still expected.
	overdue = 12 * time.Hour
	// bookingWeeks is how many past weeks show how much is usually booked.
	bookingWeeks = 8
)

// expectedAt takes a booking with only a date to be for its noon.
func expectedAt(b *clinical.Booking) time.Time {
	if hour, minute, _ := b.Due.Clock(); hour == 0 && minute == 0 {
		return b.Due.Add(12 * time.Hour)
	}
	return b.Due
}

// waitingList is the bookings that had been made when a history was learned.
type waitingList struct {
	byDay map[int][]*clinical.Booking
	// began is when the first was made, and firstDay when the first was due.
	began    time.Time
	firstDay int
	// profiles has the course of those who are admitted to each place that a booking names.
	profiles map[place]stayProfile
}

func (h *History) learnBookings(bookings []clinical.Booking) {
	w := waitingList{byDay: map[int][]*clinical.Booking{}, began: h.asked, firstDay: h.arrivals.dayOf(h.asked), profiles: map[place]stayProfile{}}
	admitted := map[place][]*clinical.Chart{}
	for i := range bookings {
		if b := &bookings[i]; !b.Made.After(h.asked) {
			day := h.arrivals.dayOf(expectedAt(b))
			w.byDay[day], admitted[h.bookedPlace(b)] = append(w.byDay[day], b), nil
			w.began, w.firstDay = earlier(w.began, b.Made), min(w.firstDay, day)
		}
	}
	delete(admitted, anywhere)
	for _, stay := range h.stays {
		at := h.place(stay.Moves()[0].Place)
		if stays, booked := admitted[at]; booked {
			admitted[at] = append(stays, stay)
		}
	}
	for at, stays := range admitted {
		prior := h.profileOf(h.typical(at.level(), 0))
		own := *prior.in(h.places(All, levels()[at.level()]))
		for p := at.level(); p < len(prior); p += 2 {
			prior[p] = placeProfile{}
		}
		prior[at] = own
		w.profiles[at] = h.learnProfile(stays, prior)
	}
	h.waiting = w
}

// bookedPlace takes a booking that gives no level to be at its ward's usual one.
func (h *History) bookedPlace(b *clinical.Booking) place {
	if !h.knows(b.Ward) || len(h.stays) == 0 {
		return anywhere
	}
	at := h.place(clinical.Place{Ward: b.Ward, Level: b.Level})
	if b.Level == "" && h.bedDays[at+1] > h.bedDays[at] {
		return at + 1
	}
	return at
}

// awaited returns the bookings for a day that stood at a moment.
func (w *waitingList) awaited(day int, at time.Time) []*clinical.Booking {
	return slices.DeleteFunc(slices.Clone(w.byDay[day]), func(b *clinical.Booking) bool { return !b.OpenAt(at) || at.Sub(expectedAt(b)) > overdue })
}

// usuallyBooked looks at the same weekday of past weeks, from as long before it. It returns the mean admissions to
// each place that were booked by then, and the share of bookings that were kept. It returns nil if no such week is known.
func (p *plan) usuallyBooked(day int) (usual map[place]float64, turnout float64) {
	w, today := &p.History.waiting, p.arrivals.dayOf(p.Now)
	came := map[place]float64{}
	var weeks, booked, kept float64
	for back := 7 * ((day-today)/7 + 1); weeks < bookingWeeks; back += 7 {
		then := p.Now.AddDate(0, 0, -back)
		if then.Before(w.began) || day-back < w.firstDay {
			break
		}
		for _, b := range w.awaited(day-back, then) {
			booked++
			if !b.Arrived.IsZero() && !b.Arrived.After(p.Now) {
				came[p.History.bookedPlace(b)]++
				kept++
			}
		}
		weeks++
	}
	if weeks == 0 {
		return nil, 1
	}
	for at := range came {
		came[at] /= weeks
	}
	return came, (kept + priorStays) / (booked + priorStays)
}

// stillToCome returns the bookings that stand, by day from today up to the last that has any.
// The history may be older than the beds, so it leaves out those who are now in one.
func (p *plan) stillToCome() (days [][]*clinical.Booking) {
	inBed := make(map[string]string, len(p.Beds))
	for _, bed := range p.Beds {
		inBed[bed.Patient] = bed.Stay
	}
	today, booked := p.arrivals.dayOf(p.Now), 0
	for d := range MaxDays + 2 {
		list := p.History.waiting.awaited(today+d, p.Now)
		if d == 0 {
			list = append(list, p.History.waiting.awaited(today-1, p.Now)...)
		}
		days = append(days, slices.DeleteFunc(list, func(b *clinical.Booking) bool {
			stay, here := inBed[b.Patient]
			return here && b.Patient != "" && (clinical.StayNumber(stay) == clinical.StayNumber(b.Stay) || b.Due.Sub(p.Now) <= clinical.BookingSlack)
		}))
		if len(days[d]) > 0 {
			booked = d + 1
		}
	}
	return days[:booked]
}

// ordinaryList returns the median bookings on the first week's days that have any, or 0 if those are too few to tell.
func ordinaryList(days [][]*clinical.Booking) float64 {
	var sizes []float64
	for _, list := range days[:min(len(days), 8)] {
		if len(list) > 0 {
			sizes = append(sizes, float64(len(list)))
		}
	}
	if len(sizes) < 3 {
		return 0
	}
	return median(sizes)
}

// A detour is admissions, more or fewer than usual, that go to one place in particular.
type detour struct {
	mean    []float64   // for each cell; they are in the inflow too
	profile stayProfile // their own, less that of all admissions
}

// addBookings puts the bookings that stand in place of those admissions that would usually have been booked by now.
func (p *plan) addBookings() {
	if len(p.History.waiting.byDay) == 0 {
		return
	}
	days, today, cells := p.stillToCome(), p.arrivals.dayOf(p.Now), len(p.inflow.mean)
	cellsOf := make([][]int, len(days))
	for cell := p.today; cell < cells; cell++ {
		if d := p.arrivals.dayOf(p.timeOf(cell).Add(cellWidth/2)) - today; d < len(days) {
			cellsOf[d] = append(cellsOf[d], cell)
		}
	}
	changes := map[place][]float64{}
	change := func(at place, cell int, by float64) {
		if changes[at] == nil {
			changes[at] = make([]float64, cells)
		}
		changes[at][cell] += by
	}
	p.inflow.booked = make([]float64, cells)
	ordinary, scale := ordinaryList(days), 1+p.Admissions
	for d, list := range days {
		usual, turnout := p.usuallyBooked(today + d)
		if usual == nil || p.arrivals.isHoliday(dayStart(today+d)) {
			usual = map[place]float64{}
			for _, b := range list {
				usual[p.History.bookedPlace(b)] += min(ordinary/float64(len(list)), 1)
			}
		}
		for _, b := range list {
			if cell := p.today + max(int((expectedAt(b).Sub(p.Now)-1)/cellWidth), 0); cell < cells {
				change(p.History.bookedPlace(b), cell, scale*turnout)
				p.inflow.booked[cell] += scale * turnout
			}
			p.booked++
			if b.Ward != "" && !p.History.knows(b.Ward) {
				p.strayWards = append(p.strayWards, b.Ward)
			}
		}
		var expected float64
		for _, cell := range cellsOf[d] {
			expected += p.inflow.mean[cell]
		}
		left := 1.0 // of the day's usual admissions
		for _, at := range slices.Backward(slices.Sorted(maps.Keys(usual))) {
			share := min(scale*usual[at]/max(expected, negligible), left)
			if at != anywhere {
				share = min(share, p.profile[at].in[0])
			}
			left -= share
			for _, cell := range cellsOf[d] {
				change(at, cell, -share*p.inflow.mean[cell])
			}
		}
	}
	for _, at := range slices.Sorted(maps.Keys(changes)) {
		floats.Add(p.inflow.mean, changes[at])
		if at != anywhere {
			d := detour{changes[at], slices.Clone(p.History.waiting.profiles[at])}
			for i := range d.profile {
				d.profile[i].addScaled(-1, &p.profile[i])
			}
			p.detours = append(p.detours, d)
		}
	}
}

func (p *plan) bookingNotes() []string {
	if p.booked == 0 {
		return nil
	}
	note := fmt.Sprintf("Planned admissions in the next four weeks: %d. They take the place of those that are usually booked by now.", p.booked)
	if usual, _ := p.usuallyBooked(p.arrivals.dayOf(p.Now) + 1); usual == nil {
		note = fmt.Sprintf("Planned admissions in the next four weeks: %d. No past week shows how many are usual, so those beyond an ordinary day's list are counted as extra.", p.booked)
	}
	if wards := slices.Compact(slices.Sorted(slices.Values(p.strayWards))); len(wards) > 0 && len(p.History.stays) > 0 {
		note += fmt.Sprintf(" Those booked for %q (%d) are shared among the usual wards, since no recent stay or capacity has that name.", wards[:min(len(wards), 10)], len(p.strayWards))
	}
	return []string{note}
}
