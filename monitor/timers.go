package monitor

import (
	"cmp"
	"container/heap"
	"time"
)

// timers is a heap of the stays that have something due, soonest first.
type timers []*stay

const noTimer = -1

// Due returns when the clock must next advance; zero if nothing waits for it.
func (m *Monitor) Due() time.Time {
	if len(m.timers) == 0 {
		return time.Time{}
	}
	return m.timers[0].due
}

// set moves a stay's timer, or stops it if due is zero.
func (t *timers) set(s *stay, due time.Time) {
	s.due = due
	switch {
	case s.timer == noTimer && due.IsZero():
	case s.timer == noTimer:
		heap.Push(t, s)
	case due.IsZero():
		heap.Remove(t, s.timer)
	default:
		heap.Fix(t, s.timer)
	}
}

func (t timers) Len() int { return len(t) }

func (t timers) Less(i, j int) bool {
	if order := t[i].due.Compare(t[j].due); order != 0 {
		return order < 0
	}
	return cmp.Less(t[i].id(), t[j].id())
}

func (t timers) Swap(i, j int) {
	t[i], t[j] = t[j], t[i]
	t[i].timer, t[j].timer = i, j
}

func (t *timers) Push(x any) {
	s := x.(*stay)
	s.timer, *t = len(*t), append(*t, s)
}

func (t *timers) Pop() any {
	last := len(*t) - 1
	s := (*t)[last]
	s.timer, (*t)[last], *t = noTimer, nil, (*t)[:last]
	return s
}

func (s *stay) id() string {
	if s.chart == nil {
		return ""
	}
	return s.chart.Stay
}
