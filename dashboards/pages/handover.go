package pages

import (
	"net/http"
	"slices"
	"time"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
)

// A handoverEntry is a patient's line of the handover sheet.
type handoverEntry struct {
	Row     *row
	Patient string
	Labs    []panel // those outside their normal range, or unusable
	Alerts  []alerts.Alert
	Limits  []clinical.OwnLimit
}

// handover lists a board's patients in order of ward and bed.
func (s *Site) handover(r *http.Request) (view, error) {
	b, err := s.currentBoard(r)
	if err != nil {
		return view{}, err
	}
	natural := collate.New(language.Und, collate.Numeric)
	slices.SortStableFunc(b.patients, func(p, q *patient) int {
		return natural.CompareString(p.Ward+" "+p.Bed, q.Ward+" "+q.Bed)
	})
	var entries []handoverEntry
	for _, p := range b.patients {
		entry := handoverEntry{Row: &p.row, Patient: p.Patient, Limits: p.Limits, Alerts: slices.SortedFunc(slices.Values(p.Alerts), byUrgency)}
		for _, v := range s.hospital.Catalogue.Variables() {
			if v.Group != clinical.LabGroup {
				continue
			}
			if lab := s.current(p.Summary, v.Name, b.Now); lab.Level > 0 {
				entry.Labs = append(entry.Labs, panel{Code: v.Name, Unit: p.Latest[v.Name].Unit, Latest: lab})
			}
		}
		entries = append(entries, entry)
	}
	return view{template: "handover", title: "Handover: " + b.Title(), section: "/board", data: struct {
		Board   board
		Now     time.Time
		Entries []handoverEntry
	}{b, b.Now, entries}}, nil
}
