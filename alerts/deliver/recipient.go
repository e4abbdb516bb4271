package deliver

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/wardcast/wardcast/alerts"
)

// A Recipient is what the outbox keeps a queue for: a channel, or one address of a channel that has several.
type Recipient struct {
	*Channel
	Address string
}

// Recipients returns every recipient of the channels.
func Recipients(channels []*Channel) (all []Recipient) {
	for _, channel := range channels {
		addresses := []string{""}
		if list, ok := channel.sink.(addressList); ok {
			addresses = slices.Compact(slices.Sorted(slices.Values(list.addresses())))
		}
		for _, address := range addresses {
			all = append(all, Recipient{channel, address})
		}
	}
	return all
}

// ID has only letters, digits, hyphens, underscores and a dot.
func (r Recipient) ID() string {
	if r.Address == "" {
		return r.Name
	}
	sum := sha256.Sum256([]byte(r.Address))
	return r.Name + "." + hex.EncodeToString(sum[:6])
}

// newDelivery describes a notice that is yet to be sent to an address of a channel.
func newDelivery(n alerts.Notice, channel, address string) Delivery {
	return Delivery{
		Key: n.Key, Alert: n.ID, Channel: channel, Address: address, State: Waiting,
		Ward: n.Ward, Rule: n.Rule, Priority: n.Priority, Change: n.Change,
	}
}

// supersedes reports whether a later notice of an alert makes an earlier one not worth sending to the recipient.
// A page that still calls for a response, and a correction, give way only to a newer page.
func (r Recipient) supersedes(later, earlier alerts.Notice) bool {
	switch {
	case later.Revision <= earlier.Revision:
		return false
	case later.Page && r.Wants(later):
		return true
	case earlier.Page:
		return later.State != alerts.Open || later.Muted != ""
	}
	return earlier.Change != alerts.Corrected && later.Change != alerts.Corrected && r.Wants(later)
}
