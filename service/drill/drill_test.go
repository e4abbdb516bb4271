//go:build unix

// Package drill breaks a real cluster while it works, and checks that nothing comes out differently.
package drill

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/simulate"
	"github.com/wardcast/wardcast/forecast/train"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/internal/client"
	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/store"
	"github.com/wardcast/wardcast/study"
)

var (
	faultCount = flag.Int("faults", len(faults), "how many faults to inject; each kind comes equally often")
	seed       = flag.Uint64("seed", 1, "of the patients, the faults and the disorder")
)

// A fault breaks something, and returns how to mend it.
type fault struct {
	name   string
	inject func(d *drill, which int) (mend func())
}

var faults = slices.Concat(processFaults, pagingFaults)

var processFaults = []fault{
	{"kill -9 a wardcast process", func(d *drill, which int) func() {
		d.workers[which].kill()
		return d.workers[which].start
	}},
	{"pause a wardcast process", func(d *drill, which int) func() {
		d.workers[which].pause()
		return d.workers[which].resume
	}},
	{"kill -9 a NATS server", func(d *drill, which int) func() {
		d.nodes[which].kill()
		return d.nodes[which].start
	}},
	{"kill -9 ClickHouse", func(d *drill, _ int) func() {
		d.clickhouse.Stop()
		return d.clickhouse.Start
	}},
	{"kill -9 a wardcast process during an erasure", func(d *drill, which int) func() {
		patient := fmt.Sprint("erased-", time.Now().UnixNano())
		d.send(critical(patient, opening), "stored", which+1)
		c, erased := d.workers[(which+1)%3].client(), make(chan error)
		go func() { erased <- c.Do(d.t.Context(), http.MethodDelete, "/patients/"+patient, "", nil, nil) }()
		d.eventually("the erasure's start", func(ctx context.Context) error { return gone(c.Get(ctx, "/stays/"+patient, nil)) })
		d.workers[which].kill()
		return func() {
			d.workers[which].start()
			if err := <-erased; err != nil && gone(err) != nil { // a repeat after a busy answer finds nobody
				d.t.Errorf("the erasure: %v", err)
			}
			d.eventually("the erasure's end", func(ctx context.Context) error { return gone(c.Get(ctx, "/patients/"+patient, nil)) })
		}
	}},
	{"wipe ClickHouse", func(d *drill, _ int) func() {
		d.clickhouse.Wipe()
		return d.clickhouse.Start
	}},
	{"wipe a NATS server", func(d *drill, which int) func() {
		d.nodes[which].kill()
		must(0, os.RemoveAll(filepath.Join(d.nodes[which].data, "jetstream", "$G")))
		return d.nodes[which].start
	}},
	{"kill -9 everything, and start again", func(d *drill, _ int) func() {
		all := slices.Concat(d.nodes, d.workers)
		for _, p := range all {
			p.kill()
		}
		d.clickhouse.Stop()
		d.clickhouse.Start()
		for _, p := range all {
			p.start()
		}
		return func() {}
	}},
}

type drill struct {
	*cluster
	t *testing.T
}

func TestFaults(t *testing.T) {
	testenv.Program(t, "clickhouse-server")
	random := rand.New(rand.NewPCG(*seed, 0))
	wardcast, model := build(t)
	events, cohort := hospital(*seed+1, 40, max(6, *faultCount/4))
	batches := slices.Collect(slices.Chunk(events, len(events)/(2**faultCount)+1))

	// The undisturbed run is of one process, with its embedded NATS and SQLite.
	site, calm := freeAddresses(1)[0], &drill{&cluster{pager: newPager(t)}, t}
	calm.workers = []*process{newProcess(t, "undisturbed", "http://"+site, nil, wardcast, "serve", "--data", t.TempDir(),
		"--listen", site, "--nats-listen", "127.0.0.1:0", "--model", model, "--webhook", calm.pager.url, "--clock", "events")}
	for _, batch := range batches {
		calm.send(batch, "true", 0)
	}
	want := calm.outcome(cohort, 0)

	t.Run("in order, with duplicates", func(t *testing.T) {
		d := &drill{newCluster(t, wardcast, model), t}
		d.endure(batches, *faultCount, random)
		for i := range d.workers {
			if diff := cmp.Diff(want, d.outcome(cohort, i)); diff != "" {
				t.Fatalf("asking process %d (-undisturbed +got):\n%s", i, diff)
			}
		}
		pages := 0
		for key := range calm.pager.heard.Range {
			d.awaitNotice(key.(string))
			pages++
		}
		d.checkStore(d.clickhouse.DSN("wardcast"), cohort)
		if t.Logf("%d faults, %d events, %d stays, %d notices delivered", *faultCount, len(events), len(want), pages); pages == 0 {
			t.Error("the drill paged nobody")
		}
	})
	t.Run("shuffled", func(t *testing.T) {
		random.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] }) // and so the batches
		d := &drill{newCluster(t, wardcast, model), t}
		d.endure(batches, max(2, *faultCount/10), random)
		got := d.outcome(cohort, 0)
		for _, outcome := range []map[string]map[string]any{want, got} {
			for _, stay := range outcome {
				maps.DeleteFunc(stay, func(field string, _ any) bool { return slices.Contains([]string{"alerts", "trend", "heard"}, field) })
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("(-undisturbed +got):\n%s", diff)
		}
		d.checkStore(d.clickhouse.DSN("wardcast"), cohort)
	})
}

