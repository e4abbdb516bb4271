package config

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/goccy/go-yaml/ast"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/ingest/mllp"
)

var plainName = regexp.MustCompile(`^[-\w]{1,40}$`)

// resolve completes the file's Config, and reports what is wrong with it.
func (d *document) resolve(f *file) {
	if f.Version != version {
		d.report(fmt.Sprintf("this release reads version %d", version), "version")
	}
	if zone, err := time.LoadLocation(f.Zone); err != nil {
		d.report(fmt.Sprintf("%q is not a zone such as Europe/London", f.Zone), "zone")
	} else if f.Zone != "" {
		f.Config.Zone, f.Feeds.Zone = zone, cmp.Or(f.Feeds.Zone, f.Zone)
	}
	for key, address := range map[string]string{"public_url": f.PublicURL, "heartbeat_url": f.HeartbeatURL} {
		if u, err := url.Parse(address); address != "" && (err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http") {
			d.report("must be an address such as https://wardcast.example.org", key)
		}
	}
	reader, err := f.Feeds.Reader()
	d.check(err, "feeds")
	if err == nil {
		d.resolveRules(f, reader.Catalogue)
		f.Rules = f.Rules.Define(d.compileRules(f, reader.Catalogue))
		f.Rules.Units = d.resolveUnits(f.Units, reader.Catalogue)
	}
	d.resolveIntervals(f)
	d.checkDelivery(f.Delivery, f.PublicURL, f.definedNames())
	d.resolveRecord(&f.Config)
	d.check(f.Capacity.Check(), "capacity")
	d.check(f.Holidays.Check(), "holidays")
	d.resolveAccess(&f.Access)
	d.placeBeside(&f.NATS.Credentials, &f.NATS.CA, &f.NATS.Certificate, &f.NATS.Key)
	d.resolveMLLP(&f.MLLP)
	for name, span := range map[string]clinical.Span{"log": f.Retention.Log, "history": f.Retention.History} {
		if span != 0 && span.Duration() < clinical.Day {
			d.report("must be at least 1d, or 0s for ever", "retention", name)
		}
	}
}

// resolveRules lays the hospital's settings over the defaults, and each ward's over the hospital's.
func (d *document) resolveRules(f *file, catalogue *clinical.Catalogue) {
	overlay := func(base alerts.Settings, node ast.Node, path ...string) (alerts.Settings, bool) {
		s, before := base, len(d.mistakes)
		if !d.decode(node, &s) {
			return base, false
		}
		s.Labs.Limits = overlayLimits(base.Labs.Limits, s.Labs.Limits)
		s.Vitals.Limits = overlayLimits(base.Vitals.Limits, s.Vitals.Limits)
		s.Vitals.ChildLimits = overlayLimits(base.Vitals.ChildLimits, s.Vitals.ChildLimits)
		s.Outcomes, s.Switches = overlayMap(base.Outcomes, s.Outcomes), overlayMap(base.Switches, s.Switches)
		for name, set := range s.Switches {
			at := slices.Concat(path, []string{"rules", string(name)})
			if !slices.Contains(f.definedNames(), name) {
				d.report(fmt.Sprintf("%q is not one of %v", name, f.definedNames()), at...)
			} else if set.Enabled == nil {
				d.report("needs `enabled: true` or `enabled: false`", at...)
			}
		}
		for _, m := range s.Check(catalogue) {
			d.report(m.Cause, slices.Concat(path, m.Path)...)
		}
		return s, len(d.mistakes) == before
	}
	hospital, sound := overlay(f.Rules.Default, f.Alerts, "alerts")
	if !sound {
		return // every ward would repeat the mistake
	}
	f.Rules = alerts.Rules{Default: hospital, Wards: map[string]alerts.Settings{}}
	for ward, node := range f.Wards {
		f.Rules.Wards[ward], _ = overlay(hospital, node, "wards", ward)
		if _, switches := d.find("wards", ward, "rules"); switches != nil {
			d.checkWardName(f, ward, "wards", ward)
		}
	}
}

// overlayMap returns a map's entries with those that are given in their place.
func overlayMap[M ~map[K]V, K comparable, V any](base, given M) M {
	if len(base) == 0 {
		return given
	}
	merged := maps.Clone(base)
	maps.Copy(merged, given)
	return merged
}

