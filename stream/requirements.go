package stream

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
)

// checkServer refuses a NATS server without atomic batches, as that would take a checkpoint's parts one by one.
func checkServer(version string) error {
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil {
		return fmt.Errorf("the version of the NATS server is not known: %w", err)
	}
	if major < 2 || major == 2 && minor < 12 {
		return fmt.Errorf("%w this NATS server: it is version %s, and checkpoints need 2.12 or later", errMismatch, version)
	}
	return nil
}

// standsAlone reports whether a server refused replicas for having no cluster. A lone leaf node names one all the same.
func standsAlone(err error) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && refusal.ErrorCode == jetstream.ErrorCode(server.JSStreamReplicasNotSupportedErr)
}

// equip gives streams the settings that they lack if an older server, or an older release, made them.
func (b *broker) equip(ctx context.Context) error {
	if config := b.inbox.CachedInfo().Config; config.SubjectTransform == nil {
		if _, err := b.js.UpdateStream(ctx, withLanes(config, b.partitions)); err != nil {
			return fmt.Errorf("stream %s: %w", config.Name, err)
		}
	}
	if config := b.alerts.CachedInfo().Config; !config.AllowAtomicPublish || !slices.Contains(config.Subjects, probeSubject) {
		config.AllowAtomicPublish = true
		config.Subjects = slices.Compact(slices.Sorted(slices.Values(append(config.Subjects, probeSubject))))
		if err := b.reconfigure(ctx, config); err != nil {
			return err
		}
	}
	if config := b.state.CachedInfo().Config; !config.AllowAtomicPublish || !config.AllowMsgTTL {
		config.AllowAtomicPublish, config.AllowMsgTTL = true, true
		return b.reconfigure(ctx, config)
	}
	return nil
}

func (b *broker) reconfigure(ctx context.Context, config jetstream.StreamConfig) error {
	stream, err := b.js.UpdateStream(ctx, config)
	if err != nil {
		return fmt.Errorf("stream %s: %w", config.Name, err)
	}
	if !stream.CachedInfo().Config.AllowAtomicPublish {
		return fmt.Errorf("%w this NATS cluster: checkpoints need 2.12 or later on every server", errMismatch)
	}
	return nil
}
