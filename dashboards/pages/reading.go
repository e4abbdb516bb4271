package pages

import (
	"cmp"
	"html"
	"html/template"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/monitor"
)

// vitalCodes are NEWS2's parameters, in the order of its chart.
var vitalCodes = [...]string{"resp_rate", "spo2", "oxygen", "systolic_bp", "heart_rate", "consciousness", "temperature"}

// vitalNames are their shortest names.
var vitalNames = [len(vitalCodes)]string{"RR", "SpO₂", "On", "SBP", "HR", "ACVPU", "T"}

// labLife is the age from which a lab result is shown as old.
const labLife = 2 * clinical.Day

// A reading is a value as it is shown. The zero value is an absent one.
type reading struct {
	Text  string
	Age   string
	Mark  string // NEWS2 points, or an arrow for a value outside the normal range
	Level int    // of concern, from 0 to 3
	Old   bool
	// Unusable is set if Text is what came in place of a value.
	Unusable bool
}

// HTML returns the value with its marks. A board has thousands, so it does without a template.
func (r reading) HTML() template.HTML {
	class, text := "level-"+strconv.Itoa(r.Level), html.EscapeString(cmp.Or(r.Text, "none"))
	if r.Unusable {
		return template.HTML(`<span class="reading level-2 old unusable" title="Could not be used: ` + text + `"><span class="unseen">unusable: </span>“` + text + "”</span>")
	}
	if r.Old || r.Text == "" {
		class += " old"
	}
	if r.Mark != "" {
		text += `<sup><span class="unseen">, flagged </span>` + r.Mark + "</sup>"
	}
	return template.HTML(`<span class="reading ` + class + `">` + text + "</span>")
}

// current describes a variable as a stay now has it: by its latest reading, or by what came after that and was unusable.
func (s *Site) current(p *monitor.Summary, code string, now time.Time) reading {
	r := s.shown(code, p.Latest[code], p.NEWS2, now)
	if came, doubted := p.Unusable[code]; doubted && r.Text == "" { // another variable may stand in, as GCS for ACVPU
		return unusable(came, now)
	}
	return r
}

func unusable(came clinical.Reading, now time.Time) reading {
	return reading{Text: cmp.Or(came.Value.String(), "no value"), Age: lasting(now.Sub(came.Time)), Level: 2, Unusable: true}
}

// shown describes a variable's latest reading, which is zero if there is none.
// A vital is old once the interval that NEWS2 sets between observations has passed.
func (s *Site) shown(code string, latest clinical.Reading, score clinical.Score, now time.Time) reading {
	life, scored := labLife, slices.Contains(vitalCodes[:], code)
	part := slices.IndexFunc(score.Parts, func(p clinical.Part) bool { return p.Parameter == code })
	if part >= 0 {
		latest = score.Parts[part].Reading
	}
	if latest.Value.IsZero() {
		return reading{}
	}
	r := reading{Text: value(latest.Value), Age: lasting(now.Sub(latest.Time))}
	variable := s.hospital.Catalogue.Find(code)
	if variable != nil && variable.Group == clinical.VitalGroup {
		life = score.Interval()
	}
	r.Old = now.Sub(latest.Time) > life || scored && part < 0

	x, numeric := latest.Value.Float()
	switch {
	case part >= 0:
		r.score(score.Parts[part])
	case numeric && variable != nil && !variable.Normal.Contains(x):
		r.Level, r.Mark = 1, "↑"
		if x < variable.Normal.Low {
			r.Mark = "↓"
		}
	}
	if code == "temperature" && numeric {
		r.Text = latest.Value.Comparator() + strconv.FormatFloat(x, 'f', 1, 64)
	}
	return r
}

func (r *reading) score(part clinical.Part) {
	r.Level = part.Points
	if r.Level > 0 {
		r.Mark = strconv.Itoa(part.Points)
	}
	switch {
	case part.Code == "gcs":
		r.Text = "GCS" + r.Text
	case part.Parameter == "oxygen" && part.Points > 0:
		r.Text = "O₂"
	case part.Parameter == "oxygen":
		r.Text = "Air"
	}
}

// A badge is a NEWS2 total as it is shown.
type badge struct {
	Text    string
	Level   int
	Missing int
}

func newBadge(score clinical.Score) badge {
	b := badge{Text: strconv.Itoa(score.Total), Missing: len(score.Missing)}
	switch {
	case len(score.Parts) == 0:
		b.Text = "?"
	case b.Missing > 0:
		b.Text = "≥" + b.Text
	}
	switch {
	case score.Total >= 7:
		b.Level = 3
	case score.Total >= 5:
		b.Level = 2
	case score.Red:
		b.Level = 1
	}
	return b
}

// due says when the next observations are wanted.
type due struct {
	Text, Note string
	Late       bool
}

func (s *Site) newDue(p *monitor.Summary, now time.Time) due {
	at := p.Due
	if at.IsZero() {
		return due{Text: "Not timed", Note: exclusionWords(p.Exclusions[alerts.Overdue])}
	}
	clock := at.In(s.hospital.Zone).Format("15:04")
	if now.Sub(at) > clinical.Day {
		clock = at.In(s.hospital.Zone).Format("2 Jan")
	}
	if at.Before(now) {
		return due{Text: lasting(now.Sub(at)) + " late", Note: "due " + clock, Late: true}
	}
	return due{Text: clock, Note: "in " + lasting(at.Sub(now))}
}

// person describes a patient in a few words, such as "74 F · palliative".
func person(latest func(code string) clinical.Value) string {
	text := "age unknown"
	if age, ok := latest("age").Float(); ok {
		text = latest("age").Comparator() + strconv.Itoa(int(age))
	}
	switch latest("sex").Word() {
	case "female":
		text += " F"
	case "male":
		text += " M"
	}
	for _, flag := range [...]string{"palliative", "pregnant", "on_leave"} {
		if latest(flag).Word() == "yes" {
			text += " · " + strings.ReplaceAll(flag, "_", " ")
		}
	}
	return text
}

// dayOf counts the days of a stay from 1.
func dayOf(admitted, now time.Time) int { return int(now.Sub(admitted)/clinical.Day) + 1 }
