package pages

import (
	"cmp"
	"html/template"
	"net/http"
	"slices"

	"github.com/wardcast/wardcast/alerts/oversight"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/internal/plot"
	"github.com/wardcast/wardcast/monitor"
)

type modelPage struct {
	*forecast.Model               // nil if none is loaded
	Width           clinical.Span // of a slice
	Role            monitor.Role
	Promoted        *oversight.Proof
	Scores          []scoreRow
	Standing        standing
	Network         network
	Verdict         oversight.Verdict
	Judged          bool // whether Verdict is known, which does not depend on the store
	Scorecard       oversight.Scorecard
	Problem         string // why there is no live evidence
}

// FewestStays is how many patients it takes to judge drift or the rate of alerts.
func (modelPage) FewestStays() int { return oversight.FewestStays }

type outcomeRow struct {
	forecast.OutcomeCard
	MayPage bool
}

// OutcomeRows has a row for each named outcome that the model forecasts.
func (p modelPage) OutcomeRows() (rows []outcomeRow) {
	for _, o := range p.Card.Outcomes {
		rows = append(rows, outcomeRow{o, slices.Contains(p.Verdict.PagingOutcomes, o.Name)})
	}
	return rows
}

func (s *Site) model(r *http.Request) (view, error) {
	inForce, err := s.gateway.Models.InForce(r.Context())
	if err != nil {
		return view{}, err
	}
	p := modelPage{Model: inForce.Loaded, Role: inForce.Role, Promoted: inForce.Proof}
	if p.Model != nil {
		p.Width, p.Network = clinical.Span(p.Slice), s.drawNetwork(p.Model.Network())
		p.Verdict, err = s.gateway.Models.Drift(r.Context())
		p.Judged = err == nil
		if p.Judged {
			p.Scorecard, err = s.gateway.Models.Scorecard(r.Context())
		}
		p.Scores = scoreRows(p.Card, p.Scorecard)
	}
	var standingErr error
	p.Standing.Standing, standingErr = s.gateway.Models.Standing(r.Context())
	if err = cmp.Or(err, standingErr); err != nil {
		p.Problem = err.Error()
	}
	p.Standing.CanAct = access.From(r.Context()).Can(access.Administer)
	return view{template: "model", title: "Model", section: "/model", data: p}, nil
}

// A network is a model's learned structure, as it is shown.
type network struct {
	Drawing    template.HTML
	Clusters   [][]string
	Links      []plot.Link
	Modularity float64
}

func (s *Site) drawNetwork(t *dbn.Template) (n network) {
	name := func(node string) string { return words(s.hospital.Catalogue.Label(node)) }
	clusters, modularity := t.Next().Graph().Clusters()
	var groups [][]string
	var loners []string
	for _, cluster := range clusters {
		var names []string
		for _, node := range cluster {
			names = append(names, name(t.Variables()[node].Name))
		}
		if len(names) == 1 {
			loners = append(loners, names...)
		} else {
			groups = append(groups, names)
		}
	}
	for _, arc := range t.Arcs() {
		link := plot.Link{From: name(arc.From), To: name(arc.To)}
		if arc.Lagged {
			link.Class = "dashed"
		}
		if arc.From != arc.To {
			n.Links = append(n.Links, link)
		}
	}
	n.Clusters, n.Modularity = groups, modularity
	n.Drawing = plot.Ring{Title: "The learned network; its clusters and arcs are listed below", Groups: append(groups, loners), Links: n.Links}.HTML()
	return n
}
