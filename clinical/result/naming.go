package result

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// Naming says what one recipient calls patients, visits, variables and times. It undoes what a feed's mapping did to ids.
type Naming struct {
	Catalogue *clinical.Catalogue
	Zone      *time.Location
	// Prefix is that of the sender whose patients the recipient has, and Prefixes are those of all senders.
	Prefix   string
	Prefixes []string
	// Authority is the feed's, for the patients whose ids name none.
	Authority string
	// Authorities leads from an authority in the feed, which may be empty, to the recipient's name for it.
	Authorities    map[string]string
	VisitAuthority string
}

// An Identifier is a number, with the HL7 assigning authority or FHIR system that gave it, if that is known.
type Identifier struct{ Value, Authority string }

// IsOID reports whether the authority is a bare OID.
func (id Identifier) IsOID() bool {
	return strings.Contains(id.Authority, ".") && strings.Trim(id.Authority, "0123456789.") == ""
}

// Knows reports whether a patient came from the recipient's sender. Another's number may be someone else's there.
func (n Naming) Knows(patient string) bool {
	return strings.HasPrefix(patient, n.Prefix) &&
		!slices.ContainsFunc(n.Prefixes, func(other string) bool { return len(other) > len(n.Prefix) && strings.HasPrefix(patient, other) })
}

// Patient returns the identifier of a result's patient.
func (n Naming) Patient(r *Result) Identifier {
	number, authority, _ := strings.Cut(strings.TrimPrefix(r.Patient, n.Prefix), "@")
	authority = cmp.Or(authority, n.Authority)
	return Identifier{number, cmp.Or(n.Authorities[authority], authority)}
}

// Visit returns the identifier of a result's visit, whose Value is empty if it has none.
func (n Naming) Visit(r *Result) Identifier {
	return Identifier{strings.TrimPrefix(r.Visit, n.Prefix), n.VisitAuthority}
}

// Variable returns the catalogue's entry for a reading, or one that has only its name.
func (n Naming) Variable(r Reading) clinical.Variable {
	if v := n.Catalogue.Find(r.Code); v != nil {
		entry := *v
		entry.Label = cmp.Or(v.Label, v.Name)
		return entry
	}
	return clinical.Variable{Name: r.Code, Label: r.Code}
}

// SNOMED returns the SNOMED CT code of a score, or "".
func (r *Result) SNOMED() string {
	if r.Kind == Score && r.Code == "news2" {
		return "1104051000000101"
	}
	return ""
}
