package alerts

import "time"

// recordPage stands in for a page during a silent trial. Nobody can answer it, so it does not escalate.
func (r *review) recordPage(e *episode, change Change) {
	r.notices = append(r.notices, e.withhold(change, r.Now))
	if e.Alert.Rule.definition().life > 0 {
		r.awaitAnswer(e)
	}
}

// withhold returns the notice of a page that is not sent.
func (e *episode) withhold(change Change, now time.Time) Notice {
	e.Unsent = true
	e.Alert.WouldHavePaged++
	n := e.Alert.revise(change, now)
	n.WouldPage = true
	return n
}

// pageAfterTrial sends the page that a silent trial held back, if the trial is over and the alert is still unanswered.
func (r *review) pageAfterTrial(e *episode) {
	if e.Unsent && !r.Trial && e.Alert.State == Open {
		r.startRound(e, Called)
	}
}
