package dbn

import "errors"

// The errors of this package and its subpackages wrap one of these, and add
// the place and the cause.
var (
	ErrCycle      = errors.New("the arcs form a cycle")
	ErrInvalid    = errors.New("invalid network")
	ErrData       = errors.New("unusable data")
	ErrUnknown    = errors.New("unknown name")
	ErrImpossible = errors.New("impossible evidence")
	ErrDynamic    = errors.New("it is dynamic, and a static one is needed")
	ErrTooLarge   = errors.New("too large")
)

// Limits of size. Anything past them is refused with [ErrTooLarge].
const (
	MaxStates = 255     // states of one variable
	MaxCells  = 1 << 24 // states of a node times configurations of its discrete parents
	MaxNodes  = 1 << 20 // nodes of an unrolled template
)
