package pages

import (
	"cmp"
	"fmt"
	"html/template"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/internal/parallel"
)

// A layout is a way to show the board.
type layout int

const (
	boardLayout layout = iota
	wallLayout
	layouts
)

var layoutTemplates = [layouts]struct{ page, row, element string }{
	boardLayout: {"board", "board-row", "tr"},
	wallLayout:  {"wall", "wall-tile", "li"},
}

// A board is the part of a census that someone has asked for and may see.
type board struct {
	tally
	Ward      string // empty for all
	Wards     []string
	General   []alerts.Alert // of no one patient, such as a silent feed
	Overflows []alerts.Alert // apart, since they come several at a time
	Model     bool
	Newest    string // the age of the newest observation
	Rows      template.HTML
	patients  []*patient
}

func (b board) Title() string { return cmp.Or(b.Ward, "All wards") }

func (s *Site) newBoard(c *census, who access.Principal, ward string) board {
	b := board{Ward: ward, Model: s.desk.Model() != nil}
	wards := map[string]bool{}
	var newest time.Time
	for _, p := range c.patients {
		if !who.Sees(p.Ward) {
			continue
		}
		wards[p.Ward] = true
		if ward == "" || p.Ward == ward {
			b.patients = append(b.patients, p)
			b.add(p)
			if p.NEWS2.Time.After(newest) {
				newest = p.NEWS2.Time
			}
		}
	}
	if !newest.IsZero() {
		b.Newest = lasting(c.now.Sub(newest))
	}
	b.Wards = slices.Sorted(maps.Keys(wards))
	for _, a := range c.general {
		switch {
		case a.Ward != "" && (!who.Sees(a.Ward) || ward != "" && a.Ward != ward):
		case a.Rule == alerts.Overflow:
			b.Overflows = append(b.Overflows, a)
		default:
			b.General = append(b.General, a)
		}
	}
	return b
}

// drawRows renders the rows that have changed since a census, and only names the others.
func (s *Site) drawRows(b *board, l layout, since int) error {
	rows := make([]string, len(b.patients))
	err := parallel.Try(len(rows), func(i int) error {
		p, templates := b.patients[i], layoutTemplates[l]
		if p.changed <= since {
			rows[i] = "<" + templates.element + ` id="` + p.row.ID + `" data-same></` + templates.element + ">"
			return nil
		}
		drawn := &p.markup[l]
		drawn.once.Do(func() { drawn.html, drawn.err = s.render(templates.row, &p.row) })
		rows[i] = string(drawn.html)
		return drawn.err
	})
	b.Rows = template.HTML(strings.Join(rows, ""))
	return err
}

// openBoard checks and audits a request for a ward, and returns its board as it is now.
func (s *Site) openBoard(r *http.Request) (board, *census, error) {
	ward := r.FormValue("ward")
	if err := s.desk.OpenBoard(r.Context(), ward); err != nil {
		return board{}, nil, err
	}
	c, err := s.freshCensus(r.Context())
	if err != nil {
		return board{}, nil, err
	}
	return s.newBoard(c, access.From(r.Context()), ward), c, nil
}

func (s *Site) serveBoard(l layout) http.HandlerFunc {
	whole := s.serve(func(r *http.Request) (view, error) {
		b, _, err := s.openBoard(r)
		if err == nil {
			err = s.drawRows(&b, l, 0)
		}
		return view{template: layoutTemplates[l].page, data: b, title: b.Title(), section: "/board", live: true}, err
	})
	return func(w http.ResponseWriter, r *http.Request) {
		if wantsStream(r) {
			s.stream(w, r, s.boardFeed(r, l))
		} else {
			whole(w, r)
		}
	}
}

// An eventKey holds all that a board's event depends on, besides the census.
type eventKey struct {
	layout       layout
	ward, rights string
	since        int
}

// boardFeed returns a feed of the changes to a board.
func (s *Site) boardFeed(r *http.Request, l layout) feed {
	who := access.From(r.Context())
	key := eventKey{layout: l, ward: r.FormValue("ward"), rights: fmt.Sprintf("%s %q", who.Role, who.Wards)}
	return func() (string, error) {
		if key.since == 0 {
			if err := s.desk.OpenBoard(r.Context(), key.ward); err != nil {
				return "", err
			}
		}
		c, err := s.recentCensus(r.Context())
		if err != nil || c.serial == key.since {
			return "", err
		}
		news, err := s.boardEvent(c, who, key)
		key.since = c.serial
		return news, err
	}
}

// boardEvent renders an event once for all the viewers who need it.
func (s *Site) boardEvent(c *census, who access.Principal, key eventKey) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if news, ok := c.events[key]; ok {
		return news, nil
	}
	defer func(began time.Time) { c.work += time.Since(began) }(time.Now())
	b := s.newBoard(c, who, key.ward)
	if err := s.drawRows(&b, key.layout, key.since); err != nil {
		return "", err
	}
	main, err := s.render(layoutTemplates[key.layout].page, b)
	if err != nil {
		return "", err
	}
	c.events[key] = event(main)
	return c.events[key], nil
}
