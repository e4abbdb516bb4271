package clinical

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

var epoch = time.Date(2020, 2, 1, 0, 0, 0, 0, time.UTC)

func hour(h float64) time.Time { return epoch.Add(time.Duration(h * float64(time.Hour))) }

// event reads "HOUR KIND key=value…", for patient p and stay s unless it says otherwise.
func event(line string) Event {
	words := strings.Fields(line)
	h, _ := ParseValue(words[0]).Float()
	e := Event{Time: hour(h), Patient: "p", Stay: "s", Kind: Kind(words[1])}
	for _, word := range words[2:] {
		switch key, text, _ := strings.Cut(word, "="); key {
		case "patient":
			e.Patient = text
		case "stay":
			e.Stay = text
		case "ward":
			e.Ward = text
		case "level":
			e.Level = Level(text)
		case "id":
			e.ID = text
		case "issued":
			h, _ := ParseValue(text).Float()
			e.Issued = hour(h)
		case "retracted":
			e.Retracted = true
		case "value":
			e.Value = Word(text)
		default:
			e.Code, e.Value = key, ParseValue(text)
		}
	}
	return e
}

func gather(lines ...string) *Cohort {
	var cohort Cohort
	for _, line := range lines {
		cohort.Add(event(line))
	}
	return &cohort
}

// describe writes out all that charts hold, with times as hours.
func describe(charts []*Chart) string {
	var words []string
	for _, c := range charts {
		if c.Admitted().IsZero() {
			continue
		}
		words = append(words, c.Patient+"/"+c.Stay)
		for _, move := range c.Moves() {
			words = append(words, fmt.Sprintf("%s:%s@%v", move.Ward, move.Level, move.Time.Sub(epoch).Hours()))
		}
		for e := range c.events {
			words = append(words, fmt.Sprintf("%s=%v@%v", e.Code, e.Value, e.Time.Sub(epoch).Hours()))
		}
		if at, outcome, ok := c.Discharged(); ok {
			words = append(words, fmt.Sprintf("%s@%v", outcome, at.Sub(epoch).Hours()))
		}
	}
	return strings.Join(words, " ")
}

