package api

import (
	"cmp"
	"context"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/planning"
)

func (s *server) planningRoutes() {
	const right = access.ViewTotals
	add(s, route{"list-wards", "GET /wards", right, "Each ward's totals"}, s.wards)
	addRaw(s, route{"get-occupancy", "GET /occupancy", right, "Forecast the beds in use"},
		s.occupancy, answers[planning.Result](s, jsonType, "text/csv"))
	add(s, route{"query-occupancy", "POST /occupancy", right, "The same, from a query that may hold daily admission counts"}, s.queryOccupancy)
	add(s, route{"list-past-occupancy", "GET /occupancy/history", right, "Stored forecasts of beds, and the censuses that followed"}, s.pastOccupancy)
	add(s, route{"get-track-record", "GET /occupancy/record", right, "How good past forecasts of beds were, by days ahead"}, s.trackRecord)
	addRaw(s, route{"get-drug-demand", "GET /drugs", right, "Forecast the demand for drugs"},
		s.drugs, answers[drugDemand](s, jsonType, "text/csv"))
}

// WardList is the totals of each ward.
type WardList struct {
	Wards []gateway.Ward `json:"wards"`
}

func (s *server) wards(ctx context.Context, _ *none) (list WardList, err error) {
	list.Wards, err = s.gateway.Wards.List(ctx)
	return list, err
}

type planInput struct {
	Ward         string         `query:"ward" doc:"The hospital by default"`
	Level        clinical.Level `query:"level" enum:"ward,icu"`
	Days         int            `query:"days" default:"7" minimum:"0" maximum:"28"`
	Step         string         `query:"step" example:"4h" doc:"Time between points: 4h, 8h, 12h or by default 1d"`
	Distribution bool           `query:"distribution" doc:"Also give the chance of every count"`
	Format       string         `query:"format" enum:"json,csv"`

	PerDay     optional `query:"per_day" doc:"Scenario: admissions a day"`
	Admissions float64  `query:"admissions" doc:"Scenario: admissions change by this share; 0.2 is a fifth more"`
	Doubling   float64  `query:"doubling" doc:"Scenario: admissions double in so many days, or halve if negative"`
	Ages       string   `query:"ages" example:"60-79=2,80+=1" doc:"Scenario: the age mix of admissions"`
	Stays      float64  `query:"stays" doc:"Scenario: stays lengthen by this share"`
	Closed     string   `query:"closed" example:"icu=2" doc:"Scenario: beds closed, by ward; all is the hospital, and all:icu intensive care"`
}

// optional is a number for which zero is not the same as absent.
type optional struct {
	Value float64
	set   bool
}

func (optional) Schema(huma.Registry) *huma.Schema { return &huma.Schema{Type: huma.TypeNumber} }
func (o *optional) Receiver() reflect.Value        { return reflect.ValueOf(o).Elem().Field(0) }
func (o *optional) OnParamSet(set bool, _ any)     { o.set = set }

func (in *planInput) query() (planning.Query, error) {
	step, stepErr := span("step", in.Step)
	ages, agesErr := planning.ParsePairs[float64](in.Ages)
	closed, closedErr := planning.ParsePairs[int](in.Closed)
	q := planning.Query{
		Ward: in.Ward, Level: in.Level, Days: &in.Days, Step: step, Distribution: in.Distribution,
		Scenario: planning.Scenario{Admissions: in.Admissions, Doubling: in.Doubling, Ages: ages, Stays: in.Stays, Closed: closed},
	}
	if in.PerDay.set {
		q.PerDay = &in.PerDay.Value
	}
	return q, cmp.Or(stepErr, agesErr, closedErr)
}

func (s *server) plan(ctx context.Context, in *planInput, drugs bool) (*planning.Result, error) {
	q, err := in.query()
	if err != nil {
		return nil, err
	}
	q.Drugs = drugs
	return s.gateway.Planning.Occupancy(ctx, q)
}

func (s *server) occupancy(ctx context.Context, in *planInput) (*document, error) {
	result, err := s.plan(ctx, in, false)
	switch {
	case err != nil:
		return nil, err
	case in.Format == "csv":
		return asCSV(result.FileName("beds"), result.WriteCSV)
	}
	return asJSON(jsonType, result)
}

func (s *server) queryOccupancy(ctx context.Context, in *struct{ Body planning.Query }) (*planning.Result, error) {
	return s.gateway.Planning.Occupancy(ctx, in.Body)
}

type drugDemand struct {
	AsOf     time.Time             `json:"as_of"`
	Scenario string                `json:"scenario,omitempty"`
	Drugs    []planning.DrugDemand `json:"drugs"`
	Notes    []string              `json:"notes,omitempty"`
}

func (s *server) drugs(ctx context.Context, in *planInput) (*document, error) {
	result, err := s.plan(ctx, in, true)
	switch {
	case err != nil:
		return nil, err
	case in.Format == "csv":
		return asCSV(result.FileName("drugs"), result.WriteDrugCSV)
	}
	return asJSON(jsonType, drugDemand{result.AsOf, result.Scenario, result.Drugs, result.Notes})
}

type trackRecordInput struct {
	Ward  string         `query:"ward" doc:"The hospital by default"`
	Level clinical.Level `query:"level" enum:"ward,icu"`
}

func (s *server) trackRecord(ctx context.Context, in *trackRecordInput) (planning.TrackRecord, error) {
	return s.gateway.Planning.TrackRecord(ctx, in.Ward, in.Level)
}

type pastOccupancyInput struct {
	Ward  string         `query:"ward" doc:"The hospital by default"`
	Level clinical.Level `query:"level" enum:"ward,icu"`
	Since time.Time      `query:"since" doc:"A week before until by default"`
	Until time.Time      `query:"until" doc:"The present by default"`
}

type occupancyRows struct {
	Rows []planning.Row `json:"rows" doc:"A row whose time is its as_of holds the census"`
}

func (s *server) pastOccupancy(ctx context.Context, in *pastOccupancyInput) (list occupancyRows, err error) {
	until := cmp.Or(in.Until, s.gateway.Hospital.Now().Add(time.Second))
	list.Rows, err = s.gateway.Planning.PastOccupancy(ctx, cmp.Or(in.Ward, planning.All), in.Level, cmp.Or(in.Since, until.Add(-clinical.Week)), until)
	return list, err
}
