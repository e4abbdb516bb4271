package deliver

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// A Webhook gets each notice as JSON, with the headers of the Standard
// Webhooks specification.
type Webhook struct {
	URL string `json:"url"`
	// Secret signs the messages: at least 24 random bytes in base64, perhaps after "whsec_".
	Secret string `json:"secret"`
}

func (w *Webhook) key() ([]byte, error) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(w.Secret, "whsec_"))
	if err != nil || w.Secret != "" && len(key) < 24 {
		return nil, errors.New("secret must be at least 24 bytes in base64, as from `openssl rand -base64 32`")
	}
	return key, nil
}

func (w *Webhook) check() error {
	if _, err := w.key(); err != nil {
		return err
	}
	return checkURL(w.URL)
}

// Send posts the message, signed if there is a secret.
func (w *Webhook) Send(ctx context.Context, m Message) error {
	body, err := json.Marshal(m)
	if err != nil {
		return &Error{Cause: err.Error(), Permanent: true}
	}
	sent := strconv.FormatInt(time.Now().Unix(), 10)
	header := http.Header{"Webhook-Id": {m.Key}, "Webhook-Timestamp": {sent}}
	if key, _ := w.key(); len(key) > 0 {
		header.Set("Webhook-Signature", sign(key, m.Key, sent, body))
	}
	return post(ctx, w.URL, header, body)
}

func sign(key []byte, id, timestamp string, body []byte) string {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(id + "." + timestamp + "."))
	mac.Write(body)
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}
