package access_test

import (
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wardcast/wardcast/dashboards/access"
)

func TestMistakesInTheConfiguration(t *testing.T) {
	p := newProvider(t)
	if err := p.config().Check(); err != nil {
		t.Fatal(err)
	}
	for want, spoil := range map[string]func(*access.Config){
		"both cert and key": func(c *access.Config) { c.TLS.Cert = "cert.pem" },
		"at least 1m":       func(c *access.Config) { c.Session = 12 },
		"https URL":         func(c *access.Config) { c.OIDC.Issuer = "http://login.example" },
		"client_id":         func(c *access.Config) { c.OIDC.ClientID = "" },
		"redirect_url":      func(c *access.Config) { c.OIDC.RedirectURL = "https://ward.example/" },
		`role "nurse"`:      func(c *access.Config) { c.OIDC.Groups["x"] = access.Grant{Role: "nurse"} },
		"needs named wards": func(c *access.Config) { c.OIDC.Groups["x"] = access.Grant{Role: access.Clinician} },
		"only a clinician":  func(c *access.Config) { c.OIDC.Groups["x"] = access.Grant{Role: access.Admin, Wards: []string{"a"}} },
	} {
		config := p.config()
		spoil(&config)
		if err := config.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestPlainHTTPStaysOnLoopback(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		if _, _, err := (access.Config{}).Listen(address); err == nil || !strings.Contains(err.Error(), "access.proxy") {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestListenWithTLS(t *testing.T) {
	lender := httptest.NewTLSServer(nil) // of a certificate for loopback, and a client that trusts it
	defer lender.Close()
	key, _ := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	file := filepath.Join(t.TempDir(), "server.pem")
	if err := os.WriteFile(file, both, 0o600); err != nil {
		t.Fatal(err)
	}

	listener, base, err := access.Config{TLS: access.TLS{Cert: file, Key: file}}.Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	handler := newSite(t, access.Config{}).handler
	go func() { _ = http.Serve(listener, handler) }()
	reply, err := lender.Client().Get(base + "/readyz")
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK || reply.TLS == nil {
		t.Errorf("%s answered %s", base, reply.Status)
	}
}
