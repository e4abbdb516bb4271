package monitor

import (
	"fmt"
	"slices"

	"github.com/wardcast/wardcast/alerts"
)

// A verdict is what came of a person's action or worry.
type verdict struct {
	seq   uint64
	alert alerts.Alert
	err   error
}

// keptVerdicts is how many verdicts wait to be asked for. They are not saved.
const keptVerdicts = 1024

// Verdict returns the alert as the action or worry at a place in the log left it, or the reason why that was refused.
func (m *Monitor) Verdict(seq uint64) (alerts.Alert, error) {
	for _, v := range slices.Backward(m.verdicts) {
		if v.seq == seq {
			return v.alert, v.err
		}
	}
	return alerts.Alert{}, fmt.Errorf("%w: it is not known whether that took effect, so look at the alert", ErrBusy)
}

func (m *Monitor) decide(alert alerts.Alert, err error) {
	m.verdicts = append(m.verdicts[max(len(m.verdicts)+1-keptVerdicts, 0):], verdict{m.seq, alert, err})
}

func (m *Monitor) act(action alerts.Action) {
	m.reviewGathered()
	s, _ := m.holderOf(action.Alert)
	if s == nil {
		m.decide(alerts.Alert{}, alerts.ErrUnknown)
		return
	}
	if s != m.hospital && !m.unseenBy(s.patient) {
		return
	}
	notices, err := s.Watch.Act(action, m.now)
	m.notify(s, notices)
	if action.Kind == alerts.Undo {
		m.review(s) // the patient may have moved while the alert was resolved
	}
	alert, _ := s.Watch.Find(action.Alert)
	m.decide(alert, err)
}

func (m *Monitor) raise(worry alerts.Worry) {
	p := m.patients[worry.Patient]
	if p == nil || p.Find(worry.Stay) == nil {
		m.decide(alerts.Alert{}, ErrNotFound)
		return
	}
	if !m.unseenBy(p) {
		return
	}
	chart := p.Find(worry.Stay)
	if watching := p.Watching(chart); watching != nil {
		chart = watching
	}
	s := m.stayOf(p, chart)
	alert, notices := s.Watch.Raise(m.settings.Rules, alerts.Situation{Chart: chart, Now: m.now, Replay: m.settings.Replay}, worry)
	m.notify(s, notices)
	m.decide(alert, nil)
}
