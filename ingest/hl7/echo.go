package hl7

import (
	"cmp"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/result"
	"github.com/wardcast/wardcast/ingest/feed"
)

// ownOrder returns the id of the order at hand if that is a result of ours, and otherwise "".
// A record that gives the order its own number keeps ours as the placer's.
func (r *reader) ownOrder() string {
	for _, number := range [...]field{r.obr.field(3), r.obr.field(2), r.orc.field(3), r.orc.field(2)} {
		if id := number.text(); result.KindOf(id) != "" {
			return id
		}
	}
	return ""
}

// ownID returns the id that we gave an OBX, or else its order, or "".
func (r *reader) ownID(obx segment) string {
	if id := obx.field(4).text(); result.KindOf(id) != "" {
		return id
	}
	return r.ownOrder()
}

// isDerived reports whether an OBX is one of our scores, forecasts or alerts.
func isDerived(obx segment, own string) bool {
	return own != "" && result.KindOf(own) != result.Observations || obx.field(3).part(3) == ownSystem
}

// markEcho makes an event the echo of one of our readings, as [result.EchoID] describes.
func (r *reader) markEcho(e *clinical.Event, own, variable string, rank feed.Rank) {
	e.ID, e.Issued, e.Relayed = result.EchoID(own, variable), time.Time{}, false
	if rank >= feed.Corrected {
		e.Issued = cmp.Or(r.reported(), r.issued(""))
	}
}
