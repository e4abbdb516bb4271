package alerts

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/wardcast/wardcast/clinical"
)

var steps = []string{
	"N0", "N3", "N4", "N5", "N7", "N9", "resp_rate=30#r", "retract r", "temperature=37", "potassium=4", "potassium=7#k", "retract k",
	"spo2=?0", "potassium=?x", "age=4", "lactate=5", "lactate=1", "p=0.01", "p=0.07", "p=0.2", "p=0.6", "ack", "resolve", "transfer a", "transfer b", "transfer u icu",
	"palliative=yes", "palliative=no", "discharge", "cancel discharge",
}

// TestAnyTimeline holds random timelines to what is true of all of them.
func TestAnyTimeline(t *testing.T) {
	gaps := []time.Duration{0, time.Second, 10 * time.Minute, 3 * time.Hour, 30 * time.Hour}
	rapid.Check(t, func(rt *rapid.T) {
		plain, restless := newBedside(t, Defaults()), newBedside(t, Defaults())
		restless.restart, restless.tick = true, 113*time.Minute
		for range rapid.IntRange(1, 40).Draw(rt, "steps") {
			now := plain.now.Add(rapid.SampledFrom(gaps).Draw(rt, "gap"))
			taken := later(start, now.Add(-rapid.SampledFrom(gaps).Draw(rt, "delay")))
			step := fmt.Sprintf("%s @%s", rapid.SampledFrom(steps).Draw(rt, "step"), taken.Sub(start))
			for _, b := range []*bedside{plain, restless} {
				b.advance(now)
				b.do(step)
			}
		}
		if diff := cmp.Diff(plain.notices, restless.notices); diff != "" {
			rt.Fatalf("restarts and ticks changed the notices: %s", diff)
		}
		latest := map[string]Alert{}
		for _, n := range plain.notices {
			before := latest[n.ID]
			if n.Revision != before.Revision+1 || before.State == Resolved || n.Summary == "" || n.Priority.Rank() == 0 {
				rt.Fatalf("%+v follows %+v", n, before)
			}
			if n.Page && (n.State != Open || n.Muted != "") {
				rt.Fatalf("%+v should not page", n)
			}
			latest[n.ID] = n.Alert
		}
		for _, a := range plain.watch.Alerts() {
			if diff := cmp.Diff(latest[a.ID], a); diff != "" {
				rt.Fatalf("an alert changed without a notice: %s", diff)
			}
		}
	})
}

func TestWatchStaysSmall(t *testing.T) {
	b := newBedside(t, Defaults())
	for i := range 5000 {
		b.advance(b.now.Add(time.Hour))
		b.do(steps[i*11%(len(steps)-2)])
	}
	saved, _ := json.Marshal(&b.watch)
	if b.watch.Raised < 100 || len(saved) > 32<<10 {
		t.Errorf("after %d alerts the watch takes %d bytes", b.watch.Raised, len(saved))
	}
}

// TestOpensFirstFormat guards the checkpoints that hospitals hold. Never rewrite the file.
func TestOpensFirstFormat(t *testing.T) {
	b := play(t, Defaults(), `
		1h N5 -> news2 medium
		1h lactate=5 p=0.02 -> critical_lab medium
		1h lactate=1 @61m -> critical_lab cleared`)
	saved, err := os.ReadFile("testdata/watch-v1.json")
	b.watch, b.notices = Watch{}, nil
	if err != nil || json.Unmarshal(saved, &b.watch) != nil {
		t.Fatal("cannot open the saved watch", err)
	}
	b.advance(b.offset("90m"))
	b.do("N6")
	b.do("N9")
	if got, want := told(b.notices), []string{"news2 medium step 1", "news2 high"}; !slices.Equal(got, want) || len(b.watch.Alerts()) != 2 {
		t.Errorf("told %v, want %v", got, want)
	}
}

func BenchmarkReview(b *testing.B) {
	for _, set := range []string{"N0", "N5"} {
		b.Run(set, func(b *testing.B) {
			bed := newBedside(b, Defaults())
			bed.do(set)
			s := bed.situation([]clinical.Change{{Kind: clinical.Observation, Code: "spo2", Since: start}})
			for b.Loop() {
				bed.watch.Review(bed.rules, s)
			}
		})
	}
}
