package planning

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

// plan holds the working state of one query.
type plan struct {
	*Hospital
	*Query
	wards         []string
	closed        map[Place]int
	patients      []patient // in order of place
	profile       stayProfile
	whole         *placeProfile // the profile of all places together
	arrivals      *arrivals
	inflow        *inflow
	detours       []detour
	booked        int        // the planned admissions that are counted
	strayWards    []string   // the ward of each of those whose ward is unknown
	headcount     *headcount // nil unless daily counts come with beds
	leavingRhythm *rhythm
	correction    *correction // nil if the past says nothing of this forecast
	stayDoubt     float64     // the relative variance of the learned length of stay
	// clock gives, for each edge of the inflow's cells, the days of stay that pass between
	// now and then. It runs fast in the hours and on the days when patients are discharged.
	clock []float64
	today int // the cell that starts now
}

// patient is a bed, with an outlook even if there is no model.
type patient struct {
	*forecast.Bed
	at      place
	outlook *forecast.Outlook
}

// Forecast answers a query. Its errors are ErrQuery and ErrUnknownWard.
func (h *Hospital) Forecast(q Query) (*Result, error) {
	q.Ward = cmp.Or(q.Ward, All)
	p, err := h.plan(&q)
	if err != nil {
		return nil, err
	}
	areas := p.areas()
	p.follow(areas)
	p.markRepeats(areas)
	r := &Result{AsOf: h.Now, Series: areas[0].Series, Leaving: p.leaving(areas[0]), Notes: p.notes()}
	r.Scenario, r.KnownWards, r.Notes = q.Describe(), p.wards, append(r.Notes, p.placeNotes(areas)...)
	r.SilentSince = h.History.silence().from.In(h.Now.Location())
	if p.correction != nil && areas[0].Place() == (Place{Ward: All}) {
		r.Replayed = p.correction.scores
	}
	for _, a := range areas[1:] {
		if a.Level == "" {
			r.Wards = append(r.Wards, a.Series)
		} else {
			r.Levels = append(r.Levels, a.Series)
		}
	}
	if q.Drugs {
		r.Drugs = p.drugDemand()
	}
	return r, nil
}

func (h *Hospital) plan(q *Query) (*plan, error) {
	if err := q.Check(); err != nil {
		return nil, err
	}
	named := *h
	named.Capacity = h.Capacity.within(h.History)
	p := &plan{Hospital: &named, Query: q, profile: h.History.profile, arrivals: h.History.arrivals,
		leavingRhythm: &h.History.leaving, correction: h.History.correction, stayDoubt: stayError(h.History.ended)}
	if err := p.findWards(); err != nil {
		return nil, err
	}
	if mix, _ := q.ageMix(); mix != nil {
		p.profile = h.History.profileFor(mix)
	}
	if len(q.Daily) > 0 {
		if err := p.useDaily(); err != nil {
			return nil, err
		}
	} else if len(h.History.stays) == 0 && q.PerDay == nil {
		unknown := *q // with nothing to learn from, nobody is expected
		unknown.PerDay, p.Query = new(0.0), &unknown
	}
	if p.Level != "" && p.wardless() && (h.History.model == nil || p.headcount != nil) {
		return nil, fmt.Errorf("%w: counts alone do not tell the levels of care apart; that takes stays, or a model and no beds", ErrQuery)
	}
	if p.PerDay != nil || p.Doubling != 0 {
		p.correction = nil
	}
	p.whole = p.profile.in(h.History.places(All, ""))
	p.findPatients()
	if !q.pointsOnly || q.days() > 0 {
		p.keepPace()
	}
	if err := p.spread(); err != nil {
		return nil, err
	}
	if q.PerDay == nil {
		p.addBookings()
	}
	return p, nil
}

func (p *plan) useDaily() (err error) {
	p.correction = nil
	p.arrivals, err = learnDaily(p.Daily, p.Now, p.History.arrivals.rhythm, p.Incomplete)
	switch {
	case err != nil:
		return err
	case len(p.History.stays) == 0:
		return p.countBeds()
	case len(p.DailyBeds) > 0 || p.Census != nil:
		return fmt.Errorf("%w: the stays give the census, so it cannot be given as a count too", ErrQuery)
	}
	return nil
}

// daysIn returns how long a patient was known to have been in hospital.
func (p *plan) daysIn(bed *forecast.Bed) float64 {
	return p.History.since(bed.Admitted)(cmp.Or(p.History.silence().from, p.Now))
}

