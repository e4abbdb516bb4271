package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/internal/retry"
)

// inspector compares the streams with the ledger, the store and each other.
type inspector struct {
	broker *broker
	folder *Folder
	store  Store
	// needsStore makes a finding of a store that lacks history, and an error of one that does not answer.
	needsStore bool
	// thorough reads every object too.
	thorough bool
	// repairing is set for the one who may finish an unfinished repair.
	repairing bool
	backup    *Archive // another copy to mend from, or nil
}

// enter checks what is stored, and then joins the log.
func (b *broker) enter(ctx context.Context, o Options) error {
	if err := checkServer(b.conn.ConnectedServerVersion()); err != nil {
		return err
	}
	b.folder = nil
	if err := (&inspector{broker: b, folder: o.Folder, store: o.Store, needsStore: o.PrivateStore}).admit(ctx); err != nil {
		return err
	}
	if err := b.join(ctx, o.Partitions); err != nil {
		return err
	}
	o.Folder.ledger.Replay = o.EventClock
	return o.Folder.watch(ctx, b)
}

// admit lets a service start only on whole state. Where it is alone with its JetStream, it first mends what loses nothing.
func (in *inspector) admit(ctx context.Context) error {
	findings, err := in.settled(ctx)
	if err == nil && len(findings) > 0 && in.folder.exclusive {
		var mended []Finding
		mended, findings, err = in.mendAll(ctx, false)
		for _, f := range mended {
			slog.Warn("mended", "damage", f.String())
		}
		if err == nil && len(findings) == 0 {
			err = in.reopenLedger(ctx)
		}
	}
	return cmp.Or(err, damage(findings))
}

// settled inspects until it finds nothing, for as long as an election or another process's writes could mislead it.
func (in *inspector) settled(ctx context.Context) (findings []Finding, err error) {
	if in.folder.exclusive {
		return in.inspect(ctx)
	}
	err = retry.Policy{First: retryPause, Limit: 5 * time.Second, If: retry.On(ErrDamaged)}.Do(ctx, func() error {
		findings, err = in.inspect(ctx)
		return cmp.Or(err, damage(findings))
	})
	if errors.Is(err, ErrDamaged) {
		err = nil
	}
	return findings, err
}

// inspect returns what is damaged, in the order in which to mend it. It changes no stream.
func (in *inspector) inspect(ctx context.Context) ([]Finding, error) {
	held, err := in.broker.survey(ctx)
	if err != nil {
		return nil, err
	}
	if err := in.identify(held); err != nil || held.unused() && in.folder.ledger.Log == nil {
		return nil, err
	}
	if err := in.folder.noteCuts(ctx, in.broker); err != nil {
		return nil, err
	}
	if findings := in.absent(held); findings != nil {
		return findings, nil
	}
	if err := in.broker.open(ctx, manifest{}); err != nil {
		return nil, err
	}
	var findings []Finding
	for _, check := range []func(context.Context) ([]Finding, error){in.shared, in.objects, in.state, in.log, in.inbox, in.notices, in.outputs} {
		found, err := check(ctx)
		if err != nil && len(findings) == 0 { // after a finding, it may be a consequence
			return nil, err
		}
		findings = append(findings, found...)
	}
	if len(findings) == 0 && in.folder.ledger.Unfinished && !in.repairing {
		findings = []Finding{{What: "A repair or a restore was cut short", Loss: "It must be run again"}}
	}
	return findings, nil
}

// holdings are the streams that exist, by name.
type holdings map[string]*jetstream.StreamInfo

func (b *broker) survey(ctx context.Context) (holdings, error) {
	held := holdings{}
	for _, name := range streamNames {
		stream, err := b.js.Stream(ctx, name)
		if err == nil {
			held[name] = stream.CachedInfo()
		} else if !errors.Is(err, jetstream.ErrStreamNotFound) {
			return nil, fmt.Errorf("stream %s: %w", name, err)
		}
	}
	return held, nil
}

