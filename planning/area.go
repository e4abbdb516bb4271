package planning

import (
	"cmp"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

// area is a ward, a level of care or the hospital, while its series is worked out.
type area struct {
	Series
	places   []place
	profiles []*placeProfile // of the inflow, and then of each detour
	onward   [2]float64      // its share of the patients who move on at each level
	from, to int             // the patients who are counted one by one; the rest are counted together, as a negative binomial

	discharged, dead float64 // arrivals who have left from here, by the last point
}

func (a *area) holds(p place) bool {
	return len(a.places) > 0 && a.places[0] <= p && p <= a.places[len(a.places)-1] && (a.Level == "" || a.Level == levels()[p.level()])
}

// areas returns the place that was asked about and, if that is the whole hospital, each ward and then each level.
func (p *plan) areas() []*area {
	areas := []*area{p.area(p.Ward, p.Level)}
	if p.Ward != All || p.Level != "" {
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
	for _, at := range a.places {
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

func (w location) in(a *area, from place) float64 {
	chance := w.moved[0]*a.onward[0] + w.moved[1]*a.onward[1]
	if a.holds(from) {
		chance += w.own
	}
	return chance
}

// step is what has become of a patient by one point.
type step struct {
	location
	chances forecast.Chances
	// left is the location from which the patient left since the point before.
	left             location
	discharged, dead float64
}

// advance moves a patient on to so many days of stay from now. Kept is the
// chance that a patient who stays at the same level stays in the same ward.
func (s *step) advance(p *patient, days, kept float64) {
	before, chances, level := *s, chancesAt(p.outlook, days), p.at.level()
	s.chances, s.own = chances, inLevel(chances, level)*kept
	s.moved = [2]float64{chances.Ward, chances.ICU}
	s.moved[level] -= s.own
	s.discharged, s.dead = chances.Discharged-before.chances.Discharged, chances.Dead-before.chances.Dead
	total := max(before.chances.InBed()+chances.InBed(), negligible)
	s.left = location{(before.own + s.own) / total, [2]float64{(before.moved[0] + s.moved[0]) / total, (before.moved[1] + s.moved[1]) / total}}
}

// pool sums the moves of patients, by level.
type pool struct{ in, discharged, dead [2]float64 }

func (p *pool) add(s *step, sign float64) {
	for level, moved := range s.moved {
		p.in[level] += sign * moved
		p.discharged[level] += sign * s.discharged * s.left.moved[level]
		p.dead[level] += sign * s.dead * s.left.moved[level]
	}
}

// moment is what all areas share at one point.
type moment struct {
	time     time.Time
	steps    []step // one for each patient
	moved    pool
	edge     int
	arrived  []curve   // the arrivals so far, by age, for each of an area's profiles
	admitted []float64 // likewise, since the point before
	doubt    float64   // as in a count
	// dispersion is that of the arrivals who are still in bed.
	dispersion float64
	chances    []float64 // scratch
}

// follow works out every point of the areas, in time that grows in step with the beds.
func (p *plan) follow(areas []*area) {
	stride, last := p.edges()
	m := moment{steps: make([]step, len(p.patients))}
	kept := make([]float64, len(p.History.leave))
	inflows := [][]float64{p.inflow.mean}
	for _, d := range p.detours {
		inflows = append(inflows, d.mean)
	}
	for edge := p.today; edge <= last; edge += stride {
		m.edge, m.time, m.moved, m.doubt = edge, p.timeOf(edge), pool{}, p.doubtAt(edge)
		for at, rate := range p.History.leave {
			kept[at] = math.Exp(-rate * p.clock[edge])
		}
		for i := range p.patients {
			m.steps[i].advance(&p.patients[i], p.clock[edge], kept[p.patients[i].at])
			m.moved.add(&m.steps[i], 1)
		}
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
		for _, a := range areas {
			p.addPoint(a, &m, p.Distribution && a == areas[0] && m.time.Sub(p.Now)%p.step() == 0)
		}
	}
	for _, a := range areas {
		p.summarise(a)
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
	point := Point{Time: m.time}
	beds, others := count{chances: m.chances[:0], doubt: m.doubt}, m.moved
	for i := a.from; i < a.to; i++ {
		s, at := &m.steps[i], p.patients[i].at
		beds.chances = append(beds.chances, min(s.in(a, at), 1))
		left := s.left.in(a, at)
		point.Discharges, point.Deaths = point.Discharges+left*s.discharged, point.Deaths+left*s.dead
		others.add(s, -1)
	}
	m.chances = beds.chances
	beds.addCrowd(floats.Dot(others.in[:], a.onward[:]), 0)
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
		point.Discharges += floats.Dot(others.discharged[:], a.onward[:]) + discharged - a.discharged
		point.Deaths += floats.Dot(others.dead[:], a.onward[:]) + dead - a.dead
		point.Transfers = point.Mean - before.Mean - point.Admissions + point.Discharges + point.Deaths
	} else {
		point.Discharges, point.Deaths = 0, 0
	}
	a.discharged, a.dead = discharged, dead
	a.Points = append(a.Points, point)
}
