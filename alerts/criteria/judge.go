package criteria

import (
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// A Result is what a rule makes of a patient's readings at one moment.
type Result struct {
	// Grade is the highest that is met. Its Priority is empty if none is.
	Grade
	// Marks measure each side of the problem, on a scale where a rise of 1 calls for another page.
	Marks map[string]float64
	// Time is that of the newest reading, or zero if there is none.
	Time time.Time
	// Total is a score's. It is a lower bound while anything is Missing.
	Total  int
	Inputs []Input
	// Baseline is the earlier reading with which a change that is met was compared.
	Baseline *Input
	// NoBaseline says that a change had a reading, but no earlier one to compare it with.
	NoBaseline bool
	// Missing names the variables that could have made it worse, but are absent, too old or unreadable.
	Missing []string
	// Causes name the variables that add to the Grade, as Missing would name them.
	Causes []string
}

// An Input is a reading behind a Result.
type Input struct {
	Code string
	clinical.Reading
	Points int
	// Counts is set if it has points, or is part of a line that is met.
	Counts bool
}

// Met reports whether the result calls for an alert.
func (r *Result) Met() bool { return r.Priority != "" }

// RestsOn reports whether the result is met, and the reading of a variable at a time counts towards that.
func (r *Result) RestsOn(code string, at time.Time) bool {
	is := func(in Input) bool { return in.Counts && in.Code == code && in.Time.Equal(at) }
	return r.Met() && (slices.ContainsFunc(r.Inputs, is) || r.Baseline != nil && is(*r.Baseline))
}

// Reads reports whether a variable bears on the rule's result, or on whom it is for.
func (r *Rule) Reads(code string) bool { return r.variables[code] != nil }

// Measured returns the variables that the rule's criteria read. Do not change the result.
func (r *Rule) Measured() []string { return r.measured }

// OnlyTests reports whether the rule reads no vital sign.
func (r *Rule) OnlyTests() bool { return !slices.ContainsFunc(r.measured, r.IsVital) }

// IsVital reports whether a variable is a vital sign that the rule reads.
func (r *Rule) IsVital(code string) bool {
	return r.Reads(code) && r.variables[code].Group == clinical.VitalGroup
}

// Judge applies the criteria to a chart's newest readings up to a moment, whomever the rule is for.
// A change looks for its baseline in the whole record or, if that is nil, in the chart alone.
func (r *Rule) Judge(record *clinical.Record, chart *clinical.Chart, at time.Time) Result {
	j := judging{rule: r, record: record, chart: chart, at: at}
	for _, code := range r.measured {
		if reading, _ := chart.Observed(code).Latest(at); reading.Time.After(j.Time) && r.dates(code) {
			j.Time = reading.Time
		}
	}
	for _, test := range r.tests {
		test(&j)
	}
	j.NoBaseline = j.NoBaseline && !j.compared
	return j.Result
}

// dates reports whether a variable's readings set a result's Time. Those about the person do only in a rule that reads no others.
func (r *Rule) dates(code string) bool {
	return !r.lasts(code) || !slices.ContainsFunc(r.measured, func(other string) bool { return !r.lasts(other) })
}

// lasts reports whether a variable's readings never grow too old.
func (r *Rule) lasts(code string) bool { return r.variables[code].Group == clinical.PersonGroup }

// A judging is a Result in the making.
type judging struct {
	Result
	rule     *Rule
	record   *clinical.Record
	chart    *clinical.Chart
	at       time.Time
	compared bool // some change had a baseline
}

// A sample is a variable's latest readings, of which there are several if they share their time.
type sample struct {
	code     string
	readings []clinical.Reading
	// interval holds every number that they may stand for, in the definition's unit.
	interval
}

func (s sample) missing() bool   { return len(s.readings) == 0 }
func (s sample) time() time.Time { return s.readings[0].Time }

// says reports whether any of the readings is a word.
func (s sample) says(word string) bool {
	return slices.ContainsFunc(s.readings, func(r clinical.Reading) bool { return r.Value.Word() == word })
}

// latest returns a variable's sample. It is missing if an unusable reading has followed it.
func (r *Rule) latest(chart *clinical.Chart, code string, at time.Time) sample {
	s := sample{code: code, interval: interval{everything.high, everything.low}}
	if _, doubted := chart.Doubted(code, at); doubted {
		return s
	}
	v, series := r.variables[code], chart.Observed(code)
	for i := series.Search(at) - 1; i >= 0 && (s.missing() || series.At(i).Time.Equal(s.time())); i-- {
		reading := series.At(i)
		if x, numeric := r.number(code, reading.Value); numeric {
			stands, possible := beyond(reading.Value.Comparator(), x), r.possible(v)
			s.low, s.high = min(s.low, max(stands.low, min(possible.low, stands.high))), max(s.high, min(stands.high, max(possible.high, stands.low)))
		} else if len(v.Words) == 0 {
			break
		}
		s.readings = append(s.readings, reading)
	}
	return s
}

// number returns a value's number in the definition's unit. In the catalogue's unit, a vital sign is rounded as it is shown.
func (r *Rule) number(code string, v clinical.Value) (float64, bool) {
	if r.units.Local(code, 1) == 1 {
		v = clinical.AsScored(code, v)
	}
	x, numeric := v.Float()
	return r.local(code, x), numeric
}

// sample is latest, and is also missing if it is older than the window allows.
func (j *judging) sample(code string) sample {
	s := j.rule.latest(j.chart, code, j.at)
	if !s.missing() && !j.rule.lasts(code) && j.Time.Sub(s.time()) > j.rule.Window.Duration() {
		s.readings = nil
	}
	return s
}

// show adds a sample to the inputs.
func (j *judging) show(s sample, counts bool) {
	for _, reading := range s.readings {
		i := slices.IndexFunc(j.Inputs, func(in Input) bool { return in.Code == s.code && in.Value == reading.Value })
		if i < 0 {
			i, j.Inputs = len(j.Inputs), append(j.Inputs, Input{Code: s.code, Reading: reading})
		}
		j.Inputs[i].Counts = j.Inputs[i].Counts || counts
	}
}

// meet records that a line is met because of some samples, and reports whether it now gives the result's Grade.
func (j *judging) meet(s step, causes ...sample) bool {
	if j.Marks == nil {
		j.Marks = map[string]float64{}
	}
	j.Marks[s.side] = max(j.Marks[s.side], float64(s.height))
	for _, cause := range causes {
		if !cause.missing() {
			j.show(cause, true)
			j.Causes = with(j.Causes, cause.code)
		}
	}
	if s.rank() < j.rank() {
		return false
	}
	j.Grade = s.Grade
	return true
}

// need returns a variable's sample, which it adds to the inputs or to those that are missing.
func (j *judging) need(code string) (s sample, found bool) {
	s = j.sample(code)
	if s.missing() {
		j.Missing = with(j.Missing, code)
	}
	j.show(s, false)
	return s, !s.missing()
}

func with(list []string, name string) []string {
	if slices.Contains(list, name) {
		return list
	}
	return append(list, name)
}
