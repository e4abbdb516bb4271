package pages

import (
	"cmp"
	"html/template"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/dashboards/gateway"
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

// A board is a census as it is shown.
type board struct {
	gateway.Tally
	Now       time.Time
	Ward      string // empty for all
	Wards     []string
	General   []alerts.Alert // of no one patient, such as a silent feed
	Overflows []alerts.Alert // apart, since they come several at a time
	// As in gateway.Census.
	Departed, Unplaced int
	SeesUnplaced       bool
	DepartedCalls      string // see calls

	Model    bool
	Newest   string // the age of the newest observation
	Rows     template.HTML
	patients []*patient
}

func (b board) Title() string { return cmp.Or(b.Ward, "All wards") }

func (s *Site) newBoard(c gateway.Census) board {
	b := board{Now: c.Now, Ward: c.Ward, Wards: c.Wards, Model: s.hospital.Model() != nil, patients: s.patients(c)}
	b.Departed, b.Unplaced, b.SeesUnplaced = len(c.Departed), c.Unplaced, c.SeesUnplaced
	b.DepartedCalls = calls(c.Departed...)
	var newest time.Time
	for _, p := range c.Stays {
		b.Add(p, c.Now)
		if p.NEWS2.Time.After(newest) {
			newest = p.NEWS2.Time
		}
	}
	if !newest.IsZero() {
		b.Newest = lasting(c.Now.Sub(newest))
	}
	for _, a := range slices.SortedFunc(slices.Values(c.General), byUrgency) {
		if a.Rule == alerts.Overflow {
			b.Overflows = append(b.Overflows, a)
		} else {
			b.General = append(b.General, a)
		}
	}
	return b
}

// renderRows renders a board's rows. For those that the browser already has, it writes only an empty element with the id.
func (s *Site) renderRows(b *board, l layout, sent map[*renderedRow]bool) error {
	rows := make([]string, len(b.patients))
	err := parallel.Try(len(rows), func(i int) error {
		p, templates := b.patients[i], layoutTemplates[l]
		if sent[p.renderedRow] {
			rows[i] = "<" + templates.element + ` id="` + p.row.ID + `" data-same></` + templates.element + ">"
			return nil
		}
		markup := &p.markup[l]
		markup.once.Do(func() { markup.html, markup.err = s.render(templates.row, &p.row) })
		rows[i] = string(markup.html)
		return markup.err
	})
	b.Rows = template.HTML(strings.Join(rows, ""))
	return err
}

// currentBoard returns the board of the requested ward as it is now.
func (s *Site) currentBoard(r *http.Request) (board, error) {
	opened, err := s.gateway.Wards.OpenBoard(r.Context(), r.FormValue("ward"))
	if err != nil {
		return board{}, err
	}
	c, err := opened.Fresh(r.Context())
	if err != nil {
		return board{}, err
	}
	return s.newBoard(c), nil
}

func (s *Site) serveBoard(l layout) http.HandlerFunc {
	whole := s.serve(func(r *http.Request) (view, error) {
		b, err := s.currentBoard(r)
		if err == nil {
			err = s.renderRows(&b, l, nil)
		}
		return view{template: layoutTemplates[l].page, data: b, title: b.Title(), section: "/board", live: true}, err
	})
	return func(w http.ResponseWriter, r *http.Request) {
		if !wantsStream(r) {
			whole(w, r)
			return
		}
		opened, err := s.gateway.Wards.OpenBoard(r.Context(), r.FormValue("ward"))
		if err != nil {
			s.write(w, r, failure(err))
			return
		}
		var last boardEvent
		s.stream(w, r, func() (string, error) {
			c, err := opened.Recent(r.Context())
			if err != nil || c.Serial == last.serial {
				return "", err
			}
			last, err = s.nextEvent(c, l, last)
			return last.text, err
		})
	}
}

// A boardEvent brings a browser's board up to one census.
type boardEvent struct {
	serial int
	text   string
	rows   map[*renderedRow]bool // what the browser then has
}

// An eventKey holds all that a board's event depends on.
type eventKey struct {
	layout   layout
	scope    string
	from, to int // serials of censuses
}

// eventCache holds the events that lead to the latest census.
type eventCache struct {
	mu    sync.Mutex
	byKey map[eventKey]boardEvent
}

// nextEvent returns the event that follows last. It is rendered once for all the viewers who need it.
func (s *Site) nextEvent(c gateway.Census, l layout, last boardEvent) (boardEvent, error) {
	s.events.mu.Lock()
	defer s.events.mu.Unlock()
	key := eventKey{l, c.Scope, last.serial, c.Serial}
	if next, ok := s.events.byKey[key]; ok {
		return next, nil
	}
	defer func(began time.Time) { c.Spent(time.Since(began)) }(time.Now())
	b := s.newBoard(c)
	if err := s.renderRows(&b, l, last.rows); err != nil {
		return boardEvent{}, err
	}
	main, err := s.renderMain(layoutTemplates[l].page, b)
	if err != nil {
		return boardEvent{}, err
	}
	next := boardEvent{c.Serial, event(main), map[*renderedRow]bool{}}
	for _, p := range b.patients {
		next.rows[p.renderedRow] = true
	}
	maps.DeleteFunc(s.events.byKey, func(old eventKey, _ boardEvent) bool { return old.to < c.Serial })
	s.events.byKey[key] = next
	return next, nil
}
