package isw

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/wardcast/wardcast/internal/learn"
	"github.com/wardcast/wardcast/triage/table"
)

// Weighting is a way to weigh inputs.
type Weighting string

// The paper's three weight functions, and their mean.
const (
	SVM     Weighting = "svm"     // SV-WS: the size of a linear support vector machine's weights
	Entropy Weighting = "entropy" // IE-WS: 1 less the entropy of the class, given the input
	Forest  Weighting = "forest"  // EDG-WS: a forest's Gini importance, raised by the distance between the classes
	All     Weighting = "all"
)

func (w Weighting) check() error {
	if !slices.Contains([]Weighting{SVM, Entropy, Forest, All}, w) {
		return fmt.Errorf("there is no weight function %q", w)
	}
	return nil
}

// Weigh gives each input a weight from 0 to 1, from the cases that count, with
// the two classes balanced.
func (w Weighting) Weigh(s *table.Sample, counts []float64) []float64 {
	return clean(s, counts).weigh(w)
}

// cleaned is cases as the weight functions and the search need them.
type cleaned struct {
	terms    [][]float64 // one for each input, of unit variance; outliers are limited, and a gap is 0
	y        []float64
	counts   []float64
	balanced []float64 // counts, scaled so that the classes weigh the same
}

// mostCases bounds the distinct cases that the weight functions look at.
const mostCases = 20_000

func clean(s *table.Sample, counts []float64) *cleaned {
	c := &cleaned{}
	var kept []int
	for _, i := range thin(s.Y, counts, mostCases) {
		kept, c.y, c.counts = append(kept, i), append(c.y, s.Y[i]), append(c.counts, counts[i])
		c.terms = append(c.terms, make([]float64, len(s.Fields)))
	}
	for input := range s.Fields {
		values := s.Ordinal(input, counts)
		for j, i := range kept {
			c.terms[j][input] = values[i]
		}
	}
	scaler := learn.NewScaler(c.terms, nil, learn.Ranks)
	scaler.Gaps = nil
	positives, all := floats.Dot(c.y, c.counts), floats.Sum(c.counts)
	for i, row := range c.terms {
		c.terms[i] = scaler.Append(nil, row)
		c.balanced = append(c.balanced, c.counts[i]*all/2/[]float64{all - positives, positives}[int(c.y[i])])
	}
	return c
}

// thin returns the cases that count or, if they are more than most, about that
// many. It takes half from each class, evenly by count, so common cases stay.
func thin(classes, counts []float64, most int) []int {
	var kept []int
	var total, seen [2]float64
	for i, count := range counts {
		total[int(classes[i])] += count
		if count > 0 {
			kept = append(kept, i)
		}
	}
	if len(kept) <= most {
		return kept
	}
	return slices.DeleteFunc(kept, func(i int) bool {
		class := int(classes[i])
		before := seen[class]
		seen[class] += counts[i] / total[class] * float64(most) / 2
		return math.Floor(before) == math.Floor(seen[class])
	})
}

func (c *cleaned) weigh(w Weighting) []float64 {
	weights := make([]float64, len(c.terms[0]))
	switch w {
	case SVM:
		penalty := floats.Sum(c.balanced) / 20
		for i, weight := range learn.FitLinear(learn.Terms(c.terms), learn.Task{Loss: learn.Hinge, Y: c.y, Weight: c.balanced}, penalty).Weights {
			weights[i] = math.Abs(weight)
		}
	case Entropy:
		for i := range weights {
			weights[i] = max(0, 1-c.entropy(i))
		}
	case Forest:
		forest := learn.Forest(learn.Bin(c.terms), learn.Task{Y: c.y, Weight: c.balanced}, learn.Bagging{Trees: 48, Depth: 8, MinLeaf: min(5, 1+len(c.y)/50)})
		for i, gini := range forest.Importance() {
			weights[i] = gini * (1 + c.distance(i))
		}
	case All:
		return mean(c.weigh(SVM), c.weigh(Entropy), c.weigh(Forest))
	}
	return relative(weights)
}

func mean(svm, entropy, forest []float64) []float64 {
	return relative(learn.Mix([]float64{1, 1, 1}, svm, entropy, forest))
}

// relative scales weights so that the greatest is 1.
func relative(weights []float64) []float64 {
	if top := floats.Max(weights); top > 0 {
		for i := range weights {
			weights[i] /= top
		}
	}
	return weights
}

// entropy is that of the class, in bits, given which fifth of a normal curve the input lies in.
func (c *cleaned) entropy(input int) float64 {
	var bins [5][2]float64
	for i, row := range c.terms {
		bin, _ := slices.BinarySearch([]float64{-0.84, -0.25, 0.25, 0.84}, row[input])
		bins[bin][int(c.y[i])] += c.balanced[i]
	}
	var sum, total float64
	for _, bin := range bins {
		if n := bin[0] + bin[1]; n > 0 {
			sum, total = sum+n*stat.Entropy([]float64{bin[0] / n, bin[1] / n})/math.Ln2, total+n
		}
	}
	return sum / total
}

// distance is that between the means of the two classes.
func (c *cleaned) distance(input int) float64 {
	var difference float64
	for i, row := range c.terms {
		difference += (2*c.y[i] - 1) * c.balanced[i] * row[input]
	}
	return 2 * math.Abs(difference) / floats.Sum(c.balanced)
}

// intensify pushes a weight away from the middle, by Zadeh's contrast operator.
func intensify(w float64) float64 {
	if w <= 0.5 {
		return 2 * w * w
	}
	return 1 - 2*(1-w)*(1-w)
}
