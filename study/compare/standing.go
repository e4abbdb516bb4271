package compare

import (
	"fmt"
	"slices"
	"time"

	"github.com/wardcast/wardcast/alerts/oversight"
	"github.com/wardcast/wardcast/monitor"
)

// Standing says where a service's models stand, and what an administrator might do next.
type Standing struct {
	InForce   *Entrant `json:"in_force,omitempty"`
	Candidate *Entrant `json:"candidate,omitempty"`
	// Previous is the model that a roll-back returns to, and PreviousMayPage says that it might then page.
	Previous        string `json:"previous,omitempty"`
	PreviousMayPage bool   `json:"previous_may_page,omitempty"`
	// SideBySide is of the model in force, if any, and the candidate.
	SideBySide *SideBySide `json:"side_by_side,omitempty"`
	// Alone is of the model in force on all its own forecasts. It is left out for one that pages beside a candidate.
	Alone *SideBySide `json:"alone,omitempty"`
	// Behind says that the store did not yet hold all that had been sent, so the evidence is partial.
	Behind bool `json:"store_behind,omitempty"`
	// Proposed is the model whose evidence is enough to promote it.
	Proposed string `json:"proposed,omitempty"`
	// Advice says that in words, or what is still missing.
	Advice []string `json:"advice"`
	// NextLook is when the service next weighs the evidence. It is zero if learning is switched off.
	NextLook time.Time `json:"next_look,omitzero"`
	Journal  []Step    `json:"journal"`
}

// An Entrant is a model with its part in the service.
type Entrant struct {
	monitor.Model
	Starter bool `json:"starter,omitempty"`
	// Promotable says that it passes the gate on this hospital's outcomes, and does not page yet.
	Promotable bool `json:"promotable"`
}

// Name is the word "starter", or else the id.
func (e *Entrant) Name() string {
	if e.Starter {
		return "starter"
	}
	return e.ID
}

// A Step is one thing that the service did in learning.
type Step struct {
	Time time.Time `json:"time"`
	// Day counts from the first that the service saw, which is 0.
	Day    int    `json:"day"`
	What   string `json:"what" enum:"adapted,proposed,withdrawn,retired,failed"`
	Model  string `json:"model,omitempty"`
	Detail string `json:"detail"`
}

// A Table is a comparison with its title, and the heads of its columns.
type Table struct {
	Title string
	Heads []string
	*SideBySide
}

// Tables returns the comparisons that there are.
func (s Standing) Tables() (tables []Table) {
	var heads []string
	if s.InForce != nil {
		heads = []string{"In force: " + s.InForce.Name()}
	}
	if s.SideBySide != nil {
		tables = append(tables, Table{"Side by side", append(slices.Clip(heads), "Candidate: "+s.Candidate.Name(), "NEWS2"), s.SideBySide})
	}
	if s.Alone != nil {
		tables = append(tables, Table{"The model in force, beside NEWS2", append(heads, "NEWS2"), s.Alone})
	}
	return tables
}

// Scope says what the table rests on.
func (t Table) Scope() string {
	if t.Stays == 0 {
		return "no forecast that was made at the time, and after training, can be scored yet"
	}
	return fmt.Sprintf("%s from %s to %s, on forecasts made at the time", oversight.Plural(t.Stays, "stay"), t.Since.Format(time.DateOnly), t.Until.Format(time.DateOnly))
}
