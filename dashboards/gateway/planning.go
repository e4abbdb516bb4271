package gateway

import (
	"context"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/planning"
	"github.com/wardcast/wardcast/store"
)

// Planning forecasts the use of beds and drugs.
type Planning struct {
	audit   *Audit
	planner planner
	store   interface {
		Occupancy(ctx context.Context, ward string, level clinical.Level, since, until time.Time) ([]planning.Row, error)
		OccupancyAhead(ctx context.Context, ward string, level clinical.Level, since time.Time, ahead []time.Duration) ([]planning.Row, error)
	}
}

type planner interface {
	Forecast(context.Context, planning.Query) (*planning.Result, error)
}

// Occupancy forecasts beds and drugs. Of those likely to leave, it names only patients whom the principal sees.
func (p *Planning) Occupancy(ctx context.Context, q planning.Query) (*planning.Result, error) {
	if err := p.audit.Need(ctx, access.ViewTotals); err != nil {
		return nil, err
	}
	whole, err := p.planner.Forecast(ctx, q)
	if err != nil {
		return nil, err
	}
	who, result := access.From(ctx), *whole
	result.Leaving = slices.DeleteFunc(slices.Clone(whole.Leaving), func(l planning.Leaver) bool { return !who.Sees(l.Ward) })
	if len(result.Leaving) > 0 {
		p.audit.viewed(ctx, store.Access{Action: "view likely discharges", Ward: q.Ward})
	}
	return &result, nil
}

// TrackRecord says how good the forecasts for a place have been.
func (p *Planning) TrackRecord(ctx context.Context, ward string, level clinical.Level) (record planning.TrackRecord, err error) {
	if err := p.audit.Need(ctx, access.ViewTotals); err != nil {
		return record, err
	}
	now, err := p.planner.Forecast(ctx, planning.RecordQuery(planning.Place{Ward: ward, Level: level}))
	if err != nil {
		return record, err
	}
	rows, err := p.store.OccupancyAhead(ctx, now.Ward, level, now.AsOf.Add(-planning.Memory), planning.Horizons())
	return planning.TrackRecord{Issued: planning.ScoreRows(rows), Replayed: now.Replayed}, err
}

// PastOccupancy returns what was forecast for some times, and the censuses that followed.
func (p *Planning) PastOccupancy(ctx context.Context, ward string, level clinical.Level, since, until time.Time) ([]planning.Row, error) {
	if err := p.audit.Need(ctx, access.ViewTotals); err != nil {
		return nil, err
	}
	return p.store.Occupancy(ctx, ward, level, since, until)
}
