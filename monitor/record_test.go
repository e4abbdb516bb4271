package monitor_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/criteria"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/result"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/ingest/fhir"
	"github.com/wardcast/wardcast/ingest/hl7"
	"github.com/wardcast/wardcast/monitor"
)

// filer is a monitor that writes to a record, with one patient admitted.
type filer struct {
	*testing.T
	*monitor.Monitor
	now      time.Time
	patient  string
	filed    []result.Result // by the last step
	rejected []clinical.Rejection
}

func newFiler(t *testing.T, s monitor.Settings, patient string, kinds ...result.Kind) *filer {
	s.Rules, s.Replay = alerts.Defaults(), false
	s.Rules.Record.Kinds = kinds
	f := &filer{T: t, Monitor: monitor.New(s), now: opening.Add(72 * time.Hour), patient: patient}
	f.step(clinical.Event{Time: opening, Patient: patient, Stay: "V1", Kind: clinical.Admit, Ward: "east", Level: clinical.WardLevel})
	return f
}

// step applies events a minute after the last, with the handoffs that they cause.
func (f *filer) step(events ...clinical.Event) *filer {
	f.now, f.filed, f.rejected = f.now.Add(time.Minute), nil, nil
	for i := range events {
		events[i].Received = f.now
	}
	for pending := []monitor.Input{{Events: events, Now: f.now}}; len(pending) > 0; pending = pending[1:] {
		f.Step(&pending[0])
		out := f.Drain()
		f.filed, f.rejected = append(f.filed, out.Results...), append(f.rejected, out.Rejections...)
		for _, handoff := range out.Handoffs {
			pending = append(pending, monitor.Input{Handoff: &handoff, Now: f.now})
		}
	}
	return f
}

const calm = "resp_rate=16 spo2=98 oxygen=air systolic_bp=120 heart_rate=70 consciousness=A temperature=37"

// set returns readings such as "spo2=98", or "spo2=-98" for a retraction. A person has charted them if the set is named.
func (f *filer) set(name string, at time.Time, values string) (events []clinical.Event) {
	for pair := range strings.FieldsSeq(values) {
		code, value, _ := strings.Cut(pair, "=")
		value, retracted := strings.CutPrefix(value, "-")
		e := clinical.Event{
			Time: at, Patient: f.patient, Stay: "V1", Kind: clinical.Observation, Code: code, Value: clinical.ParseValue(value),
			Unit: clinical.Standard().Find(code).Unit, Retracted: retracted,
		}
		if name != "" {
			e.ID, e.By, e.Issued, e.Relayed = clinical.SetFactID(name, code), "nurse", f.now.Add(time.Minute), true
		}
		events = append(events, e)
	}
	return events
}

func (f *filer) expect(want ...string) {
	f.Helper()
	var got []string
	for _, r := range f.filed {
		line := fmt.Sprint(r.Patient, " ", r.Kind, " ", r.Status, " ", r.Total)
		for _, reading := range r.Readings {
			if reading.Status != result.Final {
				line += fmt.Sprint(reading.Code, "=", reading.Value, ":", reading.Status, " ")
			}
		}
		if r.Alert != nil {
			line += r.Alert.State
		}
		got = append(got, strings.TrimSpace(strings.TrimPrefix(line, "p ")))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		f.Errorf("filed %q, want %q", got, want)
	}
}

func TestTheRecordGetsResultsAndTheirCorrections(t *testing.T) {
	f := newFiler(t, monitor.Settings{}, "p", result.Kinds...)
	at, ill := f.now, strings.NewReplacer("=16", "=26", "=70", "=135").Replace(calm)
	f.step(f.set("a", at, ill)...).expect("alerts final open", "observations final", "scores final 6")
	first := slices.Clone(f.filed)
	f.step(f.set("a", at, "resp_rate=16 heart_rate=75")...).
		expect("alerts withdrawn resolved", "observations corrected heart_rate=75:corrected resp_rate=16:corrected", "scores corrected 0")
	for _, r := range f.filed {
		if !slices.ContainsFunc(first, func(old result.Result) bool { return old.ID == r.ID && old.Version < r.Version && old.Key() != r.Key() }) {
			t.Errorf("%+v is not a later version of an earlier result", r)
		}
	}

	later := f.now.Add(-time.Second)
	f.step(f.set("", later, "heart_rate=95")...).expect("scores final 1")
	f.step(f.set("", f.now, "heart_rate=96")...).expect() // a monitor's same score, a minute on
	f.step(f.set("", later, "heart_rate=-95")...).expect("scores withdrawn 1")
	f.step(f.set("", at.Add(-20*time.Hour), "resp_rate=22")...).expect("scores preliminary >=2")
	f.step(f.set("", at.Add(-48*time.Hour), ill)...).expect() // history
}

