package alerts

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// A Priority says how soon someone must respond.
type Priority string

// The priorities, after the clinical responses of NEWS2.
const (
	Low    Priority = "low"    // review
	Medium Priority = "medium" // urgent
	High   Priority = "high"   // emergency
)

// Rank orders priorities from 1 for Low to 3 for High. Any other has rank 0.
func (p Priority) Rank() int {
	return slices.Index([]Priority{Low, Medium, High}, p) + 1
}

// A State is where an alert stands in its life.
type State string

// The states. A snoozed alert is Acknowledged until its snooze ends.
const (
	Open         State = "open"
	Acknowledged State = "acknowledged"
	Resolved     State = "resolved"
)

// An Alert is one episode of one problem. Its slices are shared between
// copies and must not be changed.
type Alert struct {
	ID       string   `json:"id"`
	Revision int      `json:"revision"` // 1 when raised, then one more for each notice
	Rule     Rule     `json:"rule"`
	Priority Priority `json:"priority"`
	State    State    `json:"state"`

	// Title and Version are the label and the version of a rule that is written as data.
	Title   string `json:"title,omitempty"`
	Version string `json:"version,omitempty"`

	// Basis is the last revision that changed what a person would answer. An action on an earlier one is refused.
	Basis int `json:"basis,omitzero"`

	// Stay and Patient are empty in an alert about a ward or the hospital.
	Stay    string `json:"stay"`
	Patient string `json:"patient,omitempty"`
	Ward    string `json:"ward"`
	Bed     string `json:"bed,omitempty"`

	// The texts never identify the patient, and name no reading but those in Inputs. See [Notice.Public].
	Summary string `json:"summary"`          // why: "NEWS2 7: resp_rate 26 (+3), …"
	Trend   string `json:"trend,omitempty"`  // what changed: "Up from 2, 4h earlier"
	Advice  string `json:"advice,omitempty"` // what to do next

	// Note is a Concern in its raiser's words, which may identify the patient.
	Note string `json:"note,omitempty"`
	// Review is the latest since the alert last called for a response.
	Review *BedsideReview `json:"review,omitempty"`

	Score   float64  `json:"score,omitzero"`    // a score's total, or the model's probability
	Inputs  []Input  `json:"inputs,omitempty"`  // the readings behind Summary
	Missing []string `json:"missing,omitempty"` // the rule's variables that had no reading
	Model   string   `json:"model,omitempty"`   // the id of the model, in a Risk alert

	// Muted says why the alert pages nobody at present: one of the Muted
	// constants, or an [Exclusion]. It is empty in one that may page.
	Muted string `json:"muted,omitempty"`
	// Round counts the times that the alert has called afresh for a response,
	// and Step the escalations within the present round.
	Round int `json:"round"`
	Step  int `json:"step"`
	// Paged lists everyone who has been paged about the alert.
	Paged []Audience `json:"paged,omitempty"`
	// WouldHavePaged counts the pages that a silent trial held back.
	WouldHavePaged int `json:"would_have_paged,omitzero"`

	Opened       time.Time `json:"opened"`
	Updated      time.Time `json:"updated"`         // the time of this revision
	Owner        string    `json:"owner,omitempty"` // who acknowledged or snoozed it
	SnoozedUntil time.Time `json:"snoozed_until,omitzero"`
}

// Label returns the name of the alert's rule for people to read.
func (a Alert) Label() string { return cmp.Or(a.Title, a.Rule.Label()) }

// An Input is a reading that an alert rests on.
type Input struct {
	Code  string    `json:"code"`
	Value string    `json:"value"`
	Unit  string    `json:"unit,omitempty"`
	Time  time.Time `json:"time"`
	// Text is the reading as people read it, in the hospital's units. The first release's alerts have none.
	Text string `json:"text,omitempty"`
}

