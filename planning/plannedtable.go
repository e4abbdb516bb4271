package planning

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/sheet"
)

// maxPlanned is the most admissions that a table may plan.
const maxPlanned = 500_000

// ReadPlanned reads a table of planned admissions. It has a column of dates or times, and may have ones for
// the ward, the patient and a count; without a count, each row is one admission. All are taken to come when due.
func ReadPlanned(path string, zone *time.Location, order sheet.Order) (bookings []clinical.Booking, err error) {
	dueNames := []string{"date", "time", "day", "due", "expected", "planneddate", "admissiondate"}
	table, err := sheet.Options{IsHeader: func(cells []string) bool { return len(named(cells, dueNames)) > 0 }}.Open(path)
	if err != nil {
		return nil, err
	}
	defer table.Close()
	column := func(names ...string) int {
		for _, name := range names {
			if found := named(table.Header(), []string{name}); len(found) > 0 {
				return found[0]
			}
		}
		return -1
	}
	dueAt, wardAt, patientAt := column(dueNames...), column("ward"), column("patient", "patientid", "mrn")
	countAt := column("planned", "admissions", "count", "patients")
	if dueAt < 0 {
		return nil, fmt.Errorf("%s: no column is named date, due or admission date", path)
	}
	dates := table.Dates(sheet.Dates{Zone: zone, Order: order})
	for {
		cells, line, err := table.Next()
		if errors.Is(err, io.EOF) {
			return bookings, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		cell := func(column int) string {
			if column < 0 {
				return ""
			}
			return cells[column]
		}
		due, dateErr := dates.Parse(cells[dueAt])
		n, countErr := 1.0, error(nil)
		if countAt >= 0 {
			n, countErr = table.Count(cells[countAt], countAt)
		}
		if err := cmp.Or(dateErr, countErr); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, line, err)
		}
		if float64(len(bookings))+n > maxPlanned {
			return nil, fmt.Errorf("%s:%d: a table may plan at most %d admissions", path, line, maxPlanned)
		}
		b := clinical.Booking{Patient: cell(patientAt), Ward: cell(wardAt), Due: due}
		b.Arrived = expectedAt(&b)
		bookings = append(bookings, slices.Repeat([]clinical.Booking{b}, int(n))...)
	}
}
