package pages_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/service"
	"github.com/wardcast/wardcast/triage"
	"github.com/wardcast/wardcast/triage/table"
)

// A network stands between the browser and the service. While it is down it
// drops what the service sends, and closes nothing, as a lost signal does.
type network struct {
	*httptest.Server
	down atomic.Bool
}

type lossyWriter struct {
	http.ResponseWriter
	down *atomic.Bool
}

func (w lossyWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w lossyWriter) Write(data []byte) (int, error) {
	if w.down.Load() {
		return len(data), nil
	}
	return w.ResponseWriter.Write(data)
}

func newNetwork(t *testing.T, to string) *network {
	target, err := url.Parse(to)
	must(t, err)
	n, proxy := &network{}, httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {}
	n.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		proxy.ServeHTTP(lossyWriter{w, &n.down}, r)
	}))
	t.Cleanup(n.Close)
	return n
}

type browser struct {
	*testing.T
	ctx  context.Context
	site string
}

// newBrowser starts Chromium, whose sandbox chromedp turns off only for root.
func newBrowser(t *testing.T, site string) browser {
	ctx, quit := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.DisableGPU, chromedp.WindowSize(1400, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.WSURLReadTimeout(2*time.Minute))...)
	t.Cleanup(quit)
	ctx, _ = chromedp.NewContext(ctx)
	must(t, chromedp.Do(ctx))
	return browser{t, ctx, site}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	result(b, chromedp.Steps(steps...))
}

// result runs an action, and fails the test if the browser does not answer.
func result[T any](b browser, action chromedp.Action[T]) T {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, 2*time.Minute)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	must(b, err)
	return value
}

// visit opens a page, with the pointer in a corner.
func (b browser) visit(path string) {
	b.Helper()
	b.do(chromedp.MouseEvent("mouseMoved", 1, 1), chromedp.Navigate(b.site+path))
}

// press focuses an element, once it is there, and presses keys.
func (b browser) press(selector, keys string) {
	b.Helper()
	b.await(fmt.Sprintf(`(e => (e.focus(), document.readyState))(document.querySelector(%q))`, selector), "complete")
	b.do(chromedp.KeyEvent(keys))
}

// await waits until a JavaScript expression, as text, holds what is wanted.
func (b browser) await(expression, want string) {
	b.Helper()
	var got string
	var err error
	ctx, cancel := context.WithTimeout(b.ctx, 2*time.Minute)
	defer cancel()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if got, err = chromedp.Run(ctx, chromedp.Evaluate[string]("String("+expression+")")); strings.Contains(got, want) {
			return
		}
	}
	b.Fatalf("%s is %q (%v), and lacks %q", expression, got, err, want)
}

// sees waits until the visible elements that a selector picks, joined by commas, hold some text.
func (b browser) sees(selector, text string) {
	b.Helper()
	b.await(fmt.Sprintf(`"[" + [...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText) + "]"`, selector), text)
}

func (b browser) pointAt(selector string) {
	b.Helper()
	box, err := chromedp.Run(b.ctx, chromedp.Evaluate[struct{ X, Y float64 }](fmt.Sprintf("document.querySelector(%q).getBoundingClientRect().toJSON()", selector)))
	must(b, err)
	b.do(chromedp.MouseEvent("mouseMoved", box.X+5, box.Y+5))
}

// centre returns the middle of an element.
func (b browser) centre(selector string) (x, y float64) {
	b.Helper()
	_, err := fmt.Sscan(b.run(fmt.Sprintf(`(box => (box.x + box.width/2) + " " + (box.y + box.height/2))(document.querySelector(%q).getBoundingClientRect())`, selector)), &x, &y)
	must(b, err)
	return x, y
}

// run runs a script, and returns its result as text, once any promise has settled.
func (b browser) run(script string) string {
	b.Helper()
	return fmt.Sprint(result(b, chromedp.Evaluate[any](script, chromedp.EvalAwaitPromise)))
}

// tabTo presses Tab until an element has the focus, and then presses keys.
func (b browser) tabTo(selector, keys string) {
	b.Helper()
	b.await(fmt.Sprintf(`document.querySelector(%q) && document.readyState`, selector), "complete")
	for range 200 {
		b.do(chromedp.KeyEvent(kb.Tab))
		if b.run(fmt.Sprintf("document.activeElement.matches(%q)", selector)) == "true" {
			b.do(chromedp.KeyEvent(keys))
			return
		}
	}
	b.Fatalf("the keyboard does not reach %s", selector)
}

// rest waits as a person does before they press, and long enough for a press that should do nothing to show otherwise.
func (browser) rest() { time.Sleep(1500 * time.Millisecond) }

func (b browser) visitLive(path string) {
	b.Helper()
	b.visit(path)
	b.await("document.body.dataset.connection", "live")
}

