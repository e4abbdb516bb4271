package stream

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast/train"
	"github.com/wardcast/wardcast/internal/testenv"
)

func TestAProbeLeavesNoTrace(t *testing.T) {
	r := newRig(t)
	pages := r.addPager("pager", true)
	s := r.start()
	r.send(s, admission("p", "a", opening))
	subscriber := must(s.broker.conn.SubscribeSync("wardcast.alerts.>"))
	outputs := must(s.broker.extent(t.Context(), s.broker.outputs)).LastSeq
	r.eventually("readiness", func() bool { return s.Health.Ready(t.Context()) == nil })
	for range 20 {
		r.ok(s.Health.Ready(t.Context()))
	}
	if probes := must(s.Notices.Last(t.Context())); probes != DefaultPartitions {
		t.Errorf("%d probes passed, want one for each partition", probes)
	}
	heard, _, _ := subscriber.Pending()
	if after := must(s.broker.extent(t.Context(), s.broker.outputs)).LastSeq; after != outputs || heard+len(pages.heard) > 0 ||
		!s.Clock.Now().Equal(opening) || len(must(s.Queries.Alerts(t.Context()))) > 0 {
		t.Errorf("outputs %d to %d, %d heard on NATS, %d paged, clock %v", outputs, after, heard, len(pages.heard), s.Clock.Now())
	}
}

func TestAProbeFindsEachBrokenStage(t *testing.T) {
	full := func(name string) func(*Stream) {
		return func(s *Stream) {
			config := must(s.broker.js.Stream(t.Context(), name)).CachedInfo().Config
			config.MaxBytes, config.Discard = 1, jetstream.DiscardNew
			must(s.broker.js.UpdateStream(t.Context(), config))
		}
	}
	for cause, breakIt := range map[string]func(*Stream){
		"the log takes nothing":        full(logStream),
		"a partition makes no notices": full(alertStream),
		"do not reach the outbox":      func(s *Stream) { s.Outbox.asker = &asker{conn: s.broker.conn, roster: newRoster()} }, // which knows no leader
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			pages := r.addPager("pager", true)
			s := r.start()
			r.send(s, append(emergency("p", opening), admission("p", "a", opening))...)
			pages.expect(t, alerts.Raised)
			breakIt(s)
			r.eventually("the cause is named", func() bool {
				err := s.Health.Ready(t.Context())
				if err == nil {
					t.Fatal("it is ready")
				}
				return strings.Contains(err.Error(), cause)
			})
		})
	}
}

func TestAModelThatCannotBeLoadedCostsOnlyItsForecasts(t *testing.T) {
	testenv.Slow(t)
	var past clinical.Cohort
	for _, e := range simulated(30) {
		past.Add(e)
	}
	model := must(train.Fit(t.Context(), past.Charts(), train.Options{Quick: true}))
	name := modelPrefix + model.ID()
	for damage, do := range map[string]func(*rig, *broker){
		"unreadable": func(_ *rig, b *broker) { must(b.objects.PutString(t.Context(), name, `{"version":99}`)) },
		"absent":     func(r *rig, b *broker) { r.ok(b.objects.Delete(t.Context(), name)) },
		"without its parts": func(r *rig, b *broker) {
			r.ok(must(b.js.Stream(t.Context(), objectStream)).Purge(t.Context(), jetstream.WithPurgeSubject("$O.wardcast.C.>")))
		},
	} {
		t.Run(damage, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			pages := r.addPager("pager", true)
			s := r.start()
			r.ok(s.Config.LoadModel(t.Context(), model))
			r.send(s, admission("p", "a", opening))
			do(r, s.broker)
			s.Close()

			s = r.start()
			r.send(s, emergency("p", opening.Add(time.Hour))...)
			if n := pages.expect(t, alerts.Raised); n.Rule != alerts.NEWS2 || r.view(s, "sp").Forecast != nil || len(must(s.Config.Unloaded(t.Context()))) != 1 {
				t.Errorf("paged for %s, with the forecast %v", n.Rule, r.view(s, "sp").Forecast)
			}
			if damage == "absent" {
				r.ok(s.Config.LoadModel(t.Context(), nil))
			} else {
				r.ok(s.Config.LoadModel(t.Context(), model))
			}
			if unloaded := must(s.Config.Unloaded(t.Context())); len(unloaded) > 0 || (r.view(s, "sp").Forecast == nil) != (damage == "absent") {
				t.Errorf("afterwards %v are not loaded, and the forecast is %v", unloaded, r.view(s, "sp").Forecast)
			}
		})
	}
}

func TestAnOldFileDoesNotOverwriteTheClustersRules(t *testing.T) {
	const old, newer = 5, 4
	r := newRig(t)
	processes := map[string]*Stream{}
	restart := func(name string, urgent, want int) {
		t.Helper()
		if processes[name] != nil {
			processes[name].Close()
		}
		r.options.Rules.Default.NEWS2.Urgent = urgent
		processes[name] = r.start()
		if got := processes[name].Config.Settings().Rules.Default.NEWS2.Urgent; got != want {
			t.Fatalf("%s started with %d: %d is in force, want %d", name, urgent, got, want)
		}
	}
	restart("a", old, old)
	restart("b", old, old)
	restart("a", newer, newer)
	restart("b", old, newer)

	processes["a"].Close() // and if all start again, the one with the old file first
	restart("b", old, old)
	restart("a", newer, newer)

	restart("a", old, old) // every process has gone back
	restart("b", newer, old)
}

func TestStreamsFromAnOlderServerAreEquipped(t *testing.T) {
	r := newRig(t)
	conn := must(r.server.Connect())
	defer conn.Close()
	js := must(jetstream.New(conn))
	must(js.CreateStream(t.Context(), jetstream.StreamConfig{Name: stateStream, Subjects: []string{statePrefix + ">"}, MaxMsgsPerSubject: 1}))
	must(js.CreateStream(t.Context(), jetstream.StreamConfig{Name: alertStream, Subjects: []string{alertPrefix + ">"}}))
	s := r.start()
	r.send(s, admission("p", "a", opening))
	r.eventually("readiness", func() bool { return s.Health.Ready(t.Context()) == nil })
	s.Close()
	if saved := must(s.broker.readState(t.Context(), patientKey("p"))); saved == nil {
		t.Error("there is no checkpoint")
	}
}

func TestPagesOwedInFormat1ReachARenamedChannel(t *testing.T) {
	r := newRig(t)
	r.options.EventClock = false
	s := r.start()
	r.send(s, admission("p", "a", s.Clock.Now().Add(-time.Hour)))
	r.send(s, emergency("p", s.Clock.Now())...)
	s.Close()
	last := must(s.Notices.Last(t.Context()))
	must(s.broker.shared.Put(t.Context(), positionPrefix+"old", fmt.Appendf(nil, `{"read":%d,"unsent":[1]}`, last)))
	pages := r.addPager("new", true)
	r.start()
	pages.expect(t, alerts.Raised)
}
