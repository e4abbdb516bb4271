package deliver

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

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

	roots *x509.CertPool // nil for the system's
}

// mailTime is the longest wait that RFC 5321 (4.5.3.2) asks of a client: that for the answer to a whole
// message. A client that gives up sooner sends again what the server may go on to deliver.
const mailTime = 10 * time.Minute

func (e *Email) addresses() []string { return e.To }

func (e *Email) timeLimit() time.Duration { return 2 * mailTime }

func (e *Email) check() error {
	if _, err := e.client(context.Background()); err != nil {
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

// client returns a client whose connection is closed when the context ends.
func (e *Email) client(ctx context.Context) (*mail.Client, error) {
	host, number, _ := net.SplitHostPort(e.Server)
	port, err := strconv.Atoi(number)
	if err != nil {
		return nil, fmt.Errorf("server %q must be a host and port, such as smtp.example.org:587", e.Server)
	}
	security, known := map[string]mail.Option{
		"starttls": mail.WithTLSPolicy(mail.TLSMandatory),
		"implicit": mail.WithTLSPolicy(mail.TLSOpportunistic), // dial has begun TLS already
		"none":     mail.WithTLSPolicy(mail.NoTLS),
	}[cmp.Or(e.TLS, "starttls")]
	if !known {
		return nil, fmt.Errorf("tls is %q, and must be starttls, implicit or none", e.TLS)
	}
	secure := &tls.Config{ServerName: host, RootCAs: e.roots, MinVersion: tls.VersionTLS12}
	dial := func(_ context.Context, network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: attemptTime}).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { conn.Close() })
		if e.TLS == "implicit" {
			return tls.Client(conn, secure), nil
		}
		return conn, nil
	}
	options := []mail.Option{security, mail.WithPort(port), mail.WithTimeout(mailTime), mail.WithTLSConfig(secure), mail.WithDialContextFunc(dial)}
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
func (e *Email) letter(m Message) *mail.Msg {
	letter, _ := e.envelope(m.To) // it passed check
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

// Send writes to the message's one address.
func (e *Email) Send(ctx context.Context, m Message) error {
	client, _ := e.client(ctx) // it passed check
	letter := e.letter(m)
	err := client.DialAndSendWithContext(ctx, letter)
	if letter.IsDelivered() {
		return nil
	}
	refusal, refused := errors.AsType[*mail.SendError](letter.SendError())
	return &Error{Cause: fmt.Sprint(err), Permanent: refused && refusal.ErrorCode() >= 500}
}
