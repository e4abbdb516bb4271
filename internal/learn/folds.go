package learn

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/wardcast/wardcast/internal/metrics"
)

// Folds assigns each row to one of Count folds.
type Folds struct {
	Count int
	Of    []int // by row
}

// Split parts rows (nil: all) into those outside a fold and those in it.
func (f Folds) Split(fold int, rows []int) (fit, held []int) {
	if rows == nil {
		rows = upTo(len(f.Of))
	}
	fit, held = make([]int, 0, len(rows)), []int{}
	for _, row := range rows {
		if f.Of[row] == fold {
			held = append(held, row)
		} else {
			fit = append(fit, row)
		}
	}
	return fit, held
}

// GroupFolds deals the rows into k folds, or one for each group if they are
// fewer, so that the rows of a group (a patient, say) stay together. If classes
// is not nil, each fold gets its share of the groups of each class, where a
// group's class is the greatest of its rows'.
func GroupFolds[G comparable](groups []G, classes []float64, k int, seed uint64) Folds {
	index, count := metrics.Number(groups)
	class := make([]float64, count)
	for row, c := range classes {
		class[index[row]] = max(class[index[row]], c)
	}
	order := rand.New(rand.NewPCG(seed, 0xf01d)).Perm(count)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(class[a], class[b]) })
	folds, foldOf := Folds{Count: max(1, min(k, count)), Of: index}, make([]int, count)
	for i, group := range order {
		foldOf[group] = i % folds.Count
	}
	for row, group := range index {
		folds.Of[row] = foldOf[group]
	}
	return folds
}
