package clinical

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// recordFrom applies lines as event reads them. One that begins with "hand" is entered by Kim.
func recordFrom(lines []string) *Record {
	r := NewRecord("p")
	for _, line := range lines {
		line, byHand := strings.CutPrefix(line, "hand ")
		e := event(line)
		if byHand {
			e.By = "Kim"
		}
		r.Apply(e)
	}
	return r
}

// inAnyOrder checks what a record shows, as it is and after packing, whatever the order of its events.
func inAnyOrder(t *testing.T, want string, show func(*Record) string, lines ...string) {
	t.Helper()
	rapid.Check(t, func(t *rapid.T) {
		r, again := recordFrom(rapid.Permutation(lines).Draw(t, "order")), NewRecord("p")
		events, _ := Unpack(nil, Pack(r.Events))
		for _, e := range events {
			again.Apply(e)
		}
		if got, restored := show(r), show(again); got != want || restored != want {
			t.Fatalf("got %q, and after packing %q, want %q", got, restored, want)
		}
	})
}

func TestSetsKeepTheirValuesAuthorsAndCorrections(t *testing.T) {
	show := func(r *Record) (text string) {
		for _, set := range r.Sets(r.Chart("s")) {
			var values, corrections []string
			for _, e := range set.Values {
				values = append(values, e.Value.String())
			}
			for _, c := range set.Corrections {
				corrections = append(corrections, fmt.Sprint(c.Was, ">", c.Value))
			}
			slices.Sort(values)
			text += fmt.Sprint(set.By, values, corrections)
		}
		return fmt.Sprint(text, " ", r.Chart("s").Observed("spo2").Len())
	}
	inAnyOrder(t, "[70 88] [88>98 98>88]Kim[88] [120>] 1", show,
		"0 admit ward=east", "1 observation spo2=88", "1 observation heart_rate=70",
		"hand 1 observation spo2=88 retracted issued=2",
		"hand 1 observation spo2=98 issued=2 id="+SetFactID(timedSetID(hour(1)), "spo2/88"),
		"hand 1 observation spo2=88 issued=3 id="+SetFactID(timedSetID(hour(1)), "spo2/88"),
		"hand 1 observation spo2=88 issued=4 id=set/b/spo2",
		"hand 1 observation heart_rate=120 issued=4 id=set/b/heart_rate",
		"hand 1 observation heart_rate=120 issued=5 id=set/b/heart_rate retracted")
}

func TestAStayAdmittedByHandJoinsTheFeeds(t *testing.T) {
	show := func(r *Record) (text string) {
		for _, c := range r.Charts() {
			if _, outcome, _ := c.Discharged(); !c.Admitted().IsZero() {
				text += fmt.Sprintf("%s:%s:%d ", c.Stay, outcome, c.Observed("spo2").Len())
			}
		}
		return text
	}
	const discharge = "hand 15 discharge value=alive stay=unnumbered-1 id=move/2/"
	for want, feed := range map[string][]string{
		"unnumbered-1::1 ":                {},
		"s::1 ":                           {"9 admit ward=east"},
		"t::1 ":                           {"30 admit ward=east stay=t"},
		"s:alive:1 ":                      {"11 admit ward=east", "20 discharge value=alive"},
		"s:died:1 ":                       {"9 admit ward=east", discharge, "16 discharge value=died"},
		"u::1 ":                           {"9 admit ward=east stay=u", discharge, "16 transfer ward=west stay=u"},
		"s:alive:0 unnumbered-1::1 ":      {"1 admit ward=east", "5 discharge value=alive"},
		"unnumbered-1:alive:1 s::1 ":      {discharge, "18 admit ward=east"},
		"unnumbered-1:readmitted:1 s::0 ": {"99 admit ward=east"},
	} {
		inAnyOrder(t, want, show, append(feed, "hand 10 admit ward=east stay=unnumbered-1 id=move/1/", "hand 12 observation spo2=90 stay=unnumbered-1 id=set/a/spo2")...)
	}
}

func TestEventsInForceNameAJoinedStayByOneNumber(t *testing.T) {
	show := func(r *Record) (text string) {
		for e := range r.InForce {
			text += fmt.Sprintf("%s:%s ", e.Kind, e.Stay)
		}
		return text
	}
	inAnyOrder(t, "admit:s transfer:s observation:s ", show, "9 admit ward=east",
		"hand 10 admit ward=west stay=unnumbered-1 id=move/1/", "hand 12 observation spo2=90 stay=unnumbered-1 id=set/a/spo2")
}
