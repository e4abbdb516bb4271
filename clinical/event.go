package clinical

import (
	"cmp"
	"time"
)

// Kind says what an event reports.
type Kind string

// The kinds of event.
const (
	Admit       Kind = "admit"
	Transfer    Kind = "transfer"
	Discharge   Kind = "discharge" // the value is an Outcome
	Observation Kind = "observation"
	Drug        Kind = "drug"     // the value, a dose, is optional
	Merge       Kind = "merge"    // the value is the surviving patient, as a Word
	Identity    Kind = "identity" // carries only the patient's name
	// OutcomeEvent says that what its code names, such as sepsis, has happened.
	OutcomeEvent Kind = "outcome"
	// Unusable stands for an observation that could not be read, or was impossible. Its value is the text that came, as a Word.
	Unusable Kind = "unusable"
	// Renumber gives a stay the id in its value, as a Word. If a stay has that id, the two become one.
	Renumber Kind = "renumber"
	// Reassign moves a stay, with its readings, to the patient in its value, as a Word.
	Reassign Kind = "reassign"
	// Planned books an admission: its time is when that was done, and its value when the patient is due. It opens no stay.
	Planned Kind = "planned"
	// Limit is an [OwnLimit]. Only a person gives one: no feed can.
	Limit Kind = "limit"
)

// IsMove reports whether events of this kind change where the patient is, or in which stay.
func (k Kind) IsMove() bool {
	return k == Admit || k == Transfer || k == Discharge || k == Renumber || k == Reassign
}

// Level is a level of care.
type Level string

// The levels of care.
const (
	WardLevel Level = "ward"
	ICU       Level = "icu"
)

// Outcome is how a stay ended.
type Outcome string

// The ways a stay can end.
const (
	Alive       Outcome = "alive"
	Died        Outcome = "died"
	Transferred Outcome = "transferred" // to another hospital
	// Readmitted ends a stay whose discharge never came, at the patient's next admission. No event has this value.
	Readmitted Outcome = "readmitted"
)

// Event is one thing that happened to a patient.
type Event struct {
	Time    time.Time `json:"time,omitzero"`
	Patient string    `json:"patient"`
	Stay    string    `json:"stay,omitempty"` // if empty, the patient's stay that covers Time
	Kind    Kind      `json:"kind,omitempty" doc:"admit, transfer, discharge, observation, drug, outcome, planned, unusable, merge, renumber, reassign or identity"`
	Code    string    `json:"code,omitempty"` // the variable or drug
	Value   Value     `json:"value,omitzero"`
	Unit    string    `json:"unit,omitempty"`
	Ward    string    `json:"ward,omitempty"`
	Level   Level     `json:"level,omitempty"`
	Bed     string    `json:"bed,omitempty"`
	Name    string    `json:"name,omitempty"` // the patient's; any event may carry it

	// ID makes the event one version of a fact that can be corrected. The version
	// in force is the one last Issued; failing that, the one with the later Time;
	// then the last new one to arrive.
	ID     string    `json:"id,omitempty"`
	Issued time.Time `json:"issued,omitzero"`
	// Relayed says that Issued is only when a message was sent, and not when the result was reported.
	Relayed bool `json:"relayed,omitzero" doc:"Issued is when the message was sent, not when the result was reported"`
	// Claimed is the [Event.Claim] that the sender made, if Time or Issued has been put right since.
	Claimed time.Time `json:"-"`
	// Panel is the test or set of tests that was ordered, where several may share an order number: see [WholeOrder].
	Panel string `json:"panel,omitempty"`

	// By is the person who entered the event by hand. It is empty in a feed's.
	By string `json:"by,omitempty"`

	// Retracted withdraws the event with this ID. Without an ID, it strikes out
	// the reading with this Time, Code and Value (any value, if it has none), or cancels
	// the stay's latest admission, transfer or discharge, whichever is its Kind.
	Retracted bool `json:"retracted,omitzero"`

	// Received is the service's clock when it took the event. It is zero in files,
	// and has no bearing on the chart.
	Received time.Time `json:"received,omitzero"`
}

// compareVersions ranks two versions of one fact; the greater is in force.
func compareVersions(a, b *Event) int {
	return cmp.Or(
		compareBools(a.undated(), b.undated()),
		a.Issued.Compare(b.Issued),
		a.Time.Compare(b.Time),
	)
}

// undated reports a bare retraction, which outranks every other version.
func (e *Event) undated() bool { return e.Time.IsZero() && e.Issued.IsZero() }

// same reports whether two events say the same, whenever they were received.
func (e *Event) same(other *Event) bool {
	a, b := *e, *other
	if !a.Time.Equal(b.Time) || !a.Issued.Equal(b.Issued) {
		return false
	}
	a.Time, a.Issued, a.Claimed, a.Relayed, a.Panel, a.Received = b.Time, b.Issued, b.Claimed, b.Relayed, b.Panel, b.Received
	return a == b
}

// Claim returns when the sender said that it issued the event or, if it did not say, that the event happened.
func (e *Event) Claim() time.Time {
	if e.Claimed.IsZero() {
		return e.known().Truncate(time.Microsecond)
	}
	return e.Claimed
}

// repeats reports whether an event is an earlier one sent again, though its times may have been put right differently.
func (e *Event) repeats(earlier *Event) bool {
	again := *e
	if !earlier.Claimed.IsZero() && e.Claim().Equal(earlier.Claimed) {
		again.Time, again.Issued = earlier.Time, earlier.Issued
	}
	return again.same(earlier)
}

// hasReportTime reports whether Issued can be trusted to rank the event: it is the sender's, and more than a copy of Time.
func (e *Event) hasReportTime() bool {
	return !e.Issued.IsZero() && e.Issued.Sub(e.Time).Abs() >= time.Millisecond && e.issuedAsReported()
}

// issuedAsReported reports whether Issued is neither the time of a message, nor one that the service has put right.
func (e *Event) issuedAsReported() bool { return !e.Relayed && e.Claimed.IsZero() }

// CorrectionRank is what a feed adds to Issued if the sender marks a version as corrected.
const CorrectionRank = time.Microsecond

func (e *Event) isCorrection() bool {
	return time.Duration(e.Issued.Nanosecond())%time.Millisecond == CorrectionRank
}

// claimsLaterThan reports whether two versions both came from a clock that is ahead, and by that clock e is the later.
func (e *Event) claimsLaterThan(other *Event) bool {
	return e.Claimed.After(e.known()) && other.Claimed.After(other.known()) && e.Claimed.After(other.Claimed)
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}