func TestHistories(t *testing.T) {
	const admit = "0 admit ward=a"
	for name, test := range map[string]struct {
		events []string
		want   string
	}{
		"duplicates count once": {
			[]string{admit, admit, "1 observation x=1", "1 observation x=1", "1 observation x=1 stay=", "1 observation x=2"},
			"p/s a:ward@0 x=1@1 x=2@1"},
		"a result before its admission waits for it": {
			[]string{"1 observation x=1", "2 observation x=2 stay=", "3 transfer ward=i level=icu", admit},
			"p/s a:ward@0 i:icu@3 x=1@1 x=2@2"},
		"events without a stay go to the one that covers them": {
			[]string{"1 observation x=1 stay=", "6 observation x=2 stay=", "41 observation x=3 stay=", admit, "40 admit ward=b stay=t", "5 discharge value=alive stay="},
			"p/s a:ward@0 x=1@1 alive@5 p/t b:ward@40 x=3@41"},
		"a discharge and an admission at one moment": {
			[]string{admit, "5 admit ward=b stay=t", "5 discharge value=alive stay="},
			"p/s a:ward@0 alive@5 p/t b:ward@5"},
		"a chart takes the observations of the day before it, whichever stay they name": {
			[]string{admit, "1 observation x=1", "9 observation x=2", "9 drug z=", "20 observation x=3 stay=", "21 observation x=4 stay=lab",
				"10 discharge value=alive", "30 admit ward=b stay=t"},
			"p/s a:ward@0 x=1@1 x=2@9 z=@9 alive@10 p/t b:ward@30 x=2@9 x=3@20 x=4@21"},
		"a borrowed reading is withdrawn with its source": {
			[]string{admit, "1 observation x=1 id=k", "2 admit ward=b stay=t", "1 observation id=k retracted"},
			"p/s a:ward@0 readmitted@2 p/t b:ward@2"},
		"an admission under the same number opens the stay again": {
			[]string{admit, "5 discharge value=alive", "6 admit ward=b"}, "p/s a:ward@0 b:ward@6"},
		"also at the moment of the discharge": {
			[]string{admit, "5 discharge value=alive", "5 admit ward=b"}, "p/s a:ward@0 b:ward@5"},
		"and when the first ward's discharge is dated just after": {
			[]string{admit, "5.1 discharge value=alive ward=a", "5 admit ward=b"}, "p/s a:ward@0 b:ward@5"},
		"a new admission ends a stay whose discharge was lost": {
			[]string{admit, "50 admit ward=b stay=t", "60 discharge value=alive stay=t"},
			"p/s a:ward@0 readmitted@50 p/t b:ward@50 alive@60"},
		"a late discharge ends it better": {
			[]string{admit, "50 admit ward=b stay=t", "50.5 discharge value=alive stay="},
			"p/s a:ward@0 alive@50.5 p/t b:ward@50"},
		"a stay goes on after a procedure with a number of its own": {
			[]string{admit, "50 admit ward=b stay=t", "52 discharge value=alive stay=t", "53 observation spo2=90"},
			"p/s a:ward@0 spo2=90@53 p/t b:ward@50 alive@52"},
		"a discharge dated just before its admission ends the stay": {
			[]string{"10 admit ward=a", "11 transfer ward=b", "0 discharge value=died"}, "p/s a:ward@10 b:ward@11 died@11"},
		"unless it is from another ward, or a later one follows": {
			[]string{"10 admit ward=a", "9 discharge value=alive ward=ed", "30 admit ward=b stay=t", "29 discharge value=alive stay=t", "40 discharge value=died stay=t"},
			"p/s a:ward@10 readmitted@30 p/t b:ward@30 died@40"},
		"a renumbered stay keeps its moves and readings": {
			[]string{admit, "1 observation x=1", "1 drug z=", "2 renumber value=t", "3 transfer ward=b stay=t", "4 observation x=2"},
			"p/t a:ward@0 b:ward@3 x=1@1 x=2@4 z=@1"},
		"a reassigned stay takes its readings to the right patient": {
			[]string{admit, "1 observation x=1", "2 reassign value=q", "3 observation x=2", "4 admit ward=b stay=t"},
			"q/s a:ward@0 x=1@1 x=2@3 p/t b:ward@4"},
		"and can be given back": {
			[]string{admit, "2 reassign value=q", "3 observation x=2 patient=q", "4 reassign value=p patient=q"}, "p/s a:ward@0 x=2@3"},
		"a number that another patient has is still one stay": {
			[]string{"0 admit ward=a stay=s~0123abcd", "1 observation x=1", "2 transfer ward=b"}, "p/s~0123abcd a:ward@0 b:ward@2 x=1@1"},
		"a duplicate does not undo its correction": {
			[]string{admit, "1 observation x=1 id=k", "1 observation x=2 id=k", "1 observation x=1 id=k"},
			"p/s a:ward@0 x=2@1"},
		"a newer issue can move a reading back in time": {
			[]string{admit, "1 observation x=2 id=k issued=9", "2 observation x=1 id=k issued=3"},
			"p/s a:ward@0 x=2@1"},
		"a retraction may come first": {
			[]string{admit, "1 observation id=k retracted", "1 observation x=1 id=k"},
			"p/s a:ward@0"},
		"a withdrawn result can be given anew, and repeats do not disturb that": {
			slices.Repeat([]string{admit, "1 observation x=1 id=k", "1 observation id=k retracted", "1 observation x=2 id=k"}, 2),
			"p/s a:ward@0 x=2@1"},
		"a retraction leaves the same reading from another source": {
			[]string{admit, "1 observation x=1 id=k", "1 observation x=1 id=j", "1 observation id=k retracted"},
			"p/s a:ward@0 x=1@1"},
		"a reading without an id can be struck out": {
			[]string{admit, "1 observation x=1", "1 observation x=2", "1 observation x=1 retracted", "1 observation x=1 id=k"},
			"p/s a:ward@0 x=2@1"},
		"a cancelled discharge opens the stay again": {
			[]string{admit, "5 discharge value=died", "7 observation x=1 stay=", "6 discharge retracted"},
			"p/s a:ward@0 x=1@7"},
		"a cancelled transfer is the latest one": {
			[]string{admit, "1 transfer ward=b", "2 transfer ward=c", "3 transfer retracted", "4 transfer ward=d"},
			"p/s a:ward@0 b:ward@1 d:ward@4"},
		"a merge is harmless repeated, reversed or onto itself": {
			[]string{admit, "1 merge value=q", "1 merge value=q", "2 merge patient=q value=p", "2 merge patient=q value=q", "3 observation x=1"},
			"q/s a:ward@0 x=1@3"},
		"merged patients keep their own ids apart": {
			[]string{admit, "1 observation x=1 id=k", "2 observation y=2 id=k patient=q", "3 merge value=q"},
			"q/s a:ward@0 x=1@1 y=2@2"},
		"the survivor corrects the merged patient's result": {
			[]string{admit, "1 observation x=1 id=k", "2 merge value=q", "1 observation x=5 id=k patient=q"},
			"q/s a:ward@0 x=5@1"},
	} {
		if got := describe(gather(test.events...).Charts()); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, test.want)
		}
	}
}

