package stream

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wardcast/wardcast/alerts"
)

func TestSubscribersGetWhatTheStandardEncoderGives(t *testing.T) {
	full := alerts.Notice{Key: "a-1", Page: true, By: "<Ann> & \xff", Alert: alerts.Alert{
		ID: "a", Score: 1e-7, Opened: opening, SnoozedUntil: opening, Review: &alerts.BedsideReview{},
		Inputs: []alerts.Input{{Code: "spo2", Time: opening}}, Missing: []string{}, Paged: []alerts.Audience{{}},
	}}
	notices := []alerts.Notice{{}, full}
	encoded, _, err := encodeNotices(notices)
	if err != nil {
		t.Fatal(err)
	}
	for i, n := range notices {
		var got, want any
		must(0, json.Unmarshal(encoded[i].data, &got))
		must(0, json.Unmarshal(must(json.Marshal(n)), &want))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
}
