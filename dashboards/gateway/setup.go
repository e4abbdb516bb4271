package gateway

import (
	"cmp"
	"context"
	"slices"

	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/store"
)

// Setup says how far the service has been set up, from its present state alone.
type Setup struct {
	audit    *Audit
	hospital *Hospital
	started  Started
	guard    guard
	beds     func(context.Context) (monitor.Wards, error)
	live     liveWards
	progress progress
	store    *store.Store
}

// Started is how the process was started. Each field may be empty.
type Started struct {
	File string // the configuration
	MLLP string // the address that takes HL7
}

// Facts are what has been set up so far.
type Facts struct {
	Started
	OIDC     bool
	Tokens   map[access.Role]int
	Patients int
	Scored   int // patients with every NEWS2 parameter
	Channels bool

	// Unknown, if set, is why the store could not give the rest.
	Unknown  error
	Rejected uint64
	// Test is the recent test page that got furthest, and is zero if none reached a channel that its routes still choose.
	Test TestPage
}

// Empty reports whether no patient is in a bed.
func (s *Setup) Empty(ctx context.Context) (bool, error) {
	if err := s.audit.Need(ctx, access.ViewTotals); err != nil {
		return false, err
	}
	wards, err := s.beds(ctx)
	return err == nil && wards[""].Open == 0, err
}

// Facts works while the store is down, and then sets Unknown.
func (s *Setup) Facts(ctx context.Context) (Facts, error) {
	if err := s.audit.Need(ctx, access.Administer); err != nil {
		return Facts{}, err
	}
	tokens, tokenErr := s.guard.Tokens(ctx)
	stays, err := s.live.Census(ctx, "")
	if err := cmp.Or(tokenErr, err); err != nil {
		return Facts{}, err
	}
	f := Facts{Started: s.started, OIDC: s.guard.OIDC(), Tokens: map[access.Role]int{}, Patients: len(stays), Channels: s.hospital.HasChannels()}
	for _, token := range tokens {
		f.Tokens[token.Role]++
	}
	for i := range stays {
		if len(stays[i].NEWS2.Missing) == 0 {
			f.Scored++
		}
	}
	s.progress.catchUp(ctx)
	f.Unknown = s.addStored(ctx, &f)
	return f, nil
}

func (s *Setup) addStored(ctx context.Context, f *Facts) error {
	ctx, cancel := context.WithTimeout(ctx, storePatience)
	defer cancel()
	tallies, err := s.store.Tallies(ctx, "")
	if err != nil {
		return err
	}
	for _, tally := range tallies {
		f.Rejected += tally.Count
	}
	tests, err := s.testPages(ctx, store.AlertFilter{})
	tests = slices.DeleteFunc(tests, func(t TestPage) bool { return !t.Delivered() })
	if len(tests) > 0 {
		f.Test = tests[max(0, slices.IndexFunc(tests, func(t TestPage) bool { return t.TakenBy != "" }))]
	}
	return err
}
