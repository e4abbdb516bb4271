package learning_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/service"
	"github.com/wardcast/wardcast/service/learning"
	"github.com/wardcast/wardcast/study/compare"
)

// atRisk has a high risk, and no reading that another rule pages for.
var atRisk = map[string]float64{"lactate": 3.9, "heart_rate": 110, "age": 70}

func figures(c compare.Contender) string {
	s := c.Deteriorate24h
	return fmt.Sprintf("%d %d %.6f %.6f", s.Forecasts, s.Observed, s.Expected, s.AUROC.Value)
}

func steps(s compare.Standing, what string) []compare.Step {
	return slices.DeleteFunc(slices.Clone(s.Journal), func(step compare.Step) bool { return step.What != what })
}

func TestAServiceThatStartsWithNothingLearnsToPage(t *testing.T) {
	testenv.Slow(t)
	h := open(t, service.Options{Starter: starter, Trainer: quickly, LearnInStep: true})
	h.send(days(0, 10)...)
	early := h.standing()
	if early.Candidate == nil || early.Candidate.From != early.InForce.ID || len(steps(early, "adapted")) != 1 {
		t.Fatalf("after ten days: %+v", early)
	}
	h.restart()
	if again := h.standing(); again.Candidate.ID != early.Candidate.ID || !again.NextLook.Equal(early.NextLook) || len(again.Journal) != len(early.Journal) {
		t.Fatalf("after a restart: %+v\nbefore it: %+v", again, early)
	}

	s := early
	for day := 10; s.Candidate.ID != s.Proposed || !s.Candidate.Proposed; day += 7 {
		if day > 80 {
			t.Fatalf("no candidate is proposed: %+v", s)
		}
		h.send(days(day, day+7)...)
		s = h.standing()
	}
	if proposed := steps(s, "proposed"); proposed[len(proposed)-1].Model != s.Proposed || proposed[0].Day < 7 {
		t.Errorf("the journal has %+v", s.Journal)
	}
	if s.InForce.Role != monitor.Unchecked || len(h.alerts(alerts.Risk)) > 0 {
		t.Fatalf("a model began to page by itself: %+v", s.InForce)
	}
	if !s.SideBySide.Since.After(s.Candidate.Since.Add(-1)) || !s.SideBySide.Lead.Defined() || s.SideBySide.Models[1].Caught == 0 {
		t.Errorf("side by side: %+v", s.SideBySide)
	}
	h.shows("/board", "A model is ready to promote")
	h.shows("/model", "the evidence is enough to promote it", "Promote "+s.Proposed, "Candidate: "+s.Proposed, "Share of events caught")

	h.call(200, "POST /model/promote", "model="+s.Proposed)
	h.call(409, "POST /model/promote", "model="+s.Proposed)
	h.restart()
	h.send(h.patient("ill", atRisk)...)
	h.eventually("the promoted model pages", func() bool {
		return slices.ContainsFunc(h.pager.notices(), func(n alerts.Notice) bool { return n.Rule == alerts.Risk && n.Page && n.Stay == "ill" })
	})
	h.shows("/board", "!not yet checked", "!ready to promote")

	h.call(200, "POST /model/rollback", "to="+s.InForce.ID)
	h.call(409, "POST /model/rollback", "to="+s.InForce.ID) // a second press does not undo the first
	h.call(409, "POST /api/v1/model/rollback", "")          // nor does a second command
	h.shows("/model", "!Roll back")
	if back := h.standing().InForce; back.ID != s.InForce.ID || back.Role != monitor.Unchecked {
		t.Errorf("after rolling back: %+v", back)
	}
}

func TestTheStarterPagesOnlyOnceItHasPassedHereAndIsPromoted(t *testing.T) {
	testenv.Slow(t)
	h := open(t, service.Options{Starter: starter})
	h.send(days(0, 2)...)
	if refusal := h.call(409, "POST /api/v1/model/promote", `{"model":"starter","early":true}`); !strings.Contains(refusal, "it takes 10") {
		t.Error(refusal)
	}
	h.send(days(2, 40)...)
	if s := h.standing(); s.Proposed != s.InForce.ID || s.InForce.Role != monitor.Unchecked {
		t.Fatalf("%v: %+v", s.Advice, s.Alone)
	}
	h.call(200, "POST /api/v1/model/promote", `{"model":"starter"}`)
	if verdict := h.call(200, "GET /api/v1/model/drift", ""); !strings.Contains(verdict, `"shadow":false`) {
		t.Errorf("its card is still held against it: %s", verdict)
	}
	h.send(h.patient("ill", atRisk)...)
	if raised := h.alerts(alerts.Risk); !slices.ContainsFunc(raised, func(a alerts.Alert) bool { return a.Stay == "ill" && a.Muted == "" }) {
		t.Errorf("once promoted, it raised %+v", raised)
	}
	if back := h.call(200, "POST /api/v1/model/rollback", ""); !strings.Contains(back, `"role":"unchecked"`) {
		t.Errorf("after rolling back: %.200s", back)
	}
}

