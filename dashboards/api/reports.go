package api

import (
	"context"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/study/report"
)

func (s *server) reportRoutes() {
	addRaw(s, route{"get-report", "GET /report", access.ViewTotals, "Observations, alerts, answers and outcomes, by ward and week"},
		s.report, answers[report.Report](s, jsonType, "text/csv"))
}

type reportInput struct {
	From           string          `query:"from" example:"2030-01-07" doc:"The first day, in the hospital's zone. By default the report covers eight weeks"`
	Through        string          `query:"through" doc:"The last day. Today by default"`
	CompareFrom    string          `query:"compare_from" doc:"The first day of a period to compare with"`
	CompareThrough string          `query:"compare_through" doc:"Its last day"`
	Wards          []string        `query:"ward,explode" doc:"By default all that the caller may see"`
	Priority       alerts.Priority `query:"priority" enum:"low,medium,high" doc:"Leave out lower alerts"`
	Wait           bool            `query:"wait" doc:"Count every change that has been accepted, however long that takes"`
	Format         string          `query:"format" enum:"json,csv,unalerted" doc:"unalerted is CSV of the deteriorations that had no alert before them"`
}

func (s *server) report(ctx context.Context, in *reportInput) (*document, error) {
	if in.Format == "unalerted" { // an empty list would say that there were none
		if err := s.gateway.Audit.Need(ctx, access.ViewPatients); err != nil {
			return nil, err
		}
	}
	isCSV := in.Format == "csv" || in.Format == "unalerted" // it cannot say that it is incomplete
	r, err := s.gateway.Reports.Get(ctx, gateway.ReportRequest{
		Period: report.Dates{From: in.From, Through: in.Through}, Compare: report.Dates{From: in.CompareFrom, Through: in.CompareThrough},
		Wards: in.Wards, Priority: in.Priority, Wait: in.Wait || isCSV, Strict: isCSV,
	})
	switch {
	case err != nil:
		return nil, err
	case in.Format == "csv":
		return asCSV("report.csv", r.WriteCSV)
	case in.Format == "unalerted":
		return asCSV("unalerted.csv", r.WriteUnalerted)
	}
	return asJSON(jsonType, r)
}
