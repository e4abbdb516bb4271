package monitor_test

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/monitor"
)

var patients = []string{"a", "b", "c"}

// host runs a Monitor as a worker does: it delivers handoffs, and keeps checkpoints.
type host struct {
	*monitor.Monitor
	seq     uint64
	saved   map[string][]byte
	blocks  map[blockKey][]byte
	notices []alerts.Notice
}

type blockKey struct {
	patient string
	block   clinical.Block
}

func newHost() *host {
	return &host{Monitor: monitor.New(monitor.Settings{Rules: alerts.Defaults()}), saved: map[string][]byte{}, blocks: map[blockKey][]byte{}}
}

func (h *host) recall(ids ...string) {
	for _, id := range ids {
		if data := h.saved[id]; data != nil {
			must(0, h.Restore(data))
		}
	}
}

func (h *host) step(in monitor.Input) {
	for queue := []monitor.Input{in}; len(queue) > 0; queue = queue[1:] {
		in := queue[0]
		for _, e := range in.Events {
			h.recall(e.Patient)
		}
		if in.Handoff != nil {
			h.recall(in.Handoff.To)
		}
		h.seq++
		in.Seq = h.seq
		for patient, recall := range h.Recalls(&in) {
			for _, block := range recall.Blocks() {
				if packed := h.blocks[blockKey{patient, block}]; recall.Wants(block, packed) {
					must(0, h.Unseal(patient, block, packed))
				}
			}
		}
		h.Step(&in)
		out := h.Drain()
		for _, r := range out.Rejections {
			panic(r.Reason)
		}
		for _, erased := range out.Erased {
			delete(h.saved, erased.Patient)
		}
		for _, handoff := range out.Handoffs {
			queue = append(queue, monitor.Input{Handoff: new(throughJSON(handoff))})
		}
		h.notices = append(h.notices, out.Notices...)
	}
}

func (h *host) save() {
	unsaved, _ := h.Unsaved()
	for _, id := range unsaved {
		saved := must(h.Save(id))
		h.saved[id] = saved.Data
		for block, packed := range saved.Blocks {
			h.blocks[blockKey{id, block}] = packed
		}
	}
}

func (h *host) restart() {
	h.save()
	head := throughJSON(h.Head())
	head.Settings.Models = h.Settings().Models // as a worker loads them
	h.Monitor = must(monitor.Resume(head))
	h.recall(head.Active...)
}

func (h *host) told() (lines []string) {
	for _, n := range h.notices {
		lines = append(lines, string(must(json.Marshal(n))))
	}
	slices.Sort(lines)
	return lines
}

func throughJSON[T any](value T) (copied T) {
	must(0, json.Unmarshal(must(json.Marshal(value)), &copied))
	return copied
}

func pick[T any](t *rapid.T, what string, among ...T) T {
	return rapid.SampledFrom(among).Draw(t, what)
}

func anyEvent(t *rapid.T, now time.Time) clinical.Event {
	reading := func(code string, x float64) clinical.Event {
		return clinical.Event{Kind: clinical.Observation, Code: code, Value: clinical.Number(x)}
	}
	e := pick(t, "event",
		clinical.Event{Kind: clinical.Admit, Ward: "east"}, reading("spo2", 80), reading("spo2", 98), reading("heart_rate", 140),
		reading("potassium", 7), reading("potassium", 4), clinical.Event{Kind: clinical.Transfer, Ward: "west"},
		clinical.Event{Kind: clinical.Discharge, Value: clinical.Word("alive")},
		clinical.Event{Kind: clinical.Merge, Value: clinical.Word(pick(t, "survivor", patients...))})
	e.Patient, e.Time, e.Received = pick(t, "patient", patients...), now.Add(-pick(t, "delay", 0, 2*time.Hour)), now
	if e.Kind != clinical.Merge {
		e.Stay, e.ID, e.Retracted = pick(t, "stay", "", "s"+e.Patient, "shared"), pick(t, "id", "", "", "x"+e.Patient), pick(t, "retracted", false, false, false, true)
	}
	return e
}

func TestRestartsChangeNoNoticeOfAnyHistory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		steady, restless, now := newHost(), newHost(), opening
		for range rapid.IntRange(1, 40).Draw(t, "steps") {
			now = now.Add(pick(t, "gap", time.Second, 20*time.Minute, 5*time.Hour))
			in := monitor.Input{Now: now}
			switch kind := rapid.IntRange(0, 9).Draw(t, "kind"); {
			case kind == 9:
				in.Handoff = &monitor.Handoff{To: pick(t, "erased", patients...), Erase: true}
			case kind == 8 && len(steady.notices) > 0:
				in.Action = &alerts.Action{Alert: steady.notices[len(steady.notices)-1].ID, Kind: pick(t, "action", alerts.Ack, alerts.Resolve)}
			default:
				in.Events = []clinical.Event{anyEvent(t, now)}
			}
			steady.step(in)
			restless.step(in)
			restless.restart()
		}
		if diff := cmp.Diff(steady.told(), restless.told()); diff != "" {
			t.Fatal(diff)
		}
		latest := map[string]alerts.Notice{}
		for _, n := range steady.notices {
			if n.Revision != latest[n.ID].Revision+1 {
				t.Fatalf("%+v follows %+v", n, latest[n.ID])
			}
			latest[n.ID] = n
		}
		for _, n := range latest {
			if _, held := steady.Alert(n.ID); !held && n.State != alerts.Resolved {
				t.Fatalf("an alert vanished without a notice: %+v", n)
			}
		}
	})
}

func TestAnAdmissionThatReturnsAfterARestartReusesNoKey(t *testing.T) {
	h, in := newHost(), crash("p", opening, true)
	in.Events[0].ID, in.Events[1].Stay = "a", ""
	withdrawn, again := in.Events[0], in.Events[0]
	withdrawn.Retracted, withdrawn.Issued, again.ID = true, opening.Add(time.Minute), "b"
	h.step(*in)
	h.step(monitor.Input{Events: []clinical.Event{withdrawn}})
	h.restart()
	h.step(monitor.Input{Events: []clinical.Event{again}})
	if n := h.notices; len(n) != 3 || !n[2].Page || n[2].Key == n[0].Key {
		t.Errorf("notices: %+v", n)
	}
}

func TestAMergeClosesTheAlertsOfAStayThatTheSurvivorCancelled(t *testing.T) {
	h, in := newHost(), crash("merged", opening, true)
	in.Events[1].Stay = ""
	h.step(*in)
	h.step(monitor.Input{Events: []clinical.Event{
		{Time: opening, Patient: "survivor", Stay: "s", Kind: clinical.Admit, Retracted: true},
		{Time: opening, Patient: "merged", Kind: clinical.Merge, Value: clinical.Word("survivor")},
	}})
	if n := h.notices; len(n) != 2 || n[1].State != alerts.Resolved {
		t.Errorf("notices: %+v", n)
	}
}
