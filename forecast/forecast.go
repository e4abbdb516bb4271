package forecast

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wardcast/wardcast/clinical"
)

// Risk is the part of a forecast that alert rules read.
type Risk struct {
	Death          float64 `json:"p_death"`           // before the stay ends
	Deteriorate24h float64 `json:"p_deteriorate_24h"` // death, or a move from ward to intensive care
	Deteriorate7d  float64 `json:"p_deteriorate_7d"`
	Severity       int     `json:"severity"` // 1 to 4; at least 3 in intensive care
}

// Forecast is what is expected of a stay, given that it is open at AsOf.
// Its JSON is one flat object, in which each drug is a member p_drug_NAME.
type Forecast struct {
	Stay    string         `json:"stay"`
	Patient string         `json:"patient"`
	Ward    string         `json:"ward"`
	Level   clinical.Level `json:"level"`
	AsOf    time.Time      `json:"as_of"`
	Model   string         `json:"model"`
	// Silent marks the forecast of a model that runs beside the one in force. It is stored, and not shown.
	Silent bool `json:"silent,omitzero"`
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

// fixedFields is a Forecast without its JSON methods.
type fixedFields Forecast

// MarshalJSON writes the forecast as one flat object.
func (f Forecast) MarshalJSON() ([]byte, error) {
	fixed, err := json.Marshal((*fixedFields)(&f))
	if err != nil || len(f.Drugs) == 0 {
		return fixed, err
	}
	object := append(make([]byte, 0, len(fixed)+48*len(f.Drugs)), fixed[:len(fixed)-1]...)
	for _, drug := range slices.Sorted(maps.Keys(f.Drugs)) {
		object, err = jsontext.AppendQuote(append(object, ','), DrugPrefix+drug)
		if err != nil {
			return nil, err
		}
		object = jsontext.AppendFloat(append(object, ':'), f.Drugs[drug], 64)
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
		drug, named := strings.CutPrefix(name, DrugPrefix)
		if chance, ok := value.(float64); ok && named {
			if f.Drugs == nil {
				f.Drugs = make(map[string]float64, len(flat.Rest))
			}
			f.Drugs[drug] = chance
		}
	}
	return nil
}
