package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/internal/sheet"
	"github.com/wardcast/wardcast/store"
)

// Feeds takes in events, and lists and replays the input that was rejected.
type Feeds struct {
	audit    *Audit
	reader   *ingest.Reader
	log      eventLog
	progress progress
	store    interface {
		Rejections(context.Context, store.RejectionFilter) ([]clinical.Rejection, string, error)
		Tallies(context.Context, clinical.Cause) ([]store.Tally, error)
	}
}

type eventLog interface {
	// Submit returns once the input is durable.
	Submit(context.Context, []clinical.Event, []clinical.Rejection) error
}

// maxListed is the most rejections that one Receipt lists.
const maxListed = 100_000

// Receipt says what became of some input.
type Receipt struct {
	Accepted      int        `json:"accepted" doc:"Events that are durable, duplicates included"`
	Rejected      []Rejected `json:"rejected" doc:"The first 100,000 rejections"`
	RejectedCount int        `json:"rejected_count"`
}

// Rejected is a piece of input that did not become an event.
type Rejected struct {
	Line   int            `json:"line"`
	Reason string         `json:"reason"`
	Cause  clinical.Cause `json:"cause" enum:"unreadable,implausible,unmapped"`
	Code   string         `json:"code,omitempty"`
}

// Receive reads input from a named source, and returns once its events and
// rejections are durable. After an error some may be, and sending them again is harmless.
func (s *Feeds) Receive(ctx context.Context, data []byte, source string, format ingest.Format) (Receipt, error) {
	if err := s.audit.Need(ctx, access.SendEvents); err != nil {
		return Receipt{}, err
	}
	in := s.newIntake(ctx)
	unread := s.reader.ReadBytes(data, source, format, in)
	if err := in.Flush(); err != nil {
		return Receipt{}, err
	}
	if in.Accepted > 0 {
		s.audit.viewed(ctx, store.Access{Action: "send events", Detail: source})
	}
	if unread != nil && !errors.Is(unread, sheet.ErrEmpty) {
		if in.Accepted > 0 {
			unread = fmt.Errorf("%w; the %d events before that were accepted", unread, in.Accepted)
		}
		return Receipt{}, Refuse(http.StatusBadRequest, "%w", unread)
	}
	return in.Receipt, nil
}

// Wait returns once the forecasts and alerts of all that was submitted can be read, and if asked, once they are stored.
func (s *Feeds) Wait(ctx context.Context, stored bool) error {
	if err := s.audit.Need(ctx, access.SendEvents); err != nil {
		return err
	}
	if stored {
		return s.progress.awaitStore(ctx)
	}
	return s.progress.Settle(ctx)
}

// submit makes input durable. Any failure has status 503, so that the sender tries again.
func submit(ctx context.Context, log eventLog, events []clinical.Event, rejections []clinical.Rejection) error {
	if err := log.Submit(ctx, events, rejections); err != nil {
		return Refuse(http.StatusServiceUnavailable, "%w", err)
	}
	return nil
}

// intake is a sink that submits as it goes, and keeps the receipt.
type intake struct {
	Receipt
	ingest.Relay
}

func (s *Feeds) newIntake(ctx context.Context) *intake {
	return &intake{
		Receipt: Receipt{Rejected: []Rejected{}},
		Relay:   ingest.Relay{Submit: func(b ingest.Batch) error { return submit(ctx, s.log, b.Events, b.Rejections) }},
	}
}

func (in *intake) Event(e clinical.Event) {
	if e.Kind != clinical.Unusable { // it stands beside a rejection
		in.Accepted++
	}
	in.Relay.Event(e)
}

func (in *intake) Reject(r clinical.Rejection) {
	if !r.Replayed {
		in.RejectedCount++
		if in.RejectedCount <= maxListed {
			in.Rejected = append(in.Rejected, Rejected{r.Line, r.Reason, r.Cause, r.Code})
		}
	}
	in.Relay.Reject(r)
}

