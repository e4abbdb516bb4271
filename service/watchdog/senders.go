package watchdog

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest"
)

const (
	// TroubleLasts is how long a sender's alert stays after the last sign of its trouble.
	TroubleLasts = 15 * time.Minute
	// mostSenders is how many troubles one process names at once. The senders of any more share an alert.
	mostSenders = 20
)

// SharedStore is a key-value store that all processes share.
type SharedStore interface {
	Get(ctx context.Context, key string) ([]byte, error)
	Put(ctx context.Context, key string, value []byte) error
	Delete(ctx context.Context, key string) error
	Keys(ctx context.Context) ([]string, error)
}

// Senders raises a hospital alert for each sender whose clock is wrong, or whose
// unreadable input gets no reply. Every process raises those that it sees, and the
// Watchdog clears them, so that an alert also clears after its process has gone.
type Senders struct {
	Store  SharedStore
	Report func(context.Context, alerts.Condition) error

	mu      sync.Mutex
	waiting map[problem]sighting
	shared  map[problem]time.Time // when each was last put in the store
}

// sighting is the last sign of one sender's trouble.
type sighting struct {
	Condition alerts.Condition `json:"condition"`
	At        time.Time        `json:"at"`
}

// Note takes a sign of trouble. It does not block.
func (s *Senders) Note(t ingest.Trouble) {
	if time.Since(t.At) > TroubleLasts { // old input that is being replayed
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting == nil {
		s.waiting, s.shared = map[problem]sighting{}, map[problem]time.Time{}
	}
	key := problem{rule: alerts.WrongClock, subject: printable(t.Sender)}
	if t.Offset == 0 {
		key.rule = alerts.UnreadableInput
	}
	if _, named := s.shared[key]; !named && len(s.shared) >= mostSenders {
		key.subject = "one of many others"
	}
	if t.At.Sub(s.shared[key]) >= time.Minute {
		s.shared[key], s.waiting[key] = t.At, sighting{troubleCondition(key, t.Offset), t.At}
	}
}

func printable(name string) string {
	return fmt.Sprintf("%.60s", strings.Map(func(c rune) rune {
		if unicode.IsPrint(c) {
			return c
		}
		return -1
	}, name))
}

func troubleCondition(p problem, offset time.Duration) alerts.Condition {
	c := alerts.Condition{Rule: p.rule, Subject: p.subject, Priority: alerts.Medium, Active: true}
	by := clinical.Span(offset.Abs().Round(time.Minute))
	switch {
	case offset == 0:
		c.Summary = fmt.Sprintf("Input from %s could not be read, and the sender gets no reply", p.subject)
		c.Advice = "Readings may be missing from charts. See the Feeds page for the reason, mend it, and replay."
	case offset > 0:
		c.Priority, c.Summary = alerts.Low, fmt.Sprintf("The clock of %s is ahead: its times are %s in the future", p.subject, by)
		c.Advice = "Its readings are dated at their receipt, or set aside if over a day ahead. Mend its clock, or set its zone under senders."
	default:
		c.Summary = fmt.Sprintf("The clock of %s is behind, or its feed is delayed: its messages come %s late", p.subject, by)
		c.Advice = "Its readings may look older than they are. Mend its clock, or set its zone under senders."
	}
	return c
}

// Run raises the alerts until the context ends.
func (s *Senders) Run(ctx context.Context) error {
	Every(ctx, time.Second/2, "senders", s.raise)
	return nil
}

func (s *Senders) raise(ctx context.Context) error {
	s.mu.Lock()
	waiting := maps.Clone(s.waiting)
	maps.DeleteFunc(s.shared, func(_ problem, at time.Time) bool { return time.Since(at) > TroubleLasts })
	s.mu.Unlock()
	for key, seen := range waiting {
		data, err := json.Marshal(seen)
		if err != nil {
			return err
		}
		sum := sha256.Sum256([]byte(string(key.rule) + "/" + key.subject))
		if err := s.Store.Put(ctx, hex.EncodeToString(sum[:12]), data); err != nil {
			return err
		}
		if err := s.Report(ctx, seen.Condition); err != nil {
			return err
		}
		s.mu.Lock()
		delete(s.waiting, key)
		s.mu.Unlock()
	}
	return nil
}

// clear ends the alert of each sender that has shown no trouble for TroubleLasts.
func (s *Senders) clear(ctx context.Context, now time.Time) error {
	keys, err := s.Store.Keys(ctx)
	for _, key := range keys {
		var seen sighting
		data, getErr := s.Store.Get(ctx, key)
		if getErr != nil || data == nil {
			err = errors.Join(err, getErr)
			continue
		}
		if json.Unmarshal(data, &seen) == nil {
			if now.Sub(seen.At) < TroubleLasts {
				continue
			}
			seen.Condition.Active = false
			if err := s.Report(ctx, seen.Condition); err != nil {
				return err
			}
		}
		err = errors.Join(err, s.Store.Delete(ctx, key))
	}
	return err
}
