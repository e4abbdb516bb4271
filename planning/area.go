package planning

import (
	"cmp"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/internal/parallel"
)

// area is a ward, a level of care or the hospital, while its series is worked out.
type area struct {
	Series
	places   []place
	held     []bool          // by place, whether it is one of those
	profiles []*placeProfile // of the inflow, and then of each detour
	onward   [2]float64      // its share of the patients who move on at each level
	from, to int             // the patients who are counted one by one; the rest are counted together, as a negative binomial

	discharged, dead float64   // arrivals who have left from here, by the last point
	chances          []float64 // scratch
}

func (a *area) holds(p place) bool { return a.held[p] }

// areas returns the place that was asked about and, if that is the whole hospital, each ward and then each level.
func (p *plan) areas() []*area {
	areas := []*area{p.area(p.Ward, p.Level)}
	if p.Ward != All || p.Level != "" || p.Alone {
		return areas
	}
	for _, ward := range p.wards {
		if !p.wardless() {
			areas = append(areas, p.area(ward, ""))
		}
	}
	for _, level := range levels() {
		areas = append(areas, p.area(All, level))
	}
	return areas
}

// smallShare is the share of moves below which those into an area are as good as a Poisson count.
const smallShare = 0.2

func (p *plan) area(ward string, level clinical.Level) *area {
	a := &area{Series: Series{Ward: ward, Level: level}, places: p.History.places(ward, level)}
	a.Capacity, a.profiles = p.capacity(a.Place()), []*placeProfile{p.profile.in(a.places)}
	for _, d := range p.detours {
		a.profiles = append(a.profiles, d.profile.in(a.places))
	}
	a.held = make([]bool, len(p.History.onward))
	for _, at := range a.places {
		a.held[at] = true
		a.onward[at.level()] += p.History.onward[at]
	}
	if ward == All || max(a.onward[0], a.onward[1]) > smallShare {
		a.to = len(p.patients)
	} else if len(a.places) > 0 {
		byPlace := func(p patient, at place) int { return cmp.Compare(p.at, at) }
		a.from, _ = slices.BinarySearchFunc(p.patients, a.places[0], byPlace)
		a.to, _ = slices.BinarySearchFunc(p.patients, a.places[len(a.places)-1]+1, byPlace)
	}
	return a
}

// location is where a patient, or a sum of patients, will be.
type location struct {
	own   float64    // where they are now
	moved [2]float64 // elsewhere, by level
}

func (w *location) addScaled(weight float64, other *location) {
	w.own += weight * other.own
	w.moved[0] += weight * other.moved[0]
	w.moved[1] += weight * other.moved[1]
}

// movedTo returns the part of a location that is in an area by a move.
func (w *location) movedTo(a *area) float64 { return w.moved[0]*a.onward[0] + w.moved[1]*a.onward[1] }

// step is what has become of a patient by one point.
type step struct {
	location
	chances forecast.Chances
}

// stepOf returns a patient's step after so many days of stay from now. Kept is the
// chance that a patient who stays at the same level stays in the same ward.
func stepOf(p *patient, days, kept float64) step {
	chances, level := chancesAt(p.outlook, days), p.at.level()
	s := step{location{inLevel(chances, level) * kept, [2]float64{chances.Ward, chances.ICU}}, chances}
	s.moved[level] -= s.own
	return s
}

// pool sums patients: where they are, and where they have left from since the point before.
type pool struct{ in, discharged, dead location }

func (p *pool) add(before, now *step) {
	between, total := before.location, max(before.chances.InBed()+now.chances.InBed(), negligible)
	between.addScaled(1, &now.location)
	p.in.addScaled(1, &now.location)
	p.discharged.addScaled((now.chances.Discharged-before.chances.Discharged)/total, &between)
	p.dead.addScaled((now.chances.Dead-before.chances.Dead)/total, &between)
}

// moment is what all areas share at one point.
type moment struct {
	time     time.Time
	steps    []step // one for each patient
	pools    []pool // of the patients who are now in each place
	all      pool   // their sum
	edge     int
	arrived  []curve   // the arrivals so far, by age, for each of an area's profiles
	admitted []float64 // likewise, since the point before
	doubt    float64   // as in a count
	// dispersion is that of the arrivals who are still in bed.
	dispersion float64
}

