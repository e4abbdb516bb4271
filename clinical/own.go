package clinical

// Own yields every chart that holds readings of the patient: those of their stays, and that of the
// readings that name no stay. A reading may be on several, as charts borrow from each other.
func (r *Record) Own(yield func(*Chart) bool) {
	for c := range r.allCharts {
		if !c.reassigned && !yield(c) {
			return
		}
	}
}
