package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/service/config"
	"github.com/wardcast/wardcast/store"
	"github.com/wardcast/wardcast/stream"
)

// rehearsalFolder, in the data folder, holds a copy of the streams while they are checked,
// since a server that starts on a damaged file cuts it short.
const rehearsalFolder = "check"

// manner is how a command works on a service's data.
type manner int

const (
	alone     manner = iota // the service must be stopped
	alongside               // it may be running
	onACopy                 // likewise, and a stopped one's embedded streams are copied first
)

// maintain opens a service's store and NATS, and no pipeline. The embedded
// server of one that is running is reached by the address that it left.
func maintain(ctx context.Context, options Options, how manner) (s *Service, upkeep *stream.Upkeep, err error) {
	options.Config, options.NATSListen = cmp.Or(options.Config, config.Default()), "127.0.0.1:0"
	s = &Service{options: options}
	if upkeep, err = s.openUpkeep(ctx, how); err != nil {
		s.Close()
	}
	return s, upkeep, err
}

func (s *Service) openUpkeep(ctx context.Context, how manner) (*stream.Upkeep, error) {
	data, embedded := s.options.Data, s.options.NATS == ""
	err := s.claimData(ctx)
	if err == nil && how != alone {
		err = s.refuseCutRestore(ctx)
	}
	if errors.Is(err, errInUse) && how != alone {
		err = nil
		if embedded {
			var url []byte
			url, err = os.ReadFile(filepath.Join(data, addressFile))
			s.options.NATS = string(url)
		}
	} else if err == nil && how == onACopy && embedded {
		err = s.copyStreams()
	}
	if err != nil {
		return nil, err
	}
	if s.Store, err = store.Open(ctx, cmp.Or(s.options.ClickHouse, data)); err != nil {
		return nil, err
	}
	s.onClose(s.Store.Close)
	conn, _, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	return stream.NewUpkeep(conn, s.folder, s.Store)
}

// copyStreams has the embedded server start on a copy of its folder and of the ledger.
func (s *Service) copyStreams() error {
	from, to := s.options.Data, filepath.Join(s.options.Data, rehearsalFolder)
	s.options.Data = to
	s.onClose(func() error { return os.RemoveAll(to) })
	if err := os.Mkdir(to, 0o700); err != nil {
		return err
	}
	ledger, err := os.ReadFile(filepath.Join(from, stream.LedgerFile))
	if err == nil {
		err = os.WriteFile(filepath.Join(to, stream.LedgerFile), ledger, 0o600)
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		err = os.CopyFS(filepath.Join(to, stream.ServerFolder), os.DirFS(filepath.Join(from, stream.ServerFolder)))
	}
	if errors.Is(err, fs.ErrNotExist) { // which the check then finds
		return nil
	}
	return err
}

// Check verifies what a service keeps, and says what to do. It changes no stream, and the
// service may be running. If anything is damaged, it returns stream.ErrDamaged with the report.
func Check(ctx context.Context, options Options) (string, error) {
	if _, err := os.Stat(options.Data); options.NATS == "" && err != nil {
		return "", err
	}
	s, upkeep, err := maintain(ctx, options, onACopy)
	if err != nil {
		return "", err
	}
	defer s.Close()
	check, copied := upkeep.Check, s.options.Data != options.Data
	if copied {
		check = upkeep.Rehearse
	}
	if err := s.Store.Verify(ctx); err != nil {
		return "", err
	}
	findings, err := check(ctx)
	if err != nil {
		return "", err
	} else if len(findings) == 0 {
		return describeWhole(ctx, upkeep)
	}
	var said reportLines
	for _, f := range findings {
		said.add("%s", f)
	}
	if copied && !slices.ContainsFunc(findings, func(f stream.Finding) bool { return f.Loss != "" }) {
		said.add("The service mends this when it starts. Find out why the files changed.")
	} else {
		said.add("%s", stream.Advice)
	}
	return said.String(), stream.ErrDamaged
}

