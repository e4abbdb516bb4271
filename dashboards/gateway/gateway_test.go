package gateway_test

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/planning"
	"github.com/wardcast/wardcast/store"
)

// pipeline holds two wards of one patient each, and counts the censuses taken.
type pipeline struct {
	censuses int
	trail    []store.Access
}

func (*pipeline) Now() time.Time { return time.Time{} }

func (p *pipeline) Census(context.Context, string) ([]monitor.Summary, error) {
	p.censuses++
	stays := make([]monitor.Summary, 2)
	stays[0].Stay, stays[0].Ward, stays[0].Name = "s1", "east", "Ada"
	stays[1].Stay, stays[1].Ward, stays[1].Name = "s2", "west", "Bea"
	stays[0].Patient, stays[1].Patient = "p1", "p2"
	return stays, nil
}

func (*pipeline) Alerts(context.Context) ([]alerts.Alert, error) {
	return []alerts.Alert{{ID: "hospital"}, {ID: "east", Ward: "east"}, {ID: "west", Ward: "west"}, {ID: "Bea's", Ward: "west", Stay: "s2"}}, nil
}

func (p *pipeline) Audit(_ context.Context, entry store.Access) error {
	p.trail = append(p.trail, entry)
	return nil
}

func (*pipeline) Stay(context.Context, string) (*monitor.View, error)         { panic("reached Stay") }
func (*pipeline) Fill(context.Context, *monitor.View, []clinical.Block) error { panic("reached Fill") }
func (*pipeline) Alert(context.Context, string) (alerts.Alert, error)         { panic("reached Alert") }
func (*pipeline) Changes(context.Context) <-chan string                       { return nil }
func (*pipeline) Note(context.Context, store.Batch) error                     { panic("reached Note") }
func (*pipeline) Stored(context.Context) error                                { panic("reached Stored") }

// open returns a gateway without a store or a log, so that a call that reaches either panics.
func open() (*gateway.Gateway, *pipeline) {
	p := &pipeline{}
	noCapacity := func() planning.Capacity { return planning.Capacity{} }
	return gateway.New(gateway.Options{Clock: p, Queries: p, Outputs: p, Reader: &ingest.Reader{}, Capacity: noCapacity}), p
}

func as(t *testing.T, role access.Role, wards ...string) context.Context {
	return access.With(t.Context(), access.Principal{Name: string(role), Role: role, Wards: wards})
}

// TestEveryMethodChecksRights finds the methods by reflection, so that it also covers those added later.
func TestEveryMethodChecksRights(t *testing.T) {
	unchecked := []string{
		"Audit.Note", "Health.Ready", "Triage.Offered", // these tell nothing of a patient
		"Hospital.Now", "Hospital.Replaying", "Hospital.Model", "Hospital.HasChannels", "Hospital.OnTrial", "Hospital.Unchecked", "Hospital.Proposes",
		"Hospital.Rules", "Hospital.Units", "Hospital.NEWS2Window", "Hospital.Convert",
		"Hospital.Reach",              // this needs an alert that a checked method returned
		"Stays.Rewind", "Stays.Track", // these need a view that a checked method returned
	}
	for _, subject := range reflect.VisibleFields(reflect.TypeFor[gateway.Gateway]()) {
		for _, field := range reflect.VisibleFields(subject.Type.Elem()) {
			if field.IsExported() && (subject.Name != "Hospital" || field.Type.Kind() == reflect.Interface) {
				t.Errorf("%s.%s can be reached without a check", subject.Name, field.Name)
			}
		}
		for i := range subject.Type.NumMethod() {
			name := subject.Name + "." + subject.Type.Method(i).Name
			if slices.Contains(unchecked, name) {
				continue
			}
			t.Run(name, func(t *testing.T) {
				g, p := open()
				method := reflect.ValueOf(*g).FieldByName(subject.Name).Method(i)
				args := []reflect.Value{reflect.ValueOf(t.Context())} // of nobody
				for j := 1; j < method.Type().NumIn(); j++ {
					args = append(args, reflect.Zero(method.Type().In(j)))
				}
				call := method.Call
				if method.Type().IsVariadic() {
					call = method.CallSlice
				}
				results := call(args)
				err, _ := reflect.TypeAssert[error](results[len(results)-1])
				if gateway.Status(err) != http.StatusForbidden || p.censuses > 0 || len(p.trail) != 1 {
					t.Errorf("error %v after %d censuses, with the audit trail %v", err, p.censuses, p.trail)
				}
			})
		}
	}
}

func TestBoardsShareOneCensusAndSeeOnlyTheirPart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, p := open()
		scopes := map[string]bool{}
		var board *gateway.Board
		for _, c := range []struct{ sees, ward, want string }{
			{"east", "", "[east] [Ada hospital east]"},
			{"west", "west", "[west] [Bea hospital west]"},
			{"*", "east", "[east west] [Ada hospital east]"},
			{"*", "", "[east west] [Ada Bea hospital east west]"},
		} {
			var err error
			board, err = g.Wards.OpenBoard(as(t, access.Clinician, c.sees), c.ward)
			if err != nil {
				t.Fatal(err)
			}
			census, err := board.Recent(t.Context())
			var shown []string
			for _, stay := range census.Stays {
				shown = append(shown, stay.Name)
			}
			for _, a := range census.General {
				shown = append(shown, a.ID)
			}
			if got := fmt.Sprint(census.Wards, shown); got != c.want || err != nil || scopes[census.Scope] {
				t.Errorf("%+v: got %s in the scope %s: %v", c, got, census.Scope, err)
			}
			scopes[census.Scope] = true
		}
		if _, err := g.Wards.OpenBoard(as(t, access.Clinician, "east"), "west"); gateway.Status(err) != http.StatusForbidden {
			t.Errorf("another ward's board: %v", err)
		}
		names, err := g.Wards.Subjects(as(t, access.Clinician, "east"),
			alerts.Alert{Patient: "p1", Stay: "s1", Ward: "east"}, alerts.Alert{Patient: "p2", Stay: "s2", Ward: "west"})
		if names[0].Present == nil || !slices.Equal(names, []gateway.Subject{{Name: "Ada", Stay: "s1", Present: names[0].Present}, {Name: "p2", Stay: "s2"}}) {
			t.Errorf("names for the ward east: %v, %v", names, err)
		}
		totals, err := g.Wards.Totals(as(t, access.Planner))
		if totals.Patients != 2 || totals.Wards["west"].Patients != 1 || p.censuses != 1 {
			t.Errorf("%+v from %d censuses: %v", totals, p.censuses, err)
		}

		time.Sleep(time.Millisecond)
		fresh, _ := board.Fresh(t.Context())
		fresh.Spent(100 * time.Millisecond)
		time.Sleep(2 * time.Second)
		paused, _ := board.Recent(t.Context())
		time.Sleep(time.Second)
		next, _ := board.Recent(t.Context())
		if fresh.Serial != 2 || paused.Serial != 2 || next.Serial != 3 {
			t.Errorf("serials %d, %d and %d, want 2, 2 and 3", fresh.Serial, paused.Serial, next.Serial)
		}
	})
}
