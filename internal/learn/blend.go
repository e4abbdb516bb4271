package learn

// Blend returns the weights, not negative and summing to 1, whose mean of the
// candidates' held-out scores has the least loss. They are multiples of 1/16, so
// a candidate that adds little gets none and need not be kept.
func Blend(task Task, candidates ...[]float64) []float64 {
	const step = 1.0 / 16
	task.Rows = task.rows()
	weights := make([]float64, len(candidates))
	first, least := 0, task.MeanLoss(candidates[0])
	for i, scores := range candidates {
		if loss := task.MeanLoss(scores); loss < least {
			first, least = i, loss
		}
	}
	weights[first] = 1
	for {
		from, to := -1, -1
		for a := range weights {
			for b := range weights {
				if a == b || weights[a] == 0 {
					continue
				}
				weights[a], weights[b] = weights[a]-step, weights[b]+step
				if loss := task.MeanLoss(Mix(weights, candidates...)); loss < least {
					from, to, least = a, b, loss
				}
				weights[a], weights[b] = weights[a]+step, weights[b]-step
			}
		}
		if from < 0 {
			return weights
		}
		weights[from], weights[to] = weights[from]-step, weights[to]+step
	}
}

// Mix returns the weighted sum of the candidates' scores, row by row.
func Mix(weights []float64, candidates ...[]float64) []float64 {
	mixed := make([]float64, len(candidates[0]))
	for i, scores := range candidates {
		if weights[i] != 0 {
			for row, score := range scores {
				mixed[row] += weights[i] * score
			}
		}
	}
	return mixed
}
