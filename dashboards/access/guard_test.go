package access_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wardcast/wardcast/dashboards/access"
)

// bucket keeps a Bucket in memory.
type bucket struct {
	sync.Mutex
	values map[string]json.RawMessage
	down   error
}

func (b *bucket) Get(_ context.Context, key string) ([]byte, error) {
	b.Lock()
	defer b.Unlock()
	return b.values[key], b.down
}

func (b *bucket) Put(_ context.Context, key string, value []byte) error {
	b.Lock()
	defer b.Unlock()
	b.values[key] = value
	return nil
}

func (b *bucket) Delete(_ context.Context, key string) error {
	b.Lock()
	defer b.Unlock()
	delete(b.values, key)
	return nil
}

func (b *bucket) Take(_ context.Context, key string) (bool, error) {
	b.Lock()
	defer b.Unlock()
	_, held := b.values[key]
	delete(b.values, key)
	return held, nil
}

func (b *bucket) Keys(context.Context) ([]string, error) {
	b.Lock()
	defer b.Unlock()
	return slices.Collect(maps.Keys(b.values)), nil
}

// site is a guard in front of a handler that prints the principal. Requests reach it without a network.
type site struct {
	*access.Guard
	*testing.T
	bucket  *bucket
	handler http.Handler
	trail   []string
}

const adminToken = "short"

var nurse = access.Principal{Name: "kim", Role: access.Clinician, Wards: []string{"east"}}

func newSite(t *testing.T, config access.Config) *site {
	s := &site{T: t, bucket: &bucket{values: map[string]json.RawMessage{}}}
	s.Guard = access.New(access.Options{Config: config, Bucket: s.bucket, AdminToken: adminToken})
	s.handler = s.Protect(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/stream" {
			<-r.Context().Done()
		}
		fmt.Fprint(w, access.From(r.Context()))
	}), func(ctx context.Context, action, _ string, status int) {
		s.trail = append(s.trail, fmt.Sprintf("%s %s %d", access.From(ctx).Name, action, status))
	}, "GET /readyz")
	return s
}

// ask sends "METHOD target [form]" with pairs of header names and values.
func (s *site) ask(request string, headers ...string) *httptest.ResponseRecorder {
	parts := append(strings.Fields(request), "")
	r := httptest.NewRequest(parts[0], parts[1], strings.NewReader(parts[2]))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	w := httptest.NewRecorder()
	s.handler.ServeHTTP(w, r)
	return w
}

func (s *site) expect(status int, request string, headers ...string) *httptest.ResponseRecorder {
	s.Helper()
	w := s.ask(request, headers...)
	if w.Code != status {
		s.Errorf("%s %q: status %d, want %d: %s", request, headers, w.Code, status, w.Body)
	}
	return w
}

func (s *site) issue(p access.Principal, life time.Duration) string {
	s.Helper()
	secret, _, err := s.Issue(s.Context(), p, life)
	if err != nil {
		s.Fatal(err)
	}
	return secret
}

// cookies returns what a browser would send after a reply.
func cookies(w *httptest.ResponseRecorder) string {
	var pairs []string
	for _, line := range w.Header().Values("Set-Cookie") {
		if c, _ := http.ParseSetCookie(line); c.MaxAge > 0 {
			pairs = append(pairs, c.Name+"="+c.Value)
		}
	}
	return strings.Join(pairs, "; ")
}

func TestNothingPassesWithoutASecret(t *testing.T) {
	s := newSite(t, access.Config{})
	s.expect(200, "GET /readyz")
	s.expect(200, "GET /signin")
	s.expect(401, "GET /api/v1/stays/1")
	s.expect(401, "GET /live", "Accept", "text/event-stream")
	s.expect(401, "POST /readyz")
	s.expect(401, "GET /api/v1/me", "Authorization", "Bearer ")
	s.expect(401, "GET /api/v1/me", "Cookie", "wardcast_session="+adminToken)
	s.expect(200, "GET /api/v1/me", "Authorization", "bearer "+adminToken)
	w := s.expect(303, "GET /board?ward=a")
	if got := w.Header().Get("Location"); got != "/signin?next=%2Fboard%3Fward%3Da" {
		t.Errorf("sent to %s", got)
	}
	if policy := w.Header().Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}

	s.bucket.down = errors.New("no quorum")
	s.expect(503, "GET /api/v1/me", "Authorization", "Bearer any")
}

