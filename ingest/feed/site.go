package feed

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/sheet"
)

// Site is a hospital's catalogue and mappings, checked and ready. It is safe for concurrent use.
type Site struct {
	Catalogue *clinical.Catalogue
	Store     KeyValue // may be nil
	// Notes holds what the readers remember between reads, such as FHIR resources that others refer to.
	Notes Recent[string, any]

	mappings atomic.Pointer[mappings]
	clocks   clockMemory

	mu       sync.Mutex
	ownUnits map[string]string // the unit in which each variable outside the catalogue first came
}

type mappings struct {
	standard *Sender
	senders  map[string]*Sender
}

// Sender is a Mapping, checked and ready.
type Sender struct {
	Mapping
	Dates sheet.Dates
	// OwnZone says that the zone was set for this sender, and not for the whole site.
	OwnZone bool
	// Respell writes a number from JSON text as Go does.
	Respell func(string) (string, error)
	// Rewrites is false if the mapping leaves every code, value and unit as it comes.
	Rewrites bool
	// HasOutcomes says that some of its codes stand for outcomes.
	HasOutcomes bool

	codes lookup[*Code]
	wards lookup[Ward]
}

// NewSite checks the mappings. Each of senders adds to the standard one.
func NewSite(catalogue *clinical.Catalogue, standard Mapping, senders map[string]Mapping) (*Site, error) {
	s := &Site{Catalogue: catalogue, ownUnits: map[string]string{}}
	s.Notes.Size = MaxNotes
	if err := s.Remap(standard, senders); err != nil {
		return nil, err
	}
	return s, nil
}

// Remap replaces the mappings, unless the new ones are wrong. The Site keeps all that it remembers.
func (s *Site) Remap(standard Mapping, senders map[string]Mapping) (err error) {
	next := &mappings{senders: map[string]*Sender{}}
	if next.standard, err = s.compile(standard.Over(Mapping{})); err != nil {
		return err
	}
	for name, m := range senders {
		if next.senders[fold(name)], err = s.compile(m.Over(standard)); err != nil {
			return fmt.Errorf("sender %s: %w", name, err)
		}
		next.senders[fold(name)].OwnZone = m.Zone != ""
	}
	s.mappings.Store(next)
	return nil
}

// Sender returns the mapping under the first of names that has one, or else the standard one.
func (s *Site) Sender(names ...string) *Sender {
	current := s.mappings.Load()
	for _, name := range names {
		if sender := current.senders[fold(name)]; sender != nil {
			return sender
		}
	}
	return current.standard
}

func (s *Site) compile(m Mapping) (*Sender, error) {
	sender := &Sender{Mapping: m, Dates: sheet.Dates{Order: sheet.Order(m.Dates)}, Respell: sheet.Respeller(m.Decimal, true)}
	err := cmp.Or(
		oneOf("dates", sender.Dates.Order, sheet.DayFirst, sheet.MonthFirst, sheet.Unix, sheet.Minutes, sheet.Hours),
		oneOf("decimal", m.Decimal, ".", ","),
		oneOf("other_codes", m.OtherCodes, Keep, Ignore, Reject),
	)
	if m.Zone != "" && err == nil {
		if sender.Dates.Zone, err = time.LoadLocation(m.Zone); err != nil {
			err = fmt.Errorf("zone %q is not a name such as Europe/London or UTC", m.Zone)
		}
	}
	for key, ward := range m.Wards {
		err = cmp.Or(err, oneOf("wards: "+key+": level", ward.Level, clinical.WardLevel, clinical.ICU))
	}
	for key, outcome := range m.Outcomes {
		err = cmp.Or(err, oneOf("outcomes: "+key, outcome, clinical.Alive, clinical.Died, clinical.Transferred))
	}
	codes := map[string]*Code{}
	for key, code := range m.Codes {
		switch name := cmp.Or(code.Name, key); {
		case code.Outcome != "":
			sender.HasOutcomes = true
			err = cmp.Or(err, checkOutcome("codes: "+key, &code))
		case name == Ignore || name == BloodPressure:
			code.Name = name
		default:
			code.Name = name
			err = cmp.Or(err, s.checkCode("codes: "+key, &code))
		}
		code.Values = overlay(code.Values, nil)
		codes[key] = &code
	}
	sender.Units = map[string]string{}
	for name, unit := range m.Units {
		code := Code{Name: name, Unit: unit}
		err = cmp.Or(err, s.checkCode("units", &code))
		sender.Units[code.Name] = unit
	}
	sender.Rewrites = len(m.Codes)+len(m.Units)+len(m.UnitNames)+len(m.NoValue) > 0 || m.OtherCodes != ""
	sender.codes, sender.wards = newLookup(codes), newLookup(m.Wards)
	return sender, err
}

// checkCode insists on a known name, since a misspelt one would quietly start a new variable.
func (s *Site) checkCode(where string, code *Code) error {
	v := s.Catalogue.Find(code.Name)
	if v == nil {
		return fmt.Errorf("%s: %q is not in the catalogue: correct it, or add it under variables", where, code.Name)
	}
	code.Name = v.Name
	if code.Unit == "" || clinical.SameUnit(code.Unit, v.Unit) || v.Group == clinical.DrugGroup {
		return nil
	}
	for unit := range v.OtherUnits {
		if clinical.SameUnit(code.Unit, unit) {
			return nil
		}
	}
	return fmt.Errorf("%s: %s is not measured in %q: add that to its other_units under variables", where, v.Name, code.Unit)
}

func oneOf[T ~string](setting string, value T, allowed ...T) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s is one of %q, not %q", setting, allowed, value)
}

func fold(key string) string { return sheet.Fold(strings.TrimSpace(key)) }

// lookup finds a value by its folded key, or else by the longest pattern that fits.
type lookup[V any] struct {
	values   map[string]V
	patterns []string
}

func newLookup[V any](values map[string]V) lookup[V] {
	l := lookup[V]{values: values}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if strings.Contains(key, "*") {
			l.patterns = append(l.patterns, key)
		}
	}
	slices.SortStableFunc(l.patterns, func(a, b string) int { return len(b) - len(a) })
	return l
}

func (l lookup[V]) find(key string) (v V, ok bool) {
	if len(l.values) == 0 || key == "" {
		return v, false
	}
	key = fold(key)
	if v, ok = l.values[key]; ok {
		return v, true
	}
	for _, pattern := range l.patterns {
		if fits(pattern, key) {
			return l.values[pattern], true
		}
	}
	return v, false
}

// Fits reports whether text fits a pattern in which * stands for any text, whatever their letter case.
func Fits(pattern, text string) bool { return fits(fold(pattern), fold(text)) }

func fits(pattern, text string) bool {
	part, pattern, more := strings.Cut(pattern, "*")
	text, ok := strings.CutPrefix(text, part)
	if !more {
		return ok && text == ""
	}
	for ok {
		part, pattern, more = strings.Cut(pattern, "*")
		if !more {
			return strings.HasSuffix(text, part)
		}
		_, text, ok = strings.Cut(text, part)
	}
	return false
}
