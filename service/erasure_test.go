package service

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/internal/client"
	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/store"
	"github.com/wardcast/wardcast/store/storetest"
)

// filesWith returns the files under a folder that hold a text, as it is or in base64.
func filesWith(dir, text string) (paths []string) {
	forms := [][]byte{[]byte(text)}
	for shift := range 3 {
		forms = append(forms, []byte(base64.StdEncoding.EncodeToString([]byte(text[shift:][:(len(text)-shift)/3*3]))))
	}
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		data, _ := os.ReadFile(path) // folders, and files that have just gone, hold nothing
		if slices.ContainsFunc(forms, func(form []byte) bool { return bytes.Contains(data, form) }) {
			paths = append(paths, strings.TrimPrefix(path, dir))
		}
		return nil
	})
	return paths
}

func TestAnErasedPatientIsInNoFile(t *testing.T) {
	testenv.Slow(t)
	const name, bed, word, reason = "Zebediah Quillfeather", "bed-of-the-erased", "a-private-finding", "a-nurse's-private-remark"
	t.Setenv(client.TokenVariable, token)
	heard := make(chan []byte, 1000)
	pager := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { heard <- must(io.ReadAll(r.Body)) }))
	defer pager.Close()
	options, others := local(t, Options{EventClock: true, Webhook: pager.URL}), days(3)
	at := others[1][len(others[1])-1].Time
	observe := func(code string, value clinical.Value, id string) clinical.Event {
		return clinical.Event{Time: at, Patient: "erased-1", Kind: clinical.Observation, Code: code, Value: value, ID: id}
	}
	admit := clinical.Event{Time: at, Patient: "erased-1", Stay: "erased-stay", Kind: clinical.Admit, Ward: "a", Bed: bed, Name: name}
	theirs := []clinical.Event{admit, observe("potassium", clinical.Number(7.5), "")}
	for i := range 3000 { // too much for one message
		theirs = append(theirs, observe("finding", clinical.Word(word), fmt.Sprintf("%0400d", i)))
	}
	s := must(Open(t.Context(), options))
	send(t, s, others[0], others[1], theirs)
	s.Close() // so that there are checkpoints, which the next ones overwrite
	s = must(Open(t.Context(), options))
	send(t, s, []clinical.Event{{Time: at, Patient: "erased-1", Kind: clinical.Merge, Value: clinical.Word("erased-2")}})
	s.Close()

	s = running(t, must(Open(t.Context(), options)))
	conn := must(nats.Connect(s.NATSURL, nats.Token(token)))
	defer conn.Close()
	alert := must(s.Stream.Queries.Stay(t.Context(), "erased-stay")).Alerts[0]
	must(s.Stream.Log.Act(t.Context(), alerts.Action{Alert: alert.ID, Kind: alerts.Ack, By: "nurse", Reason: reason}))
	must(must(jetstream.New(conn)).Publish(t.Context(), "wardcast.in.events", ingest.AppendJSON(nil, &admit)))
	must(0, s.Stream.Inbox.Routed(t.Context()))
	send(t, s)
	before := contents(t, s)
	found := strings.Join(slices.Concat(filesWith(options.Data, name), filesWith(options.Data, bed)), " ")
	for _, part := range []string{"WARDCAST_LOG", "WARDCAST_OUT", "WARDCAST_ALERTS", "WARDCAST_STATE", "OBJ_wardcast", "store.db"} {
		if !strings.Contains(found, part) {
			t.Errorf("before the erasure, the search finds nothing in %s: %s", part, found)
		}
	}

	must(0, client.Client{To: s.URL}.Do(t.Context(), http.MethodDelete, "/patients/erased-2", "", nil, nil))
	for _, secret := range []string{name, bed, word, reason, "erased-stay"} {
		for deadline := time.Now().Add(20 * time.Second); len(filesWith(options.Data, secret)) > 0; time.Sleep(100 * time.Millisecond) {
			if time.Now().After(deadline) { // the server removes some files just after it has answered
				t.Fatalf("%q is still in %v", secret, filesWith(options.Data, secret))
			}
		}
	}
	for notice := (alerts.Notice{}); notice.ID != alert.ID || notice.State != alerts.Resolved; {
		select {
		case body := <-heard:
			notice = alerts.Notice{}
			must(0, json.Unmarshal(body, &notice))
			if notice.Change == alerts.Erased && (bytes.Contains(body, []byte("erased-")) || bytes.Contains(body, []byte(bed)) || len(notice.Inputs) > 0) {
				t.Errorf("the pager heard %s", body)
			}
		case <-time.After(time.Minute):
			t.Fatal("the pager keeps the alert")
		}
	}
	if census := must(s.Stream.Queries.Census(t.Context(), "")); len(census) == 0 || len(census) != strings.Count(before, `"news2": {`)-1 {
		t.Errorf("%d other patients are left", len(census))
	}
	must(Check(t.Context(), options))
}

func TestAPatientWhoseHistoryHasExpiredCanBeErased(t *testing.T) {
	testenv.Slow(t)
	t.Setenv(client.TokenVariable, token)
	s, at := running(t, must(Open(t.Context(), local(t, Options{EventClock: true})))), time.Date(2020, 2, 1, 0, 0, 0, 0, time.UTC)
	send(t, s, []clinical.Event{
		{Time: at, Patient: "p", Stay: "s", Kind: clinical.Admit, Ward: "a"},
		{Time: at.Add(time.Hour), Patient: "p", Stay: "s", Kind: clinical.Discharge, Value: clinical.Word("alive")},
	})
	must(0, s.Store.Expire(t.Context(), at.AddDate(1, 0, 0)))
	c := client.Client{To: s.URL}
	if err := c.Do(t.Context(), http.MethodDelete, "/patients/p", "", nil, nil); err != nil {
		t.Fatal(err)
	}
	if c.Get(t.Context(), "/stays/s", nil) == nil || c.Do(t.Context(), http.MethodDelete, "/patients/p", "", nil, nil) == nil {
		t.Error("the patient is still there, or an unknown id was reported as erased")
	}
}

func TestAWipedClickHouseIsRefilledWhileTheFeedIsQuiet(t *testing.T) {
	clickhouse := storetest.ClickHouse(t)
	s := running(t, must(Open(t.Context(), local(t, Options{EventClock: true, ClickHouse: clickhouse.DSN("wardcast")}))))
	events := days(2)
	send(t, s, events...)
	export := func() (store.Batch, error) { return s.Store.Export(t.Context(), events[0][0].Patient) }
	want := len(must(export()).Events)
	clickhouse.Wipe()
	clickhouse.Start()
	eventually(t, "the store is refilled", func() bool {
		status, _ := s.Stream.Health.Status(t.Context()) // which makes the tables again
		rows, err := export()
		return err == nil && len(rows.Events) == want && status.Unstored == 0 && status.StoreError == ""
	})
}
