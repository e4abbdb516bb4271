package rehearse

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/internal/parallel"
)

// urgentScore is the NEWS2 that a Snapshot compares with.
const urgentScore = 5

// A Snapshot compares the model with NEWS2 at one moment of each stay, apart
// from the lifecycle and the exclusions. It covers the stays that were open
// then and have ended since.
type Snapshot struct {
	At        clinical.Span `json:"at"` // after admission
	Deaths    int           `json:"deaths"`
	Survivors int           `json:"survivors"`
	// Caught counts the deaths that NEWS2 of 5 or more flags.
	Caught int `json:"deaths_flagged_by_news2"`
	// The rest count the survivors flagged: by NEWS2, and by each risk when it is cut so as to catch as many deaths.
	ByNEWS2          int `json:"survivors_flagged_by_news2"`
	ByDeath          int `json:"survivors_flagged_by_p_death"`
	ByDeteriorate24h int `json:"survivors_flagged_by_p_deteriorate_24h"`
}

// A glance is one stay in a Snapshot.
type glance struct {
	forecast.Risk
	flagged, died bool
}

func snapshot(charts []*clinical.Chart, model *forecast.Model, after time.Duration) *Snapshot {
	charts = slices.DeleteFunc(slices.Clone(charts), func(c *clinical.Chart) bool { return c.Open() || !c.OpenAt(c.Admitted().Add(after)) })
	return compare(after, parallel.Map(len(charts), func(i int) glance {
		chart, at := charts[i], charts[i].Admitted().Add(after)
		_, outcome, _ := chart.Discharged()
		return glance{model.Track(chart).Chances(at), clinical.NEWS2(chart, at, clinical.NEWS2Window).Total >= urgentScore, outcome == clinical.Died}
	}))
}

func compare(after time.Duration, stays []glance) *Snapshot {
	count := func(chosen func(glance) bool) (n int) {
		for _, g := range stays {
			if chosen(g) {
				n++
			}
		}
		return n
	}
	s := &Snapshot{
		At: clinical.Span(after), Deaths: count(func(g glance) bool { return g.died }),
		Caught:  count(func(g glance) bool { return g.died && g.flagged }),
		ByNEWS2: count(func(g glance) bool { return !g.died && g.flagged }),
	}
	s.Survivors = len(stays) - s.Deaths
	if s.Caught == 0 {
		return s
	}
	matching := func(risk func(glance) float64) int {
		var fatal []float64
		for _, g := range stays {
			if g.died {
				fatal = append(fatal, risk(g))
			}
		}
		slices.Sort(fatal)
		return count(func(g glance) bool { return !g.died && risk(g) >= fatal[len(fatal)-s.Caught] })
	}
	s.ByDeath = matching(func(g glance) float64 { return g.Death })
	s.ByDeteriorate24h = matching(func(g glance) float64 { return g.Deteriorate24h })
	return s
}

func (s *Snapshot) writeText(w io.Writer) {
	fmt.Fprintf(w, "\n%s after admission, NEWS2 of %d or more flags %d of %d who died and %d of %d who lived.\n",
		s.At, urgentScore, s.Caught, s.Deaths, s.ByNEWS2, s.Survivors)
	if s.Caught > 0 && s.ByNEWS2 > 0 {
		fmt.Fprintf(w, "To catch as many, p_death flags %d who lived (%.2f times as many), and p_deteriorate_24h %d (%.2f).\n",
			s.ByDeath, float64(s.ByDeath)/float64(s.ByNEWS2), s.ByDeteriorate24h, float64(s.ByDeteriorate24h)/float64(s.ByNEWS2))
	}
}
