package alerts

// recordPage stands in for a page during a silent trial. Nobody can answer it, so it does not escalate.
func (r *review) recordPage(e *episode, change Change) {
	e.Alert.WouldHavePaged++
	n := e.Alert.revise(change, r.Now)
	n.WouldPage = true
	r.notices = append(r.notices, n)
	e.Unsent = true
	if e.Alert.Rule.definition().life > 0 {
		r.awaitAnswer(e)
	}
}

// pageAfterTrial sends the page that a silent trial held back, if the trial is over and the alert is still unanswered.
func (r *review) pageAfterTrial(e *episode) {
	if e.Unsent && !r.trial && e.Alert.State == Open {
		r.startRound(e, Called)
	}
}
