package service

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver/delivertest"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/internal/client"
	"github.com/wardcast/wardcast/service/config"
	"github.com/wardcast/wardcast/store"
)

// configured is a running process with a file of its own.
type configured struct {
	*Service
	t    *testing.T
	path string
	api  client.Client
	stop func()
}

func configure(t *testing.T, o Options, text string) configured {
	c := configured{t: t, path: filepath.Join(t.TempDir(), "wardcast.yaml")}
	c.write(text)
	o.Config = must(config.Load(c.path))
	c.Service, c.stop = stoppable(t, local(t, o))
	t.Setenv("WARDCAST_TOKEN", token)
	c.api = client.Client{To: c.URL}
	return c
}

func (c configured) write(text string) {
	if err := os.WriteFile(c.path, []byte(text), 0o600); err != nil {
		c.t.Fatal(err)
	}
}

// reload insists on pieces of the outcome, or of the refusal.
func (c configured) reload(pieces ...string) {
	c.t.Helper()
	var done gateway.Reload
	err := c.api.Post(c.t.Context(), "/configuration/reload", nil, &done)
	for _, piece := range pieces {
		if got := fmt.Sprintln(done, err); !strings.Contains(got, piece) {
			c.t.Fatalf("the reload gave %q, which lacks %q", got, piece)
		}
	}
}

func (c configured) urgent() int { return c.Stream.Config.Settings().Rules.Default.NEWS2.Urgent }

func TestAReloadAppliesWhatItCanAndNamesTheRest(t *testing.T) {
	const first = "feeds: {other_codes: reject}\n"
	hangups := make(chan os.Signal)
	c := configure(t, Options{Hangups: hangups}, first)
	c.reload("no change <nil>")
	var receipt gateway.Receipt
	call(t, c.Service, http.MethodPost, "/api/v1/events?wait=true", fmt.Sprintf(`{"time":%[1]q,"patient":"p","stay":"s","kind":"admit","ward":"east"}
{"time":%[1]q,"patient":"p","stay":"s","kind":"observation","code":"V09","value":26}`, time.Now().UTC().Format(time.RFC3339)), &receipt)
	replay := func() (done gateway.Replayed) {
		call(t, c.Service, http.MethodPost, "/api/v1/rejections/replay", "", &done)
		return done
	}

	const mended = "feeds: {other_codes: reject, codes: {V09: resp_rate}}\nalerts: {news2: {urgent: 4}}\ncapacity: {wards: {east: 12}}\n"
	c.write(mended + "zone: Mars/Olympus\nretention: {log: 1h}\n")
	c.reload("nothing was changed", c.path+":4: zone", c.path+":5: retention.log")
	if done := replay(); done.Replayed != 1 || done.Cleared != 0 || c.urgent() != 5 {
		t.Fatalf("after a refused reload: %+v, and urgent is %d", done, c.urgent())
	}

	c.write(mended + "retention: {log: 2d}\n")
	c.reload("now in force: alerts, capacity, feeds; not in force until a restart: retention <nil>")
	var wards struct{ Wards []gateway.Ward }
	call(t, c.Service, http.MethodGet, "/api/v1/wards", "", &wards)
	if done := replay(); done.Cleared != 1 || c.urgent() != 4 || *wards.Wards[0].Capacity != 12 {
		t.Fatalf("after the reload: %+v, urgent is %d, and the wards are %+v", done, c.urgent(), wards)
	}
	c.reload("no change; not in force until a restart: retention")

	c.write("feeds:\n  variables: [{name: pain, unit: '{score}'}]\n  codes: {P: pain}\ncapacity: {wards: {east: 9}}\n")
	c.reload("now in force: capacity; not in force until a restart: alerts, feeds, feeds.variables <nil>")

	c.write(first) // rules that the service has had before
	hangups <- syscall.SIGHUP
	var trail []store.Access
	eventually(t, "the signal's reload is audited", func() bool {
		trail, _, _ = c.Store.Audit(t.Context(), store.AuditFilter{Action: "reload configuration"})
		return len(trail) == 6
	})
	if trail[0].Who != "SIGHUP" || !strings.Contains(trail[0].Detail, "alerts") || trail[4].Status != http.StatusUnprocessableEntity || c.urgent() != 5 {
		t.Errorf("urgent is %d, after %+v", c.urgent(), trail)
	}
}

