package pages_test

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/service"
	"github.com/wardcast/wardcast/service/config"
	"github.com/wardcast/wardcast/triage"
	"github.com/wardcast/wardcast/triage/table"
)

// as returns the hospital as a named clinician of the ward east reaches it.
func (h hospital) as(name string) hospital { return h.asClinician(name, "east") }

func (h hospital) asClinician(name string, wards ...string) hospital {
	var err error
	h.token, _, err = h.Guard.Issue(h.Context(), access.Principal{Name: name, Role: access.Clinician, Wards: wards}, 0)
	must(h, err)
	return h
}

// A form is one that a person has open, with the values that a browser would send.
type form struct {
	hospital
	action string
	values url.Values
}

var (
	inputs  = regexp.MustCompile(`<input (?:type="(?:hidden|datetime-local|checkbox)" )?name="([^"]*)"[^>]* value="([^"]*)"`)
	selects = regexp.MustCompile(`<select name="([^"]*)"[^>]*>(?: ?<option value="[^"]*">[^<]*</option>)* ?<option value="([^"]*)" selected`)
)

// formOf finds the form whose tag holds some text. It ticks every checkbox.
func (h hospital) formOf(page markup, tag string) form {
	h.Helper()
	_, main, _ := strings.Cut(page.text, "<main")
	found := regexp.MustCompile(`<form [^>]*` + tag + `[^>]*action="([^"]*)".*?</form>`).FindStringSubmatch(main)
	if found == nil {
		h.Fatalf("no form has %q in:\n%s", tag, main)
	}
	f := form{h, html.UnescapeString(found[1]), url.Values{}}
	for _, field := range append(inputs.FindAllStringSubmatch(found[0], -1), selects.FindAllStringSubmatch(found[0], -1)...) {
		f.values.Set(html.UnescapeString(field[1]), html.UnescapeString(field[2]))
	}
	return f
}

func (h hospital) form(path, tag string) form { h.Helper(); return h.formOf(h.get(path), tag) }

// save types some values, given as a query, and sends the form.
func (f form) save(status int, typed string) markup {
	f.Helper()
	values, err := url.ParseQuery(typed)
	must(f, err)
	for name := range values {
		f.values.Set(name, values.Get(name))
	}
	return f.post(status, f.action, f.values.Encode())
}

// corrections returns the address of each Correct link of a page.
func (m markup) corrections() (paths []string) {
	for _, link := range regexp.MustCompile(`href="([^"]*/sets/[^"]*)"`).FindAllStringSubmatch(m.text, -1) {
		paths = append(paths, link[1])
	}
	return paths
}

const (
	saved   = http.StatusSeeOther
	refused = http.StatusUnprocessableEntity
)

func TestEnteringAndCorrectingObservations(t *testing.T) {
	h := open(t, service.Options{})
	h.admit("east", "1", "Ada", "resp_rate=61 spo2=98 heart_rate=170 temperature=38.05")
	path := h.get("/stays/1").has(">38.1<sup").corrections()[0]

	page := h.form(path, "").save(refused, "resp_rate=16&systolic_bp=980").
		has("Not saved: Systolic pressure 980 mmHg is not possible. It must be from 10 to 370 mmHg.", `value="16"`, `value="980"`, "aria-invalid")
	h.form(path, "").save(http.StatusBadRequest, "").has("nothing new")
	h.get("/board").has(">61<", ">170<")
	h.formOf(page, "").save(saved, "systolic_bp=&heart_rate=").has("/stays/1")
	h.get("/board").has(">16<", ">98<").lacks(">61<", ">170<")
	h.get("/api/v1/stays/1").has(`"value":38.05`)
	h.get("/stays/1").has("<s>61</s>", "<s>170</s>", "Corrected")

	const blank = "/stays/1/observations"
	h.form(blank, "").save(saved, "temperature=38,4&consciousness=V&time=2026-03-02T08:03")
	h.get("/board").has(">V<", ">38.4<")
	h.form(blank, "").save(refused, "temperature=37&time=2026-03-03T08:00").has("Tue 3 Mar 2026 08:00 is still to come")
	h.form(blank, "").save(refused, "temperature=99").has("Temperature 99 °C is not possible")
	h.form(path, "").save(saved, "withdraw=")
	h.get("/stays/1").has("Withdrawn")
	h.get("/board").lacks(">16<", ">98<")
}

func TestAQueryIsConfirmedOnlyForWhatItAsked(t *testing.T) {
	h := open(t, service.Options{})
	h.admit("east", "1", "Ada", well)
	asked := h.form("/stays/1/observations", "").save(refused, "oxygen=air&oxygen_flow=4").has("Please check: Air or oxygen is air, but Oxygen flow is 4 L/min")
	asked = h.formOf(asked, "").save(refused, "oxygen_flow=40").has("40 L/min")
	h.formOf(asked, "").save(saved, "")
}

