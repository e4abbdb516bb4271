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

// Table writes a CSV row for each question.
func Table(ctx context.Context, w io.Writer, m *forecast.Model, questions []Question) error {
	header := []string{
		"stay", "patient", "ward", "level", "as_of", "p_death", "p_icu", "p_deteriorate_24h", "p_deteriorate_7d",
		"severity", "remaining_p10", "remaining_p50", "remaining_p90",
	}
	for _, drug := range m.Drugs() {
		header = append(header, forecast.DrugPrefix+drug)
	}
	if _, err := fmt.Fprintln(w, sheet.Join(header)); err != nil {
		return err
	}
	return lines(ctx, w, questions, func(q Question) ([]byte, error) {
		return []byte(sheet.Join(cells(m.Track(q.Chart).Forecast(q.At), m.Drugs()))), nil
	})
}

func cells(f forecast.Forecast, drugs []string) []string {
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
	for _, drug := range drugs {
		row = append(row, number(f.Drugs[drug]))
	}
	return row
}

// JSONLines writes, for each question, its forecast with the outlook and the trajectory.
func JSONLines(ctx context.Context, w io.Writer, m *forecast.Model, questions []Question) error {
	type answer struct {
		Forecast   forecast.Forecast   `json:"forecast"`
		Outlook    forecast.Outlook    `json:"outlook"`
		Trajectory forecast.Trajectory `json:"trajectory"`
	}
	return lines(ctx, w, questions, func(q Question) ([]byte, error) {
		t := m.Track(q.Chart)
		return json.Marshal(answer{t.Forecast(q.At), t.Outlook(q.At), t.Trajectory(q.At)}, json.Deterministic(true))
	})
}

// lines answers the questions on all cores, and writes the answers in order.
func lines(ctx context.Context, w io.Writer, questions []Question, answer func(Question) ([]byte, error)) error {
	for batch := range slices.Chunk(questions, 512) {
		answers := make([][]byte, len(batch))
		err := parallel.Try(len(batch), func(i int) error {
			line, err := answer(batch[i])
			answers[i] = append(line, '\n')
			return cmp.Or(err, ctx.Err())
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
