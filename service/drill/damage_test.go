//go:build unix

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
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/testenv"
)

var damageCount = flag.Int("damages", 12, "how many times to damage the files of a stopped process")

// A site is one process with its embedded NATS and SQLite, which can be damaged while it is stopped.
type site struct {
	*drill
	wardcast, model, dir string
	exited               chan struct{}
}

func (s *site) data() string   { return filepath.Join(s.dir, "data") }
func (s *site) backup() string { return filepath.Join(s.dir, "backup.zip") }

// copy returns a stopped site with the same files, and a pager of its own.
func (s *site) copy(t *testing.T) *site {
	twin := &site{drill: &drill{&cluster{pager: newPager(t)}, t}, wardcast: s.wardcast, model: s.model, dir: t.TempDir()}
	if s.dir != "" {
		must(0, os.CopyFS(twin.dir, os.DirFS(s.dir)))
	}
	return twin
}

// start returns once the service is ready or, with all that it said, once it has refused.
func (s *site) start() (refusal string) {
	log := must(os.Create(filepath.Join(s.t.TempDir(), "log")))
	defer log.Close()
	serve := exec.Command(s.wardcast, "serve", "--data", s.data(), "--listen", "127.0.0.1:0", "--nats-listen", "127.0.0.1:0",
		"--model", s.model, "--webhook", s.pager.url, "--clock", "events")
	serve.Stdout, serve.Stderr = log, log
	must(0, serve.Start())
	exited := make(chan struct{})
	go func() { _ = serve.Wait(); close(exited) }() // the log says why it ended
	s.workers, s.exited = []*process{{name: "wardcast", running: serve}}, exited
	s.t.Cleanup(func() {
		_ = serve.Process.Kill() // it may have ended
		if <-exited; s.t.Failed() {
			s.t.Logf("the service's log:\n%s", must(os.ReadFile(log.Name())))
		}
	})
	s.eventually("a start or a refusal", func(context.Context) error {
		said := string(must(os.ReadFile(log.Name())))
		select {
		case <-exited:
			refusal = "it ended: " + string(must(os.ReadFile(log.Name())))
		default:
			_, rest, ready := strings.Cut(said, "wardcast is at ")
			if !ready {
				return errors.New(said)
			}
			s.workers[0].url, _, _ = strings.Cut(rest, "\n")
		}
		return nil
	})
	return refusal
}

func (s *site) mustStart() {
	s.t.Helper()
	if refusal := s.start(); refusal != "" {
		s.t.Fatal(refusal)
	}
}

func (s *site) stop(signal syscall.Signal) {
	must(0, s.workers[0].running.Process.Signal(signal))
	<-s.exited
}

// run runs a command on the data folder, and returns all that it said.
func (s *site) run(args ...string) (said string, ok bool) {
	output, err := exec.Command(s.wardcast, append(args, "--data", s.data())...).CombinedOutput()
	return string(output), err == nil
}

func (s *site) mustRun(args ...string) string {
	s.t.Helper()
	said, ok := s.run(args...)
	if !ok {
		s.t.Fatalf("%s: %s", args, said)
	}
	return said
}

// expire drops what the checkpoints and the store had at the last stop, as retention does.
func (s *site) expire(ledger []byte) {
	var at struct{ Last map[string]uint64 }
	must(0, json.Unmarshal(ledger, &at))
	conn := must(nats.Connect(string(must(os.ReadFile(filepath.Join(s.data(), "nats.url"))))))
	defer conn.Close()
	s.send(nil, "stored", 0)
	for _, name := range []string{"WARDCAST_LOG", "WARDCAST_OUT"} {
		stream := must(must(jetstream.New(conn)).Stream(s.t.Context(), name))
		must(0, stream.Purge(s.t.Context(), jetstream.WithPurgeSequence(at.Last[name]+1)))
	}
}

// A story is what a site went through before it is damaged, and what it should come to afterwards.
type story struct {
	name    string
	*site          // stopped; its folder "older" is its data at an earlier stop
	revoked string // a token that is in the backup
	erased  bool   // so is erasedPatient
	want    map[string]map[string]any
	pages   []any
}

