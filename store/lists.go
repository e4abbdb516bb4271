package store

import (
	"context"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/planning"
)

// The number of rows on a page.
const (
	DefaultLimit = 100
	MaxLimit     = 10_000
)

// Page picks part of a list. Lists run from newest to oldest, and each call
// returns the cursor of the next page, or "" after the last. In every filter,
// an empty field matches all rows.
type Page struct {
	Since, Until time.Time // Until is not included
	Cursor       string
	Limit        int
}

// AlertFilter picks alerts by their present state. Its times are those of opening.
type AlertFilter struct {
	ID, Stay, Patient string
	Wards             []string // if not nil, any of these; "" is the hospital
	Rule              alerts.Rule
	State             alerts.State
	Priority          alerts.Priority
	Page
}

// Alerts lists alerts as they now stand.
func (s *Store) Alerts(ctx context.Context, f AlertFilter) (found []alerts.Alert, next string, err error) {
	wanted := all(optional("id", f.ID), optional("stay", f.Stay), optional("patient", f.Patient),
		optional("rule", f.Rule), optional("state", f.State), optional("priority", f.Priority))
	if f.Wards != nil {
		wanted = all(wanted, among("ward", f.Wards))
	}
	return list[alerts.Alert](ctx, s, &latestNotices.schema, wanted, f.Page)
}

// History returns every revision of an alert, oldest first, or ErrNotFound.
func (s *Store) History(ctx context.Context, alert string) ([]alerts.Notice, error) {
	found, err := bodies[alerts.Notice](ctx, s, &notices.schema, equal("id", alert), "ORDER BY revision")
	if err == nil && len(found) == 0 {
		err = fmt.Errorf("the alert is %w", ErrNotFound)
	}
	return found, err
}

// DeliveryFilter picks deliveries by their latest outcome.
type DeliveryFilter struct {
	Alert, Channel string
	State          deliver.State
	Page
}

// Deliveries lists the latest outcome of each notice for each recipient.
func (s *Store) Deliveries(ctx context.Context, f DeliveryFilter) (found []deliver.Delivery, next string, err error) {
	wanted := all(optional("alert", f.Alert), optional("channel", f.Channel), optional("state", f.State))
	return list[deliver.Delivery](ctx, s, &deliveries.schema, wanted, f.Page)
}

// RejectionFilter picks rejections.
type RejectionFilter struct {
	ID, Source, Code string
	Cause            clinical.Cause
	// Exact makes an empty Source or Code match only an empty one, as in a Tally.
	Exact bool
	Page
}

// Rejections lists the input that was set aside and has not been replayed.
func (s *Store) Rejections(ctx context.Context, f RejectionFilter) (found []clinical.Rejection, next string, err error) {
	wanted := all(where("replayed = 0"), optional("id", f.ID), optional("source", f.Source), optional("code", f.Code), optional("cause", f.Cause))
	if f.Exact {
		wanted = all(wanted, equal("source", f.Source), equal("code", f.Code))
	}
	return list[clinical.Rejection](ctx, s, &rejections.schema, wanted, f.Page)
}

// Tally counts the rejections that share a source, cause and code.
type Tally struct {
	Source string         `json:"source"`
	Cause  clinical.Cause `json:"cause"`
	Code   string         `json:"code"`
	Count  uint64         `json:"count"`
	Last   time.Time      `json:"last"`
}

// Picks reports whether the filter's source, cause and code take in a tally's rejections.
func (f RejectionFilter) Picks(t Tally) bool {
	matches := func(wanted, has string) bool { return wanted == has || wanted == "" && !f.Exact }
	return matches(f.Source, t.Source) && matches(f.Code, t.Code) && (f.Cause == "" || f.Cause == t.Cause)
}

// Tallies counts what Rejections lists, commonest first, for one cause or for all.
func (s *Store) Tallies(ctx context.Context, cause clinical.Cause) (found []Tally, err error) {
	err = s.query(ctx, "SELECT source, cause, code, count(*) AS n, max(time_us) FROM rejections {final}",
		all(where("replayed = 0"), optional("cause", cause)),
		"GROUP BY source, cause, code ORDER BY n DESC, source, cause, code LIMIT "+strconv.Itoa(MaxLimit),
		func(row scanner) error {
			var t Tally
			var last int64
			err := row.Scan(&t.Source, (*string)(&t.Cause), &t.Code, &t.Count, &last)
			t.Last = fromMicros(last)
			found = append(found, t)
			return err
		})
	return found, err
}

