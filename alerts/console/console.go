// Package console works with a running service's alerts from a terminal.
package console

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/internal/client"
)

// A Console prints alerts to Out, a line each.
type Console struct {
	Service client.Client
	Out     io.Writer
	JSON    bool
	Bell    bool // ring when Watch sees a page
}

// List prints up to limit alerts that pass the API's filters, newest first, and reports whether there are more.
func (c Console) List(ctx context.Context, filter map[string]string, limit int) (more bool, err error) {
	const pageSize = 200
	query := maps.Clone(filter)
	for limit > 0 {
		var page struct {
			Alerts []alerts.Alert
			Next   string
		}
		query["limit"] = strconv.Itoa(min(limit, pageSize))
		if err := c.Service.Get(ctx, client.Path(query, "alerts"), &page); err != nil {
			return false, err
		}
		for _, a := range page.Alerts {
			if err := c.print(a); err != nil {
				return false, err
			}
		}
		if page.Next == "" {
			return false, nil
		}
		query["cursor"], limit = page.Next, limit-len(page.Alerts)
	}
	return true, nil
}

// Watch prints the unresolved alerts of a ward, or of all, and then each change
// until ctx ends. A lost connection is an error, so that it is not mistaken for a quiet ward.
func (c Console) Watch(ctx context.Context, ward string) error {
	lastPage := map[string][2]int{}
	return c.Service.Follow(ctx, client.Path(map[string]string{"ward": ward}, "alerts", "stream"), func(data []byte) error {
		var a alerts.Alert
		if err := json.Unmarshal(data, &a); err != nil || a.ID == "" {
			return err
		}
		if page := [2]int{a.Round, a.Step}; a.State != alerts.Open {
			delete(lastPage, a.ID)
		} else if c.Bell && lastPage[a.ID] != page {
			lastPage[a.ID] = page
			fmt.Fprint(c.Out, "\a")
		}
		return c.print(a)
	})
}

// Act answers an alert, and prints it as it then stands. A snooze lasts so long by the service's clock.
func (c Console) Act(ctx context.Context, action alerts.Action, snooze time.Duration) error {
	body := map[string]any{"reason": action.Reason, "revision": action.Revision}
	if action.Kind == alerts.Snooze {
		body["for"] = snooze.String()
	}
	if action.Review != nil {
		body["found"], body["did"] = action.Review.Found, action.Review.Did
	}
	if err := c.post(ctx, body, "alerts", action.Alert, string(action.Kind)); err != nil {
		return fmt.Errorf("alert %s: %w", action.Alert, err)
	}
	return nil
}

// Raise opens an alert about a stay on concern alone, and prints it.
func (c Console) Raise(ctx context.Context, stay string, priority alerts.Priority, reason string) error {
	return c.post(ctx, map[string]any{"priority": priority, "reason": reason}, "stays", stay, "concern")
}

func (c Console) post(ctx context.Context, body map[string]any, path ...string) error {
	var a alerts.Alert
	if err := c.Service.Post(ctx, client.Path(nil, path...), body, &a); err != nil {
		return err
	}
	return c.print(a)
}

func (c Console) print(a alerts.Alert) error {
	if c.JSON {
		return json.NewEncoder(c.Out).Encode(a)
	}
	text := []string{strings.TrimSpace(cmp.Or(a.Ward, "hospital") + " " + a.Bed)}
	if a.Stay != "" {
		text = append(text, "stay "+a.Stay)
	}
	if a.State == alerts.Open && a.Step > 0 {
		text = append(text, fmt.Sprintf("unanswered, escalation %d", a.Step))
	}
	text = append(text, a.Summary)
	if a.Note != "" {
		text = append(text, a.Note)
	}
	if a.Owner != "" {
		text = append(text, "taken by "+a.Owner)
	}
	if !a.SnoozedUntil.IsZero() {
		text = append(text, "snoozed until "+a.SnoozedUntil.Local().Format("15:04"))
	}
	if a.Muted != "" {
		text = append(text, "not paged: "+cmp.Or(a.WhyMuted(), a.Muted))
	}
	text = append(text, fmt.Sprint("revision ", a.Revision))
	_, err := fmt.Fprintf(c.Out, "%s  %s  %-6s  %-12s  %s\n",
		a.ID, a.Updated.Local().Format("2006-01-02 15:04"), a.Priority, a.State, printable(strings.Join(text, " · ")))
	return err
}

// printable replaces control characters, so that a sender's text cannot move the cursor or start a line.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
