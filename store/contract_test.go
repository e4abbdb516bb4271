package store_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/planning"
	"github.com/wardcast/wardcast/store"
	"github.com/wardcast/wardcast/store/storetest"
)

// An opener opens a new, empty store.
type opener func(testing.TB) *store.Store

var engines = []struct {
	name  string
	start func(testing.TB) opener
}{
	{"SQLite", func(testing.TB) opener { return func(tb testing.TB) *store.Store { return open(tb, tb.TempDir()) } }},
	{"ClickHouse", func(tb testing.TB) opener { return databases(storetest.ClickHouse(tb)) }},
	{"Current", func(tb testing.TB) opener { return databases(storetest.Current(tb)) }},
}

func databases(server *storetest.Server) opener {
	var n atomic.Int32
	return func(tb testing.TB) *store.Store { return open(tb, server.DSN(fmt.Sprint("db", n.Add(1)))) }
}

func open(tb testing.TB, where string) *store.Store {
	tb.Helper()
	s := must(store.Open(tb.Context(), where))(tb)
	tb.Cleanup(func() { s.Close() })
	return s
}

// TestContract holds every engine to the same promises.
func TestContract(t *testing.T) {
	for _, engine := range engines {
		t.Run(engine.name, func(t *testing.T) {
			t.Parallel()
			open := engine.start(t)
			for name, test := range map[string]func(*testing.T, *store.Store){
				"events read back":     eventsReadBack,
				"any batching":         anyBatchingGivesTheSameRecord,
				"known at":             knownAt,
				"merges":               merges,
				"ids of stays":         idsLeadToTheRightPatient,
				"bookings":             bookingsAreFoundByWhenTheyAreDue,
				"track record":         pastForecastsAreScored,
				"recent stays":         recentStays,
				"many patients":        manyPatients,
				"forecasts":            forecastsAreReplacedAndThinned,
				"several models":       eachModelKeepsItsForecasts,
				"alerts":               alertsStandAtTheirLatestRevision,
				"resolved alerts move": resolvedAlertsFollowTheirStay,
				"digests":              digestsFollowTheRecord,
				"paging":               paging,
				"rejections":           replayedRejectionsLeave,
				"deliveries":           deliveriesKeepTheirLatestOutcome,
				"position":             positionOnlyAdvances,
				"erase":                eraseLeavesNothingOfThePatient,
				"expire":               expireSparesOpenAndActiveRecords,
				"dump and load":        dumpAndLoad,
				"loads the first dump": loadsTheFirstDump,
			} {
				t.Run(name, func(t *testing.T) { test(t, open(t)) })
			}
		})
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

func rows[T any](found []T, _ string, err error) func(testing.TB) []T { return must(found, err) }

func check(tb testing.TB, err error) {
	tb.Helper()
	must(0, err)(tb)
}

func put(tb testing.TB, s *store.Store, batches ...store.Batch) {
	tb.Helper()
	for _, b := range batches {
		check(tb, s.Append(tb.Context(), b))
	}
}

func equal[T any](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateComparable(clinical.Value{}), cmpopts.EquateEmpty(), cmpopts.IgnoreUnexported(store.Batch{})); diff != "" {
		tb.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func each[T, V any](values []T, get func(T) V) (got []V) {
	for _, v := range values {
		got = append(got, get(v))
	}
	return got
}

// always asks for a record as it is now.
var always time.Time

func hour(n int) time.Time { return time.Date(2024, 3, 1, n, 0, 0, 0, time.UTC) }

func admit(patient, stay string, at int) clinical.Event {
	return clinical.Event{Time: hour(at), Received: hour(at), Patient: patient, Stay: stay, Kind: clinical.Admit, Ward: "east", Level: clinical.WardLevel}
}

func discharge(patient, stay string, at int) clinical.Event {
	return clinical.Event{Time: hour(at), Received: hour(at), Patient: patient, Stay: stay, Kind: clinical.Discharge, Value: clinical.Word("alive")}
}

func observe(patient, stay string, at int, code string, value float64) clinical.Event {
	return clinical.Event{Time: hour(at), Received: hour(at), Patient: patient, Stay: stay, Kind: clinical.Observation, Code: code, Value: clinical.Number(value)}
}

func merge(patient, survivor string, at int) clinical.Event {
	return clinical.Event{Time: hour(at), Received: hour(at), Patient: patient, Kind: clinical.Merge, Value: clinical.Word(survivor)}
}

func events(events ...clinical.Event) store.Batch { return store.Batch{Events: events} }

func foresee(patient, stay string, at int, death float64) forecast.Forecast {
	return forecast.Forecast{
		Stay: stay, Patient: patient, Ward: "east", Level: clinical.WardLevel, AsOf: hour(at), Model: "m1",
		Risk: forecast.Risk{Death: death, Severity: 2}, ICU: new(0.125), RemainingP50: 3, Drugs: map[string]float64{"insulin": 0.5},
	}
}

func notice(id, patient string, revision int, state alerts.State) alerts.Notice {
	return alerts.Notice{Key: fmt.Sprint(id, "-", revision), Change: alerts.Raised, Page: revision == 1, Alert: alerts.Alert{
		ID: id, Revision: revision, Rule: alerts.NEWS2, Priority: alerts.High, State: state, Stay: "stay-" + patient, Patient: patient,
		Ward: "east", Summary: "NEWS2 7", Opened: hour(1), Updated: hour(revision),
	}}
}

// everything has a row for each table, about one patient whose stay has ended.
func everything(patient string) store.Batch {
	stay := "stay-" + patient
	return store.Batch{
		Events:     []clinical.Event{admit(patient, stay, 0), observe(patient, stay, 1, "spo2", 91), discharge(patient, stay, 5)},
		Forecasts:  []forecast.Forecast{foresee(patient, stay, 1, 0.25)},
		Notices:    []alerts.Notice{notice("a-"+stay[len(stay)-1:], patient, 1, alerts.Open), notice("a-"+stay[len(stay)-1:], patient, 2, alerts.Resolved)},
		Deliveries: []deliver.Delivery{{Key: "k", Alert: "a", Channel: "pager", State: deliver.Delivered, Attempts: 1, Time: hour(1)}},
		Rejections: []clinical.Rejection{{ID: "r-" + patient, Time: hour(2), Source: "lab", Patient: patient, Cause: clinical.Implausible, Raw: patient}},
		Audit:      []store.Access{{Time: hour(3), Who: "nurse", Action: "view", Stay: stay, Status: 200}},
		Occupancy:  []planning.Row{{AsOf: hour(0), Ward: planning.All, Point: planning.Point{Time: hour(24), Band: planning.Band{Mean: 2.5, P10: 1, P50: 2, P90: 4}}}},
		Position:   store.Position{Log: "log", Seq: 7},
	}
}

// contents reads back what everything(patient) holds.
func contents(t *testing.T, s *store.Store, patient string) store.Batch {
	t.Helper()
	b := must(s.Export(t.Context(), patient))(t)
	b.Deliveries = rows(s.Deliveries(t.Context(), store.DeliveryFilter{}))(t)
	b.Occupancy = must(s.Occupancy(t.Context(), planning.All, "", always, always))(t)
	b.Position = store.Position{Log: "log", Seq: must(s.Position(t.Context(), "log"))(t)}
	return b
}
