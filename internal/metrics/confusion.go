package metrics

import "math"

// Confusion counts true and false positives and negatives.
type Confusion struct {
	TP float64 `json:"tp"`
	FP float64 `json:"fp"`
	FN float64 `json:"fn"`
	TN float64 `json:"tn"`
}

// Add counts one more case, with the given weight.
func (c *Confusion) Add(called, actual bool, weight float64) {
	switch {
	case called && actual:
		c.TP += weight
	case called:
		c.FP += weight
	case actual:
		c.FN += weight
	default:
		c.TN += weight
	}
}

// Cases is the sum of the counts.
func (c Confusion) Cases() float64 { return c.TP + c.FP + c.FN + c.TN }

// Accuracy is the share of right calls.
func (c Confusion) Accuracy() float64 { return (c.TP + c.TN) / c.Cases() }

// Commoner is the accuracy of always calling the commoner class.
func (c Confusion) Commoner() float64 { return max(c.TP+c.FN, c.TN+c.FP) / c.Cases() }

// Sensitivity is the true positive rate, or recall.
func (c Confusion) Sensitivity() float64 { return c.TP / (c.TP + c.FN) }

// Specificity is 1 less the false positive rate.
func (c Confusion) Specificity() float64 { return c.TN / (c.TN + c.FP) }

// Precision is the positive predictive value.
func (c Confusion) Precision() float64 { return c.TP / (c.TP + c.FP) }

// F1 is the harmonic mean of precision and sensitivity.
func (c Confusion) F1() float64 { return 2 * c.TP / (2*c.TP + c.FP + c.FN) }

// Wilson returns the share of hits among n trials, with its 95% score interval.
func Wilson(hits, n float64) Estimate {
	const z = 1.959963984540054
	centre, half := hits+z*z/2, z*math.Sqrt(hits*(n-hits)/n+z*z/4)
	return Estimate{hits / n, max(0, centre-half) / (n + z*z), min(1, (centre+half)/(n+z*z))}
}