// overlayLimits replaces the limits of the variables that are given. An empty limit removes one.
func overlayLimits(base, given alerts.Limits) alerts.Limits {
	limits := maps.Clone(base)
	maps.Copy(limits, given)
	maps.DeleteFunc(limits, func(_ string, limit alerts.Limit) bool { return limit == alerts.Limit{} })
	return limits
}

// resolveIntervals takes no zone from the machine, as a container's is seldom the hospital's.
func (d *document) resolveIntervals(f *file) {
	if len(f.Delivery.Intervals) == 0 {
		return
	}
	if f.Zone == "" {
		d.report("these need the hospital's zone, such as `zone: Europe/London`", "intervals")
	}
	f.Delivery.Zone = f.Config.Zone
	for name, interval := range f.Delivery.Intervals {
		d.check(interval.Check(), "intervals", name)
	}
}

func (d *document) checkDelivery(c deliver.Config, publicURL string, defined []alerts.Rule) {
	for name, target := range c.Channels {
		d.check(target.Check(), "channels", name)
		if target.Ntfy != nil && target.Ntfy.ButtonSecret != "" && publicURL == "" {
			d.report("a button needs public_url, an address that phones can reach", "channels", name, "ntfy", "button_secret")
		}
		if !plainName.MatchString(name) {
			d.report("a channel's name has up to 40 letters, digits, hyphens and underscores", "channels", name)
		}
		if len(c.Routes) > 0 && !slices.ContainsFunc(c.Routes, func(r deliver.Route) bool { return slices.Contains(r.Channels, name) }) {
			d.report("no route leads to this channel", "channels", name)
		}
	}
	before := len(d.mistakes)
	for i, route := range c.Routes {
		d.checkRoute(c, route, strconv.Itoa(i), defined)
	}
	if len(d.mistakes) == before {
		d.check(c.CheckCover(), "routes")
	}
}

func (d *document) checkRoute(c deliver.Config, route deliver.Route, index string, defined []alerts.Rule) {
	if route.Channels == nil {
		d.report("a route needs channels", "routes", index)
	}
	for _, name := range route.Channels {
		if _, known := c.Channels[name]; !known {
			d.report(fmt.Sprintf("there is no channel %q", name), "routes", index, "channels")
		}
	}
	for _, rule := range route.Rules {
		if !rule.Exists() && !slices.Contains(defined, rule) {
			d.report(fmt.Sprintf("%q is not one of %v, or outcome_NAME", rule, append(alerts.AllRules(), defined...)), "routes", index, "rules")
		}
	}
	if route.Priority != "" && route.Priority.Rank() == 0 {
		d.report(fmt.Sprintf("%q is not low, medium or high", route.Priority), "routes", index, "priority")
	}
	for key, names := range map[string][]string{"active": route.Active, "muted": route.Muted} {
		for _, name := range names {
			if _, known := c.Intervals[name]; !known {
				d.report(fmt.Sprintf("there is no interval %q", name), "routes", index, key)
			}
		}
	}
	if route.Step < 0 {
		d.report("may not be negative", "routes", index, "step")
	}
}

func (d *document) resolveAccess(c *access.Config) {
	if err := c.Check(); err != nil || c.TLS.Cert == "" {
		d.check(err, "access")
		return
	}
	c.TLS.Cert, c.TLS.Key = d.beside(c.TLS.Cert), d.beside(c.TLS.Key)
	_, err := tls.LoadX509KeyPair(c.TLS.Cert, c.TLS.Key)
	d.check(err, "access", "tls")
}

func (d *document) resolveMLLP(c *mllp.Config) {
	d.placeBeside(&c.Cert, &c.Key, &c.ClientCA)
	_, err := c.TLS()
	d.check(err, "mllp")
	_, err = c.Allowed()
	d.check(err, "mllp", "allow")
}

// beside takes a relative path from the folder of the file.
func (d *document) beside(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(d.path), path)
}

// placeBeside applies beside to those of some paths that are set.
func (d *document) placeBeside(paths ...*string) {
	for _, path := range paths {
		if *path != "" {
			*path = d.beside(*path)
		}
	}
}
