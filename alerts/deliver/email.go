package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync"

	"github.com/wneessen/go-mail"

	"github.com/wardcast/wardcast/alerts"
)

// Email is a list of addresses, and the mail server that reaches them.
type Email struct {
	Server string `json:"server"` // host:port
	// TLS is "starttls", which is the default and is insisted on, "implicit" or "none".
	TLS      string   `json:"tls"`
	Username string   `json:"username"`
	Password string   `json:"password"`
	From     string   `json:"from"`
	To       []string `json:"to"`

	unsent sync.Map // by a notice's key, the addresses still to reach after a partial failure
}

func (e *Email) check() error {
	if _, err := e.client(); err != nil {
		return err
	}
	if e.Username != "" && e.TLS == "none" {
		return errors.New("a password is sent only over TLS: set tls to starttls or implicit, or leave out username")
	}
	if len(e.To) == 0 {
		return errors.New("to needs at least one address")
	}
	for _, to := range e.To {
		if _, err := e.envelope(to); err != nil {
			return err
		}
	}
	return nil
}

func (e *Email) client() (*mail.Client, error) {
	host, number, _ := net.SplitHostPort(e.Server)
	port, err := strconv.Atoi(number)
	if err != nil {
		return nil, fmt.Errorf("server %q must be a host and port, such as smtp.example.org:587", e.Server)
	}
	security, known := map[string]mail.Option{
		"starttls": mail.WithTLSPolicy(mail.TLSMandatory),
		"implicit": mail.WithSSL(),
		"none":     mail.WithTLSPolicy(mail.NoTLS),
	}[cmp.Or(e.TLS, "starttls")]
	if !known {
		return nil, fmt.Errorf("tls is %q, and must be starttls, implicit or none", e.TLS)
	}
	options := []mail.Option{security, mail.WithPort(port), mail.WithTimeout(attemptTime)}
	if e.Username != "" {
		options = append(options, mail.WithSMTPAuth(mail.SMTPAuthAutoDiscover), mail.WithUsername(e.Username), mail.WithPassword(e.Password))
	}
	return mail.NewClient(host, options...)
}

func (e *Email) envelope(to string) (*mail.Msg, error) {
	letter := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if err := letter.From(e.From); err != nil {
		return nil, fmt.Errorf("from: %q is not an e-mail address", e.From)
	}
	if err := letter.To(to); err != nil {
		return nil, fmt.Errorf("to: %q is not an e-mail address", to)
	}
	return letter, nil
}

// letter keeps the Message-ID from one attempt to the next, so that mailboxes can drop a repeat.
func (e *Email) letter(to string, m Message) *mail.Msg {
	letter, _ := e.envelope(to) // it passed check
	letter.Subject(m.title())
	letter.SetMessageIDWithValue(m.Key + "@wardcast.invalid")
	letter.SetGenHeader(mail.HeaderReferences, "<"+m.ID+"@wardcast.invalid>")
	letter.SetGenHeader("Auto-Submitted", "auto-generated")
	if m.Page && m.Priority == alerts.High {
		letter.SetImportance(mail.ImportanceHigh)
	}
	letter.SetBodyString(mail.TypeTextPlain, m.body()+"\n\n"+m.Link+"\n")
	return letter
}

// Send writes to each address apart, so that a dead mailbox keeps the page from nobody else.
func (e *Email) Send(ctx context.Context, m Message) error {
	addresses := e.To
	if left, ok := e.unsent.LoadAndDelete(m.Key); ok {
		addresses = left.([]string)
	}
	var letters []*mail.Msg
	for _, to := range addresses {
		letters = append(letters, e.letter(to, m))
	}
	client, _ := e.client() // it passed check
	err := client.DialAndSendWithContext(ctx, letters...)

	var left []string
	permanent := true
	for i, letter := range letters {
		if !letter.IsDelivered() {
			refusal, refused := errors.AsType[*mail.SendError](letter.SendError())
			left, permanent = append(left, addresses[i]), permanent && refused && refusal.ErrorCode() >= 500
		}
	}
	if left == nil {
		return nil
	}
	if !permanent && len(left) < len(e.To) {
		e.unsent.Store(m.Key, left)
	}
	return &Error{Cause: fmt.Sprint(err), Permanent: permanent}
}
