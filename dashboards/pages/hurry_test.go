package pages_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/service"
)

func (h hospital) expectState(stay string, want alerts.State) {
	h.Helper()
	if a := h.alertOf(stay); a.State != want {
		h.Fatalf("the alert of stay %s is %s, want %s", stay, a.State, want)
	}
}

func TestAnsweringInAHurry(t *testing.T) {
	needBrowser(t)
	h := open(t, service.Options{})
	for i := range 12 {
		h.admit("east", fmt.Sprint(i), fmt.Sprint("Patient ", i), well)
		h.observe(fmt.Sprint(i), time.Duration(i)*time.Second, poorly)
	}
	h.admit("east", "20", "Siobhán O’Brien", well)
	h.admit("east", "21", "Bo", well)
	b := newBrowser(t, h.URL)
	b.signIn(h.nurse("Ann").token)
	card := func(stay string) string { return fmt.Sprintf(`.alert[data-bed="east %s"] `, stay) }
	const countNotes = `(start => { window.notes = 0; OscillatorNode.prototype.start = function (at) { notes++; start.call(this, at) } })(OscillatorNode.prototype.start)`

	b.step("a double click acknowledges one alert, which can be undone", func(b browser) {
		b.visitLive("/alerts")
		x, y := b.centre(card("0") + "[value=ack]")
		b.do(chromedp.MouseClickXY(x, y))
		b.sees("#toast", "Acknowledged by Ann: NEWS2 · Patient 0 · east 0")
		b.sees(card("0"), "Acknowledged")
		b.press("#held", kb.Enter) // as on a touch screen, the next patient is now in that place
		b.do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
		b.rest()
		h.expectState("1", alerts.Open)
		b.press("#toast [value=undo]", kb.Enter)
		b.sees("#toast", "Open again")
		h.expectState("0", alerts.Open)
	})
	b.step("neither Enter nor a blank reason snoozes", func(b browser) {
		b.visitLive("/alerts")
		b.press(card("2")+"summary", kb.Enter)
		b.press(card("2")+"[name=reason]", "  ")
		b.press(card("2")+"[value=resolve]", kb.Enter)
		b.press(card("2")+"[name=reason]", "Settling"+kb.Enter)
		b.rest()
		h.expectState("2", alerts.Open)
	})
	b.step("an answer that was begun before the patient worsened is refused, and keeps its reason", func(b browser) {
		h.observe("2", time.Minute, ill)
		b.sees(card("2"), "NEWS2 9")
		b.rest()
		b.press(card("2")+"[value=resolve]", kb.Enter)
		b.sees("#toast", "Not done: the alert has changed")
		h.expectState("2", alerts.Open)
		b.press(card("2")+"[value=snooze]", kb.Enter)
		b.sees("#toast", "Snoozed until")
		h.get("/alerts/" + h.alertOf("2").ID).has("“Settling”")
	})
	b.step("a new high alert comes into view under a resting mouse, with a sound", func(b browser) {
		b.visitLive("/alerts")
		b.run(countNotes)
		b.press("[name=search]", kb.End) // a browser plays nothing before a press
		b.run("scrollTo(0, 9999)")
		b.pointAt(card("11"))
		h.observe("20", 2*time.Minute, ill)
		b.sees("#new-alert", "east 20")
		b.await("document.title", "(12) !!! Alerts")
		b.await(fmt.Sprintf(`(box => box.top >= -1 && box.bottom <= innerHeight)(document.querySelector(%q).getBoundingClientRect())`, card("20")), "true")
		b.await("notes", "3")
	})
	b.step("the sound stays off on another page, and a hidden tab still announces", func(b browser) {
		b.press("#sound", kb.Enter)
		b.visitLive("/wall")
		b.run(countNotes)
		b.press("#sound", kb.End)
		b.sees("#sound", "Sound off")
		b.run(`Object.defineProperty(document, "hidden", {value: true}); document.dispatchEvent(new Event("visibilitychange"))`)
		b.rest()
		h.observe("3", 3*time.Minute, ill)
		h.observe("21", 3*time.Minute, ill)
		b.await("document.title", "(13) !!!")
		b.await("`[${notes}]`", "[0]")
	})
	b.step("search ignores accents, and says when nothing matches", func(b browser) {
		for path, names := range map[string]string{"/board": ".patient a", "/alerts": ".alert .title + .title"} {
			b.visitLive(path)
			b.press("[name=search]", "siobhan obrien")
			b.sees(names, "[Siobhán O’Brien]")
			b.sees("#no-match", "[]")
			b.press("[name=search]", "x")
			b.sees("#no-match", "Nothing here matches")
		}
	})
	b.step("a concern is raised and reviewed by keyboard alone", func(b browser) {
		h.admit("east", "22", "Cy", well)
		b.visitLive("/stays/22")
		b.tabTo("[href$=concern]", kb.Enter)
		b.tabTo("[name=reason]", "Looks grey")
		b.tabTo("button.primary", kb.Enter+kb.Enter)
		b.sees("#outcome", "Raised")
		b.tabTo("main .button", kb.Enter)
		b.sees(".alert", "Looks grey")
		b.tabTo("[href$='#review']", kb.Enter)
		b.tabTo("[name=found]", " ")
		b.tabTo("[value=senior]", " ")
		b.tabTo("[value=review]", kb.Enter)
		b.sees("#toast", "Review recorded. Acknowledged by Ann")
		b.sees(".alert", "Reviewed: Deteriorating. Senior doctor called.")
	})
	b.step("a rejected message keeps its lines", func(b browser) {
		b.signIn(adminToken)
		b.visitLive("/feeds")
		h.post(http.StatusOK, "/api/v1/events?wait=true", "MSH|^~\\&|LAB||||20260302080000||ORU^R01|1|P|2.5\rPID|||p\rOBX|1|NM|2708-6^^LN||980|%\r", "Content-Type", "x-application/hl7-v2+er7")
		b.await(`document.querySelector("pre")?.textContent`, "\nPID")
	})
}

