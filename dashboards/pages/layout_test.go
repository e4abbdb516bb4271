package pages_test

import (
	"bytes"
	"flag"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/dashboards/pages"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/service"
)

// keep saves a file for a person to look at, when go test is given -artifacts.
func (b browser) keep(name string, data []byte) []byte {
	b.Helper()
	must(b, os.WriteFile(filepath.Join(b.ArtifactDir(), name), data, 0o600))
	return data
}

// photograph keeps a picture of the screen. That is slow, so it is done only under -artifacts.
func (b browser) photograph(name string) {
	b.Helper()
	if flag.Lookup("test.artifacts").Value.String() == "true" {
		b.keep(name+".png", result(b, chromedp.CaptureScreenshot()))
	}
}

// cutShort is a function that lists the texts which spill out of, or are hidden by, the elements that a selector picks.
const cutShort = `(selector => "[" + [...document.querySelectorAll(selector)].filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.innerText) + "]")`

func TestAFullWardFitsPaperAndScreens(t *testing.T) {
	needBrowser(t)
	const patients = 30
	h := open(t, service.Options{Model: model(t)})
	for i := range patients {
		bed := fmt.Sprintf("Side room %d%c", 12+i/2, 'A'+i%2)
		h.admit("east", bed, fmt.Sprint("Patient ", i), []string{well, poorly, ill}[i%3]+" sodium=128 potassium=5.6 lactate=3 platelets=600 urea=60")
		h.observe(bed, 25*time.Minute, fmt.Sprint("heart_rate=71 creatinine=9 crp=", 100+i))
	}
	b := newBrowser(t, h.URL)
	b.signIn(adminToken)

	b.step("paper", func(b browser) {
		b.visit("/handover?ward=east")
		for _, paper := range []chromedp.PaperSize{chromedp.PaperLetter, chromedp.PaperA4} {
			reader := exec.CommandContext(b.Context(), testenv.Program(b, "pdftotext"), "-raw", "-", "-")
			reader.Stdin = bytes.NewReader(b.keep("handover.pdf", result(b, chromedp.PrintToPDF(chromedp.PDFPaper(paper), chromedp.PDFLandscape()))))
			text, err := reader.Output()
			must(b, err)
			printed := markup{b, strings.Join(strings.Fields(string(text)), " ")}
			for i := range patients {
				printed.has(fmt.Sprint("Patient ", i, " "), "08:00", "Taken 08:25", fmt.Sprint("CRP ", 100+i), "08:25") // the last value of the row
			}
			printed.has("Key: a raised number", "Page 2 of").has("End of the sheet: 30 patients")
		}
	})
	b.step("wall", func(b browser) {
		b.do(chromedp.EmulateViewport(1920, 1080))
		b.visitLive("/wall?ward=east")
		b.photograph("wall")
		b.await(`[...document.querySelectorAll(".tile")].filter(e => e.getBoundingClientRect().bottom <= innerHeight).length`, "30")
		b.await(cutShort+`(".tile, .tile h2")`, "[]")
		b.do(chromedp.EmulateViewport(640, 480))
		b.sees("#below", "do not fit")
	})
	for name, width := range map[string]int64{"desktop": 1400, "phone": 360} {
		b.step(name, func(b browser) {
			b.do(chromedp.EmulateViewport(width, 800))
			for _, path := range []string{"board", "alerts", "alerts/" + h.alertOf("Side room 12B").ID} {
				b.visitLive("/" + path)
				b.photograph(name + "-" + strings.ReplaceAll(path, "/", "-"))
				b.await(cutShort+`("html, .bed, .patient, td.vital, td.vital small, td.due, td.risk, .tabs, .board thead th:has(button)")`, "[]")
			}
		})
	}
}

// unreachable lists the controls that the Tab key passes over. It stops at one of a group of radio buttons.
const unreachable = `"[" + [...document.querySelectorAll("a[href], button, input, select, textarea, summary")].filter(e =>
	e.checkVisibility() && !e.disabled && ![...reached].some(r => r === e || e.type === "radio" && r.name === e.name)).map(e => e.outerHTML) + "]"`

// overlapping lists the words and numbers that are drawn over each other. Slanted ones are left out, as their boxes say little.
const overlapping = `(() => {
	const lines = [...document.querySelectorAll("body :not(.unseen, .skip, option, [transform])")].filter(e => e.checkVisibility())
		.flatMap(e => [...e.childNodes].filter(node => node instanceof Text && /[\p{L}\p{N}]/u.test(node.data)))
		.flatMap(node => {
			const range = new Range();
			range.selectNode(node);
			return [...range.getClientRects()].map(box => ({node, box}));
		});
	const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
		Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > Math.min(a.height, b.height) / 2;
	return "[" + lines.flatMap((a, i) => lines.slice(0, i).filter(b => a.node !== b.node && meet(a.box, b.box)).map(b => b.node.data + "|" + a.node.data)) + "]";
})()`

