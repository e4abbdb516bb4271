package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/alerts"
)

const rota = `zone: Europe/London
channels:
  team: {webhook: {url: 'http://127.0.0.1:1'}}
  night: {webhook: {url: 'http://127.0.0.1:1'}}
  cover: {webhook: {url: 'http://127.0.0.1:1'}}
intervals:
  office: [{weekdays: [monday:friday], times: ["08:00-17:00"]}]
  night:
    - {times: [20:00-08:00], weekdays: [Fri-Sun]}
    - times: ["20:00 – 24:00"]
  holidays: [{dates: [12-25, "12-31:01-01", 2030-04-19, "2030-05-06:2030-05-07"]}]
routes:
  - {channels: [team], active: [office], muted: [holidays]}
  - {channels: [night], active: [night]}
  - {channels: [cover], otherwise: true}
`

func TestRoutesFollowTheHospitalsWallClock(t *testing.T) {
	routes := mustLoad(t, rota).Delivery
	for when, want := range map[string]string{
		"2030-01-07T07:59:59Z": "night", // Sunday's night ends on Monday
		"2030-01-07T08:00:00Z": "team",
		"2030-01-07T17:00:00Z": "cover",
		"2030-01-08T03:00:00Z": "cover",
		"2030-01-11T03:00:00Z": "cover", // Friday's night has not begun
		"2030-01-12T03:00:00Z": "night",
		"2030-07-01T07:00:00Z": "team",  // 08:00 in summer
		"2030-03-31T06:59:00Z": "night", // the clocks have gone forward
		"2030-03-31T07:00:00Z": "cover",
		"2030-10-27T00:30:00Z": "night", // the first 01:30
		"2030-10-27T01:30:00Z": "night",
		"2030-10-27T07:59:00Z": "night",
		"2030-04-19T10:00:00Z": "cover",
		"2031-04-18T10:00:00Z": "team",
		"2030-05-07T10:00:00Z": "cover",
		"2041-12-25T10:00:00Z": "cover",
		"2031-01-01T10:00:00Z": "cover",
		"2031-01-02T10:00:00Z": "team",

		"2030-01-07T16:00:00Z 2030-01-07T16:59:00Z": "team",
		"2030-01-07T16:00:00Z 2030-01-07T17:00:00Z": "cover team",
		"2030-01-07T16:00:00Z 2030-01-07T21:00:00Z": "cover night team",
		"": "cover night team", // the first release kept no time
	} {
		to := alerts.Audience{Ward: "east", Priority: alerts.High}
		for text := range strings.FieldsSeq(when) {
			to.Since = to.At
			to.At, _ = time.Parse(time.RFC3339, text)
		}
		if got := strings.Join(routes.Recipients(alerts.NEWS2, to), " "); got != want {
			t.Errorf("at %s a page goes to %q, want %q", when, got, want)
		}
	}
	var table strings.Builder
	if err := mustLoad(t, rota).WriteRoutes(&table); err != nil || !strings.Contains(table.String(), "During office, as on Monday at 08:00:") {
		t.Errorf("%v\n%s", err, &table)
	}
}

func TestAnHourWithNoRouteIsRefusedByName(t *testing.T) {
	const allWeek = "zone: UTC\n" + twoChannels + "- {channels: [a], active: [x]}\n- {channels: [b], active: [y]}\nintervals:\n"
	mutedCover := strings.Replace(rota, "otherwise: true", "otherwise: true, muted: [holidays]", 1)
	for text, want := range map[string]string{
		allWeek + "  x: [{times: [08:00-20:00]}]\n  y: [{times: [20:00-08:00]}]":                      "<nil>",
		allWeek + "  x: [{times: [08:00-20:00]}]\n  y: [{times: [20:30-08:00]}]":                      "c.yaml:5: routes: on Monday at 20:00, no route takes a medium news2",
		allWeek + "  x: [{times: [08:00-20:00]}]\n  y: [{times: [20:00-08:00], weekdays: [sun:fri]}]": "on Saturday at 20:00, no route",
		allWeek + "  x: [{times: [08:00-20:00]}]\n  y: [{times: [20:00-08:00], dates: [12-25]}]":      "on Monday at 00:00, no route",
		allWeek + "  x: [{times: [8am-8pm]}]":                                                         `c.yaml:9: "8am-8pm" is not two different times`,
		allWeek + "  x: [{times: [08:00-08:00]}]":                                                     "is not two different times",
		allWeek + "  x: [{weekdays: [mnday]}]":                                                        `c.yaml:9: "mnday" is not a weekday`,
		allWeek + "  x: [{dates: [2030-02-30]}]":                                                      `c.yaml:9: "2030-02-30" is not a date`,
		allWeek + "  x: [{}]":                                                                         "intervals.x: an interval is a list",
		allWeek + "  x: [{weekdays: [monday]}]":                                                       `c.yaml:7: routes.1.active: there is no interval "y"`,

		strings.Replace(rota, "zone: Europe/London", "", 1):                                           "intervals: these need the hospital's zone",
		strings.Replace(mutedCover, `12-25, "12-31:01-01", `, "", 1):                                  "on Friday 19 April 2030 at 00:00, no route takes",
		strings.Replace(mutedCover, `"12-31:01-01", 2030-04-19, "2030-05-06:2030-05-07"`, "12-26", 1): " December 20",
		strings.Replace(rota, "otherwise: true", "otherwise: true, priority: medium", 1):              "on Monday at 17:00, no route takes a low news2",
		"channels: {a: {ntfy: {url: 'http://127.0.0.1:1', topic: a, button_secret: " + long + "}}}":   "a button needs public_url",
	} {
		path := filepath.Join(t.TempDir(), "c.yaml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Check(path); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s\ngives %v, want %s", text, err, want)
		}
	}
}

const long = "abcdefghijklmnopqrstuvwxyzabcdefgh"
