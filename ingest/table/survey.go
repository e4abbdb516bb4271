package table

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest/feed"
	"github.com/wardcast/wardcast/internal/sheet"
)

// Survey is what a table shows about the mapping that it needs.
type Survey struct {
	// Roles pairs each role with the column that seems to have it. A needed role may have none.
	Roles    [][2]string
	FillDown string // the patient's column, if it has gaps
	// NeedsZone and NeedsOrder say that its times have no offset, or leave the order of day and month open.
	NeedsZone, NeedsOrder bool

	Codes           []*Seen // a wide table's other columns, or a long one's codes
	Outcomes, Wards []string
}

// Seen is a code with what came under it.
type Seen struct {
	Code, Label, Unit string
	// Name is the catalogue's name for it, if it needs no mapping to be known.
	Name   string
	IsDrug bool
	Values []string // the first few that differ
}

const mostSeen = 5000

func note(list *[]string, text string, most int) {
	if len(*list) < most && !sheet.IsMissing(text) && !slices.Contains(*list, text) {
		*list = append(*list, strings.Clone(text))
	}
}

// Look reads a whole table to survey it.
func Look(content *bufio.Reader, out *feed.Output) (*Survey, error) {
	rows, err := open(content, feed.Table{}, out.Sender)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	l := &layout{columns: columnsOf(rows), clock: -1, events: events{out: out, dates: rows.Dates(out.Sender.Dates)}}
	if err := l.bind(feed.Table{}, len(l.header)); err != nil {
		return nil, err
	}
	s := &Survey{}
	l.guessRoles(s, rows.Head())
	l.guessKind()
	if !l.has(kind) {
		l.findMeasures(rows.Head(), len(l.header))
	}
	for _, m := range l.measures {
		s.Codes = append(s.Codes, &Seen{Code: l.header[m.column], Name: m.entry.Name, Unit: m.unit})
	}
	byCode := map[string]*Seen{}
	for {
		cells, _, err := rows.Next()
		switch {
		case errors.Is(err, io.EOF):
			return s, nil
		case err == nil:
			l.survey(s, cells, byCode)
		case !errors.As(err, new(*sheet.RowError)):
			return nil, err
		}
	}
}

// guessRoles is bolder than bind, as a person will check the result.
func (l *layout) guessRoles(s *Survey, head [][]string) {
	dates := l.dates
	dates.Zone, dates.Order = time.UTC, sheet.DayFirst
	for column, key := range l.keys {
		isTime := len(head) > 0 && column < len(head[0]) && (strings.Contains(key, "date") || strings.Contains(key, "time") || strings.Contains(head[0][column], ":"))
		if isTime {
			_, err := dates.Parse(head[0][column])
			isTime = err == nil || strings.Contains(head[0][column], "/")
		}
		switch {
		case slices.ContainsFunc(l.bound, func(b binding) bool { return b.column == column }):
		case !l.has(when) && isTime:
			l.bound = append(l.bound, binding{when, column})
		case !l.has(patient) && (strings.HasPrefix(key, "pat") || strings.HasPrefix(key, "subj") || key == "id"):
			l.bound = append(l.bound, binding{patient, column})
		}
	}
	for r := range roles {
		if column := l.columnOf(r); column >= 0 && (r != when || l.clock < 0) {
			s.Roles = append(s.Roles, [2]string{r.String(), l.header[column]})
		} else if column < 0 && (r == patient || r == when && !l.has(admitted) || r == outcome && l.has(discharged)) {
			s.Roles = append(s.Roles, [2]string{r.String(), ""})
		}
	}
}

func (l *layout) survey(s *Survey, cells []string, byCode map[string]*Seen) {
	f := l.fixed
	for _, b := range l.bound {
		f[b.role] = cells[b.column]
	}
	if column := l.columnOf(patient); column >= 0 && f[patient] == "" && f[when] != "" {
		s.FillDown = l.header[column]
	}
	for _, text := range [...]string{f[when], f[admitted]} {
		_, err := l.time(text)
		s.NeedsOrder = s.NeedsOrder || errors.Is(err, sheet.ErrAmbiguous)
		s.NeedsZone = s.NeedsZone || errors.Is(err, sheet.ErrNoZone) || s.NeedsOrder && l.dates.Zone == nil
	}
	note(&s.Outcomes, f[outcome], 30)
	note(&s.Wards, f[ward], 200)
	for i, m := range l.measures {
		if seen := s.Codes[i]; len(seen.Values) < 4 {
			note(&seen.Values, clinical.ParseValue(cells[m.column]).String(), 4) // a workbook stores 17 digits
		}
	}
	if f[code] == "" || !l.has(kind) {
		return
	}
	seen := byCode[f[code]]
	if seen == nil {
		if len(byCode) == mostSeen {
			return
		}
		k := kindOf(f[kind])
		seen = &Seen{Code: strings.Clone(f[code]), Unit: strings.Clone(f[unit]), Name: l.out.Known(k, f[code]), IsDrug: k == "drug"}
		byCode[seen.Code], s.Codes = seen, append(s.Codes, seen)
	}
	note(&seen.Values, f[value], 4)
}
