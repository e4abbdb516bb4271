package hl7

import (
	"fmt"

	"github.com/wardcast/wardcast/clinical"
)

// readOutcome reads the DG1 or PR1 at hand, if the mapping takes its code for an outcome. Every later
// message about the visit may repeat the segment, so only its own time can date it.
func (r *reader) readOutcome() {
	code, onset, action := r.at.field(3), r.at.field(5).text(), r.at.field(21).text()
	if r.at.name() == "PR1" {
		action = r.at.field(20).text()
	}
	entry := r.MappedOutcome(code.text(), code.part(4), code.part(2), code.part(5), r.at.field(4).text())
	if entry == nil {
		return
	}
	r.Raw = r.excerpt
	if onset == "" {
		r.Unsupported(r.patient, entry.Outcome, fmt.Sprintf("%s-5 does not say when %s happened", r.at.name(), entry.Outcome))
		return
	}
	at, err := r.parse(onset)
	if err != nil {
		r.Unreadable(r.patient, err)
		return
	}
	r.DateOnly = isDate(onset)
	r.Outcome(clinical.Event{Time: at, Patient: r.patient, Stay: r.stay(), Retracted: action == "D"}, entry, true)
}
