package monitor

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/oversight"
	"github.com/wardcast/wardcast/forecast"
)

// Settings are the rules and the models that a Monitor applies.
type Settings struct {
	// Revision rises with each change; a Monitor ignores all but a higher one.
	Revision uint64       `json:"revision"`
	Rules    alerts.Rules `json:"rules"`
	// Replay says that the clock follows the events, and not the wall.
	Replay bool `json:"replay,omitempty"`
	// AlertsOnly is for a rehearsal. The Monitor then puts out no events or forecasts, and its alerts name no factors.
	AlertsOnly bool `json:"-"`
	// Trial says that the whole service is a silent trial: it records its pages, and sends none.
	Trial bool `json:"trial,omitempty"`
	// Models each forecast every stay. All but one at most are Silent.
	Models []Model `json:"models,omitempty"`
}

// A Model is a forecast model, with the use that is made of it.
type Model struct {
	ID   string `json:"id"`
	Role Role   `json:"role"`
	// PagingOutcomes are the named outcomes whose alerts may page. Each has that right by itself, whether the role is Paging or Shadow.
	PagingOutcomes []string `json:"paging_outcomes,omitempty"`
	// Since is when it became a candidate, and From the model that the service adapted it from, if it did.
	Since time.Time `json:"since,omitzero"`
	From  string    `json:"from,omitempty"`
	// Proposed says that there was enough evidence to promote it when the service last looked.
	Proposed bool `json:"proposed,omitempty"`
	// Proof is set if it was promoted on such evidence.
	Proof *oversight.Proof `json:"proof,omitempty"`
	// Loaded is the model that ID names. Whoever reads the log supplies it, or leaves it nil if it cannot be loaded.
	Loaded *forecast.Model `json:"-"`
}

// Origin returns the id of the model that this one was adapted from, or else its own.
func (m Model) Origin() string { return cmp.Or(m.From, m.ID) }

// A Role says what becomes of a model's forecasts.
type Role string

// The roles. The model that is Silent is the candidate, and any other is the model in force.
const (
	Paging Role = "paging" // they are stored and shown, and raise alerts that page
	Shadow Role = "shadow" // they are stored and shown, and raise alerts that page nobody
	// Unchecked forecasts are stored and shown with that mark. They raise no alert, and do not order the board.
	Unchecked Role = "unchecked"
	Silent    Role = "silent" // they are only stored
)

// Alerts reports whether a model with this role raises alerts.
func (r Role) Alerts() bool { return r == Paging || r == Shadow }

// Use gives a loaded model a role. It returns no models for nil.
func Use(model *forecast.Model, role Role) []Model {
	if model == nil {
		return nil
	}
	return []Model{{ID: model.ID(), Role: role, PagingOutcomes: oversight.ValidatedOutcomes(model.Card), Loaded: model}}
}

// InForce returns the model whose forecasts are shown, or the zero Model if there is none.
func (s Settings) InForce() Model {
	if i := slices.IndexFunc(s.Models, func(m Model) bool { return m.Role != Silent }); i >= 0 {
		return s.Models[i]
	}
	return Model{}
}

// Candidate returns the model that runs silently, or the zero Model if there is none.
func (s Settings) Candidate() Model {
	if i := slices.IndexFunc(s.Models, func(m Model) bool { return m.Role == Silent }); i >= 0 {
		return s.Models[i]
	}
	return Model{}
}

// Proposed returns the id of the model that is proposed for promotion, or "".
func (s Settings) Proposed() string {
	if i := slices.IndexFunc(s.Models, func(m Model) bool { return m.Proposed }); i >= 0 {
		return s.Models[i].ID
	}
	return ""
}

// triesModel reports whether a model is gathering the evidence that would let it page.
func (s Settings) triesModel() bool {
	return slices.ContainsFunc(s.Models, func(m Model) bool { return m.Role != Paging })
}

// applied returns the settings with the Rules told of a trial.
func (s Settings) applied() Settings {
	s.Rules.Trial = s.Trial
	return s
}

// UnmarshalJSON reads settings of any format. Format 1 names one model, and says whether it is in shadow.
func (s *Settings) UnmarshalJSON(data []byte) error {
	type fields Settings
	stored := struct {
		*fields
		Model  string `json:"model"`
		Shadow bool   `json:"shadow"`
	}{fields: (*fields)(s)}
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	if stored.Model != "" {
		s.Models = []Model{{ID: stored.Model, Role: Paging}}
		if stored.Shadow {
			s.Models[0].Role = Shadow
		}
	}
	return nil
}