// endure sends the batches. Each fault strikes while one is on its way, and lasts until the next has been processed.
func (d *drill) endure(batches [][]clinical.Event, count int, random *rand.Rand) {
	outages := map[string][]time.Duration{}
	for i, pair := range slices.Collect(slices.Chunk(batches, 2)) {
		d.whole()
		if i >= count {
			d.send(slices.Concat(pair...), "true", 0)
			continue
		}
		f, victim, first := faults[i%len(faults)], random.IntN(3), random.IntN(3)
		repeat := batches[random.IntN(2*i+1)]
		sent := make(chan error)
		go func() { sent <- d.trySend(pair[0], "false", first) }()
		time.Sleep(time.Duration(random.IntN(40)) * time.Millisecond)
		mend, struck := f.inject(d, victim), time.Now()
		d.send(nil, "true", victim+1)
		outages[f.name] = append(outages[f.name], time.Since(struck).Round(10*time.Millisecond))
		if <-sent != nil {
			d.send(pair[0], "false", victim+1)
		}
		d.send(slices.Concat(slices.Concat(pair[1:]...), repeat), "true", victim+1)
		d.probePaging(i, victim+1)
		mend()
	}
	d.whole()
	d.send(nil, "stored", 0)
	for _, f := range faults {
		if times := outages[f.name]; len(times) > 0 {
			slices.Sort(times)
			d.t.Logf("%s, %d times: all patients served again after %v (median), %v (worst)", f.name, len(times), times[len(times)/2], times[len(times)-1])
		}
	}
}

// whole waits until every process is back, so that faults come one at a time.
func (d *drill) whole() {
	for _, p := range d.workers {
		d.eventually(p.name+"'s return", func(ctx context.Context) error {
			return p.client().Do(ctx, http.MethodPost, "/events?wait=true", ingest.JSONLines.ContentType(), []byte("\n"), nil)
		})
	}
	for _, node := range d.nodes {
		d.eventually(node.name+"'s return", node.healthy)
	}
}

// probePaging checks that a test page gets through while the fault lasts.
func (d *drill) probePaging(round, through int) {
	ward := fmt.Sprint("probe-", round)
	d.eventually("a test page", func(ctx context.Context) error {
		return d.workers[through%3].client().Post(ctx, "/alerts/test", map[string]any{"ward": ward, "priority": "high"}, nil)
	})
	d.eventually("its delivery", func(context.Context) error { return d.pager.check(ward) })
}

// awaitNotice waits until the pager has a notice, or has a later one of the same alert that is on record as superseding it.
func (d *drill) awaitNotice(key string) {
	alert, _, _ := strings.Cut(key, "-")
	d.eventually("the delivery of "+key, func(ctx context.Context) error {
		if d.pager.check(key) == nil {
			return nil
		}
		var list struct{ Deliveries []deliver.Delivery }
		err := d.workers[0].client().Get(ctx, "/deliveries?limit=1000&alert="+alert, &list)
		revision := func(key string) int { return must(strconv.Atoi(strings.TrimPrefix(key, alert+"-"))) }
		superseded, later := false, false
		for _, sent := range list.Deliveries {
			superseded = superseded || sent.Key == key && sent.Channel == "webhook-flag" && sent.State == deliver.Outdated
			later = later || revision(sent.Key) > revision(key) && d.pager.check(sent.Key) == nil
		}
		return errors.Join(err, heard(superseded && later))
	})
}

