package dbn

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// A Variable is a named quantity: discrete if it has states, else continuous.
type Variable struct {
	Name   string   `json:"name"`
	States []string `json:"states,omitempty"`
}

// Discrete reports whether v has states.
func (v Variable) Discrete() bool { return len(v.States) > 0 }

// Parse returns the value that text names: NaN for empty text, else a finite
// number or the index of a state. Letter case matters only where it tells two
// states apart.
func (v Variable) Parse(text string) (float64, error) {
	if text == "" {
		return math.NaN(), nil
	}
	if !v.Discrete() {
		x, err := strconv.ParseFloat(text, 64)
		if err != nil || !finite(x) {
			return 0, fmt.Errorf("%w: %s takes a number, not %q", ErrData, v.Name, text)
		}
		return x, nil
	}
	if s := slices.Index(v.States, text); s >= 0 {
		return float64(s), nil
	}
	normal := norm.NFKC.String(text)
	for _, alike := range []func(string) bool{
		func(state string) bool { return norm.NFKC.String(state) == normal },
		func(state string) bool { return strings.EqualFold(norm.NFKC.String(state), normal) },
	} {
		if s := slices.IndexFunc(v.States, alike); s >= 0 && !slices.ContainsFunc(v.States[s+1:], alike) {
			return float64(s), nil
		}
	}
	return 0, fmt.Errorf("%w: %s has no state %q, only %s", ErrUnknown, v.Name, text, strings.Join(v.States, ", "))
}

// Format is the inverse of [Variable.Parse]. A value that v cannot take gives
// empty text.
func (v Variable) Format(x float64) string {
	switch {
	case !v.Takes(x):
		return ""
	case v.Discrete():
		return v.States[int(x)]
	}
	return strconv.FormatFloat(x, 'g', -1, 64)
}

// Takes reports whether x is a known value of v.
func (v Variable) Takes(x float64) bool {
	if v.Discrete() {
		return x >= 0 && x < float64(len(v.States)) && x == float64(int(x))
	}
	return finite(x)
}

// CheckRow returns an error unless row has one value for each variable, and
// each is either NaN or a value that its variable takes.
func CheckRow(vars []Variable, row []float64) error {
	if len(row) != len(vars) {
		return fmt.Errorf("%w: %d values for %d variables", ErrData, len(row), len(vars))
	}
	for i, x := range row {
		if !math.IsNaN(x) && !vars[i].Takes(x) {
			return fmt.Errorf("%w: %s cannot be %v", ErrData, vars[i].Name, x)
		}
	}
	return nil
}

// Unobserved returns a row of n unknown values.
func Unobserved(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }

// indexVariables checks the variables and maps each name to its position.
func indexVariables(vars []Variable) (map[string]int, error) {
	index := make(map[string]int, len(vars))
	for i, v := range vars {
		if _, twice := index[v.Name]; twice {
			return nil, fmt.Errorf("two variables are named %q", v.Name)
		}
		index[v.Name] = i
		if v.Name == "" {
			return nil, fmt.Errorf("variable %d has no name", i+1)
		}
		if len(v.States) > MaxStates {
			return nil, fmt.Errorf("%w: %s has %d states, and the limit is %d", ErrTooLarge, v.Name, len(v.States), MaxStates)
		}
		for s, state := range v.States {
			if state == "" || slices.Contains(v.States[:s], state) {
				return nil, fmt.Errorf("%s has an empty or repeated state %q", v.Name, state)
			}
		}
	}
	return index, nil
}

func finite(x float64) bool { return x-x == 0 }
