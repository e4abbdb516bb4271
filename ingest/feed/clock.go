package feed

import (
	"fmt"
	"hash/maphash"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/sheet"
)

const (
	// slack is how far ahead of its receipt a time may be and still stand.
	slack = 5 * time.Second
	// wrongBy is how far ahead a time must be for its sender's clock to be reported.
	wrongBy = time.Minute
	// MaxAhead is the most that a wrong zone can put a time ahead. An event dated later is rejected.
	MaxAhead = 26 * time.Hour
)

// Trouble is something wrong with a sender that no reply tells them of.
type Trouble struct {
	Sender string
	At     time.Time
	// Offset is how far the sender's clock is ahead or, if negative, behind. It is zero for unreadable input.
	Offset time.Duration
}

// clockMemory holds the times that events were given, so that an event which is
// sent again gets the same ones and stays a duplicate. Its keys are hashes.
type clockMemory struct {
	times, issues Recent[uint64, time.Time]
	doubted       Recent[uint64, issue] // the last version of each fact that was dated ahead
	lags          Recent[string, lag]
}

type issue struct{ claimed, given time.Time }

// lag is how long a sender's messages have been taking to arrive, and since when.
type lag struct {
	by    time.Duration
	since time.Time
}

var seed = maphash.MakeSeed()

// Dates returns how the sender's times are read.
func (o *Output) Dates() sheet.Dates {
	dates := o.Sender.Dates
	dates.Received = o.Now
	return dates
}

// IsFuture reports whether t is plainly later than the receipt of live input.
func (o *Output) IsFuture(t time.Time) bool { return !o.Now.IsZero() && t.Sub(o.Now) > 5*time.Minute }

func (o *Output) isAhead(t time.Time) bool { return t.Sub(o.Now) > slack }

// atReceipt returns a moment in the whole second before the receipt. Later claims
// get later moments, so events that arrive together keep their order, and all come
// before any that is truly dated in the second of the receipt.
func (o *Output) atReceipt(claimed time.Time) time.Time {
	second := o.Now.Truncate(time.Second)
	ahead := max(claimed.Sub(second).Hours(), 0)
	share := time.Duration(ahead / (ahead + 1) * float64(time.Second))
	return second.Add(share - time.Second).Truncate(time.Microsecond).UTC()
}

// redate gives a checked event from a live feed times that are no later than its receipt.
func (o *Output) redate(e *clinical.Event) error {
	if o.Now.IsZero() || e.Time.IsZero() && e.Issued.IsZero() {
		return nil
	}
	ahead := e.Time.Sub(o.Now)
	if by := max(ahead, e.Issued.Sub(o.Now)); by > wrongBy {
		o.reportClock(by)
	}
	if ahead > MaxAhead {
		return fmt.Errorf("%s is in the future by the service's clock: check the sender's clock and zone", e.Time.Format(time.RFC3339))
	}
	claimed := *e
	if ahead > -2*clinical.Day {
		e.Time = o.settleTime(e)
	}
	if e.ID != "" || !e.Issued.IsZero() {
		e.Issued = o.settleIssued(&claimed)
		e.Relayed = e.Relayed || claimed.Issued.IsZero() && !e.Issued.IsZero()
	}
	if e.ID != "" && (!e.Time.Equal(claimed.Time) || !e.Issued.Equal(claimed.Issued)) {
		e.Claimed = claimed.Claim().UTC()
	}
	return nil
}

// identity is what makes two events the same fact, reading or version. Fields that do not count are left zero.
type identity struct {
	patient, id, code string
	kind              clinical.Kind
	value             clinical.Value
	time, issued      int64
	retracted         bool
}

func factOf(e *clinical.Event) identity {
	if e.ID == "" {
		return identity{patient: e.Patient, kind: e.Kind, code: e.Code, value: e.Value}
	}
	return identity{patient: e.Patient, id: strings.TrimSuffix(e.ID, clinical.Amends)}
}

// settleTime dates at its receipt an event that is dated ahead. A reading with only
// a date is put as late in that day as its report and its receipt allow.
func (o *Output) settleTime(e *clinical.Event) time.Time {
	reading := factOf(e)
	reading.time = e.Time.UnixMicro()
	key := maphash.Comparable(seed, reading)
	t, known := o.Site.clocks.times.Get(key)
	switch {
	case known:
		return t
	case o.isAhead(e.Time):
		t = o.atReceipt(e.Time)
	case o.DateOnly && o.isMeasurement(e):
		t = earlier(e.Time.AddDate(0, 0, 1).Add(-time.Second), o.Now.Truncate(time.Second))
		if e.Issued.Sub(e.Time) > time.Second {
			t = earlier(t, e.Issued.Round(time.Millisecond))
		}
	default:
		return e.Time
	}
	o.Site.clocks.times.Put(key, t)
	return t
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// settleIssued returns the Issued time by which a version ranks. Once a fact has had
// a version that was dated ahead, each new version outranks those that arrived before
// it, unless it claims to be a few minutes older than the last.
func (o *Output) settleIssued(e *clinical.Event) time.Time {
	memory, version := &o.Site.clocks, factOf(e)
	fact := maphash.Comparable(seed, version)
	version.value, version.retracted, version.time, version.issued = e.Value, e.Retracted, e.Time.UnixMicro(), e.Issued.UnixMicro()
	key := maphash.Comparable(seed, version)
	given, known := memory.issues.Get(key)
	if known && given.IsZero() {
		return e.Issued
	} else if known {
		return given
	}
	given = e.Issued
	if o.isAhead(e.Issued) {
		given = o.atReceipt(e.Issued)
	}
	last, doubted := memory.doubted.Get(fact)
	switch older := last.claimed.Sub(e.Issued); {
	case e.ID == "":
	case doubted && 0 < older && older < 10*time.Minute && last.claimed.After(last.given):
		given = last.given.Add(-older)
	case doubted || o.isAhead(e.Issued) || o.isAhead(e.Time):
		if doubted && !given.After(last.given) {
			given = last.given.Add(time.Microsecond)
		}
		floor := given
		if floor.IsZero() {
			floor = o.atReceipt(e.Time)
		}
		memory.doubted.Put(fact, issue{e.Issued, floor})
	}
	if given.Equal(e.Issued) {
		memory.issues.Put(key, time.Time{})
	} else {
		memory.issues.Put(key, given)
	}
	return given
}

// Sent judges a sender's clock by the time at which it says that it sent a message. A clock is
// behind if messages have seemed equally late for ten minutes, which a backlog does not explain.
func (o *Output) Sent(at time.Time) {
	if o.Now.IsZero() || at.IsZero() {
		return
	}
	late := o.Now.Sub(at)
	if -late > wrongBy {
		o.reportClock(-late)
	}
	steady, _ := o.Site.clocks.lags.Get(o.SenderName)
	switch {
	case (late - steady.by).Abs() > 2*time.Minute:
		o.Site.clocks.lags.Put(o.SenderName, lag{late, o.Now})
	case late > 20*time.Minute && o.Now.Sub(steady.since) >= 10*time.Minute:
		o.reportClock(-late)
	}
}

func (o *Output) reportClock(offset time.Duration) {
	if o.Troubled != nil {
		o.Troubled(Trouble{Sender: o.SenderName, At: o.Now, Offset: offset})
	}
}

// IsRelayed reports whether the time of a message cannot stand for the report time of its result.
func IsRelayed(reported, sent time.Time) bool {
	return reported.IsZero() || sent.Sub(reported) > 2*time.Hour
}
