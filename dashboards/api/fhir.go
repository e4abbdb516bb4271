package api

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/ingest/fhir"
)

// fhirBase is the address that a FHIR client takes for a server's.
const fhirBase = "/api/v1/fhir"

func (s *server) fhirRoutes() {
	replies := answers[map[string]any](s, ingest.FHIR.ContentType())
	takes := []func(*huma.Operation){upload(maxEvents, ingest.FHIR.ContentType()), replies}
	const right = access.SendEvents
	addRaw(s, route{"post-fhir", "POST /fhir", right, "Send a FHIR transaction, batch or notification"}, s.postFHIR, takes...)
	addRaw(s, route{"create-fhir", "POST /fhir/{type}", right, "Send a new FHIR resource"}, s.createFHIR, takes...)
	addRaw(s, route{"match-fhir", "PUT /fhir/{type}", right, "Send a FHIR resource as a conditional update"}, s.createFHIR, takes...)
	addRaw(s, route{"put-fhir", "PUT /fhir/{type}/{resource}", right, "Send a FHIR resource, as a Subscription does"}, s.putFHIR, takes...)
	addRaw(s, route{"delete-fhir", "DELETE /fhir/{type}/{resource}", right, "Refused, and listed among the rejections"}, s.deleteFHIR, replies)
	addRaw(s, route{"get-fhir-metadata", "GET /fhir/metadata", right, "The CapabilityStatement"}, func(context.Context, *none) (*document, error) {
		return &document{Type: ingest.FHIR.ContentType(), Body: fhir.Capabilities()}, nil
	}, replies)
}

// feedReply is an answer to a sender, whose status the handler chooses.
type feedReply struct {
	Status   int
	Type     string `header:"Content-Type"`
	Location string `header:"Location"`
	Body     []byte
}

type fhirInput struct {
	Sending
	RawBody []byte
}

func (s *server) postFHIR(ctx context.Context, in *fhirInput) (*feedReply, error) {
	posted, err := fhir.Post(in.RawBody)
	return s.receiveFHIR(ctx, in.Sending, posted, err)
}

type createInput struct {
	Kind string `path:"type"`
	Sending
	RawBody []byte
}

func (s *server) createFHIR(ctx context.Context, in *createInput) (*feedReply, error) {
	return s.putFHIR(ctx, &putInput{ResourcePath{Kind: in.Kind}, in.Sending, in.RawBody})
}

// ResourcePath names a FHIR resource.
type ResourcePath struct {
	Kind string `path:"type"`
	ID   string `path:"resource"`
}

type putInput struct {
	ResourcePath
	Sending
	RawBody []byte
}

func (s *server) putFHIR(ctx context.Context, in *putInput) (*feedReply, error) {
	posted, err := fhir.Put(in.Kind, in.ID, in.RawBody)
	return s.receiveFHIR(ctx, in.Sending, posted, err)
}

type deleteInput struct {
	ResourcePath
	Sending
}

func (s *server) deleteFHIR(ctx context.Context, in *deleteInput) (*feedReply, error) {
	return s.receiveFHIR(ctx, in.Sending, fhir.Delete(in.Kind, in.ID), nil)
}

// receiveFHIR reads what was posted, unless that is malformed, and answers as a FHIR server would.
func (s *server) receiveFHIR(ctx context.Context, in Sending, posted *fhir.Posted, malformed error) (*feedReply, error) {
	if strings.Contains(in.Type, "xml") && (malformed != nil || len(posted.Input) > 0) {
		return nil, gateway.Refuse(http.StatusUnsupportedMediaType, "send FHIR as %s", ingest.FHIR.ContentType())
	} else if malformed != nil {
		return nil, gateway.Refuse(http.StatusBadRequest, "%w", malformed)
	}
	receipt, err := s.receive(ctx, in, posted.Input, ingest.FHIR)
	if err != nil {
		return nil, err
	}
	reply := posted.Reply(rejectionsOf(receipt))
	if reply.Location != "" {
		reply.Location = fhirBase + "/" + reply.Location
	}
	return &feedReply{reply.Status, ingest.FHIR.ContentType(), reply.Location, reply.Body}, nil
}

// SpeakFHIR stands before the login. Under the FHIR base, and for a sender of events who asks for FHIR, it drops
// the parameters and the last slash that FHIR clients add, and gives every problem as an OperationOutcome.
func SpeakFHIR(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		path := strings.TrimSuffix(r.URL.Path, "/")
		isFHIR := strings.HasPrefix(path+"/", fhirBase+"/") || path == "/api/v1/events" && wants(r.Header.Get("Accept"), ingest.FHIR)
		if !isFHIR {
			next.ServeHTTP(w, r)
			return
		}
		query := r.URL.Query()
		maps.DeleteFunc(query, func(name string, _ []string) bool { return name != "wait" && name != "source" })
		r = r.Clone(r.Context())
		r.URL.Path, r.URL.RawPath, r.URL.RawQuery = path, "", query.Encode()
		held := &problemHolder{ResponseWriter: w}
		next.ServeHTTP(held, r)
		if held.status != 0 {
			var problem struct{ Title, Detail string }
			_ = json.Unmarshal(held.problem.Bytes(), &problem) // it is our own
			w.Header().Set("Content-Type", ingest.FHIR.ContentType())
			w.WriteHeader(held.status)
			_, _ = w.Write(fhir.Failure(held.status, problem.Title+": "+problem.Detail)) // the client has gone
		}
	}
}

// problemHolder holds back an answer that is a problem, and passes on any other.
type problemHolder struct {
	http.ResponseWriter
	status  int // of the problem, or 0
	problem bytes.Buffer
}

func (h *problemHolder) WriteHeader(status int) {
	if h.Header().Get("Content-Type") == "application/problem+json" {
		h.status = status
	} else {
		h.ResponseWriter.WriteHeader(status)
	}
}

func (h *problemHolder) Write(p []byte) (int, error) {
	if h.status != 0 {
		return h.problem.Write(p)
	}
	return h.ResponseWriter.Write(p)
}

// Unwrap is for [http.ResponseController].
func (h *problemHolder) Unwrap() http.ResponseWriter { return h.ResponseWriter }
