// Package metrics scores forecasts against what happened.
//
// Outcomes of two classes are 0 and 1. A figure that the cases do not define,
// such as the AUROC of one class, is NaN. Wherever weights are taken they have
// an entry for each case, and nil means that all count once.
package metrics

import (
	"cmp"
	"math"
	"slices"
)

// Binary holds scored cases of two classes. It sorts them once, so that each
// figure of each bootstrap sample takes one pass.
type Binary struct {
	levels []level // distinct scores, highest first
	cases  []int32 // for each case, twice its level plus its outcome
}

// level is a score, and the weight of the cases that have it.
type level struct {
	score, logit float64
	count        [2]float64 // by outcome
}

// NewBinary ranks scores, which must not be NaN, against outcomes. The Brier
// score, log loss and calibration need the scores to be probabilities.
func NewBinary(scores, outcomes []float64) Binary {
	type scored struct {
		score float64
		index int
	}
	order := make([]scored, len(scores))
	for i, score := range scores {
		order[i] = scored{score, i}
	}
	slices.SortFunc(order, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
	b := Binary{cases: make([]int32, len(scores))}
	for i, c := range order {
		if i == 0 || c.score != order[i-1].score {
			p := clamp(c.score)
			b.levels = append(b.levels, level{score: c.score, logit: math.Log(p / (1 - p))})
		}
		last, outcome := len(b.levels)-1, 0
		if outcomes[c.index] > 0.5 {
			outcome = 1
		}
		b.levels[last].count[outcome]++
		b.cases[c.index] = int32(2*last + outcome)
	}
	return b
}

func clamp(p float64) float64 { return max(1e-9, min(1-1e-9, p)) }

// Weighted returns the same cases with the given weights.
func (b Binary) Weighted(weights []float64) Binary { return b.WeightedIn(&Binary{}, weights) }

// WeightedIn is [Binary.Weighted] in the memory of room, which it overwrites.
func (b Binary) WeightedIn(room *Binary, weights []float64) Binary {
	levels := slices.Grow(room.levels[:0], len(b.levels))[:len(b.levels)]
	for i, l := range b.levels {
		levels[i] = level{score: l.score, logit: l.logit}
	}
	b.levels, room.levels = levels, levels
	for i, c := range b.cases {
		b.levels[c/2].count[c&1] += weight(weights, i)
	}
	return b
}

// Pooled returns the cases, unweighted, with neighbouring scores made one where they are close and no case of theirs
// is positive. A bootstrap draw then takes time by the positives. Whatever the weights, AUROC, AUPRC and the calls
// at a half are unchanged. The Brier score and the calibration change by far less than their intervals.
func (b Binary) Pooled() Binary {
	plain := b.Weighted(nil).levels
	pooled, pools := Binary{cases: make([]int32, len(b.cases))}, make([]int32, len(plain))
	for from := 0; from < len(plain); {
		first, to := plain[from], from+1
		for to < len(plain) && first.count[1]+plain[to].count[1] == 0 &&
			first.logit-plain[to].logit <= closeLogits && (first.score < 0.5) == (plain[to].score < 0.5) {
			to++
		}
		pooled.levels = append(pooled.levels, meanOf(plain[from:to]))
		for ; from < to; from++ {
			pools[from] = int32(len(pooled.levels) - 1)
		}
	}
	for i, c := range b.cases {
		pooled.cases[i] = 2*pools[c/2] + c&1
	}
	return pooled
}

// meanOf makes one level of several that have no positive case, or returns the only one.
func meanOf(levels []level) level {
	mean := levels[0]
	for _, l := range levels[1:] {
		mean.count[0] += l.count[0]
		share := l.count[0] / mean.count[0]
		mean.score, mean.logit = mean.score+share*(l.score-mean.score), mean.logit+share*(l.logit-mean.logit)
	}
	return mean
}

func weight(weights []float64, i int) float64 {
	if weights == nil {
		return 1
	}
	return weights[i]
}

// Counts returns the weight of the cases with each outcome.
func (b Binary) Counts() (negatives, positives float64) {
	for _, l := range b.levels {
		negatives, positives = negatives+l.count[0], positives+l.count[1]
	}
	return negatives, positives
}

// AUROC is the chance that a positive case outranks a negative one; a tie counts half.
func (b Binary) AUROC() float64 {
	var area, positives, negatives float64
	for _, l := range b.levels {
		area += l.count[0] * (positives + l.count[1]/2)
		negatives, positives = negatives+l.count[0], positives+l.count[1]
	}
	return area / (positives * negatives)
}

// AUPRC is the average precision: the area under the precision-recall steps.
func (b Binary) AUPRC() float64 {
	var area, positives, seen float64
	for _, l := range b.levels {
		positives, seen = positives+l.count[1], seen+l.count[0]+l.count[1]
		if l.count[1] > 0 {
			area += l.count[1] * positives / seen
		}
	}
	return area / positives
}

// Brier is the mean squared error of the probabilities.
func (b Binary) Brier() float64 {
	var sum, seen float64
	for _, l := range b.levels {
		sum += l.count[0]*l.score*l.score + l.count[1]*(1-l.score)*(1-l.score)
		seen += l.count[0] + l.count[1]
	}
	return sum / seen
}

// LogLoss is the mean negative log probability of the outcomes.
func (b Binary) LogLoss() float64 {
	var sum, seen float64
	for _, l := range b.levels {
		n := l.count[0] + l.count[1]
		sum, seen = sum-n*math.Log(1-clamp(l.score))-l.count[1]*l.logit, seen+n
	}
	return sum / seen
}

// At counts the cases when a score of threshold or more is called positive.
func (b Binary) At(threshold float64) Confusion {
	var c Confusion
	for _, l := range b.levels {
		if l.score >= threshold {
			c.FP, c.TP = c.FP+l.count[0], c.TP+l.count[1]
		} else {
			c.TN, c.FN = c.TN+l.count[0], c.FN+l.count[1]
		}
	}
	return c
}

// Operating is a point of the ROC curve.
type Operating struct {
	Threshold float64 `json:"threshold"`
	FPR       float64 `json:"fpr"`
	TPR       float64 `json:"tpr"`
}

// ROC returns the curve from the highest threshold down, without its origin,
// thinned to at most about the given number of points. It is empty unless both
// outcomes occur.
func (b Binary) ROC(points int) []Operating {
	negatives, positives := b.Counts()
	if negatives == 0 || positives == 0 {
		return nil
	}
	var curve []Operating
	var fp, tp, drawn float64
	for i, l := range b.levels {
		fp, tp = fp+l.count[0], tp+l.count[1]
		if way := fp/negatives + tp/positives; way-drawn >= 2/float64(points) || i == len(b.levels)-1 {
			curve, drawn = append(curve, Operating{l.score, fp / negatives, tp / positives}), way
		}
	}
	return curve
}
