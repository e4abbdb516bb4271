package access

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"
)

// Config is the access section of the configuration file. The zero value
// serves loopback only, to holders of tokens.
type Config struct {
	// TLS makes the service speak HTTPS.
	TLS TLS `yaml:"tls"`
	// Proxy says that a proxy in front provides TLS, and appends each caller's
	// address to X-Forwarded-For.
	Proxy bool `yaml:"proxy"`
	// Session is how long a sign-in lasts: 12 hours by default.
	Session time.Duration `yaml:"session"`
	// OIDC lets people sign in through the hospital's identity provider.
	OIDC *OIDC `yaml:"oidc"`
}

// TLS names a certificate chain and its key, as PEM files.
type TLS struct {
	Cert string `yaml:"cert"`
	Key  string `yaml:"key"`
}

// OIDC describes the service as a client of an OpenID Connect provider.
type OIDC struct {
	Issuer       string `yaml:"issuer"`
	ClientID     string `yaml:"client_id"`
	ClientSecret string `yaml:"client_secret"`
	// RedirectURL is the service's public address followed by /signin/callback.
	RedirectURL string `yaml:"redirect_url"`
	// SignedOutURL, if set, is where the provider sends a browser after sign-out. It must be registered there.
	SignedOutURL string `yaml:"signed_out_url"`
	// Scopes are asked for besides openid, profile and email.
	Scopes []string `yaml:"scopes"`
	// Claim is the ID token's claim that lists a person's groups: "groups" by default.
	Claim string `yaml:"claim"`
	// Groups says what each group's members may do. Anybody else is turned away.
	Groups map[string]Grant `yaml:"groups"`
}

// Grant is the role of a group, and for clinicians their wards.
type Grant struct {
	Role  Role     `yaml:"role"`
	Wards []string `yaml:"wards"`
}

// Check reports the first mistake in c. It opens no file and calls no provider.
func (c Config) Check() error {
	switch {
	case (c.TLS.Cert == "") != (c.TLS.Key == ""):
		return errors.New("tls needs both cert and key")
	case c.Session != 0 && c.Session < time.Minute:
		return errors.New("session must be at least 1m")
	case c.OIDC != nil:
		return c.OIDC.check()
	}
	return nil
}

func (o *OIDC) check() error {
	switch {
	case !private(o.Issuer):
		return fmt.Errorf("oidc issuer %q must be an https URL", o.Issuer)
	case o.ClientID == "":
		return errors.New("oidc needs a client_id")
	case !private(o.RedirectURL) || !strings.HasSuffix(o.RedirectURL, callbackPath):
		return fmt.Errorf("oidc redirect_url %q must be the service's https address followed by %s", o.RedirectURL, callbackPath)
	case o.SignedOutURL != "" && !private(o.SignedOutURL):
		return fmt.Errorf("oidc signed_out_url %q must be an https URL", o.SignedOutURL)
	case len(o.Groups) == 0:
		return errors.New("oidc needs groups, or nobody could sign in")
	}
	for group, grant := range o.Groups {
		if err := (Principal{Role: grant.Role, Wards: grant.Wards}).Check(); err != nil {
			return fmt.Errorf("oidc group %q: %w", group, err)
		}
	}
	return nil
}

// private reports whether traffic to a URL is encrypted or stays on this machine.
func private(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return false
	}
	return u.Scheme == "https" || u.Scheme == "http" && loopback(u.Host)
}

// Listen opens the address for HTTP, with TLS if that is set, and returns the
// listener's own URL. It refuses plain HTTP beyond loopback unless a proxy provides TLS.
func (c Config) Listen(address string) (net.Listener, string, error) {
	at, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, "", fmt.Errorf("cannot listen on %s: %w", address, err)
	}
	var secure *tls.Config
	if c.TLS.Cert != "" {
		certificate, err := tls.LoadX509KeyPair(c.TLS.Cert, c.TLS.Key)
		if err != nil {
			return nil, "", fmt.Errorf("access.tls: %w", err)
		}
		secure = &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}}
	} else if !c.Proxy && !at.IP.IsLoopback() {
		return nil, "", fmt.Errorf("%s is open to the network, where plain HTTP would expose patients and tokens: "+
			"set access.tls in the configuration, or access.proxy if a proxy in front provides TLS", address)
	}
	listener, err := net.ListenTCP("tcp", at)
	if err != nil {
		return nil, "", err
	}
	host := listener.Addr().String()
	if bound := listener.Addr().(*net.TCPAddr); bound.IP.IsUnspecified() {
		host = fmt.Sprintf("localhost:%d", bound.Port)
	}
	if secure != nil {
		return tls.NewListener(listener, secure), "https://" + host, nil
	}
	return listener, "http://" + host, nil
}