func (d *drill) trySend(events []clinical.Event, wait string, through int) error {
	body := []byte("\n")
	for _, e := range events {
		body = ingest.AppendJSON(body, &e)
	}
	ctx, cancel := context.WithTimeout(d.t.Context(), 10*time.Second)
	defer cancel()
	return d.workers[through%len(d.workers)].client().Do(ctx, http.MethodPost, "/events?wait="+wait, ingest.JSONLines.ContentType(), body, nil)
}

func (d *drill) send(events []clinical.Event, wait string, through int) {
	d.eventually("an acknowledgement", func(context.Context) error { return d.trySend(events, wait, through) })
}

func (d *drill) eventually(what string, try func(context.Context) error) {
	d.t.Helper()
	ctx, cancel := context.WithTimeout(d.t.Context(), 3*time.Minute)
	defer cancel()
	for err := try(ctx); err != nil; err = try(ctx) {
		if time.Sleep(50 * time.Millisecond); ctx.Err() != nil {
			d.t.Fatalf("%s never came: %v", what, err)
		}
	}
}

// stay asks one process for a stay, with its forecast and its whole chart.
func (d *drill) stay(ctx context.Context, id string, through int) (map[string]any, error) {
	var stay, chart map[string]any
	c := d.workers[through].client()
	if err := errors.Join(c.Get(ctx, "/stays/"+id, &stay), c.Get(ctx, "/stays/"+id+"/chart", &chart)); err != nil {
		return nil, err
	}
	stay["chart"] = chart
	return stay, nil
}

// outcome asks one process for every stay, with all its alerts.
func (d *drill) outcome(cohort *clinical.Cohort, through int) map[string]map[string]any {
	stays := map[string]map[string]any{}
	for _, chart := range cohort.Charts() {
		var stay map[string]any
		var history struct{ Alerts json.RawMessage }
		d.eventually("stay "+chart.Stay, func(ctx context.Context) (err error) {
			stay, err = d.stay(ctx, chart.Stay, through)
			return errors.Join(err, d.workers[through].client().Get(ctx, "/alerts?stay="+chart.Stay, &history))
		})
		if stay["events"] != float64(chart.Len()) {
			d.t.Errorf("%s has %v of its %d events", chart.Stay, stay["events"], chart.Len())
		}
		stay["alerts"], stays[chart.Stay] = string(history.Alerts), stay
	}
	return stays
}

func (d *drill) checkStore(where string, cohort *clinical.Cohort) {
	history := must(store.Open(d.t.Context(), where))
	defer history.Close()
	for _, chart := range cohort.Charts() {
		if stored := must(history.Record(d.t.Context(), chart.Stay, time.Time{})).Chart(chart.Stay); stored.Len() != chart.Len() {
			d.t.Errorf("the store has %d of %s's %d events", stored.Len(), chart.Stay, chart.Len())
		}
	}
}

// gone returns nil for the answer that something is not found.
func gone(answer error) error {
	if refusal, ok := errors.AsType[*client.Error](answer); ok && refusal.Status == http.StatusNotFound {
		return nil
	}
	return errors.Join(errors.New("it is still there"), answer)
}

var opening = time.Date(2020, 2, 1, 0, 0, 0, 0, time.UTC)

func hospital(seed uint64, beds, days int) ([]clinical.Event, *clinical.Cohort) {
	events := slices.Collect(must(simulate.New(simulate.Options{Seed: seed, Beds: beds, Start: opening, Full: true})).Until(opening.AddDate(0, 0, days)))
	var cohort clinical.Cohort
	for _, e := range events {
		cohort.Add(e)
	}
	return events, &cohort
}

// build returns the paths of the program, and of a model of other simulated patients.
func build(t *testing.T) (wardcast, model string) {
	wardcast, model = filepath.Join(t.TempDir(), "wardcast"), filepath.Join(t.TempDir(), "model.json")
	if output, err := exec.Command("go", "build", "-o", wardcast, "github.com/wardcast/wardcast/cmd/wardcast").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	_, cohort := hospital(*seed, 120, 45)
	file := must(os.Create(model))
	defer file.Close()
	must(0, must(study.Train(t.Context(), cohort.Charts(), train.Options{Quick: true})).Save(file))
	return wardcast, model
}
