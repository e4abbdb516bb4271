package pages

import (
	"github.com/wardcast/wardcast/alerts/deliver"
)

// pageOutcome says what became of the page with a key, given its alert's deliveries.
func pageOutcome(key string, deliveries []deliver.Delivery) string {
	outcome := "No page sent"
	for _, d := range deliveries {
		if d.Key == key && d.State == deliver.Delivered {
			return "Paged"
		} else if d.Key == key {
			outcome = "Page not delivered"
		}
	}
	return outcome
}
