package service

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"reflect"

	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/planning"
	"github.com/wardcast/wardcast/service/config"
)

// name tells people which process of a cluster this is.
func (s *Service) name() string {
	host, _ := os.Hostname() // the address alone will do
	return fmt.Sprintf("%s (%s)", host, s.URL)
}

func (s *Service) capacity() planning.Capacity { return s.config.Load().Capacity }

// reconfigure puts a checked configuration in force. If it fails part way, calling it again completes it.
func (s *Service) reconfigure(ctx context.Context, next *config.Config) error {
	if err := s.reader.Remap(next.Feeds); err != nil {
		return err
	}
	old := s.config.Load()
	recordChanged := !reflect.DeepEqual(old.Record, next.Record) || len(next.Record) > 0 && !reflect.DeepEqual(old.Feeds, next.Feeds)
	if recordChanged || old.PublicURL != next.PublicURL || !reflect.DeepEqual(old.Delivery, next.Delivery) {
		channels, err := s.channels(next)
		if err != nil {
			return err
		}
		if err := s.Stream.Outbox.Use(ctx, channels); err != nil {
			return err
		}
	}
	// The rules come last, so that a new recipient has its position before its first result is made.
	if err := s.Stream.Config.UseRules(ctx, next.Rules); err != nil {
		return err
	}
	s.config.Store(next)
	return nil
}

// reloadOnHangup reloads at each signal, as an administrator named SIGHUP, and logs the outcome.
func (s *Service) reloadOnHangup(ctx context.Context) error {
	ctx = access.With(ctx, access.Principal{Name: "SIGHUP", Role: access.Admin})
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-s.options.Hangups:
		}
		if done, err := s.gateway.Configuration.Reload(ctx); err != nil {
			slog.Error("reloading the configuration", "error", err)
		} else {
			slog.Info("reloaded the configuration", "outcome", done.String())
		}
	}
}
