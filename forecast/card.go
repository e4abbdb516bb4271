package forecast

import "time"

// Card says what a model was trained on and how well it validated.
type Card struct {
	Stage      string     `json:"stage"` // network, learner, hybrid or static
	Seed       uint64     `json:"seed"`
	Data       Data       `json:"data"`
	Validation Validation `json:"validation"`
	Thresholds Thresholds `json:"thresholds"`
	// BaseRates names the forecasts, such as p_death, that had too few outcomes
	// to learn from. They are smoothed rates that ignore the patient's readings.
	BaseRates []string `json:"base_rates"`
	// Predictors ranks the variables behind "death" and "stay", strongest first.
	Predictors map[string][]string `json:"predictors"`
	Inputs     []Input             `json:"inputs"`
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
	// Passed says that the model may page; Reason says why not.
	Passed bool   `json:"passed"`
	Reason string `json:"reason,omitempty"`

	Folds          int     `json:"folds"`
	Death          Skill   `json:"death"`
	Deteriorate24h Skill   `json:"deteriorate_24h"`
	StayMAE        float64 `json:"stay_mae_days"`
	StayCover80    float64 `json:"stay_cover_80"`
}

// Skill scores the chances given to one kind of event.
type Skill struct {
	Events    int     `json:"events"` // stays that had it
	Rate      float64 `json:"rate"`   // share of forecasts that it followed
	AUROC     float64 `json:"auroc"`
	Brier     float64 `json:"brier"`
	BaseBrier float64 `json:"base_brier"` // of always forecasting Rate
	Slope     float64 `json:"calibration_slope"`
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
