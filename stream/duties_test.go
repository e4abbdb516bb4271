package stream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/store"
	"github.com/wardcast/wardcast/store/storetest"
)

func TestEachDutyIsDealtOnceAndEvenly(t *testing.T) {
	d := duties{partitions: 8, leader: map[string]job{"lead": nil}}
	for _, living := range [][]string{{"a"}, {"a", "b"}, {"a", "b", "c", "d"}} {
		holders := map[string]int{}
		for _, process := range living {
			dealt := d.of(process, living)
			for name := range dealt {
				holders[name]++
			}
			if share := 2 * d.partitions / len(living); len(dealt) < share+1 || len(dealt) > share+4 {
				t.Errorf("%s of %v has %d duties", process, living, len(dealt))
			}
		}
		if holders["projector"] != len(living) || len(holders) != 2*d.partitions+4 {
			t.Errorf("%v: %v", living, holders)
		}
		for name, n := range holders {
			if n != 1 && name != "projector" {
				t.Errorf("%d of %v have %s", n, living, name)
			}
		}
	}
}

// queuesOf returns those that the leader has dealt to a process.
func queuesOf(leader, process *Stream) []string {
	if d := leader.Outbox.dealt.Load(); d != nil {
		return d.queues[process.Processes.asker.roster.self]
	}
	return nil
}

func TestNothingIsLostOrReorderedAsProcessesComeAndGo(t *testing.T) {
	t.Parallel()
	const patients, rounds, feeds = 24, 6, 8
	r, dsn := newRig(t), storetest.ClickHouse(t).DSN("shared")
	var mu sync.Mutex
	paged := map[string]bool{} // by channel and stay
	pager := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		var n alerts.Notice
		if json.NewDecoder(request.Body).Decode(&n) == nil && n.Page && n.Rule == alerts.NEWS2 {
			mu.Lock()
			defer mu.Unlock()
			paged[request.URL.Path+n.Stay] = true
		}
	}))
	defer pager.Close()
	for _, name := range []string{"a", "b", "c"} {
		r.options.Channels = append(r.options.Channels, must(deliver.Everything(name, deliver.Webhook{URL: pager.URL + "/" + name}, "")))
	}
	start := func() *Stream {
		history := must(store.Open(t.Context(), dsn))
		t.Cleanup(func() { history.Close() })
		r.options.Store, r.options.Reader = history, &ingest.Reader{}
		return r.start()
	}
	producer := must(newBroker(must(r.server.Connect())))
	defer producer.conn.Close()

	first := start()
	var second, third *Stream
	for round := range rounds {
		for i := range patients {
			id := fmt.Sprint("p", i)
			// Every version has the same time, so only their order says which holds.
			events := []clinical.Event{{Time: opening, Patient: id, Kind: clinical.Observation, Code: "sodium", ID: "w", Value: clinical.Number(float64(135 + round))}}
			if round == 0 {
				events = append(events, admission(id, "a", opening))
			}
			if i%rounds == round {
				events = append(events, emergency(id, opening.Add(time.Minute))...)
			}
			var lines []byte
			for i := range events {
				lines = ingest.AppendJSON(lines, &events[i])
			}
			subject := inPrefix + "events"
			if i%feeds > 0 {
				subject += fmt.Sprint(".feed-", i%feeds)
			}
			must(producer.js.Publish(t.Context(), subject, lines))
		}
		switch round {
		case 0:
			second = start()
		case 1:
			third = start()
			r.eventually("each process has a queue", func() bool { return len(queuesOf(first, second)) == 1 && len(queuesOf(first, third)) == 1 })
		case 2:
			crash(second)
		case 3:
			second = start()
		case 4:
			first.Close()
		}
	}
	r.ok(errors.Join(second.Inbox.Routed(t.Context()), second.Log.Settle(t.Context()), second.Outputs.Stored(t.Context())))
	history := r.options.Store.(*store.Store)
	for i := range patients {
		id := fmt.Sprint("p", i)
		sodium, _ := must(history.Record(t.Context(), "s"+id, time.Time{})).Find("s" + id).Observed("sodium").Latest(opening)
		if events := must(history.Events(t.Context(), id, time.Time{})); len(events) != rounds+4 || sodium.Value != clinical.Number(135+rounds-1) {
			t.Errorf("the store has %d events of %s, whose sodium is %v", len(events), id, sodium.Value)
		}
	}
	raised, _, err := history.Alerts(t.Context(), store.AlertFilter{Rule: alerts.NEWS2})
	if err != nil || len(raised) != patients {
		t.Errorf("the store has %d alerts, %v", len(raised), err)
	}
	r.eventually("every channel has every page", func() bool {
		mu.Lock()
		defer mu.Unlock()
		return len(paged) == len(r.options.Channels)*patients
	})
	r.eventually("the inbox is swept", func() bool { return must(third.Health.Status(t.Context())).Unrouted == 0 })
	r.eventually("a probe passes through both", func() bool { return second.Health.Ready(t.Context()) == nil })
}

