package pages

import (
	"html/template"
	"maps"
	"slices"
	"sync"

	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/internal/parallel"
	"github.com/wardcast/wardcast/monitor"
)

// A patient is one stay of a census, with its row.
type patient struct {
	*monitor.Summary
	*renderedRow
	serial int // of the census
}

// A renderedRow is a row and its markup, which later censuses reuse until the row changes.
type renderedRow struct {
	row    row
	markup [layouts]struct {
		once sync.Once
		html template.HTML
		err  error
	}
}

// rowCache holds the latest row of each stay that a board has lately shown, so that all boards share it.
type rowCache struct {
	mu     sync.Mutex
	byStay map[string]*patient
}

// keptCensuses is how many censuses a row stays in the cache without being shown.
const keptCensuses = 20

// patients returns the patients of a census, the sickest first.
func (s *Site) patients(c gateway.Census) []*patient {
	s.rows.mu.Lock()
	defer s.rows.mu.Unlock()
	patients := parallel.Map(len(c.Stays), func(i int) *patient {
		summary := c.Stays[i]
		was := s.rows.byStay[summary.Stay]
		if was != nil && was.serial == c.Serial {
			return was
		}
		r := s.newRow(summary, c.Now)
		if was != nil && was.row == r {
			return &patient{summary, was.renderedRow, c.Serial}
		}
		return &patient{summary, &renderedRow{row: r}, c.Serial}
	})
	for _, p := range patients {
		s.rows.byStay[p.Stay] = p
	}
	maps.DeleteFunc(s.rows.byStay, func(_ string, p *patient) bool { return p.serial < c.Serial-keptCensuses })
	slices.SortFunc(patients, func(a, b *patient) int { return byAcuity(&a.row, &b.row) })
	return patients
}
