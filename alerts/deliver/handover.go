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

var errNoHeir = errors.New("the recipient is no longer in use, and no route takes this notice")

// HandOver passes what is owed to recipients that no longer exist to those that
// the routes now choose. Call it before Run, while no other process delivers.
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
	for id, at := range gone {
		at.Channel = cmp.Or(at.Channel, id) // format 1 has the name only in the id
		if err := o.handOver(ctx, at, positions); err != nil {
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

func (o *Outbox) handOver(ctx context.Context, gone Position, positions map[string]Position) error {
	var outcomes []Delivery
	changed := map[string]bool{}
	for _, seq := range gone.Unsent {
		notice, err := o.storage.Get(ctx, seq)
		if err != nil {
			return err
		}
		if notice.ID == "" {
			continue
		}
		heirs := o.heirs(notice, func(r Recipient) bool { return positions[r.ID()].New })
		for _, heir := range heirs {
			at := positions[heir.ID()]
			at.Unsent, at.Held = append(at.Unsent, seq), max(at.Held, seq)
			positions[heir.ID()], changed[heir.ID()] = at, true
		}
		outcomes = append(outcomes, newDelivery(notice, gone.Channel, gone.Address).passedTo(heirs))
	}
	for id := range changed {
		if err := o.storage.Save(ctx, id, positions[id]); err != nil {
			return err
		}
	}
	return o.storage.Record(ctx, outcomes)
}

// heirs returns the recipients that want a notice: those of them that are preferred, or else all.
func (o *Outbox) heirs(n alerts.Notice, preferred func(Recipient) bool) []Recipient {
	all := slices.DeleteFunc(slices.Clone(o.recipients), func(r Recipient) bool { return !r.Wants(n) })
	if slices.ContainsFunc(all, preferred) {
		return slices.DeleteFunc(all, func(r Recipient) bool { return !preferred(r) })
	}
	return all
}

// passedTo returns the last outcome of a delivery whose recipient has gone.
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
