package stream

import (
	"context"
	"errors"
	"slices"

	"github.com/nats-io/nats.go/jetstream"
)

// keptRetired bounds sharedSettings.Retired. The files are deleted within hours, and candidates change weekly.
const keptRetired = 64

// retire notes that a candidate, if there is one, has stopped without being promoted.
func (s *sharedSettings) retire(id string) {
	if id != "" && !slices.Contains(s.Retired, id) {
		s.Retired = append(s.Retired[max(len(s.Retired)+1-keptRetired, 0):], id)
	}
}

// needs reports whether a model runs, can be rolled back to, or is the origin of one that does or can.
func (s *sharedSettings) needs(id string) bool {
	held, candidate := s.Settings.InForce(), s.Settings.Candidate()
	return slices.Contains([]string{held.ID, held.From, candidate.ID, candidate.From, s.Previous}, id) || s.Before != nil && s.Before.From == id
}

// deleteRetired deletes the files of retired candidates, once no worker that starts from its checkpoint would load them.
func (b *broker) deleteRetired(ctx context.Context) error {
	entry, err := b.shared.Get(ctx, settingsKey)
	if err != nil {
		return err
	}
	s, err := decodeSettings(entry.Value())
	if err != nil || len(s.Retired) == 0 {
		return err
	}
	for p := range partition(b.partitions) {
		head, err := b.readHead(ctx, p)
		if err != nil || head.Settings.Revision < s.Settings.Revision {
			return err
		}
	}
	for _, id := range slices.DeleteFunc(s.Retired, s.needs) {
		_, err := b.objects.GetInfo(ctx, modelPrefix+id)
		if err == nil {
			err = b.objects.Delete(ctx, modelPrefix+id)
		}
		if err != nil && !errors.Is(err, jetstream.ErrObjectNotFound) {
			return err
		}
	}
	return nil
}