// describeWhole is the report of a check that found no damage. An empty store is none, as it may be new.
func describeWhole(ctx context.Context, upkeep *stream.Upkeep) (string, error) {
	empty, err := upkeep.StoreIsEmpty(ctx)
	if err != nil {
		return "", err
	}
	if empty {
		return "The log, the checkpoints and the buckets are whole, but the store is empty: it is new, was deleted, or --clickhouse is not that of the service. " +
			"Nothing is lost, as the service fills it from the outputs when it runs.", nil
	}
	return "The log, the checkpoints, the buckets and the store are whole.", nil
}

// Repair mends a stopped service's data from what survives, and says what it did and what is lost.
func Repair(ctx context.Context, options Options) (string, error) {
	s, upkeep, err := maintain(ctx, options, alone)
	if err != nil {
		return "", err
	}
	defer s.Close()
	if err := s.Store.Verify(ctx); err != nil {
		return "", err
	}
	var said reportLines
	s.redoFromAudit(upkeep, &said)
	done, err := upkeep.Repair(ctx)
	if err != nil {
		return "", err
	}
	return describe("The data are now whole.", done, said), nil
}

// reportLines are a report for an operator.
type reportLines []string

func (r *reportLines) add(format string, args ...any) { *r = append(*r, fmt.Sprintf(format, args...)) }

func (r *reportLines) String() string { return strings.Join(*r, "\n") }

func describe(opening string, done stream.Outcome, closing reportLines) string {
	said := reportLines{opening}
	for _, f := range done.Mended {
		said.add("%s", f)
	}
	if done.Resent > 0 {
		said.add("The events of %d patients were taken from the store.", done.Resent)
	}
	if done.Erased > 0 {
		said.add("Patient ids that were erased after the backup stay erased: %d.", done.Erased)
	}
	said = append(said, closing...)
	return said.String()
}

// redoFromAudit has the erasures and revocations in the store's audit trail outlast a restore or a repair.
func (s *Service) redoFromAudit(upkeep *stream.Upkeep, said *reportLines) {
	upkeep.Audited = func(ctx context.Context, since time.Time) (patients []string, err error) {
		erasures, err := s.audited(ctx, "erase patient", since)
		for _, entry := range erasures {
			patients = append(patients, entry.Patient)
		}
		return patients, err
	}
	upkeep.Finish = func(ctx context.Context) error {
		revocations, err := s.audited(ctx, "revoke token", time.Time{})
		if err != nil {
			return err
		}
		ended, err := revokeAgain(ctx, access.New(access.Options{Bucket: upkeep.Bucket(accessBucket)}), revocations)
		if ended > 0 {
			said.add("Tokens and sessions that had been revoked stay revoked: %d.", ended)
		}
		return err
	}
}

// audited returns the times that an action succeeded since a moment.
func (s *Service) audited(ctx context.Context, action string, since time.Time) (entries []store.Access, err error) {
	for filter := (store.AuditFilter{Action: action, Page: store.Page{Since: since}}); ; {
		page, next, err := s.Store.Audit(ctx, filter)
		entries = append(entries, slices.DeleteFunc(page, func(a store.Access) bool { return a.Status >= http.StatusBadRequest })...)
		if next == "" || err != nil {
			return entries, err
		}
		filter.Cursor = next
	}
}

// revokeAgain repeats revocations, but spares a token that was issued under the same name afterwards.
func revokeAgain(ctx context.Context, guard *access.Guard, revocations []store.Access) (ended int, err error) {
	tokens, err := guard.Tokens(ctx)
	for _, revocation := range revocations {
		targets := []string{revocation.Detail}
		if slices.ContainsFunc(tokens, func(t access.Token) bool { return t.Name == revocation.Detail && t.Created.After(revocation.Time) }) {
			targets = nil
			for _, t := range tokens {
				if t.Name == revocation.Detail && t.Created.Before(revocation.Time) {
					targets = append(targets, t.ID)
				}
			}
		}
		for _, target := range targets {
			n, failed := guard.Revoke(ctx, target)
			ended, err = ended+n, errors.Join(err, failed)
		}
	}
	return ended, err
}
