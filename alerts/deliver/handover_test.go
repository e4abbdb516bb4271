package deliver

import (
	"slices"
	"testing"

	"github.com/wardcast/wardcast/alerts"
)

// One recipient has read past a page that the other has not yet come to, when the page's route moves from the second to the first.
func TestAChangeOfRoutesLosesNoUnreadPage(t *testing.T) {
	simulate(t, func(r *rig) {
		routedTo := func(name string) []Recipient {
			routes := Config{Routes: []Route{{Channels: []string{name}}}}
			return []Recipient{{Channel: &Channel{Name: "ahead", routes: routes}}, {Channel: &Channel{Name: "behind", routes: routes}}}
		}
		r.add(alerts.Notice{Alert: alerts.Alert{ID: "a", Rule: alerts.NEWS2, Priority: alerts.High, State: alerts.Open}, Page: true})
		r.positions["ahead"], r.positions["behind"] = Position{Channel: "ahead", Read: 1}, Position{Channel: "behind"}
		old := NewOutbox(routedTo("behind"), r, nil)
		if err := old.Retire(t.Context()); err != nil {
			r.t.Fatal(err)
		}
		if err := old.Successor(routedTo("ahead"), r).HandOver(t.Context()); err != nil {
			r.t.Fatal(err)
		}
		if !slices.Equal(r.positions["ahead"].Unsent, []uint64{1}) || r.positions["behind"].Done() != 1 {
			r.t.Errorf("the positions are %+v", r.positions)
		}
		r.expectState(alerts.Key("a", 1)+"/behind", Outdated)
	})
}
