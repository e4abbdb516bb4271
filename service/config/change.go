package config

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/wardcast/wardcast/ingest"
)

// Reloaded returns a running service's configuration with those of a file's settings that need no restart.
// The catalogue needs one, so if the file changes that, the settings that name its variables wait too.
func (c *Config) Reloaded(file *Config) *Config {
	next := *c
	next.Delivery, next.PublicURL, next.HeartbeatURL, next.Capacity = file.Delivery, file.PublicURL, file.HeartbeatURL, file.Capacity
	next.Holidays = file.Holidays
	if reflect.DeepEqual(c.Feeds.Variables, file.Feeds.Variables) {
		next.Feeds, next.Rules, next.Record = file.Feeds, file.Rules, file.Record
	}
	return &next
}

// Differences returns the file's keys under which two configurations differ, in order.
func Differences(a, b *Config) []string {
	ours, theirs := a.settings(), b.settings()
	maps.DeleteFunc(ours, func(key string, value any) bool { return reflect.DeepEqual(value, theirs[key]) })
	return slices.Sorted(maps.Keys(ours))
}

// Digest is the same for files that agree in the settings that all processes of a service must share.
func (c *Config) Digest() (string, error) {
	data, err := json.Marshal([]any{c.Feeds, c.Rules, c.Record, c.Delivery, c.Delivery.Zone.String(), c.Capacity, c.Holidays})
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:]), err
}

// settings returns every setting by its key in the file.
func (c *Config) settings() map[string]any {
	all := map[string]any{}
	for field, value := range reflect.ValueOf(*c).Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if key != "" && key != "-" {
			all[key] = value.Interface()
		}
	}
	defined, _ := json.Marshal(c.Rules.Defined) // compiled rules hold functions, which cannot be compared
	maps.Copy(all, map[string]any{
		"rules": defined,
		"zone":  c.Zone.String(), "alerts": c.Rules.Default, "wards": c.Rules.Wards, "units": c.Rules.Units,
		"channels": c.Delivery.Channels, "routes": c.Delivery.Routes, "intervals": c.Delivery.Intervals,
		"feeds": ingest.Config{Mapping: c.Feeds.Mapping, Senders: c.Feeds.Senders}, "feeds.variables": c.Feeds.Variables,
	})
	return all
}
