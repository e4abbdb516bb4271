package percent_test

import (
	"fmt"

	"github.com/wardcast/wardcast/internal/percent"
)

func Example() {
	for _, p := range []float64{0, 0.001, 0.0432, 0.0996, 0.5, 0.99, 0.996, 1} {
		fmt.Println(percent.Chance(p), percent.Share(p))
	}
	// Output:
	// <0.1% 0%
	// 0.1% 0%
	// 4.3% 4%
	// 10% 10%
	// 50% 50%
	// 99% 99%
	// >99% 100%
	// >99% 100%
}
