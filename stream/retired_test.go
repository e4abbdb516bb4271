package stream

import (
	"slices"
	"testing"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/train"
	"github.com/wardcast/wardcast/monitor"
)

func TestRetiredCandidatesAreDeletedOnceNothingNeedsThem(t *testing.T) {
	var past clinical.Cohort
	past.Add(admission("p", "a", opening))
	for _, e := range emergency("p", opening.Add(clinical.Day)) {
		past.Add(e)
	}
	base := must(train.Fit(t.Context(), past.Charts(), train.Options{Quick: true}))
	r, models := newRig(t), map[string]*forecast.Model{}
	s := r.start()
	nominate := func(name string) monitor.Model {
		card := base.Card
		card.Note = name
		models[name] = must(forecast.New(card, base.Parts()))
		candidate := monitor.Model{ID: models[name].ID(), Loaded: models[name]}
		r.ok(s.Config.Nominate(t.Context(), s.Config.Settings(), candidate))
		return candidate
	}
	expectDeleted := func(names ...string) {
		t.Helper()
		r.ok(s.broker.deleteRetired(t.Context()))
		for name, model := range models {
			if _, err := s.broker.objects.GetInfo(t.Context(), modelPrefix+model.ID()); (err != nil) != slices.Contains(names, name) {
				t.Errorf("looking for the %s model gives %v", name, err)
			}
		}
	}
	for _, name := range []string{"replaced", "running", "once promoted", "previous", "in force"} {
		if candidate := nominate(name); len(models) > 2 {
			r.ok(s.Config.Promote(t.Context(), s.Config.Settings(), candidate))
		}
	}
	nominate("running")
	expectDeleted() // no checkpoint has these settings yet
	s.Close()
	s = r.start()
	expectDeleted("replaced")
	if findings := must(r.upkeep().Check(t.Context())); len(findings) > 0 {
		t.Errorf("the deletion is taken for damage: %v", findings)
	}
}
