package alerts

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/wardcast/wardcast/alerts/criteria"
	"github.com/wardcast/wardcast/clinical"
)

// Defined holds the rules that are written as data, the shipped ones and the hospital's own.
type Defined []*criteria.Rule

// Find returns the rule that has a name, or nil.
func (d Defined) Find(name Rule) *criteria.Rule {
	if i := slices.IndexFunc(d, func(r *criteria.Rule) bool { return r.Name == string(name) }); i >= 0 {
		return d[i]
	}
	return nil
}

// Names returns the rules' names.
func (d Defined) Names() (names []Rule) {
	for _, rule := range d {
		names = append(names, Rule(rule.Name))
	}
	return names
}

// A Switch turns a defined rule on or off.
type Switch struct {
	Enabled *bool `json:"enabled"` // nil if it was left out
}

// Define returns the rules with those of the given ones that are switched on for some ward.
func (r Rules) Define(available Defined) Rules {
	r.Defined = slices.DeleteFunc(slices.Clone(available), func(rule *criteria.Rule) bool {
		for _, s := range r.Wards {
			if s.Enables(rule) {
				return false
			}
		}
		return !r.Default.Enables(rule)
	})
	return r
}

// Enables reports whether a defined rule is switched on.
func (s *Settings) Enables(rule *criteria.Rule) bool {
	if enabled := s.Switches[Rule(rule.Name)].Enabled; enabled != nil {
		return *enabled
	}
	return !rule.Off
}

// Names lists [AllRules], and then the defined ones.
func (r Rules) Names() []Rule { return append(AllRules(), r.Defined.Names()...) }

// Defined reports whether a rule of this name can only be one that is written as data.
func (r Rule) Defined() bool { return r.definition().defined }

// definedAs is the lifecycle's view of a defined rule. It rests on the name alone, so it outlasts the rule.
func definedAs(name Rule) definition {
	d := definition{name: name, label: criteria.Spell(string(name)), defined: true, dangerousValues: true, routedAs: NEWS2}
	if shipped := Defined(criteria.Shipped()).Find(name); shipped != nil {
		d.label = shipped.Label
		if shipped.OnlyTests() {
			d.routedAs = CriticalLab
		}
	}
	return d
}

var ruleName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,39}$`)

// CheckNewName says why a hospital may not give a rule of its own this name.
func (r Rule) CheckNewName() error {
	switch {
	case !ruleName.MatchString(string(r)):
		return errors.New("a rule's name has up to 40 small letters, digits and underscores, and starts with a letter")
	case !r.Defined() || r == "all" || r == "model": // those two are rows of a rehearsal
		return fmt.Errorf("wardcast uses the name %s itself; choose another", r)
	case Defined(criteria.Shipped()).Find(r) != nil:
		return fmt.Errorf("%s comes with wardcast; give yours another name, and switch this one under alerts.rules", r)
	}
	return nil
}

// leavesOut says why a defined rule does not apply to a patient, if it does not.
func (s *Settings) leavesOut(rule *criteria.Rule, chart *clinical.Chart, at time.Time) Exclusion {
	if !s.Enables(rule) {
		return SwitchedOff
	}
	return Exclusion(rule.Omits(chart, at))
}

// detectors yields the built-in rules about a stay, and then the defined ones.
func (r *review) detectors(yield func(Rule, detector) bool) {
	for rule, d := range r.settings.stayRules {
		if !yield(rule, d) {
			return
		}
	}
	for _, rule := range r.defined {
		if !yield(Rule(rule.Name), definedDetector{rule}) {
			return
		}
	}
}

// redefine brings the alerts of defined rules into line with the definitions in force. One ends if its
// rule is gone, or if its readings do not meet the new criteria. Otherwise it pages only for a higher priority.
func (r *review) redefine() {
	for _, e := range slices.Backward(r.Episodes) { // removing one leaves the earlier ones in place
		if e.Alert.Version == "" {
			continue
		}
		rule := r.defined.Find(e.Alert.Rule)
		if rule != nil && rule.Version == e.Alert.Version {
			continue
		}
		var f finding
		if rule != nil {
			f = definedDetector{rule}.find(r, e, r.latest)
		}
		if rule != nil && f.status != active {
			f = definedDetector{rule}.find(r, e, e.Cause)
		}
		if f.status != active {
			r.end(e, Retired)
			continue
		}
		higher := f.Priority.Rank() > e.Base.Priority.Rank()
		e.Base, e.Causes, e.BetterSince, e.Alert.Version = f.grade, nil, time.Time{}, rule.Version
		switch {
		case higher && e.live():
			r.announce(e, f, Worsened)
		case higher:
			r.forget(e) // a person resolved something milder
		case e.live():
			r.show(e, f)
			r.note(e, Updated)
		}
	}
}

// A Standing is what a defined rule makes of a patient, whether or not that raises an alert.
type Standing struct {
	Rule *criteria.Rule
	// Excluded says why the rule is not applied. The Result is then empty.
	Excluded Exclusion
	criteria.Result
}

// Standings judges a stay by each defined rule that is switched on for its ward. The record may be nil.
func (r Rules) Standings(record *clinical.Record, chart *clinical.Chart, at time.Time) (all []Standing) {
	settings := r.For(chart.PlaceAt(at).Ward)
	for _, rule := range r.Defined {
		switch why := settings.leavesOut(rule, chart, at); why {
		case SwitchedOff:
		case "":
			all = append(all, Standing{Rule: rule, Result: rule.Judge(record, chart, at)})
		default:
			all = append(all, Standing{Rule: rule, Excluded: why})
		}
	}
	return all
}
