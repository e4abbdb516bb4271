package access_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"golang.org/x/oauth2"

	"github.com/wardcast/wardcast/dashboards/access"
)

// provider is a local OpenID Connect provider that checks the client's secret and PKCE.
type provider struct {
	*httptest.Server
	signer  *ecdsa.PrivateKey
	request url.Values     // the authorization request
	claims  map[string]any // laid over those of a valid ID token
	// endSession is the end_session_endpoint of its metadata.
	endSession string
}

func newProvider(t *testing.T) *provider {
	p := &provider{}
	p.signer, _ = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	discovery := &oidctest.Server{
		Algorithms: []string{oidc.ES256},
		PublicKeys: []oidctest.PublicKey{{PublicKey: p.signer.Public(), KeyID: "key", Algorithm: oidc.ES256}},
	}
	mux := http.NewServeMux()
	mux.Handle("/", discovery)
	mux.HandleFunc("GET /.well-known/openid-configuration", func(w http.ResponseWriter, r *http.Request) {
		standard, metadata := httptest.NewRecorder(), map[string]any{}
		discovery.ServeHTTP(standard, r)
		_ = json.Unmarshal(standard.Body.Bytes(), &metadata)
		if p.endSession != "" {
			metadata["end_session_endpoint"] = p.endSession
		}
		_ = json.NewEncoder(w).Encode(metadata)
	})
	mux.HandleFunc("POST /token", p.token)
	p.Server = httptest.NewServer(mux)
	t.Cleanup(p.Close)
	discovery.SetIssuer(p.URL)
	return p
}

func (p *provider) token(w http.ResponseWriter, r *http.Request) {
	id, secret, _ := r.BasicAuth()
	if id != "wardcast" || secret != "shared" || r.FormValue("code") != "granted" ||
		oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != p.request.Get("code_challenge") {
		http.Error(w, "invalid_grant", http.StatusBadRequest)
		return
	}
	claims := map[string]any{
		"iss": p.URL, "aud": "wardcast", "sub": "7", "email": "kim@ward.example", "groups": []string{"east"},
		"exp": time.Now().Add(time.Hour).Unix(), "nonce": p.request.Get("nonce"),
	}
	maps.Copy(claims, p.claims)
	payload, _ := json.Marshal(claims)
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]string{
		"access_token": "unused", "token_type": "Bearer", "id_token": oidctest.SignIDToken(p.signer, "key", oidc.ES256, string(payload)),
	})
}

func (p *provider) config() access.Config {
	return access.Config{OIDC: &access.OIDC{
		Issuer: p.URL, ClientID: "wardcast", ClientSecret: "shared", RedirectURL: "https://ward.example/signin/callback",
		Groups: map[string]access.Grant{
			"east": {Role: access.Clinician, Wards: []string{"4-east"}},
			"icu":  {Role: access.Clinician, Wards: []string{"icu", "4-east"}},
			"beds": {Role: access.Planner},
			"it":   {Role: access.Admin},
		},
	}}
}

