package mllp_test

import (
	"bufio"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/ingest/hl7"
	"github.com/wardcast/wardcast/ingest/mllp"
)

func must(tb testing.TB, err error) {
	if err != nil {
		tb.Helper()
		tb.Fatal(err)
	}
}

// pulse is a framed result. Modes are MSH-15 and MSH-16.
func pulse(id, value, modes string) string {
	return "\x0bMSH|^~\\&|MON|H|||202002010900+0000||ORU^R01|" + id + "|P|2.5|||" + modes + "\rPID|||p\rOBX|1|NM|8867-4^^LN||" + value + "\r\x1c\r"
}

func keep(context.Context, []clinical.Event, []clinical.Rejection) error { return nil }

// serve returns the server's address. It must stop, with its connections open, when the test ends.
func serve(t *testing.T, s *mllp.Server) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	s.Reader, s.Log = new(ingest.Reader), slog.New(slog.DiscardHandler)
	done := make(chan error)
	go func() { done <- s.Serve(t.Context(), listener) }()
	t.Cleanup(func() { must(t, <-done) })
	return listener.Addr().String()
}

type peer struct {
	net.Conn
	in *bufio.Reader
}

func dial(tb testing.TB, address string, secure *tls.Config) *peer {
	conn, err := net.Dial("tcp", address)
	must(tb, err)
	must(tb, conn.SetDeadline(time.Now().Add(2*time.Minute)))
	if secure != nil {
		conn = tls.Client(conn, secure)
	}
	tb.Cleanup(func() { conn.Close() })
	return &peer{conn, bufio.NewReader(conn)}
}

// ask sends text, and returns MSA-1 and MSA-2 of the next acknowledgement, or "closed".
func (p *peer) ask(text string) string {
	_, _ = io.WriteString(p, text) // a refusal shows in the read
	ack, err := p.in.ReadString(0x1c)
	if err != nil {
		return "closed"
	}
	_, msa, _ := strings.Cut(ack, "\rMSA|")
	msa, _, _ = strings.Cut(msa, "\r")
	return strings.Join(strings.Split(msa, "|")[:2], " ")
}

func TestFramesAndCodes(t *testing.T) {
	p := dial(t, serve(t, &mllp.Server{Submit: keep}), nil)
	third := pulse("3", "80", "")
	for _, step := range [][2]string{
		{"\x00\x00\n" + pulse("1", "80", "") + "\r\n" + pulse("2", "80", "") + third[:20], "AA 1"},
		{"", "AA 2"},
		{third[20:], "AA 3"},
		{third[:40] + pulse("again", "80", ""), "AA again"},
		{pulse("impossible", "900", ""), "AA impossible"},
		{pulse("unreadable", "a|b", ""), "AE unreadable"},
		{strings.Replace(pulse("unneeded", "", ""), "ORU", "SIU", 1), "AA unneeded"},
		{"\x0bhello\x1c\r", "AR "},
		{pulse("long", strings.Repeat("1", hl7.MaxMessage+100_000), ""), "AR long"},
		{pulse("accept", "80", "AL|NE"), "CA accept"},
		{pulse("application", "80", "NE|AL"), "AA application"},
		{pulse("none", "80", "NE|NE") + pulse("fine", "80", "ER|NE") + pulse("error", "x", "ER|NE"), "CE error"},
	} {
		if got := p.ask(step[0]); got != step[1] {
			t.Fatalf("got %q, want %q", got, step[1])
		}
	}
}

func TestAcknowledgesOnlyWhatIsDurable(t *testing.T) {
	var tries, stored atomic.Int32
	p := dial(t, serve(t, &mllp.Server{Submit: func(_ context.Context, events []clinical.Event, _ []clinical.Rejection) error {
		if tries.Add(1) < 3 {
			return errors.New("busy")
		}
		stored.Add(int32(len(events)))
		return nil
	}}), nil)
	if got := p.ask(pulse("1", "80", "")); got != "AA 1" || stored.Load() != 1 {
		t.Errorf("got %q with %d stored", got, stored.Load())
	}

	broken := func(context.Context, []clinical.Event, []clinical.Rejection) error { return errors.New("disk full") }
	p = dial(t, serve(t, &mllp.Server{Submit: broken, Patience: time.Second}), nil)
	if got := p.ask(pulse("1", "80", "")); got != "AR 1" {
		t.Errorf("got %q from a server that cannot store", got)
	}
}