// follow works out every point of the areas, in time that grows in step with the beds.
func (p *plan) follow(areas []*area) {
	stride, last := p.edges()
	m := moment{steps: make([]step, len(p.patients)), pools: make([]pool, len(p.History.leave))}
	for _, a := range areas {
		a.Points = make([]Point, 0, (last-p.today)/stride+1)
	}
	inflows := [][]float64{p.inflow.mean}
	for _, d := range p.detours {
		inflows = append(inflows, d.mean)
	}
	var dates []string
	for edge := p.today; edge <= last; edge += stride {
		m.edge, m.time, m.doubt = edge, p.timeOf(edge), p.doubtAt(edge)
		dates = append(dates, p.date(m.time))
		p.advance(&m)
		m.arrived, m.admitted = make([]curve, len(inflows)), m.admitted[:0]
		for i, inflow := range inflows {
			p.addArrived(&m.arrived[i], inflow, edge)
			m.admitted = append(m.admitted, floats.Sum(inflow[max(edge-stride, p.today):edge]))
		}
		m.dispersion = p.stayDoubt + p.inflow.dispersionOf(func(cell int) float64 {
			if cell >= edge {
				return 0
			}
			return p.whole.in.at(p.age(cell, edge))
		})
		parallel.For(len(areas), func(i int) {
			p.addPoint(areas[i], &m, p.Distribution && i == 0 && m.time.Sub(p.Now)%p.step() == 0)
		})
	}
	for _, a := range areas {
		p.summarise(a, dates)
	}
}

// advance moves today's patients on to a moment's edge.
func (p *plan) advance(m *moment) {
	kept := make([]float64, len(m.pools))
	for at, rate := range p.History.leave {
		kept[at], m.pools[at] = math.Exp(-rate*p.clock[m.edge]), pool{}
	}
	for i := range p.patients {
		patient := &p.patients[i]
		now := stepOf(patient, p.clock[m.edge], kept[patient.at])
		m.pools[patient.at].add(&m.steps[i], &now)
		m.steps[i] = now
	}
	m.all = pool{}
	for at := range m.pools {
		m.all.in.addScaled(1, &m.pools[at].in)
		m.all.discharged.addScaled(1, &m.pools[at].discharged)
		m.all.dead.addScaled(1, &m.pools[at].dead)
	}
}

// addArrived adds those who have arrived by an edge, each at their age then.
func (p *plan) addArrived(arrived *curve, inflow []float64, edge int) {
	for cell, mean := range inflow[:edge] {
		node, share := locate(p.age(cell, edge))
		arrived[node] += mean * (1 - share)
		arrived[node+1] += mean * share
	}
}

// doubtAt returns what past errors and a silent feed add to the relative variance at an edge.
func (p *plan) doubtAt(edge int) (doubt float64) {
	if p.correction != nil {
		doubt = p.correction.doubtAt(float64(edge) / float64(cellsPerDay))
	}
	return doubt + p.censusDoubt()*math.Exp(-2*p.clock[edge]/assumedStay)
}

func (p *plan) addPoint(a *area, m *moment, full bool) {
	point := Point{Time: m.time, Discharges: m.all.discharged.movedTo(a), Deaths: m.all.dead.movedTo(a)}
	for _, at := range a.places {
		point.Discharges, point.Deaths = point.Discharges+m.pools[at].discharged.own, point.Deaths+m.pools[at].dead.own
	}
	beds, others := count{chances: a.chances[:0], doubt: m.doubt}, m.all.in.movedTo(a)
	for i := a.from; i < a.to; i++ {
		chance := m.steps[i].movedTo(a)
		others -= chance
		if a.holds(p.patients[i].at) {
			chance += m.steps[i].own
		}
		beds.chances = append(beds.chances, min(chance, 1))
	}
	a.chances = beds.chances
	beds.addCrowd(others, 0)
	var arrived, admitted, discharged, dead, counted float64
	for i, profile := range a.profiles {
		arrived, admitted = arrived+floats.Dot(m.arrived[i][:], profile.in[:]), admitted+m.admitted[i]*profile.in[0]/p.whole.in[0]
		discharged, dead = discharged+floats.Dot(m.arrived[i][:], profile.discharged[:]), dead+floats.Dot(m.arrived[i][:], profile.dead[:])
	}
	if c := p.headcount; c != nil && a.holds(0) {
		beds.alike, beds.alikeChance = c.beds, c.kept(p.clock[m.edge]-p.clock[0])
		counted = float64(c.beds) * beds.alikeChance
		discharged += float64(c.beds) - counted
	}
	point.Present = round(floats.Sum(beds.chances) + beds.crowd + counted)
	beds.addCrowd(arrived, m.dispersion)

	law := beds.law()
	point.Band = law.band()
	if full {
		point.Distribution = law.distribution()
	}
	if a.Capacity != nil {
		point.Overflow = new(round(1 - law.atMost(*a.Capacity)))
	}
	if len(a.Points) > 0 {
		before := a.Points[len(a.Points)-1]
		point.Admissions = admitted
		point.Discharges += discharged - a.discharged
		point.Deaths += dead - a.dead
		point.Transfers = point.Mean - before.Mean - point.Admissions + point.Discharges + point.Deaths
	} else {
		point.Discharges, point.Deaths = 0, 0
	}
	a.discharged, a.dead = discharged, dead
	a.Points = append(a.Points, point)
}