func TestSignInThroughAProvider(t *testing.T) {
	type claims = map[string]any
	sources := claims{"src1": claims{"endpoint": "https://graph.example/getMemberObjects"}}
	for name, test := range map[string]struct {
		claims  claims
		claim   string
		tamper  func(p *provider, answer url.Values)
		want    string // the principal
		problem string
	}{
		"one group":       {want: "{kim@ward.example clinician [4-east]}"},
		"wards add up":    {claims: claims{"groups": []string{"icu", "beds", "east", "choir"}}, want: "{kim@ward.example clinician [4-east icu]}"},
		"highest role":    {claims: claims{"groups": []string{"it", "east"}, "preferred_username": "kim"}, want: "{kim admin []}"},
		"group as a word": {claims: claims{"groups": "beds", "email": nil}, want: "{7 planner []}"},
		"no role":         {claims: claims{"groups": []string{"choir"}}, problem: "role"},
		"no groups":       {claims: claims{"groups": nil}, problem: "role"},
		"too many groups": {claims: claims{"groups": nil, "_claim_names": claims{"groups": "src1"}, "_claim_sources": sources}, problem: "groups"},
		"app roles":       {claim: "roles", claims: claims{"groups": nil, "_claim_names": claims{"groups": "src1"}, "_claim_sources": sources, "roles": []string{"beds"}}, want: "{kim@ward.example planner []}"},
		"other audience":  {claims: claims{"aud": "payroll"}, problem: "provider"},
		"other issuer":    {claims: claims{"iss": "https://other.example"}, problem: "provider"},
		"other nonce":     {claims: claims{"nonce": "old"}, problem: "provider"},
		"expired":         {claims: claims{"exp": 1}, problem: "provider"},
		"other state":     {tamper: func(_ *provider, answer url.Values) { answer.Set("state", "other") }, problem: "provider"},
		"denied":          {tamper: func(_ *provider, answer url.Values) { answer.Set("error", "access_denied") }, problem: "provider"},
		"other key": {problem: "provider", tamper: func(p *provider, _ url.Values) {
			p.signer, _ = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProvider(t)
			config := p.config()
			config.OIDC.Claim = test.claim
			s := newSite(t, config)
			start := s.expect(303, "GET /signin/oidc?next=/board")
			to, _ := url.Parse(start.Header().Get("Location"))
			p.request, p.claims = to.Query(), test.claims
			answer := url.Values{"code": {"granted"}, "state": {p.request.Get("state")}}
			if test.tamper != nil {
				test.tamper(p, answer)
			}
			end := s.expect(303, "GET "+p.request.Get("redirect_uri")+"?"+answer.Encode(), "Cookie", cookies(start))

			next := end.Header().Get("Location")
			if test.problem != "" {
				if cookies(end) != "" || !strings.HasSuffix(next, "problem="+test.problem) {
					t.Errorf("sent to %s with cookies %q", next, cookies(end))
				}
				return
			}
			if got := s.expect(200, "GET /api/", "Cookie", cookies(end)).Body.String(); got != test.want || next != "/board" {
				t.Errorf("%s was sent to %s, want %s", got, next, test.want)
			}
			if listed, err := s.ProviderSessions(t.Context()); len(listed) != 1 || fmt.Sprint(listed[0].Principal) != test.want {
				t.Errorf("the sessions are %v, %v", listed, err)
			}
			_, _ = s.Revoke(t.Context(), strings.Fields(test.want)[0][1:])
			s.expect(401, "GET /api/", "Cookie", cookies(end))
		})
	}
}

func TestSignOutReachesTheProvider(t *testing.T) {
	for _, path := range []string{"/logout?policy=staff", ""} {
		p := newProvider(t)
		if path != "" {
			p.endSession = p.URL + path
		}
		config := p.config()
		config.OIDC.SignedOutURL = "https://ward.example/signin"
		s := newSite(t, config)
		signIn := func(jar string) *httptest.ResponseRecorder {
			start := s.expect(303, "GET /signin/oidc", "Cookie", jar)
			to, _ := url.Parse(start.Header().Get("Location"))
			p.request = to.Query()
			return s.expect(303, "GET /signin/callback?code=granted&state="+p.request.Get("state"), "Cookie", cookies(start))
		}
		session := cookies(signIn(""))
		if p.request.Has("prompt") {
			t.Error("the first sign-in did without single sign-on")
		}
		out := s.ask("POST /signout", "Cookie", session)
		s.expect(401, "GET /api/", "Cookie", session)
		to, _ := url.Parse(strings.TrimPrefix(out.Header().Get("Refresh"), "0; url="))
		query := to.Query()
		reached := to.Path == "/logout" && query.Get("policy") == "staff" && query.Get("client_id") == "wardcast" &&
			strings.Count(query.Get("id_token_hint"), ".") == 2 && query.Get("post_logout_redirect_uri") == config.OIDC.SignedOutURL
		if reached != (path != "") || !reached && out.Header().Get("Location") != "/signin" {
			t.Errorf("with the endpoint %q, sign-out answered %v", path, out.Header())
		}
		signIn(cookies(out))
		if p.request.Get("prompt") != "login" {
			t.Errorf("with the endpoint %q, the next person was not asked who they are", path)
		}
	}
}
