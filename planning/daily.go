package planning

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/wardcast/wardcast/internal/sheet"
)

// DailyCount is the number of admissions on one date, or of beds in use at its end.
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
// returns the sum for each date, or its row of totals, in order. A row with no count leaves its date
// unknown, and so does a row that is absent from one of the last dates. If column is empty, the count is the column named "admissions",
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
	byDate, seen := map[string]*dateRows{}, map[string]bool{}
	for {
		cells, line, err := table.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if len(byDate) == 0 && !hasDigit(cells[dateAt]) {
			if _, err := table.Number(cells[countAt]); err != nil {
				continue // units, or more of the header
			}
		}
		date, dateErr := dates.Parse(cells[dateAt])
		n, countErr := math.NaN(), error(nil)
		if !sheet.IsMissing(cells[countAt]) {
			n, countErr = table.Count(cells[countAt], countAt)
		} else if dateErr != nil && strings.IndexFunc(cells[dateAt], unicode.IsDigit) != 0 {
			continue // a footnote
		}
		if err := cmp.Or(dateErr, countErr); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, line, err)
		}
		key, row := date.Format(time.DateOnly), sheet.Join(cells)
		if byDate[key] == nil {
			byDate[key] = &dateRows{}
		}
		byDate[key].add(n)
		if seen[row] && n > 1 { // in a list with a row for each admission, rows repeat
			byDate[key].repeat = line
		}
		seen[row] = true
	}
	return dailyCounts(path, byDate)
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
	if len(counts) == 0 && !anyOther {
		return 0, 0, fmt.Errorf("no column is named %s; the columns are %s", countNames[0], strings.Join(header, ", "))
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
