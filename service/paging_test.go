package service

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/alerts/deliver/delivertest"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/simulate"
	"github.com/wardcast/wardcast/forecast/train"
	"github.com/wardcast/wardcast/internal/client"
	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/service/config"
	"github.com/wardcast/wardcast/store/storetest"
)

// stoppable serves until stop is called or the test ends.
func stoppable(t *testing.T, o Options) (s *Service, stop func()) {
	s = must(Open(t.Context(), o))
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- s.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			t.Error(err)
		}
		s.Close()
	})
	t.Cleanup(stop)
	return s, stop
}

func natsServer(t *testing.T, o *server.Options) *server.Server {
	o.Host, o.NoSigs, o.JetStream = "127.0.0.1", true, true
	if o.StoreDir == "" {
		o.Port, o.StoreDir = server.RANDOM_PORT, t.TempDir()
	}
	s := must(server.NewServer(o))
	s.Start()
	t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	if !s.ReadyForConnections(time.Minute) {
		t.Fatal("NATS did not start")
	}
	return s
}

func freeAddress() *net.TCPAddr {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr)
}

// natsCluster starts three servers, and returns their URLs.
func natsCluster(t *testing.T) string {
	var routes []*url.URL
	var urls []string
	ports := []*net.TCPAddr{freeAddress(), freeAddress(), freeAddress()}
	for _, at := range ports {
		routes = append(routes, &url.URL{Scheme: "nats", Host: at.String()})
	}
	for i, at := range ports {
		cluster := server.ClusterOpts{Name: "test", Host: "127.0.0.1", Port: at.Port}
		urls = append(urls, natsServer(t, &server.Options{ServerName: fmt.Sprint("n", i), Cluster: cluster, Routes: routes}).ClientURL())
	}
	return strings.Join(urls, ",")
}

// visit returns the status and text of a page.
func visit(t *testing.T, s *Service, path string) (int, string) {
	request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, s.URL+path, nil))
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func awaitText(t *testing.T, s *Service, path string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		eventually(t, path+" shows "+text, func() bool { _, page := visit(t, s, path); return strings.Contains(page, text) })
	}
}

// report admits a patient if need be and sends one result, and returns the id of the stay's alert.
func report(t *testing.T, s *Service, patient, code string, value float64) string {
	t.Helper()
	now := time.Now().UTC().Truncate(time.Microsecond)
	events := []clinical.Event{
		{Time: now.Truncate(time.Hour), Patient: patient, Stay: patient, Kind: clinical.Admit, Ward: "east", ID: "admission"},
		{Time: now, Patient: patient, Stay: patient, Kind: clinical.Observation, Code: code, Value: clinical.Number(value)},
	}
	eventually(t, "the events are processed", func() bool {
		return s.Stream.Log.Submit(t.Context(), events, nil) == nil && s.Stream.Log.Settle(t.Context()) == nil
	})
	var list struct{ Alerts []alerts.Alert }
	call(t, s, http.MethodGet, "/api/v1/alerts?rule=critical_lab&stay="+patient, "", &list)
	return list.Alerts[0].ID
}

func TestDeliveryAsAWhole(t *testing.T) {
	testenv.Slow(t)
	t.Run("one process", func(t *testing.T) { testDelivery(t, []Options{local(t, Options{})}) })
	t.Run("a cluster with ClickHouse", func(t *testing.T) {
		shared := Options{ClickHouse: storetest.ClickHouse(t).DSN("wardcast"), NATS: natsCluster(t)}
		testDelivery(t, []Options{local(t, shared), local(t, shared)})
	})
}

