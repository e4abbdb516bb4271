package structure

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/internal/spread"
)

// A Confidence says how often the bootstrap found an arc.
type Confidence struct {
	dbn.Arc
	Strength  float64 // the share of resamples that link the two, either way
	Direction float64 // the share of those in which the link runs this way
}

// Bootstrap learns a static structure from each of so many resamples of the
// rows (Friedman, Goldszmidt and Wyner 1999). It returns every arc that any of
// them has, strongest first. Hill climbing and PC see the columns in a new
// order each time, so that a direction which the data leave open shows as such.
func Bootstrap(ctx context.Context, t *dbn.Table, resamples int, o Options) ([]Confidence, error) {
	if err := cmp.Or(o.check(t), t.Check()); err != nil {
		return nil, err
	}
	if resamples < 1 || resamples > maxResamples {
		return nil, fmt.Errorf("%w: a bootstrap takes 1 to %d resamples", dbn.ErrData, maxResamples)
	}
	found := make([][]dbn.Arc, resamples)
	err := spread.Each(ctx, resamples, func(k int) error {
		rng, rows, own := rand.New(rand.NewPCG(o.Fit.Seed, uint64(k)+5)), make([]int, t.Len()), o
		for r := range rows {
			rows[r] = rng.IntN(len(rows))
		}
		sample := t.Select(rows)
		if columns := sample.Columns; o.Method != K2 && o.Fit.Noise == nil {
			rng.Shuffle(len(columns), func(a, b int) { columns[a], columns[b] = columns[b], columns[a] })
		}
		own.Fit.Seed = rng.Uint64()
		g, err := Learn(ctx, sample, own)
		if err == nil {
			found[k] = g.Arcs(sample.Variables())
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	counts := map[dbn.Arc]float64{}
	for _, arc := range slices.Concat(found...) {
		counts[arc]++
	}
	var confidences []Confidence
	for arc, count := range counts {
		either := count + counts[dbn.Arc{From: arc.To, To: arc.From}]
		confidences = append(confidences, Confidence{arc, either / float64(resamples), count / either})
	}
	slices.SortFunc(confidences, func(a, b Confidence) int {
		return cmp.Or(cmp.Compare(b.Strength, a.Strength), cmp.Compare(b.Direction, a.Direction), cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To))
	})
	return confidences, nil
}

const maxResamples = 100_000
