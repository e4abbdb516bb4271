// Package mllp serves HL7 v2 over the Minimal Lower Layer Protocol. Each message
// is acknowledged once it is durable, and a connection's messages stay in order.
package mllp

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/ingest/hl7"
	"github.com/wardcast/wardcast/internal/retry"
)

// Server takes messages from interface engines. The source of a rejection is its message's sender.
type Server struct {
	Reader *ingest.Reader
	Submit ingest.Submit
	// TLS, if set, is required of every connection. See Config.
	TLS *tls.Config
	// Allow, if set, lists the networks that senders must be in.
	Allow []netip.Prefix
	Log   *slog.Logger

	// MaxConnections is how many may be open at once; one more closes an idle one. The default is 256.
	MaxConnections int
	// Patience bounds a handshake, the arrival of a message once it has begun, its
	// storage, and the sending of its acknowledgement. The default is 30 seconds.
	// A connection may stay idle between messages for ever, as engines expect.
	Patience time.Duration
}

// Serve closes the listener and returns nil once ctx has ended and the messages
// in hand are acknowledged.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	var open sync.WaitGroup
	defer open.Wait()
	connected := &peers{limit: cmp.Or(s.MaxConnections, 256)}
	for {
		conn, err := listener.Accept()
		switch {
		case err == nil:
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return err
		default: // such as too many open files
			s.warn("MLLP cannot accept a connection", "error", err)
			time.Sleep(time.Second)
			continue
		}
		p := newPeer(conn)
		if !s.allows(p.host) {
			s.warn("MLLP refused a connection: its address is not under mllp.allow", "from", conn.RemoteAddr())
			conn.Close()
			continue
		}
		surplus := connected.admit(p)
		if surplus != nil {
			s.warn("MLLP closed a connection: too many are open", "from", surplus.conn.RemoteAddr(), "limit", connected.limit)
			surplus.conn.Close()
		}
		if surplus != p {
			open.Go(func() { s.converse(ctx, connected, p) })
		}
	}
}

func (s *Server) allows(host netip.Addr) bool {
	return len(s.Allow) == 0 || slices.ContainsFunc(s.Allow, func(network netip.Prefix) bool { return network.Contains(host) })
}

func (s *Server) warn(message string, args ...any) {
	cmp.Or(s.Log, slog.Default()).Warn(message, args...)
}

func (s *Server) patience() time.Duration { return cmp.Or(s.Patience, 30*time.Second) }

func (s *Server) converse(ctx context.Context, connected *peers, p *peer) {
	conn := p.conn
	defer conn.Close()
	defer connected.remove(p)
	if s.TLS != nil {
		secured := tls.Server(conn, s.TLS)
		handshake, cancel := context.WithTimeout(ctx, s.patience())
		defer cancel()
		if err := secured.HandshakeContext(handshake); err != nil {
			s.warn("MLLP refused a connection", "from", conn.RemoteAddr(), "error", err)
			return
		}
		conn = secured
	}
	in := &frames{conn: conn, in: bufio.NewReaderSize(conn, 16<<10), patience: s.patience()}
	defer context.AfterFunc(ctx, in.interrupt)()
	for ctx.Err() == nil {
		message, err := in.next()
		var rejections []clinical.Rejection
		switch {
		case err == nil:
			connected.setBusy(p, true)
			rejections, err = s.take(ctx, message)
			connected.setBusy(p, false)
		case errors.Is(err, hl7.ErrTooLong):
			s.warn("MLLP refused a message", "from", conn.RemoteAddr(), "error", err)
		default:
			if len(message) > 0 && errors.Is(err, os.ErrDeadlineExceeded) && ctx.Err() == nil {
				s.warn("MLLP closed a connection that stalled inside a message", "from", conn.RemoteAddr())
			}
			return
		}
		acks := hl7.Acks(message, rejections, err)
		if len(acks) == 0 {
			s.Reader.Unanswered(rejections)
		}
		for _, ack := range acks {
			if in.write(ack) != nil {
				return
			}
		}
	}
}

var errNotStored = errors.New("the message could not be stored: send it again")

// take reads a message, makes it durable, and returns its rejections without their input.
func (s *Server) take(ctx context.Context, message []byte) (rejections []clinical.Rejection, err error) {
	relay := ingest.Relay{Submit: func(b ingest.Batch) error {
		for _, r := range b.Rejections {
			r.Raw = ""
			rejections = append(rejections, r)
		}
		return s.store(ctx, b)
	}}
	unread := s.Reader.ReadBytes(message, cmp.Or(hl7.Sender(message), "mllp"), ingest.HL7, &relay)
	if err := relay.Flush(); err != nil {
		s.warn("MLLP could not store a message", "error", err)
		return rejections, errNotStored
	}
	return rejections, unread
}

// store waits out a busy service, since many engines treat any refusal as final.
func (s *Server) store(ctx context.Context, b ingest.Batch) error {
	storing, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.patience())
	defer cancel()
	return retry.Policy{First: 10 * time.Millisecond, Longest: time.Second, Limit: s.patience()}.Do(ctx, func() error {
		return s.Submit(storing, b.Events, b.Rejections)
	})
}