func TestIdleConnectionsLockNobodyOut(t *testing.T) {
	address := serve(t, &mllp.Server{Submit: keep, MaxConnections: 3})
	idle, stalled, engine := dial(t, address, nil), dial(t, address, nil), dial(t, address, nil)
	_, err := io.WriteString(stalled, "\x0bMSH|stalls")
	must(t, err)
	got := []string{
		engine.ask(pulse("1", "80", "")), dial(t, address, nil).ask(pulse("2", "80", "")), dial(t, address, nil).ask(pulse("3", "80", "")),
		engine.ask(pulse("4", "80", "")), idle.ask(""), stalled.ask(""),
	}
	if strings.Join(got, ", ") != "AA 1, AA 2, AA 3, AA 4, closed, closed" {
		t.Errorf("got %q", got)
	}
}

func TestAStalledMessageIsGivenUp(t *testing.T) {
	if got := dial(t, serve(t, &mllp.Server{Submit: keep, Patience: 100 * time.Millisecond}), nil).ask("\x0bMSH|stalls"); got != "closed" {
		t.Errorf("got %q", got)
	}
}

func TestOnlyKnownSendersAreHeardBeyondLoopback(t *testing.T) {
	for _, config := range []mllp.Config{{}, {Cert: "server.pem", Key: "server.key"}} {
		if _, err := config.Listen(":0"); err == nil || !strings.Contains(err.Error(), "mllp.allow") {
			t.Errorf("%+v: got %v", config, err)
		}
	}
	for allow, want := range map[string]string{"127.0.0.1": "AA 1", "127.0.0.0/8": "AA 1", "127.0.0.2": "closed", "::1": "closed"} {
		networks, err := mllp.Config{Allow: []string{allow}}.Allowed()
		must(t, err)
		if got := dial(t, serve(t, &mllp.Server{Submit: keep, Allow: networks}), nil).ask(pulse("1", "80", "")); got != want {
			t.Errorf("allowing %s: got %q, want %q", allow, got, want)
		}
	}
	if _, err := (mllp.Config{Allow: []string{"engine.example"}}).Allowed(); err == nil {
		t.Error("a host name was taken for an address")
	}
}

func TestClientCertificates(t *testing.T) {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{DNSNames: []string{"wardcast"}, NotAfter: time.Now().Add(time.Hour)}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	path := filepath.Join(t.TempDir(), "both.pem")
	must(t, os.WriteFile(path, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	config, err := mllp.Config{Cert: path, Key: path, ClientCA: path}.TLS()
	must(t, err)

	address := serve(t, &mllp.Server{Submit: keep, TLS: config})
	for want, client := range map[string]*tls.Config{
		"AA 1":   {ServerName: "wardcast", RootCAs: config.ClientCAs, Certificates: config.Certificates},
		"closed": {ServerName: "wardcast", RootCAs: config.ClientCAs},
	} {
		if got := dial(t, address, client).ask(pulse("1", "80", "")); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzAck(f *testing.F) {
	f.Add(pulse("1", "80", "AL|NE"), `a|b^c\`+"\r")
	f.Fuzz(func(t *testing.T, message, reason string) {
		for _, reply := range hl7.Acks([]byte(message), nil, errors.New(reason)) {
			ack := string(reply)
			if isBatch := strings.HasPrefix(ack[1:], "HS"); !isBatch && (!strings.HasPrefix(ack, "MSH") || strings.Count(ack, "\r") != 3) {
				t.Fatalf("%q is not MSH, MSA and ERR", ack)
			}
		}
	})
}
