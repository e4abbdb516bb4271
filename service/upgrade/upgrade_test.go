package upgrade

import (
	"encoding/json"
	"net/http"
	"syscall"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/store/storetest"
	"github.com/wardcast/wardcast/study/report"
)

func TestDataFolder(t *testing.T) {
	t.Parallel()
	for _, archive := range []string{"terminated", "killed"} {
		t.Run(archive, func(t *testing.T) {
			t.Parallel()
			dir, pager := unpack(t, archive), newPager(t)
			opensWhole(t, dir, pager, "")
			opensWhole(t, dir, pager, "") // now in the present format
			goesOn(t, dir, pager, "")
		})
	}
}

func TestBackup(t *testing.T) {
	t.Parallel()
	dir, pager := unpack(t, "backup"), newPager(t)
	run(t, dir, "restore --data data backup.zip")
	opensWhole(t, dir, pager, "")
	goesOn(t, dir, pager, "")
}

func TestClickHouse(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(testing.TB) *storetest.Server{"18.16": storetest.ClickHouse, "current": storetest.Current} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, pager, dsn := unpack(t, "clickhouse"), newPager(t), start(t).DSN("default")
			loadTables(t, dsn, read(dir, "tables.gob"))
			opensWhole(t, dir, pager, "--clickhouse "+dsn)
			goesOn(t, dir, pager, "--clickhouse "+dsn)
			dashboardStillRuns(t, dsn)
		})
	}
}

func releaseRecord(t *testing.T, dir string) (release record) {
	check(t, json.Unmarshal(read(dir, "record.json"), &release))
	return release
}

// opensWhole starts the service, compares its answers with the release's, and stops it.
func opensWhole(t *testing.T, dir string, pager *pager, flags string) {
	release, s := releaseRecord(t, dir), serve(t, dir, pager, onEventClock+" "+flags)
	compare(t, release.Facts, s.survey(release), reliedOn...)
	if t.Failed() {
		t.FailNow()
	}
	reportsOnThePast(t, s)
	owed := s.alert("owed", "critical_lab")
	eventually(t, "the page that the release owed is delivered", func() bool { return pager.paged(owed) })
	s.stop(syscall.SIGTERM)
}

// reportsOnThePast checks that the release's alerts are counted, and that its lack of reviews does not read as none being made.
func reportsOnThePast(t *testing.T, s *service) {
	var r report.Report
	check(t, json.Unmarshal(s.do("GET /report?wait=true&from=2020-03-01&through=2020-03-01", ""), &r))
	total := r.Periods[0].Total
	if f := total.Figures; total.PatientDays == 0 || f[report.AlertRate].Count < 4 || f[report.Acknowledged].Count < 2 || f[report.Reviewed].Why != report.NotRecorded {
		t.Errorf("the release's day is reported as %+v", total)
	}
}

// goesOn starts the service, and checks that it acts on what the release left.
func goesOn(t *testing.T, dir string, pager *pager, flags string) {
	s := serve(t, dir, pager, onEventClock+" "+flags)
	timersGoOn(t, s, pager)
	recordsGoOn(t, s, pager)
	numbersStayTaken(t, s)
	erasureGoesOn(t, s, releaseRecord(t, dir))
	s.do("POST /model/rollback", "")
	if got, want := s.model(), releaseRecord(t, dir).PreviousModel; got != want {
		t.Errorf("a rollback gives model %s, want %s", got, want)
	}
}

