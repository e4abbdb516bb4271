package structure

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wardcast/wardcast/dbn"
)

// A Method is a way to search for a structure.
type Method int

const (
	// HillClimbing adds, removes or reverses the arc that most raises the
	// score, until none does. In a static network it then tries to turn each arc
	// of a triangle, which undoes most of its early wrong guesses.
	HillClimbing Method = iota
	// K2 gives each node its best parents, greedily, from those before it
	// (Cooper and Herskovits 1992). The order is that of the columns, within
	// what tiers and required arcs allow.
	K2
	// ChowLiu finds the tree of greatest likelihood (Chow and Liu 1968).
	ChowLiu
	// PC removes the arcs between variables that test as independent, and
	// directs the rest (Spirtes and Glymour 1991, in Colombo and Maathuis's
	// order-independent form).
	PC
)

// A Score weighs a structure's fit against its size. The Bayesian scores apply
// to tables; under them a Gaussian or logit node is scored by BIC.
type Score int

// The scores.
const (
	BIC     Score = iota // log likelihood, less half the log of the rows for each parameter
	AIC                  // log likelihood, less one for each parameter
	BDeu                 // marginal likelihood under a uniform Dirichlet prior of Options.SampleSize
	K2Score              // marginal likelihood under a prior count of one in each cell
)

var (
	methodNames = []string{"hill-climbing", "k2", "chow-liu", "pc"}
	scoreNames  = []string{"bic", "aic", "bdeu", "k2"}
)

func (m Method) String() string { return name(methodNames, m) }
func (s Score) String() string  { return name(scoreNames, s) }

// MarshalText returns the method's name.
func (m Method) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// MarshalText returns the score's name.
func (s Score) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads hill-climbing, k2, chow-liu or pc.
func (m *Method) UnmarshalText(text []byte) error { return parse(methodNames, text, m) }

// UnmarshalText reads bic, aic, bdeu or k2.
func (s *Score) UnmarshalText(text []byte) error { return parse(scoreNames, text, s) }

func name[T ~int](names []string, value T) string {
	if value < 0 || int(value) >= len(names) {
		return fmt.Sprint(int(value))
	}
	return names[value]
}

func parse[T ~int](names []string, text []byte, value *T) error {
	i := slices.Index(names, strings.ToLower(string(text)))
	if i < 0 {
		return fmt.Errorf("%w: %q is none of %s", dbn.ErrUnknown, text, strings.Join(names, ", "))
	}
	*value = T(i)
	return nil
}
