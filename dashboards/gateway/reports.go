package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/store"
	"github.com/wardcast/wardcast/study/report"
)

// Reports counts how patients were observed, and how their alerts were answered.
type Reports struct {
	audit    *Audit
	hospital *Hospital
	progress progress
	digests  digestKeeper
	history  time.Duration // how long records are kept; zero is for ever
	store    interface {
		Digests(ctx context.Context, since, until time.Time, take func(packed []byte) error) error
		Undigested(context.Context) ([]string, error)
	}
}

type digestKeeper interface {
	// CatchUp returns once all that the store holds is in its digests.
	CatchUp(context.Context) error
}

// reportPatience is how long a report waits for the latest changes to be digested.
const reportPatience = 700 * time.Millisecond

// A ReportRequest says what to report. The zero value is the last weeks of all the wards that the principal may see.
type ReportRequest struct {
	Period, Compare report.Dates
	Wards           []string
	Priority        alerts.Priority
	// Wait has every change counted, however long that takes.
	Wait bool
	// Strict refuses a ward that was asked for and had no patient, for a format that cannot carry a note.
	Strict bool
}

// Get returns a report. A clinician gets only their wards, and a planner no list of patients.
func (s *Reports) Get(ctx context.Context, asked ReportRequest) (*report.Report, error) {
	wards, err := s.authorize(ctx, asked.Wards)
	if err != nil {
		return nil, err
	}
	query, err := s.query(asked, wards)
	if err != nil {
		return nil, invalid("%w", err)
	}
	pending, err := s.catchUp(ctx, asked.Wait)
	if err != nil {
		return nil, err
	}
	counter := report.NewCounter(query)
	since, until := counter.Span()
	var digest report.Digest
	err = s.store.Digests(ctx, since, until, func(packed []byte) error {
		err := digest.Unpack(packed)
		if err == nil {
			counter.Add(&digest)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	r := counter.Report()
	for _, ward := range asked.Wards {
		if err := r.CheckWard(ward); err != nil && asked.Strict && ward != "" {
			return nil, invalid("%w", err)
		}
	}
	s.noteGaps(r, pending, since)
	hideStays(r, access.From(ctx))
	s.audit.viewed(ctx, store.Access{Action: "view report", Ward: strings.Join(wards, ", "), Detail: fmt.Sprint(query.Periods)})
	return r, nil
}

// authorize returns the wards to count, where none is all.
func (s *Reports) authorize(ctx context.Context, asked []string) ([]string, error) {
	if err := s.audit.Need(ctx, access.ViewTotals); err != nil {
		return nil, err
	}
	who, wards := access.From(ctx), slices.DeleteFunc(slices.Clone(asked), func(ward string) bool { return ward == "" })
	if !who.Can(access.ViewPatients) || who.SeesAll() {
		return wards, nil
	}
	if len(wards) == 0 {
		return who.Wards, nil
	}
	for _, ward := range wards {
		if err := s.audit.needWard(ctx, store.Access{Action: "view report", Ward: ward}); err != nil {
			return nil, err
		}
	}
	return wards, nil
}

func (s *Reports) query(asked ReportRequest, wards []string) (report.Query, error) {
	rules := s.hospital.Rules()
	q := report.Query{
		Wards: wards, Priority: asked.Priority, Zone: s.hospital.Zone, Now: cmp.Or(s.hospital.Now(), time.Now()),
		Grace: func(ward string) time.Duration { return rules.For(ward).Overdue.Grace.Duration() },
	}
	if model := s.hospital.Model(); model != nil {
		q.Outcomes = model.Card.Deterioration
	}
	periods := []report.Dates{asked.Period}
	switch {
	case asked.Priority != "" && asked.Priority.Rank() == 0:
		return q, fmt.Errorf("%q is not low, medium or high", asked.Priority)
	case (asked.Compare.From == "") != (asked.Compare.Through == ""):
		return q, errors.New("a period to compare with needs its first and its last day")
	case asked.Compare.From != "":
		periods = append(periods, asked.Compare)
	}
	for _, dates := range periods {
		resolved, err := dates.Resolve(q.Now.In(q.Zone))
		if err != nil {
			return q, err
		}
		q.Periods = append(q.Periods, resolved)
	}
	return q, nil
}

// catchUp returns how many patients' changes are still not digested.
func (s *Reports) catchUp(ctx context.Context, wait bool) (pending int, err error) {
	if wait {
		if err := s.progress.awaitStore(ctx); err != nil {
			return 0, err
		}
		return 0, s.digests.CatchUp(ctx)
	}
	brief, cancel := context.WithTimeout(ctx, reportPatience)
	defer cancel()
	s.progress.catchUp(brief)
	if err := s.digests.CatchUp(brief); brief.Err() == nil {
		return 0, err
	}
	stale, err := s.store.Undigested(ctx)
	return len(stale), err
}

func (s *Reports) noteGaps(r *report.Report, pending int, since time.Time) {
	if pending > 0 {
		r.Pending = pending
		r.Notes = append(r.Notes, fmt.Sprintf("The latest changes to %d patients' records are still being counted. Ask again shortly.", pending))
	}
	if cutoff := r.AsOf.Add(-s.history); s.history > 0 && since.Before(cutoff) {
		r.Notes = append(r.Notes, "Records that ended before "+cutoff.Format(time.DateOnly)+" are not kept, so the weeks before then are incomplete.")
	}
}

func hideStays(r *report.Report, who access.Principal) {
	for i := range r.Periods {
		p := &r.Periods[i]
		if !who.Can(access.ViewPatients) {
			p.Unalerted = nil
		}
		for j, u := range p.Unalerted {
			if !who.Sees(u.LastWard) {
				p.Unalerted[j].Stay = ""
			}
		}
	}
}