func TestACandidateRunsSilentlyBesideTheModelInForce(t *testing.T) {
	testenv.Slow(t)
	var trained atomic.Bool
	h := open(t, service.Options{Model: must(forecast.Load(strings.NewReader(past()))), LearnInStep: true,
		Trainer: func(context.Context, learning.Lesson) (*forecast.Model, error) {
			trained.Store(true)
			return nil, errors.New("not wanted")
		}})
	h.call(422, "PUT /api/v1/model/candidate", past())
	h.call(204, "PUT /api/v1/model/candidate", variant(func(c *forecast.Card) { c.Thresholds.Warning = 1e-6 }))
	h.send(days(0, 25)...)
	s := h.standing()
	held, candidate := s.SideBySide.Models[0], s.SideBySide.Models[1]
	if figures(held) != figures(candidate) || held.Deteriorate24h.Events < 10 || candidate.Pages < 3*held.Pages {
		t.Errorf("with the same risks and a lower threshold:\n%+v\n%+v", held, candidate)
	}
	if s.Proposed != "" || !strings.Contains(s.Advice[0], "over the limit") || trained.Load() {
		t.Errorf("%v; the administrator's candidate was displaced: %v", s.Advice, trained.Load())
	}
	raised := h.alerts(alerts.Risk)
	if len(raised) == 0 || slices.ContainsFunc(raised, func(a alerts.Alert) bool { return a.Model != s.InForce.ID }) {
		t.Errorf("the alerts are %+v", raised)
	}
	h.shows("/api/v1/stays/p100/forecasts", s.InForce.ID, "!"+s.Candidate.ID)
	h.call(409, "POST /api/v1/model/promote", `{"model":"`+s.Candidate.ID+`"}`)

	h.call(204, "PUT /api/v1/model/candidate", variant(func(c *forecast.Card) { c.Validation.Passed, c.Validation.Reason = false, "it ranks poorly" }))
	if refusal := h.call(409, "POST /api/v1/model/promote", `{"model":"`+h.standing().Candidate.ID+`","early":true}`); !strings.Contains(refusal, "it ranks poorly") {
		t.Errorf("an early promotion is refused with %s", refusal)
	}

	// One that was trained on these very days has no evidence from them.
	h.call(204, "PUT /api/v1/model/candidate", variant(func(c *forecast.Card) { c.Data.To = opening.AddDate(0, 0, 40) }))
	h.send(days(25, 28)...)
	if s = h.standing(); s.SideBySide.Stays > 0 {
		t.Errorf("it was scored on %d stays", s.SideBySide.Stays)
	}
	h.call(200, "POST /api/v1/model/promote", `{"model":"`+s.Candidate.ID+`","early":true}`)
	if now := h.standing(); now.InForce.ID != s.Candidate.ID || now.Candidate != nil || now.Previous != s.InForce.ID {
		t.Errorf("after an early promotion: %+v", now)
	}
	h.shows("/model", "Roll back to "+s.InForce.ID+", which may page")
}

func TestTrainingRunsApartAndItsFailureStopsNothing(t *testing.T) {
	testenv.Slow(t)
	var broken atomic.Bool
	apart := learning.Apart(must(os.Executable()), "lesson")
	h := open(t, service.Options{Starter: starter, Trainer: func(ctx context.Context, lesson learning.Lesson) (*forecast.Model, error) {
		if broken.Load() {
			lesson.From = bytes.ToUpper(lesson.From)
		}
		return apart(ctx, lesson)
	}})
	if refusal := h.call(409, "POST /api/v1/model/adapt", ""); !strings.Contains(refusal, "no stay to learn from") {
		t.Error(refusal)
	}
	broken.Store(true)
	h.send(days(0, 1)...)
	h.call(204, "POST /api/v1/model/adapt", "")
	h.eventually("the failure is in the journal", func() bool { return len(steps(h.standing(), "failed")) == 1 })
	h.shows("/model", "training stopped", "!exit status")

	broken.Store(false)
	h.send(days(1, 9)...) // by when a look is due
	h.eventually("there is a candidate", func() bool { return h.standing().Candidate != nil })
	h.send(h.patient("new", atRisk)...)
	if all := h.call(200, "GET /api/v1/patients/new", ""); !strings.Contains(all, h.standing().Candidate.ID) {
		t.Errorf("it stored no forecast: %s", all)
	}
}

func TestHistoryIsNoEvidence(t *testing.T) {
	testenv.Slow(t)
	h := open(t, service.Options{Starter: starter})
	h.send(days(0, 20)...)
	scorecard, before := h.call(200, "GET /api/v1/model/scorecard", ""), h.standing().Alone.Models[0]

	// Every stay that has ended gets a late result that misleads, and so do whole stays from before the opening.
	late := admissions(-60, -40)
	for _, e := range days(0, 19) {
		if e.Kind == clinical.Discharge {
			x := map[string]float64{"alive": 3.9, "died": 0.5}[e.Value.Word()]
			e.Time, e.Kind, e.Code, e.Unit, e.Value = e.Time.Add(-clinical.Day/2), clinical.Observation, "lactate", "mmol/L", clinical.Number(x)
			late = append(late, e)
		}
	}
	h.send(late...)
	if again := h.call(200, "GET /api/v1/model/scorecard", ""); again != scorecard {
		t.Errorf("the scorecard was\n%s\nand is\n%s", scorecard, again)
	}
	if after := h.standing().Alone.Models[0]; figures(after) != figures(before) || before.Deteriorate24h.Events < 10 {
		t.Errorf("the evidence was\n%+v\nand is\n%+v", before, after)
	}
}
