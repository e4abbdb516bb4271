package monitor

import (
	"encoding/json"
	"slices"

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
	// Models each forecast every stay. All but one at most are Silent.
	Models []Model `json:"models,omitempty"`
}

// A Model is a forecast model, with the use that is made of it.
type Model struct {
	ID   string `json:"id"`
	Role Role   `json:"role"`
	// PagingOutcomes are the named outcomes whose alerts may page. Each has that right by itself, whether the role is Paging or Shadow.
	PagingOutcomes []string `json:"paging_outcomes,omitempty"`
	// Loaded is the model that ID names. Whoever reads the log supplies it, or leaves it nil if it cannot be loaded.
	Loaded *forecast.Model `json:"-"`
}

// A Role says what becomes of a model's forecasts.
type Role string

// The roles. The model that is Paging or in Shadow is the model in force.
const (
	Paging Role = "paging" // they are stored and shown, and raise alerts that page
	Shadow Role = "shadow" // they are stored and shown, and raise alerts that page nobody
	Silent Role = "silent" // they are only stored
)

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
