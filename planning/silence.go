package planning

import (
	"fmt"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// A gap is a time in which the feed told of no admission or discharge, where chance cannot explain that.
type gap struct {
	from, to time.Time
	missed   float64 // the admissions and discharges that would be usual
}

// A quiet time is a gap if it would usually have so many moves, and so large a share of a day's.
const (
	gapMoves = 12
	gapDays  = 0.25
	// gapMemory is the time before a gap that says what is usual, and after it in which answers mention it.
	gapMemory = 2 * clinical.Week
)

// findGaps looks among the recent ones of some moves, which are in order, and between the last and now.
func findGaps(moves []time.Time, now time.Time, flat rhythm) (gaps []gap) {
	if len(moves) <= gapMoves {
		return nil
	}
	since := func(t time.Time) int {
		i, _ := slices.BinarySearchFunc(moves, t, time.Time.Compare)
		return i
	}
	last := moves[len(moves)-1]
	moves = moves[since(last.Add(-Memory)):]
	_, usual := flat.count(moves, earlier(moves[0], last.Add(-clinical.Day)), last.Add(time.Hour), nil)
	for i, from := range moves {
		to := now
		if i+1 < len(moves) {
			to = moves[i+1]
		}
		if inDays(to.Sub(from)) < gapDays {
			continue
		}
		// Some feeds give all of a day's moves one time, so the hours of those at the ends are not part of it.
		length, first := usual.weigh(from.Add(time.Hour), earlier(to.Add(-time.Hour), from.Add(gapMemory))), since(from.Add(-gapMemory))
		if length < gapDays {
			continue
		}
		if missed := length * float64(i-first) / max(usual.weigh(moves[first], from), 3); missed >= gapMoves {
			gaps = append(gaps, gap{from, to, missed})
		}
	}
	return gaps
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// silence returns the gap that has not ended, or a zero one.
func (h *History) silence() gap {
	if n := len(h.gaps); n > 0 && h.gaps[n-1].to.Equal(h.asked) {
		return h.gaps[n-1]
	}
	return gap{}
}

// censusDoubt is the relative variance of a census that a silent feed has left behind.
func (p *plan) censusDoubt() float64 {
	beds := float64(len(p.Beds))
	return min(p.History.silence().missed, 2*beds) / max(beds*beds, 1)
}

func (h *History) gapNotes() []string {
	if len(h.gaps) == 0 {
		return nil
	}
	g := h.gaps[len(h.gaps)-1]
	from, to := g.from.In(h.zone).Format(clockLayout), g.to.In(h.zone).Format(clockLayout)
	switch {
	case g == h.silence():
		return []string{fmt.Sprintf("The feed seems silent: no admission or discharge has come since %s, where about %.0f would be usual. "+
			"The census is the last one known, and arrivals are expected to go on as before.", from, g.missed)}
	case h.asked.Sub(g.to) < gapMemory:
		return []string{fmt.Sprintf("The feed seems to have been silent from %s to %s. That time counts as unknown, "+
			"and the census may be wrong until its admissions and discharges are sent.", from, to)}
	}
	return nil
}
