package forecast

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wardcast/wardcast/clinical"
)

// Risk is the part of a forecast that alert rules read.
type Risk struct {
	Death          float64 `json:"p_death"`           // before the stay ends
	Deteriorate24h float64 `json:"p_deteriorate_24h"` // death, a move from ward to intensive care, or an outcome that the model counts
	Deteriorate7d  float64 `json:"p_deteriorate_7d"`
	Severity       int     `json:"severity"` // 1 to 4; held to what the place and the bedside readings allow
	// Outcomes are the chances of the named outcomes, in the order of their names.
	Outcomes []OutcomeChance `json:"-"`
}

// OutcomeChance is the chance that a named outcome happens soon.
type OutcomeChance struct {
	Name      string  `json:"name"`
	Within12h float64 `json:"within_12h"`
	Within24h float64 `json:"within_24h"`
}

// Outcome returns the chances of a named outcome, if the model forecasts it.
func (r Risk) Outcome(name string) (OutcomeChance, bool) {
	i := slices.IndexFunc(r.Outcomes, func(o OutcomeChance) bool { return o.Name == name })
	if i < 0 {
		return OutcomeChance{}, false
	}
	return r.Outcomes[i], true
}

// Forecast is what is expected of a stay, given that it is open at AsOf.
// Its JSON is one flat object, in which each drug is a member p_drug_NAME, and
// each outcome has the members p_outcome_NAME_12h and p_outcome_NAME_24h.
type Forecast struct {
	Stay    string         `json:"stay"`
	Patient string         `json:"patient"`
	Ward    string         `json:"ward"`
	Level   clinical.Level `json:"level"`
	AsOf    time.Time      `json:"as_of"`
	Model   string         `json:"model"`
	// Silent marks the forecast of a model that runs beside the one in force. It is stored, and not shown.
	Silent bool `json:"silent,omitzero"`
	// Unchecked marks the forecast of a model that has not yet been checked on this hospital's patients.
	Unchecked bool `json:"unchecked,omitzero"`
	// Made is when the service made a forecast that it stored, by its own clock.
	Made time.Time `json:"made,omitzero"`
	Risk

	// ICU is the chance of a move from ward to intensive care before the stay
	// ends. It is nil if the model learnt from no time on a ward.
	ICU *float64 `json:"p_icu"`

	// Quantiles of the days until the stay ends, alive or dead.
	RemainingP10 float64 `json:"remaining_p10"`
	RemainingP50 float64 `json:"remaining_p50"`
	RemainingP90 float64 `json:"remaining_p90"`

	// Drugs holds each drug's chance of being given in the next seven days.
	// It is expected demand, never advice.
	Drugs map[string]float64 `json:"-"`
}

// DrugPrefix begins the name of a drug's chance in JSON and CSV.
const DrugPrefix = "p_drug_"

const outcomePrefix = "p_outcome_"

// OutcomeColumn names an outcome's chance within 12 or 24 hours, in JSON and CSV.
func OutcomeColumn(name string, hours int) string {
	return outcomePrefix + name + "_" + strconv.Itoa(hours) + "h"
}

// Named yields the chances whose names depend on the model: the outcomes', and then the drugs'.
func (f *Forecast) Named(yield func(name string, chance float64) bool) {
	for _, o := range f.Outcomes {
		if !yield(OutcomeColumn(o.Name, 12), o.Within12h) || !yield(OutcomeColumn(o.Name, 24), o.Within24h) {
			return
		}
	}
	for _, drug := range slices.Sorted(maps.Keys(f.Drugs)) {
		if !yield(DrugPrefix+drug, f.Drugs[drug]) {
			return
		}
	}
}

// fixedFields is a Forecast without its JSON methods.
type fixedFields Forecast

// MarshalJSON writes the forecast as one flat object.
func (f Forecast) MarshalJSON() ([]byte, error) {
	fixed, err := json.Marshal((*fixedFields)(&f))
	if err != nil {
		return nil, err
	}
	object := slices.Grow(fixed[:len(fixed)-1], 48*(len(f.Drugs)+2*len(f.Outcomes)))
	for name, chance := range f.Named {
		if object, err = jsontext.AppendQuote(append(object, ','), name); err != nil {
			return nil, err
		}
		object = jsontext.AppendFloat(append(object, ':'), chance, 64)
	}
	return append(object, '}'), nil
}

// UnmarshalJSON reads what MarshalJSON writes, and ignores other members.
func (f *Forecast) UnmarshalJSON(data []byte) error {
	var flat struct {
		Fixed fixedFields    `json:",embed"`
		Rest  map[string]any `json:",embed"`
	}
	if err := json.Unmarshal(data, &flat); err != nil {
		return err
	}
	*f = Forecast(flat.Fixed)
	for name, value := range flat.Rest {
		chance, ok := value.(float64)
		if drug, named := strings.CutPrefix(name, DrugPrefix); ok && named {
			if f.Drugs == nil {
				f.Drugs = make(map[string]float64, len(flat.Rest))
			}
			f.Drugs[drug] = chance
		}
		if outcome := strings.TrimSuffix(strings.TrimPrefix(name, outcomePrefix), "_12h"); ok && name == OutcomeColumn(outcome, 12) {
			later, _ := flat.Rest[OutcomeColumn(outcome, 24)].(float64)
			f.Outcomes = append(f.Outcomes, OutcomeChance{outcome, chance, later})
		}
	}
	slices.SortFunc(f.Outcomes, func(a, b OutcomeChance) int { return strings.Compare(a.Name, b.Name) })
	return nil
}