// AuditFilter picks entries of the audit trail.
type AuditFilter struct {
	Who, Action, Patient, Stay string
	Page
}

// Audit lists who viewed or changed what.
func (s *Store) Audit(ctx context.Context, f AuditFilter) (found []Access, next string, err error) {
	wanted := all(optional("who", f.Who), optional("action", f.Action), optional("patient", f.Patient), optional("stay", f.Stay))
	return list[Access](ctx, s, &audit.schema, wanted, f.Page)
}

// Occupancy returns what was forecast for a ward, or for planning.All, at the
// times from since until, in order of Time and then of AsOf.
func (s *Store) Occupancy(ctx context.Context, ward string, level clinical.Level, since, until time.Time) ([]planning.Row, error) {
	wanted := all(equal("ward", ward), equal("level", string(level)), between(since, until))
	return bodies[planning.Row](ctx, s, &occupancy.schema, wanted, "ORDER BY time_us, as_of_us")
}

// OccupancyAhead is like Occupancy, for the censuses and the forecasts that were made so long
// before their times. It is quicker, and gives only each row's times and Band.
func (s *Store) OccupancyAhead(ctx context.Context, ward string, level clinical.Level, since time.Time, ahead []time.Duration) (rows []planning.Row, err error) {
	leads := []string{"0"}
	for _, d := range ahead {
		leads = append(leads, strconv.FormatInt(d.Microseconds(), 10))
	}
	wanted := all(equal("ward", ward), equal("level", string(level)), between(since, time.Time{}), where("(time_us - as_of_us) IN ("+strings.Join(leads, ", ")+")"))
	err = s.query(ctx, "SELECT time_us, as_of_us, mean, p10, p50, p90 FROM occupancy {final}", wanted, "ORDER BY time_us, as_of_us", func(row scanner) error {
		var at, asOf, p10, p50, p90 int64
		var mean float64
		err := row.Scan(&at, &asOf, &mean, &p10, &p50, &p90)
		band := planning.Band{Mean: mean, P10: int(p10), P50: int(p50), P90: int(p90)}
		rows = append(rows, planning.Row{AsOf: fromMicros(asOf), Ward: ward, Level: level, Point: planning.Point{Time: fromMicros(at), Band: band}})
		return err
	})
	return rows, err
}

// bodies decodes the matching rows of a table.
func bodies[T any](ctx context.Context, s *Store, from *schema, wanted condition, order string) (found []T, err error) {
	err = s.query(ctx, "SELECT body FROM "+from.name+" {final}", wanted, order, func(row scanner) error {
		v, err := decode[T](row)
		found = append(found, v)
		return err
	})
	return found, err
}

// list reads one page. Its cursor is the time and id of the page's last row, so
// rows that arrive meanwhile shift nothing.
func list[T any](ctx context.Context, s *Store, from *schema, wanted condition, page Page) (found []T, next string, err error) {
	after, err := afterCursor(page.Cursor)
	if err != nil {
		return nil, "", err
	}
	limit := DefaultLimit
	if page.Limit > 0 {
		limit = min(page.Limit, MaxLimit)
	}
	var micros int64
	var id string
	found = []T{}
	err = s.query(ctx, "SELECT body, time_us, id FROM "+from.name+" {final}", all(wanted, between(page.Since, page.Until), after),
		"ORDER BY time_us DESC, id DESC LIMIT "+strconv.Itoa(limit+1),
		func(row scanner) error {
			if len(found) == limit {
				next = base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%d %s", micros, id))
				return nil
			}
			v, err := decode[T](row, &micros, &id)
			found = append(found, v)
			return err
		})
	return found, next, err
}

func afterCursor(cursor string) (condition, error) {
	if cursor == "" {
		return condition{}, nil
	}
	decoded, malformed := base64.RawURLEncoding.DecodeString(cursor)
	digits, id, _ := strings.Cut(string(decoded), " ")
	micros, err := strconv.ParseInt(digits, 10, 64)
	if malformed != nil || err != nil {
		return condition{}, ErrCursor
	}
	return where("time_us <= ? AND (time_us < ? OR id < ?)", micros, micros, id), nil
}
