package stream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/store"
)

// bareOutputs is a log with no process, whose outputs a test writes and projects itself.
type bareOutputs struct {
	*rig
	*Outputs
}

func newBareOutputs(t *testing.T) bareOutputs {
	r := newRig(t)
	b := must(newBroker(must(r.server.Connect())))
	t.Cleanup(b.conn.Close)
	r.ok(b.join(t.Context(), 0))
	return bareOutputs{r, &Outputs{broker: b, store: r.store}}
}

func (o bareOutputs) put(subject string, out output) uint64 {
	return must(o.broker.publish(o.t.Context(), message(subject, must(out.encode()))))
}

func (o bareOutputs) putEvents(p partition, events ...clinical.Event) uint64 {
	return o.put(p.out(), output{Batch: store.Batch{Events: events}})
}

// project runs a projector until stop is called, which returns why it ended.
func (o bareOutputs) project(own ...partition) (stop func() error) {
	ctx, cancel := context.WithCancel(o.t.Context())
	ended := make(chan error, 1)
	go func() { ended <- (&projector{broker: o.broker, store: o.rig.store, own: own}).run(ctx) }()
	stop = sync.OnceValue(func() error {
		cancel()
		return <-ended
	})
	o.t.Cleanup(func() { _ = stop() })
	return stop
}

func (o bareOutputs) reached() []uint64 { return must(o.broker.positions(o.t.Context(), o.rig.store)) }

func (o bareOutputs) stays(patient string) (stays []string) {
	for _, e := range must(o.rig.store.Events(o.t.Context(), patient, time.Time{})) {
		if e.Kind == clinical.Admit {
			stays = append(stays, e.Stay)
		}
	}
	return slices.Sorted(slices.Values(stays))
}

func TestAnErasureKeepsItsPlaceWhicheverPartitionLags(t *testing.T) {
	merge := func(id, into string) clinical.Event {
		return clinical.Event{Time: opening.Add(time.Hour), Patient: id, Kind: clinical.Merge, Value: clinical.Word(into)}
	}
	for _, late := range allPartitions(DefaultPartitions) {
		t.Run(late.String(), func(t *testing.T) {
			t.Parallel()
			o := newBareOutputs(t)
			reject := func(id string) {
				o.ok(o.Note(t.Context(), store.Batch{Rejections: []clinical.Rejection{{ID: id, Time: opening, Patient: "x"}}}))
			}
			o.putEvents(1, admission("x", "a", opening))
			o.putEvents(2, admission("y", "a", opening), merge("y", "x"))
			reject("before")
			erasure := o.put(outErasures, output{Erased: []string{"x"}})
			again := admission("x", "a", opening.AddDate(0, 0, 1))
			again.Stay = "again"
			o.putEvents(1, again)
			o.putEvents(3, admission("z", "a", opening), merge("z", "x"))
			reject("after")

			for _, p := range allPartitions(DefaultPartitions) {
				if p != late {
					o.project(p)
				}
			}
			o.eventually("the others wait at the erasure", func() bool {
				return slices.Min(slices.Delete(o.reached(), int(late), int(late)+1)) >= erasure-1
			})
			o.project(late)
			o.ok(o.Stored(t.Context()))
			rejections, _, err := o.rig.store.Rejections(t.Context(), store.RejectionFilter{})
			if x, y := o.stays("x"), o.stays("y"); err != nil || !slices.Equal(x, []string{"again", "sz"}) || y != nil || len(rejections) != 1 || rejections[0].ID != "after" {
				t.Errorf("x has the stays %v and y %v, and the rejections are %v, %v", x, y, rejections, err)
			}
		})
	}
}

// heldUpStore runs a function before it inserts.
type heldUpStore struct {
	Store
	meanwhile func()
}

func (s heldUpStore) Append(ctx context.Context, rows store.Batch) error {
	s.meanwhile()
	return s.Store.Append(ctx, rows)
}

func TestAnInsertThatWasHeldUpBringsNoErasedPatientBack(t *testing.T) {
	t.Parallel()
	o, all := newBareOutputs(t), allPartitions(DefaultPartitions)
	o.putEvents(1, admission("erased", "a", opening), admission("kept", "a", opening))
	paused := &projector{broker: o.broker, own: all, store: heldUpStore{o.rig.store, func() {
		o.put(outErasures, output{Erased: []string{"erased", "returned"}})
		o.putEvents(1, admission("returned", "a", opening))
		o.project(all...)
		o.ok(o.Stored(t.Context()))
	}}}
	if err := paused.run(t.Context()); err == nil {
		t.Error("it did not notice its successor")
	}
	if erased, kept, returned := o.stays("erased"), o.stays("kept"), o.stays("returned"); erased != nil || kept == nil || returned == nil {
		t.Errorf("the store has the stays %v, %v and %v", erased, kept, returned)
	}
}

func TestPartitionsCarryOnFromASinglePositionAndBack(t *testing.T) {
	t.Parallel()
	o := newBareOutputs(t)
	o.ok(o.rig.store.Advance(t.Context(), o.broker.id, o.putEvents(1, admission("old", "a", opening))))
	o.putEvents(1, admission("new", "a", opening))
	stopSome, stopRest := o.project(0, 1), o.project(2, 3)
	o.eventually("quiet partitions advance unasked", func() bool { return slices.Min(o.reached()) == 2 })
	if o.stays("old") != nil || o.stays("new") == nil {
		t.Errorf("it did not start from the position: %v, %v", o.stays("old"), o.stays("new"))
	}

	_ = stopRest()
	o.putEvents(2, admission("behind", "a", opening))
	last := o.putEvents(1, admission("ahead", "a", opening))
	o.eventually("the others go on", func() bool { return o.reached()[1] == last })
	if stored := must(o.position(t.Context())); stored != 2 {
		t.Errorf("the store counts as whole up to %d", stored)
	}
	_ = stopSome()
	o.project(allPartitions(DefaultPartitions)...)
	o.ok(o.Stored(t.Context()))
	if o.stays("behind") == nil {
		t.Error("the partition that was behind was passed over")
	}
}

func TestAProjectorOfSomePartitionsPassesNoGap(t *testing.T) {
	t.Parallel()
	o := newBareOutputs(t)
	for i := range 3 {
		o.putEvents(1, admission(fmt.Sprint(i), "a", opening))
	}
	running := &projector{broker: o.broker, store: o.rig.store, own: []partition{1}}
	o.ok(running.begin(t.Context()))
	o.ok(o.broker.outputs.DeleteMsg(t.Context(), 2))
	running.read = 3
	if err := running.flush(t.Context()); err == nil {
		t.Error("a running projector passed it")
	}
	if err := (&projector{broker: o.broker, store: o.rig.store, own: []partition{1}}).run(t.Context()); !errors.Is(err, ErrDamaged) || slices.Max(o.reached()) > 0 {
		t.Errorf("a new one reached %v, %v", o.reached(), err)
	}
}

func TestOutputsThatFallShortOfAnyPartitionsPositionAreDamage(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	s := r.start()
	s.Close()
	r.ok(r.store.Advance(t.Context(), s.broker.id, 1000, 2))
	in := &inspector{broker: s.broker, folder: newFolder(), store: r.store}
	if findings := must(in.outputs(t.Context())); len(findings) != 1 {
		t.Errorf("found %v", findings)
	}
}
