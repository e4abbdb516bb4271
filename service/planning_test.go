package service

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/planning"
)

func TestBookingsAndASilentFeedReachThePlannerAndOutlastARestart(t *testing.T) {
	testenv.Slow(t)
	options := local(t, Options{EventClock: true})
	s, stop := stoppable(t, options)
	now := time.Date(2024, 3, 2, 15, 51, 15, 0, time.UTC) // the bookings move the clock on to this
	heard := now.Add(-3 * clinical.Day)
	var events []clinical.Event
	for i := range 300 { // ten a day, who stay for two days
		at, id := heard.Add(-time.Duration(i)*clinical.Day/10), fmt.Sprint("p", i)
		events = append(events, clinical.Event{Time: at, Patient: id, Stay: id, Kind: clinical.Admit, Ward: "east"})
		if end := at.Add(2 * clinical.Day); !end.After(heard) {
			events = append(events, clinical.Event{Time: end, Patient: id, Stay: id, Kind: clinical.Discharge, Value: clinical.Word("alive")})
		}
	}
	for i := range 15 {
		events = append(events, clinical.Event{Time: now, Patient: fmt.Sprint("b", i), Kind: clinical.Planned, Value: clinical.DueAt(now.Add(110 * time.Hour)), Ward: "east"})
	}
	send(t, s, events)

	for range 2 {
		var r planning.Result
		eventually(t, "the bookings are counted", func() bool {
			call(t, s, http.MethodGet, "/api/v1/occupancy?days=14", "", &r)
			return slices.ContainsFunc(r.Notes, func(note string) bool { return strings.Contains(note, "four weeks: 15.") })
		})
		later, booked := r.Points[14].Band, r.Points[5].Mean-r.Points[4].Mean
		if r.Points[0].Mean != 20 || later.P50 < 17 || later.P10 > 20 || booked < 12 || booked > 18 || !r.SilentSince.Equal(heard) {
			t.Errorf("silent since %v, with %v beds now, %v more on the booked day, and %+v in 14 days", r.SilentSince, r.Points[0].Mean, booked, later)
		}
		awaitText(t, s, "/planner", `role="alert">The feed seems silent`, "In beds when last heard", `<th scope="row">14*`)
		for _, alert := range must(s.Stream.Queries.Alerts(t.Context())) {
			if strings.HasPrefix(alert.Patient, "b") {
				t.Errorf("a booking raised %+v", alert)
			}
		}
		stop()
		s, stop = stoppable(t, options)
	}
}
