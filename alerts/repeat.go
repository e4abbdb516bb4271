package alerts

import (
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// artefactSpan is how long a vital sign that was being measured that often may be unusable before it pages.
const artefactSpan = 15 * time.Minute

// repeatDetector asks the ward to measure again a vital sign or critical test whose latest reading is unusable.
type repeatDetector struct{}

func (repeatDetector) scope(s *Settings) Scope { return s.Repeat.Scope }

func (repeatDetector) reads(r *review, c clinical.Change) bool {
	return c.Kind == clinical.Unusable || c.Kind == clinical.Observation && r.Chart.Unusable(c.Code).Len() > 0
}

func (repeatDetector) find(r *review, e *episode, _ time.Time) finding {
	f := finding{at: r.Now, grade: grade{Low, map[string]float64{}}, hold: artefactSpan}
	var inputs []Input
	for code, reading := range r.Chart.Doubts(r.Now.Add(clinical.Day)) {
		problem := r.repeatProblem(code)
		if problem == "" || r.Now.Sub(reading.Time) >= historic && (e == nil || e.Base.Marks[problem] == 0) {
			continue
		}
		if usable, _ := r.Chart.Observed(code).Latest(reading.Time); !clinical.Scored(code) || reading.Time.Sub(usable.Time) >= artefactSpan {
			f.hold = 0
		}
		f.Marks[problem], inputs = 1, append(inputs, Input{Code: code, Value: "unusable", Time: reading.Time})
	}
	if inputs == nil {
		return finding{at: r.Now}
	}
	f.news = e != nil && !slices.EqualFunc(inputs, e.Alert.Inputs, func(a, b Input) bool { return a.Code == b.Code })
	f.status, f.describe = active, func(a *Alert) { describeUnusable(a, inputs) }
	return f
}

// repeatProblem names the problem that an unusable reading of a variable is, or returns "" if it needs no alert.
// All vital signs are one problem, so that a loose monitor lead pages once.
func (r *review) repeatProblem(code string) string {
	switch {
	case r.settings.Labs.Limits.of(code) != Limit{} && r.exclusion(CriticalLab) == "":
		return code
	case clinical.Scored(code) && (r.exclusion(NEWS2) == "" || r.vitalLimits() != nil && r.exclusion(CriticalVital) == ""):
		return "vital signs"
	}
	for _, rule := range r.defined {
		switch {
		case !slices.Contains(rule.Measured(), code) || r.exclusion(Rule(rule.Name)) != "":
		case clinical.Scored(code):
			return "vital signs"
		default:
			return code
		}
	}
	return ""
}

// describeUnusable leaves out what the sender wrote, which may be any text, as an alert's texts leave the hospital.
func describeUnusable(a *Alert, inputs []Input) {
	var codes []string
	for _, in := range inputs {
		codes = append(codes, in.Code)
	}
	a.Inputs = inputs
	a.Summary = "Could not be read, or was impossible: " + labels(codes)
	a.Advice = "Look at the patient, and measure again. The earlier value no longer counts. The chart shows what was sent."
}
