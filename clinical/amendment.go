package clinical

import (
	"cmp"
	"slices"
	"strings"
)

// Amends ends the ID of a correction whose sender may have changed the last part
// of the ID that it corrects. "A/B#amends" is a version of "A/B" or, if there is
// none, of the only "A/…" that was issued before it.
const Amends = "#amends"

func (f *fact) isAmendment() bool { return strings.HasSuffix(f.current.ID, Amends) }

// family returns an ID without its last part.
func (f *fact) family() string { return f.current.ID[:strings.LastIndexByte(f.current.ID, '/')+1] }

// reconcile settles which facts are in force in the family of one that has changed.
func (r *Record) reconcile(changed *fact) {
	if changed.isAmendment() {
		if r.amended == nil {
			r.amended = map[string]bool{}
		}
		r.amended[changed.family()] = true
	} else if !r.amended[changed.family()] {
		return
	}
	family := r.familyOf(changed)
	versions := map[*fact][]*fact{}
	for _, f := range family {
		original := f.original(family)
		versions[original] = append(versions[original], f)
	}
	for _, f := range family {
		if replaced := f != prevailing(versions[f.original(family)]); replaced != f.replaced {
			r.enforce(f, -revocableEvent)
			f.replaced = replaced
			r.enforce(f, revocableEvent)
		}
	}
	if changed.replaced {
		r.dispute(&changed.current, versions[changed.original(family)])
	}
}

func (r *Record) familyOf(member *fact) (family []*fact) {
	for _, f := range r.facts {
		if f.family() == member.family() {
			family = append(family, f)
		}
	}
	slices.SortFunc(family, compareFacts)
	return family
}

// rivals returns the facts of which only one is in force: f's original, and its amendments.
func (r *Record) rivals(f *fact) []*fact {
	if !r.amended[f.family()] {
		return []*fact{f}
	}
	family := r.familyOf(f)
	original := f.original(family)
	return slices.DeleteFunc(slices.Clone(family), func(other *fact) bool { return other.original(family) != original })
}

// prevailing returns which of an original and its amendments is in force. An original that
// is sent again may get a new message time, so only a later report puts it after a correction.
func prevailing(versions []*fact) *fact {
	last := slices.MaxFunc(versions, compareAmendments)
	if last.isAmendment() || last.current.Retracted || last.current.issuedAsReported() || len(versions) == 1 {
		return last
	}
	amendments := slices.DeleteFunc(slices.Clone(versions), func(f *fact) bool { return f == last })
	if amendment := slices.MaxFunc(amendments, compareAmendments); !amendment.current.Retracted {
		return amendment
	}
	return last
}

// original returns the fact that f amends, or else f.
func (f *fact) original(family []*fact) *fact {
	id, amends := strings.CutSuffix(f.current.ID, Amends)
	if !amends {
		return f
	}
	var earlier []*fact
	for _, other := range family {
		if other.current.ID == id {
			return other
		}
		if !other.isAmendment() && !other.current.Issued.After(f.current.Issued) {
			earlier = append(earlier, other)
		}
	}
	if len(earlier) == 1 {
		return earlier[0]
	}
	return f
}

// compareAmendments ranks an original and its amendments; the greater is in force.
func compareAmendments(f, g *fact) int {
	return cmp.Or(f.current.Issued.Compare(g.current.Issued), compareBools(f.isAmendment(), g.isAmendment()), compareFacts(f, g))
}
