package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/monitor"
)

// careDefaults holds what is assumed of each matter of care until the chart says otherwise.
var careDefaults = map[string]clinical.Value{
	"spo2_scale": clinical.Number(1), "palliative": clinical.Word("no"), "pregnant": clinical.Word("no"), "dialysis": clinical.Word("no"),
}

// CareOf returns a patient's spo2_scale, or whether they are palliative, pregnant or on dialysis.
func CareOf(stay *monitor.Summary, code string) clinical.Value {
	return cmp.Or(stay.Latest[code].Value, careDefaults[code])
}

// SetCare changes some of those, from now on.
func (c *Charting) SetCare(ctx context.Context, entry Entry, changes []Change) error {
	return c.enter(ctx, entry, "set care", func(view *monitor.View) (events []clinical.Event, err error) {
		for _, change := range changes {
			if careDefaults[change.Code].IsZero() {
				return nil, invalid("%s is not a matter of care", change.Code)
			}
			e := clinical.Event{
				Time: after(view.Latest[change.Code].Time, c.hospital.Now()), Patient: view.Patient,
				Code: change.Code, Value: change.Value, ID: "care/" + rand.Text(),
			}
			if err := cmp.Or(c.check(view.Chart, &e), c.hospital.checkWithin(view, e.Time, 0)); err != nil {
				return nil, err
			}
			// Each has two values, so one that is not as the person saw it is already as they want it.
			if e.Value != change.Was && e.Value != CareOf(&view.Summary, e.Code) {
				events = append(events, e)
			}
		}
		return events, nil
	})
}

// The most that a patient's own limits may last, and the most bytes of each of their texts.
const (
	longestLimit  = 30 * clinical.Day
	longestReason = 200
)

// MayHaveLimits reports whether a doctor can set a patient's own limits for a variable.
func MayHaveLimits(v *clinical.Variable) bool { return v != nil && v.Normal != clinical.Range{} }

// A LimitOrder asks for a patient's own limits for one variable.
type LimitOrder struct {
	Code           string
	Low, High      clinical.Value
	Unit           string
	Until          time.Time
	Reason, Doctor string
}

// LimitsSeen returns a text that changes whenever a stay's own limits do.
func LimitsSeen(stay *monitor.Summary) string {
	var orders []string
	for _, limit := range stay.Limits {
		orders = append(orders, fmt.Sprint(limit.Code, "@", limit.From.UnixMicro()))
	}
	return strings.Join(orders, " ")
}

var errLimitsChanged = conflict("this patient's limits have changed since you saw them. Check them, and save again if yours are still right")

// SetLimit gives a patient their own limits for a variable, in place of any that they have. seen is from LimitsSeen.
func (c *Charting) SetLimit(ctx context.Context, entry Entry, seen string, order LimitOrder) error {
	return c.enter(ctx, entry, "set limits", func(view *monitor.View) ([]clinical.Event, error) {
		limit, err := c.checkLimit(view, order)
		if err != nil {
			return nil, err
		}
		last := view.Chart.OwnLimit(limit.Code, view.AsOf)
		limit.From = last.From
		switch {
		case limit == last:
			return nil, nil
		case seen != LimitsSeen(&view.Summary):
			return nil, errLimitsChanged
		}
		limit.From = after(last.From, c.hospital.Now())
		return []clinical.Event{limit.Event()}, nil
	})
}

