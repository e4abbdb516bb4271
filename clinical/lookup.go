package clinical

import (
	"cmp"
	"slices"
)

// Find returns the chart that a person who asks for an id should see, or nil. A stay's former number
// leads to the stay. A reassigned stay is not found, nor is an id that is qualified for another patient.
func (r *Record) Find(stay string) *Chart {
	number, c := StayNumber(stay), r.Chart(stay)
	qualifiedFor := func(patient string) bool { return QualifyStay(stay, patient) == stay }
	if stay != number && (c == nil || c.Stay != stay) && !slices.ContainsFunc(r.Known(), qualifiedFor) {
		return nil
	}
	c = r.Chart(cmp.Or(r.numbers[number], number))
	if c == nil || c.reassigned {
		return nil
	}
	return c
}

// IDs returns, in order, every id that a stay may have had: its present and former numbers, bare and qualified.
func (r *Record) IDs(c *Chart) []string {
	numbers := []string{StayNumber(c.Stay)}
	for old, present := range r.numbers {
		if present == numbers[0] {
			numbers = append(numbers, old)
		}
	}
	ids := append([]string{c.Stay}, numbers...)
	for _, number := range numbers {
		for _, patient := range r.Known() {
			ids = append(ids, QualifyStay(number, patient))
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// noteNumber makes a stay's old number, and each that it had before, lead to its new one.
func (r *Record) noteNumber(old, present string) {
	if r.numbers == nil {
		r.numbers = map[string]string{}
	}
	for older, to := range r.numbers {
		if to == old {
			r.numbers[older] = present
		}
	}
	r.numbers[old] = present
	delete(r.numbers, present)
}

// Borrows reports whether a chart would show an event's reading whichever of the patient's stays the event names.
func (c *Chart) Borrows(e *Event) bool {
	return slices.Contains(readingKinds[:], e.Kind) && c.borrows(e.Kind).has(e.Time.UnixMicro())
}
