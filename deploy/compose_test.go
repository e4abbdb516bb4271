package deploy

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/store"
	"github.com/wardcast/wardcast/store/storetest"
)

const (
	token        = "0123456789abcdef0123456789abcdef"
	feedPassword = "12e45" // NATS would take this for a number
)

var secrets = []string{"WARDCAST_TOKEN=" + token, "NATS_PASSWORD=1k", "NATS_FEED_PASSWORD=" + feedPassword, "CLICKHOUSE_PASSWORD=" + storetest.Password}

type service struct {
	Command     []string
	Environment map[string]string
	DependsOn   map[string]any `json:"depends_on"`
	Deploy      struct{ Replicas int }
	Volumes     []struct{ Type, Source, Target string }
	Ports       []struct {
		HostIP string `json:"host_ip"`
	}
}

func composeConfig(t *testing.T, env []string) (map[string]service, error) {
	compose := exec.Command(testenv.Program(t, "docker-compose"), "--file", "../docker-compose.yml", "--env-file", os.DevNull, "--profile", "cluster", "config", "--format", "json")
	compose.Env = env
	output, err := compose.Output()
	if err != nil {
		return nil, err
	}
	var config struct{ Services map[string]service }
	err = json.Unmarshal(output, &config)
	return config.Services, err
}

func TestComposeIsClosedByDefault(t *testing.T) {
	for name, s := range must(composeConfig(t, secrets))(t) {
		for _, port := range s.Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("%s is published beyond loopback", name)
			}
		}
	}
	for i, secret := range secrets {
		if _, err := composeConfig(t, slices.Delete(slices.Clone(secrets), i, i+1)); err == nil {
			t.Errorf("compose needs no %s", secret)
		}
	}
}

func TestComposeMakesAReaderOnlyWithAPassword(t *testing.T) {
	for _, password := range []string{"", "secret"} {
		database := must(composeConfig(t, append(slices.Clone(secrets), "CLICKHOUSE_READER_PASSWORD="+password)))(t)["clickhouse"]
		files := map[string][]byte{}
		for _, v := range database.Volumes {
			if name, isUsers := strings.CutPrefix(v.Target, "/etc/clickhouse-server/users.d/"); isUsers {
				files[name] = must(os.ReadFile(v.Source))(t)
			}
		}
		t.Setenv("CLICKHOUSE_READER_PASSWORD", database.Environment["CLICKHOUSE_READER_PASSWORD"])
		dsn := storetest.CurrentWithUsers(t, files).DSN("wardcast")
		history := must(store.Open(t.Context(), dsn))(t)
		check(t, errors.Join(history.Append(t.Context(), oneOfEach(time.Now())), history.Close()))

		reader := storetest.Connect(t, strings.Replace(dsn, "default:", "reader:"+password, 1))
		var events uint64
		if err := reader.QueryRow(t.Context(), "SELECT count() FROM events_in_force").Scan(&events); (events == 2) != (password != "") {
			t.Errorf("with the password %q, the reader counts %d events: %v", password, events, err)
		}
		if reader.Exec(t.Context(), "TRUNCATE TABLE events") == nil {
			t.Error("the reader can empty a table")
		}
	}
}

// TestComposeWiring runs each layout without Docker: the commands, variables and
// files are those of compose, with its hosts and paths moved to this machine.
func TestComposeWiring(t *testing.T) {
	services := must(composeConfig(t, secrets))(t)
	program := filepath.Join(t.TempDir(), "wardcast")
	if output, err := exec.Command("go", "build", "-o", program, "../cmd/wardcast").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, layout := range []string{"wardcast", "cluster"} {
		t.Run(layout, func(t *testing.T) {
			h := newHost(t)
			var broker string
			for name := range services[layout].DependsOn {
				if name != "clickhouse" {
					broker = h.startNATS(name, services[name])
				}
			}
			var urls []string
			for range max(services[layout].Deploy.Replicas, 1) {
				urls = append(urls, h.startWardcast(program, services[layout]))
			}
			for _, url := range urls {
				eventually(t, "readiness", func() bool { return get(url+"/readyz") != "" })
			}
			feedAnAdmission(t, broker)
			for _, url := range urls {
				eventually(t, "the stay", func() bool { return strings.Contains(get(url+"/api/v1/stays/s1"), `"east"`) })
			}
			history := must(store.Open(t.Context(), h.local.Replace(services[layout].Environment["WARDCAST_CLICKHOUSE"])))(t)
			defer history.Close()
			eventually(t, "the stored stay", func() bool { _, err := history.Patient(t.Context(), "s1"); return err == nil })
			checkRulesNameRealMetrics(t, urls[0])
		})
	}
}

