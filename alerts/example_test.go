package alerts_test

import (
	"fmt"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
)

// A critical result pages at once, and again when nobody has answered.
func ExampleWatch_Review() {
	now := time.Date(2030, 1, 1, 8, 0, 0, 0, time.UTC)
	record := clinical.NewRecord("p1")
	record.Apply(clinical.Event{Time: now, Patient: "p1", Stay: "s1", Kind: clinical.Admit, Ward: "4-east"})
	changes, _ := record.Apply(clinical.Event{
		Time: now, Patient: "p1", Stay: "s1", Kind: clinical.Observation, Code: "potassium", Value: clinical.Number(7.1), Unit: "mmol/L",
	})

	var watch alerts.Watch
	chart := record.Chart("s1")
	notices := watch.Review(alerts.Defaults(), alerts.Situation{Chart: chart, Now: now, Changed: changes})
	notices = append(notices, watch.Review(alerts.Defaults(), alerts.Situation{Chart: chart, Now: watch.Due()})...)
	for _, n := range notices {
		fmt.Println(n.Updated.Format("15:04"), n.Change, n.Priority, n.Summary)
	}
	// Output:
	// 08:00 raised high Critical result: Potassium 7.1 mmol/L
	// 08:10 escalated high Critical result: Potassium 7.1 mmol/L
}
