//go:build unix

package drill

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/internal/client"
	"github.com/wardcast/wardcast/store/storetest"
)

const (
	token = "a-token-for-the-drill"
	// natsVariable, if it names a configuration file, turns the test binary into a NATS server.
	natsVariable = "WARDCAST_DRILL_NATS"
)

func TestMain(m *testing.M) {
	if config := os.Getenv(natsVariable); config != "" {
		node := must(server.NewServer(must(server.ProcessConfigFile(config))))
		node.ConfigureLogger()
		node.Start()
		node.WaitForShutdown()
		return
	}
	must(0, os.Setenv(client.TokenVariable, token))
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// process is a program that can be killed, paused and started again.
type process struct {
	name    string
	url     string
	data    string // a NATS server's folder
	command []string
	env     []string
	log     *os.File
	running *exec.Cmd
}

func newProcess(t *testing.T, name, url string, env []string, command ...string) *process {
	p := &process{name: name, url: url, command: command, env: env, log: must(os.Create(filepath.Join(t.TempDir(), "log")))}
	t.Cleanup(func() {
		p.kill()
		if text := must(os.ReadFile(p.log.Name())); t.Failed() {
			t.Logf("the end of %s's log:\n%s", name, text[max(0, len(text)-4000):])
		}
		p.log.Close()
	})
	p.start()
	return p
}

func (p *process) start() {
	p.running = exec.Command(p.command[0], p.command[1:]...)
	p.running.Env, p.running.Stdout, p.running.Stderr = append(os.Environ(), p.env...), p.log, p.log
	must(0, p.running.Start())
}

func (p *process) kill() {
	_ = p.running.Process.Kill() // it may be dead already
	_ = p.running.Wait()
}

func (p *process) pause()  { must(0, p.running.Process.Signal(syscall.SIGSTOP)) }
func (p *process) resume() { must(0, p.running.Process.Signal(syscall.SIGCONT)) }

func (p *process) client() client.Client { return client.Client{To: p.url} }

// healthy asks a NATS server whether it has caught up with the others.
func (p *process) healthy(ctx context.Context) error {
	response, err := http.DefaultClient.Do(must(http.NewRequestWithContext(ctx, http.MethodGet, p.url+"/healthz", nil)))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return nil
}

// pager is the far end of a webhook. It remembers the key of each notice about a patient, and the ward of each test page.
type pager struct {
	url   string
	heard sync.Map
}

func newPager(t *testing.T) *pager {
	p := &pager{}
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var notice alerts.Notice
		if json.NewDecoder(r.Body).Decode(&notice) == nil && notice.Stay != "" {
			p.heard.Store(notice.Key, true)
		} else if notice.Rule == alerts.Test {
			p.heard.Store(notice.Ward, true)
		}
	}))
	t.Cleanup(hook.Close)
	p.url = hook.URL
	return p
}

func (p *pager) check(key any) error {
	if _, ok := p.heard.Load(key); !ok {
		return errors.New("not heard")
	}
	return nil
}

// cluster is three NATS servers, three wardcast processes and ClickHouse, on loopback.
type cluster struct {
	nodes, workers []*process
	clickhouse     *storetest.Server
	pager          *pager
	recipients     *recipients
}

func newCluster(t *testing.T, wardcast, model string) *cluster {
	c := &cluster{clickhouse: storetest.ClickHouse(t), pager: newPager(t), recipients: newRecipients(t)}
	addresses := freeAddresses(12)
	clients, routes, monitors, sites := addresses[:3], addresses[3:6], addresses[6:9], addresses[9:]
	for i := range 3 {
		config := filepath.Join(t.TempDir(), "nats.conf")
		must(0, os.WriteFile(config, fmt.Appendf(nil, `
			server_name: n%d, listen: %q, http: %q
			jetstream {store_dir: %q, sync_interval: always}
			cluster {name: drill, listen: %q, routes: ["nats://%s"]}`,
			i, clients[i], monitors[i], filepath.Dir(config), routes[i], strings.Join(routes, `", "nats://`)), 0o600))
		c.nodes = append(c.nodes, newProcess(t, fmt.Sprint("NATS ", i), "http://"+monitors[i], []string{natsVariable + "=" + config}, must(os.Executable())))
		c.nodes[i].data = filepath.Dir(config)
	}
	for i, site := range sites {
		c.workers = append(c.workers, newProcess(t, fmt.Sprint("wardcast ", i), "http://"+site, nil,
			wardcast, "serve", "--data", t.TempDir(), "--listen", site, "--nats", strings.Join(clients, ","),
			"--clickhouse", c.clickhouse.DSN("wardcast"), "--model", model, "--webhook", c.pager.url, "--clock", "events",
			"--config", c.recipients.config, "--page-replay"))
	}
	return c
}

// freeAddresses returns ports from below the range that the kernel hands out, so that none is taken while its owner is dead.
func freeAddresses(n int) (addresses []string) {
	for port := 20000 + os.Getpid()%500*20; len(addresses) < n; port++ {
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			addresses = append(addresses, listener.Addr().String())
			listener.Close()
		}
	}
	return addresses
}
