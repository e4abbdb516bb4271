package learn

import (
	"cmp"
	"math"
	"slices"
)

// Task is one thing to learn from prepared inputs. Y, Weight and Offset have an
// entry for every input row, and must be finite in the rows that take part.
type Task struct {
	Loss   Loss
	Y      []float64
	Weight []float64 // nil: all 1
	Offset []float64 // scores to start from; nil: all 0
	Rows   []int     // the rows that take part; nil: all
}

// On returns the task held to the given rows.
func (t Task) On(rows []int) Task {
	t.Rows = rows
	return t
}

// MeanLoss returns the weighted mean loss of scores, which have an entry for
// every input row and include any offset.
func (t Task) MeanLoss(scores []float64) float64 {
	var loss, weight float64
	for _, row := range t.rows() {
		loss += t.weight(row) * t.Loss.at(scores[row], t.Y[row])
		weight += t.weight(row)
	}
	return loss / weight
}

func (t *Task) rows() []int {
	if t.Rows != nil {
		return t.Rows
	}
	return upTo(len(t.Y))
}

func (t *Task) weight(row int) float64 {
	if t.Weight == nil {
		return 1
	}
	return t.Weight[row]
}

func (t *Task) offset(row int) float64 {
	if t.Offset == nil {
		return 0
	}
	return t.Offset[row]
}

// Constant returns the one score that, added to the offsets, fits the task
// best. It stays finite when only one class is present.
func (t Task) Constant() float64 {
	rows := t.rows()
	if t.Loss.kind == quantile {
		residuals := make([]weighted, len(rows))
		for i, row := range rows {
			residuals[i] = weighted{t.Y[row] - t.offset(row), t.weight(row)}
		}
		return weightedQuantile(residuals, t.Loss.level)
	}
	var score float64
	for range 12 {
		var slope, curve float64
		for _, row := range rows {
			g, h := t.Loss.derivatives(t.offset(row)+score, t.Y[row])
			slope += t.weight(row) * g
			curve += t.weight(row) * h
		}
		if curve == 0 || math.Abs(slope) < 1e-9*curve {
			break
		}
		step := -slope / curve
		if t.Loss.kind != squared {
			step = max(-2, min(2, step))
		}
		score += step
	}
	return score
}

// Loss measures how far a score is from the truth.
type Loss struct {
	kind  lossKind
	level float64
}

type lossKind int

const (
	squared lossKind = iota
	logistic
	poisson
	hinge
	quantile
)

// The losses without a parameter.
var (
	// Squared is half the squared error: scores estimate the mean.
	Squared = Loss{kind: squared}
	// Logistic is the log loss for Y from 0 to 1: scores are log-odds.
	Logistic = Loss{kind: logistic}
	// Poisson is half the deviance of counts: scores are log rates. For a hazard,
	// the offset is the log of the time at risk.
	Poisson = Loss{kind: poisson}
	// Hinge is the squared hinge of a support vector machine, for Y of 0 or 1
	// and for linear models only: a positive score means 1.
	Hinge = Loss{kind: hinge}
)

// Quantile is the pinball loss, for boosting and blends only: scores estimate
// the given quantile.
func Quantile(level float64) Loss { return Loss{quantile, level} }

func (l Loss) at(score, y float64) float64 {
	switch l.kind {
	case logistic:
		return max(score, 0) + math.Log(1+math.Exp(-math.Abs(score))) - y*score
	case poisson:
		if y > 0 {
			return math.Exp(score) - y*(score+1-math.Log(y))
		}
		return math.Exp(score)
	case hinge:
		short := max(0, 1-(2*y-1)*score)
		return short * short
	case quantile:
		return max(l.level*(y-score), (1-l.level)*(score-y))
	}
	return (score - y) * (score - y) / 2
}

// all returns the loss with its derivatives, sharing what they have in common.
func (l Loss) all(score, y float64) (loss, g, h float64) {
	if l.kind != logistic {
		g, h = l.derivatives(score, y)
		return l.at(score, y), g, h
	}
	odds := math.Exp(-math.Abs(score)) // of the less likely class
	p := [2]float64{odds, 1}[one(score > 0)] / (1 + odds)
	return max(score, 0) + math.Log(1+odds) - y*score, p - y, p * (1 - p)
}

// derivatives returns the slope and curvature of the loss at score.
func (l Loss) derivatives(score, y float64) (g, h float64) {
	switch l.kind {
	case logistic:
		p := Sigmoid(score)
		return p - y, p * (1 - p)
	case poisson:
		rate := math.Exp(score)
		return rate - y, rate
	case hinge:
		if sign := 2*y - 1; sign*score < 1 {
			return 2 * (score - sign), 2
		}
		return 0, 0
	case quantile:
		if score > y {
			return 1 - l.level, 1
		}
		return -l.level, 1
	}
	return score - y, 1
}

// Sigmoid turns log-odds into a probability.
func Sigmoid(score float64) float64 { return 1 / (1 + math.Exp(-score)) }

// Logit turns a probability into log-odds, which it keeps within about ±21.
func Logit(p float64) float64 {
	p = max(1e-9, min(1-1e-9, p))
	return math.Log(p / (1 - p))
}

type weighted struct{ value, weight float64 }

// weightedQuantile reorders values. It returns 0 if there are none.
func weightedQuantile(values []weighted, level float64) float64 {
	slices.SortFunc(values, func(a, b weighted) int { return cmp.Compare(a.value, b.value) })
	var below float64
	for _, v := range values {
		below += level * v.weight
	}
	for i, v := range values {
		below -= v.weight
		if below <= 0 || i == len(values)-1 {
			return v.value
		}
	}
	return 0
}

func upTo(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// short rounds to about six significant digits, so that a model's JSON is small
// and yet reads back as exactly the model that was fitted.
func short(v float64) float64 {
	if math.Abs(v) < 1e-15 {
		return 0
	}
	digits := 5 - int(math.Floor(math.Log10(math.Abs(v))))
	if digits < 0 {
		return v
	}
	return math.Round(v*math.Pow10(digits)) / math.Pow10(digits)
}
