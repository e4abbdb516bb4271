package dashboards_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/internal/service"
	"github.com/wardcast/wardcast/internal/simulate"
)

// BenchmarkRoutes times requests over loopback to a simulated hospital that has run for two days.
func BenchmarkRoutes(b *testing.B) {
	for _, beds := range []int{1000, 10_000} {
		b.Run(fmt.Sprint("beds=", beds), func(b *testing.B) {
			h := open(b, service.Options{Model: model()})
			h.simulate(beds)
			newest := h.get("/alerts?state=open&rule=news2&limit=1")
			stay, alert := newest.text("alerts.0.stay"), newest.text("alerts.0.id")
			for _, route := range [][2]string{
				{"me", "/me"}, {"stay", "/stays/" + stay}, {"explanation", "/stays/" + stay + "/explanation"},
				{"known-at", "/stays/" + stay + "?known_at=2030-01-01T00:00:00Z"},
				{"alert", "/alerts/" + alert}, {"stay-alerts", "/alerts?stay=" + stay}, {"open-alerts", "/alerts?state=open"}, {"stored-alerts", "/alerts"},
				{"wards", "/wards"}, {"census", "/stays"}, {"occupancy", "/occupancy"}, {"drift", "/model/drift"},
			} {
				b.Run(route[0], func(b *testing.B) {
					for b.Loop() {
						reply := h.request(b.Context(), "GET /api/v1"+route[1], "")
						_, err := io.Copy(io.Discard, reply.Body)
						if reply.Body.Close(); err != nil || reply.StatusCode != http.StatusOK {
							b.Fatal(reply.Status, err)
						}
					}
				})
			}
		})
	}
}

func (h hospital) simulate(beds int) {
	start := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	simulator, err := simulate.New(simulate.Options{Seed: 2, Beds: beds, Start: start, Full: true})
	if err != nil {
		h.Fatal(err)
	}
	for until := start; until.Before(start.Add(2 * clinical.Day)); until = until.Add(time.Hour) {
		var lines bytes.Buffer
		for e := range simulator.Until(until) {
			lines.Write(append(ingest.AppendJSON(lines.AvailableBuffer(), &e), '\n'))
		}
		h.api(200, "POST /events", lines.String())
	}
	h.api(200, "POST /events?wait=stored", "")
}