func TestWhatIsKeptOutOfTheRecord(t *testing.T) {
	ill := strings.ReplaceAll(calm, "=16", "=30")
	trial := newFiler(t, monitor.Settings{Trial: true, Models: settings().Models}, "p", result.Kinds...)
	trial.step(trial.set("a", trial.now, ill)...).expect()

	unused := newFiler(t, monitor.Settings{}, "p")
	unused.step(unused.set("a", unused.now, ill)...).expect()
	if saved := must(unused.Save("p")); strings.Contains(string(saved.Data), "filed") {
		t.Error("a ledger is kept without a recipient")
	}

	child := newFiler(t, monitor.Settings{}, "p", result.Score)
	child.step(child.set("", child.now, "age=6 "+ill)...).expect()

	for role, want := range map[monitor.Role][]string{
		monitor.Paging: {"forecasts final"}, monitor.Shadow: {"forecasts preliminary"}, monitor.Silent: nil, monitor.Unchecked: nil,
	} {
		f := newFiler(t, monitor.Settings{Models: monitor.Use(settings().Models[0].Loaded, role)}, "p", result.Forecast)
		f.step(f.set("", f.now, calm)...).expect(want...)
	}
}

func TestForecastsAreFiledSeldomAndCorrected(t *testing.T) {
	f := newFiler(t, settings(), "p", result.Forecast)
	filed := 0
	for range 13 * 4 {
		f.now = f.now.Add(14 * time.Minute)
		filed += len(f.step(f.set("", f.now, calm)...).filed)
	}
	if filed < 3 || filed > 5 {
		t.Errorf("%d forecasts in 13 steady hours", filed)
	}
	at := f.now
	f.step(f.set("a", at, "resp_rate=35 spo2=80 systolic_bp=70 heart_rate=150")...).expect("forecasts final")
	wrong := f.filed[0]
	f.step(f.set("a", at, "resp_rate=16 spo2=98 systolic_bp=120 heart_rate=70")...).expect("forecasts corrected")
	if right := f.filed[0]; right.ID != wrong.ID || right.Forecast.Severity >= wrong.Forecast.Severity {
		t.Errorf("%+v corrects %+v", right, wrong)
	}
}

func TestResultsGoToTheRightPatient(t *testing.T) {
	f := newFiler(t, monitor.Settings{}, clinical.Provisional("x"), result.Observations, result.Score)
	f.step(f.set("a", f.now, "heart_rate=95")...).expect()
	f.step(clinical.Event{Time: f.now, Patient: f.patient, Kind: clinical.Merge, Value: clinical.Word("p")}).expect("observations final", "scores preliminary >=1")

	f = newFiler(t, monitor.Settings{}, "p", result.Observations, result.Score)
	f.step(f.set("a", f.now, "heart_rate=95")...)
	f.step(clinical.Event{Time: f.now, Patient: "p", Kind: clinical.Merge, Value: clinical.Word("q")}).expect()
	f.step(clinical.Event{Time: f.now, Patient: "q", Stay: "V1", Kind: clinical.Reassign, Value: clinical.Word("r")}).
		expect("q observations withdrawn heart_rate=95:withdrawn", "q scores withdrawn >=1", "r observations final", "r scores preliminary >=1")
}

