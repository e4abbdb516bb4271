package stream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/store"
)

func TestFromProducerToSubscriber(t *testing.T) {
	r := newRig(t)
	s := r.start()
	var revoked atomic.Bool
	r.server.Admit(func(_ context.Context, token string) (Grant, error) {
		grant, ok := map[string]Grant{
			"feed": {Publish: InSubjects()}, "nurse": {Subscribe: WardSubjects("4 east.>")}, "admin": {All: true},
		}[token]
		if !ok || revoked.Load() {
			return grant, errors.New("unknown token")
		}
		return grant, nil
	})
	connect := func(token string) *nats.Conn {
		conn := must(nats.Connect(r.server.URL(), nats.Token(token), nats.NoReconnect(), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})))
		t.Cleanup(conn.Close)
		return conn
	}
	if _, err := nats.Connect(r.server.URL(), nats.Token("guess")); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("with a wrong token: %v", err)
	}
	feed, nurse := connect("feed"), connect("nurse")
	ward := must(nurse.SubscribeSync("wardcast.alerts.4%20east%2E%3E"))
	prying := []*nats.Subscription{must(feed.SubscribeSync("wardcast.alerts.>")), must(nurse.SubscribeSync("_INBOX.>")), must(nurse.SubscribeSync(unkeyedSubjects))}
	r.ok(errors.Join(feed.Flush(), nurse.Flush()))

	must(must(jetstream.New(feed)).Publish(t.Context(), "wardcast.in.events", []byte(`{"time":"2020-02-01T08:00:00Z","patient":"p","stay":"s","kind":"admit","ward":"4 east.>"}
not an event
{"time":"2020-02-01T08:10:00Z","patient":"p","kind":"observation","code":"spo2","value":80}`)))

	var notice alerts.Notice
	r.ok(json.Unmarshal(must(ward.NextMsg(time.Minute)).Data, &notice))
	if notice.Stay != "s" || notice.Rule != alerts.NEWS2 {
		t.Errorf("the ward heard %+v", notice)
	}
	r.eventually("the bad line is stored", func() bool {
		rejections, _, _ := r.store.Rejections(t.Context(), store.RejectionFilter{})
		return len(rejections) == 1 && rejections[0].Line == 2
	})
	r.eventually("the inbox is swept", func() bool { return must(s.Health.Status(t.Context())).Unrouted == 0 })

	late := must(must(jetstream.New(connect("admin"))).OrderedConsumer(t.Context(), "WARDCAST_ALERTS", jetstream.OrderedConsumerConfig{}))
	if msg := must(late.Next()); msg.Subject() != ward.Subject {
		t.Errorf("a late subscriber caught up on %s", msg.Subject())
	}
	for _, sub := range prying {
		if msg, err := sub.NextMsg(time.Millisecond); err == nil {
			t.Errorf("%s overheard %s", sub.Subject, msg.Subject)
		}
	}
	revoked.Store(true)
	r.eventually("a revoked token is shown out", feed.IsClosed)
}

func TestAClientThatComesEarlyIsNotRefused(t *testing.T) {
	r := newRig(t)
	if _, err := nats.Connect(r.server.URL(), nats.Token("good"), nats.Timeout(200*time.Millisecond)); err == nil || errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("before the service is ready: %v", err)
	}
}

// pager is a webhook's far end, which fails until it is told to work.
type pager struct {
	working atomic.Bool
	heard   chan alerts.Notice
}

func (r *rig) addPager(name string, working bool) *pager {
	p := &pager{heard: make(chan alerts.Notice, 100)}
	p.working.Store(working)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var notice alerts.Notice
		if json.NewDecoder(request.Body).Decode(&notice) != nil || !p.working.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		p.heard <- notice
	}))
	r.t.Cleanup(server.Close)
	r.options.Channels = append(r.options.Channels, must(deliver.Everything(name, deliver.Webhook{URL: server.URL}, "")))
	return p
}

func (p *pager) expect(t *testing.T, changes ...alerts.Change) (last alerts.Notice) {
	t.Helper()
	for _, change := range changes {
		select {
		case last = <-p.heard:
			if last.Change != change {
				t.Fatalf("heard %s, want %s", last.Change, change)
			}
		case <-time.After(time.Minute):
			t.Fatalf("never heard %s", change)
		}
	}
	return last
}