const erasedPatient, latePatient, monitoredPatient = "erased", "late", "monitored"

func critical(patient string, at time.Time) []clinical.Event {
	return []clinical.Event{
		{Time: at, Patient: patient, Stay: patient, Kind: clinical.Admit, Ward: "a", Level: clinical.WardLevel},
		{Time: at, Patient: patient, Stay: patient, Kind: clinical.Observation, Code: "potassium", Value: clinical.Number(7.5), Unit: "mmol/L"},
	}
}

// pulses are what a bedside monitor sends until a moment.
func pulses(until time.Time) []clinical.Event {
	events := []clinical.Event{{Time: opening, Patient: monitoredPatient, Stay: monitoredPatient, Kind: clinical.Admit, Ward: "a"}}
	for at := opening; at.Before(until); at = at.Add(2 * time.Minute) {
		events = append(events, clinical.Event{Time: at, Patient: monitoredPatient, Stay: monitoredPatient, Kind: clinical.Observation,
			Code: "heart_rate", Value: clinical.Number(float64(70 + len(events)%9)), ID: fmt.Sprint("pulse-", len(events))})
	}
	return events
}

// script returns four batches of events. The last has a critical result, and corrects a pulse that has been sealed by then.
func script() ([][]clinical.Event, *clinical.Cohort) {
	events, cohort := hospital(*seed+1, 10, 4)
	end := events[len(events)-1].Time
	monitored := pulses(end)
	correction := monitored[50]
	correction.Value = clinical.Number(61)
	more := slices.Concat(monitored, critical(latePatient, end))
	for _, e := range append(more, correction) {
		cohort.Add(e)
	}
	events = append(events, more...)
	slices.SortStableFunc(events, func(a, b clinical.Event) int { return a.Time.Compare(b.Time) })
	return slices.Collect(slices.Chunk(append(events, correction), len(events)/4+1)), cohort
}

// tell sends the first three batches, with a stop after the first and a backup after the second.
func tell(s *site, batches [][]clinical.Event, expired, erased bool, end syscall.Signal) *story {
	st, ctx := &story{site: s, erased: erased}, s.t.Context()
	st.name = fmt.Sprintf("%s, expired=%v, erased=%v", end, expired, erased)
	s.mustStart()
	s.send(batches[0], "stored", 0)
	s.stop(syscall.SIGTERM)
	must(0, os.CopyFS(filepath.Join(s.dir, "older"), os.DirFS(s.data())))
	ledger := must(os.ReadFile(filepath.Join(s.data(), "ledger.json")))
	s.mustStart()
	if expired {
		s.expire(ledger)
	}
	var issued struct{ Token string }
	c := s.workers[0].client()
	must(0, c.Post(ctx, "/tokens", map[string]string{"name": "leaver", "role": "admin"}, &issued))
	s.send(slices.Concat(batches[1], critical(erasedPatient, batches[1][len(batches[1])-1].Time)), "stored", 0)
	s.mustRun("backup", s.backup())
	must(0, c.Do(ctx, http.MethodDelete, "/tokens/leaver", "", nil, nil))
	if st.revoked = issued.Token; erased {
		must(0, c.Do(ctx, http.MethodDelete, "/patients/"+erasedPatient, "", nil, nil))
	}
	s.send(batches[2], "stored", 0)
	s.probePaging(0, 0)
	s.stop(end)
	return st
}

// A harm damages a stopped site's files.
type harm struct {
	name  string
	names string // what a refusal must name
	do    func(s *site, random *rand.Rand)
}

