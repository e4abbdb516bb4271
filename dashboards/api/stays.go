package api

import (
	"context"
	"iter"
	"net/http"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/ingest/fhir"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/monitor/filing"
)

func (s *server) stayRoutes() {
	const view = access.ViewPatients
	add(s, route{"list-stays", "GET /stays", view, "List the open stays"}, s.census)
	add(s, route{"get-stay", "GET /stays/{stay}", view, "A stay at a glance, with NEWS2 and its forecast"}, s.summary)
	add(s, route{"get-chart", "GET /stays/{stay}/chart", view, "The moves, observations, drugs, outcomes and unusable readings in force"}, s.chart)
	add(s, route{"list-events", "GET /stays/{stay}/events", view, "The events as they came, corrected and withdrawn ones too"}, s.events)
	add(s, route{"list-forecasts", "GET /stays/{stay}/forecasts", view, "The forecasts that were stored"}, s.forecasts)
	add(s, route{"get-outlook", "GET /stays/{stay}/outlook", view, "Ward, intensive care, discharge and death on each of 28 days"},
		tracked(s, (*forecast.Tracker).Outlook))
	add(s, route{"get-trajectory", "GET /stays/{stay}/trajectory", view, "Indicators and drugs in the next four slices"},
		tracked(s, (*forecast.Tracker).Trajectory))
	add(s, route{"get-explanation", "GET /stays/{stay}/explanation", view, "What the risk rests on, and what to measure next"},
		tracked(s, (*forecast.Tracker).Explain))
	addRaw(s, route{"get-risk-assessment", "GET /stays/{stay}/risk-assessment", view, "The forecast as a FHIR R4 RiskAssessment"},
		s.riskAssessment, answers[fhir.RiskAssessment](s, ingest.FHIR.ContentType()))
	add(s, route{"what-if", "POST /stays/{stay}/what-if", view, "Forecast with supposed observations and drugs"}, s.whatIf)
	s.chartingRoutes()
}

type censusInput struct {
	Ward string `query:"ward" doc:"All your wards by default"`
}

type stayList struct {
	Stays []monitor.Summary `json:"stays"`
}

func (s *server) census(ctx context.Context, in *censusInput) (list stayList, err error) {
	list.Stays, err = s.gateway.Wards.Stays(ctx, in.Ward)
	return list, err
}

// stayInput is a stay at some moment: the present by default.
type stayInput struct {
	Stay    string    `path:"stay"`
	At      time.Time `query:"at" doc:"The corrected record as of this moment"`
	KnownAt time.Time `query:"known_at" doc:"Only what had been received by this moment"`
}

func (s *server) view(ctx context.Context, in *stayInput) (*monitor.View, error) {
	if in.At.IsZero() {
		return s.gateway.Stays.Get(ctx, in.Stay, in.KnownAt)
	}
	return s.wholeView(ctx, in)
}

func (s *server) wholeView(ctx context.Context, in *stayInput) (*monitor.View, error) {
	view, err := s.gateway.Stays.Whole(ctx, in.Stay, in.KnownAt)
	if err != nil || in.At.IsZero() {
		return view, err
	}
	return s.gateway.Stays.Rewind(view, in.At)
}

func (s *server) summary(ctx context.Context, in *stayInput) (monitor.Summary, error) {
	if in.At.IsZero() && in.KnownAt.IsZero() {
		return s.gateway.Stays.Summary(ctx, in.Stay)
	}
	view, err := s.view(ctx, in)
	if err != nil {
		return monitor.Summary{}, err
	}
	return view.Summary, nil
}

// tracked makes a handler of a tracker's method.
func tracked[T any](s *server, ask func(*forecast.Tracker, time.Time) T) func(context.Context, *stayInput) (T, error) {
	return func(ctx context.Context, in *stayInput) (answer T, err error) {
		view, err := s.view(ctx, in)
		if err != nil {
			return answer, err
		}
		tracker, err := s.gateway.Stays.Track(view)
		if err != nil {
			return answer, err
		}
		return ask(tracker, view.AsOf), nil
	}
}

func (s *server) riskAssessment(ctx context.Context, in *stayInput) (*document, error) {
	f, err := tracked(s, (*forecast.Tracker).Forecast)(ctx, in)
	if err != nil {
		return nil, err
	}
	return asJSON(ingest.FHIR.ContentType(), fhir.Assess(filing.Assess(&f), f.Patient, f.Stay, f.AsOf, s.gateway.Hospital.Unchecked()))
}

type chart struct {
	Stay         string                        `json:"stay"`
	Patient      string                        `json:"patient"`
	Moves        []clinical.Move               `json:"moves"`
	Observations map[string][]clinical.Reading `json:"observations"`
	Drugs        map[string][]clinical.Reading `json:"drugs"`
	Outcomes     map[string][]clinical.Reading `json:"outcomes,omitempty" doc:"When each named outcome happened"`
	Unusable     map[string][]clinical.Reading `json:"unusable,omitempty" doc:"Readings that could not be read or were impossible; each value is the text that came"`
}

func (s *server) chart(ctx context.Context, in *stayInput) (chart, error) {
	view, err := s.wholeView(ctx, in)
	if err != nil {
		return chart{}, err
	}
	list := func(all iter.Seq2[string, *clinical.Series]) map[string][]clinical.Reading {
		readings := map[string][]clinical.Reading{}
		for code, series := range all {
			n := series.Len()
			if !in.At.IsZero() {
				n = series.Search(in.At)
			}
			if n > 0 {
				readings[code] = make([]clinical.Reading, n)
			}
			for i := range n {
				readings[code][i] = series.At(i)
			}
		}
		return readings
	}
	c := chart{
		Stay: view.Stay, Patient: view.Patient, Observations: list(view.Chart.Observations()), Drugs: list(view.Chart.Drugs()),
		Outcomes: list(view.Chart.Outcomes()), Unusable: list(view.Chart.Unusables()),
	}
	for _, move := range view.Chart.Moves() {
		if in.At.IsZero() || !move.Time.After(in.At) {
			c.Moves = append(c.Moves, move)
		}
	}
	return c, nil
}

type stayEventsInput struct {
	Stay    string    `path:"stay"`
	KnownAt time.Time `query:"known_at" doc:"Only what had been received by this moment"`
}

type eventList struct {
	Events []clinical.Event `json:"events"`
}

func (s *server) events(ctx context.Context, in *stayEventsInput) (list eventList, err error) {
	list.Events, err = s.gateway.Stays.Events(ctx, in.Stay, in.KnownAt)
	return list, err
}

type forecastsInput struct {
	Stay  string `path:"stay"`
	Every string `query:"every" example:"6h" doc:"Only the first of each such period"`
}

type forecastList struct {
	Forecasts []forecast.Forecast `json:"forecasts"`
}

func (s *server) forecasts(ctx context.Context, in *forecastsInput) (list forecastList, err error) {
	every, err := span("every", in.Every)
	if err == nil {
		list.Forecasts, err = s.gateway.Stays.Forecasts(ctx, in.Stay, every.Duration())
	}
	return list, err
}

// span reads an optional length of time.
func span(name, text string) (clinical.Span, error) {
	if text == "" {
		return 0, nil
	}
	span, err := clinical.ParseSpan(text)
	if err != nil {
		return 0, gateway.Refuse(http.StatusUnprocessableEntity, "%s: %w", name, err)
	}
	return span, nil
}
