package pages

import (
	"cmp"
	"context"
	"html/template"
	"slices"
	"sync"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/internal/parallel"
	"github.com/wardcast/wardcast/monitor"
)

// A census is the whole hospital at one moment. Every open board is drawn from
// the latest one, so the cost of looking does not grow with the viewers.
type census struct {
	serial   int // counts up from 1
	began    time.Time
	now      time.Time  // by the service's clock
	patients []*patient // the sickest first
	byStay   map[string]*patient
	general  []alerts.Alert // unresolved, and about no one stay

	mu     sync.Mutex
	work   time.Duration       // spent on taking and drawing it
	events map[eventKey]string // the streams' renderings of it
}

// A patient is one stay of a census.
type patient struct {
	*monitor.Summary
	*drawing
}

// A drawing is a row and its renderings, which later censuses inherit until the row changes.
type drawing struct {
	row     row
	changed int // the serial of the census that first had it
	markup  [layouts]struct {
		once sync.Once
		html template.HTML
		err  error
	}
}

// censuses holds the latest census.
type censuses struct {
	mu     sync.Mutex
	latest *census
}

// censusLimit is how long a census may take.
const censusLimit = 10 * time.Second

// freshCensus returns a census that was begun no earlier than the call.
func (s *Site) freshCensus(ctx context.Context) (*census, error) {
	asked := time.Now()
	return s.census(ctx, func(c *census) bool { return !c.began.Before(asked) })
}

// recentCensus returns the latest census, unless it is time for another.
func (s *Site) recentCensus(ctx context.Context) (*census, error) {
	return s.census(ctx, func(c *census) bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		return time.Since(c.began) < max(beat*9/10, rest(c.work))
	})
}

func (s *Site) census(ctx context.Context, willDo func(*census) bool) (*census, error) {
	s.censuses.mu.Lock()
	defer s.censuses.mu.Unlock()
	last := cmp.Or(s.censuses.latest, &census{})
	if willDo(last) {
		return last, nil
	}
	ctx, cancel := context.WithTimeout(ctx, censusLimit)
	defer cancel()
	next, err := s.takeCensus(ctx, last)
	if err == nil {
		s.censuses.latest = next
	}
	return next, err
}

func (s *Site) takeCensus(ctx context.Context, last *census) (*census, error) {
	c := &census{serial: last.serial + 1, began: time.Now(), byStay: map[string]*patient{}, events: map[eventKey]string{}}
	summaries, err := s.desk.Backend.Census(ctx, "")
	if err != nil {
		return nil, err
	}
	unresolved, err := s.desk.Backend.Alerts(ctx)
	if err != nil {
		return nil, err
	}
	c.now = s.desk.Now()
	c.general = slices.DeleteFunc(unresolved, func(a alerts.Alert) bool { return a.Stay != "" })
	slices.SortFunc(c.general, byUrgency)

	c.patients = parallel.Map(len(summaries), func(i int) *patient {
		p, r := &summaries[i], s.newRow(&summaries[i], c.now)
		if was := last.byStay[p.Stay]; was != nil && was.row == r {
			return &patient{p, was.drawing}
		}
		return &patient{p, &drawing{row: r, changed: c.serial}}
	})
	for _, p := range c.patients {
		c.byStay[p.Stay] = p
	}
	slices.SortFunc(c.patients, func(a, b *patient) int { return byAcuity(&a.row, &b.row) })
	c.work = time.Since(c.began)
	return c, nil
}

// A tally counts some patients.
type tally struct {
	Patients, Urgent, Severe, Unanswered, Late, Leaving int
}

func (t *tally) add(p *patient) {
	count := func(n *int, applies bool) {
		if applies {
			*n++
		}
	}
	t.Patients++
	count(&t.Urgent, p.row.NEWS2.Level >= 2)
	count(&t.Severe, p.row.Severity >= 3)
	count(&t.Unanswered, p.row.Alert.State == alerts.Open && !p.row.Alert.Quiet)
	count(&t.Late, p.row.Due.Late)
	count(&t.Leaving, leavesSoon(p.Summary))
}
