package pages_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/wardcast/wardcast/service"
)

// retype replaces what a field holds, by keyboard.
func (b browser) retype(selector, keys string) {
	b.Helper()
	b.await(fmt.Sprintf(`(document.querySelector(%q).select(), document.readyState)`, selector), "complete")
	b.press(selector, kb.Backspace+keys)
}

// TestAWardWithNoFeed takes one patient from admission to discharge by keyboard, so each step builds on those before.
func TestAWardWithNoFeed(t *testing.T) {
	needBrowser(t)
	h := open(t, service.Options{})
	h.admit("west", "9", "Bo", well)
	b := newBrowser(t, h.URL)
	var path string
	const (
		unlabelled = `[...document.querySelectorAll("main :is(input:not([type=hidden]), select)")].filter(e => !e.labels.length && !e.ariaLabel).length + "!"`
		spo2Row    = ".sets tbody tr:nth-child(2) td"
	)
	follow := func(b browser, link, heading string) {
		b.Helper()
		b.press(link, kb.Enter)
		b.sees("h1, h2", heading)
		b.await(`"=" + `+unlabelled, "=0!")
	}

	b.step("admitting", func(b browser) {
		b.visit("/board?ward=east")
		b.press("[name=token]", h.as("Kim").token+kb.Enter)
		follow(b, `[href^="/admit"]`, "Admit a patient")
		b.press("[name=name]", "Ada"+kb.Tab+"p1"+kb.Enter)
		b.sees("h1", "admitted by hand")
		census, err := h.Stream.Queries.Census(b.Context(), "east")
		must(b, err)
		path = "/stays/" + census[0].Stay
	})
	b.step("a contradiction is queried, and a second Save stores nothing", func(b browser) {
		follow(b, `[href$="/observations"]`, "New observations")
		b.press("[name=spo2]", "88"+kb.Tab+"a"+kb.Tab+"4"+kb.Enter)
		b.sees("[role=alert]", "Oxygen flow is 4 L/min")
		b.retype("[name=oxygen_flow]", "")
		b.await(`(form => (fetch(form.action, {method: "POST", body: new URLSearchParams(new FormData(form))}), "sent"))(document.querySelector("main form"))`, "sent")
		b.press("main .primary", kb.Enter)
		b.sees("#sets a", "All sets (1)")
		b.sees(".alert", "SpO₂ 88")
	})
	b.step("a value is corrected, and corrected back", func(b browser) {
		for _, c := range []struct{ typed, shown string }{{"98", "[98"}, {"88", "[88"}} {
			follow(b, ".sets a", "Correct the observations")
			b.retype("[name=spo2]", c.typed+kb.Enter)
			b.sees(spo2Row, c.shown)
		}
		b.sees(".sets s", "[88,98]")
		b.sees(".alert", "SpO₂ 88")
	})
	b.step("the loser of two corrections is told", func(b browser) {
		follow(b, ".sets a", "Correct the observations")
		lee := h.as("Lee")
		lee.form(lee.get(path).corrections()[0], "").save(saved, "spo2=85")
		b.retype("[name=spo2]", "99"+kb.Enter)
		b.sees("[role=alert]", "Lee changed SpO₂ since you saw it, and it is now 85 %")
		b.await("document.activeElement.role", "alert")
	})
	b.step("scale 2 and own limits", func(b browser) {
		b.visit(path)
		follow(b, `[href$="/care"]`, "Care")
		b.press("[name=spo2_scale]", kb.ArrowDown+kb.Enter)
		b.sees("h1", "SpO₂ scale 2")
		follow(b, `[href$="/care"]`, "Care")
		b.await(fmt.Sprintf(`document.querySelector("[name=until]").value = %q`, morning.Add(time.Hour).Format("2006-01-02T15:04")), "T")
		b.press("[name=measure]", "Pulse"+kb.Tab+"40"+kb.Tab+"90"+kb.Tab+"Athlete"+kb.Tab+"Dr Who"+kb.Enter)
		b.sees("#limits", "Pulse 40 to 90 /min")
		follow(b, `[href$="/care"]`, "Own limits in force")
		b.press("#end button", kb.Enter)
		b.sees("#limits, #outcomes h2", "[Outcomes")
	})
	b.step("an outcome is recorded and withdrawn", func(b browser) {
		b.press("[name=outcome]", "Sepsis"+kb.Enter)
		b.sees("#outcomes", "recorded by Kim")
		b.press("#outcomes [name=withdraw]", kb.Enter)
		b.sees("#outcomes", "None has been recorded")
	})
	b.step("moving and discharging", func(b browser) {
		follow(b, `[href$="/place"]`, "Discharge")
		b.press("[name=bed]", "7"+kb.Enter)
		b.sees("td.bed b", "[7]")
		h.form(path+"/observations", "").save(saved, "heart_rate=175")
		b.visit(path + "/place")
		b.press("#discharge select", "Disch")
		b.press("#discharge button", kb.Enter)
		b.press("#discharge [name=confirmed]", " "+kb.Enter)
		b.sees(".notice", "the patient was discharged")
	})
}