func harms() []harm {
	blocks := func(dir string) []string {
		files := must(filepath.Glob(filepath.Join(dir, "msgs", "*.blk")))
		slices.SortFunc(files, func(a, b string) int { return 1000*(len(a)-len(b)) + strings.Compare(a, b) })
		return files
	}
	halve := func(path string) { must(0, os.Truncate(path, must(os.Stat(path)).Size()/2)) }
	flip := func(path string, random *rand.Rand) {
		if data := must(os.ReadFile(path)); len(data) > 0 {
			data[random.IntN(len(data))] ^= 1 << random.IntN(8)
			must(0, os.WriteFile(path, data, 0o600))
		}
	}
	remove := func(s *site, pattern string) {
		for _, path := range must(filepath.Glob(filepath.Join(s.data(), pattern))) {
			must(0, os.RemoveAll(path))
		}
	}
	age := func(s *site, name string) {
		remove(s, name+"*")
		must(0, os.Rename(filepath.Join(s.dir, "older", name), filepath.Join(s.data(), name)))
	}
	all := []harm{
		{"delete the store", "The store", func(s *site, _ *rand.Rand) { remove(s, "store.db*") }},
		{"put back an older store", "The store", func(s *site, _ *rand.Rand) { age(s, "store.db") }},
		{"cut the store short", "store", func(s *site, _ *rand.Rand) { remove(s, "store.db-*"); halve(filepath.Join(s.data(), "store.db")) }},
		{"delete all streams", "WARDCAST_LOG", func(s *site, _ *rand.Rand) { remove(s, "nats") }},
		{"put back all streams, older", "WARDCAST_LOG", func(s *site, _ *rand.Rand) { age(s, "nats") }},
		{"flip a bit of the ledger", "ledger", func(s *site, random *rand.Rand) { flip(filepath.Join(s.data(), "ledger.json"), random) }},
	}
	for _, stream := range []string{"WARDCAST_LOG", "WARDCAST_STATE", "WARDCAST_BLOCKS", "WARDCAST_OUT", "WARDCAST_ALERTS", "WARDCAST_IN", "KV_wardcast", "OBJ_wardcast"} {
		folder, names := filepath.Join("nats", "jetstream", "$G", "streams", stream), stream
		in := func(s *site) string { return filepath.Join(s.data(), folder) }
		all = append(all,
			harm{"halve the last file of " + stream, names, func(s *site, _ *rand.Rand) { halve(blocks(in(s))[len(blocks(in(s)))-1]) }},
			harm{"flip a bit of " + stream, names, func(s *site, random *rand.Rand) { flip(blocks(in(s))[random.IntN(len(blocks(in(s))))], random) }},
			harm{"flip a bit of the description of " + stream, names, func(s *site, random *rand.Rand) { flip(filepath.Join(in(s), "meta.inf"), random) }},
			harm{"delete " + stream, names, func(s *site, _ *rand.Rand) { must(0, os.RemoveAll(in(s))) }},
			harm{"put back an older " + stream, names, func(s *site, _ *rand.Rand) { age(s, folder) }},
		)
	}
	return all
}

// TestDamage damages a stopped process's files. It must then come to the undisturbed result, or refuse
// and name the cause. After a refusal, the command that it advises must bring back every open stay.
func TestDamage(t *testing.T) {
	testenv.Slow(t)
	random, blank := rand.New(rand.NewPCG(*seed, 1)), &site{}
	blank.wardcast, blank.model = build(t)
	batches, cohort := script()
	var stories []*story
	for i := range min(8, max(2, *damageCount/4)) {
		st := tell(blank.copy(t), batches, i&1 == i>>2, i&2 != 0, []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL}[i&1])
		calm := st.copy(t)
		calm.mustRun("check")
		calm.mustStart()
		calm.send(batches[3], "stored", 0)
		calm.probePaging(1, 0)
		st.want = calm.outcome(cohort, 0)
		calm.awaitPage(st.want[latePatient])
		for key := range calm.pager.heard.Range {
			if !strings.HasPrefix(key.(string), "probe") && st.pager.check(key) != nil {
				st.pages = append(st.pages, key)
			}
		}
		calm.stop(syscall.SIGKILL)
		stories = append(stories, st)
	}

	kinds, endings := harms(), map[string]int{}
	random.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
	var mu sync.Mutex
	t.Cleanup(func() {
		for _, ending := range slices.Sorted(maps.Keys(endings)) {
			t.Logf("%d times: %s", endings[ending], ending)
		}
	})
	for i := range *damageCount {
		h, random := kinds[i%len(kinds)], rand.New(rand.NewPCG(*seed, uint64(i)))
		st := stories[random.IntN(len(stories))]
		t.Run(fmt.Sprintf("%d %s; %s", i, h.name, st.name), func(t *testing.T) {
			t.Parallel()
			s := st.copy(t)
			h.do(s, random)
			ending := s.endure(st, h, batches, cohort, random)
			mu.Lock()
			defer mu.Unlock()
			endings[ending]++
		})
	}
}

