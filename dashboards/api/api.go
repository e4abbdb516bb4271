// Package api serves the HTTP API under /api/v1, and describes it at /openapi.json.
//
// A route only translates between HTTP and the [gateway.Gateway], which holds the
// rules. Errors are RFC 9457 problems.
package api

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/danielgtaylor/huma/v2/validation"

	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/internal/segment"
	"github.com/wardcast/wardcast/store"
)

// server is the API under construction, and what its routes call.
type server struct {
	gateway *gateway.Gateway
	api     huma.API
	tag     string // of the routes being added
}

// New returns the API's handler, which must stand behind [access.Guard.Protect].
func New(g *gateway.Gateway) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		access.Refuse(w, http.StatusNotFound, "no route takes "+r.Method+" here; /openapi.json lists them")
	})
	build(mux, g)
	return mux
}

// Describe returns what /openapi.json serves.
func Describe() *huma.OpenAPI { return build(http.NewServeMux(), &gateway.Gateway{}).OpenAPI() }

func build(mux *http.ServeMux, g *gateway.Gateway) huma.API {
	s := &server{gateway: g, api: humago.New(mux, config())}
	s.api.UseMiddleware(func(ctx huma.Context, next func(huma.Context)) {
		r, _ := humago.Unwrap(ctx)
		segment.Restore(r)
		next(ctx)
	})
	for _, group := range []struct {
		tag string
		add func()
	}{
		{"Feeds", s.feedRoutes}, {"Stays", s.stayRoutes}, {"Alerts", s.alertRoutes}, {"Triage", s.triageRoutes},
		{"Planning", s.planningRoutes}, {"Reports", s.reportRoutes}, {"Model", s.modelRoutes}, {"Administration", s.adminRoutes},
	} {
		s.tag = group.tag
		group.add()
	}
	describeDrugs(s.api.OpenAPI().Components.Schemas)
	return s.api
}

// route is one line of the API's table.
type route struct {
	id      string // the operation's name in generated clients
	pattern string // as for http.ServeMux, relative to /api/v1
	// right is checked before the request is read. The gateway may ask for more, such as the ward.
	right   access.Right
	summary string
}

// reply is an answer in JSON.
type reply[T any] struct{ Body T }

// add adds a route that answers with the JSON of what handle returns.
func add[In, Out any](s *server, r route, handle func(context.Context, *In) (Out, error), options ...func(*huma.Operation)) {
	addRaw(s, r, func(ctx context.Context, in *In) (*reply[Out], error) {
		out, err := handle(ctx, in)
		return &reply[Out]{out}, err
	}, options...)
}

// addRaw adds a route whose handler sets its own headers and body.
func addRaw[In, Out any](s *server, r route, handle func(context.Context, *In) (*Out, error), options ...func(*huma.Operation)) {
	op := r.operation(s.tag)
	if r.right != "" {
		op.Middlewares = huma.Middlewares{s.need(r.right)}
	}
	for _, option := range options {
		option(&op)
	}
	huma.Register(s.api, op, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handle(ctx, in)
		if err != nil {
			return nil, problem(r.id, err)
		}
		return out, nil
	})
	// Huma wants every raw body to be present, but an empty one is just no events.
	if body := op.RequestBody; body != nil {
		body.Required = false
	}
}

func (s *server) need(right access.Right) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		if err := s.gateway.Audit.Need(ctx.Context(), right); err != nil {
			_ = huma.WriteErr(s.api, ctx, gateway.Status(err), err.Error())
			return
		}
		next(ctx)
	}
}

// problem gives an error of the gateway its status and headers.
func problem(operation string, err error) error {
	status := gateway.Status(err)
	detail := err.Error()
	if wrong, ok := errors.AsType[gateway.ValueError](err); ok {
		detail = wrong.Code + ": " + detail
	} else if _, ok := errors.AsType[gateway.Query](err); ok {
		detail += `. If that is right, send it again with "confirmed": true`
	}
	answer := huma.NewError(status, detail)
	switch status {
	case http.StatusServiceUnavailable:
		return huma.ErrorWithHeaders(answer, http.Header{"Retry-After": {"1"}})
	case http.StatusInternalServerError:
		slog.Error("a request failed", "operation", operation, "error", err)
	}
	return answer
}

// nameCauses puts what huma found invalid into a problem's detail, which would only say that validation failed.
func nameCauses(_ huma.Context, _ string, answer any) (any, error) {
	if problem, ok := answer.(*huma.ErrorModel); ok && len(problem.Errors) > 0 {
		var causes []string
		for _, e := range problem.Errors {
			if e.Message == validation.MsgExpectedMatchAtLeastOneSchema { // only a value has alternatives
				e.Message = `expected a number, or a word such as "yes"`
			}
			causes = append(causes, strings.TrimPrefix(e.Location+": "+e.Message, ": "))
		}
		problem.Detail = strings.Join(causes, "; ")
	}
	return answer, nil
}

// upload lets a route take a raw body of some types, up to a size.
func upload(limit int64, types ...string) func(*huma.Operation) {
	return func(op *huma.Operation) {
		op.MaxBodyBytes, op.BodyReadTimeout = limit, 5*time.Minute
		op.RequestBody = &huma.RequestBody{Content: map[string]*huma.MediaType{}}
		for _, name := range types {
			op.RequestBody.Content[name] = &huma.MediaType{}
		}
	}
}

// none is the input of a route that takes nothing, and the output of one that answers 204.
type none struct{}

// plain makes a handler of a method that takes no input.
func plain[T any](ask func(context.Context) (T, error)) func(context.Context, *none) (T, error) {
	return func(ctx context.Context, _ *none) (T, error) { return ask(ctx) }
}

// Paging picks part of a list, which runs from newest to oldest.
type Paging struct {
	Since  time.Time `query:"since"`
	Until  time.Time `query:"until" doc:"Not included"`
	Cursor string    `query:"cursor" doc:"The next of the page before"`
	Limit  int       `query:"limit" minimum:"1" maximum:"10000" doc:"100 by default"`
}

func (p Paging) page() store.Page {
	return store.Page{Since: p.Since, Until: p.Until, Cursor: p.Cursor, Limit: p.Limit}
}

// Paged ends every page of a list.
type Paged struct {
	Next string `json:"next,omitempty" doc:"The cursor of the next page; absent on the last"`
}
