package train

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast/internal/inputs"
	"github.com/wardcast/wardcast/forecast/internal/score"
	"github.com/wardcast/wardcast/internal/parallel"
)

// sample is an hour of a stay, at which a forecast could have been asked for.
type sample struct {
	*stay
	at float64
	// weight is how many like hours it stands for. A draw's weights have a mean of 1.
	weight float64
	// thinned says that most variables were hidden, as at a hospital that measures few.
	thinned bool
}

// A draw says how to sample the hours of all stays.
type draw struct {
	size int // about how many samples to take, at most
	// evenly counts each hour alike. Otherwise an hour counts by its relevance.
	evenly bool
	// events, if set, gives the times whose last day is sampled more densely, and weighted less.
	events  func(*stay) []float64
	thinned float64 // the share of the samples
}

// relevance is how much each hour of a stay counts: less late in a long stay, and
// more just after a reading, which is when alerts ask. It depends only on what
// was known by that hour, so the samples are as calibrated as the stays are.
func (j *job) relevance(s *stay) []float32 {
	hours := make([]float32, int(math.Ceil(24*s.seen-1e-9)))
	measured, admitted := make([]bool, len(hours)), s.chart.Admitted().UnixMicro()
	for _, v := range j.layout.Variables {
		series := s.chart.Observed(v.Code)
		for i := range series.Len() {
			at, _ := series.Point(i)
			if hour := int(math.Ceil(float64(max(at-admitted, 0)) / 3600e6)); hour < len(hours) {
				measured[hour] = true
			}
		}
	}
	last, perSlice := 0, time.Duration(j.Slice).Hours()
	const fresh, stale = 2, 0.5
	for hour := range hours {
		weight := min(1, 96/float64(hour))
		switch {
		case j.Stage == Static && int(float64(hour)/perSlice) != j.Week:
			weight = 0
		case hour == 0:
			weight = 5
		case measured[hour]:
			weight, last = fresh*weight, hour
		case hour-last > 36:
			weight *= stale
		}
		hours[hour] = float32(weight)
	}
	return hours
}

// hours calls visit for each hour of a stay, with its relevance and whether an event follows within a day or has just happened.
func (d draw) hours(s *stay, visit func(hour int, relevance float64, eventful bool)) {
	var events []float64
	if d.events != nil {
		events = slices.Sorted(slices.Values(d.events(s)))
	}
	for hour, relevance := range s.relevance {
		at := float64(hour) / 24
		for len(events) > 0 && events[0] <= at-justAfter {
			events = events[1:]
		}
		if d.evenly {
			relevance = float32(flag(relevance > 0))
		}
		visit(hour, float64(relevance), len(events) > 0 && events[0] <= at+1)
	}
}

// drawSamples samples every stay, at even steps of its relevance from a random start. The result is by stay.
func (j *job) drawSamples(d draw) [][]sample {
	const mostPerStay, eventShare = 40, 0.3
	totals := map[bool]float64{}
	for _, s := range j.stays {
		var quiet, eventful float64
		d.hours(s, func(_ int, relevance float64, event bool) {
			quiet, eventful = quiet+relevance*flag(!event), eventful+relevance*flag(event)
		})
		totals[false], totals[true] = totals[false]+quiet, totals[true]+eventful
	}
	size := float64(min(d.size, mostPerStay*len(j.stays)))
	rate := size / max(totals[false], 1e-9)
	eventRate, seed := max(rate, eventShare*size/max(totals[true], 1e-9)), j.rng.Uint64()
	byStay := parallel.Map(len(j.stays), func(i int) (samples []sample) {
		rng := rand.New(rand.NewPCG(seed, uint64(i)))
		due := rng.Float64()
		d.hours(j.stays[i], func(hour int, relevance float64, eventful bool) {
			chance := min(relevance*(rate+flag(eventful)*(eventRate-rate)), 1)
			due -= chance
			if due < 0 {
				due++
				samples = append(samples, sample{j.stays[i], float64(hour) / 24, relevance / chance, rng.Float64() < d.thinned})
			}
		})
		return samples
	})
	var count, weight float64
	for _, s := range slices.Concat(byStay...) {
		count, weight = count+1, weight+s.weight
	}
	for _, samples := range byStay {
		for i := range samples {
			samples[i].weight *= count / weight
		}
	}
	return byStay
}

// read calls visit, concurrently, with the position and the row of each sample. The row is lent for the call.
func (j *job) read(byStay [][]sample, visit func(n int, row []float64)) {
	const batch = 16 // stays that share a row's memory
	firsts, seed := starts(byStay), j.rng.Uint64()
	parallel.For((len(byStay)+batch-1)/batch, func(b int) {
		row := make([]float64, j.column(score.FirstOutcome)+len(j.outcomes))
		rng := rand.New(rand.NewPCG(seed, uint64(b)))
		for i := b * batch; i < min(len(byStay), (b+1)*batch) && j.ctx.Err() == nil; i++ {
			var reader *inputs.Reader
			for k, s := range byStay[i] {
				if k == 0 {
					reader = j.layout.Read(s.chart)
				}
				if s.thinned {
					reader.Swap(j.hideMost(rng), time.Time{}).Fill(row, s.time(s.at))
				} else {
					reader.Fill(row, s.time(s.at))
				}
				visit(firsts[i]+k, row)
			}
		}
	})
}

// starts returns the position of each stay's first sample among all.
func starts(byStay [][]sample) []int {
	firsts := make([]int, len(byStay))
	for i := 1; i < len(byStay); i++ {
		firsts[i] = firsts[i-1] + len(byStay[i-1])
	}
	return firsts
}

// column is where a row holds a score.
func (j *job) column(t score.Target) int { return j.layout.Width() + int(t) }

// thinnedShare is the share of the samples to learn from that have most variables hidden.
const thinnedShare = 0.12

// sampleMoments takes the samples whose rows are kept whole. They set the scales
// and bins of the learners, and teach all that follows the scores.
func (j *job) sampleMoments() error {
	parallel.For(len(j.stays), func(i int) { j.stays[i].relevance = j.relevance(j.stays[i]) })
	byStay := j.drawSamples(draw{size: j.moments, thinned: thinnedShare})
	j.samples = slices.Concat(byStay...)
	if len(j.samples) == 0 {
		return fmt.Errorf("%w: none lasted into slice %d", ErrNoStays, j.Week+1)
	}
	j.rows = make([][]float64, len(j.samples))
	j.read(byStay, func(n int, row []float64) { j.rows[n] = slices.Clone(row) })
	return nil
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

// where returns the positions of the kept samples that pass a test.
func (j *job) where(test func(sample) bool) []int {
	rows := []int{}
	for i, s := range j.samples {
		if test(s) {
			rows = append(rows, i)
		}
	}
	return rows
}

// repeats is how many of the samples a stay has on average. They tell little
// more than one would, so penalties are set in multiples of it.
func (j *job) repeats(samples []sample) float64 {
	return max(float64(len(samples))/float64(len(j.stays)), 1)
}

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
