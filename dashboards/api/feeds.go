package api

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/ingest/hl7"
	"github.com/wardcast/wardcast/store"
)

// maxEvents is the most bytes in one post of events.
const maxEvents = 64 << 20

func (s *server) feedRoutes() {
	addRaw(s, route{"post-events", "POST /events", access.SendEvents, "Send events, tables, HL7 v2 or FHIR"}, s.postEvents,
		upload(maxEvents, ingest.ContentTypes()...),
		answers[gateway.Receipt](s, jsonType, ingest.HL7.ContentType()))
	s.fhirRoutes()
	add(s, route{"list-rejections", "GET /rejections", access.Administer, "List input that was set aside"}, s.rejections)
	add(s, route{"replay-rejections", "POST /rejections/replay", access.Administer, "Read rejected input again"}, s.replay)
	add(s, route{"dismiss-rejections", "POST /rejections/dismiss", access.Administer, "Take rejected input off the lists"}, s.dismiss)
	add(s, route{"list-unmapped", "GET /unmapped", access.Administer, "Count the codes that no mapping explains"}, s.unmapped)
	add(s, route{"get-status", "GET /status", access.Administer, "How far behind each stage is"}, plain(s.gateway.Health.Status))
}

// Sending is what any sender may say of its input.
type Sending struct {
	Wait   string `query:"wait" enum:"false,true,stored" doc:"Answer once forecasts and alerts can be read (true), or are also in the store (stored)"`
	Source string `query:"source" maxLength:"200" doc:"The sender, for its mapping and in rejections; the token's name by default"`
	Type   string `header:"Content-Type"`
}

type eventsInput struct {
	Sending
	Accept  string `header:"Accept" doc:"The type of HL7 v2 asks for an ACK in place of JSON, and FHIR's for a FHIR reply"`
	RawBody []byte
}

// wants reports whether an Accept header names a format before any other that is known, plain JSON included. FHIR clients may list XML first.
func wants(accept string, format ingest.Format) bool {
	for kind := range strings.SplitSeq(accept, ",") {
		if wanted, known := ingest.FormatOf(kind); known {
			return wanted == format
		}
	}
	return false
}

func (s *server) postEvents(ctx context.Context, in *eventsInput) (*feedReply, error) {
	format, ok := ingest.FormatOf(in.Type)
	if !ok {
		return nil, gateway.Refuse(http.StatusUnsupportedMediaType, "cannot read %s: set Content-Type to one of %s",
			in.Type, strings.Join(ingest.ContentTypes(), ", "))
	}
	if format == ingest.FHIR && wants(in.Accept, ingest.FHIR) {
		return s.postFHIR(ctx, &fhirInput{in.Sending, in.RawBody})
	}
	receipt, err := s.receive(ctx, in.Sending, in.RawBody, format)
	if err != nil {
		return nil, err
	}
	if wants(in.Accept, ingest.HL7) { // as the MLLP listener would answer
		acks := hl7.Acks(in.RawBody, rejectionsOf(receipt), nil)
		return &feedReply{Status: http.StatusOK, Type: ingest.HL7.ContentType(), Body: bytes.Join(acks, nil)}, nil
	}
	answer, err := asJSON(jsonType, receipt)
	return &feedReply{Status: http.StatusOK, Type: answer.Type, Body: answer.Body}, err
}

func (s *server) receive(ctx context.Context, in Sending, input []byte, format ingest.Format) (gateway.Receipt, error) {
	receipt, err := s.gateway.Feeds.Receive(ctx, input, cmp.Or(in.Source, access.From(ctx).Name), format)
	if err == nil && in.Wait != "" && in.Wait != "false" {
		err = s.gateway.Feeds.Wait(ctx, in.Wait == "stored")
	}
	return receipt, err
}

func rejectionsOf(receipt gateway.Receipt) []clinical.Rejection {
	rejections := make([]clinical.Rejection, len(receipt.Rejected))
	for i, r := range receipt.Rejected {
		rejections[i] = clinical.Rejection{Line: r.Line, Reason: r.Reason, Cause: r.Cause, Code: r.Code}
	}
	return rejections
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
	list.Rejections, list.Next, err = s.gateway.Feeds.Rejections(ctx, in.filter())
	return list, err
}

func (s *server) replay(ctx context.Context, in *rejectionsInput) (gateway.Replayed, error) {
	if err := in.unpaged("a replay"); err != nil {
		return gateway.Replayed{}, err
	}
	return s.gateway.Feeds.Replay(ctx, in.filter())
}

type dismissal struct {
	Dismissed int `json:"dismissed"`
}

func (s *server) dismiss(ctx context.Context, in *rejectionsInput) (done dismissal, err error) {
	if err := in.unpaged("a dismissal"); err != nil {
		return done, err
	}
	done.Dismissed, err = s.gateway.Feeds.Dismiss(ctx, in.filter())
	return done, err
}

func (in *rejectionsInput) unpaged(what string) error {
	if in.Limit != 0 || in.Cursor != "" {
		return gateway.Refuse(http.StatusUnprocessableEntity, "%s takes all that its filter picks, so it has no limit or cursor", what)
	}
	return nil
}

type unmappedList struct {
	Unmapped []store.Tally `json:"unmapped"`
}

func (s *server) unmapped(ctx context.Context, _ *none) (list unmappedList, err error) {
	list.Unmapped, err = s.gateway.Feeds.Tallies(ctx, clinical.Unmapped)
	return list, err
}
