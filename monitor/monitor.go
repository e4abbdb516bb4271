package monitor

import (
	"maps"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// Monitor watches a set of patients. It is not safe for concurrent use.
type Monitor struct {
	settings Settings
	now      time.Time
	seq      uint64 // of the input in hand
	handoffs int    // made by the input in hand

	patients map[string]*patient
	stays    map[string]*stay
	hospital *stay // holds the alerts that are about no patient
	timers   timers
	verdicts []verdict

	batching  []*patient // have had events from the input in hand
	gathering []*stay    // have changes that the rules have not seen
	touched   []*stay    // have changes that no forecast has shown
	charted   []chartedSet
	out       Output

	spareChanges []clinical.Change // room for the next stay that has some
}

type patient struct {
	*clinical.Record
	stays []*stay
	// chartless holds the state of stays whose events were all withdrawn, and so have no
	// chart in a record that was built again. Without it, one that returned would reuse alert ids.
	chartless  map[string]stayState
	mergedInto string
	savedSeq   uint64 // inputs up to this one had been applied when it was restored
	unsaved    bool
	recalled   []clinical.Block // read back since the last save
}

// New returns a Monitor with no patients, whose clock has not started.
func New(settings Settings) *Monitor {
	return &Monitor{
		settings: settings.applied(),
		patients: map[string]*patient{},
		stays:    map[string]*stay{},
		hospital: &stay{timer: noTimer},
		out:      Output{Wards: map[string]bool{}},
	}
}

// Now returns the clock.
func (m *Monitor) Now() time.Time { return m.now }

// Settings returns the settings in force.
func (m *Monitor) Settings() Settings { return m.settings }

// Step applies one input. What comes of it accumulates until the next Drain.
func (m *Monitor) Step(in *Input) {
	m.seq, m.handoffs = in.Seq, 0
	// A wall clock that ran ahead has been put right. To keep to it would make all that is new look old.
	if !m.settings.Replay && !in.Now.IsZero() && m.now.Sub(in.Now) > time.Minute {
		m.now = in.Now
	}
	for i := range in.Events {
		e := &in.Events[i]
		m.advance(e.Received)
		if p, unseen := m.patient(e.Patient); unseen {
			m.take(p, e, nil)
		}
	}
	m.endBatches()
	m.advance(in.Now)
	switch {
	case in.Action != nil:
		m.act(*in.Action)
	case in.Worry != nil:
		m.raise(*in.Worry)
	case in.Condition != nil:
		m.notify(m.hospital, m.hospital.Watch.Report(m.settings.Rules, *in.Condition, m.now))
	case in.Settings != nil && in.Settings.Revision > m.settings.Revision:
		m.adopt(*in.Settings)
	case in.Handoff != nil:
		m.receive(*in.Handoff)
	}
	m.reviewGathered()
	m.fileCharted()
}

// Drain hands over the output so far, with a forecast for each open stay that
// changed. Its Events hold until the next Step.
func (m *Monitor) Drain() Output {
	m.publishTouched()
	out := m.out
	m.out = Output{Events: out.Events[:0], Wards: map[string]bool{}}
	return out
}

// advance moves the clock, and lets each timer fire at its own moment on the way.
func (m *Monitor) advance(to time.Time) {
	if !to.After(m.now) {
		return
	}
	m.reviewGathered()
	m.forecastQuiet(to)
	for len(m.timers) > 0 && !m.timers[0].due.After(to) {
		m.now = later(m.now, m.timers[0].due)
		m.review(m.timers[0])
	}
	m.now = to
}

// patient finds or starts a record, and reports whether the input in hand is new to it.
func (m *Monitor) patient(id string) (p *patient, unseen bool) {
	p = m.patients[id]
	if p == nil {
		p = &patient{Record: clinical.NewRecord(id)}
		m.patients[id] = p
	}
	return p, m.unseenBy(p)
}

func (m *Monitor) unseenBy(p *patient) bool { return m.seq == 0 || m.seq > p.savedSeq }

// take applies an event that has reached a patient by way of the ids in trail.
func (m *Monitor) take(p *patient, e *clinical.Event, trail []string) {
	defer m.rejectPanic(p, e)
	if p.mergedInto != "" {
		m.forward(p, p.mergedInto, Handoff{Trail: trail, Events: clinical.Pack(slices.Values([]clinical.Event{*e}))})
		return
	}
	if e.Kind == clinical.Merge {
		m.merge(p, *e)
		return
	}
	if m.hear(p, e) {
		return
	}
	// A set of observations is those of one moment, so another moment ends it.
	for _, s := range p.stays {
		if len(s.changes) > 0 && !s.setTime.Equal(e.Time) {
			m.review(s)
		}
		m.publishBefore(s, e)
	}
	changes, fresh := m.apply(p, e)
	if !fresh {
		return
	}
	m.noteChanges(p, e, changes)
	m.noteCharted(p, e)
	if !m.settings.AlertsOnly {
		m.out.Events = append(m.out.Events, *e)
		if covering := p.Covering(e.Time); e.Stay == "" && covering != nil {
			m.out.Events[len(m.out.Events)-1].Stay = covering.Stay
		}
	}
	if theirs := p.ForOwner(*e); theirs != nil {
		m.send(p, Handoff{To: p.Owner(e.Stay), Events: clinical.Pack(slices.Values(theirs))})
	}
}

// noteChanges gives the stays what a fresh event has changed.
func (m *Monitor) noteChanges(p *patient, e *clinical.Event, changes []clinical.Change) {
	p.unsaved = true
	for _, change := range changes {
		s := m.stayOf(p, change.Chart)
		if len(s.changes) == 0 || change.Kind.IsMove() || s.indexedAs != s.chart.Stay {
			m.index(s)
		}
		m.queue(s, change)
		s.setTime = e.Time
		if change.Elsewhere == nil {
			s.Heard = m.now
			for _, t := range s.trackers {
				t.rewind(change.Since)
			}
		}
	}
	if e.Name != "" {
		for _, s := range p.stays {
			m.refresh(s)
		}
	}
}

// queue keeps a change for a stay's next review.
func (m *Monitor) queue(s *stay, change clinical.Change) {
	if len(s.changes) == 0 {
		m.gathering = append(m.gathering, s)
		s.changes, m.spareChanges = m.spareChanges, nil
	}
	s.changes = append(s.changes, change)
}

func (m *Monitor) reviewGathered() {
	for i := 0; i < len(m.gathering); i++ { // a review may add to the list
		if s := m.gathering[i]; len(s.changes) > 0 {
			m.review(s)
		}
	}
	m.gathering = emptied(m.gathering)
}

func (m *Monitor) stayOf(p *patient, chart *clinical.Chart) *stay {
	for _, s := range slices.Backward(p.stays) {
		if s.chart == chart {
			return s
		}
	}
	number := clinical.StayNumber(chart.Stay)
	p.stays = append(p.stays, &stay{stayState: p.chartless[number], patient: p, chart: chart, timer: noTimer})
	delete(p.chartless, number)
	return p.stays[len(p.stays)-1]
}

// index makes a stay the one that its id leads to. Through a mistyped patient id
// two may share it, and then the one with an admission keeps it.
func (m *Monitor) index(s *stay) {
	m.unindex(s)
	s.indexedAs = s.chart.Stay
	if s.chart.Reassigned() {
		return
	}
	if held := m.stays[s.chart.Stay]; held == nil || !held.chart.Open() && !s.chart.Admitted().IsZero() {
		m.stays[s.chart.Stay] = s
	}
}

func (m *Monitor) unindex(s *stay) {
	if m.stays[s.indexedAs] == s {
		delete(m.stays, s.indexedAs)
	}
}

// adopt puts new settings in force, and forecasts every stay again. Changed rules apply from its next reading.
func (m *Monitor) adopt(settings Settings) {
	remodelled := !slices.EqualFunc(settings.Models, m.settings.Models, func(a, b Model) bool {
		return a.ID == b.ID && a.Role == b.Role && (a.Loaded == nil) == (b.Loaded == nil) && slices.Equal(a.PagingOutcomes, b.PagingOutcomes)
	})
	trialChanged := m.settings.Trial != settings.Trial
	m.publishTouched()
	m.settings = settings.applied()
	if trialChanged {
		m.review(m.hospital)
	}
	for _, id := range slices.Sorted(maps.Keys(m.patients)) {
		p := m.patients[id]
		for _, s := range p.stays {
			if remodelled {
				s.trackers = nil
			}
			if (s.chart.Open() || trialChanged && !s.Watch.Idle()) && m.unseenBy(p) {
				m.touch(s)
				m.review(s)
			}
		}
	}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// emptied returns a slice with no elements and the same room, which keeps nothing alive.
func emptied[T any](s []T) []T {
	clear(s)
	return s[:0]
}