func TestSignInsEnd(t *testing.T) {
	needBrowser(t)
	h := open(t, service.Options{Triage: madrid(t)})
	h.admit("east", "1", "Ada", ill)
	b := newBrowser(t, h.URL)
	revoke := func(b browser) {
		_, err := h.Guard.Revoke(b.Context(), "Ann")
		must(b, err)
	}

	for _, path := range []string{"/handover", "/alerts?state=resolved&stay=1", "/stays/1?at=2026-03-02T08:00", "/stays/1/observations"} {
		b.step("and leave "+path, func(b browser) {
			b.signIn(h.nurse("Ann").token)
			b.visit(path)
			b.sees(".who", "Ann")
			revoke(b)
			b.sees("h1", "[Sign in]")
			b.sees("#toast", "sign-in has ended")
		})
	}
	for path, field := range map[string]string{"/stays/1/observations": "[name=heart_rate]", "/triage": "[name=age]"} {
		b.step("and give back what was typed in "+path, func(b browser) {
			b.signIn(h.nurse("Ann").token)
			b.visit(path)
			b.press(field, "77")
			revoke(b)
			b.do(chromedp.KeyEvent(kb.Enter))
			b.sees("#toast", "Not saved: your sign-in has ended")
			b.press("[name=token]", h.nurse("Ann").token+kb.Enter)
			b.sees("#toast", "not saved yet")
			b.await(fmt.Sprintf("document.querySelector(%q).value", field), "77")
			h.get("/board").lacks(">77<")
		})
	}
	b.step("and a tab of one person neither acts as the next nor shows them what was typed", func(b browser) {
		b.visit("/stays/1/observations")
		b.press("[name=heart_rate]", "77")
		b.run(fmt.Sprintf(`fetch("/signin", {method: "POST", body: new URLSearchParams({token: %q})}).then(() => document.querySelector("main .primary")?.click())`, h.nurse("Bea").token))
		b.sees("#toast", "now signed in as Bea. What Ann had begun was not saved")
		b.await("`[${document.querySelector('[name=heart_rate]').value}]`", "[]")
		h.get("/board").lacks(">77<")
		b.do(chromedp.EmulateViewport(360, 740))
		b.sees(".who", "Bea")
	})
}
