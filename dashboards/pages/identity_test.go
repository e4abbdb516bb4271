package pages_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/service"
)

// event makes one whose value is a number if it looks like one, unless it is unusable.
func event(kind clinical.Kind, patient, stay string, after time.Duration, code, value string) clinical.Event {
	e := clinical.Event{Time: morning.Add(after), Patient: patient, Stay: stay, Kind: kind, Code: code, Value: clinical.Word(value)}
	if kind == clinical.Observation {
		e.Value = clinical.ParseValue(value)
	}
	return e
}

func admission(patient, stay, ward string, after time.Duration) clinical.Event {
	return clinical.Event{Time: morning.Add(after), Patient: patient, Stay: stay, Kind: clinical.Admit, Ward: ward, Name: "Name of " + patient}
}

func (h hospital) asNurseOf(wards ...string) hospital { return h.asClinician("nurse", wards...) }

func TestAnUnusableReadingReplacesTheOldValue(t *testing.T) {
	h := open(t, service.Options{})
	h.admit("east", "1", "Ada", well+" potassium=5.9")
	h.submit(event(clinical.Unusable, "patient-1", "1", time.Hour, "systolic_bp", "<b>0"), event(clinical.Unusable, "patient-1", "1", time.Hour, "potassium", "haemolysed"))
	h.get("/board").has("“&lt;b&gt;0”", "Measure again").lacks(">125<", "<b>0")
	h.get("/handover").has("“&lt;b&gt;0”", "“haemolysed”").lacks(">125<", ">5.9<")
	h.get("/stays/1").has("could not be used", "“haemolysed”", "Vitals", "“&lt;b&gt;0”", "Labs", "“haemolysed”").lacks(">5.9<", "<b>0")
	h.get("/api/v1/stays/1/chart").has(`"unusable":{"potassium":[{"value":"haemolysed"`)

	h.observe("1", 2*time.Hour, "systolic_bp=118 potassium=4.4")
	h.get("/stays/1").has(">118<", ">4.4<").lacks("could not be used")
}

func TestAlertsOfPatientsInNoBedAreOnShow(t *testing.T) {
	h := open(t, service.Options{})
	h.admit("east", "1", "Ada", well)
	h.submit(event(clinical.Discharge, "patient-1", "1", time.Hour, "", "died"), admission("tick", "9", "west", 2*time.Hour))
	h.observe("1", 30*time.Minute, "potassium=7.1")
	h.submit(event(clinical.Observation, "stray", "V1", 2*time.Hour, "potassium", "7.2"), event(clinical.Observation, "nomad", "", 2*time.Hour, "potassium", "7.3"))
	h.submit(admission("owner", "V1", "east", 2*time.Hour))

	nurse := h.asNurseOf("east")
	nurse.get("/board").has("patients who have left: 1", "ward is not known: 2", "Tell someone").lacks("stray", "nomad")
	nurse.get("/alerts").has("patient-1", "Pages nobody: the patient is recorded as having died").lacks("stray")
	nurse.get("/stays/1").has("This stay has ended", "Acknowledge")

	stray, nomad := "/stays/"+clinical.QualifyStay("V1", "stray"), "/stays/"+clinical.QualifyStay(clinical.StaylessID("nomad"), "nomad")
	nurse.post(http.StatusForbidden, stray, "")
	for _, viewer := range []hospital{h, h.asNurseOf(access.EveryWard), h.asNurseOf(clinical.UnknownWard)} {
		viewer.get("/board").has("ward=unknown", "ward is not known: 2")
		viewer.get("/alerts?state=open&ward=unknown").has(`href="` + stray).has(`href="` + nomad).has("Ward not known")
		viewer.get(stray).has("patient stray", stray+"/observations", ">7.2<")
		viewer.get(nomad).has("patient nomad", ">7.3<")
	}
	for _, path := range []string{stray, nomad} {
		h.post(http.StatusSeeOther, path+"/observations", "heart_rate=77").has(path)
		h.get(path).has(">77<")
	}
	h.get("/stays/V1").has("patient owner").lacks(">77<", ">7.2<")
}

func TestEachOfTwoPatientsWithOneNumberHasTheirOwnPages(t *testing.T) {
	h := open(t, service.Options{Model: model(t)})
	h.submit(admission("a", "V1", "east", 0))
	h.submit(admission("b", "V1", "west", time.Hour))
	second, east, west := "/stays/"+clinical.QualifyStay("V1", "b"), h.asNurseOf("east"), h.asNurseOf("west")
	west.get("/board").has(`href="`+second, "Name of b")
	west.post(http.StatusSeeOther, second+"/observations", "heart_rate=77")
	west.get(second).has("Name of b", ">77<")
	east.get("/stays/V1").has("Name of a").lacks(">77<")
	east.post(http.StatusForbidden, second, "")

	h.submit(event(clinical.Renumber, "b", "V1", 2*time.Hour, "", "V2"), event(clinical.Observation, "b", "V2", 3*time.Hour, "heart_rate", "88"))
	must(t, h.Stream.Outputs.Stored(t.Context()))
	west.get(second).has("stay V2", ">88<")
	west.get("/api/v1/stays/V2/events").has(`"admit"`, `"value":77`, `"renumber"`, `"value":88`)
	west.get("/api/v1/stays/V2/forecasts").has(clinical.QualifyStay("V1", "b"), `"V2"`).lacks(`"patient":"a"`)
	east.get("/api/v1/stays/V1/forecasts").has(`"patient":"a"`).lacks(`"patient":"b"`)

	h.submit(event(clinical.Reassign, "a", "V1", 4*time.Hour, "", "c"))
	must(t, h.Stream.Outputs.Stored(t.Context()))
	east.get("/stays/V1").has("patient c").lacks("Name of a")
	east.get("/api/v1/stays/V1/forecasts").has(`"patient":"c"`).lacks(`"patient":"a"`)
}

func TestABorrowedReadingIsCorrectedFromTheForm(t *testing.T) {
	h := open(t, service.Options{})
	h.submit(admission("p", "V1", "emergency", 0), event(clinical.Observation, "p", "V1", 0, "resp_rate", "61"), admission("p", "V2", "east", 3*time.Hour))
	h.get("/stays/V1").has("This stay has ended", "no discharge was received", "presumed")

	nurse := h.asNurseOf("east")
	nurse.get("/alerts").has("Name of p", "61")
	form := nurse.get(nurse.get("/stays/V2").corrections()[0]).has(`value="61"`)
	nurse.formOf(form, "").save(saved, "resp_rate=16")
	nurse.get("/alerts").has("no unresolved alert")
	for _, stay := range []string{"V1", "V2"} {
		h.get("/stays/"+stay).has(">16<", "<s>61</s>").lacks(">61<sup")
	}

	h.submit(event(clinical.Observation, "p", "V2", 4*time.Hour, "on_leave", "yes"))
	nurse.get("/board").has(`class="care">on leave`, "Not timed", "on leave")
}
