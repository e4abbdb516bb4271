package service

import (
	"context"
	"fmt"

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
	allowed, err := s.options.Config.MLLP.Allowed()
	if err != nil {
		return err
	}
	listener, err := s.options.Config.MLLP.Listen(s.options.MLLP)
	if err != nil {
		return fmt.Errorf("MLLP: %w", err)
	}
	s.onClose(listener.Close)
	s.MLLPAddress = listener.Addr().String()
	server := &mllp.Server{Reader: s.reader, Submit: s.Stream.Log.Submit, TLS: secure, Allow: allowed}
	s.jobs = append(s.jobs, func(ctx context.Context) error { return server.Serve(ctx, listener) })
	return nil
}