func TestADeadChannelDelaysNoOtherAndLosesNothing(t *testing.T) {
	r := newRig(t)
	good, dead := r.addPager("good", true), r.addPager("dead", false)
	s := r.start()
	r.send(s, append(emergency("p", opening), admission("p", "a", opening))...)
	must(s.Log.Act(t.Context(), alerts.Action{Alert: good.expect(t, alerts.Raised).ID, Kind: alerts.Ack, By: "nurse"}))
	good.expect(t, alerts.Taken)
	r.eventually("the failure can be seen", func() bool {
		failing, _, _ := r.store.Deliveries(t.Context(), store.DeliveryFilter{State: deliver.Retrying})
		return len(failing) == 1 && failing[0].Channel == "dead" && failing[0].Change == alerts.Taken && must(s.broker.position(t.Context(), positionPrefix+"dead")).Held == 2
	})

	crash(s)
	dead.working.Store(true)
	r.start()
	dead.expect(t, alerts.Taken) // which has superseded the page
}

func TestTimersSurviveACrash(t *testing.T) {
	r := newRig(t)
	r.options.EventClock = false
	r.options.Rules.Default.Escalate.High = []clinical.Span{clinical.Span(2 * time.Second)}
	pages := r.addPager("pager", true)
	s := r.start()
	r.send(s, append([]clinical.Event{admission("p", "a", s.Clock.Now().Add(-time.Hour))}, emergency("p", s.Clock.Now())...)...)
	crash(s)
	r.start()
	for last := pages.expect(t, alerts.Raised); last.Change != alerts.Escalated; { // a page may come twice
		select {
		case last = <-pages.heard:
		case <-time.After(time.Minute):
			t.Fatal("the alert never escalated")
		}
	}
}

func TestADamagedEntryIsSetAside(t *testing.T) {
	r := newRig(t)
	s := r.start()
	must(s.broker.publish(t.Context(), message(s.broker.partitionOf("p").log(), []byte("\xff\xff"))))
	r.send(s, admission("p", "a", opening))
	r.ok(s.Outputs.Stored(t.Context()))
	if rejections, _, _ := r.store.Rejections(t.Context(), store.RejectionFilter{Source: "log"}); len(rejections) != 1 || !r.view(s, "sp").Open {
		t.Errorf("rejections: %+v", rejections)
	}
}

func TestRefusalIsClearAndPasses(t *testing.T) {
	r := newRig(t)
	s := r.start()
	publish := func(patient string) error {
		_, err := s.broker.js.Publish(t.Context(), "wardcast.in.events", ingest.AppendJSON(nil, new(admission(patient, "a", opening))))
		return err
	}
	r.ok(publish("before"))
	r.ok(s.Inbox.Refuse(t.Context(), errors.New("the disk is full")))
	if err := s.Log.Submit(t.Context(), emergency("before", opening), nil); !errors.Is(err, monitor.ErrBusy) || !strings.Contains(err.Error(), "disk") {
		t.Errorf("a sender is told: %v", err)
	}
	if err := publish("during"); err == nil || !strings.Contains(err.Error(), "maximum bytes") {
		t.Errorf("a producer is told: %v", err)
	}
	r.ok(s.Inbox.Refuse(t.Context(), nil))
	r.ok(errors.Join(publish("after"), s.Inbox.Routed(t.Context()), s.Log.Settle(t.Context())))
	if census := must(s.Queries.Census(t.Context(), "")); len(census) != 2 {
		t.Errorf("%d patients, want those acknowledged before and after", len(census))
	}
}

func TestABackupRefusesAStoreThatLacksTheHistory(t *testing.T) {
	r := newRig(t)
	r.aged()
	must(r.upkeep().BeginBackup(t.Context()))
	other := must(store.Open(t.Context(), t.TempDir()))
	defer other.Close()
	r.options.Store = other
	if _, err := r.upkeep().BeginBackup(t.Context()); err == nil || !strings.Contains(err.Error(), "--clickhouse") {
		t.Errorf("a backup with an empty store: %v", err)
	}
}

func TestErrorsCrossProcessesByCode(t *testing.T) {
	conn := must(newRig(t).server.Connect())
	defer conn.Close()
	for sent, want := range map[error]error{
		fmt.Errorf("alert a1: %w", alerts.ErrResolved):     alerts.ErrResolved,
		errors.New("typed: " + alerts.ErrResolved.Error()): nil,
	} {
		sub := must(conn.Subscribe(conn.NewInbox(), func(msg *nats.Msg) { reply(msg, func() ([]byte, error) { return nil, sent }) }))
		if got := (&asker{conn: conn}).request(t.Context(), sub.Subject, nil, nil); got.Error() != sent.Error() || !errors.Is(errors.Unwrap(got), want) {
			t.Errorf("%q arrived as %q, which wraps %v", sent, got, errors.Unwrap(got))
		}
	}
}