// unused reports whether no service has written here.
func (h holdings) unused() bool {
	for name, info := range h {
		if name != inboxStream && info.State.LastSeq > 0 {
			return false
		}
	}
	return true
}

// identify makes sure that the ledger is about this log. One from before a restore or a repair is dropped.
func (in *inspector) identify(held holdings) error {
	if held[logStream] == nil {
		return nil
	}
	log, known := held[logStream].Config.Metadata, in.folder.ledger.Log
	switch {
	case log["format"] == restoring:
		return fmt.Errorf("%w: a restore was cut short; run `wardcast restore` again", errMismatch)
	case known != nil && known["id"] != log["id"]:
		return fmt.Errorf("%w: this data folder was used with another JetStream; give the right --nats or, if the change is meant, delete its %s", errMismatch, LedgerFile)
	case known != nil && (known["restore"] != log["restore"] || known["repair"] != log["repair"]):
		in.folder.ledger = newLedger(nil)
	}
	return nil
}

// absent finds the streams that are gone. With a ledger, what each held is judged once it has been made again.
func (in *inspector) absent(held holdings) (findings []Finding) {
	for _, name := range streamNames {
		predates := name == blockStream && held[logStream] != nil && held[logStream].Config.Metadata["format"] == "1"
		if held[name] == nil && !predates {
			f := newFinding(name, "it is missing", in.folder.ledger.Log == nil || held.unused())
			f.preliminary = true
			findings = append(findings, f.mendedBy(func(ctx context.Context) error { return in.remake(ctx, held) })...)
		}
	}
	return findings
}

// shortfall says how a stream falls short of the ledger and of a place that another stream names, with the end that it should have.
func (in *inspector) shortfall(ctx context.Context, name string, named uint64) (cause string, end uint64, err error) {
	stream, err := in.broker.js.Stream(ctx, name)
	if err != nil {
		return "", 0, err
	}
	last := stream.CachedInfo().State.LastSeq
	end = max(last, named, in.folder.ledger.Last[name])
	if last < end {
		cause = fmt.Sprintf("it ends at message %d, but had reached %d", last, end)
	}
	return cmp.Or(in.folder.ledger.Damaged[name], cause), end, nil
}

// sequence checks a stream whose messages are needed after the place done.
func (in *inspector) sequence(ctx context.Context, stream jetstream.Stream, named, done uint64) ([]Finding, error) {
	name := nameOf(stream)
	cause, end, err := in.shortfall(ctx, name, named)
	if err != nil {
		return nil, err
	}
	excused, err := in.broker.writtenOff(ctx, name)
	if err != nil {
		return nil, err
	}
	lost := end
	if cause == "" {
		if lost, err = in.broker.lastLost(ctx, stream, max(done, excused)); lost == 0 || err != nil {
			return nil, err
		}
		cause = fmt.Sprintf("messages up to %d are missing", lost)
	}
	lossy := lost > done || in.folder.ledger.Damaged[name] != ""
	return newFinding(name, cause, lossy).mendedBy(func(ctx context.Context) error { return in.passOver(ctx, stream, lost) }), nil
}

func (in *inspector) log(ctx context.Context) ([]Finding, error) {
	at, err := in.broker.references(ctx)
	if err != nil {
		return nil, err
	}
	return in.sequence(ctx, in.broker.log, at.entry, at.checkpointed)
}

func (in *inspector) inbox(ctx context.Context) ([]Finding, error) {
	first := max(in.broker.inbox.CachedInfo().State.FirstSeq, 1)
	return in.sequence(ctx, in.broker.inbox, 0, max(in.folder.ledger.Routed, first-1))
}

