package deliver

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/wardcast/wardcast/alerts"
)

var errNoHeir = errors.New("the recipient is no longer in use for this notice, and no route takes it")

// Retire brings every recipient's position up to the latest notice, and lists as unsent
// those on the way that it wants. A change of routes then cannot lose one that was not yet read.
func (o *Outbox) Retire(ctx context.Context) error {
	last, err := o.storage.Last(ctx)
	if err != nil {
		return err
	}
	for _, to := range o.recipients {
		at, err := o.storage.Position(ctx, to.ID())
		if err != nil {
			return err
		}
		for at.Read < last && len(at.Unsent) < maxUnsent {
			at.Read++
			notice, err := o.storage.Get(ctx, at.Read)
			if err != nil {
				return err
			}
			if to.Wants(notice) {
				at.Unsent = append(at.Unsent, at.Read)
			}
			if notice.State != alerts.Open {
				at.Failing = without(at.Failing, notice.ID)
			}
		}
		if err := o.storage.Save(ctx, to.ID(), at); err != nil {
			return err
		}
	}
	return nil
}

// HandOver passes what is owed to recipients that no longer exist, or that the routes no longer
// choose for it, to those that they now choose. Call it before Run, while no other process delivers.
func (o *Outbox) HandOver(ctx context.Context) error {
	positions, err := o.storage.Positions(ctx)
	if err != nil {
		return err
	}
	gone := maps.Clone(positions)
	for _, to := range o.recipients {
		delete(gone, to.ID())
	}
	if err := o.skipDelivered(ctx, gone, positions); err != nil {
		return err
	}
	for _, to := range o.recipients {
		at := positions[to.ID()]
		kept, err := o.handOver(ctx, at, to.Wants, positions)
		if err == nil && len(kept.Unsent) < len(at.Unsent) {
			positions[to.ID()] = kept
			err = o.storage.Save(ctx, to.ID(), kept)
		}
		if err != nil {
			return err
		}
	}
	for id, at := range gone {
		at.Channel = cmp.Or(at.Channel, id) // format 1 has the name only in the id
		if _, err := o.handOver(ctx, at, func(alerts.Notice) bool { return false }, positions); err != nil {
			return err
		}
		if err := o.storage.Remove(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

// skipDelivered moves new recipients on to where those that have gone stopped reading.
// Another process may have gone on delivering to those since this one started.
func (o *Outbox) skipDelivered(ctx context.Context, gone, positions map[string]Position) error {
	if len(gone) == 0 {
		return nil
	}
	stopped := slices.MinFunc(slices.Collect(maps.Values(gone)), func(a, b Position) int { return cmp.Compare(a.Read, b.Read) }).Read
	for _, to := range o.recipients {
		if at := positions[to.ID()]; at.New && at.Read < stopped {
			at.Read = stopped
			positions[to.ID()] = at
			if err := o.storage.Save(ctx, to.ID(), at); err != nil {
				return err
			}
		}
	}
	return nil
}

// handOver gives heirs the unsent notices that a recipient does not keep, and returns its position without them.
func (o *Outbox) handOver(ctx context.Context, from Position, keeps func(alerts.Notice) bool, positions map[string]Position) (Position, error) {
	var outcomes []Delivery
	kept, changed := from, map[string]bool{}
	kept.Unsent = nil
	for _, seq := range from.Unsent {
		notice, err := o.storage.Get(ctx, seq)
		if err != nil {
			return from, err
		}
		if notice.ID == "" || keeps(notice) {
			kept.Unsent = append(kept.Unsent, seq)
			continue
		}
		heirs := o.heirs(notice, func(r Recipient) bool { return positions[r.ID()].New })
		for _, heir := range heirs {
			at := positions[heir.ID()]
			at.Unsent, at.Held = append(at.Unsent, seq), max(at.Held, seq)
			positions[heir.ID()], changed[heir.ID()] = at, true
		}
		if len(heirs) > 0 {
			kept.Failing = without(kept.Failing, notice.ID)
		}
		outcomes = append(outcomes, newDelivery(notice, from.Channel, from.Address).passedTo(heirs))
	}
	for id := range changed {
		if err := o.storage.Save(ctx, id, positions[id]); err != nil {
			return from, err
		}
	}
	return kept, o.storage.Record(ctx, outcomes)
}

func without(ids []string, id string) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(other string) bool { return other == id })
}

// heirs returns the recipients that want a notice: those of them that are preferred, or else all.
func (o *Outbox) heirs(n alerts.Notice, preferred func(Recipient) bool) []Recipient {
	all := slices.DeleteFunc(slices.Clone(o.recipients), func(r Recipient) bool { return !r.Wants(n) })
	if slices.ContainsFunc(all, preferred) {
		return slices.DeleteFunc(all, func(r Recipient) bool { return !preferred(r) })
	}
	return all
}

// passedTo returns the last outcome of a delivery that its recipient no longer takes.
func (d Delivery) passedTo(heirs []Recipient) Delivery {
	if len(heirs) == 0 {
		return d.after(errNoHeir)
	}
	var names []string
	for _, heir := range heirs {
		names = append(names, heir.Name)
	}
	return d.outdated("passed to " + strings.Join(slices.Compact(names), ", "))
}
