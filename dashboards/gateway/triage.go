package gateway

import (
	"context"
	"maps"
	"net/http"
	"time"

	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/triage"
)

// Triage applies the admission-time models.
type Triage struct {
	audit  *Audit
	stays  *Stays
	models map[string]*triage.Model
}

// Triaged is an assessment, with the findings that it was asked about.
type Triaged struct {
	Findings triage.Findings `json:"findings"`
	// Chart is set if a stay was named.
	Chart *triage.Charted `json:"chart,omitempty"`
	triage.Assessment
}

// Offered reports whether any triage model is loaded.
func (t *Triage) Offered() bool { return len(t.models) > 0 }

// Models returns the triage models by name.
func (t *Triage) Models(ctx context.Context) (map[string]*triage.Model, error) {
	if err := t.audit.Need(ctx, access.ViewPatients); err != nil {
		return nil, err
	}
	return maps.Clone(t.models), nil
}

// Assess assesses some findings with one of the models. If a stay is
// named, its chart at admission fills in the rest; an empty finding keeps that one out.
func (t *Triage) Assess(ctx context.Context, model, stay string, typed triage.Findings) (Triaged, error) {
	if err := t.audit.Need(ctx, access.ViewPatients); err != nil {
		return Triaged{}, err
	}
	m := t.models[model]
	if m == nil {
		return Triaged{}, Refuse(http.StatusNotFound, "no triage model is named %q; serve loads them with --triage", model)
	}
	findings := triage.Findings{}
	var charted *triage.Charted
	if stay != "" {
		view, err := t.stays.Get(ctx, stay, time.Time{})
		if err != nil {
			return Triaged{}, err
		}
		charted = new(m.FromChart(view.Chart, view.AsOf))
		maps.Copy(findings, charted.Findings)
	}
	maps.Copy(findings, typed)
	assessment, err := m.Predict(findings)
	if err != nil {
		err = invalid("%w", err)
	}
	return Triaged{findings, charted, assessment}, err
}
