package stream

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/wardcast/wardcast/store"
)

// Upkeep checks, backs up, repairs and restores what a service keeps.
type Upkeep struct {
	inspector
	history *store.Store
	// Audited returns the patients whom the store's audit trail shows as erased since a moment.
	Audited func(ctx context.Context, since time.Time) ([]string, error)
	// Finish is the last step of a restore, and of a repair that lost something.
	Finish func(context.Context) error
}

// NewUpkeep starts no pipeline. The folder may be nil.
func NewUpkeep(conn *nats.Conn, folder *Folder, history *store.Store) (*Upkeep, error) {
	b, err := newBroker(conn)
	return &Upkeep{
		inspector: inspector{broker: b, folder: cmp.Or(folder, newFolder()), store: history, needsStore: true, thorough: true}, history: history,
		Audited: func(context.Context, time.Time) ([]string, error) { return nil, nil },
		Finish:  func(context.Context) error { return nil },
	}, err
}

// Bucket returns the bucket of the given name, from within Finish.
func (u *Upkeep) Bucket(name string) Bucket { return u.broker.bucket(name) }

// ErrNoLog says that no service has used the JetStream.
var ErrNoLog = errors.New("there is no log here: give the same --data and --nats as serve has")

// Check returns what is damaged. The service may be running.
func (u *Upkeep) Check(ctx context.Context) ([]Finding, error) {
	findings, err := u.settled(ctx)
	if err != nil || len(findings) > 0 {
		return findings, err
	}
	if u.broker.log == nil {
		return nil, ErrNoLog
	}
	return nil, nil
}

// Rehearse is Check for a copy of an embedded server's folder. It mends what a start would, to see what lies behind that.
func (u *Upkeep) Rehearse(ctx context.Context) ([]Finding, error) {
	mended, left, err := u.mendAll(ctx, false)
	if err == nil && len(left) == 0 && u.broker.log == nil {
		err = ErrNoLog
	}
	return append(mended, left...), err
}

// StoreIsEmpty reports, after a check, whether there are outputs and the store has none of them.
func (u *Upkeep) StoreIsEmpty(ctx context.Context) (bool, error) {
	positions, err := u.broker.positions(ctx, u.store)
	return slices.Max(positions) == 0 && u.broker.outputs.CachedInfo().State.Msgs > 0, err
}

// Outcome says what a repair or a restore did.
type Outcome struct {
	Mended []Finding
	// Whole is set if nothing was left in JetStream, so that it all came from the backup.
	Whole bool
	// Newer is set if something survived that knows of erasures since the backup, and Erased counts those ids.
	Newer  bool
	Erased int
	// Resent counts the patients whose events went from the store to the log.
	Resent int
}

// Repair mends all damage from what survives, and accepts the loss of the rest. No service may be running.
func (u *Upkeep) Repair(ctx context.Context) (done Outcome, err error) {
	unfinished := u.folder.ledger.Unfinished
	u.repairing = true
	if done.Mended, _, err = u.mendAll(ctx, true); err != nil {
		return done, err
	} else if u.broker.log == nil {
		return done, ErrNoLog
	} else if len(done.Mended) == 0 && !unfinished {
		return done, nil
	}
	if u.folder.ledger.Unfinished {
		if err := u.catchUp(ctx); err != nil {
			return done, err
		}
		erased, err := u.lostErasures(ctx)
		if err != nil {
			return done, err
		}
		if done.Resent, err = u.resend(ctx, erased); err != nil {
			return done, err
		}
		if err := u.Finish(ctx); err != nil {
			return done, err
		}
	}
	return done, u.reopenLedger(ctx)
}

// lostErasures returns the patients who were erased after the last entry and the last checkpoint that survive.
func (u *Upkeep) lostErasures(ctx context.Context) ([]string, error) {
	entry, err := lastOn(ctx, u.broker.log, logPrefix+"*")
	if err != nil {
		return nil, err
	}
	head, err := lastOn(ctx, u.broker.state, statePrefix+"head.>")
	if err != nil || entry.Sequence+head.Sequence == 0 {
		return nil, err
	}
	return u.Audited(ctx, slices.MaxFunc([]time.Time{entry.Time, head.Time}, time.Time.Compare))
}
