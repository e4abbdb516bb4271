package table

import (
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestBoundsReadBackAndLieInOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for i := range 500 {
		limit := strconv.FormatFloat(float64(i*r.IntN(2000))/[]float64{1, 10, 1000, -100}[i%4], 'f', -1, 64)
		if limit == "-0" {
			limit = "0"
		}
		var last float64
		for j, comparator := range []string{"<", "<=", "", ">=", ">"} {
			values, err := Of(Findings{"x": comparator + limit}).Values(Measure("x"))
			if err != nil || FormatNumber(values[0]) != comparator+limit || j > 0 && values[0] <= last {
				t.Fatalf("%s%s reads as %v, %v", comparator, limit, values, err)
			}
			last = values[0]
		}
	}
}

func TestBoundsOfIndicesAndNoise(t *testing.T) {
	for _, c := range []struct {
		Findings
		field, want string
	}{
		{Findings{"crp": ">24.1"}, "protein_content", ">24.1"},
		{Findings{"neutrophils": "6", "lymphocytes": "<0.5"}, "nlr", ">12"},
		{Findings{"temperature": strconv.FormatFloat(bound("<", 37), 'f', -1, 64)}, "temperature", "37"},
	} {
		if values, err := Of(c.Findings).Values(Measure(c.field)); err != nil || FormatNumber(values[0]) != c.want {
			t.Errorf("%v gives %v, %v; want %s", c.Findings, values, err, c.want)
		}
	}
}
