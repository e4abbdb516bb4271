package tabular_test

import (
	"math"
	"os"

	"github.com/wardcast/wardcast/internal/metrics"
	"github.com/wardcast/wardcast/internal/tabular"
)

func ExampleWrite() {
	t := tabular.Table{Title: "Death", Header: []string{"", "AUROC", "Stays"}}
	t.Add("Week 1", metrics.Estimate{Value: 0.87, Low: 0.84, High: 0.9}, 120)
	t.Add("Week\n2", math.NaN(), 3)
	_ = tabular.Write(os.Stdout, tabular.Table{Title: "Empty"}, t)
	// Output:
	// Death
	//              AUROC                Stays
	//   Week 1     0.870 (0.840–0.900)  120
	//   "Week\n2"  –                    3
}
