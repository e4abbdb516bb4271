package config

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/wardcast/wardcast/alerts"
)

func loadText(t testing.TB, text string) (*Config, error) {
	path := filepath.Join(t.TempDir(), "c.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func mustLoad(t *testing.T, text string) *Config {
	t.Helper()
	c, err := loadText(t, text)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestExample(t *testing.T) {
	const example = "../../examples/wardcast.yaml"
	if _, err := LoadOffline(example); err != nil {
		t.Errorf("without secrets: %v", err)
	}
	for name, value := range map[string]string{
		"NURSE_CALL_SECRET": strings.Repeat("abcd", 8), "NTFY_TOKEN": "tk_1", "PAGERDUTY_KEY": strings.Repeat("k", 32),
		"SMTP_PASSWORD": "a: [b] #c \"${D}\n", "SLACK_URL": "https://slack.example.org/1",
	} {
		t.Setenv(name, value)
	}
	c, err := Check(example)
	if err != nil {
		t.Fatal(err)
	}
	if got := c.Delivery.Channels["bed-managers"].Email.Password; got != os.Getenv("SMTP_PASSWORD") {
		t.Errorf("password = %q", got)
	}
	if c.Zone.String() != "Europe/London" || c.Feeds.Zone != "Europe/London" || c.Retention.Log.String() != "30d" {
		t.Errorf("zone %v, feeds' zone %q, retention %v", c.Zone, c.Feeds.Zone, c.Retention)
	}
	got := c.Delivery.Recipients(alerts.NEWS2, alerts.Audience{Ward: "renal", Priority: alerts.High})
	if want := []string{"nurse-call", "outreach", "renal-phones"}; !slices.Equal(got, want) {
		t.Errorf("recipients = %v, want %v", got, want)
	}
}

func TestWardsInheritWhatTheyLeaveUnsaid(t *testing.T) {
	c := mustLoad(t, `
alerts:
  news2:
    urgent: "4" # a comment
  critical_lab:
    limits: {inr: {}}
wards:
  a: &quiet
    news2: {exclude: []}
    overdue: {enabled: false}
    critical_lab:
      limits:
        potassium: {high: 6.5}
  b: *quiet
  c:
    <<: *quiet
  5:
`)
	hospital := alerts.Defaults().Default
	hospital.NEWS2.Urgent = 4
	delete(hospital.Labs.Limits, "inr")
	for _, ward := range []string{"5", "unlisted"} {
		if diff := cmp.Diff(hospital, c.Rules.For(ward)); diff != "" {
			t.Errorf("ward %s: %s", ward, diff)
		}
	}
	quiet := hospital
	quiet.NEWS2.Exclude, quiet.Overdue.Enabled = []alerts.Exclusion{}, false
	quiet.Labs.Limits["potassium"] = alerts.Limit{High: 6.5}
	for _, ward := range []string{"a", "b", "c"} {
		if diff := cmp.Diff(quiet, c.Rules.For(ward)); diff != "" {
			t.Errorf("ward %s: %s", ward, diff)
		}
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	for _, text := range []string{"", "# nothing yet\n", "---\n", "alerts:\n"} {
		if diff := cmp.Diff(alerts.Defaults().Default, mustLoad(t, text).Rules.Default); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
	for _, text := range []string{"\uFEFFalerts:\r\n  gather: 1m\r\n\r\n", "# c\n---\nalerts:\n  gather: 1M", `{"alerts": {"gather": "60s"}}`} {
		if got := mustLoad(t, text).Rules.Default.Gather.Duration(); got != time.Minute {
			t.Errorf("%q: gather = %v", text, got)
		}
	}
}

func TestMistakesAreRefusedWithLineAndCause(t *testing.T) {
	const hook = "channels:\n  a:\n    webhook: {url: 'http://127.0.0.1:1'}\n"
	for text, want := range map[string]string{
		"zone: UTC\nalert: {}":                               `:2: unknown field "alert"`,
		"zone: UTC\nzone: UTC":                               `:2: mapping key "zone" already defined`,
		"\nzone: Mars/Olympus":                               `:2: zone: "Mars/Olympus" is not a zone`,
		"version: 2":                                         `:1: version: this release reads version 1`,
		"zone: UTC\n---\nalerts: {}":                         `:3: a second YAML document`,
		"alerts:\n\tgather: 1m":                              `:2: `,
		"- a":                                                `:1: `,
		"public_url: example.org":                            `:1: public_url: must be an address`,
		"alerts:\n  news2:\n    urgnt: 4":                    `:3: unknown field "urgnt"`,
		"alerts:\n  news2:\n    urgent: five":                `:3: "five" is not a whole number`,
		"alerts:\n  news2:\n    urgent: 4.5":                 `:3: "4.5" is not a whole number`,
		"alerts:\n  news2:\n    urgent: 9":                   `:2: alerts.news2.emergency: must be`,
		"alerts:\n  risk: {}\n  gather: soon":                `:3: "soon" is not a length of time`,
		"alerts:\n  risk: {}\n  gather: 30":                  `:3: "30" is not a length of time`,
		"wards:\n  a:\n    risk:\n      threshold: 8":        `:4: wards.a.risk.threshold: must be a probability`,
		"alerts:\n  risk:\n    exclude: [icu]":               `:3: alerts.risk.exclude: "icu" is not`,
		"alerts:\n  risk:\n    enabled: maybe":               `:3: expected true or false`,
		"\ncapacity:\n  wards: {b: -1}":                      `:3: capacity: `,
		"retention:\n  log: 30m":                             `:2: retention.log: must be at least 1d`,
		"access:\n  tls: {cert: a.pem, key: a.key}":          `:2: access.tls: open `,
		"feeds:\n  other_codes: drop":                        `:2: feeds: `,
		"channels:\n  a:\n    slack:\n      url: ${NOT_SET}": `:4: the environment variable NOT_SET is not set`,
		"channels:\n  a: {}":                                 `:2: channels.a: a channel needs exactly one`,
		"channels:\n  a:\n    slack: {uri: x}":               `:3: unknown field "uri"`,
		hook + "routes:\n- channels: [a]\n- channels: [b]":   `:6: routes.1.channels: there is no channel "b"`,
		hook + "routes:\n- channels: []":                     `:2: channels.a: no route leads`,
		hook + "routes:\n- {channels: [a], ward: x}":         `:5: unknown field "ward"`,
		hook + "routes:\n- {channels: [a], priority: top}":   `:5: routes.0.priority: "top" is not`,
		hook + "routes:\n- {channels: [a], wards: [x]}":      `:4: routes: no route takes a medium news2 page`,

		"channels:\n  a:\n    pagerduty:\n      url: https://example.org\n      routing_key: short": `:5: channels.a: routing_key must be`,
		"feeds:\n  zone: UTC\n  senders:\n    A: {zone: UTC}\n    B:\n      zone: Moon":             `:6: feeds: `,
		"alerts:\n  critical_lab:\n    limits:\n      k: {high: 6}":                                 `:4: alerts.critical_lab.limits.k: must go by its catalogue name, potassium`,
		"alerts:\n  critical_lab:\n    limits:\n      glucose: {high: 25}":                          `:4: alerts.critical_lab.limits.glucose: would make every normal result`,
		"alerts:\n  critical_lab:\n    limits:\n      hemoglobin: {low: 70}":                        `:4: alerts.critical_lab.limits.hemoglobin: 70 is not a possible value`,
	} {
		if _, err := loadText(t, text); err == nil || !strings.Contains(err.Error(), "c.yaml"+want) {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestErrorsShowNoSecret(t *testing.T) {
	t.Setenv("SECRET", "hunter2")
	for _, text := range []string{
		"channels:\n  a:\n    slack:\n      url: ${SECRET}",
		"channels:\n  a:\n    webhook: {url: 'https://example.org', secret: hunter2}",
		"channels:\n  a:\n    ntfy: {token: hunter2, topik: x}",
	} {
		if _, err := loadText(t, text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add("zone: UTC\nalerts:\n  news2: {urgent: 4, exclude: [a]}\nwards:\n  a: &x {gather: 1m}\n  b: *x\nroutes:\n- channels: [a]\n")
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := loadText(t, text); (c == nil) == (err == nil) {
			t.Errorf("config %v, error %v", c, err)
		}
	})
}

// TestAnyValueUnderAnyKey expects an answer, never a crash, and a line with every refusal.
func TestAnyValueUnderAnyKey(t *testing.T) {
	values := []string{"", "~", "[]", "{}", "[~]", "{a: ~}", "{a: {webhook: ~}}", "[[1]]", "-1", "x", "*x", "&x", "&x {a: *x}", "!!int x", "|\n ", ".nan", "{<<: 1}", "{? [a] : 1}"}
	for _, place := range []string{
		"", "zone: ", "version: ", "alerts: ", "alerts:\n news2: ", "alerts:\n gather: ", "alerts:\n escalate:\n  high: ", "alerts:\n risk:\n  threshold: ",
		"alerts:\n critical_lab:\n  limits: ", "wards: ", "channels: ", "routes: ", "feeds: ", "access: ", "capacity: ", "retention:\n log: ",
	} {
		for _, value := range values {
			if _, err := loadText(t, place+value); err != nil && !regexp.MustCompile(`c\.yaml:\d+: `).MatchString(err.Error()) {
				t.Errorf("%q: %v", place+value, err)
			}
		}
	}
}
