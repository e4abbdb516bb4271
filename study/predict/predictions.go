// Package predict writes forecasts, explanations and model cards for the command line.
package predict

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/internal/parallel"
	"github.com/wardcast/wardcast/internal/sheet"
)

// Table writes a CSV row for each moment of each question.
func Table(ctx context.Context, w io.Writer, m *forecast.Model, questions []Question) error {
	header := []string{
		"stay", "patient", "ward", "level", "as_of", "p_death", "p_icu", "p_deteriorate_24h", "p_deteriorate_7d",
		"severity", "remaining_p10", "remaining_p50", "remaining_p90",
	}
	for _, outcome := range m.Outcomes() {
		header = append(header, forecast.OutcomeColumn(outcome, 12), forecast.OutcomeColumn(outcome, 24))
	}
	for _, drug := range m.Drugs() {
		header = append(header, forecast.DrugPrefix+drug)
	}
	if _, err := fmt.Fprintln(w, sheet.Join(append(header, "hours"))); err != nil {
		return err
	}
	return lines(ctx, w, m, questions, func(t *forecast.Tracker, at time.Time, hours float64) ([]byte, error) {
		return []byte(sheet.Join(cells(t.Forecast(at), hours))), nil
	})
}

func cells(f forecast.Forecast, hours float64) []string {
	number := func(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
	icu := ""
	if f.ICU != nil {
		icu = number(*f.ICU)
	}
	row := []string{
		f.Stay, f.Patient, f.Ward, string(f.Level), f.AsOf.Format(time.RFC3339Nano),
		number(f.Death), icu, number(f.Deteriorate24h), number(f.Deteriorate7d),
		strconv.Itoa(f.Severity), number(f.RemainingP10), number(f.RemainingP50), number(f.RemainingP90),
	}
	for _, chance := range f.Named {
		row = append(row, number(chance))
	}
	return append(row, number(hours))
}

// JSONLines writes, for each moment of each question, its forecast with the outlook and the trajectory.
func JSONLines(ctx context.Context, w io.Writer, m *forecast.Model, questions []Question) error {
	type answer struct {
		Hours      float64             `json:"hours"`
		Forecast   forecast.Forecast   `json:"forecast"`
		Outlook    forecast.Outlook    `json:"outlook"`
		Trajectory forecast.Trajectory `json:"trajectory"`
	}
	return lines(ctx, w, m, questions, func(t *forecast.Tracker, at time.Time, hours float64) ([]byte, error) {
		return json.Marshal(answer{hours, t.Forecast(at), t.Outlook(at), t.Trajectory(at)}, json.Deterministic(true))
	})
}

// lines answers the questions on all cores, and writes the answers in order.
// One tracker follows a stay through all its moments, so the work is linear in them.
func lines(ctx context.Context, w io.Writer, m *forecast.Model, questions []Question,
	answer func(t *forecast.Tracker, at time.Time, hours float64) ([]byte, error),
) error {
	for batch := range slices.Chunk(questions, 128) {
		answers := make([][]byte, len(batch))
		err := parallel.Try(len(batch), func(i int) error {
			chart := batch[i].Chart
			tracker := m.Track(chart)
			for at := range batch[i].moments {
				line, err := answer(tracker, at, at.Sub(chart.Admitted()).Hours())
				if err := cmp.Or(err, ctx.Err()); err != nil {
					return err
				}
				answers[i] = append(append(answers[i], line...), '\n')
			}
			return nil
		})
		if err != nil {
			return err
		}
		if _, err := w.Write(slices.Concat(answers...)); err != nil {
			return err
		}
	}
	return nil
}