func testDelivery(t *testing.T, processes []Options) {
	const well, full, slow = "well@example.org", "full@example.org", "slow@example.org"
	mail, web := delivertest.NewMail(t, nil), delivertest.NewWeb(t)
	mail.Answer(full, 452)
	mail.Answer(slow, delivertest.Hang)
	web.Answer("/hook", http.StatusInternalServerError)
	web.Answer("/locked", http.StatusForbidden)
	services, stops := make([]*Service, len(processes)), make([]func(), len(processes))
	start := func(hook string) { // one process at a time, as in an upgrade
		for i, o := range processes {
			if stops[i] != nil {
				stops[i]()
			}
			o.Config = config.Default()
			o.Config.Rules.Default.Gather = 0
			o.Config.Delivery.Channels = map[string]deliver.Target{
				"mail":   {Email: &deliver.Email{Server: mail.Address, TLS: "none", From: "w@example.org", To: []string{full, slow, well}}},
				hook:     {Webhook: &deliver.Webhook{URL: web.URL + "/" + hook}},
				"locked": {Webhook: &deliver.Webhook{URL: web.URL + "/locked"}},
			}
			services[i], stops[i] = stoppable(t, o)
		}
	}
	heard := func(path string) (keys []string) {
		for _, n := range web.Taken(path) {
			keys = append(keys, n.Key)
		}
		return slices.Sorted(slices.Values(keys))
	}
	expectHeard := func(path string, want ...string) {
		t.Helper()
		slices.Sort(want)
		eventually(t, path+" hears its notices", func() bool { return len(heard(path)) >= len(want) })
		if got := heard(path); !slices.Equal(got, want) {
			t.Errorf("%s heard %v, want %v", path, got, want)
		}
	}
	start("hook")
	s := services[len(services)-1] // in a cluster, not the one that delivers

	var over string
	for i, potassium := range []float64{6.3, 7.5, 8.7} {
		over = report(t, s, "p", "potassium", potassium)
		eventually(t, "the healthy mailbox gets each page", func() bool { return len(mail.Taken(well)) == i+1 })
	}
	open := report(t, s, "q", "potassium", 7.5)
	awaitText(t, s, "/alerts", "Page not delivered to hook", "Page not delivered to locked", "Page not delivered to mail")
	awaitText(t, s, "/feeds", "mail "+full, "mail "+slow, "Waiting", "Retrying", "<td>east</td>", "Critical result, high: Worsened")
	awaitText(t, s, "/alerts/"+open, ">Paged<")
	if status, _ := visit(t, s, "/readyz"); status != http.StatusOK {
		t.Errorf("failing recipients made the service unready: %d", status)
	}

	must(s.Stream.Log.Act(t.Context(), alerts.Action{Alert: over, Kind: alerts.Resolve, By: "nurse", Reason: "seen"}))
	eventually(t, "the resolution has failed for good on one channel", func() bool {
		var list struct{ Deliveries []deliver.Delivery }
		call(t, s, http.MethodGet, "/api/v1/deliveries?state=failed&channel=locked", "", &list)
		return len(list.Deliveries) == 5
	})
	resolution, page := alerts.Key(over, 4), alerts.Key(open, 1)

	web.Answer("/locked", 0)
	var presses sync.WaitGroup
	for i := range 3 {
		presses.Go(func() { call(t, services[i%len(services)], http.MethodPost, "/api/v1/deliveries/replay", "", new(any)) })
	}
	presses.Wait()
	expectHeard("/locked", resolution, page)

	mail.Answer(full, 0)
	eventually(t, "the full mailbox catches up", func() bool { return len(mail.Taken(full)) >= 2 })
	if letters := strings.Join(mail.Taken(full), ""); !strings.Contains(letters, "<"+resolution+"@") || !strings.Contains(letters, "<"+page+"@") {
		t.Errorf("the full mailbox got:\n%s", letters)
	}
	if copies := strings.Count(strings.Join(mail.Taken(slow), ""), "<"+page+"@"); copies != 1 {
		t.Errorf("the slow mailbox got %d copies", copies)
	}

	mail.Answer(slow, 0)
	start("renamed")
	expectHeard("/renamed", resolution, page)
	expectHeard("/locked", resolution, page)
	eventually(t, "nothing is owed", func() bool {
		_, text := visit(t, services[0], "/feeds")
		_, cards := visit(t, services[0], "/alerts")
		return strings.Contains(text, "None is on record") && !strings.Contains(cards, "not delivered")
	})
}

func TestWithNoChannelNothingSaysPaged(t *testing.T) {
	s, _ := stoppable(t, local(t, Options{}))
	if welcome := must(s.Welcome(t.Context())); !strings.Contains(welcome, "nobody is paged") {
		t.Error(welcome)
	}
	_, page := visit(t, s, "/alerts/"+report(t, s, "p", "potassium", 7.5))
	for _, text := range []string{"Nobody is paged", "Pages nobody: no channel", "No page sent"} {
		if !strings.Contains(page, text) || strings.Contains(page, "Paged") {
			t.Errorf("want %q, and no Paged, in:\n%s", text, page)
		}
	}
}

func TestAModelThatCannotBeLoadedIsAnnouncedAndCanBeUnloaded(t *testing.T) {
	testenv.Slow(t)
	opening := time.Date(2020, 2, 1, 0, 0, 0, 0, time.UTC)
	var past clinical.Cohort
	for e := range must(simulate.New(simulate.Options{Seed: 1, Beds: 60, Start: opening, Full: true})).Until(opening.AddDate(0, 0, 30)) {
		past.Add(e)
	}
	model, web := must(train.Fit(t.Context(), past.Charts(), train.Options{Quick: true})), delivertest.NewWeb(t)
	options := local(t, Options{Model: model, Webhook: web.URL + "/hook"})
	s, stop := stoppable(t, options)
	conn := must(nats.Connect(s.NATSURL, nats.Token(token)))
	must(must(must(jetstream.New(conn)).ObjectStore(t.Context(), "wardcast")).PutString(t.Context(), "model/"+model.ID(), "damaged"))
	conn.Close()
	stop()

	options.Model = nil
	s, _ = stoppable(t, options)
	if welcome := must(s.Welcome(t.Context())); !strings.Contains(welcome, model.ID()+" cannot be loaded") {
		t.Error(welcome)
	}
	hears := func(text string, state alerts.State) {
		t.Helper()
		eventually(t, "the pager hears: "+text, func() bool {
			return slices.ContainsFunc(web.Taken("/hook"), func(n alerts.Notice) bool { return strings.Contains(n.Summary, text) && n.State == state })
		})
	}
	hears("cannot be loaded", alerts.Open)
	report(t, s, "p", "potassium", 7.5)
	hears("Potassium", alerts.Open)
	for _, path := range []string{"/readyz", "/model", "/board", "/stays/p", "/planner"} {
		if status, text := visit(t, s, path); status != http.StatusOK {
			t.Errorf("%s: %d %s", path, status, text)
		}
	}
	t.Setenv(client.TokenVariable, token)
	if err := (client.Client{To: s.URL}).Do(t.Context(), http.MethodDelete, "/model", "", nil, nil); err != nil {
		t.Fatal(err)
	}
	hears("cannot be loaded", alerts.Resolved)
}
