package deliver

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical/result"
)

// attemptTime bounds one attempt, unless its sink is [slow].
const attemptTime = 10 * time.Second

// A Sink is a way out of the hospital. To add a kind, implement Sink and give it a field in [Target] or [Record].
type Sink interface {
	// Send makes one attempt, and is called concurrently. An [*Error] can say whether and when to try again.
	Send(context.Context, Message) error
}

// An addressList is a Sink with several addresses. Each is a [Recipient], and is named in [Message.To].
type addressList interface{ addresses() []string }

// A slow Sink needs longer for an attempt than ten seconds.
type slow interface{ timeLimit() time.Duration }

// A Channel is one way of reaching people. It is safe for concurrent use.
type Channel struct {
	// Name has only letters, digits, hyphens and underscores.
	Name string
	// Settings, if its maker sets it, differs between channels of one name that would not deliver alike.
	Settings string

	sink     Sink
	routes   Config
	site     string
	identify bool
	takes    func(*result.Result) bool // nil unless the channel leads to the record
}

// Everything returns a webhook channel that gets every notification, whatever the routes.
func Everything(name string, hook Webhook, site string) (*Channel, error) {
	channels, err := Config{Channels: map[string]Target{name: {Webhook: &hook}}}.Open(site)
	if err != nil {
		return nil, err
	}
	return channels[0], nil
}

// Wants reports whether a notice is to be sent on this channel: a page that is
// routed to it, or the sequel to one.
func (c *Channel) Wants(n alerts.Notice) bool {
	return slices.ContainsFunc(n.Audiences(), func(to alerts.Audience) bool {
		return slices.Contains(c.routes.Recipients(n.Rule, to), c.Name)
	})
}

// Send makes one attempt, to one address if the channel has several. A failure is an [*Error].
// Send an alert's notices in order, or a late page may follow its own resolution.
func (c *Channel) Send(ctx context.Context, address string, n alerts.Notice) error {
	limit := attemptTime
	if sink, ok := c.sink.(slow); ok {
		limit = sink.timeLimit()
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if !c.identify {
		n = n.Public()
	}
	m := Message{Notice: n, To: address}
	if c.site != "" {
		site := strings.TrimRight(c.site, "/")
		m.Link, m.site, m.channel = site+"/alerts/"+n.ID, site, c.Name
	}
	return c.sink.Send(ctx, m)
}

// A Message is a notice as it may leave the hospital. Only a webhook shows its Stay.
type Message struct {
	alerts.Notice
	Link string `json:"link,omitempty"`
	To   string `json:"-"`
	// Result is set in a message to the record, whose Notice only names it.
	Result *result.Result `json:"-"`

	site, channel string // where an answer goes
}

func (m Message) place() string {
	if m.Bed == "" {
		return cmp.Or(m.Ward, "hospital")
	}
	return m.Ward + " bed " + m.Bed
}

// title is one line: "HIGH, worse: NEWS2, 4-east bed 12".
func (m Message) title() string {
	lead := strings.ToUpper(string(m.Priority))
	switch {
	case m.Change == alerts.Corrected:
		lead = "Corrected"
	case m.Change == alerts.Joined:
		lead = "Joined to another alert"
	case m.Change == alerts.Expired:
		lead = "Expired"
	case m.State == alerts.Resolved:
		lead = "Resolved"
	case !m.Page:
		lead = "Acknowledged"
	case m.Change == alerts.Escalated:
		lead += ", unanswered"
	case m.Change == alerts.Worsened:
		lead += ", worse"
	case m.Change == alerts.Woken:
		lead += ", snooze ended"
	case m.Change == alerts.Undone:
		lead += ", answer taken back"
	}
	return oneLine(fmt.Sprintf("%s: %s, %s", lead, m.Label(), m.place()))
}

// body says why, what changed and what to do, a line each.
func (m Message) body() string {
	lines := []string{m.Summary, m.Note, m.Staleness(), m.Trend, m.Advice}
	if !m.Page {
		lines = []string{m.sequel(), m.Reason, "About: " + m.Summary}
	}
	if m.Patient != "" {
		lines = append(lines, "Patient "+m.Patient)
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

func (m Message) sequel() string {
	by := cmp.Or(m.By, "someone")
	switch m.Change {
	case alerts.Taken:
		return "Taken by " + by + "."
	case alerts.Snoozed:
		return fmt.Sprintf("Snoozed by %s for %.0f min.", by, m.SnoozedUntil.Sub(m.Updated).Minutes())
	case alerts.Undone:
		return fmt.Sprintf("The last answer was taken back by %s. The alert is with %s.", by, m.Owner)
	case alerts.Closed:
		return "Closed by " + by + "."
	case alerts.Corrected:
		return fmt.Sprintf("A reading behind this alert was corrected or withdrawn. It is now %s.", m.State)
	case alerts.Discharged:
		return "The stay has ended."
	case alerts.Joined:
		return "The patient has another alert of this kind, which now stands for both. The problem may not have passed."
	case alerts.Retired:
		return "The rule was changed or removed. The problem may not have passed."
	case alerts.Expired:
		return "The alert has ended after a day on show. No reading showed that the problem had passed."
	}
	return "The problem has passed."
}

// clip shortens text to at most limit bytes, between characters.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len("…")], "") + "…"
}
