package config

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wardcast/wardcast/alerts"
)

const siteRule = `feeds:
  variables: [{name: ketones, unit: mmol/L}]
rules:
  ketosis:
    limit:
      - {of: ketones, is: ">= 3", priority: medium}
    examples:
      - {readings: {ketones: 3}, expect: medium}
      - {readings: {ketones: 2.9}, expect: none}
`

const channelsAB = "channels: {a: {webhook: {url: 'http://a.example'}}, b: {webhook: {url: 'http://b.example'}}}\n"

func TestRulesAreRefusedByLine(t *testing.T) {
	changed := func(old, with string) string { return strings.Replace(siteRule, old, with, 1) }
	for text, want := range map[string]string{
		changed("of: ketones", "of: ketone"):                                     `c.yaml:6: rules.ketosis.limit.0.of: "ketone" is not in the catalogue; did you mean ketones?`,
		changed("2.9", "3.1"):                                                    `c.yaml:9: rules.ketosis.examples.1.expect: the example expects "none", but the rule gives medium`,
		changed(" is:", " above:"):                                               `c.yaml:6: unknown field "above"`,
		changed("ketosis", "news2"):                                              "c.yaml:4: rules.news2: wardcast uses the name",
		changed("ketosis", "outcome_x"):                                          "c.yaml:4: rules.outcome_x: wardcast uses the name",
		changed("ketosis", "aki"):                                                "c.yaml:4: rules.aki: aki comes with wardcast",
		changed("ketosis", "Ketosis"):                                            "c.yaml:4: rules.Ketosis: a rule's name has",
		siteRule + "  ketosis: {}":                                               "c.yaml:10: ",
		siteRule + "wards:\n  a: {rules: {pew: {enabled: true}}}":                `c.yaml:11: wards.a.rules.pew: "pew" is not one of`,
		siteRule + channelsAB + "routes: [{rules: [ketosys], channels: [a, b]}]": `c.yaml:11: routes.0.rules: "ketosys" is not one of`,
		siteRule + channelsAB + "routes: [{rules: [ketosis], wards: [x], channels: [a]}, {rules: " + everyRule(): "no route takes a medium ketosis page",
	} {
		if _, err := loadText(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// everyRule ends a route that names each built-in rule.
func everyRule() string {
	var names []string
	for _, rule := range alerts.AllRules() {
		names = append(names, string(rule))
	}
	return "[" + strings.Join(names, ", ") + "], channels: [b]}]"
}

func TestSlipsInRulesAreExplained(t *testing.T) {
	const (
		limit = "rules:\n  x:\n    limit:\n      - of: spo2\n        priority: low\n        is: "
		ward  = "feeds: {senders: {pas: {wards: {4E: 4-east}}}}\n"
	)
	for text, want := range map[string]string{
		limit + ">= 4":                         ":6: " + needsQuotes,
		limit + ">4\n    label: x":             ":6: " + needsQuotes,
		"rules:\n  x: {applies: {wards: a}}":   ":2: expected a list",
		"alerts:\n  rules: {aki: {}}":          ":2: alerts.rules.aki: needs `enabled",
		"wards:\n  a:\n    rules:\n      aki:": ":4: wards.a.rules.aki: needs `enabled",
		"rules:\n  x:\n    score:\n      items:\n        - bands:\n            1 to 4:\n            5: 1": `:6: "1 to 4" has no value`,
		ward + "rules:\n  x: {applies: {wards: [4e]}}":                                                    `:3: rules.x.applies.wards.0: the feeds name this ward "4-east"`,
		ward + "wards:\n  4-East: {rules: {pews: {enabled: true}}}":                                       `:3: wards.4-East: the feeds name this ward "4-east"`,
		"zone: UTC\nintervals:\n  night:\n    - times: [{start_time: '20:00', end_time: '24:00'}]":        ":4: write start_time and end_time as one",
	} {
		if _, err := loadText(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %s", text, err, want)
		}
	}
	mustLoad(t, ward+"wards: {4-east: {rules: {pews: {enabled: true}}}, unmapped: {rules: {pews: {enabled: true}}}}")
}

func TestRoutesThatPredateARuleStillTakeIt(t *testing.T) {
	for routes, want := range map[string][2]string{
		"[{rules: [critical_lab], channels: [a]}, {otherwise: true, channels: [b]}]":                          {"a", "b"},
		"[{rules: [critical_lab], channels: []}, {otherwise: true, channels: [a, b]}]":                        {"a,b", "a,b"},
		"[{rules: [news2], channels: []}, {otherwise: true, priority: medium, channels: [a, b]}]":             {"a,b", "a,b"},
		"[{rules: [aki], channels: []}, {rules: [ketosis], channels: [a]}, {otherwise: true, channels: [b]}]": {"", "a"},
	} {
		c := mustLoad(t, siteRule+channelsAB+"routes: "+routes)
		for i, rule := range []alerts.Rule{"aki", "ketosis"} {
			if got := strings.Join(c.Delivery.Recipients(rule, alerts.Audience{Ward: "x", Priority: alerts.Low}), ","); got != want[i] {
				t.Errorf("%s: %s goes to %q, want %q", routes, rule, got, want[i])
			}
		}
	}
}

func TestRulesAreSwitchedByWard(t *testing.T) {
	text := siteRule + "alerts: {rules: {qsofa: {enabled: true}}}\nwards: {kids: {rules: {pews: {enabled: true}, aki: {enabled: false}}}}"
	c := mustLoad(t, text)
	var out strings.Builder
	if err := c.WriteRules(&out); err != nil {
		t.Fatal(err)
	}
	want := "Its rules give the expected result for all 2 examples. aki Acute kidney injury on, but not in [kids] " +
		"pews Bedside PEWS on in [kids] qsofa qSOFA sepsis screen on ketosis Ketosis on"
	if got := strings.Join(strings.Fields(out.String()), " "); got != want {
		t.Errorf("got %s", got)
	}
	if got := Differences(c, mustLoad(t, text)); got != nil {
		t.Errorf("the same file differs in %v", got)
	}
	if got := Differences(c, mustLoad(t, strings.Replace(text, ">= 3", "> 2.9", 1))); !slices.Equal(got, []string{"rules"}) {
		t.Errorf("differences = %v", got)
	}
}

func TestTheManualsRulesAreSound(t *testing.T) {
	manual, err := os.ReadFile("../../docs/rules.md")
	blocks := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(manual, -1)
	if err != nil || len(blocks) == 0 {
		t.Fatalf("the manual has no rules: %v", err)
	}
	for _, block := range blocks {
		mustLoad(t, string(block[1]))
	}
}
