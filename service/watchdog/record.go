package watchdog

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
)

// A recipient of results is behind once it has been owed one for behindAfter. A result that was given up is news for failedFor.
const behindAfter, failedFor = 15 * time.Minute, time.Hour

// watchRecord raises an alert while the hospital's record lacks results.
func (w *Watchdog) watchRecord(ctx context.Context) error {
	backlogs, err := w.Backlogs(ctx)
	if err != nil {
		return err
	}
	behind, refused := recordConditions(backlogs, time.Now())
	return errors.Join(w.report(ctx, behind), w.report(ctx, refused))
}

func recordConditions(backlogs []deliver.Backlog, now time.Time) (behind, refused alerts.Condition) {
	var late, refusing []string
	for _, b := range backlogs {
		if !b.Oldest.IsZero() && now.Sub(b.Oldest) >= behindAfter {
			late = append(late, b.Name)
		}
		if now.Sub(b.Failed) < failedFor {
			refusing = append(refusing, b.Name)
		}
	}
	condition := func(subject string, names []string, problem, advice string) alerts.Condition {
		return alerts.Condition{
			Rule: alerts.RecordBehind, Subject: subject, Priority: alerts.Medium, Active: len(names) > 0,
			Summary: fmt.Sprintf("The hospital's record (%s) %s", strings.Join(names, ", "), problem), Advice: advice,
		}
	}
	return condition("behind", late, fmt.Sprintf("has been owed results for over %.0f minutes", behindAfter.Minutes()),
			"Read observations in wardcast until it catches up. The Feeds page gives the cause."),
		condition("refused", refusing, "has refused a result", "Mend the cause, then replay the failed deliveries on the Feeds page.")
}
