package service

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver/delivertest"
	"github.com/wardcast/wardcast/dashboards/gateway"
)

func TestRulesAsDataFromFeedToPage(t *testing.T) {
	web := delivertest.NewWeb(t)
	base := fmt.Sprintf(`units: si
feeds: {variables: [{name: ketones, label: Blood ketones, unit: mmol/L}]}
channels: {lab: {webhook: {url: "%[1]s/lab"}}, ward: {webhook: {url: "%[1]s/ward"}}}
routes: [{rules: [critical_lab], channels: [lab]}, {channels: [ward], otherwise: true}]
`, web.URL)
	const rule = `rules:
  ketosis:
    label: Ketones <b>high</b>
    limit: [{of: ketones, is: ">= 3", priority: medium}]
    examples: [{readings: {ketones: 3}, expect: medium}, {readings: {ketones: 2}, expect: none}]
`
	c := configure(t, Options{}, base)
	var feed strings.Builder
	for _, e := range []struct {
		ago    time.Duration
		fields string
	}{
		{27 * time.Hour, `"kind":"admit","ward":"east"`},
		{26 * time.Hour, `"kind":"observation","code":"2160-0","value":70,"unit":"µmol/L"`},
		{0, `"kind":"observation","code":"2160-0","value":420,"unit":"µmol/L"`},
		{0, `"kind":"observation","code":"ketones","value":4.2`},
	} {
		fmt.Fprintf(&feed, `{"time":%q,"patient":"p","stay":"s",%s}`+"\n", time.Now().Add(-e.ago).UTC().Format(time.RFC3339), e.fields)
	}
	call(t, c.Service, http.MethodPost, "/api/v1/events?wait=true", feed.String(), &gateway.Receipt{})
	awaitNotice := func(channel string, rule alerts.Rule, change alerts.Change) (found alerts.Notice) {
		eventually(t, fmt.Sprint(channel, " is told that ", rule, " was ", change), func() bool {
			return slices.ContainsFunc(web.Taken(channel), func(n alerts.Notice) bool { found = n; return n.Rule == rule && n.Change == change })
		})
		return found
	}
	if n := awaitNotice("/lab", "aki", alerts.Raised); !n.Page || n.Priority != alerts.High || !strings.Contains(n.Summary, "stage 3: Creatinine 420 µmol/L") {
		t.Errorf("the page is %+v", n)
	}

	c.write(base + strings.Replace(rule, "ketones: 2}", "ketones: 5}", 1))
	c.reload("nothing was changed", c.path+":9: rules.ketosis.examples.1.expect")
	c.write(base + rule)
	c.reload("now in force: rules <nil>")
	page := awaitNotice("/ward", "ketosis", alerts.Raised)
	if strings.Contains(page.Summary, "4.2") {
		t.Errorf("a site's own variable left the hospital: %s", page.Summary)
	}
	awaitText(t, c.Service, "/stays/s", "Met, high priority: stage 3", "Baseline: Creatinine 70 µmol/L", "Ketones &lt;b&gt;high", "Blood ketones 4.2 mmol/L")
	awaitText(t, c.Service, "/alerts/"+page.ID, "<h1>Ketones &lt;b&gt;high", "Blood ketones")

	c.write(base)
	c.reload("now in force: rules <nil>")
	awaitNotice("/ward", "ketosis", alerts.Retired)
	awaitText(t, c.Service, "/api/v1/alerts?rule=ketosis", `"state":"resolved"`)
	if status, _ := visit(t, c.Service, "/api/v1/alerts?rule=ketosys"); status != http.StatusUnprocessableEntity {
		t.Errorf("a misspelt rule gives %d", status)
	}
}
