package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/wardcast/wardcast/alerts"
)

// buttonLife is how long after its sending a page's button works.
const buttonLife = 12 * time.Hour

// Ntfy is a topic on an ntfy server.
type Ntfy struct {
	URL   string `json:"url"` // the server's root, without the topic
	Topic string `json:"topic"`
	Token string `json:"token"`
	// ButtonSecret, if set, gives each page a button that acknowledges it, and signs that button's link.
	ButtonSecret string `json:"button_secret"`
	// Holder is who reads the topic. ntfy does not say who pressed a button.
	Holder string `json:"holder"`
}

func (n *Ntfy) check() error {
	if !regexp.MustCompile(`^[-_A-Za-z0-9]{1,64}$`).MatchString(n.Topic) {
		return errors.New("topic must be 1 to 64 letters, digits, hyphens or underscores")
	}
	if n.ButtonSecret != "" && len(n.ButtonSecret) < 32 {
		return errors.New("button_secret must have at least 32 characters, as from `openssl rand -base64 32`")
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
	message := object{"topic": n.Topic, "title": clip(m.title(), 250), "message": clip(m.body(), 3000), "priority": priority, "click": m.Link}
	if m.Page && n.ButtonSecret != "" && m.site != "" {
		message["actions"] = []object{{"action": "http", "label": "Acknowledge", "method": http.MethodPost, "url": n.button(m, time.Now()), "clear": true}}
	}
	return postJSON(ctx, n.URL, header, message)
}

// button returns a link that can acknowledge one page, and do nothing else.
func (n *Ntfy) button(m Message, now time.Time) string {
	page := fmt.Sprintf("%s.%d.%d.%d", m.ID, m.Round, m.Revision, now.Add(buttonLife).Unix())
	query := url.Values{"page": {page}, "signature": {hexSignature(n.ButtonSecret, buttonClaim(m.channel, page))}}
	return m.site + AnswerPath + m.channel + "?" + query.Encode()
}

func buttonClaim(channel, page string) []byte { return []byte("acknowledge " + channel + " " + page) }

func (n *Ntfy) answer(r Reply, now time.Time) (Answer, error) {
	page := r.Query.Get("page")
	action := alerts.Action{Kind: alerts.Ack, By: clip(oneLine(cmp.Or(n.Holder, r.Channel)), 150) + " (ntfy)"}
	var expires int64
	_, err := fmt.Sscan(strings.ReplaceAll(page, ".", " "), &action.Alert, &action.Round, &action.Revision, &expires)
	switch {
	case !signs(n.ButtonSecret, buttonClaim(r.Channel, page), r.Query.Get("signature")) || err != nil || action.Round < 1:
		return Answer{}, ErrUnsigned
	case now.Unix() > expires:
		return Answer{}, ErrExpired
	}
	return Answer{Action: action}, nil
}
