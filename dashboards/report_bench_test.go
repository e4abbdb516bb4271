package dashboards_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/service"
	"github.com/wardcast/wardcast/store"
	"github.com/wardcast/wardcast/store/storetest"
	"github.com/wardcast/wardcast/study/report"
)

// simulatedYear returns the digests of 1,000 full beds on 36 wards. A stay lasts five days on average,
// with a set of observations every four hours and 30 alerts per 100 patient-days; one in twenty deteriorates.
func simulatedYear(until time.Time) (digests []store.Digest) {
	const hour, day = 3600, 24 * 3600
	chance := rand.New(rand.NewPCG(1, 1))
	for bed := range 1000 {
		ward := fmt.Sprint("ward ", bed/28)
		for from := until.AddDate(-1, 0, 0).Unix(); from < until.Unix(); {
			id, length := fmt.Sprint("simulated-", len(digests)), day+chance.Int64N(8*day)
			d := report.Digest{Spells: []report.Spell{{Ward: ward, From: from, Until: from + length, Watched: from}}}
			for at := from; at < from+length; at += 4 * hour {
				d.Spells[0].Waits = append(d.Spells[0].Waits, report.Wait{Due: at + 3*hour, Ended: at + chance.Int64N(4*hour+900), Met: true})
				if chance.IntN(20) == 0 {
					call := report.Call{Ward: ward, At: at, Last: at, Answered: at + chance.Int64N(1200), Rank: 2, Escalated: chance.IntN(8) == 0}
					d.Alerts = append(d.Alerts, report.Alert{Calls: []report.Call{call}, Ended: at + 6*hour, Warns: true, Reviewable: true, Found: alerts.Findings[chance.IntN(5)].Code})
				}
			}
			if chance.IntN(20) == 0 {
				d.Deteriorations = []report.Deterioration{{Kind: report.Died, Stay: id, At: from + length, Ward: ward, LastWard: ward, Watched: true}}
			}
			first, last := d.Span()
			digests, from = append(digests, store.Digest{Patient: id, From: first, Until: last, Packed: d.Pack()}), from+length
		}
	}
	return digests
}

// BenchmarkReport asks over HTTP for a year of 1,000 beds.
func BenchmarkReport(b *testing.B) {
	digests := simulatedYear(time.Date(2020, 2, 1, 0, 0, 0, 0, time.UTC))
	for name, start := range map[string]func(testing.TB) *storetest.Server{"SQLite": nil, "ClickHouse": storetest.ClickHouse, "Current": storetest.Current} {
		b.Run(name, func(b *testing.B) {
			var options service.Options
			if start != nil {
				options.ClickHouse = start(b).DSN("default")
			}
			h := open(b, options)
			h.send("00:00,p,s,admit,,,,east")
			if err := h.Store.SaveDigests(b.Context(), time.Now(), digests); err != nil {
				b.Fatal(err)
			}
			for route, path := range map[string]string{"page": "/reports?", "json": "/api/v1/report?", "csv": "/api/v1/report?format=csv&"} {
				b.Run(route, func(b *testing.B) {
					for b.Loop() {
						if status, _, body := h.visit("GET "+path+"from=2019-02-01&through=2020-01-31", "", "*/*"); status != 200 || !strings.Contains(body, "ward 35") {
							b.Fatalf("%d: %.300s", status, body)
						}
					}
					b.ReportMetric(float64(len(digests)), "patients")
				})
			}
		})
	}
}
