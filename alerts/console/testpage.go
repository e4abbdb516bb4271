package console

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/internal/client"
)

// Test sends a test page, and prints each recipient's outcome as it comes, until all are
// final or wait has passed. It fails unless some recipient was tried, and all of them got it.
func (c Console) Test(ctx context.Context, to alerts.Audience, wait time.Duration) error {
	var page struct {
		alerts.Alert
		Channels   []string
		Recipients int
	}
	if err := c.Service.Post(ctx, client.Path(nil, "alerts", "test"), to, &page); err != nil {
		return err
	}
	if err := c.print(page.Alert); err != nil {
		return err
	}
	if page.Recipients == 0 {
		return errors.New("no channel was tried; `wardcast config check` shows who is paged")
	}
	states, finished := map[string]deliver.State{}, 0
	for end := time.Now().Add(wait); finished < page.Recipients && time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
		var list struct{ Deliveries []deliver.Delivery }
		query := map[string]string{"alert": page.ID, "limit": "10000"}
		if err := c.Service.Get(ctx, client.Path(query, "deliveries"), &list); err != nil {
			return err
		}
		for _, d := range list.Deliveries {
			name := strings.TrimSpace(d.Channel + " " + d.Address)
			if d.Key != alerts.Key(page.ID, 1) || states[name] == d.State || d.State == deliver.Waiting {
				continue
			}
			states[name] = d.State
			fmt.Fprintln(c.Out, strings.TrimSpace(printable(fmt.Sprintf("%s: %s  %s", name, d.State, d.Error))))
			if d.State.Final() {
				finished++
			}
		}
	}
	silent := page.Recipients - len(states)
	maps.DeleteFunc(states, func(_ string, state deliver.State) bool { return state == deliver.Delivered })
	if len(states) > 0 {
		return fmt.Errorf("the page did not reach %s", strings.Join(slices.Sorted(maps.Keys(states)), ", "))
	}
	if silent > 0 {
		return fmt.Errorf("%d of the %d recipients on %s did not answer within %s", silent, page.Recipients, strings.Join(page.Channels, ", "), wait)
	}
	return nil
}
