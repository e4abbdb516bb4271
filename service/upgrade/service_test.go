package upgrade

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

const adminToken = "a-token-for-the-upgrade-tests"

// alert is what the tests read of an alert, or of a notice about one.
type alert struct {
	ID, Key, Stay, Rule, State string
	Revision, Step             int
	Page                       bool
}

// pager is the webhook that the configuration names.
type pager struct {
	url  string
	down atomic.Bool

	mu    sync.Mutex
	pages []alert
}

func newPager(t *testing.T) *pager {
	p := new(pager)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var notice alert
		if err := json.NewDecoder(r.Body).Decode(&notice); err != nil || p.down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		if notice.Page {
			p.pages = append(p.pages, notice)
		}
	}))
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

// paged reports whether a page has come about an alert, at its present revision or a later one.
func (p *pager) paged(about alert) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.ContainsFunc(p.pages, func(page alert) bool { return page.ID == about.ID && page.Revision >= about.Revision })
}

// service is a running `wardcast serve`.
type service struct {
	t       *testing.T
	url     string
	process *exec.Cmd
	exited  chan struct{}
}

// onEventClock are the flags under which the archives were written.
const onEventClock = "--clock events --page-replay"

// serve starts the service on dir/data and dir/wardcast.yaml, and returns once it is ready.
func serve(t *testing.T, dir string, pager *pager, flags string) *service {
	t.Helper()
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	check(t, free.Close())
	address, log := free.Addr().String(), must(os.Create(filepath.Join(t.TempDir(), "log")))
	defer log.Close()
	s := &service{t: t, url: "http://" + address, exited: make(chan struct{})}
	s.process = command(dir, []string{"WARDCAST_TOKEN=" + adminToken, "PAGER_URL=" + pager.url},
		"serve --data data --config wardcast.yaml --nats-listen 127.0.0.1:0 --listen "+address+" "+flags)
	s.process.Stdout, s.process.Stderr = log, log
	check(t, s.process.Start())
	go func() {
		_ = s.process.Wait() // the log says why it ended
		close(s.exited)
	}()
	t.Cleanup(func() {
		s.stop(os.Kill)
		if t.Failed() {
			t.Logf("the service's log:\n%s", must(os.ReadFile(log.Name())))
		}
	})
	eventually(t, "the service is ready", func() bool {
		select {
		case <-s.exited:
			t.Fatal("the service did not start")
		default:
		}
		response, err := http.Get(s.url + "/readyz")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return s
}

func (s *service) stop(signal os.Signal) {
	_ = s.process.Process.Signal(signal) // it fails only if the process has ended
	<-s.exited
}

// ask sends a request such as "GET /stays". A body is JSON if it starts with a brace, and otherwise CSV.
func (s *service) ask(token, route, body string) (status int, answer []byte) {
	s.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request := must(http.NewRequestWithContext(s.t.Context(), method, s.url+"/api/v1"+path, strings.NewReader(body)))
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	if body != "" && body[0] != '{' {
		request.Header.Set("Content-Type", "text/csv")
	}
	response, err := http.DefaultClient.Do(request)
	check(s.t, err)
	defer response.Body.Close()
	return response.StatusCode, must(io.ReadAll(response.Body))
}

// do sends an administrator's request that must succeed.
func (s *service) do(route, body string) []byte {
	s.t.Helper()
	status, answer := s.ask(adminToken, route, body)
	if status >= http.StatusMultipleChoices {
		s.t.Fatalf("%s: %d %s", route, status, answer)
	}
	return answer
}

// send returns once the rows, and all before them, have been processed and stored.
func (s *service) send(rows ...string) {
	s.t.Helper()
	s.do("POST /events?wait=stored", "time,patient,stay,kind,code,value,unit,ward,level,id,status\n"+strings.Join(rows, ""))
}

// alerts lists those that a query picks, such as "stay=s1".
func (s *service) alerts(query string) []alert {
	s.t.Helper()
	var list struct{ Alerts []alert }
	check(s.t, json.Unmarshal(s.do("GET /alerts?"+query, ""), &list))
	return list.Alerts
}

// alert returns a stay's one alert of a rule.
func (s *service) alert(stay, rule string) alert {
	s.t.Helper()
	found := s.alerts("stay=" + stay + "&rule=" + rule)
	if len(found) != 1 {
		s.t.Fatalf("stay %s has %d alerts of rule %s, want 1", stay, len(found), rule)
	}
	return found[0]
}
