package planning

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/sheet"
)

// The days of counts that are learned from, and the most by which they may lag.
const (
	dailyMemory = 365
	dailyLag    = 28
)

// DailyCount is the number of admissions on one date.
type DailyCount struct {
	Date  string  `json:"date"` // as 2006-01-02
	Count float64 `json:"count"`
}

// Start returns when the date begins in a zone.
func (c DailyCount) Start(zone *time.Location) (time.Time, error) {
	t, err := time.Parse(time.DateOnly, c.Date)
	return sheet.Dates{Zone: zone}.InZone(t), err
}

// ReadDaily reads a table with a column of dates and one of admissions, and
// returns the sum for each date, in order. A row with no count leaves its date
// unknown. If column is empty, the count is the column named "admissions",
// "count" or the like, or else the only other one.
func ReadDaily(path, column string, order sheet.Order) ([]DailyCount, error) {
	countNames := []string{"admissions", "admitted", "newadmissions", "count", "newin"}
	if column != "" {
		countNames = []string{sheet.Key(column)}
	}
	table, err := sheet.Options{IsHeader: func(cells []string) bool {
		return len(cells) > 1 && !slices.Contains(cells[1:], "") && len(named(cells, countNames)) == 1
	}}.Open(path)
	if err != nil {
		return nil, err
	}
	defer table.Close()
	dates := table.Dates(sheet.Dates{Zone: time.UTC, Order: order})
	dateAt, countAt, err := dailyColumns(table, dates, countNames, column == "")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	sums := map[string]float64{}
	for {
		cells, line, err := table.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if len(sums) == 0 && !hasDigit(cells[dateAt]) {
			if _, err := table.Number(cells[countAt]); err != nil {
				continue // units, or more of the header
			}
		}
		date, dateErr := dates.Parse(cells[dateAt])
		n, countErr := math.NaN(), error(nil)
		if !sheet.IsMissing(cells[countAt]) {
			n, countErr = table.Count(cells[countAt], countAt)
		}
		if err := cmp.Or(dateErr, countErr); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, line, err)
		}
		sums[date.Format(time.DateOnly)] += n
	}
	var counts []DailyCount
	for _, date := range slices.Sorted(maps.Keys(sums)) {
		if !math.IsNaN(sums[date]) {
			counts = append(counts, DailyCount{date, sums[date]})
		}
	}
	if len(counts) == 0 {
		return nil, fmt.Errorf("%s has no counts", path)
	}
	return counts, nil
}

// named returns the columns that have one of the names.
func named(header, names []string) (columns []int) {
	for i, name := range header {
		if slices.Contains(names, sheet.Key(name)) {
			columns = append(columns, i)
		}
	}
	return columns
}

// dailyColumns finds the counts by name, and the dates by name or by what the first rows hold.
func dailyColumns(table *sheet.Reader, dates sheet.Dates, countNames []string, anyOther bool) (date, count int, err error) {
	header := table.Header()
	counts, byName := named(header, countNames), named(header, []string{"date", "day", "time", "admissiondate"})
	var dated []int
	for i := range header {
		if !slices.Contains(counts, i) && holdsDates(table.Head(), i, dates) {
			dated = append(dated, i)
		}
	}
	switch both := slices.IndexFunc(byName, func(i int) bool { return slices.Contains(dated, i) }); {
	case both >= 0:
		date = byName[both]
	case len(dated) == 1 || slices.Contains(dated, 0):
		date = dated[0]
	case len(dated) > 1:
		return 0, 0, fmt.Errorf("both %s and %s may hold the dates: name one of them date", header[dated[0]], header[dated[1]])
	case len(byName) > 0:
		date = byName[0]
	}
	if len(counts) == 0 && anyOther && len(header) == 2 {
		counts = []int{1 - date}
	}
	if len(counts) == 0 || counts[0] == date {
		return 0, 0, fmt.Errorf("name the column of admissions with --column; the columns are %s", strings.Join(header, ", "))
	}
	return date, counts[0], nil
}

// holdsDates reports whether most rows have a date in a column.
func holdsDates(rows [][]string, column int, dates sheet.Dates) bool {
	balance := 0
	for _, cells := range rows {
		if column >= len(cells) || !hasDigit(cells[column]) {
			continue
		}
		if _, err := dates.Parse(cells[column]); err == nil || errors.Is(err, sheet.ErrAmbiguous) {
			balance++
		} else {
			balance--
		}
	}
	return balance > 0
}

func hasDigit(cell string) bool { return strings.ContainsFunc(cell, unicode.IsDigit) }

// learnDaily learns from the dates that had ended by now. The hours are those of the given rhythm.
func learnDaily(counts []DailyCount, now time.Time, r rhythm) (*arrivals, error) {
	today := r.dayOf(now)
	days := make([]day, dailyMemory)
	for i := range days {
		days[i].weekday = time.Unix(int64(today-dailyMemory+i)*86400, 0).UTC().Weekday()
	}
	for _, c := range counts {
		start, err := c.Start(r.zone)
		if err != nil || !(0 <= c.Count && c.Count <= maxPerDay) {
			return nil, fmt.Errorf("%w: %q, %v is not a date such as 2024-01-31 with 0 to %d admissions", ErrQuery, c.Date, c.Count, maxPerDay)
		}
		if i := r.dayOf(start) - today + dailyMemory; 0 <= i && i < dailyMemory {
			days[i].count, days[i].watched = days[i].count+c.Count, 1
		}
	}
	known := func(d day) bool { return d.watched > 0 }
	if !slices.ContainsFunc(days[dailyMemory-dailyLag:], known) {
		return nil, fmt.Errorf("%w: the daily counts have none for the %d days before %s", ErrQuery, dailyLag, now.In(r.zone).Format(time.DateOnly))
	}
	first := slices.IndexFunc(days, known)
	r.learnWeek(days[first:])
	return learnArrivals(days[first:], today-dailyMemory+first, r), nil
}

// Admissions is a forecast from daily counts.
type Admissions struct {
	Dates []DateForecast `json:"dates"`
	Notes []string       `json:"notes,omitempty"`
}

// DateForecast is the admissions on one date.
type DateForecast struct {
	Date string `json:"date"`
	Band
	// Total is for all dates up to and including this one.
	Total Band `json:"total"`
}

// ForecastAdmissions forecasts so many dates after the last of the counts, which must be in order.
func ForecastAdmissions(counts []DailyCount, days int) (*Admissions, error) {
	if days < 1 || days > MaxDays || len(counts) == 0 {
		return nil, fmt.Errorf("%w: it needs counts, and days from 1 to %d", ErrQuery, MaxDays)
	}
	last, _ := counts[len(counts)-1].Start(time.UTC) // learnDaily reports a bad date
	now := last.Add(clinical.Day)
	learned, err := learnDaily(counts[max(len(counts)-dailyMemory, 0):], now, flatRhythm(time.UTC))
	if err != nil {
		return nil, err
	}
	in := learned.inflow(now, clinical.Day, days, now, &Scenario{})
	a := &Admissions{Notes: learned.notes()}
	for d := range days {
		a.Dates = append(a.Dates, DateForecast{now.AddDate(0, 0, d).Format(time.DateOnly), in.band(d, d+1), in.band(0, d+1)})
	}
	return a, nil
}

// band summarises the admissions in some cells.
func (in *inflow) band(from, to int) Band {
	var total count
	total.addCrowd(floats.Sum(in.mean[from:to]), in.dispersionOf(func(cell int) float64 {
		if from <= cell && cell < to {
			return 1
		}
		return 0
	}))
	return total.law().band()
}
