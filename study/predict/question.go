package predict

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// Question is a stay, and the moment that a forecast is wanted for.
type Question struct {
	Chart *clinical.Chart
	At    time.Time
	// Every, if not zero, asks for each such step from the admission, up to and including At.
	Every time.Duration
}

// Questions picks the stays that are open so long after their admission or, if
// that is nil, those that have not ended, each at its last event.
func Questions(charts []*clinical.Chart, after *clinical.Span) []Question {
	var questions []Question
	for _, chart := range charts {
		switch {
		case after == nil && chart.Open():
			questions = append(questions, Question{Chart: chart, At: chart.Last()})
		case after != nil && chart.OpenAt(chart.Admitted().Add(after.Duration())):
			questions = append(questions, Question{Chart: chart, At: chart.Admitted().Add(after.Duration())})
		}
	}
	return questions
}

// Steps asks about every stay at each step after its admission, up to and including its last event.
func Steps(charts []*clinical.Chart, every time.Duration) []Question {
	var questions []Question
	for _, chart := range charts {
		if len(chart.Moves()) > 0 {
			questions = append(questions, Question{chart, chart.Followed(), every})
		}
	}
	return questions
}

// moments yields the moments that a question asks about, in order.
func (q Question) moments(yield func(time.Time) bool) {
	if q.Every == 0 {
		yield(q.At)
		return
	}
	at := q.Chart.Admitted().Add(q.Every)
	for !at.After(q.At) && yield(at) {
		at = at.Add(q.Every)
	}
}

// QuestionOf is Questions for one stay, which may go unnamed if there is no
// other. A stay that has ended is taken at its last event before that.
func QuestionOf(charts []*clinical.Chart, stay string, after *clinical.Span) (Question, error) {
	i := slices.IndexFunc(charts, func(c *clinical.Chart) bool { return c.Stay == stay || stay == "" && len(charts) == 1 })
	switch {
	case i < 0 && stay == "":
		return Question{}, fmt.Errorf("the files hold %d stays: name one with --stay", len(charts))
	case i < 0:
		return Question{}, fmt.Errorf("the files hold no admission for stay %q", stay)
	}
	chart := charts[i]
	end, _, ended := chart.Discharged()
	if after == nil && ended {
		return Question{Chart: chart, At: slices.MinFunc([]time.Time{chart.Last(), end.Add(-time.Second)}, time.Time.Compare)}, nil
	}
	if questions := Questions(charts[i:i+1], after); len(questions) > 0 {
		return questions[0], nil
	}
	return Question{}, fmt.Errorf("the stay ended %.1f hours after its admission, before %v", end.Sub(chart.Admitted()).Hours(), after)
}

// Suppose makes checked events at the question's moment, from observations
// written as "code=value" or "code=value unit", and from the names of drugs.
func (q Question) Suppose(catalogue *clinical.Catalogue, observations, drugs []string) ([]clinical.Event, error) {
	var events []clinical.Event
	for _, text := range observations {
		code, rest, ok := strings.Cut(text, "=")
		if !ok {
			return nil, fmt.Errorf("%q is not an observation such as spo2=88", text)
		}
		e := clinical.Event{Kind: clinical.Observation, Code: strings.TrimSpace(code), Value: clinical.ParseValue(rest)}
		if number, unit, ok := strings.Cut(strings.TrimSpace(rest), " "); ok && clinical.ParseValue(number).Word() == "" {
			e.Value, e.Unit = clinical.ParseValue(number), strings.TrimSpace(unit)
		}
		events = append(events, e)
	}
	for _, drug := range drugs {
		events = append(events, clinical.Event{Kind: clinical.Drug, Code: drug})
	}
	for i := range events {
		e := &events[i]
		e.Time, e.Patient, e.Stay = q.At, q.Chart.Patient, q.Chart.Stay
		if err := catalogue.Check(e); err != nil {
			return nil, err
		}
	}
	return events, nil
}
