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
func (s *Site) shown(code string, latest clinical.Reading, score clinical.Score, now time.Time) (r reading) {
	switch i := slices.IndexFunc(score.Parts, func(p clinical.Part) bool { return p.Parameter == code }); {
	case i >= 0:
		r, latest = s.scored(score.Parts[i]), score.Parts[i].Reading
	case latest.Value.IsZero():
		return reading{}
	default:
		r = s.flagged(code, latest.Value)
		r.Old = slices.Contains(vitalCodes[:], code)
	}
	life := labLife
	if v := s.hospital.Catalogue.Find(code); v != nil && v.Group == clinical.VitalGroup {
		life = score.Interval()
	}
	r.Age, r.Old = lasting(now.Sub(latest.Time)), r.Old || now.Sub(latest.Time) > life
	return r
}

// flagged shows a value, with an arrow if it is outside its normal range.
func (s *Site) flagged(code string, value clinical.Value) reading {
	r, v := reading{Text: s.amount(code, value)}, s.hospital.Catalogue.Find(code)
	if x, numeric := clinical.AsScored(code, value).Float(); numeric && v != nil && !v.Normal.Contains(x) {
		r.Level, r.Mark = 1, "↑"
		if x < v.Normal.Low {
			r.Mark = "↓"
		}
	}
	return r
}

// scored shows a parameter of NEWS2 with its points.
func (s *Site) scored(part clinical.Part) reading {
	r := reading{Text: s.amount(part.Code, part.Value)}
	switch {
	case part.Code == "gcs":
		r.Text = "GCS" + r.Text
	case part.Parameter == "oxygen" && part.Points > 0:
		r.Text = "O₂"
	case part.Parameter == "oxygen":
		r.Text = "Air"
	}
	return r.withPoints(part.Points)
}

func (r reading) withPoints(points int) reading {
	if points > 0 {
		r.Level, r.Mark = points, strconv.Itoa(points)
	}
	return r
}

// amount writes a stored value in the hospital's unit, on its true side of the normal range and of the critical limits.
func (s *Site) amount(code string, value clinical.Value) string {
	rules := s.hospital.Rules()
	ranges := rules.Default.Labs.Limits[code].Ranges()
	if v := s.hospital.Catalogue.Find(code); v != nil {
		ranges = append(ranges, v.Normal)
	}
	return rules.Units.Amount(code, value, ranges...)
}

// unitOf spells the hospital's unit for a reading that is stored in the given one. One with no unit has none.
func (s *Site) unitOf(code, stored string) string {
	if stored == "" {
		return ""
	}
	return clinical.SpellUnit(s.hospital.Units().Of(code, stored))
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

// person gives a patient's age and sex, such as "74 F".
func person(p *monitor.Summary) string {
	text, age := "age unknown", p.Latest["age"].Value
	if years, ok := age.Float(); ok {
		text = age.Comparator() + strconv.Itoa(int(years))
	}
	switch p.Latest["sex"].Value.Word() {
	case "female":
		text += " F"
	case "male":
		text += " M"
	}
	return text
}

// care names what changes how a patient is scored or watched, such as "palliative · SpO₂ scale 2".
func care(p *monitor.Summary) string {
	var flags []string
	for _, code := range [...]string{"palliative", "pregnant", "dialysis", "on_leave"} {
		if p.Latest[code].Value.Word() == "yes" {
			flags = append(flags, strings.ReplaceAll(code, "_", " "))
		}
	}
	if p.NEWS2.Scale == 2 {
		flags = append(flags, "SpO₂ scale 2")
	}
	if p.Limits != nil {
		flags = append(flags, "own limits")
	}
	if clinical.IsProvisional(p.Stay) {
		flags = append(flags, "admitted by hand")
	}
	return strings.Join(flags, " · ")
}

// dayOf counts the days of a stay from 1.
func dayOf(admitted, now time.Time) int { return int(now.Sub(admitted)/clinical.Day) + 1 }
