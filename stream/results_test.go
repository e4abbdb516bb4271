package stream

import (
	"testing"
	"time"

	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/alerts/deliver/delivertest"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/result"
	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/store"
)

func TestOwedResultsOutlastRetentionErasureAndRestore(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	r, engine := newRig(t), delivertest.NewMLLP(t, nil)
	engine.Down.Store(true)
	recipient := deliver.Record{MLLP: &deliver.MLLP{Address: engine.Address}, History: true}
	r.options.Channels = []*deliver.Channel{must(recipient.Open("epr", result.Naming{Catalogue: clinical.Standard(), Zone: time.UTC}))}
	r.options.Partitions, r.options.Rules.Record = 1, result.Wanted{Kinds: []result.Kind{result.Score}, History: true}
	s := r.start()
	r.send(s, admission("gone", "a", opening), admission("kept", "a", opening))
	r.send(s, append(emergency("gone", opening), emergency("kept", opening)...)...)
	r.send(s, emergency("kept", opening.Add(time.Hour))...)
	r.ok(s.Outputs.Stored(t.Context()))
	r.ok(r.trim(s, time.Now()))
	r.ok(s.Log.Erase(t.Context(), "gone"))

	restored := newRig(t)
	restored.options.Channels, restored.options.Partitions, restored.options.Rules = r.options.Channels, 1, r.options.Rules
	must(restored.upkeep().Restore(t.Context(), r.backUp()))
	engine.Down.Store(false)
	r.eventually("the results are sent", func() bool { return len(engine.Taken("kept")) == 2 })
	s.Close()
	s = restored.start()
	r.eventually("they are sent from the backup", func() bool { return len(engine.Taken("kept")) == 4 })
	if sent := engine.Taken("kept"); sent[0] != sent[2] || sent[1] != sent[3] || len(engine.Taken("gone")) > 0 {
		t.Errorf("sent %q, and of the erased patient %q", sent, engine.Taken("gone"))
	}

	// Past the limit they go, and that is shown.
	engine.Down.Store(true)
	r.send(s, emergency("kept", opening.Add(2*time.Hour))...)
	r.send(s, emergency("kept", opening.Add(3*time.Hour))...)
	r.ok(s.Outputs.Stored(t.Context()))
	r.ok(restored.trim(s, time.Now().Add(resultGrace)))
	r.ok(s.Outbox.Use(t.Context(), r.options.Channels))
	r.eventually("the loss is shown", func() bool {
		failed, _, err := restored.store.Deliveries(t.Context(), store.DeliveryFilter{State: deliver.Failed})
		return err == nil && len(failed) == 1
	})
}
