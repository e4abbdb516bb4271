package deliver

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/alerts"
)

// Config names the channels, and the routes that lead to them. Without routes,
// every channel gets everything.
type Config struct {
	Channels map[string]Target `json:"channels"`
	Routes   []Route           `json:"routes"`
	// Intervals are the times that routes may name, on the wall clock of Zone.
	Intervals map[string]Interval `json:"intervals"`
	Zone      *time.Location      `json:"-"`
}

// A Target describes one channel. Its pointer fields are the kinds of [Sink], of which exactly one is set.
type Target struct {
	Webhook   *Webhook   `json:"webhook"`
	Email     *Email     `json:"email"`
	PagerDuty *PagerDuty `json:"pagerduty"`
	Slack     *Slack     `json:"slack"`
	Ntfy      *Ntfy      `json:"ntfy"`
	// Identify lets into the messages what [alerts.Notice.Public] keeps out.
	Identify bool `json:"identify"`
}

// Check reports the first mistake in the target. It contacts nobody.
func (t Target) Check() error {
	_, err := t.sink()
	return err
}

// sink returns the field that is set, after calling its check method if it has one.
func (t Target) sink() (Sink, error) {
	var kinds []string
	var set []Sink
	for field, value := range reflect.ValueOf(t).Fields() {
		if sink, ok := reflect.TypeAssert[Sink](value); ok {
			kinds = append(kinds, field.Tag.Get("json"))
			if !value.IsNil() {
				set = append(set, sink)
			}
		}
	}
	if last := len(kinds) - 1; len(set) != 1 {
		return nil, fmt.Errorf("a channel needs exactly one of %s and %s", strings.Join(kinds[:last], ", "), kinds[last])
	}
	if checked, ok := set[0].(interface{ check() error }); ok {
		return set[0], checked.check()
	}
	return set[0], nil
}

// A Route leads the pages that meet all its conditions to channels. Every route
// that matches is taken.
type Route struct {
	Channels []string        `json:"channels"`
	Wards    []string        `json:"wards"`    // none is every ward, and the hospital
	Rules    []alerts.Rule   `json:"rules"`    // none is every rule
	Priority alerts.Priority `json:"priority"` // this or higher
	Step     int             `json:"step"`     // from this many escalations on
	// Otherwise limits the route to alerts whose first page no ordinary route takes.
	Otherwise bool `json:"otherwise"`
	// The route is open during any interval of Active, or always if there is none, but during none of Muted.
	Active []string `json:"active"`
	Muted  []string `json:"muted"`

	closed bool // in a Shift
}

func (r Route) matches(rule alerts.Rule, to alerts.Audience) bool {
	return !r.closed && (len(r.Wards) == 0 || slices.Contains(r.Wards, to.Ward)) &&
		(len(r.Rules) == 0 || slices.Contains(r.Rules, rule) || rule == alerts.Test) &&
		to.Priority.Rank() >= r.Priority.Rank() && to.Step >= r.Step
}

// taken returns the routes that match a page.
func (c Config) taken(rule alerts.Rule, to alerts.Audience) []Route {
	if !c.names(rule) {
		rule = cmp.Or(rule.RoutedAs(), rule)
	}
	first := alerts.Audience{Ward: to.Ward, Priority: to.Priority}
	ordinary := slices.ContainsFunc(c.Routes, func(r Route) bool { return !r.Otherwise && r.matches(rule, first) })
	return slices.DeleteFunc(slices.Clone(c.Routes), func(r Route) bool { return r.Otherwise && ordinary || !r.matches(rule, to) })
}

// names reports whether some route names a rule.
func (c Config) names(rule alerts.Rule) bool {
	return slices.ContainsFunc(c.Routes, func(r Route) bool { return slices.Contains(r.Rules, rule) })
}

// covers reports whether some route takes the first page of an alert.
func (c Config) covers(rule alerts.Rule, ward string, priority alerts.Priority) bool {
	return len(c.Routes) == 0 || len(c.taken(rule, alerts.Audience{Ward: ward, Priority: priority})) > 0
}

// Recipients returns the names of the channels that a page goes to, in order.
// A Low page that no route takes goes where a Medium one would.
func (c Config) Recipients(rule alerts.Rule, to alerts.Audience) []string {
	if len(c.Routes) == 0 {
		return slices.Sorted(maps.Keys(c.Channels))
	}
	if len(c.Intervals) > 0 {
		var names []string
		for _, shift := range c.shiftsOf(to) {
			names = append(names, shift.Routes.Recipients(rule, to)...)
		}
		return slices.Compact(slices.Sorted(slices.Values(names)))
	}
	if to.Priority == alerts.Low && !c.covers(rule, to.Ward, alerts.Low) {
		to.Priority = alerts.Medium
	}
	var names []string
	for _, route := range c.taken(rule, to) {
		names = append(names, route.Channels...)
	}
	// Routes that send the stand-in's pages to nobody, as where the laboratory telephones, did not mean this rule.
	for _, other := range [...]alerts.Rule{alerts.CriticalLab, alerts.NEWS2, alerts.Risk} {
		if len(names) == 0 && rule.Defined() && !c.names(rule) {
			names = c.Recipients(other, to)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// CheckCover refuses routes that would let a Medium or High page reach nobody
// by oversight, as from a new or misspelt ward.
func (c Config) CheckCover() error { return c.checkCover(alerts.Medium, c.rules()) }

// CheckLowCover is CheckCover for Low pages about patients.
func (c Config) CheckLowCover() error {
	return c.checkCover(alerts.Low, slices.DeleteFunc(c.rules(), func(r alerts.Rule) bool { return !r.AboutPatients() }))
}

// rules lists the built-in rules, and the defined ones that a route names. Any other takes a built-in one's routes.
func (c Config) rules() []alerts.Rule {
	rules := alerts.AllRules()
	for _, route := range c.Routes {
		rules = append(rules, slices.DeleteFunc(slices.Clone(route.Rules), func(r alerts.Rule) bool { return !r.Defined() })...)
	}
	return rules
}

func (c Config) checkCover(priority alerts.Priority, rules []alerts.Rule) error {
	return c.inEveryShift(func(open Config) error {
		for _, rule := range rules {
			if !open.covers(rule, "", priority) {
				return fmt.Errorf("no route takes a %s %s page from a ward that is not listed: "+
					"add one with `otherwise: true`, and `channels: []` if nobody is to be paged", priority, rule)
			}
		}
		return nil
	})
}

// Open returns the channels, in order of name. Their messages link to pages
// under site, the service's public address.
func (c Config) Open(site string) ([]*Channel, error) {
	var channels []*Channel
	for _, name := range slices.Sorted(maps.Keys(c.Channels)) {
		target := c.Channels[name]
		sink, err := target.sink()
		if err != nil {
			return nil, fmt.Errorf("channel %s: %w", name, err)
		}
		channels = append(channels, &Channel{Name: name, sink: sink, routes: c, site: site, identify: target.Identify})
	}
	return channels, nil
}

// checkURL does not quote the address, which may hold a secret.
func checkURL(address string) error {
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return errors.New("url must start with https:// or http://, and name a host")
	}
	return nil
}
