package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"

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
}

func (e *Email) check() error {
	if _, err := e.client(); err != nil {
		return err
	}
	_, err := e.envelope()
	return err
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

func (e *Email) envelope() (*mail.Msg, error) {
	letter := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if err := letter.From(e.From); err != nil {
		return nil, fmt.Errorf("from: %q is not an e-mail address", e.From)
	}
	if len(e.To) == 0 {
		return nil, errors.New("to needs at least one address")
	}
	for _, address := range e.To {
		if err := letter.AddTo(address); err != nil {
			return nil, fmt.Errorf("to: %q is not an e-mail address", address)
		}
	}
	return letter, nil
}

// send keeps the Message-ID from one attempt to the next, so that mailboxes can drop a repeat.
func (e *Email) send(ctx context.Context, m message) error {
	client, _ := e.client() // both passed check
	letter, _ := e.envelope()
	letter.Subject(m.title())
	letter.SetMessageIDWithValue(m.Key + "@wardcast.invalid")
	letter.SetGenHeader(mail.HeaderReferences, "<"+m.ID+"@wardcast.invalid>")
	letter.SetGenHeader("Auto-Submitted", "auto-generated")
	if m.Page && m.Priority == alerts.High {
		letter.SetImportance(mail.ImportanceHigh)
	}
	letter.SetBodyString(mail.TypeTextPlain, m.body()+"\n\n"+m.Link+"\n")

	err := client.DialAndSendWithContext(ctx, letter)
	if err == nil || letter.IsDelivered() {
		return nil
	}
	refusal, refused := errors.AsType[*mail.SendError](err)
	return &Error{Cause: err.Error(), Permanent: refused && refusal.ErrorCode() >= 500}
}
