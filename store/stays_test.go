package store_test

import (
	"testing"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/store"
)

func moved(kind clinical.Kind, patient, stay string, at int, to string) clinical.Event {
	return clinical.Event{Time: hour(at), Received: hour(at), Patient: patient, Stay: stay, Kind: kind, Value: clinical.Word(to)}
}

func idsLeadToTheRightPatient(t *testing.T, s *store.Store) {
	second := clinical.QualifyStay("V1", "b")
	put(t, s, events(admit("a", "V1", 0), admit("b", second, 1), admit("c", "old", 0), moved(clinical.Renumber, "c", "old", 1, "007")))
	// A worker stores a reassigned stay again, under the right patient.
	for _, patient := range []string{"right", "wrong"} {
		put(t, s, events(admit(patient, "V3", 0), observe(patient, "V3", 1, "spo2", 90), moved(clinical.Reassign, patient, "V3", 2, "right")))
	}
	put(t, s, events(discharge("right", "V3", 3)))

	for id, want := range map[string][2]string{
		"V1": {"a", "V1"}, clinical.QualifyStay("V1", "a"): {"a", "V1"}, second: {"b", second},
		"old": {"c", "007"}, "007": {"c", "007"}, "V3": {"right", "V3"},
	} {
		record := must(s.Record(t.Context(), id, always))(t)
		equal(t, id, [2]string{record.Patient, record.Find(id).Stay}, want)
	}
	stays := must(s.Stays(t.Context(), always))(t)
	equal(t, "stays", each(stays, stayOf), []string{"007", "V1", "V3", second})
	equal(t, "open", each(stays, (*clinical.Chart).Open), []bool{true, true, false, true})

	equal(t, "export of the wrong patient", must(s.Export(t.Context(), "wrong"))(t).Events, []clinical.Event{moved(clinical.Reassign, "wrong", "V3", 2, "right")})
	check(t, s.Erase(t.Context(), "wrong"))
	check(t, s.Erase(t.Context(), "a"))
	equal(t, "after the erasures", each(must(s.Stays(t.Context(), always))(t), stayOf), []string{"007", "V3", second})
	equal(t, "readings", must(s.Record(t.Context(), "V3", always))(t).Find("V3").Observed("spo2").Len(), 1)
}
