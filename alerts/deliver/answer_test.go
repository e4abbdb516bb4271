package deliver

import (
	"errors"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/alerts"
)

func TestAButtonIsForOnePageChannelAndSpan(t *testing.T) {
	phone := &Ntfy{URL: site, Topic: "t", ButtonSecret: strings.Repeat("k", 32), Holder: "Outreach\nphone"}
	config := Config{Channels: map[string]Target{"c": {Ntfy: phone}, "other": {Ntfy: phone}, "plain": {Ntfy: &Ntfy{URL: site, Topic: "t"}}}}
	sent := time.Now()
	link, err := url.Parse(phone.button(Message{Notice: page(), channel: "c"}, sent))
	if err != nil {
		t.Fatal(err)
	}
	want := alerts.Action{Alert: "a1", Kind: alerts.Ack, By: "Outreach phone (ntfy)", Round: 1, Revision: 1}
	if got, err := config.Answer(Reply{Channel: "c", Query: link.Query()}, sent.Add(buttonLife-time.Minute)); err != nil || got.Action != want {
		t.Errorf("%+v, %v", got, err)
	}
	if _, err := config.Answer(Reply{Channel: "c", Query: link.Query()}, sent.Add(buttonLife+time.Minute)); !errors.Is(err, ErrExpired) {
		t.Errorf("an old button: %v", err)
	}
	nextRound := link.Query()
	nextRound.Set("page", strings.Replace(nextRound.Get("page"), ".1.", ".2.", 1))
	keyless := url.Values{"page": {link.Query().Get("page")}, "signature": {hexSignature("", buttonClaim("plain", link.Query().Get("page")))}}
	for _, r := range []Reply{{Channel: "other", Query: link.Query()}, {Channel: "gone", Query: link.Query()}, {Channel: "c", Query: nextRound}, {Channel: "plain", Query: keyless}} {
		if _, err := config.Answer(r, sent); !errors.Is(err, ErrUnsigned) {
			t.Errorf("%+v: %v", r, err)
		}
	}
}