// anyEvents draws a tangled history in which no two versions of a fact tie.
func anyEvents(t *rapid.T) []Event {
	shapes := []string{
		"admit ward=a", "admit ward=b level=icu", "transfer ward=c", "transfer retracted", "discharge value=alive",
		"discharge value=died", "discharge retracted", "observation x=1", "observation x=<1", "observation y=high", "drug z=",
		"observation x=1 retracted", "observation spo2=90", "unusable x=high", "discharge value=alive ward=a", "renumber value=t",
		"reassign value=q", "reassign value=p",
	}
	var events []Event
	for i := range rapid.IntRange(1, 30).Draw(t, "count") {
		line := fmt.Sprintf("%d %s stay=%s", 7*rapid.IntRange(0, 9).Draw(t, "hour"),
			rapid.SampledFrom(shapes).Draw(t, "shape"), rapid.SampledFrom([]string{"", "s", "t", "u"}).Draw(t, "stay"))
		if id := rapid.SampledFrom([]string{"", "", "j", "k"}).Draw(t, "id"); id != "" {
			line += fmt.Sprintf(" id=%s issued=%d", id, i)
		}
		events = append(events, event(line))
	}
	return events
}

func recordOf(events []Event) *Record {
	record := NewRecord("p")
	for _, e := range events {
		record.Apply(e)
	}
	return record
}

func TestOrderAndRepeatsMakeNoDifference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events := anyEvents(t)
		want := describe(recordOf(events).Charts())
		shuffled := recordOf(rapid.Permutation(slices.Concat(events, events)).Draw(t, "order"))
		if got := describe(shuffled.Charts()); got != want {
			t.Fatalf("shuffled:\n got %s\nwant %s", got, want)
		}
	})
}

func TestABatchEndsInTheSameRecord(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events, batched := slices.Concat(anyEvents(t), anyEvents(t), anyEvents(t)), NewRecord("p")
		batched.Begin()
		for _, e := range events {
			batched.Apply(e)
		}
		batched.End()
		if got, want := describe(batched.Charts()), describe(recordOf(events).Charts()); got != want {
			t.Fatalf("in a batch:\n got %s\nwant %s", got, want)
		}
	})
}

func TestMovesInOrderPlotAsAllAtOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events := anyEvents(t)
		slices.SortStableFunc(events, compareMoves)
		record := recordOf(events)
		got := describe(record.Charts())
		record.replot(Transfer)
		if want := describe(record.Charts()); got != want {
			t.Fatalf("one at a time:\n got %s\nwant %s", got, want)
		}
	})
}

// TestEveryStayBorrowsAllThatItCovers uses enough stays for some to be past.
func TestEveryStayBorrowsAllThatItCovers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var events []Event
		for i := range 20 {
			for _, e := range append(anyEvents(t)[:1], event("0 admit"), event("9 observation x=2"), event("20 discharge value=alive")) {
				e.Time, e.ID = e.Time.Add(time.Duration(30*i)*time.Hour), ""
				if e.Stay != "" {
					e.Stay = fmt.Sprint("s", rapid.SampledFrom([]int{i, i, i, i, i / 2}).Draw(t, "stay"))
				}
				events = append(events, e)
			}
		}
		for range 5 {
			i, j := rapid.IntRange(0, len(events)-1).Draw(t, "i"), rapid.IntRange(0, len(events)-1).Draw(t, "j")
			events[i], events[j] = events[j], events[i]
		}
		record := recordOf(events)
		if !slices.IsSortedFunc(record.charts, func(a, b *Chart) int { return a.Admitted().Compare(b.Admitted()) }) {
			t.Fatal("the charts are out of order")
		}
		for _, c := range record.charts {
			want := map[string]bool{}
			for source := range record.allCharts {
				for e, held := range source.events {
					if held.own() > 0 && (source == c || !source.reassigned && c.Borrows(&e)) {
						want[fmt.Sprint(e.Kind, e.Code, e.Value, e.Time)] = true
					}
				}
			}
			got := map[string]bool{}
			for e := range c.events {
				got[fmt.Sprint(e.Kind, e.Code, e.Value, e.Time)] = true
			}
			if !maps.Equal(got, want) {
				t.Fatalf("%s has %v, want %v", c.Stay, got, want)
			}
		}
	})
}

