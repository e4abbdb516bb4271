package watchdog

import (
	"testing"
	"time"

	"github.com/wardcast/wardcast/alerts"
)

func TestAConditionThatGoesOnIsReportedAgain(t *testing.T) {
	now, silent := time.Now(), alerts.Condition{Rule: alerts.SilentFeed, Active: true}
	if last := (report{silent, now}); !last.covers(silent, now.Add(time.Minute)) || last.covers(silent, now.Add(time.Hour)) {
		t.Error("a silent feed is news after an hour, and not after a minute")
	}
	if well := (alerts.Condition{Rule: alerts.SilentFeed}); !(report{well, now}).covers(well, now.Add(time.Hour)) {
		t.Error("a feed that works is never news")
	}
}
