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

// Test sends a test page, and for as long as wait prints each channel's outcome
// as it comes. It fails unless some channel was tried, and all of them delivered.
func (c Console) Test(ctx context.Context, to alerts.Audience, wait time.Duration) error {
	var a alerts.Alert
	if err := c.Service.Post(ctx, client.Path(nil, "alerts", "test"), to, &a); err != nil {
		return err
	}
	if err := c.print(a); err != nil {
		return err
	}
	states := map[string]deliver.State{}
	for end := time.Now().Add(wait); time.Now().Before(end); time.Sleep(250 * time.Millisecond) {
		var list struct{ Deliveries []deliver.Delivery }
		if err := c.Service.Get(ctx, client.Path(map[string]string{"alert": a.ID}, "deliveries"), &list); err != nil {
			return err
		}
		for _, d := range list.Deliveries {
			if d.Key == alerts.Key(a.ID, 1) && states[d.Channel] != d.State {
				states[d.Channel] = d.State
				fmt.Fprintln(c.Out, strings.TrimSpace(printable(fmt.Sprintf("%s: %s  %s", d.Channel, d.State, d.Error))))
			}
		}
	}
	if len(states) == 0 {
		return errors.New("no channel was tried; `wardcast config check` shows who is paged")
	}
	maps.DeleteFunc(states, func(_ string, state deliver.State) bool { return state == deliver.Delivered })
	if len(states) > 0 {
		return fmt.Errorf("the page did not reach %s", strings.Join(slices.Sorted(maps.Keys(states)), ", "))
	}
	return nil
}