// An Audience is what routes choose channels by.
type Audience struct {
	Ward     string   `json:"ward"`
	Priority Priority `json:"priority"`
	Step     int      `json:"step"`
	// At is when it was paged, by the log's clock. The first release's alerts do not say.
	At time.Time `json:"at,omitzero"`
	// Since is set if the audience stands for several pages, and is the time of the first.
	Since time.Time `json:"since,omitzero"`
}

// A Change is what happened to an alert.
type Change string

// The changes.
const (
	Raised     Change = "raised"
	Worsened   Change = "worsened"
	Called     Change = "paged"   // a page that had been held back, or is due to a new ward
	Updated    Change = "updated" // new values that call for no page
	Escalated  Change = "escalated"
	Moved      Change = "moved" // another ward, bed, stay or patient id
	Taken      Change = "acknowledged"
	Snoozed    Change = "snoozed"
	Undone     Change = "undone" // a person took back the last answer
	Reviewed   Change = "reviewed"
	Woken      Change = "snooze_ended"
	Corrected  Change = "corrected"  // a value that it rested on was corrected or withdrawn
	Cleared    Change = "cleared"    // resolved, as the problem has passed
	Closed     Change = "closed"     // resolved by a person
	Discharged Change = "discharged" // resolved, as the stay has ended in any way
	Joined     Change = "joined"     // resolved, as the patient's present stay has an alert of the same rule
	Erased     Change = "erased"     // resolved, as the patient's record was erased
	Retired    Change = "retired"    // resolved, as its rule was changed or removed
	Expired    Change = "expired"    // resolved after a day on show, as no reading could clear it
)

// A Notice is one revision of an alert, with the change that led to it. Its
// time is the alert's Updated. An alert's notices are its whole history.
type Notice struct {
	Alert
	// Key is the same on every delivery of this notice, and on no other.
	Key    string `json:"key"`
	Change Change `json:"change" doc:"raised, worsened, paged, updated, escalated, moved, acknowledged, snoozed, undone, reviewed, snooze_ended, corrected, cleared, closed, discharged, joined, retired or expired"`
	// Page is whether the notice asks someone to respond.
	Page bool `json:"page"`
	// WouldPage takes the place of Page in a silent trial.
	WouldPage bool   `json:"would_page,omitzero"`
	By        string `json:"by,omitempty"`
	Reason    string `json:"reason,omitempty"`
	// Outcome is how the stay ended, in a Discharged notice.
	Outcome clinical.Outcome `json:"outcome,omitempty"`
}

// Key returns the key of an alert's notice.
func Key(alert string, revision int) string { return fmt.Sprintf("%s-%d", alert, revision) }

// Audiences returns who must be told. A page goes to the alert's present
// audience. News that someone has taken the alert, or that it has ended or was
// mistaken, goes to all who were paged. Other notices are only for the record.
func (n Notice) Audiences() []Audience {
	if n.Page {
		return []Audience{n.audience()}
	}
	taken := n.Change == Taken || n.Change == Snoozed || n.Change == Undone && n.State == Acknowledged
	if taken || n.Change == Corrected || n.State == Resolved && n.Change != Reviewed {
		return n.Paged
	}
	return nil
}

func (a *Alert) audience() Audience {
	return Audience{Ward: a.Ward, Priority: a.Priority, Step: a.Step, At: a.Updated}
}

// shows reports whether a reading is among the alert's inputs.
func (a *Alert) shows(reading Input) bool {
	return slices.ContainsFunc(a.Inputs, func(in Input) bool {
		return in.Code == reading.Code && in.Value == reading.Value && in.Time.Equal(reading.Time)
	})
}

// revise starts the alert's next revision and returns its notice.
func (a *Alert) revise(change Change, now time.Time) Notice {
	a.Revision++
	a.Updated = now.UTC()
	if change != Escalated && change != Called && change != Woken { // these only ask again
		a.Basis = a.Revision
	}
	return Notice{Alert: *a, Key: Key(a.ID, a.Revision), Change: change}
}
