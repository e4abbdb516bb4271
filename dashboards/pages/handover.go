package pages

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/monitor"
)

// A handoverEntry is a patient's line of the handover sheet.
type handoverEntry struct {
	Row        *row
	Patient    string
	Taken      string                  // when the latest vital was
	VitalTimes [len(vitalCodes)]string // of those that were taken earlier
	Labs       []handoverLab           // those outside their normal range, or unusable
	Alerts     []alerts.Alert
	Limits     []clinical.OwnLimit
}

type handoverLab struct {
	panel
	Taken string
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
		entry.Taken, entry.VitalTimes = s.vitalTimes(p.Summary, b.Now)
		for _, v := range s.hospital.Catalogue.Variables() {
			if v.Group != clinical.LabGroup {
				continue
			}
			if lab := s.current(p.Summary, v.Name, b.Now); lab.Level > 0 {
				entry.Labs = append(entry.Labs, handoverLab{panel{Code: v.Name, Unit: p.Latest[v.Name].Unit, Latest: lab}, s.onPaper(takenAt(p.Summary, v.Name), b.Now)})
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

// vitalTimes writes when a patient's latest vital was taken, and each one that was taken at another time.
func (s *Site) vitalTimes(p *monitor.Summary, now time.Time) (latest string, others [len(vitalCodes)]string) {
	var times [len(vitalCodes)]time.Time
	for i, code := range vitalCodes {
		times[i] = takenAt(p, code)
	}
	latest = s.onPaper(slices.MaxFunc(times[:], time.Time.Compare), now)
	for i, taken := range times {
		if text := s.onPaper(taken, now); text != latest {
			others[i] = text
		}
	}
	return latest, others
}

// takenAt returns the time of the reading that stands for a variable, or the zero time.
func takenAt(p *monitor.Summary, code string) time.Time {
	if i := slices.IndexFunc(p.NEWS2.Parts, func(part clinical.Part) bool { return part.Parameter == code }); i >= 0 {
		return p.NEWS2.Parts[i].Time
	}
	return cmp.Or(p.Latest[code].Time, p.Unusable[code].Time)
}

// onPaper writes a time, with its date unless that is today's.
func (s *Site) onPaper(t, now time.Time) string {
	day := inZone(s.hospital.Zone, time.DateOnly)
	switch {
	case t.IsZero():
		return ""
	case day(t) == day(now):
		return t.In(s.hospital.Zone).Format("15:04")
	}
	return t.In(s.hospital.Zone).Format("2 Jan 15:04")
}