// host stands in for Docker.
type host struct {
	t     *testing.T
	local *strings.Replacer
}

func newHost(t *testing.T) *host {
	here := must(os.Getwd())(t)
	pairs := []string{
		"/etc/wardcast/wardcast.yml", filepath.Join(here, "wardcast.yml"), "/etc/wardcast", filepath.Join(here, "nats"),
		"clickhouse://wardcast:" + storetest.Password + "@clickhouse:9000/", storetest.ClickHouse(t).DSN(""),
	}
	for _, name := range []string{"nats", "nats-1", "nats-2", "nats-3"} {
		pairs = append(pairs, name+":4222", freeAddress(t).String(), name+":6222", freeAddress(t).String())
	}
	return &host{t, strings.NewReplacer(pairs...)}
}

func freeAddress(t *testing.T) *net.TCPAddr {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr)
}

func (h *host) command(s service, more ...string) (args []string) {
	for _, arg := range s.Command {
		args = append(args, strings.NewReplacer(more...).Replace(h.local.Replace(arg)))
	}
	return args
}

func (h *host) startNATS(name string, s service) (url string) {
	t := h.t
	for key, value := range s.Environment {
		t.Setenv(key, h.local.Replace(value))
	}
	options := must(server.ConfigureOptions(flag.NewFlagSet(name, flag.ContinueOnError), h.command(s), nil, nil, nil))(t)
	if !options.SyncAlways {
		t.Errorf("%s acknowledges what it has not synced", name)
	}
	port := func(inside string) int { return must(net.ResolveTCPAddr("tcp", h.local.Replace(name+inside)))(t).Port }
	options.Host, options.Port, options.HTTPPort, options.StoreDir, options.NoSigs = "127.0.0.1", port(":4222"), 0, t.TempDir(), true
	if options.Cluster.Port != 0 {
		options.Cluster.Host, options.Cluster.Port = "127.0.0.1", port(":6222")
	}
	broker := must(server.NewServer(options))(t)
	broker.Start()
	t.Cleanup(func() { broker.Shutdown(); broker.WaitForShutdown() })
	eventually(t, name, func() bool { return broker.ReadyForConnections(time.Second) })
	return broker.ClientURL()
}

func (h *host) startWardcast(program string, s service) (url string) {
	t, address := h.t, freeAddress(h.t).String()
	process := exec.Command(program, h.command(s, "0.0.0.0:8080", address, "/data", t.TempDir())...)
	for key, value := range s.Environment {
		process.Env = append(process.Env, key+"="+h.local.Replace(value))
	}
	process.Stderr = t.Output()
	check(t, process.Start())
	t.Cleanup(func() { _, _ = process.Process.Kill(), process.Wait() })
	return "http://" + address
}

func feedAnAdmission(t *testing.T, broker string) {
	if conn, err := nats.Connect(broker); err == nil {
		conn.Close()
		t.Error("NATS lets anyone in")
	}
	refusals := make(chan error, 1)
	conn := must(nats.Connect(broker, nats.UserInfo("feed", feedPassword), nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { refusals <- err })))(t)
	defer conn.Close()
	must(conn.SubscribeSync("wardcast.alerts.*"))(t)
	eventually(t, "a refusal to show alerts to a feed", func() bool { return len(refusals) > 0 })

	event := fmt.Appendf(nil, `{"time":%q,"patient":"p1","stay":"s1","kind":"admit","ward":"east","level":"ward"}`, time.Now().Format(time.RFC3339))
	js := must(jetstream.New(conn))(t)
	eventually(t, "an acknowledgement", func() bool { _, err := js.Publish(t.Context(), "wardcast.in.events", event); return err == nil })
}

func checkRulesNameRealMetrics(t *testing.T, url string) {
	// These have no series until there is a channel, a failure or a rejection.
	later := []string{"wardcast_unsent_notices", "wardcast_deliveries_total", "wardcast_restarts_total", "wardcast_rejections_total"}
	for _, name := range regexp.MustCompile(`wardcast_\w+`).FindAllString(string(must(os.ReadFile("prometheus-rules.yml"))(t)), -1) {
		if !slices.Contains(later, name) {
			eventually(t, name, func() bool { return strings.Contains(get(url+"/metrics"), "\n"+name) })
		}
	}
}

// get returns the body of a successful answer, or "".
func get(url string) string {
	request, _ := http.NewRequest(http.MethodGet, url, nil)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return ""
	}
	return string(body) + "\n"
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