func TestTwoNursesCorrectOneSet(t *testing.T) {
	h := open(t, service.Options{})
	h.admit("east", "1", "Ada", well)
	path := h.get("/stays/1").corrections()[0]
	kim, lee, mo := h.as("Kim").form(path, ""), h.as("Lee").form(path, ""), h.as("Mo").form(path, "")
	kim.save(saved, "heart_rate=145")
	lee.save(saved, "spo2=97")
	h.get("/board").has(">97<", ">145<", "! NEWS2")

	told := mo.save(http.StatusConflict, "heart_rate=75").has("Kim changed Pulse since you saw it, and it is now 145 /min", `value="97"`, `value="75"`, "70 → 145")
	h.get("/board").has(">145<")
	mo.formOf(told, "").save(saved, "")
	h.get("/board").has(">97<", ">75<")
}

func TestAFormThatIsSentAgainSavesOnce(t *testing.T) {
	h := open(t, service.Options{})
	h.admit("east", "1", "Ada", "age=50")
	f := h.form("/stays/1/observations", "")
	f.save(saved, "spo2=88")
	h.observe("1", time.Minute, "age=51")
	f.save(saved, "")
	h.get("/stays/1").has("All sets (1)")
	again := f.save(http.StatusConflict, "spo2=95").has("saved before")
	h.formOf(again, "").save(saved, "")
	h.get("/stays/1").has("All sets (2)")
}

func TestEverySetIsListedWithItsOwnValuesAndScore(t *testing.T) {
	settings := config.Default()
	settings.Rules.Default.NEWS2.Window = clinical.Span(time.Hour)
	h := open(t, service.Options{Config: settings})
	h.admit("east", "1", "Ada", well)
	h.observe("1", 10*time.Minute, "heart_rate=135")
	h.observe("1", 20*time.Hour, "heart_rate=95")
	kim := h.as("Kim")
	for _, pulse := range []string{"140", "60"} {
		kim.form("/stays/1/observations", "").save(saved, "time=2026-03-03T04:02&heart_rate="+pulse)
	}
	page := h.get("/stays/1/sets").has(">60<", ">140<", ">95<", ">135<", ">70<", "≥0", "≥3", "≥1", ">3!", "borrows 6", ">0<", "Kim", "Kim", "Not recorded")
	for i, pulse := range []string{"60", "140", "95", "135", "70"} {
		h.get(page.corrections()[i]).has(`name="heart_rate" value="` + pulse + `"`)
	}

	for i := range 12 {
		h.observe("1", 21*time.Hour+time.Duration(i)*time.Minute, fmt.Sprint("heart_rate=", 71+i))
	}
	h.get("/stays/1/sets").has("6 to 17 of 17", "last=5", "Older").lacks("Kim")
	h.get("/stays/1/sets?last=5").has("1 to 5 of 17", "Newer", "Kim").lacks("Older")
	h.get("/stays/1/sets?kind=hand").has("1 to 2 of 2")
}

func TestTwoValuesThatCameForOneMomentAreEachCorrectable(t *testing.T) {
	h := open(t, service.Options{})
	h.admit("east", "1", "Ada", "spo2=88 spo2=98 heart_rate=70")
	path := h.get("/stays/1").has(">88<", ">98<").corrections()[0]
	h.form(path, "").save(saved, "spo2=90&spo2~2=97")
	h.form(path, "").save(saved, "spo2=")
	h.get("/api/v1/stays/1/chart").has(`"spo2":[{"value":97,"unit":"%","time":"2026-03-02T08:00:00Z"}]`)
}

// The first release charted without ids, and corrected by striking a reading out and adding another.
func TestASetOfTheFirstReleaseIsListedAndCorrectable(t *testing.T) {
	h := open(t, service.Options{})
	h.admit("east", "1", "Ada", "spo2=88 heart_rate=70")
	h.submit(clinical.Event{
		Time: morning, Patient: "patient-1", Stay: "1", Kind: clinical.Observation, Code: "spo2", Value: clinical.Number(88), Unit: "%", Retracted: true,
	})
	h.observe("1", 0, "spo2=98")
	h.form(h.get("/stays/1").has("All sets (1)", ">98<", "<s>88</s>", "Corrected").corrections()[0], "").save(saved, "spo2=88")
	h.get("/board").has(">88<sup", "! NEWS2")
	h.get("/stays/1?at=2026-03-02T08:00").has("This is the past", ">88<sup", "<s>98</s>")
}

func TestATimeStillToComeShowsTheLivePresent(t *testing.T) {
	h := open(t, service.Options{})
	h.admit("east", "1", "Ada", well)
	h.get(h.post(saved, "/stays/1?at=2026-03-02T09:00", "").text[:len("/stays/1?future=1")]).has(`data-live="/stays/1`, "still to come, so this is the present")
}

