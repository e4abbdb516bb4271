package clinical

// promptReplots is how many times a batch works out the itineraries afresh before it leaves that to its end.
const promptReplots = 8

// batch is the state of a Record between Begin and End.
type batch struct {
	open    bool
	replots int
	stale   bool // the charts lack some moves
}

// postpone reports whether a replot is left to the end of the batch.
func (b *batch) postpone() bool {
	b.replots++
	b.stale = b.open && b.replots > promptReplots
	return b.stale
}

// Begin starts a batch of events, and reports false if one has begun already. A move that comes out of order,
// or changes another, takes time in proportion to all the record's moves. So once a batch has had several, the
// charts show its further moves only at [Record.End], as if they had arrived then.
func (r *Record) Begin() bool {
	if r.batch.open {
		return false
	}
	r.batch = batch{open: true}
	return true
}

// End ends a batch, and returns the changes that it had put off, as Apply does.
func (r *Record) End() []Change {
	if !r.batch.open {
		return nil
	}
	r.changes = r.changes[:0]
	if r.batch.stale {
		r.replot(Transfer)
	}
	r.batch = batch{}
	return r.changes
}
