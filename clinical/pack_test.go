package clinical

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestPackRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events := anyEvents(t)
		events[0].Value = Number(rapid.Float64().Draw(t, "number"))
		events[0].Name, events[0].Received = rapid.String().Draw(t, "name"), hour(3)
		got, err := Unpack(nil, Pack(slices.Values(events)))
		if err != nil || !slices.Equal(got, events) {
			t.Fatalf("got %v, %v\nwant %v", got, err, events)
		}
	})
}

func FuzzUnpack(f *testing.F) {
	f.Add(Pack(slices.Values([]Event{event("0 admit ward=a"), event("1 observation x=<1 id=k"), event("2 discharge value=died")})))
	f.Fuzz(func(t *testing.T, data []byte) {
		events, err := Unpack(nil, data)
		if err != nil {
			return
		}
		if again, err := Unpack(nil, Pack(slices.Values(events))); err != nil || len(again) != len(events) {
			t.Errorf("%d events came back as %d, %v", len(events), len(again), err)
		}
	})
}

// The first release dated an alert, and so made its id, by its result's own time. A replay of its log must do the same.
func TestAnIssueTimeOfVersion1IsNoReportTime(t *testing.T) {
	taken := time.Date(2020, 2, 1, 9, 0, 0, 0, time.UTC)
	packed := Pack(slices.Values([]Event{{Time: taken, Issued: taken.Add(Week), Patient: "p", Kind: Observation, Code: "potassium", Value: Number(7)}}))
	for version, want := range map[byte]time.Time{1: taken, 2: taken.Add(Week)} {
		packed[0] = version
		events, err := Unpack(nil, packed)
		if err != nil {
			t.Fatal(err)
		}
		if changes, _ := NewRecord("p").Apply(events[0]); !changes[0].Reported.Equal(want) {
			t.Errorf("version %d: reported at %v, want %v", version, changes[0].Reported, want)
		}
	}
}
