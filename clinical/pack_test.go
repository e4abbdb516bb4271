package clinical

import (
	"slices"
	"testing"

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
