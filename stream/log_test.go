package stream

import (
	"fmt"
	"testing"

	"github.com/wardcast/wardcast/clinical"
)

func TestUnderLoadAWorkerReadsOnlyItsOwnEvents(t *testing.T) {
	r := newRig(t)
	s := r.start()
	var events []clinical.Event
	for i := range 2000 {
		events = append(events, admission(fmt.Sprint(i), "W", opening))
	}
	r.send(s, events...)
	logged, last := 0, must(s.broker.extent(t.Context(), s.broker.log)).LastSeq
	r.ok(each(t.Context(), s.broker.log, ">", 0, last, func(d delivery) error {
		for p := range partition(s.broker.partitions) {
			in := must(decodeEntry(d, p, nil))
			logged += len(in.Events)
			if len(in.Events) > 0 && d.subject != p.log() {
				t.Errorf("%d events of partition %v are on %s", len(in.Events), p, d.subject)
			}
		}
		return nil
	}))
	if open := must(s.Queries.Wards(t.Context()))[""].Open; logged != len(events) || open != len(events) {
		t.Errorf("of %d admissions, %d are in the log and %d in beds", len(events), logged, open)
	}
}
