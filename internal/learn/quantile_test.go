package learn

import (
	"math/rand/v2"
	"testing"
)

func TestWeightedQuantileIsTheLeastValueThatReachesItsLevel(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		values, level := make([]weighted, 1+random.IntN(40)), float64(1+random.IntN(7))/8
		for i := range values {
			values[i] = weighted{float64(random.IntN(12)), float64(1 + random.IntN(4))}
		}
		got := weightedQuantile(values, level)
		var below, through float64
		for _, v := range values {
			below, through = below+v.weight*float64(one(v.value < got)), through+v.weight*float64(one(v.value <= got))
		}
		if wanted := level * totalWeight(values); below >= wanted || through < wanted {
			t.Fatalf("%v is not the quantile %v of %v", got, level, values)
		}
	}
}
