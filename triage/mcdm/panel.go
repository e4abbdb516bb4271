package mcdm

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/internal/learn"
	"github.com/wardcast/wardcast/internal/metrics"
	"github.com/wardcast/wardcast/triage/table"
)

// cases is a sample, prepared once for any number of splits.
type cases struct {
	*table.Sample
	outcome *variable
	inputs  []*variable
}

func prepare(s *table.Sample) *cases {
	c := &cases{Sample: s, outcome: newVariable(s.Y)}
	for i := range s.Fields {
		c.inputs = append(c.inputs, newVariable(s.Ordinal(i, s.Count)))
	}
	return c
}

// training is the cases of one split that may be learned from.
type training struct {
	*cases
	*correlator
	inputs    []*variable
	relevance []Correlation
	ratios    [][]float64 // by input and case, once asked for
}

func (c *cases) train(counts []float64) *training {
	t := &training{cases: c, correlator: newCorrelator(counts), inputs: slices.Clone(c.inputs), ratios: make([][]float64, len(c.inputs))}
	for i, f := range c.Fields {
		if len(f.States) > 2 {
			t.inputs[i] = newVariable(c.Ordinal(i, counts))
		}
		t.relevance = append(t.relevance, t.spearman(t.inputs[i], c.outcome))
	}
	return t
}

func (t *training) between(a, b int) float64 { return t.spearman(t.inputs[a], t.inputs[b]).R }

// add adds an input's log likelihood ratio to each case's log-odds, held-out cases too.
func (t *training) add(scores []float64, input int) {
	if t.ratios[input] == nil {
		values := slices.Clone(t.inputs[input].values)
		states := len(t.Fields[input].States)
		if states == 0 {
			t.unskew(values)
		}
		ratio := learn.NaiveBayes(values, t.Y, t.counts, states)
		for i, v := range values {
			values[i] = ratio(v)
		}
		t.ratios[input] = values
	}
	floats.Add(scores, t.ratios[input])
}

// unskew takes logs of an input that is never negative and has a long upper
// tail, as most laboratory values do, so that a normal curve fits it.
func (t *training) unskew(values []float64) {
	var n, sum, squares, cubes float64
	least := math.Inf(1)
	for i, v := range values {
		if w := t.counts[i]; w > 0 && !math.IsNaN(v) {
			if v < 0 {
				return
			} else if v > 0 {
				least = min(least, v)
			}
			n, sum, squares, cubes = n+w, sum+w*v, squares+w*v*v, cubes+w*v*v*v
		}
	}
	mean := sum / n
	variance := squares/n - mean*mean
	if skew := (cubes/n - 3*mean*variance - mean*mean*mean) / math.Pow(variance, 1.5); skew > 1 {
		for i, v := range values {
			values[i] = math.Log(max(v, least/2))
		}
	}
}

func (t *training) prior() []float64 {
	return slices.Repeat([]float64{learn.Logit(floats.Dot(t.counts, t.Y) / floats.Sum(t.counts))}, len(t.Y))
}

// judge scores the naive Bayes classifier of a panel on cases with the given counts.
func (t *training) judge(panel []ranked, counts []float64) metrics.Binary {
	scores := t.prior()
	for _, r := range panel {
		t.add(scores, r.input)
	}
	return metrics.NewBinary(scores, t.Y).Weighted(counts)
}

// choose returns the shortest start of order whose merit on the training cases
// is within the tolerance of the best.
func (t *training) choose(order []ranked, significant int, o Options) []ranked {
	var merits []float64
	scores := t.prior()
	for _, r := range order[:max(1, min(significant, o.Most))] {
		t.add(scores, r.input)
		if o.ByAccuracy {
			merits = append(merits, t.accuracy(scores))
		} else {
			merits = append(merits, t.roughAUC(scores))
		}
	}
	enough := slices.Max(merits) - o.Tolerance
	return order[:1+max(0, slices.IndexFunc(merits, func(merit float64) bool { return merit >= enough }))]
}

// stepwise orders inputs by how much each adds to the AUC of those before it,
// until none adds a fifth of the tolerance. Of equals it takes the higher ranked.
func (t *training) stepwise(order []ranked, significant int, o Options) (steps []ranked) {
	left, scores, trial := slices.Clone(order[:max(1, significant)]), t.prior(), t.prior()
	for reached := math.Inf(-1); len(left) > 0 && len(steps) < o.Most; {
		best, most := 0, math.Inf(-1)
		for i, r := range left {
			copy(trial, scores)
			t.add(trial, r.input)
			if area := t.roughAUC(trial); area > most {
				best, most = i, area
			}
		}
		if most < reached+o.Tolerance/5 {
			break
		}
		t.add(scores, left[best].input)
		steps, reached = append(steps, left[best]), most
		left = slices.Delete(left, best, best+1)
	}
	return steps
}

func (t *training) accuracy(scores []float64) float64 {
	var calls metrics.Confusion
	for i, score := range scores {
		calls.Add(score >= 0, t.Y[i] == 1, t.counts[i])
	}
	return calls.Accuracy()
}

// roughAUC ranks log-odds in steps of 1/16, which needs no sort.
func (t *training) roughAUC(scores []float64) float64 {
	var bins [512][2]float64
	for i, score := range scores {
		bins[max(0, min(511, int(256+16*score)))][int(t.Y[i])&1] += t.counts[i]
	}
	var area, negatives, positives float64
	for _, bin := range bins {
		area += bin[1] * (negatives + bin[0]/2)
		negatives, positives = negatives+bin[0], positives+bin[1]
	}
	return area / (negatives * positives)
}

// The ways to choose a panel, as indices of [training.panels].
const (
	stepwise = iota
	prefix
)

var panelNames = []string{"stepwise", "top of the ranking", "top by correlation alone", "all significant inputs"}

// panels returns the panel of each way of choosing; the last two are the paper's rivals to its own.
func (t *training) panels(order []ranked, significant int, o Options) [][]ranked {
	steps := t.stepwise(order, significant, o)
	plain, all := byRelevance(t.relevance)
	return [][]ranked{t.choose(steps, len(steps), o), t.choose(order, significant, o), t.choose(plain, all, o), plain[:all]}
}
