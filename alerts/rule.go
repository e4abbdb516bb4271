package alerts

import (
	"maps"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// A Rule names the kind of problem that an alert is about.
type Rule string

// The rules about one stay.
const (
	NEWS2       Rule = "news2"
	Risk        Rule = "risk" // the model's risk is high, or has risen sharply
	CriticalLab Rule = "critical_lab"
	// CriticalVital is for the children and pregnant women whom NEWS2 leaves out.
	CriticalVital Rule = "critical_vital"
	Repeat        Rule = "repeat" // a vital sign or critical test was unusable
	Overdue       Rule = "overdue"
	OwnLimit      Rule = "own_limit" // a reading is outside the limits that a doctor set for the patient
	Concern       Rule = "concern"   // a person is worried
)

// The rules about a ward or the hospital, which come as a [Condition].
const (
	SilentFeed Rule = "silent_feed"
	Overflow   Rule = "overflow"
	Shadow     Rule = "shadow" // the model has lost the right to page
	Test       Rule = "test"

	WrongClock      Rule = "wrong_clock"      // a sender dates its readings in the future
	UnreadableInput Rule = "unreadable_input" // a NATS producer, who gets no reply, sent what cannot be read
	RecordBehind    Rule = "record_behind"    // the hospital's record lacks results
)

// definitions lists every rule. Those about a stay are applied in this order.
var definitions = []definition{
	{name: NEWS2, label: "NEWS2", detector: news2Detector{}, dangerousValues: true},
	{name: Risk, label: "Risk of deterioration", detector: riskDetector{}},
	{name: CriticalLab, label: "Critical result", detector: labDetector{}, dangerousValues: true},
	{name: CriticalVital, label: "Dangerous vital sign", detector: vitalDetector{}, dangerousValues: true, routedAs: NEWS2},
	{name: OwnLimit, label: "Outside own limits", detector: ownLimitDetector{}, dangerousValues: true, routedAs: NEWS2},
	{name: Repeat, label: "Measure again", detector: repeatDetector{}, routedAs: NEWS2},
	{name: Overdue, label: "Observations overdue", detector: overdueDetector{}},
	{name: Concern, label: "Staff concern", manual: true, routedAs: NEWS2},
	{name: SilentFeed, label: "Silent feed"},
	{name: Overflow, label: "Beds running out"},
	{name: Shadow, label: "Model in shadow"},
	{name: WrongClock, label: "Sender's clock is wrong", routedAs: SilentFeed},
	{name: UnreadableInput, label: "Unreadable input", routedAs: SilentFeed},
	{name: RecordBehind, label: "Record lacks results", routedAs: SilentFeed},
	{name: Test, label: "Test page", life: 10 * time.Minute, pagesOnTrial: true},
}

// A definition is all that the lifecycle knows of a rule.
type definition struct {
	name     Rule
	label    string
	detector detector // nil for a rule that comes as a Condition, or is manual
	// defined is set if the rule is written as data. Its detector then comes with the Rules.
	defined bool
	// manual is set if only a person raises and ends its alerts.
	manual bool
	// dangerousValues is set if its alerts must stay on show where their page is not sent.
	dangerousValues bool
	// life, if set, makes each report a new alert that never escalates, and ends after so long.
	life time.Duration
	// pagesOnTrial says that a silent trial does not hold its pages back.
	pagesOnTrial bool
	// routedAs is set in each rule that is newer than the first release, whose routes cannot name it.
	routedAs Rule
}

// A detector finds one kind of problem in a stay's chart.
type detector interface {
	// scope says whom the rule applies to.
	scope(*Settings) Scope
	// reads reports whether a change to the chart calls for a new finding.
	// Moves, and changes that bear on exclusions, always do.
	reads(*review, clinical.Change) bool
	// find returns what the chart showed at a moment. The episode is the rule's own, or nil.
	find(r *review, e *episode, at time.Time) finding
}

// AllRules lists the built-in rules, without those of outcomes. See also [Rules.Names].
func AllRules() []Rule {
	var names []Rule
	for _, d := range definitions {
		names = append(names, d.name)
	}
	return names
}

// stayRules yields the rules that have a detector, and then those of the outcomes that are switched on.
func (s *Settings) stayRules(yield func(Rule, detector) bool) {
	for _, d := range definitions {
		if d.detector != nil && !yield(d.name, d.detector) {
			return
		}
	}
	for _, outcome := range slices.Sorted(maps.Keys(s.Outcomes)) {
		if s.Outcomes[outcome].Enabled && !yield(OutcomeRule(outcome), riskDetector{outcome}) {
			return
		}
	}
}

// Exists reports whether the rule is one of AllRules, or that of an outcome.
func (r Rule) Exists() bool { return r.Outcome() != "" || slices.Contains(AllRules(), r) }

// AboutPatients reports whether the rule's alerts are about one patient.
func (r Rule) AboutPatients() bool {
	return r.definition().detector != nil || r.Manual() || r.Defined()
}

// Manual reports whether only a person raises and ends the rule's alerts.
func (r Rule) Manual() bool { return r.definition().manual }

// RoutedAs returns the rule whose routes this one takes if no route names it, or "".
func (r Rule) RoutedAs() Rule { return r.definition().routedAs }

// Label returns the rule's name for people to read. [Alert.Label] also knows the labels that a hospital gave its own rules.
func (r Rule) Label() string { return r.definition().label }

func (r Rule) definition() definition {
	if i := slices.IndexFunc(definitions, func(d definition) bool { return d.name == r }); i >= 0 {
		return definitions[i]
	}
	if outcome := r.Outcome(); outcome != "" {
		return outcomeDefinition(outcome)
	}
	return definedAs(r)
}