// routedTo has two channels, and sends the ward east's pages to one of them.
func routedTo(web *delivertest.Web, east, other string) string {
	return fmt.Sprintf(`alerts: {gather: 0s}
channels: {%[2]s: {webhook: {url: "%[1]s/%[2]s"}}, %[3]s: {webhook: {url: "%[1]s/%[3]s"}}}
routes: [{channels: [%[2]s], wards: [east]}, {channels: [%[3]s], otherwise: true}]
`, web.URL, east, other)
}

func paged(web *delivertest.Web, alert string, recipients ...string) bool {
	return slices.ContainsFunc(recipients, func(name string) bool {
		return slices.ContainsFunc(web.Taken("/"+name), func(n alerts.Notice) bool { return n.ID == alert && n.Change == alerts.Raised })
	})
}

func TestAReloadLosesNoPage(t *testing.T) {
	web := delivertest.NewWeb(t)
	c := configure(t, Options{}, routedTo(web, "dead", "a"))
	web.Answer("/dead", http.StatusInternalServerError)
	owed := report(t, c.Service, "owed", "potassium", 7.2)
	eventually(t, "the page has failed once", func() bool { return web.Refusals("/dead") > 0 })
	c.write(routedTo(web, "a", "dead")) // both channels stay
	c.reload("now in force: routes <nil>")
	eventually(t, "the owed page takes the new route", func() bool { return paged(web, owed, "a") })

	var raised []string
	var feed sync.WaitGroup
	reloaded := make(chan struct{})
	feed.Go(func() {
		for i := 0; ; i++ {
			raised = append(raised, report(t, c.Service, fmt.Sprint("p", i), "potassium", 7.2))
			select {
			case <-reloaded:
				return
			default:
			}
		}
	})
	for _, names := range slices.Repeat([][2]string{{"b", "a"}, {"a", "b"}, {"c", "d"}, {"d", "c"}}, 4) {
		c.write(routedTo(web, names[0], names[1]))
		c.reload("routes <nil>")
	}
	close(reloaded)
	feed.Wait()
	for _, alert := range raised {
		eventually(t, "each page arrives", func() bool { return paged(web, alert, "a", "b", "c", "d") })
	}
	t.Log(len(raised), "alerts were raised during the reloads")
}

func TestAReloadReachesEveryProcessOrNone(t *testing.T) {
	web := delivertest.NewWeb(t)
	shared := Options{NATS: natsServer(t, &server.Options{}).ClientURL()}
	leader, other := configure(t, shared, ""), configure(t, shared, "")
	eventually(t, "they hear each other", func() bool { return len(other.Stream.Processes.Living()) == 2 })
	changed := strings.Replace(routedTo(web, "a", "b"), "gather: 0s", "gather: 0s, news2: {urgent: 4}", 1)

	other.write(changed)
	other.reload("nothing was changed", other.URL+"): "+other.path+" differs from the file of", leader.URL)
	leader.write("routs: []\n")
	other.reload("nothing was changed", leader.URL+"): "+leader.path+":1:")
	if other.Stream.Outbox.HasChannels() || other.urgent() != 5 {
		t.Fatal("a refused reload has changed something")
	}

	leader.write(changed)
	other.reload(leader.URL+"): now in force: alerts, channels, routes", other.URL+"): now in force: alerts, channels, routes")
	first := report(t, other.Service, "p1", "potassium", 7.2)
	eventually(t, "the leader pages", func() bool { return paged(web, first, "a") })
	leader.stop()
	second := report(t, other.Service, "p2", "potassium", 7.2)
	eventually(t, "its successor pages", func() bool { return paged(web, second, "a") })
	if other.urgent() != 4 {
		t.Error("the rules were not reloaded")
	}
}