func (b browser) signIn(token string) {
	b.Helper()
	b.visit("/signin")
	b.press("[name=token]", token+kb.Enter)
	b.sees(".top", "Sign out")
}

// step runs a subtest that the later ones build on.
func (b browser) step(name string, run func(b browser)) {
	if !b.Run(name, func(t *testing.T) { run(browser{t, b.ctx, b.site}) }) {
		b.FailNow()
	}
}

func needBrowser(t *testing.T) {
	testenv.Slow(t)
	testenv.Program(t, "chromium")
}

func madrid(t *testing.T) map[string]*triage.Model {
	fitted, err := triage.Fit(t.Context(), table.FromCharts(simulatedCharts(), table.Snapshot{At: clinical.Day}), triage.Options{Method: triage.Madrid})
	must(t, err)
	return map[string]*triage.Model{"madrid": fitted}
}

// TestInABrowser follows one shift, so each step builds on those before.
func TestInABrowser(t *testing.T) {
	needBrowser(t)
	h := open(t, service.Options{Model: model(t), Triage: madrid(t)})
	h.admit("east", "1", "Ada", well+" age=80 heart_rate=95")
	h.admit("east", "2", "Bo", well+" age=40")
	token := h.nurse("Nurse").token
	net := newNetwork(t, h.URL)
	b := newBrowser(t, net.URL)
	const names = ".patient a"

	b.step("signing in", func(b browser) {
		b.visit("/board?ward=east")
		b.press("[name=token]", "wrong"+kb.Enter)
		b.sees("[role=alert]", "token")
		b.press("[name=token]", token+kb.Enter)
		b.sees(names, "[Ada,Bo]")
		b.await("location.search", "?ward=east")
		b.await("document.body.dataset.connection", "live")
	})
	b.step("an event changes the board, but moves no row from under the pointer", func(b browser) {
		b.pointAt(names)
		h.observe("2", time.Minute, ill)
		b.sees("tbody .score", "[1,9]")
		b.sees(names, "[Ada,Bo]")
		b.sees("#held", "held still")
		b.pointAt("h1")
		b.sees(names, "[Bo,Ada]")
		b.sees("#held", "[]")
	})
	b.step("sorting and searching outlast an update", func(b browser) {
		b.press("[data-sort=name]", kb.Enter)
		b.sees(names, "[Ada,Bo]")
		b.press("[name=search]", "ad")
		b.sees(names, "[Ada]")
		h.admit("east", "3", "Adam", well)
		b.sees(names, "[Ada,Adam]")
		h.submit(clinical.Event{Time: morning.Add(time.Minute), Patient: "patient-3", Stay: "3", Kind: clinical.Discharge, Value: clinical.Word("alive")})
		b.sees(names, "[Ada]")
	})
	b.step("acknowledging an alert by keyboard", func(b browser) {
		b.visit("/alerts")
		b.sees(".alert", "Bo")
		b.press("[value=ack]", kb.Enter)
		b.sees(".alert", "Acknowledged by Nurse")
	})
	b.step("a what-if, which an update asks again", func(b browser) {
		b.visit("/stays/1")
		b.press("#suppose [name=resp_rate]", "34")
		b.press("#suppose [name=heart_rate]", "140"+kb.Enter)
		b.sees("#supposed", "not effects of treatment")
		b.await(`(([was, is]) => is > was)([...document.querySelectorAll("#supposed tbody tr:nth-child(3) td")].map(e => parseFloat(e.innerText.replace("<", ""))))`, "true")
		h.observe("1", 2*time.Minute, ill)
		b.sees(".alert", "NEWS2 9")
		b.await("document.activeElement.value", "140")
		b.sees("#supposed", "Supposed")
		b.await(`document.querySelector("#supposed .grade").innerText == document.querySelector("#figures .grade").innerText`, "true")
		b.sees("#supposed th", "At 08:02")
	})
	b.step("triage fills from the chart and answers each finding", func(b browser) {
		b.visit("/triage?stay=2")
		b.await(`document.querySelector("[name=age]").value`, "40")
		b.press("[name=age]", "x")
		b.sees("#assessment .notice", "x")
	})
	b.step("a lost connection is shown, and made good", func(b browser) {
		b.visit("/board")
		b.await("document.body.dataset.connection", "live")
		net.down.Store(true)
		h.admit("east", "4", "Di", well)
		b.sees("#lost", "Connection lost")
		net.down.Store(false)
		b.sees(names, "Di")
		b.sees("#lost", "[]")
	})
	b.step("a revoked token clears the screen", func(b browser) {
		_, err := h.Guard.Revoke(b.Context(), "Nurse")
		must(b, err)
		b.sees("h1", "[Sign in]")
	})
}
