package alerts

import (
	"fmt"
	"strings"
	"time"
)

// A Worry is a person's call for a review of a patient, whatever the readings say.
type Worry struct {
	Patient  string   `json:"patient"`
	Stay     string   `json:"stay"`
	By       string   `json:"by"`
	Priority Priority `json:"priority"`
	Reason   string   `json:"reason"`
}

// Check returns an [ErrInvalid] for a worry that cannot be raised.
func (c Worry) Check() error {
	switch {
	case strings.TrimSpace(c.Reason) == "":
		return fmt.Errorf("%w: say what worries you", ErrInvalid)
	case c.Priority.Rank() == 0:
		return fmt.Errorf("%w: the priority must be low, medium or high", ErrInvalid)
	}
	return Action{Kind: Ack, Reason: c.Reason}.Check(time.Time{})
}

// Raise opens a stay's [Concern] alert, and returns it. If there is one already,
// it pages again, at the higher of the two priorities. Repeating a worry that is still unanswered does nothing.
func (w *Watch) Raise(rules Rules, s Situation, c Worry) (Alert, []Notice) {
	r := w.newReview(rules, s)
	summary := c.By + " is worried about this patient"
	f := finding{status: active, grade: grade{Priority: c.Priority}, at: s.Now, whole: true, describe: func(a *Alert) {
		a.Summary, a.Note = summary, c.Reason
		a.Advice = "See the patient, whatever the score. This alert stays until someone resolves it."
	}}
	e := w.episodeOf(Concern)
	switch {
	case !e.live():
		w.forget(e)
		e = r.open(Concern, f)
		r.announce(e, f, Raised)
	case e.Alert.State != Open || e.Alert.Summary != summary || e.Alert.Note != c.Reason || f.worseThan(e.Base):
		r.announce(e, f, Worsened)
	}
	for i := range r.notices {
		r.notices[i].By, r.notices[i].Reason = c.By, c.Reason
	}
	return e.Alert, r.notices
}
