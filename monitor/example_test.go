package monitor_test

import (
	"fmt"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/monitor"
)

// Events go in with Step, and what came of them is taken out with Drain.
func Example() {
	now := time.Date(2030, 1, 1, 8, 0, 0, 0, time.UTC)
	m := monitor.New(monitor.Settings{Rules: alerts.Defaults()})
	m.Step(&monitor.Input{Now: now, Events: []clinical.Event{
		{Received: now, Time: now.Add(-time.Hour), Patient: "p1", Stay: "s1", Kind: clinical.Admit, Ward: "4-east"},
		{Received: now, Time: now, Patient: "p1", Kind: clinical.Observation, Code: "resp_rate", Value: clinical.Number(26)},
		{Received: now, Time: now, Patient: "p1", Kind: clinical.Observation, Code: "spo2", Value: clinical.Number(93)},
	}})
	for _, n := range m.Drain().Notices {
		fmt.Println(n.Ward, n.Stay, n.Priority, n.Summary)
	}
	// Output:
	// 4-east s1 medium NEWS2 at least 5: Breathing rate 26 (+3), SpO₂ 93 (+2)
}
