package dbn_test

import (
	"fmt"
	"log"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/infer"
)

func Example() {
	yesNo := []string{"no", "yes"}
	net, err := dbn.New([]dbn.Node{
		{Variable: dbn.Variable{Name: "flu", States: yesNo}, Table: []float64{0.9, 0.1}},
		{Variable: dbn.Variable{Name: "cough", States: yesNo}, Parents: []int{0}, Table: []float64{0.8, 0.2, 0.2, 0.8}},
		{Variable: dbn.Variable{Name: "temperature"}, Parents: []int{0}, Gaussian: []dbn.Regression{
			{Intercept: 37, Variance: 0.25},
			{Intercept: 39, Variance: 0.25},
		}},
	})
	if err != nil {
		log.Fatal(err)
	}
	engine, err := infer.Compile(net, infer.Options{})
	if err != nil {
		log.Fatal(err)
	}
	evidence, err := net.Evidence(map[string]string{"cough": "yes"})
	if err != nil {
		log.Fatal(err)
	}
	query := engine.Query()
	if err := query.Run(evidence); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("flu %.3f, temperature %.2f\n", query.Marginals[0].Chances[1], query.Marginals[2].Mean)
	// Output: flu 0.308, temperature 37.62
}

func ExampleGraph_Separated() {
	const burglary, quake, alarm = 0, 1, 2
	g := dbn.Graph{burglary: nil, quake: nil, alarm: {burglary, quake}}
	fmt.Println(g.Separated(burglary, quake, nil), g.Separated(burglary, quake, []int{alarm}))
	// Output: true false
}

func ExampleEqualCounts() {
	bins := dbn.EqualCounts([]float64{1, 1, 1, 1, 2, 3, 5, 8, 13, 21}, 3)
	fmt.Println(bins.States(), bins.Index(4))
	// Output: [<2 2..8 >=8] 1
}