func TestSessions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, access.Config{})
		token := s.issue(nurse, 0)
		signIn := func() string { return cookies(s.expect(303, "POST /signin token="+token)) }

		session := signIn()
		if got := s.expect(200, "GET /api/", "Cookie", session).Body.String(); got != fmt.Sprint(nurse) {
			t.Errorf("signed in as %s", got)
		}
		secret := strings.TrimPrefix(session, "wardcast_session=")
		s.expect(401, "GET /api/", "Authorization", "Bearer "+secret)
		if kept := fmt.Sprintf("%s", s.bucket.values); strings.Contains(kept, token) || strings.Contains(kept, secret) {
			t.Errorf("a secret is stored: %s", kept)
		}
		s.expect(403, "POST /api/", "Cookie", session, "Sec-Fetch-Site", "cross-site")
		s.expect(403, "POST /signin token="+token, "Origin", "https://elsewhere.example")
		s.expect(200, "POST /api/", "Cookie", session, "Sec-Fetch-Site", "same-origin")
		s.expect(303, "POST /signout", "Cookie", session)
		s.expect(401, "GET /api/", "Cookie", session)

		session = signIn()
		time.Sleep(12*time.Hour + time.Second)
		s.expect(401, "GET /api/", "Cookie", session)
		signIn()
		if len(s.bucket.values) != 2 {
			t.Errorf("%d records are kept, want the token and one session", len(s.bucket.values))
		}
		if want := []string{"kim sign in 200", "kim sign out 200", "kim sign in 200", "kim sign in 200"}; !slices.Equal(s.trail, want) {
			t.Errorf("the trail is %q", s.trail)
		}
	})
}

func TestRevokingATokenEndsItsSessionsAndStreams(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, access.Config{})
		secret, token, _ := s.Issue(t.Context(), nurse, 0)
		session := cookies(s.ask("POST /signin token=" + secret))
		time.AfterFunc(time.Minute, func() { _, _ = s.Revoke(t.Context(), token.ID) })
		start := time.Now()
		s.ask("GET /stream", "Cookie", session)
		if lasted := time.Since(start); lasted < time.Minute || lasted > time.Minute+3*time.Second {
			t.Errorf("the stream lasted %v", lasted)
		}
		s.expect(401, "GET /api/", "Cookie", session)
		s.expect(401, "GET /api/", "Authorization", "Bearer "+secret)
	})
}

func TestTokensAndLinksExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, access.Config{})
		token := s.issue(nurse, time.Hour)
		link, _ := s.SignInLink(t.Context(), "https://ward.example", adminToken)
		unused, _ := s.SignInLink(t.Context(), "https://ward.example", adminToken)
		_, code, _ := strings.Cut(link, "code=")
		s.expect(401, "GET /api/", "Authorization", "Bearer "+code)
		w := s.expect(303, "GET "+link)
		if cookie := w.Header().Get("Set-Cookie"); !strings.HasSuffix(cookie, "HttpOnly; Secure; SameSite=Lax") {
			t.Errorf("the cookie is %s", cookie)
		}

		time.Sleep(time.Hour + time.Second)
		s.expect(200, "GET /api/", "Cookie", cookies(w))
		s.expect(401, "GET /api/", "Authorization", "Bearer "+token)
		late := s.ask("GET " + unused)
		if problem := access.Problem(httptest.NewRequest(http.MethodGet, late.Header().Get("Location"), nil)); cookies(late) != "" || !strings.Contains(problem, "expired") {
			t.Errorf("an old link gave cookies %q and problem %q", cookies(late), problem)
		}
	})
}

