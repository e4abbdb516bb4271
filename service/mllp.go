package service

import (
	"context"
	"fmt"
	"log/slog"
	"net"

	"github.com/wardcast/wardcast/ingest/mllp"
)

func (s *Service) listenMLLP(context.Context) error {
	if s.options.MLLP == "" {
		return nil
	}
	secure, err := s.options.Config.MLLP.TLS()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", s.options.MLLP)
	if err != nil {
		return fmt.Errorf("MLLP: %w", err)
	}
	s.onClose(listener.Close)
	s.MLLPAddress = listener.Addr().String()
	if s.options.Config.MLLP.ClientCA == "" && !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		slog.Warn("MLLP takes messages from anyone who can reach it; set mllp.client_ca, or firewall it", "address", s.MLLPAddress)
	}
	server := &mllp.Server{Reader: s.reader, Submit: s.Stream.Log.Submit, TLS: secure}
	s.jobs = append(s.jobs, func(ctx context.Context) error { return server.Serve(ctx, listener) })
	return nil
}
