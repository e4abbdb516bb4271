package deliver

import (
	"context"
	"strings"
)

// Slack is an incoming webhook.
type Slack struct {
	URL string `json:"url"`
}

func (s *Slack) check() error { return checkURL(s.URL) }

// Send uses plain text throughout, so that a ward's name cannot become a link or a mention.
func (s *Slack) Send(ctx context.Context, m Message) error {
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	block := func(kind, format, text string) object {
		return object{"type": kind, "text": object{"type": format, "text": text}}
	}
	blocks := []object{
		block("header", "plain_text", clip(m.title(), 150)),
		block("section", "plain_text", clip(m.body(), 3000)),
	}
	if m.Link != "" {
		blocks = append(blocks, block("section", "mrkdwn", "<"+escape(m.Link)+"|Open in wardcast>"))
	}
	return postJSON(ctx, s.URL, nil, object{"text": escape(m.title()), "mrkdwn": false, "blocks": blocks})
}
