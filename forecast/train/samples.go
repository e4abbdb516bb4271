package train

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast/internal/inputs"
	"github.com/wardcast/wardcast/forecast/internal/score"
	"github.com/wardcast/wardcast/internal/learn"
	"github.com/wardcast/wardcast/internal/parallel"
)

// sample is a moment of a stay at which a forecast could have been asked for.
type sample struct {
	*stay
	at float64
	// thinned says that most variables were hidden, as at a hospital that measures few.
	thinned bool
	fold    int
}

// Stays are sampled in stretches, which widen as they go on.
const (
	firstStretch = 0.25 // days
	widening     = 0.25 // a stretch's width as a share of its start, once that is over a day
	mostPerDay   = 6.0  // samples in a stretch
)

// sampleMoments reads the stays at moments from their first minute to their last day.
// Whether a moment is taken depends only on what was known by then, so the
// samples are as calibrated as the stays are.
func (j *job) sampleMoments() error {
	seed := j.rng.Uint64()
	draw := func(density, stale float64) [][]sample {
		return parallel.Map(len(j.stays), func(i int) []sample {
			return j.drawSamples(j.stays[i], density, stale, rand.New(rand.NewPCG(seed, uint64(i))))
		})
	}
	affordable := func(stale float64) float64 {
		return float64(j.moments) / float64(max(len(slices.Concat(draw(1, stale)...)), 1))
	}
	stale := min(max(affordable(1)/3, 0.2), 1) // they tell least, so a large cohort drops them first
	byStay := draw(min(affordable(stale), mostPerDay), stale)
	j.samples = slices.Concat(byStay...)
	if len(j.samples) == 0 {
		return fmt.Errorf("%w: none lasted into slice %d", ErrNoStays, j.Week+1)
	}
	j.rows = slices.Concat(parallel.Map(len(byStay), func(i int) [][]float64 {
		return j.readRows(byStay[i], rand.New(rand.NewPCG(seed+1, uint64(i))))
	})...)

	patients, classes := make([]string, len(j.samples)), make([]float64, len(j.samples))
	for i, s := range j.samples {
		patients[i], classes[i] = s.chart.Patient, 2*flag(s.died)+flag(escalated(s.stay))
	}
	j.folding = learn.GroupFolds(patients, classes, j.folds, j.Seed)
	for i := range j.samples {
		j.samples[i].fold = j.folding.Of[i]
	}
	return nil
}

// drawSamples takes about density samples from each stretch of a stay, in order.
// Of the moments long after any reading, it keeps the share stale.
func (j *job) drawSamples(s *stay, density, stale float64, rng *rand.Rand) []sample {
	var samples []sample
	from, to := 0.0, s.seen
	if width := time.Duration(j.Slice).Hours() / 24; j.Stage == Static {
		from, to = float64(j.Week)*width, min(to, float64(j.Week+1)*width)
	}
	take := func(at float64) {
		if at < to {
			samples = append(samples, sample{stay: s, at: at, thinned: rng.Float64() < 0.08})
		}
	}
	if from == 0 && (rng.Float64() < density/5 || len(j.stays) < leastStays) {
		take(0)
	}
	for start := from; start < to; {
		width := max(min(start+firstStretch, 1), start*widening)
		for range int(density*min(width+0.1, 1) + rng.Float64()) {
			at := start + width*rng.Float64()
			last, next := j.readingsAround(s, at)
			switch {
			case at-last > 1.5 && rng.Float64() > stale:
			case rng.IntN(3) > 0:
				take(at)
			case next < at+1: // alerts ask just as readings arrive
				take(next)
			}
		}
		start += width
	}
	slices.SortFunc(samples, func(a, b sample) int { return cmp.Compare(a.at, b.at) })
	return samples
}

// readingsAround returns the times of a stay's last reading up to a time, and of its next.
func (j *job) readingsAround(s *stay, at float64) (last, next float64) {
	next = math.Inf(1)
	for _, v := range j.layout.Variables {
		series := s.chart.Observed(v.Code)
		n := series.Search(s.time(at))
		if n > 0 {
			last = max(last, s.days(series.At(n-1).Time))
		}
		if n < series.Len() {
			next = min(next, s.days(series.At(n).Time))
		}
	}
	return last, next
}

// readRows reads the samples of one stay.
func (j *job) readRows(samples []sample, rng *rand.Rand) [][]float64 {
	var reader *inputs.Reader
	rows := make([][]float64, len(samples))
	for i, s := range samples {
		if i == 0 {
			reader = j.layout.Read(s.chart)
		}
		rows[i] = make([]float64, j.layout.Width()+score.Columns)
		if s.thinned {
			reader.Swap(j.hideMost(rng), time.Time{}).Fill(rows[i], s.time(s.at))
		} else {
			reader.Fill(rows[i], s.time(s.at))
		}
	}
	return rows
}

// hideMost picks variables to leave unmeasured.
func (j *job) hideMost(rng *rand.Rand) map[string]*clinical.Series {
	hidden, kept := map[string]*clinical.Series{}, rng.Float64()*rng.Float64()
	for _, v := range j.layout.Variables {
		if chance := max(kept, 0.8*flag(v.Steady)); rng.Float64() > chance {
			hidden[v.Code] = nil
		}
	}
	return hidden
}

// where returns the positions of the samples that pass a test.
func (j *job) where(test func(sample) bool) []int {
	rows := []int{}
	for i, s := range j.samples {
		if test(s) {
			rows = append(rows, i)
		}
	}
	return rows
}

// labels returns a number for each sample.
func (j *job) labels(of func(sample) float64) []float64 {
	labels := make([]float64, len(j.samples))
	for i, s := range j.samples {
		labels[i] = of(s)
	}
	return labels
}

// repeats is how many samples a stay has on average. They tell little more
// than one would, so penalties are set in multiples of it.
func (j *job) repeats() float64 { return max(float64(len(j.samples))/float64(len(j.stays)), 1) }

// thin returns at most about limit of the rows, evenly spread.
func thin(rows []int, limit int) []int {
	if len(rows) <= limit {
		return rows
	}
	kept := make([]int, limit)
	for i := range kept {
		kept[i] = rows[i*len(rows)/limit]
	}
	return kept
}
