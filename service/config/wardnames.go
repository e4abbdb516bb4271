package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wardcast/wardcast/ingest/feed"
)

// checkWardName refuses a sender's code for a ward that the feeds rename, and that ward's name in
// other capitals. No patient would be on such a ward, so a rule for it would never alert.
func (d *document) checkWardName(f *file, name string, path ...string) {
	var meant []string
	for _, mapping := range append(slices.Collect(maps.Values(f.Feeds.Senders)), f.Feeds.Mapping) {
		for code, ward := range mapping.Wards {
			switch {
			case ward.Name == name, ward.Name == "" && strings.EqualFold(code, name):
				return
			case ward.Name != feed.Ignore && (strings.EqualFold(code, name) || strings.EqualFold(ward.Name, name)):
				meant = append(meant, ward.Name)
			}
		}
	}
	if meant != nil {
		d.report(fmt.Sprintf("the feeds name this ward %q, not %q", slices.Min(meant), name), path...)
	}
}
