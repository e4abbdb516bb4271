package alerts

import "time"

// withholds reports whether a silent trial holds back an episode's pages.
func (w *Watch) withholds(e *episode) bool {
	return w.Trial && !e.Alert.Rule.definition().pagesOnTrial
}

// withhold returns the notice of a page that is not sent. Nobody can answer it, so it does not escalate.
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
