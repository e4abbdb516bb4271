package plot

import "math"

// Profile returns a violin's profile from low to high: a Gaussian kernel
// estimate of the values' density, scaled to the given width at its widest.
// Values outside that range are left out.
func Profile(values []float64, low, high, width float64) []Point {
	const steps = 60
	var counts [steps + 1]float64
	var n, sum, squares float64
	for _, v := range values {
		if low < high && low <= v && v <= high {
			at := (v - low) / (high - low) * steps
			counts[int(math.Round(at))]++
			n, sum, squares = n+1, sum+at, squares+at*at
		}
	}
	if n == 0 {
		return nil
	}
	spread := math.Sqrt(max(0, squares/n-sum*sum/(n*n)))
	bandwidth := max(1.2, 0.9*spread*math.Pow(n, -0.2)) // Silverman's rule
	profile, widest := make([]Point, steps+1), 0.0
	for i := range profile {
		profile[i].Y = low + (high-low)*float64(i)/steps
		for j, count := range counts {
			z := float64(i-j) / bandwidth
			profile[i].X += count * math.Exp(-z*z/2)
		}
		widest = max(widest, profile[i].X)
	}
	for i := range profile {
		profile[i].X *= width / 2 / widest
	}
	for profile[0].X < width/200 {
		profile = profile[1:]
	}
	for profile[len(profile)-1].X < width/200 {
		profile = profile[:len(profile)-1]
	}
	return profile
}
