package learn

import "math"

// NaiveBayes fits one input of a naive Bayes classifier of two classes, on the
// rows' weights, and returns the log likelihood ratio of any value. A row's
// log-odds is that of the classes plus the ratios of its inputs. The input is
// one of so many states or, if states is 0, normal within each class. A missing
// value says nothing.
func NaiveBayes(values, classes, weights []float64, states int) (ratio func(float64) float64) {
	var n, mean, variance [2]float64
	counts := make([][2]float64, states)
	for i, v := range values {
		if class, w := int(classes[i]), weights[i]; !math.IsNaN(v) && w > 0 {
			n[class] += w
			step := v - mean[class]
			mean[class] += step * w / n[class]
			variance[class] += w * step * (v - mean[class])
			if states > 0 {
				counts[int(v)][class] += w
			}
		}
	}
	// One imagined case of the pooled variance keeps a class that never varies from deciding alone.
	pooled := (variance[0]+variance[1])/(n[0]+n[1]) + 1e-3*(mean[1]-mean[0])*(mean[1]-mean[0])
	variance = [2]float64{(variance[0] + pooled) / n[0], (variance[1] + pooled) / n[1]}
	spread := math.Log(variance[0] / variance[1])
	return func(v float64) float64 {
		switch {
		case math.IsNaN(v) || min(n[0], n[1]) == 0 || pooled == 0:
			return 0
		case states > 0:
			seen, prior := counts[int(v)], float64(states)
			return math.Log((seen[1] + 1) / (n[1] + prior) * (n[0] + prior) / (seen[0] + 1))
		}
		return (spread + (v-mean[0])*(v-mean[0])/variance[0] - (v-mean[1])*(v-mean[1])/variance[1]) / 2
	}
}
