package service

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"

	"github.com/nats-io/nats.go"

	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/planning"
	"github.com/wardcast/wardcast/stream"
)

// addressFile tells a backup how to reach the embedded server. Whoever can read it can read the log beside it too.
const addressFile = "nats.url"

// connect reaches the outside NATS server, or starts the embedded one and returns that too.
func (s *Service) connect(ctx context.Context) (conn *nats.Conn, embedded *stream.Server, err error) {
	if s.folder, err = stream.OpenFolder(s.options.Data, s.options.NATS == ""); err != nil {
		return nil, nil, err
	}
	if s.options.NATS != "" {
		conn, err = stream.Connect(ctx, s.options.NATS, s.options.Config.NATS.Options()...)
	} else if embedded, err = s.embed(); err == nil {
		s.NATSURL, s.closers = embedded.URL(), append(s.closers, embedded.Close)
		if err = os.WriteFile(filepath.Join(s.options.Data, addressFile), []byte(embedded.PrivateURL()), 0o600); err == nil {
			conn, err = embedded.Connect()
		}
	}
	if err != nil {
		return nil, nil, fmt.Errorf("NATS: %w", err)
	}
	s.closers = append(s.closers, conn.Close)
	s.jobs = append(s.jobs, func(ctx context.Context) error { return awaitLoss(ctx, conn) })
	return conn, embedded, nil
}

// awaitLoss fails if the client closes a connection for good, as it does on a server's
// error that it does not know. The process then ends, and its supervisor can start it again.
func awaitLoss(ctx context.Context, conn *nats.Conn) error {
	closed := conn.StatusChanged(nats.CLOSED)
	if !conn.IsClosed() {
		select {
		case <-closed:
		case <-ctx.Done():
			return nil
		}
	}
	return errors.Join(errors.New("NATS has closed the connection for good"), conn.LastError())
}

func (s *Service) embed() (*stream.Server, error) {
	address := s.options.NATSListen
	if address == "" {
		address = "127.0.0.1:0"
		if usual, err := net.Listen("tcp", "127.0.0.1:4222"); err == nil && usual.Close() == nil {
			address = usual.Addr().String()
		}
	}
	at, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	}
	var secure *tls.Config
	if settings := s.options.Config.Access; settings.TLS.Cert != "" && !at.IP.IsLoopback() {
		certificate, err := tls.LoadX509KeyPair(settings.TLS.Cert, settings.TLS.Key)
		if err != nil {
			return nil, err
		}
		secure = &tls.Config{Certificates: []tls.Certificate{certificate}}
	} else if !settings.Proxy && !at.IP.IsLoopback() {
		return nil, fmt.Errorf("%s is open to the network: set access.tls in the configuration, or access.proxy if a proxy in front provides TLS", address)
	}
	return stream.StartServer(filepath.Join(s.options.Data, stream.ServerFolder), address, secure)
}

// grant gives a token the same rights over NATS that it has over HTTP.
func (s *Service) grant(ctx context.Context, token string) (stream.Grant, error) {
	who, err := s.Guard.Authenticate(ctx, token)
	grant := stream.Grant{All: who.Can(access.Administer)}
	if who.Can(access.SendEvents) {
		grant.Publish = append(grant.Publish, stream.InSubjects()...)
	}
	if who.Can(access.ViewTotals) {
		grant.Publish = append(grant.Publish, stream.OccupancySubject)
	}
	if who.SeesAll() {
		grant.Subscribe = stream.AllWardSubjects()
	} else if who.Can(access.ViewPatients) {
		for _, ward := range who.Wards {
			grant.Subscribe = append(grant.Subscribe, stream.WardSubjects(ward)...)
		}
	}
	return grant, err
}

// answerOccupancy takes a query as JSON, or nothing for the defaults. Planners may ask, so the answer names no stay.
func (s *Service) answerOccupancy(ctx context.Context, request []byte) (any, error) {
	var query planning.Query
	decoder := json.NewDecoder(bytes.NewReader(request))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&query); err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%w: %w", planning.ErrQuery, err)
	}
	result, err := s.planner.Forecast(ctx, query)
	if err != nil {
		return nil, err
	}
	result.Leaving = nil
	return result, nil
}
