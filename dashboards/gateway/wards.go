package gateway

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/planning"
	"github.com/wardcast/wardcast/store"
)

// OpenBoard checks and audits a view of a ward's patients. An empty ward stands for all that the principal sees.
func (d *Desk) OpenBoard(ctx context.Context, ward string) error {
	entry := store.Access{Action: "view ward", Ward: ward}
	err := d.Need(ctx, access.ViewPatients)
	if err == nil && ward != "" {
		err = d.needWard(ctx, entry)
	}
	if err == nil {
		d.viewed(ctx, entry)
	}
	return err
}

// Census returns the open stays of a ward, or of all that the principal sees, in order of stay.
func (d *Desk) Census(ctx context.Context, ward string) ([]monitor.Summary, error) {
	if err := d.OpenBoard(ctx, ward); err != nil {
		return nil, err
	}
	stays, err := d.Backend.Census(ctx, ward)
	who := access.From(ctx)
	stays = slices.DeleteFunc(stays, func(s monitor.Summary) bool { return !who.Sees(s.Ward) })
	slices.SortFunc(stays, func(a, b monitor.Summary) int { return strings.Compare(a.Stay, b.Stay) })
	return stays, err
}

// Changes yields the wards that change, until ctx ends. It says nothing of any patient.
func (d *Desk) Changes(ctx context.Context) <-chan string { return d.Backend.Changes(ctx) }

// Ward is a ward's totals.
type Ward struct {
	Name     string `json:"ward"`
	Patients int    `json:"patients"`
	ICU      int    `json:"icu" doc:"Patients in intensive care"`
	Capacity *int   `json:"capacity,omitempty"`
	Severity [4]int `json:"severity" doc:"Patients of grades 1 to 4"`
	Alerts   int    `json:"alerts" doc:"Patients' alerts that are not resolved"`
}

// Wards returns the totals of each ward that has patients or a capacity, in order of name.
func (d *Desk) Wards(ctx context.Context) ([]Ward, error) {
	if err := d.Need(ctx, access.ViewTotals); err != nil {
		return nil, err
	}
	stays, err := d.Backend.Census(ctx, "")
	wards := map[string]Ward{}
	for name, beds := range d.Capacity.Wards {
		wards[name] = Ward{Name: name, Capacity: &beds}
	}
	for _, s := range stays {
		w := wards[s.Ward]
		w.Name, w.Patients, w.Alerts = s.Ward, w.Patients+1, w.Alerts+len(s.Alerts)
		if s.Level == clinical.ICU {
			w.ICU++
		}
		if s.Forecast != nil {
			w.Severity[s.Forecast.Severity-1]++
		}
		wards[s.Ward] = w
	}
	return slices.SortedFunc(maps.Values(wards), func(a, b Ward) int { return strings.Compare(a.Name, b.Name) }), err
}

// Occupancy forecasts beds and drugs. Of those likely to leave, it names only patients whom the principal sees.
func (d *Desk) Occupancy(ctx context.Context, q planning.Query) (*planning.Result, error) {
	if err := d.Need(ctx, access.ViewTotals); err != nil {
		return nil, err
	}
	whole, err := d.Planner.Forecast(ctx, q)
	if err != nil {
		return nil, err
	}
	who, result := access.From(ctx), *whole
	result.Leaving = slices.DeleteFunc(slices.Clone(whole.Leaving), func(l planning.Leaver) bool { return !who.Sees(l.Ward) })
	if len(result.Leaving) > 0 {
		d.viewed(ctx, store.Access{Action: "view likely discharges", Ward: q.Ward})
	}
	return &result, nil
}

// PastOccupancy returns what was forecast for some times, and the censuses that followed.
func (d *Desk) PastOccupancy(ctx context.Context, ward string, level clinical.Level, since, until time.Time) ([]planning.Row, error) {
	if err := d.Need(ctx, access.ViewTotals); err != nil {
		return nil, err
	}
	return d.Store.Occupancy(ctx, ward, level, since, until)
}
