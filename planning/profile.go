package planning

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

// A stay's age is kept at nodes whose spacing grows from minutes to days: node i
// is at (i/8)² days, and the last at 121 days.
const (
	nodes        = 89
	nodesPerRoot = 8
)

func nodeAge(i int) float64 { return float64(i*i) / (nodesPerRoot * nodesPerRoot) }

// locate returns the node at or before an age in days, and the share of the way to the next.
func locate(age float64) (node int, share float64) {
	node = min(int(math.Sqrt(max(age, 0))*nodesPerRoot), nodes-2)
	return node, min(max(age-nodeAge(node), 0)/(nodeAge(node+1)-nodeAge(node)), 1)
}

// curve is a function of a stay's age.
type curve [nodes]float64

func (c *curve) at(age float64) float64 {
	node, share := locate(age)
	return c[node] + share*(c[node+1]-c[node])
}

// placeProfile is what a new patient does in one place: the chance of being there at
// each age, and of having left the hospital from there by then.
type placeProfile struct{ in, discharged, dead curve }

func (p *placeProfile) addScaled(weight float64, other *placeProfile) {
	floats.AddScaled(p.in[:], weight, other.in[:])
	floats.AddScaled(p.discharged[:], weight, other.discharged[:])
	floats.AddScaled(p.dead[:], weight, other.dead[:])
}

// stayProfile says, for each place, when a newly admitted patient is likely to be there and to leave from there.
type stayProfile []placeProfile

// in returns the profile of some places, taken as one.
func (c stayProfile) in(places []place) *placeProfile {
	var sum placeProfile
	for _, p := range places {
		sum.addScaled(1, &c[p])
	}
	return &sum
}

// priorStays is the number of patients at each age that a prior is worth.
const priorStays = 5

// learnProfile estimates the stay profile by the method of Kaplan and Meier, and shares
// out the survivors as they were found. Where few stays reached an age, the prior decides.
func (h *History) learnProfile(stays []*clinical.Chart, prior stayProfile) stayProfile {
	seen := make(stayProfile, len(prior)) // at each node: who was there, and who of those left before the next
	for _, stay := range stays {
		h.tally(stay, seen)
	}
	learned := make(stayProfile, len(prior))
	surviving := 1.0
	for i := range nodes {
		var expected, atRisk, left float64
		for p := range prior {
			expected, atRisk = expected+prior[p].in[i], atRisk+seen[p].in[i]
		}
		imagined := priorStays / max(expected, math.SmallestNonzeroFloat32)
		each := surviving / (atRisk + priorStays)
		for p := range learned {
			l, s, guess := &learned[p], &seen[p], &prior[p]
			l.in[i] = each * (s.in[i] + imagined*guess.in[i])
			if i+1 < nodes {
				alive := each * (s.discharged[i] + imagined*(guess.discharged[i+1]-guess.discharged[i]))
				dead := each * (s.dead[i] + imagined*(guess.dead[i+1]-guess.dead[i]))
				l.discharged[i+1], l.dead[i+1], left = l.discharged[i]+alive, l.dead[i]+dead, left+alive+dead
			}
		}
		surviving = max(surviving-left, 0)
	}
	return learned
}

// tally counts a stay in each interval between nodes that lay wholly within the history.
func (h *History) tally(stay *clinical.Chart, seen stayProfile) {
	since, moves := h.since(stay.Admitted()), stay.Moves()
	end, outcome, ended := stay.Discharged()
	first, last, length := since(h.start), since(h.now), since(end)
	var at place
	var next float64 // the age at moves[0]
	for i := 0; i+1 < nodes && nodeAge(i+1) <= last; i++ {
		for next <= nodeAge(i) {
			at, moves, next = h.place(moves[0].Place), moves[1:], math.Inf(1)
			if len(moves) > 0 && !moves[0].Time.After(h.now) {
				next = since(moves[0].Time)
			}
		}
		leaves := ended && !end.After(h.now) && length <= nodeAge(i+1)
		if nodeAge(i) >= first {
			seen[at].in[i]++
			if leaves && outcome == clinical.Died {
				seen[at].dead[i]++
			} else if leaves {
				seen[at].discharged[i]++
			}
		}
		if leaves {
			return
		}
	}
}

// profileOf turns a patient's outlook at admission into a stay profile, with the wards of each level in their usual shares.
func (h *History) profileOf(o *forecast.Outlook) stayProfile {
	var levels [2]placeProfile
	before := chancesAt(o, 0)
	for i := range nodes {
		now := chancesAt(o, nodeAge(i))
		for level, share := range levelShares(before, now) {
			p := &levels[level]
			p.in[i] = inLevel(now, level)
			p.discharged[i] = p.discharged[max(i-1, 0)] + share*(now.Discharged-before.Discharged)
			p.dead[i] = p.dead[max(i-1, 0)] + share*(now.Dead-before.Dead)
		}
		before = now
	}
	c := make(stayProfile, len(h.usual))
	for p, share := range h.usual {
		c[p].addScaled(share, &levels[place(p).level()])
	}
	return c
}

func inLevel(c forecast.Chances, level int) float64 { return [...]float64{c.Ward, c.ICU}[level] }

// levelShares says from which level those who left between two moments did so.
func levelShares(from, to forecast.Chances) [2]float64 {
	total := from.InBed() + to.InBed()
	if total == 0 {
		return [2]float64{}
	}
	return [2]float64{(from.Ward + to.Ward) / total, (from.ICU + to.ICU) / total}
}

// chancesAt reads an outlook, and carries it past its end at the pace of its last week.
func chancesAt(o *forecast.Outlook, days float64) forecast.Chances {
	c := o.After(days)
	if days <= MaxDays || c.InBed() == 0 {
		return c
	}
	earlier := o.Days[MaxDays-7]
	kept := math.Pow(min(c.InBed()/earlier.InBed(), 1), (days-MaxDays)/7)
	gone, dying := c.InBed()*(1-kept), c.Dead/max(c.Dead+c.Discharged, negligible)
	return forecast.Chances{Ward: c.Ward * kept, ICU: c.ICU * kept, Discharged: c.Discharged + gone*(1-dying), Dead: c.Dead + gone*dying}
}