func TestEventsRebuildTheRecord(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events := anyEvents(t)
		cut := rapid.IntRange(0, len(events)).Draw(t, "cut")
		rebuilt := recordOf(append(slices.Collect(recordOf(events[:cut]).Events), events[cut:]...))
		if got, want := describe(rebuilt.Charts()), describe(recordOf(events).Charts()); got != want {
			t.Fatalf("rebuilt:\n got %s\nwant %s", got, want)
		}
	})
}

func TestRebuildKeepsMergedPatientsFactsApart(t *testing.T) {
	merged := gather("0 admit ward=a patient=q", "1 observation x=1 id=k patient=q", "2 observation y=2 id=k", "3 merge value=q",
		"2 observation x=2 id=k issued=4").Record("q")
	rebuilt := NewRecord("q")
	for e := range merged.Events {
		rebuilt.Apply(e)
	}
	if got, want := describe(rebuilt.Charts()), "q/s a:ward@0 x=1@1 x=2@2"; got != want {
		t.Errorf("rebuilt:\n got %s\nwant %s", got, want)
	}
}

func TestAStayWithoutAnIDDoesNotSpellOutItsPatient(t *testing.T) {
	charts := gather("0 admit stay= patient=MRN-77", "0 admit stay= patient=MRN-78", "9 admit stay= patient=MRN-78").Charts()
	names := map[string]bool{}
	for _, c := range charts {
		if names[c.Stay] = true; strings.Contains(c.Stay, c.Patient) {
			t.Errorf("the stay is named %q", c.Stay)
		}
	}
	if len(names) != 3 {
		t.Errorf("three admissions have the names %v", names)
	}
}

func TestEveryChangeIsReported(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		record, before := NewRecord("p"), map[*Chart]string{}
		for _, e := range anyEvents(t) {
			changes, _ := record.Apply(e)
			for _, c := range record.Charts() {
				now := describe([]*Chart{c})
				if now != before[c] && !slices.ContainsFunc(changes, func(change Change) bool { return change.Chart == c }) {
					t.Fatalf("%q became %q in silence", before[c], now)
				}
				before[c] = now
			}
		}
	})
}

func TestSliceShowsNothingLater(t *testing.T) {
	chart := gather("0 admit", "-1 observation x=4", "24 observation x=2", "168 observation x=9", "169 observation x=7", "170 drug z=").Charts()[0]
	if x := chart.Slice(Weekly, 0, hour(24)).Observations["x"]; x.Count != 2 || x.Min != 2 || x.Max != 4 || x.Mean != 3 || x.Last.Value != Number(2) {
		t.Errorf("week 1 after a day: %+v", x)
	}
	if week := chart.Slice(Weekly, 0, hour(999)); week.Observations["x"].Max != 9 || len(week.Drugs) != 0 {
		t.Errorf("week 1: %+v", week)
	}
	if week := chart.Slice(Weekly, 1, hour(999)); week.Observations["x"].Count != 1 || week.Drugs["z"].Count != 1 {
		t.Errorf("week 2: %+v", week)
	}
	if got := []int{Weekly.Index(epoch, hour(-1)), Weekly.Index(epoch, hour(168)), Weekly.Index(epoch, hour(169))}; !slices.Equal(got, []int{0, 0, 1}) {
		t.Errorf("indices: %v", got)
	}
}

func TestASurvivorsIDCorrectsWhatCameUnderTheMergedOne(t *testing.T) {
	before := []string{"0 admit ward=a", "1 observation potassium=7.4 id=o/k", "1 observation sodium=140 id=n/a", "2 merge value=q"}
	for line, want := range map[string]string{
		"3 observation id=o/k retracted patient=q stay=":                             "sodium=140@1",
		"3 observation id=o/#all retracted issued=3 patient=q stay=":                 "sodium=140@1",
		"3 observation id=x/#all retracted issued=3 patient=q stay=":                 "potassium=7.4@1 sodium=140@1",
		"1.5 observation potassium=4 id=o/k patient=q stay=" + QualifyStay("s", "q"): "potassium=4@1.5 sodium=140@1",
	} {
		merged := gather(append(before, line, line)...).Record("q")
		snapshot := merged.Snapshot()
		rebuilt, err := snapshot.Record("q")
		for _, r := range []*Record{merged, rebuilt} {
			if got := describe(r.Charts()); got != "q/s a:ward@0 "+want || err != nil {
				t.Errorf("after %s:\n got %s, %v\nwant %s", line, got, err, want)
			}
		}
	}
}
