package pages_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/service"
)

// admitByHand admits a patient to the ward east, charts a dangerous pulse, and returns the stay's address.
func (h hospital) admitByHand(typed string) string {
	h.Helper()
	f := h.form("/admit?ward=east", "")
	path := f.save(saved, typed).text
	f.save(saved, "").has(path)
	h.form(path+"/observations", "").save(saved, "heart_rate=175")
	return path
}

func (h hospital) hasPatients(n int) markup {
	h.Helper()
	board := h.get("/board?ward=east")
	if got := strings.Count(board.text, `<th class="patient"`); got != n {
		h.Fatalf("the board has %d patients, want %d:\n%s", got, n, board.text)
	}
	return board
}

func TestAdmittingMovingAndDischargingByHand(t *testing.T) {
	h := open(t, service.Options{})
	h.admit("west", "9", "Bo", well)
	kim := h.as("Kim")
	path := kim.admitByHand("name=Ada&number=p1&bed=4&age=81")
	kim.hasPatients(1).has("Ada", "81", "admitted by hand", "!!! NEWS2")
	kim.form(kim.get(path).corrections()[1], "").save(saved, "age=18")
	kim.hasPatients(1).has("18 · day 1")
	kim.form("/admit?ward=east", "").save(refused, "name=Cy&age=8").has("under 16")
	kim.form("/admit?ward=east", "").save(http.StatusConflict, "name=Ada&number=p1").has("in hospital already: Ada, on east 4")
	kim.form("/admit?ward=east", "").save(http.StatusConflict, "name=Ada&number=patient-9").has("outside your wards").lacks("Bo,")
	kim.form("/admit?ward=east", "").save(http.StatusConflict, "name=Cy&visit=9").has("belongs to another patient")
	kim.form("/admit?ward=east", "").save(refused, "name=Cy&bed=4").has("another patient is in bed 4")

	move, stale := kim.form(path+"/place", `id="move"`), kim.form(path+"/place", `id="discharge"`)
	move.save(refused, "ward=eats").has("no other patient is on a ward called")
	move.save(saved, "ward=east&bed=5")
	move.save(saved, "")
	stale.save(http.StatusConflict, "outcome=alive").has("has moved or left")

	asked := kim.form(path+"/place", `id="discharge"`).save(refused, "outcome=died").has("this ends the high alert")
	kim.formOf(asked, `id="discharge"`).save(saved, "")
	kim.hasPatients(0)
	page := kim.get(path+"/place").has("The patient died", "Undo the discharge")
	_, id, _ := strings.Cut(page.text, `name="move" value="`)
	id, _, _ = strings.Cut(id, `"`)
	kim.formOf(page, `id="undo"`).save(saved, "move="+id)
	kim.hasPatients(1).has("<b>5</b>", "!!! NEWS2")

	kim.form(path+"/place", `id="move"`).save(saved, "ward=west").has("/board?ward=east")
	h.get("/board?ward=west").has("Ada")
}

func TestTheFeedsAdmissionJoinsTheOneMadeByHand(t *testing.T) {
	for _, offset := range []time.Duration{-time.Hour, time.Hour} {
		h := open(t, service.Options{})
		h.admit("west", "9", "Bo", well)
		kim := h.as("Kim")
		path := kim.admitByHand("name=Ada&number=p1&bed=4")
		h.submit(clinical.Event{Time: morning.Add(offset), Patient: "p1", Stay: "v1", Kind: clinical.Admit, Ward: "east", Bed: "4"})
		kim.hasPatients(1).has("/stays/v1", ">175<", "!!! NEWS2").lacks("by hand")
		kim.form(kim.get(path).has("stay v1", "Kim").corrections()[0], "").save(saved, "heart_rate=75")
		kim.hasPatients(1).has(">75<").lacks("!!! NEWS2")
		h.submit(clinical.Event{Time: morning.Add(2 * time.Hour), Patient: "p1", Stay: "v1", Kind: clinical.Discharge, Value: clinical.Word("alive")})
		kim.hasPatients(0)
	}
}

func TestAPatientAdmittedWithoutANumberIsReconciled(t *testing.T) {
	h := open(t, service.Options{})
	h.admit("west", "9", "Bo", well)
	kim := h.as("Kim")
	path := kim.admitByHand("name=Unknown+woman&bed=4")
	h.admit("east", "4", "Ada", "age=81")
	kim.hasPatients(2)
	kim.get(path).has("no patient number yet", "patient-4", "is in the same bed")

	kim.form(path+"/place", `id="reassign"`).save(http.StatusForbidden, "number=patient-9").lacks("Bo,")
	asked := kim.form(path+"/place", `id="reassign"`).save(refused, "number=patient-4").has("to Ada, on east 4")
	kim.formOf(asked, `id="reassign"`).save(saved, "")
	kim.hasPatients(1).has("Ada", ">175<", "!!! NEWS2")
}

func TestAStayAdmittedByHandTakesItsNumbers(t *testing.T) {
	h := open(t, service.Options{})
	h.admit("west", "9", "Bo", well)
	kim := h.as("Kim")
	path := kim.admitByHand("name=Ada&bed=4")
	asked := kim.form(path+"/place", `id="reassign"`).save(refused, "number=p1")
	kim.formOf(asked, `id="reassign"`).save(saved, "")
	kim.form(path+"/place", `id="renumber"`).save(http.StatusConflict, "visit=9")
	kim.form(path+"/place", `id="renumber"`).save(saved, "visit=v1")
	kim.hasPatients(1).has("Ada p1 v1", ">175<", "!!! NEWS2")
}
