package gateway

import (
	"context"
	"maps"
	"net/http"
	"time"

	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/triage"
)

// Triaged is an assessment, with the findings that it was asked about.
type Triaged struct {
	Findings triage.Findings `json:"findings"`
	triage.Assessment
}

// Triage assesses some findings with one of the TriageModels. If a stay is
// named, its chart fills in the rest; an empty finding keeps that one out.
func (d *Desk) Triage(ctx context.Context, model, stay string, typed triage.Findings) (Triaged, error) {
	if err := d.Need(ctx, access.ViewPatients); err != nil {
		return Triaged{}, err
	}
	m := d.TriageModels[model]
	if m == nil {
		return Triaged{}, Refuse(http.StatusNotFound, "no triage model is named %q; serve loads them with --triage", model)
	}
	findings := triage.Findings{}
	if stay != "" {
		view, err := d.Stay(ctx, stay, time.Time{})
		if err != nil {
			return Triaged{}, err
		}
		maps.Copy(findings, m.Fill(view.Chart, view.AsOf))
	}
	maps.Copy(findings, typed)
	assessment, err := m.Predict(findings)
	if err != nil {
		err = invalid("%w", err)
	}
	return Triaged{findings, assessment}, err
}
