package forecast

import (
	"slices"
	"time"

	"github.com/wardcast/wardcast/forecast/gate"
)

// Card says what a model was trained on and how well it validated.
type Card struct {
	Stage      string     `json:"stage"` // network, learner, hybrid or static
	Seed       uint64     `json:"seed"`
	Data       Data       `json:"data"`
	Validation Validation `json:"validation"`
	Thresholds Thresholds `json:"thresholds"`
	// From is the id of the model that this one was adapted from. The rest of the card is then of the local stays alone.
	From string `json:"from,omitempty"`
	// Sources credit the public data that the model, or one that it was adapted from, learnt from.
	Sources []Source `json:"sources,omitempty"`
	Note    string   `json:"note,omitempty"`
	// Deterioration names the outcomes that count as deterioration, besides death and a move to intensive care.
	Deterioration []string      `json:"deterioration,omitempty"`
	Outcomes      []OutcomeCard `json:"outcomes,omitempty"`
	// BaseRates names the forecasts, such as p_death, that had too few outcomes
	// to learn from. They are smoothed rates that only the prior on the readings moves.
	BaseRates []string `json:"base_rates"`
	// Predictors ranks the variables behind "death" and "stay", strongest first.
	Predictors map[string][]string `json:"predictors"`
	Inputs     []Input             `json:"inputs"`
	// Starter marks the model that comes with the program, which has seen no patient of the hospital that runs it.
	Starter bool `json:"starter,omitzero"`
}

// Source is a public data set.
type Source struct {
	Name    string `json:"name"`
	Makers  string `json:"makers"`
	Licence string `json:"licence"`
	Stays   int    `json:"stays"`
}

// OutcomeCard says how the forecasts of a named outcome validated.
type OutcomeCard struct {
	Name  string `json:"name"`
	Stays int    `json:"stays"` // training stays that had it
	// Passed says that these forecasts may page; Reason says why not.
	Passed    bool   `json:"passed"`
	Reason    string `json:"reason,omitempty"`
	Within24h Skill  `json:"within_24h"`
	// Thresholds are limits on OutcomeChance.Within24h.
	Thresholds Thresholds `json:"thresholds"`
}

// Outcome returns the card of a named outcome, if the model forecasts it.
func (c *Card) Outcome(name string) (OutcomeCard, bool) {
	i := slices.IndexFunc(c.Outcomes, func(o OutcomeCard) bool { return o.Name == name })
	if i < 0 {
		return OutcomeCard{}, false
	}
	return c.Outcomes[i], true
}

// Data describes the training stays.
type Data struct {
	Patients int       `json:"patients"`
	Stays    int       `json:"stays"`
	Open     int       `json:"open"` // stays that had not ended, taken as censored
	Deaths   int       `json:"deaths"`
	ICUMoves int       `json:"icu_moves"`
	From     time.Time `json:"from"` // first admission
	To       time.Time `json:"to"`   // last event
}

// Validation scores forecasts for training patients, each made by learners that had not seen that patient.
type Validation struct {
	// Passed says that the forecasts of deterioration may page; Reason says why not.
	Passed bool   `json:"passed"`
	Reason string `json:"reason,omitempty"`

	Folds          int     `json:"folds"`
	Death          Skill   `json:"death"`
	Deteriorate24h Skill   `json:"deteriorate_24h"`
	StayMAE        float64 `json:"stay_mae_days"`
	StayCover80    float64 `json:"stay_cover_80"`
}

// Skill scores the chances given to one kind of event. With no Events, its other figures mean nothing.
type Skill struct {
	Events    int     `json:"events"` // stays that had it
	Rate      float64 `json:"rate"`   // share of forecasts that it followed
	AUROC     float64 `json:"auroc"`
	Brier     float64 `json:"brier"`
	BaseBrier float64 `json:"base_brier"` // of always forecasting Rate
	Slope     float64 `json:"calibration_slope"`
	// The rivals that the gate compared it with.
	Baseline *gate.Rival `json:"baseline,omitempty"`
	NEWS2    *gate.Rival `json:"news2,omitempty"`
}

// Thresholds are default alert limits on Risk.Deteriorate24h. Zero means that none could be set.
type Thresholds struct {
	Warning float64 `json:"warning"`
	Urgent  float64 `json:"urgent"`
	// Budget is the pages per 100 patient-days that the two together were set for.
	Budget float64 `json:"budget"`
}

// Input describes a variable by each training stay's first reading of it, so that drift can be seen.
type Input struct {
	Code  string  `json:"code"`
	Unit  string  `json:"unit,omitempty"`
	Share float64 `json:"share"` // of stays that have a reading
	// The rest is set for numeric variables only.
	Mean    float64   `json:"mean"`
	SD      float64   `json:"sd"`
	Deciles []float64 `json:"deciles,omitempty"` // nine
}