func (in *inspector) notices(ctx context.Context) ([]Finding, error) {
	at, err := in.broker.references(ctx)
	if err != nil {
		return nil, err
	}
	channels, err := Bucket{in.broker.shared, positionPrefix}.Keys(ctx)
	if err != nil {
		return nil, err
	}
	delivered, err := in.broker.delivered(ctx, channels)
	if err != nil {
		return nil, err
	}
	if delivered < math.MaxUint64 {
		at.notice = max(at.notice, delivered)
	}
	// A channel that is no longer in use keeps its place, but not its notices.
	first := max(in.broker.alerts.CachedInfo().State.FirstSeq, 1)
	return in.sequence(ctx, in.broker.alerts, at.notice, max(delivered, first-1))
}

// outputs checks the end of the outputs, and that the store can catch up from them.
func (in *inspector) outputs(ctx context.Context) ([]Finding, error) {
	brief, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	positions, err := in.broker.positions(brief, in.store)
	if err != nil && in.needsStore {
		return nil, err
	}
	stored := slices.Min(positions)
	cause, end, err := in.shortfall(ctx, outputStream, slices.Max(positions))
	if err != nil {
		return nil, err
	} else if cause != "" {
		f := newFinding(outputStream, cause, end > stored || in.folder.ledger.Damaged[outputStream] != "")
		if end > in.folder.ledger.Last[outputStream] { // the ledger is behind too, so it cannot vouch for the log
			f.What += ". The store is ahead of " + LedgerFile + " too, so " + logStream + " may have gone back as well"
			f.Loss = parts[logStream].loss
		}
		return f.mendedBy(func(ctx context.Context) error { return in.passOver(ctx, in.broker.outputs, end) }), nil
	}
	if !in.needsStore {
		return nil, nil
	}
	lost, err := in.broker.lastLost(ctx, in.broker.outputs, stored)
	if lost == 0 || err != nil {
		return nil, err
	}
	return lacking(stored, lost).mendedBy(in.catchUp), nil
}

func lacking(stored, lost uint64) Finding {
	return newFinding(storeName, fmt.Sprintf("it holds the outputs up to %d, and those up to %d are no longer all in %s. It was wiped, replaced "+
		"or partly restored, or --clickhouse and --data are not those of the service", stored, lost, outputStream), true)
}

func (in *inspector) shared(ctx context.Context) ([]Finding, error) {
	cause, _, err := in.shortfall(ctx, sharedStream, 0)
	if err != nil {
		return nil, err
	}
	if cause == "" {
		at, err := in.broker.references(ctx)
		if err != nil || at.settings.Revision == 0 {
			return nil, err
		}
		if _, err := in.broker.shared.Get(ctx, settingsKey); !errors.Is(err, jetstream.ErrKeyNotFound) {
			return nil, err
		}
		cause = "the settings are missing"
	}
	return newFinding(sharedStream, cause, true).mendedBy(in.mendShared), nil
}

func (in *inspector) objects(ctx context.Context) ([]Finding, error) {
	cause, _, err := in.shortfall(ctx, objectStream, 0)
	if cause == "" && err == nil && in.thorough {
		var unreadable []string
		_, unreadable, err = in.broker.readObjects(ctx)
		if len(unreadable) > 0 {
			cause = strings.Join(unreadable, " and ") + " cannot be read"
		}
	}
	if cause == "" || err != nil {
		return nil, err
	}
	return newFinding(objectStream, cause, true).mendedBy(in.mendObjects), nil
}

// writtenOffPrefix begins the key, for each stream, of the place up to which gaps are known and accepted.
const writtenOffPrefix = "gaps."

func (b *broker) writtenOff(ctx context.Context, stream string) (uint64, error) {
	value, err := Bucket{b.shared, writtenOffPrefix}.Get(ctx, stream)
	if value == nil {
		return 0, err
	}
	return strconv.ParseUint(string(value), 10, 64)
}

func (b *broker) writeOff(ctx context.Context, stream string, upTo uint64) error {
	before, err := b.writtenOff(ctx, stream)
	if err != nil {
		return err
	}
	return Bucket{b.shared, writtenOffPrefix}.Put(ctx, stream, strconv.AppendUint(nil, max(before, upTo), 10))
}
