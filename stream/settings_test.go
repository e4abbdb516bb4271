package stream

import (
	"testing"

	"golang.org/x/sync/errgroup"
)

func TestChangesOfSettingsAtOneMomentAllHold(t *testing.T) {
	const changes = 8
	r := newRig(t)
	s := r.start()
	var group errgroup.Group
	for range changes {
		group.Go(func() error { return s.Config.LoadModel(t.Context(), nil) })
	}
	r.ok(group.Wait())
	if held := must(decodeSettings(must(s.broker.shared.Get(t.Context(), settingsKey)).Value())); held.Loads != changes {
		t.Errorf("%d of %d changes hold", held.Loads, changes)
	}
}
