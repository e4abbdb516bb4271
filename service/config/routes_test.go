package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wardcast/wardcast/alerts"
)

const twoChannels = "channels:\n  a: {webhook: {url: 'http://127.0.0.1:1'}}\n  b: {webhook: {url: 'http://127.0.0.1:1'}}\nroutes:\n"

func TestALowPageGoesSomewhereUnlessRoutesSayNot(t *testing.T) {
	const fromMedium = twoChannels + "- {channels: [a], priority: medium}\n- {channels: [b], priority: high}\n"
	for text, want := range map[string]struct{ recipients, refusal string }{
		fromMedium: {"[a]", "c.yaml:4: routes: no route takes a low news2 page"},
		fromMedium + "- {channels: [], otherwise: true}":  {"[]", ""},
		fromMedium + "- {channels: [b], otherwise: true}": {"[b]", ""},
	} {
		got := mustLoad(t, text).Delivery.Recipients(alerts.NEWS2, alerts.Audience{Ward: "east", Priority: alerts.Low})
		path := filepath.Join(t.TempDir(), "c.yaml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := Check(path)
		if fmt.Sprint(got) != want.recipients || (err == nil) != (want.refusal == "") || !strings.Contains(fmt.Sprint(err), want.refusal) {
			t.Errorf("%s\ngoes to %v, and the check says %v", text, got, err)
		}
	}
}

func TestRoutesOfTheFirstReleaseTakeEveryRule(t *testing.T) {
	const named = twoChannels + "- {channels: [a], rules: [news2, risk, critical_lab, overdue]}\n- {channels: [b], rules: [silent_feed, overflow, shadow]}\n"
	low := alerts.Audience{Ward: "east", Priority: alerts.Low}
	for _, text := range []string{named, named + "- {channels: [], otherwise: true}"} {
		routes := mustLoad(t, text).Delivery
		for _, rule := range alerts.AllRules() {
			if got := routes.Recipients(rule, low); len(got) == 0 || rule.AboutPatients() && got[0] != "a" {
				t.Errorf("%s goes to %v", rule, got)
			}
		}
	}
	own := mustLoad(t, named+"- {channels: [b], rules: [repeat]}").Delivery
	if got := fmt.Sprint(own.Recipients(alerts.Repeat, low)); got != "[b]" {
		t.Errorf("a rule with a route of its own goes to %s", got)
	}
}

func TestLimitsOfVitalSignsAreLaidOverOneAnother(t *testing.T) {
	c := mustLoad(t, "alerts:\n  critical_vital:\n    child_limits: {spo2: {low: 90}}\nwards:\n  a:\n    critical_vital:\n      limits: {temperature: {}}\n")
	defaults, ward := alerts.Defaults().Default.Vitals, c.Rules.For("a").Vitals
	if ward.ChildLimits["spo2"] != (alerts.Limit{Low: 90}) || len(ward.ChildLimits) != len(defaults.ChildLimits) ||
		len(ward.Limits) != len(defaults.Limits)-1 || len(c.Rules.Default.Vitals.Limits) != len(defaults.Limits) {
		t.Errorf("the ward has %+v", ward)
	}
}
