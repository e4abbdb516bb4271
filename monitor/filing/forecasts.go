package filing

import (
	"fmt"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/result"
	"github.com/wardcast/wardcast/forecast"
)

// A forecast is filed once its severity has risen, has been lower for fallGap, or has stood for forecastGap.
const fallGap, forecastGap = time.Hour, 6 * time.Hour

const forecastCode, forecastLabel = "forecast", "Forecast of deterioration"

// A forecastEntry is the last forecast that was filed.
type forecastEntry struct {
	entry
	Model    string `json:"model"`
	Severity int    `json:"severity"`
	// Stale says that a reading behind it has been corrected or withdrawn.
	Stale bool `json:"stale,omitzero"`
}

// NoteCorrections marks the last forecast for correction if some changes take away a reading behind it.
func (l *Ledger) NoteCorrections(changes []clinical.Change) {
	for _, c := range changes {
		if c.Withdrawn && !c.Since.After(l.Forecast.Time) {
			l.Forecast.Stale = true
		}
	}
}

// Reforecast returns what a stay's latest forecast calls for: a correction of the last one that was filed,
// a new one, both or neither. At makes the same model's forecast for an earlier moment, or nil.
func (l *Ledger) Reforecast(f *forecast.Forecast, at func(time.Time) *forecast.Forecast, shadow bool, now time.Time) (results []result.Result) {
	last := &l.Forecast
	if last.Stale || f.AsOf.Equal(last.Time) && (f.Severity != last.Severity || f.Model != last.Model) {
		if again := at(last.Time); again != nil {
			results = append(results, l.fileForecast(again, shadow))
		}
	}
	gap := f.AsOf.Sub(last.Time)
	if gap > 0 && (f.Severity > last.Severity || f.Model != last.Model || f.Severity < last.Severity && gap >= fallGap || gap >= forecastGap) {
		last.entry = entry{Time: f.AsOf, History: now.Sub(f.AsOf) >= historic}
		results = append(results, l.fileForecast(f, shadow))
	}
	return results
}

// WithdrawForecast withdraws the last forecast, if there is one.
func (l *Ledger) WithdrawForecast() []result.Result {
	last := l.Forecast
	if last.Version == 0 {
		return nil
	}
	l.Forecast, last.Version = forecastEntry{}, last.Version+1
	r := last.result(l, result.Forecast, forecastCode)
	r.Status, r.Label, r.Forecast = result.Withdrawn, forecastLabel, &result.Assessment{Model: last.Model, Severity: last.Severity}
	return []result.Result{r}
}

func (l *Ledger) fileForecast(f *forecast.Forecast, shadow bool) result.Result {
	last := &l.Forecast
	last.Version, last.Model, last.Severity, last.Stale = last.Version+1, f.Model, f.Severity, false
	r := last.result(l, result.Forecast, forecastCode)
	r.Label, r.Note, r.Forecast = forecastLabel, "wardcast model "+f.Model, new(Assess(f))
	if shadow {
		r.Note += ", in shadow: it does not meet this hospital's conditions for paging"
		if r.Version == 1 {
			r.Status = result.Preliminary
		}
	}
	return r
}

// Assess returns the figures of a forecast that the record takes.
func Assess(f *forecast.Forecast) result.Assessment {
	chances := []result.Chance{
		{Code: "p_death", Label: "Death before this stay ends", Chance: f.Death},
		{Code: "p_deteriorate_24h", Label: "Death, or a move to intensive care, within 24 hours", Chance: f.Deteriorate24h, Within: clinical.Day},
		{Code: result.Graded, Label: "Death, or a move to intensive care, within 7 days", Chance: f.Deteriorate7d, Within: clinical.Week},
	}
	if f.ICU != nil {
		chances = append(chances, result.Chance{Code: "p_icu", Label: "A move to intensive care before this stay ends", Chance: *f.ICU})
	}
	for _, o := range f.Outcomes {
		chances = append(chances, outcomeChance(o.Name, 12, o.Within12h), outcomeChance(o.Name, 24, o.Within24h))
	}
	return result.Assessment{Model: f.Model, Severity: f.Severity, Chances: chances}
}

func outcomeChance(name string, hours int, chance float64) result.Chance {
	return result.Chance{
		Code: forecast.OutcomeColumn(name, hours), Label: fmt.Sprintf("%s within %d hours", name, hours), Chance: chance, Within: time.Duration(hours) * time.Hour,
	}
}
