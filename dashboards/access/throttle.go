package access

import (
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"time"
)

const (
	guessesPerMinute = 10
	// unguessable is the length from which a right bearer token is taken even
	// from a throttled address, so that nobody can lock a feed out.
	unguessable = 16
)

var errThrottled = errors.New("too many wrong tokens; try again in a minute")

// failures remembers each caller's wrong guesses for the current minute.
type failures struct {
	mu      sync.Mutex
	since   time.Time
	guesses map[string]map[string]bool
}

// record counts the outcome of a guess. It returns errThrottled, for a right
// guess too, if the caller has had too many wrong ones, and else the outcome.
func (f *failures) record(caller, guess string, outcome error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Since(f.since) >= time.Minute {
		f.since, f.guesses = time.Now(), map[string]map[string]bool{}
	}
	if len(f.guesses[caller]) >= guessesPerMinute {
		return errThrottled
	}
	if errors.Is(outcome, ErrUnknown) {
		if f.guesses[caller] == nil {
			f.guesses[caller] = map[string]bool{}
		}
		f.guesses[caller][guess] = true
	}
	return outcome
}

// caller returns the address that a request came from; for IPv6, its network.
// Of X-Forwarded-For only the last entry counts, which the proxy itself wrote.
func (g *Guard) caller(r *http.Request) string {
	from := r.RemoteAddr
	if hops := strings.Join(r.Header.Values("X-Forwarded-For"), ","); g.config.Proxy && hops != "" {
		from = strings.TrimSpace(hops[strings.LastIndexByte(hops, ',')+1:])
	}
	if host, _, err := net.SplitHostPort(from); err == nil {
		from = host
	}
	address, _ := netip.ParseAddr(from)
	address = address.Unmap()
	if address.Is6() {
		return netip.PrefixFrom(address, 64).Masked().String()
	}
	return address.String()
}

// loopback reports whether a host, with or without a port, is this machine.
func loopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return name == "localhost" || net.ParseIP(name).IsLoopback()
}
