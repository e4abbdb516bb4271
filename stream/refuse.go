package stream

import "context"

// Refuse turns new events away with a reason that senders can retry on, or with
// nil takes them again. All else carries on, and what was acknowledged is processed.
func (s *Stream) Refuse(ctx context.Context, why error) error {
	s.refusal.Store(&why)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	inbox, err := s.js.Stream(ctx, inboxStream)
	if err != nil {
		return err
	}
	config, limit := inbox.CachedInfo().Config, int64(inboxBytes)
	if why != nil {
		limit = 1 // so that JetStream itself tells producers that it is full
	}
	if config.MaxBytes == limit && config.Subjects[0] == InSubjects {
		return nil
	}
	if why != nil {
		// A lower limit drops what is over it, so the inbox is first shut and emptied.
		config.Subjects = []string{inPrefix + "shut.shut"}
		if _, err := s.js.UpdateStream(ctx, config); err != nil {
			return err
		}
		if err := s.Routed(ctx); err != nil {
			return err
		}
	}
	config.Subjects, config.MaxBytes = []string{InSubjects}, limit
	_, err = s.js.UpdateStream(ctx, config)
	return err
}

func (s *Stream) refused() error {
	if why := s.refusal.Load(); why != nil {
		return busy(*why)
	}
	return nil
}
