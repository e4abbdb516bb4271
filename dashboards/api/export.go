package api

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/ingest"
)

type exportInput struct {
	Format     string   `query:"format" enum:"csv,jsonl,parquet" default:"csv"`
	Since      string   `query:"since" doc:"Only stays that lasted until this time, or this date in the hospital's zone"`
	Until      string   `query:"until" doc:"Only what happened before this time or date"`
	Wards      []string `query:"ward,explode" doc:"Only stays that were on one of these wards"`
	ReplaceIDs bool     `query:"replace_ids" doc:"Replace the ids of patients and stays, and leave out names and beds"`
	NoNames    bool     `query:"no_names"`
}

func (s *server) export(ctx context.Context, in *exportInput) (*huma.StreamResponse, error) {
	since, sinceErr := s.timeOrDate("since", in.Since)
	until, untilErr := s.timeOrDate("until", in.Until)
	if err := cmp.Or(sinceErr, untilErr); err != nil {
		return nil, err
	}
	run, err := s.gateway.Exports.Begin(ctx, gateway.Selection{Since: since, Until: until, Wards: in.Wards, ReplaceIDs: in.ReplaceIDs, NoNames: in.NoNames})
	if err != nil {
		return nil, err
	}
	name := "events." + in.Format
	format := ingest.FormatOfPath(name)
	return &huma.StreamResponse{Body: func(reply huma.Context) {
		reply.SetHeader("Content-Type", format.ContentType())
		reply.SetHeader("Content-Disposition", "attachment; filename="+name)
		out := ingest.NewWriter(reply.BodyWriter(), format)
		err := run(out.Event)
		if err == nil {
			err = out.Flush()
		}
		if err != nil {
			slog.Warn("an export was cut off", "error", err)
			panic(http.ErrAbortHandler) // breaks the connection, so that a part is not taken for the whole
		}
	}}, nil
}

// timeOrDate reads RFC 3339, or a date in the hospital's zone. Empty text is the zero time.
func (s *server) timeOrDate(name, text string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.ParseInLocation(layout, text, s.gateway.Hospital.Zone); err == nil || text == "" {
			return t, nil
		}
	}
	return time.Time{}, gateway.Refuse(http.StatusUnprocessableEntity, "%s: %q is not a date such as 2026-03-01, or a time such as 2026-03-01T08:00:00Z", name, text)
}
