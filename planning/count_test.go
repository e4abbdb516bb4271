package planning

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"
)

// crowdAtMost is the negative binomial's distribution function, by another road than ours.
func crowdAtMost(mean, dispersion float64, k int) float64 {
	if k < 0 {
		return 0
	}
	return mathext.RegIncBeta(1/dispersion, float64(k+1), 1/(1+dispersion*mean))
}

func TestSmallCountsMatchEnumeration(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := count{chances: rapid.SliceOfN(rapid.Float64Range(0, 1), 0, 7).Draw(t, "chances")}
		mean, dispersion := rapid.Float64Range(0.1, 12).Draw(t, "mean"), rapid.Float64Range(0.001, maxDispersion).Draw(t, "dispersion")
		c.addCrowd(mean, dispersion)
		k := rapid.IntRange(-1, 25).Draw(t, "k")
		var want float64
		for staying := range 1 << len(c.chances) {
			chance, n := 1.0, 0
			for i, p := range c.chances {
				if staying>>i&1 == 1 {
					chance, n = chance*p, n+1
				} else {
					chance *= 1 - p
				}
			}
			want += chance * crowdAtMost(mean, dispersion, k-n)
		}
		if got := c.law().atMost(k); math.Abs(got-want) > 1e-6 {
			t.Fatalf("chance of at most %d = %v, want %v", k, got, want)
		}
	})
}

func TestLargeCountsAreWithinABed(t *testing.T) {
	for _, c := range []struct{ n, p, mean, dispersion float64 }{
		{2000, 0.7, 1, 0.01}, {1000, 0.5, 300, 0.005}, {100, 0.2, 100, 0.3}, {10, 0.5, 40, maxDispersion},
	} {
		var sum count
		for range int(c.n) {
			sum.chances = append(sum.chances, c.p)
		}
		sum.addCrowd(c.mean, c.dispersion)
		exact := sum.law()
		exact.atMost = func(k int) (chance float64) {
			for n := range int(c.n) + 1 {
				chance += distuv.Binomial{N: c.n, P: c.p}.Prob(float64(n)) * crowdAtMost(c.mean, c.dispersion, k-n)
			}
			return chance
		}
		for _, q := range []float64{0.1, 0.5, 0.9} {
			near(t, "quantile", float64(sum.law().quantile(q)), float64(exact.quantile(q)), 1)
		}
	}
}

func TestAStretchedQuantileIsWhereItsChanceIsReached(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := count{chances: rapid.SliceOfN(rapid.Float64Range(0, 1), 0, 40).Draw(t, "chances"), doubt: rapid.Float64Range(-0.1, 0.3).Draw(t, "doubt")}
		c.addCrowd(rapid.Float64Range(1, 300).Draw(t, "mean"), rapid.Float64Range(0, 0.1).Draw(t, "dispersion"))
		l, q := c.law(), rapid.Float64Range(0.01, 0.99).Draw(t, "q")
		if k := l.quantile(q); l.atMost(k-1) > q+1e-9 || l.atMost(k) < q-1e-9 && k < l.high {
			t.Fatalf("the quantile is %d, where the chance rises from %v to %v", k, l.atMost(k-1), l.atMost(k))
		}
	})
}
