// Package delivertest runs local mail, web, MLLP and FHIR servers, whose recipients a test can break and mend.
package delivertest

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/textproto"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/wardcast/wardcast/alerts"
)

// Hang is the code for Answer that has a recipient take the message and never answer.
const Hang = -1

// boxes holds what each recipient has been given, and how it answers.
type boxes[T any] struct {
	mu       sync.Mutex
	answers  map[string]int
	taken    map[string][]T
	refusals map[string]int
}

func newBoxes[T any]() *boxes[T] {
	return &boxes[T]{answers: map[string]int{}, taken: map[string][]T{}, refusals: map[string]int{}}
}

// Answer has a recipient refuse with a status code, or with 0 accept again.
func (b *boxes[T]) Answer(recipient string, code int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.answers[recipient] = code
}

// Taken returns the messages that a recipient has taken, in order.
func (b *boxes[T]) Taken(recipient string) []T {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.taken[recipient])
}

// Refusals counts the messages that a recipient has refused.
func (b *boxes[T]) Refusals(recipient string) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.refusals[recipient]
}

func (b *boxes[T]) answer(recipient string) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.answers[recipient] > 0 {
		b.refusals[recipient]++
	}
	return b.answers[recipient]
}

func (b *boxes[T]) take(recipient string, message T) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.taken[recipient] = append(b.taken[recipient], message)
}

// Web is the far end of webhooks. A recipient is a path, such as "/pager".
type Web struct {
	*boxes[alerts.Notice]
	URL string
}

// NewWeb serves until the test ends.
func NewWeb(tb testing.TB) *Web {
	web := &Web{boxes: newBoxes[alerts.Notice]()}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		code := web.answer(r.URL.Path)
		if code > 0 {
			w.WriteHeader(code)
			return
		}
		var notice alerts.Notice
		_ = json.NewDecoder(r.Body).Decode(&notice) // a heartbeat has no body
		web.take(r.URL.Path, notice)
		if code == Hang {
			<-r.Context().Done()
		}
	}))
	tb.Cleanup(server.Close)
	web.URL = server.URL
	return web
}

// Mail is an SMTP server. A recipient is an address, and a message is its whole text.
type Mail struct {
	*boxes[string]
	Address string
}

// NewMail serves until the test ends. With TLS, that is implicit, and any login by PLAIN is accepted.
func NewMail(tb testing.TB, secure *tls.Config) *Mail {
	mail := &Mail{boxes: newBoxes[string]()}
	mail.Address = listen(tb, secure, func(conn net.Conn) { mail.converse(textproto.NewConn(conn)) })
	return mail
}

// listen serves each connection until the test ends, and returns the address.
func listen(tb testing.TB, secure *tls.Config, serve func(net.Conn)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { listener.Close() })
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serve(conn)
		}
	}()
	return listener.Addr().String()
}

func (m *Mail) converse(c *textproto.Conn) {
	defer c.Close()
	to, code := "", 0
	for reply := "220 ready"; c.PrintfLine("%s", reply) == nil; {
		line, err := c.ReadLine()
		reply = "250 ok"
		switch verb, rest, _ := strings.Cut(line, " "); {
		case err != nil:
			return
		case verb == "EHLO":
			reply = "250-hello\r\n250 AUTH PLAIN"
		case verb == "AUTH":
			reply = "235 welcome"
		case verb == "QUIT":
			reply = "221 bye"
		case verb == "RCPT":
			to = strings.Trim(strings.TrimPrefix(rest, "TO:"), "<>")
			code = m.answer(to)
			if code > 0 {
				reply = fmt.Sprint(code, " no")
			}
		case verb == "DATA":
			_ = c.PrintfLine("354 go on") // if this fails, so does the read
			letter, _ := c.ReadDotBytes()
			m.take(to, string(letter))
			if code == Hang {
				_, _ = c.ReadLine() // until the client hangs up
				return
			}
		}
	}
}
