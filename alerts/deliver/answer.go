package deliver

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/wardcast/wardcast/alerts"
)

// AnswerPath is where acknowledgements come back to the service. The channel's name follows it.
const AnswerPath = "/answers/"

// MaxReply is the largest body of a [Reply]. PagerDuty sends none that is larger.
const MaxReply = 256 << 10

// A Reply is a request to AnswerPath, which nothing has authenticated yet.
type Reply struct {
	Channel string
	Query   url.Values
	Header  http.Header
	Body    []byte
}

// The errors of [Config.Answer].
var (
	ErrUnsigned   = errors.New("the request is not signed for a channel that takes acknowledgements")
	ErrExpired    = errors.New("this button has expired: open the alert in wardcast")
	ErrNoResponse = errors.New("the request is not a person's acknowledgement of a page")
)

// An Answer is a person's acknowledgement of a page.
type Answer struct {
	Action alerts.Action
	// Unattended is set if a program sent it, which would take any refusal for a fault of the connection.
	Unattended bool
}

// An answerable Sink lets people acknowledge a page where they read it.
type answerable interface {
	answer(r Reply, now time.Time) (Answer, error)
}

// Answer authenticates a reply, and returns the acknowledgement in it.
func (c Config) Answer(r Reply, now time.Time) (Answer, error) {
	sink, _ := c.Channels[r.Channel].sink() // nil if there is no such channel
	if sink, ok := sink.(answerable); ok {
		return sink.answer(r, now)
	}
	return Answer{}, ErrUnsigned
}

func hexSignature(secret string, message []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(message)
	return hex.EncodeToString(mac.Sum(nil))
}

// signs reports whether a signature is the secret's. An empty secret signs nothing.
func signs(secret string, message []byte, signature string) bool {
	return secret != "" && hmac.Equal([]byte(signature), []byte(hexSignature(secret, message)))
}

// oneLine replaces control characters with spaces.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
