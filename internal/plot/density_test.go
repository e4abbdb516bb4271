package plot

import (
	"cmp"
	"math"
	"slices"
	"testing"
)

func TestProfileIsWidestAtTheMode(t *testing.T) {
	profile := Profile([]float64{2, 3, 3, 3, 4, 99, math.NaN()}, 0, 6, 0.8)
	widest := slices.MaxFunc(profile, func(a, b Point) int { return cmp.Compare(a.X, b.X) })
	if widest.Y != 3 || math.Abs(widest.X-0.4) > 1e-12 || profile[0].Y == 0 {
		t.Errorf("widest at %v, starting at %v", widest, profile[0])
	}
	if profile := Profile([]float64{1}, 1, 1, 1); profile != nil {
		t.Errorf("an empty range gave %v", profile)
	}
}
