package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/result"
)

// RecordChannels returns a channel for each recipient of results, in order of name.
func (c *Config) RecordChannels(catalogue *clinical.Catalogue) (channels []*deliver.Channel, err error) {
	for _, name := range slices.Sorted(maps.Keys(c.Record)) {
		channel, err := c.openRecord(name, catalogue)
		if err != nil {
			return nil, fmt.Errorf("record %s: %w", name, err)
		}
		channels = append(channels, channel)
	}
	return channels, nil
}

func (c *Config) openRecord(name string, catalogue *clinical.Catalogue) (*deliver.Channel, error) {
	r := c.Record[name]
	own, known := c.Feeds.Senders[r.Sender]
	if !known && r.Sender != "" {
		return nil, fmt.Errorf("sender: there is no %q under feeds.senders", r.Sender)
	}
	mapping := own.Over(c.Feeds.Mapping)
	naming := result.Naming{
		Catalogue: catalogue, Zone: c.Zone, Prefix: mapping.Prefix, Authority: mapping.Authority, Authorities: r.Authorities, VisitAuthority: r.VisitAuthority,
	}
	naming.Prefixes = []string{c.Feeds.Prefix}
	for _, sender := range c.Feeds.Senders {
		naming.Prefixes = append(naming.Prefixes, cmp.Or(sender.Prefix, c.Feeds.Prefix))
	}
	return r.Open(name, naming)
}

// resolveRecord checks the recipients of results, and tells the rules what they take.
func (d *document) resolveRecord(c *Config) {
	wanted := &c.Rules.Record
	for name, r := range c.Record {
		if r.MLLP != nil {
			d.placeBeside(&r.MLLP.CA, &r.MLLP.Cert, &r.MLLP.Key)
		}
		if r.FHIR != nil {
			d.placeBeside(&r.FHIR.CA, &r.FHIR.Cert, &r.FHIR.Key, &r.FHIR.TokenFile)
		}
		_, err := c.openRecord(name, nil)
		d.check(err, "record", name)
		if _, taken := c.Delivery.Channels[name]; taken || !plainName.MatchString(name) {
			d.report("a recipient's name has up to 40 letters, digits, hyphens and underscores, and is not a channel's", "record", name)
		}
		wanted.Kinds, wanted.History = append(wanted.Kinds, r.Kinds()...), wanted.History || r.History
	}
	wanted.Kinds = slices.Compact(slices.Sorted(slices.Values(wanted.Kinds)))
}