func (c *Charting) checkLimit(view *monitor.View, order LimitOrder) (clinical.OwnLimit, error) {
	limit := clinical.OwnLimit{Code: order.Code, Until: order.Until.UTC(), Reason: strings.TrimSpace(order.Reason), Doctor: strings.TrimSpace(order.Doctor)}
	v, now := c.hospital.Catalogue.Find(order.Code), c.hospital.Now()
	switch {
	case !view.Open:
		return limit, conflict("limits need a stay that is open")
	case !MayHaveLimits(v) || v.Name != order.Code:
		return limit, invalid("choose the measurement that the limits are for")
	case limit.Reason == "" || limit.Doctor == "":
		return limit, invalid("give the reason, and the name of the doctor who orders the limits")
	case max(len(limit.Reason), len(limit.Doctor)) > longestReason:
		return limit, invalid("keep the reason and the name under %d letters", longestReason)
	case !limit.Until.After(now) || limit.Until.Sub(now) > longestLimit:
		return limit, invalid("the limits need an end within the next %d days", longestLimit/clinical.Day)
	}
	var ends [2]float64
	for i, given := range [...]clinical.Value{order.Low, order.High} {
		value, err := c.hospital.Convert(v, given, order.Unit)
		if err != nil {
			return limit, err
		}
		if c.hospital.Rules().For(view.Ward).LifeThreatening(view.Chart, now, v.Name, value) {
			return limit, invalid("%s %s is life-threatening, and always alerts. Choose narrower limits", v.Label, c.hospital.Units().Write(v.Name, value, v.Unit))
		}
		ends[i], _ = clinical.AsScored(v.Name, value).Float()
	}
	limit.Low, limit.High = ends[0], ends[1]
	if limit.Low >= limit.High {
		return limit, invalid("the lowest value must be under the highest")
	}
	return limit, nil
}

// EndLimit ends a patient's own limits for a variable now. seen is from LimitsSeen.
func (c *Charting) EndLimit(ctx context.Context, entry Entry, seen, code string) error {
	return c.enter(ctx, entry, "end limits", func(view *monitor.View) ([]clinical.Event, error) {
		limit := view.Chart.OwnLimit(code, view.AsOf)
		switch {
		case !limit.InForce(view.AsOf):
			return nil, nil
		case seen != LimitsSeen(&view.Summary):
			return nil, errLimitsChanged
		}
		limit.From = after(limit.From, c.hospital.Now())
		limit.Until = limit.From
		return []clinical.Event{limit.Event()}, nil
	})
}

// OutcomeMark begins the ID of an outcome that a person recorded.
const OutcomeMark = "outcome/"

// RecordOutcome notes that something such as sepsis happened at a time, or now if that is zero.
// The same outcome within a minute is taken for a repeat.
func (c *Charting) RecordOutcome(ctx context.Context, entry Entry, name string, at time.Time) error {
	return c.enter(ctx, entry, "record outcome", func(view *monitor.View) ([]clinical.Event, error) {
		e := clinical.Event{Time: cmp.Or(at, c.hospital.Now()), Patient: view.Patient, Kind: clinical.OutcomeEvent, Code: name, ID: OutcomeMark + rand.Text()}
		if c.hospital.Catalogue.Check(&e) != nil {
			return nil, invalid("name what happened in a few words, such as sepsis")
		}
		if err := c.hospital.checkWithin(view, e.Time, 0); err != nil {
			return nil, err
		}
		if e.Time.Before(view.Admitted) { // by some seconds
			e.Time = view.Admitted
		}
		other, _ := view.Chart.Happened(e.Code).Latest(e.Time.Add(clinical.Day))
		switch gap := e.Time.Sub(other.Time).Abs(); {
		case gap < time.Minute:
			return nil, nil
		case gap < clinical.Day:
			return []clinical.Event{e}, entry.ask("that is already recorded, for " + c.hospital.when(other.Time))
		}
		return []clinical.Event{e}, nil
	})
}

// WithdrawOutcome takes an outcome off the chart, whoever recorded it.
func (c *Charting) WithdrawOutcome(ctx context.Context, entry Entry, code string, at time.Time) error {
	return c.enter(ctx, entry, "withdraw outcome", func(view *monitor.View) ([]clinical.Event, error) {
		e := clinical.Event{Time: at, Kind: clinical.OutcomeEvent, Code: code}
		if !view.Chart.Has(&e) {
			return nil, nil
		}
		return view.Record.Withdrawal(e), nil
	})
}