func TestALinkWorksOnceAndEndsWithItsToken(t *testing.T) {
	s := newSite(t, access.Config{})
	secret, token, _ := s.Issue(t.Context(), access.Principal{Name: "admin", Role: access.Admin}, 0)
	link, _ := s.SignInLink(t.Context(), "", secret)
	unused, _ := s.SignInLink(t.Context(), "", secret)
	s.ask("HEAD " + link)
	session := cookies(s.ask("GET " + link))
	s.expect(200, "GET /api/", "Cookie", session)
	if cookies(s.ask("GET "+link)) != "" {
		t.Error("the link worked twice")
	}
	_, _ = s.Revoke(t.Context(), token.ID)
	s.expect(401, "GET /api/", "Cookie", session)
	if cookies(s.ask("GET "+unused)) != "" {
		t.Error("a link outlived its token")
	}
}

func TestSignInLeadsOnlyToThisSite(t *testing.T) {
	s := newSite(t, access.Config{})
	for next, want := range map[string]string{
		"/board?ward=a": "/board?ward=a", "": "/", "//other.example": "/", `/\other.example`: "/",
		"https://other.example": "/", "/\t/other.example": "/", "/.//other.example": "/other.example",
	} {
		w := s.ask("POST /signin token=" + adminToken + "&next=" + url.QueryEscape(next))
		if got := w.Header().Get("Location"); got != want {
			t.Errorf("next=%q leads to %q, want %q", next, got, want)
		}
	}
}

func TestGuessingIsThrottled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, access.Config{Proxy: true})
		feed := s.issue(access.Principal{Name: "lab", Role: access.Feed}, 0)
		for range 30 {
			s.expect(401, "GET /api/", "Authorization", "Bearer stale", "X-Forwarded-For", "192.0.2.9")
		}
		for i := range 10 {
			hops := fmt.Sprintf("198.51.100.%d, 192.0.2.1", i) // a caller can write all but the last
			s.expect(303, "POST /signin token=wrong", "X-Forwarded-For", hops)
			s.expect(401, "GET /api/", "Authorization", fmt.Sprint("Bearer ", i), "X-Forwarded-For", hops)
		}
		s.expect(429, "POST /signin token="+adminToken)
		s.expect(429, "GET /api/", "Authorization", "Bearer "+adminToken)
		s.expect(200, "GET /api/", "Authorization", "Bearer "+feed)
		s.expect(303, "POST /signin token="+adminToken, "X-Forwarded-For", "192.0.2.2")
		time.Sleep(time.Minute)
		s.expect(303, "POST /signin token="+adminToken)
	})
}

func TestFirstTokenIsMadeOnce(t *testing.T) {
	s := newSite(t, access.Config{})
	if token, err := s.FirstToken(t.Context()); token != "" || err != nil {
		t.Errorf("beside a configured token: %q, %v", token, err)
	}
	guard := access.New(access.Options{Bucket: s.bucket})
	token, _ := guard.FirstToken(t.Context())
	if p, err := guard.Authenticate(t.Context(), token); p.Role != access.Admin {
		t.Errorf("the first token is %v, %v", p, err)
	}
	if _, err := guard.Authenticate(t.Context(), ""); !errors.Is(err, access.ErrUnknown) {
		t.Errorf("the empty token: %v", err)
	}
	if again, err := guard.FirstToken(t.Context()); again != "" || err != nil {
		t.Errorf("at the second start: %q, %v", again, err)
	}
}

func TestStoredTokensOfVersion1(t *testing.T) {
	s := newSite(t, access.Config{})
	golden, err := os.ReadFile("testdata/bucket-v1.json")
	if err = errors.Join(err, json.Unmarshal(golden, &s.bucket.values)); err != nil {
		t.Fatal(err)
	}
	if p, err := s.Authenticate(t.Context(), "example"); fmt.Sprint(p) != fmt.Sprint(nurse) {
		t.Errorf("got %v, %v", p, err)
	}
}
