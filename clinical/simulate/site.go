package simulate

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// A Ward is a set of beds at one level of care.
type Ward struct {
	Name  string
	Level clinical.Level
	Beds  int
}

type ward struct {
	Ward
	free []string
}

func newWard(name string, level clinical.Level, beds int) *ward {
	w := &ward{Ward: Ward{name, level, beds}}
	for i := range beds {
		w.free = append(w.free, fmt.Sprintf("%c%02d", name[0], i+1))
	}
	return w
}

// take occupies a bed, of which one must be free.
func (w *ward) take(random *rand.Rand) string {
	i, last := random.IntN(len(w.free)), len(w.free)-1
	bed := w.free[i]
	w.free[i], w.free = w.free[last], w.free[:last]
	return bed
}

// A site is four wards and the intensive care unit that they share.
type site struct {
	wards  [4]*ward
	icu    *ward
	beds   int
	opened bool
}

// newSites shares beds evenly among as few sites as hold them.
func newSites(beds int) []*site {
	sites := make([]*site, (beds+DefaultBeds-1)/DefaultBeds)
	for i := range sites {
		suffix := ""
		if len(sites) > 1 {
			suffix = fmt.Sprint("-", i+1)
		}
		s := &site{beds: (beds + i) / len(sites)}
		s.icu = newWard("ICU"+suffix, clinical.ICU, max(1, s.beds/10))
		for j, name := range [...]string{"Alder", "Birch", "Cedar", "Maple"} {
			s.wards[j] = newWard(name+suffix, clinical.WardLevel, (s.beds-s.icu.Beds+j)/len(s.wards))
		}
		sites[i] = s
	}
	return sites
}

// The chance that a would-be arrival happens is the product of these two.
var (
	byWeekday = [7]float64{.7, 1, .95, .9, .9, .9, .7} // from Sunday
	byHour    = [24]float64{
		.4, .35, .3, .25, .2, .2, .2, .3, .45, .6, .75, .85,
		.9, .95, 1, 1, 1, .95, .9, .85, .75, .65, .55, .45,
	}
)

// peakArrivals is the admissions for each bed and day at the busiest hour.
const peakArrivals = 0.26

// act admits patients as a Poisson process, thinned by weekday and hour.
func (s *site) act(h *Hospital, now time.Time) (time.Duration, bool) {
	if !s.opened && h.options.Full {
		for range s.beds * 8 / 10 {
			h.admit(s, now)
		}
	}
	s.opened = true
	if h.random.Float64() < byWeekday[now.Weekday()]*byHour[now.Hour()] {
		h.admit(s, now)
	}
	return days(h.random.ExpFloat64() / (peakArrivals * float64(s.beds))), true
}

// room returns the preferred ward or, if that is full, the next with a free
// bed. It returns nil when all are full.
func (s *site) room(preferred int) *ward {
	for i := range s.wards {
		if w := s.wards[(preferred+i)%len(s.wards)]; len(w.free) > 0 {
			return w
		}
	}
	return nil
}

func days(n float64) time.Duration { return time.Duration(n * 24 * float64(time.Hour)) }