// wardless reports whether patients are expected, but nothing shows where they will lie.
func (p *plan) wardless() bool {
	return len(p.History.stays) == 0 && (len(p.Daily) > 0 || p.PerDay != nil && *p.PerDay > 0)
}

func (p *plan) findPatients() {
	p.patients = make([]patient, len(p.Beds))
	for i := range p.Beds {
		bed := &p.Beds[i]
		p.patients[i] = patient{bed, p.History.place(bed.Place), bed.Outlook}
		if bed.Outlook == nil {
			p.patients[i].outlook = p.History.typical(p.patients[i].at.level(), p.daysIn(bed))
		}
	}
	slices.SortStableFunc(p.patients, func(a, b patient) int { return cmp.Compare(a.at, b.at) })
}

// Arrivals are placed in cells of this width.
const (
	cellWidth   = MinStep
	cellsPerDay = int(clinical.Day / cellWidth)
)

// spread lays the expected admissions over cells, up to the end of the day on which the horizon's last week ends.
func (p *plan) spread() error {
	cells := p.today + (p.weeks()*7+1)*cellsPerDay + 1
	start := p.Now.Add(-time.Duration(p.today) * cellWidth)
	p.inflow = p.arrivals.inflow(start, cellWidth, cells, p.Now, &p.Scenario)
	if p.correction != nil {
		for cell := range p.inflow.mean {
			p.inflow.mean[cell] *= p.correction.liftOn(cell / cellsPerDay)
		}
	}
	if total := floats.Sum(p.inflow.mean[p.today:]); !(total <= MaxArrivals) {
		return fmt.Errorf("%w: it implies %.3g admissions, and the limit is %d", ErrQuery, total, MaxArrivals)
	}
	p.clock = make([]float64, cells+1)
	for i := range cells {
		from := start.Add(time.Duration(i) * cellWidth)
		pace := 1 / (1 + p.Stays)
		if i < p.today && p.headcount != nil { // a scenario does not change the past
			pace = 1
		}
		p.clock[i+1] = p.clock[i] + pace*p.leavingRhythm.weigh(from, from.Add(cellWidth))
	}
	floats.AddConst(-p.clock[p.today], p.clock)
	return nil
}

func (p *plan) weeks() int { return max((p.days()+6)/7, 1) }

// age returns the days of stay, at an edge, of those who arrived in an earlier cell.
func (p *plan) age(cell, edge int) float64 { return p.clock[edge] - (p.clock[cell]+p.clock[cell+1])/2 }

// likelyToLeave is the chance from which a patient is on the list of leavers. It is below
// a half since most who go on a given day were, a day before, more likely to stay.
const likelyToLeave = 0.25

func (p *plan) leaving(a *area) []Leaver {
	var leavers []Leaver
	for _, patient := range p.patients {
		chance := chancesAt(patient.outlook, p.clock[p.today+cellsPerDay]).Discharged
		if chance >= likelyToLeave && !patient.Unwell && a.holds(patient.at) {
			leavers = append(leavers, Leaver{patient.Stay, patient.Ward, patient.Place.Bed, round(chance)})
		}
	}
	slices.SortFunc(leavers, func(a, b Leaver) int { return cmp.Or(cmp.Compare(b.Chance, a.Chance), cmp.Compare(a.Stay, b.Stay)) })
	return leavers
}

func (p *plan) notes() (notes []string) {
	h := p.History
	notes = h.gapNotes()
	counted := len(h.stays) == 0 && len(p.Daily) > 0
	switch {
	case counted:
		notes = append(notes, p.countsNotes()...)
	case len(h.stays) == 0:
		notes = append(notes, "No stay of the last 13 weeks is known: the hospital starts empty, and has only the admissions that a scenario gives.")
	case h.model == nil:
		notes = append(notes, "There is no model: each patient is expected to stay as long as others have from the same day of their stay.")
	}
	if p.PerDay == nil {
		notes = append(notes, p.arrivals.notes()...)
	}
	notes = append(notes, p.bookingNotes()...)
	if h.ended < littleHistory && !counted {
		source := "the model"
		if h.model == nil {
			source = fmt.Sprintf("an assumed mean of %d days", assumedStay)
		}
		notes = append(notes, fmt.Sprintf("Few stays have ended (%.0f), so the length of new ones rests largely on %s.", h.ended, source))
	}
	if len(p.Ages) > 0 && h.model == nil && math.IsNaN(h.meanAge) {
		notes = append(notes, "The mix of ages has no effect: there is no model, and no stay has an age.")
	}
	if p.Drugs && len(h.drugs()) == 0 {
		notes = append(notes, "No recent stay has had a drug, so none is forecast.")
	}
	return notes
}