func TestEchoesAndCorrectionsFromTheRecord(t *testing.T) {
	naming := result.Naming{Catalogue: clinical.Standard(), Zone: time.UTC}
	asHL7 := func(r *result.Result) string { // an engine has put its own MSH on it
		_, rest, _ := strings.Cut(string(hl7.ORU(r, naming, hl7.Header{})), "\r")
		return "MSH|^~\\&|EPR|H|||" + r.Issued.Add(time.Hour).Format("20060102150405-0700") + "||ORU^R01|9|P|2.4\r" + rest
	}
	type format struct {
		write   func(*result.Result) string
		correct *strings.Replacer // the pulse to 140
		retract *strings.Replacer
	}
	hl7Format := format{asHL7, strings.NewReplacer("|75|/min^^UCUM|||||C", "|140|/min^^UCUM|||||C"), strings.NewReplacer("|75|/min^^UCUM|||||C", "|75|/min^^UCUM|||||W")}
	withoutSubIDs := hl7Format
	withoutSubIDs.write = func(r *result.Result) string {
		text := asHL7(r)
		for _, reading := range r.Readings {
			text = strings.ReplaceAll(text, reading.ID, "")
		}
		return strings.Replace(text, "OBR|1||"+r.ID, "OBR|1|"+r.ID+"|123", 1)
	}
	for name, format := range map[string]format{"hl7": hl7Format, "hl7 renumbered": withoutSubIDs, "fhir": {func(r *result.Result) (text string) {
		for _, resource := range fhir.Resources(r, naming, fhir.SubjectOf(r, naming)) {
			text += strings.Replace(string(resource.JSON), `"id":"WC`, `"meta":{"lastUpdated":"2020-02-04T00:09:00Z"},"id":"server-`, 1) + "\n"
		}
		return text
	}, strings.NewReplacer(`"value":75`, `"value":140`), strings.NewReplacer(`"amended"`, `"entered-in-error"`)}} {
		t.Run(name, func(t *testing.T) {
			f := newFiler(t, settings(), "p", result.Kinds...)
			at := f.now.Add(123456 * time.Microsecond)
			sent := f.step(f.set("a", at, strings.ReplaceAll(calm, "=16", "=30"))...).filed
			sent = append(sent, f.step(f.set("a", at, "heart_rate=75")...).filed...)
			reader := &ingest.Reader{Now: func() time.Time { return f.now.Add(time.Hour) }, MarkUnusable: true}
			receive := func(text string) *filer {
				var batch ingest.Batch
				if err := reader.ReadBytes([]byte(text), "", ingest.Detect, &batch); err != nil || len(batch.Rejections) > 0 {
					t.Fatal(err, batch.Rejections)
				}
				return f.step(batch.Events...)
			}
			pulse := func(want string, events int) {
				t.Helper()
				view, _ := f.View("V1", f.now)
				if got := view.Latest["heart_rate"].Value.String(); got != want || view.Events != events {
					t.Errorf("pulse %q and %d events, want %q and %d", got, view.Events, want, events)
				}
			}
			for i := range slices.Backward(sent) {
				receive(format.write(&sent[i])).expect()
			}
			pulse("75", 8)

			corrected := format.write(&sent[slices.IndexFunc(sent, func(r result.Result) bool { return r.Kind == result.Observations && r.Status.Revises() })])
			receive(format.correct.Replace(corrected))
			if slices.ContainsFunc(f.filed, func(r result.Result) bool { return r.Kind == result.Observations }) ||
				!slices.ContainsFunc(f.filed, func(r result.Result) bool { return r.Total == clinical.Number(6) && r.Status == result.Corrected }) {
				t.Errorf("the record's correction must correct the score, and not go back: %+v", f.filed)
			}
			receive(format.correct.Replace(corrected)).expect()
			receive(corrected).expect()
			pulse("140", 8)
			receive(format.retract.Replace(corrected))
			pulse("", 7)

			f.step(f.set("", at.Truncate(time.Minute), "spo2=98")...).expect() // without our ids
			if view, _ := f.View("V1", f.now); view.Unpack() != nil || view.Chart.Observed("spo2").Len() != 1 {
				t.Error("a reading that lost its ids shows twice")
			}

			stranger := strings.NewReplacer("PID|1||p|", "PID|1||x|", "Patient/p", "Patient/x").Replace(corrected)
			if receive(stranger).expect(); len(f.rejected) == 0 {
				t.Error("an echo for an unknown patient was not set aside")
			}
		})
	}
}

func TestASiteScoreIsFiledWhereItApplies(t *testing.T) {
	f := newFiler(t, monitor.Settings{}, "p", result.Score)
	s := f.Settings()
	var own criteria.Definition
	must(0, json.Unmarshal([]byte(`{"label":"Fever","units":{"temperature":"Cel"},"score":{"items":[{"of":"temperature","bands":{"<38":0,">=38":2}}],"totals":[{"from":2,"priority":"low"}]},
		"examples":[{"readings":{"temperature":"39"},"expect":"low"},{"readings":{"temperature":"37"},"expect":"none"}]}`), &own))
	rule, mistakes := criteria.Compile("fever", own, clinical.Standard())
	if mistakes != nil {
		t.Fatal(mistakes)
	}
	s.Revision, s.Rules = 1, s.Rules.Define(alerts.Defined{rule})
	f.Step(&monitor.Input{Settings: &s})
	at := f.now
	f.step(f.set("a", at, "age=6 temperature=39")...).expect("scores final 2")
	if r := f.filed[0]; r.Code != "fever" || r.Label != "Fever" || r.Note != "Points: temperature 2." {
		t.Errorf("%+v", r)
	}
	f.step(f.set("a", at, "temperature=37")...).expect("scores corrected 0")
}

func TestThinningWithdrawsNoScore(t *testing.T) {
	f := newFiler(t, monitor.Settings{}, "p", result.Score)
	start := f.now
	for i := range 4 * 24 * 10 { // a reading each six minutes
		f.now = f.now.Add(5 * time.Minute)
		f.step(f.set("", f.now, fmt.Sprint("heart_rate=", 95+i%2))...)
	}
	must(f.Save("p"))
	if view, _ := f.View("V1", f.now); len(view.Packed.Thinned()) == 0 {
		t.Fatal("nothing was thinned")
	}
	f.step(f.set("", start.Add(-13*time.Hour), "temperature=37")...).expect()
}
