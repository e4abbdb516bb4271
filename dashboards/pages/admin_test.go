package pages_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/wardcast/wardcast/alerts/deliver/delivertest"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/service"
	"github.com/wardcast/wardcast/service/config"
)

func TestEachPageOfAnEmptyServiceNamesTheNextStep(t *testing.T) {
	h := open(t, service.Options{})
	nurse := h
	var err error
	nurse.token, _, err = h.Guard.Issue(t.Context(), access.Principal{Name: "Kim", Role: access.Clinician, Wards: []string{"east"}}, 0)
	must(t, err)
	for _, path := range []string{"/board", "/wall", "/handover", "/wards", "/alerts", "/planner", "/model"} {
		h.get(path).has("Next step", `href="/admin">Start with a configuration file`)
		nurse.get(path).has("Next step", "admit a patient by hand").lacks(`"/admin"`)
	}
	h.get("/admin").has("1 of 9 steps", "Clinicians&#39; tokens: 1")
	h.post(http.StatusUnprocessableEntity, "/admin/configuration", "a=b").has("Nothing was changed", "without a configuration file")
	h.admit("east", "1", "Ada", "spo2=97")
	h.get("/board").lacks("Next step")
	h.get("/admin").has("4 of 9 steps")
	h.observe("1", time.Minute, well)
	h.get("/admin").has("5 of 9 steps")
}

func TestTokensAndTheirTrail(t *testing.T) {
	h := open(t, service.Options{})
	h.post(http.StatusUnprocessableEntity, "/admin/people", "name=Kim&role=clinician").has("needs named wards", `value="Kim"`)
	h.post(http.StatusUnprocessableEntity, "/admin/people", "name=+&role=feed").has("needs a name")
	const form = "name=%3Cb%3EKim&role=clinician&wards=east,+icu,&for=90d"
	made := h.post(http.StatusOK, "/admin/people", form).has("&lt;b&gt;Kim", "cannot be shown again", "check the spelling", "east, icu")
	kim := h
	kim.token = regexp.MustCompile(`wc_\w+`).FindString(made.text)
	kim.get("/board")
	kim.post(http.StatusForbidden, "/admin/people", "name=Kim&role=admin")

	h.post(http.StatusConflict, "/admin/people", form).has("has just been given a token").lacks("wc_")
	tokens, err := h.Guard.Tokens(t.Context())
	if err != nil || len(tokens) != 1 {
		t.Fatalf("a form sent twice gave %v, %v", tokens, err)
	}
	newest := regexp.MustCompile(`name="newest" value="([^"]+)"`).FindStringSubmatch(h.get("/admin/people").lacks("wc_").text)[1]
	h.post(http.StatusOK, "/admin/people", form+"&newest="+strings.ReplaceAll(newest, "&#43;", "%2B")) // a rotation
	h.post(http.StatusSeeOther, "/admin/people/revoke", "holder="+tokens[0].ID)
	kim.post(http.StatusUnauthorized, "/api/v1/me", "")

	h.get("/admin/audit").has("revoke token", "create token", "Refused, 403").lacks("wc_")
	h.get("/admin/audit?action=revoke+token+").has(tokens[0].ID).lacks("create token")
	h.get("/admin/audit?who=%3Cb%3EKim").has("Refused, 403").lacks("create token")
	h.get("/admin/audit?until=2001-01-01T00:00").has("No entry matches")
	h.post(http.StatusBadRequest, "/admin/audit?since=yesterday", "")
}

// TestSettingUpInABrowser follows the checklist by keyboard, with no restart.
func TestSettingUpInABrowser(t *testing.T) {
	testenv.Slow(t)
	testenv.Program(t, "chromium")
	file, pager := filepath.Join(t.TempDir(), "wardcast.yaml"), delivertest.NewWeb(t)
	write := func(text string) { must(t, os.WriteFile(file, []byte(text), 0o600)) }
	write("feeds: {other_codes: reject}\n")
	o := options(t)
	var err error
	o.Config, err = config.Load(file)
	must(t, err)
	s, err := service.Open(t.Context(), o)
	h := run(t, s, err)
	b := newBrowser(t, h.URL)
	next := func(title string) { b.visit("/admin"); b.sees("[aria-current=step] h2", title) }
	makeToken := func(keys string) hospital {
		b.press("[aria-current=step] a", kb.Enter)
		b.press("#new-token [name=name]", keys+kb.Enter)
		b.await("document.activeElement.value", "wc_")
		holder := h
		holder.token, err = chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.activeElement.value"))
		must(t, err)
		return holder
	}

	b.visit("/board")
	b.press("[name=token]", adminToken+kb.Enter)
	b.sees("#next-step", "Open a way in for a feed")
	next("Open a way in for a feed")
	feed := makeToken("ehr")

	b.visit("/board")
	b.sees("#next-step", "Send a first admission")
	rows := "time,patient,stay,kind,ward,code,value,unit\n"
	for row := range strings.FieldsSeq("admit,east,,, observation,,V09,16,/min observation,,spo2,98,% observation,,oxygen,air, " +
		"observation,,systolic_bp,125,mmHg observation,,heart_rate,70,/min observation,,consciousness,A, observation,,temperature,36.8,Cel") {
		rows += time.Now().UTC().Format(time.RFC3339) + ",p,s," + row + "\n"
	}
	feed.post(http.StatusOK, "/api/v1/events?wait=true", rows, "Content-Type", "text/csv")
	b.sees("#next-step", "[]")
	next("Mend what was set aside")

	const mapping = "feeds: {other_codes: reject, codes: {V09: resp_rate}}\n"
	write(mapping + "chanels: {}\n")
	b.visit("/admin/configuration")
	b.press("#reload", kb.Enter)
	b.sees("[role=alert]", "Nothing was changed")
	b.sees("main li", "wardcast.yaml:2:")
	pager.Answer("/locked", http.StatusForbidden)
	write(mapping + fmt.Sprintf("channels: {pager: {webhook: {url: %q}}, locked: {webhook: {url: %q}}}\nmllp: {allow: [127.0.0.1]}\n", pager.URL+"/pager", pager.URL+"/locked"))
	b.press("#reload", kb.Enter)
	b.sees("main section", "Now in force: channels, feeds")
	b.sees("main section .notice", "until this process restarts: mllp")
	b.press("#replay", kb.Enter)
	b.sees("h1", "Replayed")

	next("Let clinicians sign in")
	nurse := makeToken("Kim\t\teast")
	next("Deliver a test page")
	b.press("[aria-current=step] a", kb.Enter)
	b.press("#send-test [name=ward]", "east"+kb.Enter)
	b.sees("#outcomes .chip", "[Failed,Delivered]")
	b.sees("#outcomes", "403")
	next("Have a person acknowledge it")
	nurse.post(http.StatusOK, "/api/v1/alerts/"+pager.Taken("/pager")[0].ID+"/ack", "{}", "Content-Type", "application/json")
	b.sees("#progress", "9 of 9")
	b.sees(".steps", "Acknowledged by Kim")

	write(mapping + fmt.Sprintf("channels: {untried: {webhook: {url: %q}}}\n", pager.URL))
	h.post(http.StatusOK, "/admin/configuration", "a=b")
	b.sees("[aria-current=step] h2", "Deliver a test page")
}
