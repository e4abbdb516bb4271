// Package criteria is the language in which alert rules are written as data.
//
// A [Definition] is a banded score, a limit, a change over time or a condition. [Compile] checks
// it against the catalogue, runs its examples, and gives a [Rule], which judges a chart at a moment.
// The package knows nothing of alerts' lifecycle. docs/rules.md describes the language for users.
package criteria

import (
	"slices"

	"github.com/wardcast/wardcast/clinical"
)

// A Definition is a rule as it is written. Exactly one of Score, Limit, Change and Condition is set.
type Definition struct {
	Label  string `json:"label,omitempty"`
	Advice string `json:"advice,omitempty"`
	// Off leaves the rule off until the settings switch it on.
	Off     bool    `json:"off,omitempty"`
	Applies Applies `json:"applies,omitzero"`
	// Units are those of every number in the definition, by variable.
	Units map[string]string `json:"units,omitempty"`
	// Window is how much older than the newest reading the others may be. It defaults to 12 hours.
	Window clinical.Span `json:"window,omitzero"`

	Score     *Score      `json:"score,omitempty"`
	Limit     []Limit     `json:"limit,omitempty"`
	Change    []Change    `json:"change,omitempty"`
	Condition []Condition `json:"condition,omitempty"`

	Examples []Example `json:"examples,omitempty"`
}

// Applies says whom a rule is for. A patient must meet every field that is set.
type Applies struct {
	Age      string         `json:"age,omitempty"` // a range
	Wards    []string       `json:"wards,omitempty"`
	Level    clinical.Level `json:"level,omitempty"`
	Pregnant *bool          `json:"pregnant,omitempty"`
	// Unless names variables that leave a patient out while they are "yes".
	Unless []string `json:"unless,omitempty"`
}

// A Grade is what meeting one of a definition's lines amounts to.
type Grade struct {
	Priority string `json:"priority"`
	Name     string `json:"name,omitempty"` // such as "stage 2"
}

var priorities = []string{"low", "medium", "high"}

// rank is 0 for the zero Grade.
func (g Grade) rank() int { return slices.Index(priorities, g.Priority) + 1 }

// A Score adds up points.
type Score struct {
	Items  []Item  `json:"items"`
	Totals []Total `json:"totals"`
}

// An Item gives points to one variable.
type Item struct {
	Of string `json:"of"`
	// Bands give the points of each range of numbers, or of each word.
	Bands map[string]int `json:"bands"`
	// Age limits the item to a range of ages. Other items of the variable cover the rest.
	Age string `json:"age,omitempty"`
	// InsteadOf names another item's variable, of which this one is another measure. Only one of them counts.
	InsteadOf string `json:"instead_of,omitempty"`
}

// A Total is met by a sum of at least From, or by one item that has at least Single.
type Total struct {
	Grade  `json:",inline"`
	From   int `json:"from,omitempty"`
	Single int `json:"single,omitempty"`
}

// A Limit is met by a latest reading that Is in a range, or is a word.
type Limit struct {
	Grade `json:",inline"`
	Of    string `json:"of"`
	Is    string `json:"is"`
}

// A Change compares the latest reading with the lowest, or for a fall the highest, of those Within
// a span before it, in any of the patient's stays. Exactly one of RisesBy, FallsBy and Times is set.
type Change struct {
	Grade   `json:",inline"`
	Of      string        `json:"of"`
	RisesBy float64       `json:"rises_by,omitempty"`
	FallsBy float64       `json:"falls_by,omitempty"`
	Times   float64       `json:"times,omitempty"` // a fall, if it is under 1
	Within  clinical.Span `json:"within"`
	// Usual also compares it with the median of the readings older than Within, back to this span.
	Usual clinical.Span `json:"usual,omitzero"`
	// To is a range in which the latest reading must lie.
	To string `json:"to,omitempty"`
}

// A Condition is met if an expression over the latest readings is true.
type Condition struct {
	Grade `json:",inline"`
	If    string `json:"if"`
}

// A Mistake is a part of a definition that cannot be right.
type Mistake struct {
	Path  []string // the keys and list indexes that lead to it
	Cause string
}
