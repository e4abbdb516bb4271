package gateway

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/store"
)

// Exports gives out the stored events of many patients.
type Exports struct {
	audit    *Audit
	progress progress
	secrets  secrets
	store    interface {
		EachRecord(context.Context, func(*clinical.Record) error) error
	}
	mu sync.Mutex // held while the key is read or made
}

type secrets interface {
	Get(ctx context.Context, key string) ([]byte, error) // nil if there is none
	Put(ctx context.Context, key string, value []byte) error
}

// Selection says what to export. The zero value is everything, as it is stored.
// A stay is chosen if it was on one of the wards between the dates, and comes from its admission up to Until.
type Selection struct {
	Since, Until time.Time
	Wards        []string
	// ReplaceIDs gives patients and stays ids that cannot be traced without the service, and implies NoNames.
	ReplaceIDs bool
	NoNames    bool
}

// Begin checks and audits an export. It returns the function that hands take the events in force, patient by patient.
func (x *Exports) Begin(ctx context.Context, s Selection) (run func(take func(clinical.Event)) error, err error) {
	if err := x.audit.Need(ctx, access.Administer); err != nil {
		return nil, err
	}
	if !s.Until.IsZero() && !s.Since.Before(s.Until) {
		return nil, invalid("since must be before until")
	}
	var key []byte
	if s.ReplaceIDs {
		key, err = x.key(ctx)
	}
	entry := store.Access{Action: "export events", Ward: strings.Join(s.Wards, ","), Detail: s.String()}
	if err := x.audit.changed(ctx, entry, cmp.Or(err, x.progress.awaitStore(ctx), x.findWards(ctx, s.Wards))); err != nil {
		return nil, err
	}
	return func(take func(clinical.Event)) error {
		return x.store.EachRecord(ctx, func(record *clinical.Record) error {
			chosen, disguise := s.chooser(record), s.disguiser(key)
			for e := range record.InForce {
				if chosen(e) {
					take(disguise(e))
				}
			}
			return ctx.Err()
		})
	}, nil
}

var errFound = errors.New("all are found")

// findWards refuses a ward that no stored stay was ever on, since a misspelt one would leave its patients out in silence.
func (x *Exports) findWards(ctx context.Context, wards []string) error {
	if len(wards) == 0 {
		return nil
	}
	known := map[string]bool{}
	unknown := func(ward string) bool { return !known[ward] }
	err := x.store.EachRecord(ctx, func(record *clinical.Record) error {
		for _, chart := range record.Charts() {
			for _, move := range chart.Moves() {
				known[move.Ward] = true
			}
		}
		if !slices.ContainsFunc(wards, unknown) {
			return errFound
		}
		return ctx.Err()
	})
	if errors.Is(err, errFound) {
		return nil
	}
	delete(known, "")
	return cmp.Or(err, invalid("no stay was on the ward %q; the store has %q", wards[slices.IndexFunc(wards, unknown)], slices.Sorted(maps.Keys(known))))
}

// key returns the secret that replaced ids are made with. It is kept, so that exports can be joined.
func (x *Exports) key(ctx context.Context) ([]byte, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	key, err := x.secrets.Get(ctx, "key")
	if key != nil || err != nil {
		return key, err
	}
	key = []byte(rand.Text())
	return key, x.secrets.Put(ctx, "key", key)
}

// String describes the selection for the audit trail.
func (s Selection) String() string {
	text := "with ids and names"
	if s.ReplaceIDs {
		text = "with replaced ids"
	} else if s.NoNames {
		text = "with ids, without names"
	}
	if !s.Since.IsZero() {
		text += ", since " + s.Since.Format(time.RFC3339)
	}
	if !s.Until.IsZero() {
		text += ", until " + s.Until.Format(time.RFC3339)
	}
	return text
}

func (s Selection) chooser(record *clinical.Record) func(clinical.Event) bool {
	stays := slices.DeleteFunc(slices.Clone(record.Charts()), func(c *clinical.Chart) bool { return !s.covers(c) })
	return func(e clinical.Event) bool {
		inStay := slices.ContainsFunc(stays, func(c *clinical.Chart) bool { return c.Stay == e.Stay || borrows(c, e) })
		byDate := len(s.Wards) == 0 && !e.Time.Before(s.Since)
		return !s.isAfter(e.Time) && (inStay || byDate)
	}
}

func (s Selection) isAfter(t time.Time) bool { return !s.Until.IsZero() && !t.Before(s.Until) }

// covers reports whether a stay was on one of the wards between the dates. Its last ward lasts until its last result.
func (s Selection) covers(c *clinical.Chart) bool {
	moves := c.Moves()
	for i, move := range moves {
		end, _, _ := c.Discharged()
		reaches := c.Open() || !end.Before(s.Since) || !c.Last().Before(s.Since)
		if i+1 < len(moves) {
			reaches = moves[i+1].Time.After(s.Since)
		}
		if reaches && !s.isAfter(move.Time) && (len(s.Wards) == 0 || slices.Contains(s.Wards, move.Ward)) {
			return true
		}
	}
	return false
}

// borrows reports whether a chart holds a reading that names another stay, or none.
func borrows(c *clinical.Chart, e clinical.Event) bool {
	leadsIn := e.Kind == clinical.Observation && e.Time.Before(c.Admitted()) && c.Admitted().Sub(e.Time) <= clinical.LeadIn
	return leadsIn || !e.Kind.IsMove() && c.OpenAt(e.Time)
}

func (s Selection) disguiser(key []byte) func(clinical.Event) clinical.Event {
	replaced := map[string]string{}
	replace := func(prefix, id string) string {
		if id != "" && replaced[prefix+id] == "" {
			mac := hmac.New(sha256.New, key)
			mac.Write([]byte(prefix + id))
			replaced[prefix+id] = prefix + hex.EncodeToString(mac.Sum(nil)[:10])
		}
		return replaced[prefix+id]
	}
	return func(e clinical.Event) clinical.Event {
		if s.NoNames || s.ReplaceIDs {
			e.Name = ""
		}
		if s.ReplaceIDs {
			e.Patient, e.Stay, e.Bed = replace("p", e.Patient), replace("s", e.Stay), ""
		}
		return e
	}
}
