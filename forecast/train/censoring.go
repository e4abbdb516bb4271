package train

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/wardcast/wardcast/forecast/internal/score"
	"github.com/wardcast/wardcast/internal/learn"
	"github.com/wardcast/wardcast/internal/parallel"
)

// completeOpenStays gives each open stay an ending for the scores to learn
// from, since leaving it out would favour short stays. It is stochastic EM: the
// stay borrows what remained of another at a moment when that one had a like
// prognosis, and the prognosis is then refitted. The hazards use only the time
// that was really seen.
func (j *job) completeOpenStays(parents *learn.Scaler) {
	const rounds = 5
	open := slices.DeleteFunc(slices.Clone(j.stays), func(s *stay) bool { return s.ended })
	if len(open) == 0 {
		return
	}
	for _, s := range open {
		s.length = 1.5*s.seen + 1
	}
	if len(open) == len(j.stays) { // there is no ending to borrow
		return
	}
	lasts := parallel.Map(len(open), func(i int) []float64 {
		row := make([]float64, j.layout.Width())
		j.layout.Read(open[i].chart).Fill(row, open[i].time(open[i].seen))
		return parents.Append(nil, row)
	})
	terms := j.termsOf(parents.Append)
	data := learn.Terms(terms)
	for range rounds {
		prognosis, seed := j.roughPrognosis(data, parents.Len()), j.rng.Uint64()
		known := parallel.Map(len(terms), func(i int) outlook { return prognosis(j.samples[i].at, terms[i]) })
		endings := parallel.Map(len(open), func(i int) stay {
			own := prognosis(open[i].seen, lasts[i])
			return j.borrowEnding(open[i], own, known, rand.New(rand.NewPCG(seed, uint64(i))))
		})
		for i, ending := range endings {
			*open[i] = ending
		}
	}
}

// outlook is what makes two moments alike.
type outlook struct{ death, stay, elapsed float64 }

func (o outlook) distance(other outlook) float64 {
	return math.Abs(o.death-other.death) + 3*math.Abs(o.stay-other.stay) + 0.5*math.Abs(o.elapsed-other.elapsed)
}

// roughPrognosis fits the network's nodes for death and stay to the endings as they stand.
func (j *job) roughPrognosis(data *learn.Scaled, width int) func(days float64, terms []float64) outlook {
	node := func(t score.Target) learn.Linear {
		target := j.target(t)
		task := taskOf(t.Loss(), j.samples, target.label, nil)
		if target.events == 0 || len(task.Rows) == 0 {
			return learn.Linear{Weights: make([]float64, width)}
		}
		return learn.FitLinear(data, task, 30*j.repeats(j.samples))
	}
	death, stay := node(score.Death), node(score.Stay)
	return func(days float64, terms []float64) outlook {
		return outlook{death.Score(terms), stay.Score(terms), math.Log1p(days)}
	}
}

// borrowEnding returns s with the ending of the likest of some random samples.
func (j *job) borrowEnding(s *stay, own outlook, known []outlook, rng *rand.Rand) stay {
	const candidates = 100
	ending, nearest := *s, math.Inf(1)
	for range candidates {
		i := rng.IntN(len(known))
		if donor, distance := j.samples[i], own.distance(known[i]); distance < nearest && donor.stay != s {
			ending.length, ending.died, nearest = s.seen+donor.length-donor.at, donor.died, distance
		}
	}
	return ending
}