// endure takes a damaged site to the end of its story, and says how.
func (s *site) endure(st *story, h harm, batches [][]clinical.Event, cohort *clinical.Cohort, random *rand.Rand) (ending string) {
	t := s.t
	checked, whole := s.run("check")
	refusal, said := s.start(), ""
	if ending = "started, with the undisturbed result"; refusal != "" {
		if whole || !strings.Contains(refusal, h.names) || !strings.Contains(checked, h.names) {
			t.Fatalf("%s is not named by both of\ncheck: %s\nserve: %s", h.names, checked, refusal)
		}
		if said, ok := s.run("backup", filepath.Join(s.dir, "damaged.zip")); ok {
			t.Errorf("the damage was backed up: %s", said)
		}
		if strings.Contains(refusal, "Move it out") {
			for _, path := range must(filepath.Glob(filepath.Join(s.data(), "store.db*"))) {
				must(0, os.Remove(path))
			}
		}
		remedy := [][]string{{"restore", s.backup()}, {"check", "--repair"}}[random.IntN(2)]
		said, ending = s.mustRun(remedy...), "refused by name, and mended by "+remedy[0]
		t.Log(refusal, said)
		s.mustRun("check")
		s.mustStart()
	}
	s.send(batches[3], "stored", 0)
	got, want := map[string]map[string]any{}, map[string]map[string]any{}
	if refusal == "" {
		got, want = s.outcome(cohort, 0), st.want
		for _, key := range st.pages {
			s.awaitNotice(key.(string))
		}
	} else {
		// Alerts may have started afresh, and past stays may be gone with the store.
		for stay, undisturbed := range st.want {
			if undisturbed["open"] == true {
				got[stay], want[stay] = chartOf(must(s.stay(t.Context(), stay, 0))), chartOf(undisturbed)
			}
		}
		s.awaitPage(st.want[latePatient])
	}
	if diff := cmp.Diff(want, got); diff != "" || len(want) < 5 {
		t.Errorf("%d stays (-undisturbed +got):\n%s", len(want), diff)
	}
	s.checkNothingRevived(st)
	if s.stop(syscall.SIGKILL); refusal == "" || strings.Contains(h.name, "store") && !strings.Contains(said, "History lacks") {
		s.checkStore(s.data(), cohort)
	}
	return ending
}

func chartOf(stay map[string]any) map[string]any {
	chart := map[string]any{}
	for _, field := range []string{"ward", "open", "events", "latest", "news2", "forecast", "chart"} {
		chart[field] = stay[field]
	}
	return chart
}

// awaitPage waits for the first page of a stay's first alert.
func (s *site) awaitPage(stay map[string]any) {
	var alerts []struct{ ID string }
	must(0, json.Unmarshal([]byte(stay["alerts"].(string)), &alerts))
	s.eventually("the page of a critical result", func(context.Context) error { return s.pager.check(alerts[0].ID + "-1") })
}

func (s *site) checkNothingRevived(st *story) {
	c, ctx := s.workers[0].client(), s.t.Context()
	if st.erased && errors.Join(gone(c.Get(ctx, "/stays/"+erasedPatient, nil)), gone(c.Get(ctx, "/patients/"+erasedPatient, nil))) != nil {
		s.t.Error("the erased patient is back")
	}
	request := must(http.NewRequestWithContext(ctx, http.MethodGet, c.To+"/api/v1/alerts", nil))
	request.Header.Set("Authorization", "Bearer "+st.revoked)
	response, err := http.DefaultClient.Do(request)
	must(0, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusUnauthorized {
		s.t.Errorf("the revoked token gets %s", response.Status)
	}
}