func TestKeysAreHashedIntoLanesAndNotKept(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	s := r.start()
	s.Close()
	lanes := map[string]bool{}
	for key := range 32 {
		var stored []string
		for _, format := range []string{"events", "hl7"} {
			ack := must(s.broker.js.Publish(t.Context(), fmt.Sprint(inPrefix, format, ".feed-", key), nil))
			stored = append(stored, must(s.broker.inbox.GetMsg(t.Context(), ack.Sequence)).Subject)
		}
		i := slices.IndexFunc(allPartitions(DefaultPartitions), func(p partition) bool {
			return slices.Equal(stored, []string{lanePrefix + p.String() + ".events", lanePrefix + p.String() + ".hl7"})
		})
		if i < 0 {
			t.Fatalf("one key's messages are stored under %v", stored)
		}
		lanes[stored[0]] = true
	}
	if len(lanes) != DefaultPartitions {
		t.Errorf("only %v are used", lanes)
	}

	// A backup keeps what waits in its lane.
	admit := admission("p", "a", opening)
	must(s.broker.js.Publish(t.Context(), inPrefix+"events.pas", ingest.AppendJSON(nil, &admit)))
	admit = admission("q", "a", opening)
	must(s.broker.js.Publish(t.Context(), inPrefix+"events.st.anne", ingest.AppendJSON(nil, &admit)))
	restored := newRig(t)
	must(restored.upkeep().Restore(t.Context(), r.backUp()))
	s = restored.start()
	r.ok(errors.Join(s.Inbox.Routed(t.Context()), s.Log.Settle(t.Context())))
	restored.view(s, "sp")
	restored.view(s, "sq")

	r.ok(s.Inbox.Refuse(t.Context(), errors.New("the disk is full")))
	if _, err := s.broker.js.Publish(t.Context(), inPrefix+"events.pas", []byte("{}")); err == nil {
		t.Error("input with a key was not refused")
	}
	r.ok(s.Inbox.Refuse(t.Context(), nil))
	must(s.broker.js.Publish(t.Context(), inPrefix+"events.pas", []byte("{}")))
}

func TestAQueueInAnotherProcessIsReplayedAndHandedOver(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.options.EventClock = false
	r.addPager("a", true)
	broken := r.addPager("b", false)
	leader, other := r.start(), r.start()
	r.eventually("the other has a queue", func() bool { return slices.Equal(queuesOf(leader, other), []string{"channel b"}) })
	r.send(leader, admission("p", "a", leader.Clock.Now().Add(-time.Hour)))
	r.send(leader, emergency("p", leader.Clock.Now())...)
	r.eventually("the page fails", func() bool {
		return len(must(leader.broker.position(t.Context(), positionPrefix+"b")).Unsent) == 1
	})

	// While their channels differ, the leader's are in force, and it runs them all.
	r.options.Channels = r.options.Channels[:1]
	heir := r.addPager("c", true)
	r.ok(leader.Outbox.Use(t.Context(), r.options.Channels))
	page := heir.expect(t, alerts.Raised)
	r.eventually("the leader has both queues", func() bool { return len(queuesOf(leader, leader)) == 2 })
	broken.working.Store(true)

	r.ok(other.Outbox.Use(t.Context(), r.options.Channels))
	r.eventually("the other has the new queue", func() bool { return slices.Equal(queuesOf(leader, other), []string{"channel c"}) })
	failed := deliver.Delivery{Key: page.Key, Alert: page.ID, Channel: "c", State: deliver.Failed, Attempts: 1}
	if state, err := leader.Outbox.Replay(t.Context(), deliver.Replay{Failed: failed, Notice: page}); state != deliver.Delivered {
		t.Fatalf("the replay came to %q, %v", state, err)
	}
	heir.expect(t, alerts.Raised)
	if _, err := leader.broker.position(t.Context(), positionPrefix+"b"); err == nil || len(broken.heard) > 0 {
		t.Errorf("the old queue ran on, and sent %d", len(broken.heard))
	}
}

func TestALaneThatChangesHandsSetsNothingAside(t *testing.T) {
	t.Parallel()
	bucket, waiting := newRig(t).start().Bucket("test"), []delivery{{seq: 1, stored: opening}}
	for process := range 2 * maxDeaths {
		q := quarantine{
			bucket: bucket, process: fmt.Sprint(process),
			setAside: func(delivery) error { return errors.New("it was set aside") },
		}
		q.route = func(batch []delivery) error {
			if len(batch) == 0 {
				return nil
			}
			return context.Canceled
		}
		if err := errors.Join(q.open(t.Context()), q.read(t.Context(), waiting)); !errors.Is(err, context.Canceled) {
			t.Fatalf("in process %d: %v", process, err)
		}
	}
}
