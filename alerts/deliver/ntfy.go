package deliver

import (
	"context"
	"errors"
	"net/http"
	"regexp"
)

// Ntfy is a topic on an ntfy server.
type Ntfy struct {
	URL   string `json:"url"` // the server's root, without the topic
	Topic string `json:"topic"`
	Token string `json:"token"`
}

func (n *Ntfy) check() error {
	if !regexp.MustCompile(`^[-_A-Za-z0-9]{1,64}$`).MatchString(n.Topic) {
		return errors.New("topic must be 1 to 64 letters, digits, hyphens or underscores")
	}
	return checkURL(n.URL)
}

// Send gives pages ntfy's priorities 3 to 5, and their sequels the silent 2.
func (n *Ntfy) Send(ctx context.Context, m Message) error {
	priority := 2
	if m.Page {
		priority += m.Priority.Rank()
	}
	header := http.Header{}
	if n.Token != "" {
		header.Set("Authorization", "Bearer "+n.Token)
	}
	return postJSON(ctx, n.URL, header, object{
		"topic": n.Topic, "title": clip(m.title(), 250), "message": clip(m.body(), 3000), "priority": priority, "click": m.Link,
	})
}
