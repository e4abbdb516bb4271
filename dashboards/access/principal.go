package access

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Role is a job, which grants a fixed set of rights.
type Role string

// The roles.
const (
	Feed      Role = "feed"      // sends events, and reads nothing
	Planner   Role = "planner"   // sees totals, and no patient
	Clinician Role = "clinician" // sees and tends the patients of some wards
	Admin     Role = "admin"     // does everything
)

// Roles lists the roles, from the fewest rights to the most.
var Roles = []Role{Feed, Planner, Clinician, Admin}

// Right is something that a role may do. Its text completes "may not …".
type Right string

// The rights.
const (
	SendEvents   Right = "send events"
	ViewTotals   Right = "view totals"
	ViewPatients Right = "view patients"
	TendPatients Right = "act on patients"
	Administer   Right = "administer the service"
)

// Principal is a person or program that has proved who it is. The zero value may do nothing.
type Principal struct {
	Name  string   `json:"name" pattern:"^[^\\x00-\\x1f]+$" patternDescription:"one line of text" maxLength:"200"`
	Role  Role     `json:"role" enum:"feed,planner,clinician,admin"`
	Wards []string `json:"wards,omitempty" doc:"A clinician's wards; * is every ward"`
}

// EveryWard stands for all wards, among those of a clinician.
const EveryWard = "*"

// Can reports whether p's role grants the right.
func (p Principal) Can(right Right) bool {
	switch p.Role {
	case Feed:
		return right == SendEvents
	case Planner:
		return right == ViewTotals
	case Clinician:
		return right == ViewTotals || right == ViewPatients || right == TendPatients
	}
	return p.Role == Admin
}

// Sees reports whether p may see the patients of a ward.
func (p Principal) Sees(ward string) bool {
	return p.SeesAll() || p.Can(ViewPatients) && slices.Contains(p.Wards, ward)
}

// SeesAll reports whether p may see every patient, even one not yet placed on a ward.
func (p Principal) SeesAll() bool {
	return p.Role == Admin || p.Can(ViewPatients) && slices.Contains(p.Wards, EveryWard)
}

// Check reports why a role and its wards cannot be granted.
func (p Principal) Check() error {
	switch {
	case !slices.Contains(Roles, p.Role):
		return fmt.Errorf("role %q is not one of %v", p.Role, Roles)
	case p.Role == Clinician && (len(p.Wards) == 0 || slices.Contains(p.Wards, "")):
		return errors.New("a clinician needs named wards, or * for every ward")
	case p.Role != Clinician && len(p.Wards) > 0:
		return fmt.Errorf("only a clinician is limited by ward, not the role %s", p.Role)
	}
	return nil
}

type principalKey struct{}

// With returns a context in which p is asking.
func With(ctx context.Context, p Principal) context.Context {
	return context.WithValue(ctx, principalKey{}, p)
}

// From returns who is asking: the zero Principal if nobody has signed in.
func From(ctx context.Context) Principal {
	p, _ := ctx.Value(principalKey{}).(Principal)
	return p
}
