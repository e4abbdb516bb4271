package parallel

import (
	"fmt"
	"slices"
	"testing"
)

func TestMapNests(t *testing.T) {
	got := Map(4, func(i int) []int { return Map(i, func(j int) int { return 10*i + j }) })
	if flat := slices.Concat(got...); !slices.Equal(flat, []int{10, 20, 21, 30, 31, 32}) {
		t.Errorf("got %v", flat)
	}
}

func TestTryReturnsTheFailure(t *testing.T) {
	err := Try(100, func(i int) error {
		if i == 7 {
			return fmt.Errorf("piece %d", i)
		}
		return nil
	})
	if err == nil || err.Error() != "piece 7" {
		t.Errorf("got %v", err)
	}
}
