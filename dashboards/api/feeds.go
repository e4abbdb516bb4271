package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/dashboards/desk"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/store"
)

// maxEvents is the most bytes in one post of events.
const maxEvents = 64 << 20

func (s *server) feedRoutes() {
	add(s, route{"post-events", "POST /events", access.SendEvents, "Send events, tables, HL7 v2 or FHIR"}, s.postEvents,
		upload(maxEvents, ingest.JSONLines.ContentType(), ingest.Table.ContentType(), ingest.HL7.ContentType(), ingest.FHIR.ContentType()))
	add(s, route{"list-rejections", "GET /rejections", access.Administer, "List input that was set aside"}, s.rejections)
	add(s, route{"replay-rejections", "POST /rejections/replay", access.Administer, "Read rejected input again"}, s.replay)
	add(s, route{"list-unmapped", "GET /unmapped", access.Administer, "Count the codes that no mapping explains"}, s.unmapped)
	add(s, route{"get-status", "GET /status", access.Administer, "How far behind each stage is"}, plain(s.desk.Status))
}

type eventsInput struct {
	Wait    string `query:"wait" enum:"false,true,stored" doc:"Answer once forecasts and alerts can be read (true), or are also in the store (stored)"`
	Source  string `query:"source" maxLength:"200" doc:"The sender, for its mapping and in rejections; the token's name by default"`
	Type    string `header:"Content-Type"`
	RawBody []byte
}

func (s *server) postEvents(ctx context.Context, in *eventsInput) (desk.Receipt, error) {
	format, ok := ingest.FormatOf(in.Type)
	if !ok {
		return desk.Receipt{}, desk.Refuse(http.StatusUnsupportedMediaType, "cannot read %s: set Content-Type to %s, %s, %s or %s",
			in.Type, ingest.JSONLines.ContentType(), ingest.Table.ContentType(), ingest.HL7.ContentType(), ingest.FHIR.ContentType())
	}
	receipt, err := s.desk.Receive(ctx, in.RawBody, cmp.Or(in.Source, access.From(ctx).Name), format)
	if err == nil && in.Wait != "" && in.Wait != "false" {
		err = s.desk.Wait(ctx, in.Wait == "stored")
	}
	return receipt, err
}

type rejectionsInput struct {
	ID     string         `query:"id"`
	Source string         `query:"source"`
	Cause  clinical.Cause `query:"cause" enum:"unreadable,implausible,unmapped"`
	Code   string         `query:"code"`
	Paging
}

func (in *rejectionsInput) filter() store.RejectionFilter {
	return store.RejectionFilter{ID: in.ID, Source: in.Source, Cause: in.Cause, Code: in.Code, Page: in.page()}
}

type rejectionList struct {
	Rejections []clinical.Rejection `json:"rejections"`
	Paged
}

func (s *server) rejections(ctx context.Context, in *rejectionsInput) (list rejectionList, err error) {
	list.Rejections, list.Next, err = s.desk.Rejections(ctx, in.filter())
	return list, err
}

func (s *server) replay(ctx context.Context, in *rejectionsInput) (desk.Replayed, error) {
	if in.Limit != 0 || in.Cursor != "" {
		return desk.Replayed{}, desk.Refuse(http.StatusUnprocessableEntity, "a replay takes all that its filter picks, so it has no limit or cursor")
	}
	return s.desk.Replay(ctx, in.filter())
}

type unmappedList struct {
	Unmapped []store.Tally `json:"unmapped"`
}

func (s *server) unmapped(ctx context.Context, _ *none) (list unmappedList, err error) {
	list.Unmapped, err = s.desk.Tallies(ctx, clinical.Unmapped)
	return list, err
}