// TestEveryPageIsAccessible takes its pages from the site's routes, so that it also covers those added later.
func TestEveryPageIsAccessible(t *testing.T) {
	needBrowser(t)
	axe, err := os.ReadFile(filepath.Join(testenv.NodePackage(t, "axe-core"), "axe.min.js"))
	must(t, err)
	h := open(t, service.Options{Model: model(t), Triage: madrid(t)})
	h.admit("east", "1", "Ada", ill+" age=80 potassium=6.3")
	h.admit("east", "2", "Bo", poorly)
	h.admit("west", "3", "Cy", "heart_rate=70")
	h.observe("1", 70*time.Hour, ill)
	h.post(303, "/alerts/"+h.alertOf("2").ID, "action=ack")
	h.post(200, "/api/v1/events?wait=true", "time,patient,kind,code,value\n2026-03-02T08:00:00Z,patient-3,observation,spo2,980\n", "Content-Type", "text/csv")
	b := newBrowser(t, h.URL)
	b.signIn(adminToken)

	_, set, _ := strings.Cut(h.get("/stays/1").text, `href="/stays/1/sets/`)
	set, _, _ = strings.Cut(set, `"`)
	test := strings.TrimPrefix(h.post(303, "/admin/paging", "ward=east&priority=low").text, "/admin/paging/")
	blanks := strings.NewReplacer("GET ", "", "{$}", "", "{stay}", "1", "{test}", test, "{set}", html.UnescapeString(set), "{id}", h.alertOf("1").ID)
	site := pages.New(gateway.New(gateway.Options{Zone: time.UTC, Reader: &ingest.Reader{Catalogue: clinical.Standard()}}), pages.Options{})
	for _, route := range append(site.Routes(), "GET /no-such-page") {
		if !strings.HasPrefix(route, "GET ") || strings.HasPrefix(route, "GET /static/") {
			continue
		}
		t.Run(route, func(t *testing.T) {
			b := browser{t, b.ctx, b.site}
			b.visit(blanks.Replace(route))
			if strings.HasPrefix(b.run(`document.querySelector("h1").innerText`), "Not Found") != (route == "GET /no-such-page") {
				t.Error("the test needs a value for each blank of this route")
			}
			if faults := b.barriers(string(axe)); faults != "" {
				t.Error(faults)
			}
			b.do(chromedp.EmulateViewport(360, 800))
			b.run("scrollTo(0, 0), true") // further down, what is pinned lies over the rest
			if spilt, overlaps := b.run(cutShort+`("html")`), b.run(overlapping); spilt != "[]" || overlaps != "[]" {
				t.Errorf("on a phone, this is too wide: %.50s; and these overlap: %s", spilt, overlaps)
			}
			b.do(chromedp.ResetViewport())
		})
	}

	b.visit("/signin")
	b.run(`document.querySelector("main").insertAdjacentHTML("beforeend", "<button tabindex=-1></button>")`)
	markup{t, b.barriers(string(axe))}.has("light: button-name", "dark: button-name", "keyboard")
	b.run(`document.querySelector("h1").style.marginBottom = "-2.5rem"`)
	markup{t, b.run(overlapping)}.has("Sign in|")
}

// barriers lists what axe-core finds wrong with the page in light and in dark, and the controls that the keyboard does not reach.
func (b browser) barriers(axe string) (found string) {
	b.Helper()
	b.run(`for (const details of document.querySelectorAll("details")) details.open = true`)
	b.run(axe)
	for _, scheme := range []string{"light", "dark"} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		must(b, err)
		found += b.run(fmt.Sprintf(`axe.run({resultTypes: ["violations"]}).then(result => result.violations.flatMap(rule =>
			rule.nodes.map(node => ["%s:", rule.id, node.html, node.failureSummary, "\n"].join(" "))).join(""))`, scheme))
	}
	b.run(`window.reached = new Set(); addEventListener("focusin", e => reached.add(e.target))`)
	for before := ""; before != b.run("reached.size"); {
		before = b.run("reached.size")
		b.do(chromedp.KeyEvent(strings.Repeat(kb.Tab, 12)))
	}
	if missed := b.run(unreachable); missed != "[]" {
		found += "the keyboard does not reach " + missed
	}
	return found
}
