package planning

import (
	"fmt"
	"maps"
	"math"
	"slices"
)

// dateRows sums up the rows of a table that have one date.
type dateRows struct {
	rows      int
	sum, most float64 // NaN if a row has no count
	repeat    int     // the line of a row that is the same as an earlier one, if any
}

func (d *dateRows) add(count float64) {
	d.rows, d.sum, d.most = d.rows+1, d.sum+count, max(d.most, count)
}

// dailyCounts returns the count of each date that has a whole one, in order.
func dailyCounts(path string, byDate map[string]*dateRows) (counts []DailyCount, err error) {
	dates := slices.Sorted(maps.Keys(byDate))
	days := make([]*dateRows, len(dates))
	for i, date := range dates {
		days[i] = byDate[date]
	}
	usual, totals, whole := usualRows(days), hasTotals(days), fewestRows(days)
	for i, d := range days {
		count := d.sum
		if totals {
			count = d.most
		}
		switch {
		case d.repeat > 0 && usual > 0 && d.rows > usual:
			return nil, fmt.Errorf("%s:%d: this repeats an earlier row of %s: remove it, or make one row of the two if both count", path, d.repeat, dates[i])
		case math.IsNaN(count), i >= len(days)-lateDates && d.rows < whole:
		default:
			counts = append(counts, DailyCount{dates[i], count})
		}
	}
	if len(counts) == 0 {
		return nil, fmt.Errorf("%s has no counts", path)
	}
	return counts, nil
}

const (
	// fewDates is how many dates it takes to show how a table is laid out.
	fewDates = 7
	// lateDates is how many of the last dates may still be being counted.
	lateDates = 7
)

// usualRows returns the number of rows that three dates in four have, or 0 if there is none.
func usualRows(days []*dateRows) int {
	having := map[int]int{}
	for _, d := range days {
		having[d.rows]++
		if n := having[d.rows]; n >= fewDates && 4*n >= 3*len(days) {
			return d.rows
		}
	}
	return 0
}

// hasTotals reports whether nine dates in ten have a row that is the sum of two or more others, as a country's is of its regions.
func hasTotals(days []*dateRows) bool {
	var judged, totalled int
	for _, d := range days {
		if d.sum > 0 {
			judged++
			if d.rows > 2 && d.sum == 2*d.most {
				totalled++
			}
		}
	}
	return totalled >= fewDates && 10*totalled >= 9*judged
}

// fewestRows returns the fewest rows of any date in the four weeks before the late ones, or 0 if those are too few to tell.
func fewestRows(days []*dateRows) int {
	settled := len(days) - lateDates
	if settled < fewDates {
		return 0
	}
	return slices.MinFunc(days[max(settled-28, 0):settled], func(a, b *dateRows) int { return a.rows - b.rows }).rows
}
