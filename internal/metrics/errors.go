package metrics

import "math"

// MAE is the mean absolute error.
func MAE(forecasts, actual, weights []float64) float64 {
	var sum, seen float64
	for i, y := range actual {
		w := weight(weights, i)
		sum, seen = sum+w*math.Abs(forecasts[i]-y), seen+w
	}
	return sum / seen
}

// Coverage is the share of actual values from low to high, both included.
func Coverage(low, high, actual, weights []float64) float64 {
	var inside, seen float64
	for i, y := range actual {
		w := weight(weights, i)
		seen += w
		if low[i] <= y && y <= high[i] {
			inside += w
		}
	}
	return inside / seen
}