// timersGoOn moves the clock to either side of the deadlines that the release set.
func timersGoOn(t *testing.T, s *service, pager *pager) {
	for _, timer := range []struct{ stay, rule, before, after string }{
		{"unanswered", "news2", "12:04", "12:06"},
		{"snoozed", "critical_lab", "12:29", "12:31"},
	} {
		waiting := s.alert(timer.stay, timer.rule)
		s.send(observe(at(timer.before), "well", "heart_rate", 72, "/min"))
		if got := s.alert(timer.stay, timer.rule); got.State != waiting.State || got.Step != waiting.Step {
			t.Errorf("the timer of the %s alert ran out before %s: %+v became %+v", timer.stay, timer.before, waiting, got)
		}
		s.send(observe(at(timer.after), "well", "heart_rate", 72, "/min"))
		waiting.Revision++
		eventually(t, "the "+timer.stay+" alert pages again at "+timer.after, func() bool { return pager.paged(waiting) })
	}
	if got := s.alert("acknowledged", "critical_lab"); got.State != "acknowledged" || pager.paged(got) {
		t.Errorf("the acknowledged alert was paged again: %+v", got)
	}
}

// recordsGoOn sends events whose effect depends on what the release knew.
func recordsGoOn(t *testing.T, s *service, pager *pager) {
	s.send(
		at("12:32")+",p-merged,,observation,potassium,7,mmol/L,,,,\n", // under the old id, and with no stay
		row(at("09:00"), "corrected", "observation,crp,40,mg/L,,,crp-1,"),
		observe(at("09:50"), "discharged", "sodium", 141, "mmol/L"),
	)
	raised := s.alert("merged", "critical_lab")
	eventually(t, "a new result pages", func() bool { return pager.paged(raised) })
	now := facts{}
	for _, route := range []string{"/stays/merged", "/stays/corrected/chart", "/stays/discharged"} {
		status, answer := s.ask(adminToken, "GET "+route, "")
		now.addAnswer(t, route, status, answer)
	}
	for name, want := range (facts{
		"/stays/merged: .patient":                            "p-survivor",
		"/stays/corrected/chart: .observations.crp.length":   1.0,
		"/stays/corrected/chart: .observations.crp[0].value": 40.0,
		"/stays/discharged: .latest.sodium.value":            141.0,
		"/stays/discharged: .open":                           false,
	}) {
		if now[name] != want {
			t.Errorf("after new events, %s is %v, want %v", name, now[name], want)
		}
	}
}

// numbersStayTaken admits other patients under the numbers of an open and an ended stay.
func numbersStayTaken(t *testing.T, s *service) {
	for _, stay := range []string{"well", "died"} {
		newcomer := "new-" + stay
		s.send(at("12:33") + "," + newcomer + "," + stay + ",admit,,,,west,ward,,\n")
		for id, want := range map[string]string{stay: "p-" + stay, clinical.QualifyStay(stay, newcomer): newcomer} {
			var opened struct{ Stay, Patient string }
			check(t, json.Unmarshal(s.do("GET /stays/"+id, ""), &opened))
			if opened.Stay != id || opened.Patient != want {
				t.Errorf("%s opens %+v, want patient %s", id, opened, want)
			}
		}
	}
}

// erasureGoesOn erases one patient from among the rows that the release stored.
func erasureGoesOn(t *testing.T, s *service, release record) {
	s.do("DELETE /patients/p-died", "")
	s.send()
	if status, _ := s.ask(adminToken, "GET /patients/p-died", ""); status != http.StatusNotFound {
		t.Errorf("an erased patient gives status %d", status)
	}
	const route = "/stays/discharged/forecasts"
	now := facts{}
	now.addAnswer(t, route, http.StatusOK, s.do("GET "+route, ""))
	compare(t, release.Facts, now, route+`: .*\.p_death`)
}

// On the wall clock, the timers that the release set ran out years ago.
func TestOnTheWallClock(t *testing.T) {
	t.Parallel()
	pager := newPager(t)
	s := serve(t, unpack(t, "killed"), pager, "")
	s.send(criticalResult(time.Now().UTC().Format(time.RFC3339), "well"))
	for _, stay := range []string{"owed", "well"} {
		about := alert{ID: s.alert(stay, "critical_lab").ID}
		eventually(t, "a page about the stay "+stay, func() bool { return pager.paged(about) })
	}
	if got := s.alert("unanswered", "news2"); got.State != "open" {
		t.Errorf("the alert that nobody answered is %s", got.State)
	}
}