// Rejections lists the input that was set aside and has not been replayed.
func (s *Feeds) Rejections(ctx context.Context, f store.RejectionFilter) (found []clinical.Rejection, next string, err error) {
	if err := s.audit.viewAsAdmin(ctx, store.Access{Action: "view rejections"}); err != nil {
		return nil, "", err
	}
	return s.store.Rejections(ctx, f)
}

// Tallies counts rejections by source and code, commonest first, for one cause or for all.
func (s *Feeds) Tallies(ctx context.Context, cause clinical.Cause) ([]store.Tally, error) {
	if err := s.audit.viewAsAdmin(ctx, store.Access{Action: "view rejections"}); err != nil {
		return nil, err
	}
	return s.store.Tallies(ctx, cause)
}

// Replayed says what became of rejections that were read again.
type Replayed struct {
	Replayed int `json:"replayed" doc:"Rejections that were read again"`
	Cleared  int `json:"cleared" doc:"Those of them that did not recur"`
	Receipt
}

// Replay reads again, under the present mappings, every rejection that the
// filter picks. Those that do not recur leave the lists.
func (s *Feeds) Replay(ctx context.Context, f store.RejectionFilter) (done Replayed, err error) {
	if err := s.audit.viewAsAdmin(ctx, store.Access{Action: "view rejections"}); err != nil {
		return done, err
	}
	in := s.newIntake(ctx)
	err = s.eachRejection(ctx, f, in, func(old clinical.Rejection) {
		done.Replayed++
		cleared := s.replay(old, in)
		if cleared {
			done.Cleared++
		}
	})
	done.Receipt = in.Receipt
	detail := fmt.Sprintf("%d of %d cleared", done.Cleared, done.Replayed)
	return done, s.audit.changed(ctx, store.Access{Action: "replay rejections", Detail: detail}, err)
}

// Dismiss takes the rejections that a filter picks off the lists, unread, and counts them.
func (s *Feeds) Dismiss(ctx context.Context, f store.RejectionFilter) (dismissed int, err error) {
	if err := s.audit.viewAsAdmin(ctx, store.Access{Action: "view rejections"}); err != nil {
		return 0, err
	}
	if f.ID+f.Source+f.Code == "" && f.Cause == "" {
		return 0, invalid("name the id, source, cause or code of what to dismiss")
	}
	in := s.newIntake(ctx)
	err = s.eachRejection(ctx, f, in, func(old clinical.Rejection) {
		old.Replayed = true
		in.Reject(old)
		dismissed++
	})
	return dismissed, s.audit.changed(ctx, store.Access{Action: "dismiss rejections", Detail: fmt.Sprint(dismissed, " dismissed")}, err)
}

// eachRejection visits all that a filter picks, and returns once what the visits gave the intake has settled.
func (s *Feeds) eachRejection(ctx context.Context, f store.RejectionFilter, in *intake, visit func(clinical.Rejection)) error {
	f.Limit, f.Cursor = store.MaxLimit, ""
	for {
		olds, next, err := s.store.Rejections(ctx, f)
		for _, old := range slices.Backward(olds) {
			visit(old)
		}
		if err := errors.Join(err, in.Flush()); err != nil {
			return err
		}
		if next == "" {
			return s.progress.Settle(ctx)
		}
		f.Cursor = next
	}
}

// replay reads one rejection again, and reports whether that cleared it.
func (s *Feeds) replay(old clinical.Rejection, in *intake) (cleared bool) {
	var again ingest.Batch
	unread := s.reader.Replay(old, &again)
	for _, e := range again.Events {
		in.Event(e)
	}
	old.Replayed = unread == nil && old.Raw != ""
	for _, r := range again.Rejections {
		if r.ID == old.ID {
			old.Replayed, old.Reason = false, r.Reason
		} else {
			r.Line = old.Line
			in.Reject(r)
		}
	}
	in.Reject(old)
	return old.Replayed
}
