package isw

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/wardcast/wardcast/internal/learn"
	"github.com/wardcast/wardcast/internal/parallel"
	"github.com/wardcast/wardcast/triage/table"
)

// A subset has 1 for each input that it holds, and 0 for the others.
type subset []byte

// grasshoppers returns the subset of least cost that binary grasshopper
// optimisation finds (Mafarja et al. 2019). The swarm starts with each input
// present by its chance, but for one member that holds them all.
func grasshoppers(chances []float64, cost func(subset) float64, seed uint64) subset {
	const size, rounds = 8, 20
	random := rand.New(rand.NewPCG(seed, 0x6a55))
	swarm := []subset{slices.Repeat(subset{1}, len(chances))}
	for len(swarm) < size {
		member := make(subset, len(chances))
		for i, chance := range chances {
			if random.Float64() < chance {
				member[i] = 1
			}
		}
		swarm = append(swarm, member)
	}
	costs, best := map[string]float64{}, swarm[0]
	for round := range rounds {
		var fresh []subset
		for _, member := range swarm {
			if _, known := costs[string(member)]; !known {
				costs[string(member)], fresh = 0, append(fresh, member)
			}
		}
		for i, c := range parallel.Map(len(fresh), func(i int) float64 { return cost(fresh[i]) }) {
			costs[string(fresh[i])] = c
			if c < costs[string(best)] {
				best = fresh[i]
			}
		}
		comfort := 1 - float64(round)/rounds
		next := make([]subset, size)
		for i, member := range swarm {
			next[i] = hop(member, swarm, best, comfort, random)
		}
		swarm = next
	}
	return best
}

// hop returns a member's next subset, near the target. The pull of the swarm on each input, which fades
// with the comfort coefficient, gives through tanh the chance that it flips; a
// mutation adds about one more flip.
func hop(from subset, swarm []subset, target subset, comfort float64, random *rand.Rand) subset {
	pulls := make([]float64, len(from))
	for _, other := range swarm {
		var apart float64
		for i := range from {
			apart += float64(from[i] ^ other[i])
		}
		apart = math.Sqrt(apart)
		if apart == 0 {
			continue
		}
		r := 2 + math.Mod(apart, 2)
		force := 0.5*math.Exp(-r/1.5) - math.Exp(-r)
		for i := range pulls {
			pulls[i] += comfort * comfort / 2 * force * (float64(other[i]) - float64(from[i])) / apart
		}
	}
	to := slices.Clone(target)
	for i, pull := range pulls {
		if random.Float64() < math.Abs(math.Tanh(pull))+1/float64(len(to)) {
			to[i] ^= 1
		}
	}
	return to
}

// wrapper returns the cost of a subset: 0.99 times the leave-one-out Brier score
// of nearest neighbours, in a space stretched by the weights and as a share of
// the base rate's, plus 0.01 times the share of the inputs that it holds.
func (c *cleaned) wrapper(weights []float64) func(subset) float64 {
	const most = 600
	kept := thin(c.y, c.counts, most)
	var classes [2]float64
	for _, i := range kept {
		classes[int(c.y[i])] += c.counts[i]
	}
	all := classes[0] + classes[1]
	neighbours := math.Floor(max(3, min(15, all/8)))
	return func(s subset) float64 {
		points := make([][]float64, len(kept))
		for j, i := range kept {
			points[j] = make([]float64, 0, len(s))
			for input, held := range s {
				if held == 1 {
					points[j] = append(points[j], c.terms[i][input]*math.Sqrt(weights[input]))
				}
			}
		}
		if len(points[0]) == 0 {
			return math.Inf(1)
		}
		// Cases with equal values in the subset count as one neighbour, with a vote for each case.
		of, count := table.Distinct(points)
		places, votes := make([][]float64, count), make([][2]float64, count)
		for j, i := range kept {
			places[of[j]] = points[j]
			votes[of[j]][int(c.y[i])] += c.counts[i]
		}
		index, brier := learn.NewNeighbours(places), 0.0
		for place, own := range votes {
			tally := own
			if own[0]+own[1] <= neighbours {
				for _, near := range index.Nearest(places[place], int(neighbours)+1) {
					if near != place && tally[0]+tally[1] <= neighbours {
						share := min(1, neighbours/(votes[near][0]+votes[near][1]))
						tally[0], tally[1] = tally[0]+share*votes[near][0], tally[1]+share*votes[near][1]
					}
				}
			}
			for class, n := range own {
				if n > 0 {
					wrong := (tally[1-class] + classes[1-class]/all) / (tally[0] + tally[1]) // an average case stands in for this one
					brier += n * wrong * wrong
				}
			}
		}
		return 0.99*brier/(classes[0]*classes[1]/all) + 0.01*float64(len(points[0]))/float64(len(s))
	}
}