func TestValuesAreSeenAndTypedInTheHospitalsUnits(t *testing.T) {
	settings := config.Default()
	var err error
	settings.Rules.Units, err = clinical.Standard().Units("si", map[string]string{"temperature": "°F"})
	must(t, err)
	madrid, err := triage.Fit(t.Context(), table.FromCharts(simulatedCharts(), table.Snapshot{At: clinical.Day}), triage.Options{Method: triage.Madrid})
	must(t, err)
	h := open(t, service.Options{Config: settings, Model: model(t), Triage: map[string]*triage.Model{"madrid": madrid}})
	h.admit("east", "1", "Ada", "age=70")
	h.form("/stays/1/observations", "").save(saved, "creatinine=420&glucose=2&temperature=102.2")

	h.get("/api/v1/stays/1").has(`"creatinine":{"value":4.75`, `"unit":"mg/dL"`, `"temperature":{"value":39,"unit":"Cel"`)
	raised, err := h.Stream.Queries.Alerts(t.Context())
	must(t, err)
	for path, want := range map[string]string{
		"/stays/1": "µmol/L", "/handover": "µmol/L", "/board": ">102.2<", "/alerts": "Glucose 2 mmol/L", "/alerts/" + raised[0].ID: "Glucose",
		"/triage?stay=1": `value="420"`, h.get("/stays/1").corrections()[0]: `value="420"`,
	} {
		h.get(path).has(want).lacks(">4.75", " 4.75", "mg/dL", "°C")
	}
	h.post(refused, "/stays/1/what-if", "creatinine=9999").has("Creatinine 9999 µmol/L is not possible")
	h.post(http.StatusOK, "/triage", "creatinine=420").has("from 1 finding")
	h.post(refused, "/triage", "creatinine=high").has("Creatinine needs a number")
}

func TestCareAndOwnLimitsAreShownAndHonoured(t *testing.T) {
	h := open(t, service.Options{})
	h.admit("east", "1", "Ada", well)
	const page, order = "/stays/1/care", "measure=heart_rate|/min&high=90&reason=Athlete&doctor=Dr+Who&until=2026-03-02T12:00&low="
	stale := h.form(page, `id="care"`)
	h.form(page, `id="care"`).save(saved, "spo2_scale=2&pregnant=yes")
	stale.save(saved, "spo2_scale=1&pregnant=no&palliative=yes") // changes only what its person changed
	for _, path := range []string{"/board", "/handover", "/stays/1"} {
		h.get(path).has("palliative · pregnant · SpO₂ scale 2")
	}
	h.get(page).has(`class="care">palliative`)
	h.form(page, `id="care"`).save(saved, "spo2_scale=1&pregnant=no&palliative=no")
	h.get("/board").lacks("palliative", "pregnant", "scale 2")

	h.form(page, `id="limit"`).save(refused, order+"28").has("Pulse 28 /min is life-threatening", `value="Athlete"`)
	h.form(page, `id="limit"`).save(refused, strings.Replace(order, "Athlete", "+", 1)+"35").has("give the reason")
	first, second := h.form(page, `id="limit"`), h.form(page, `id="limit"`)
	first.save(saved, order+"35")
	first.save(saved, "")
	second.save(http.StatusConflict, order+"45").has("have changed since")
	h.observe("1", time.Hour, "heart_rate=38")
	h.get("/board").has("own limits", ">38<")
	h.get("/api/v1/alerts").lacks(`"rule":"news2"`)
	h.get("/handover").has("Pulse 35 to 90 /min", "until Mon 2 Mar 12:00")
	h.get("/stays/1").has("Pulse 35 to 90 /min", "Dr Who: Athlete")

	h.observe("1", 5*time.Hour, "age=30")
	h.get("/board").lacks("own limits")
	h.get("/api/v1/alerts?rule=news2").has(`"state":"open"`, "Pulse 38")
}

func TestAnOutcomeIsRecordedOnceAndWithdrawn(t *testing.T) {
	h := open(t, service.Options{})
	h.admit("east", "1", "Ada", well)
	h.submit(clinical.Event{Time: morning.Add(time.Hour), Patient: "patient-1", Stay: "1", Kind: clinical.OutcomeEvent, Code: "fall"})
	f := h.as("Kim").form("/stays/1", `id="record-outcome"`)
	f.save(saved, "outcome=Cardiac+arrest")
	f.save(saved, "")
	f.save(refused, "time=2026-03-02T08:30").has("already recorded")
	f.save(refused, "time=2026-03-01T08:30").has("before the admission")
	h.get("/stays/1").has("<b>Cardiac arrest</b> on Mon 2 Mar 09:00", "recorded by Kim", "<b>Fall</b>")
	for _, code := range []string{"cardiac_arrest", "fall"} {
		h.post(saved, "/stays/1/outcomes", "time=2026-03-02T09:00:00Z&withdraw="+code)
	}
	h.get("/api/v1/stays/1/chart").lacks("outcomes")
	f.save(saved, "time=&outcome=fall")
	h.get("/api/v1/stays/1/chart").has(`"outcomes":{"fall"`)
}
