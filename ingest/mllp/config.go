package mllp

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
)

// Config secures the listener. Cert, Key and ClientCA are paths of PEM files.
type Config struct {
	Cert string `yaml:"cert,omitempty"`
	Key  string `yaml:"key,omitempty"`
	// ClientCA, if set, admits only senders whose certificates it has signed.
	ClientCA string `yaml:"client_ca,omitempty"`
	// Allow, if set, admits only senders at these addresses, such as 10.1.2.3 or 10.1.2.0/28.
	Allow []string `yaml:"allow,omitempty"`
}

// Allowed parses Allow.
func (c Config) Allowed() (networks []netip.Prefix, err error) {
	for _, text := range c.Allow {
		network, err := netip.ParsePrefix(text)
		if address, notOne := netip.ParseAddr(text); notOne == nil {
			network, err = address.Unmap().Prefix(address.Unmap().BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("%q is neither an IP address nor a network such as 10.1.2.0/28", text)
		}
		networks = append(networks, network)
	}
	return networks, nil
}

// Listen opens the address. Beyond loopback, it refuses to unless c says who may send.
func (c Config) Listen(address string) (net.Listener, error) {
	at, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	}
	if !at.IP.IsLoopback() && c.ClientCA == "" && len(c.Allow) == 0 {
		return nil, fmt.Errorf("%s is open to the network, where anyone could send events for any patient: "+
			"set mllp.client_ca in the configuration, or list the senders' addresses under mllp.allow", address)
	}
	return net.Listen("tcp", at.String())
}

// TLS loads the files. It returns nil if there are none, which stands for plain TCP.
func (c Config) TLS() (*tls.Config, error) {
	if c.Cert == "" && c.Key == "" && c.ClientCA == "" {
		return nil, nil
	}
	if c.Cert == "" || c.Key == "" {
		return nil, errors.New("TLS for MLLP needs both cert and key")
	}
	pair, err := tls.LoadX509KeyPair(c.Cert, c.Key)
	if err != nil {
		return nil, fmt.Errorf("TLS for MLLP: %w", err)
	}
	config := &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
	if c.ClientCA == "" {
		return config, nil
	}
	signers, err := os.ReadFile(c.ClientCA)
	if err != nil {
		return nil, fmt.Errorf("TLS for MLLP: %w", err)
	}
	config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
	if !config.ClientCAs.AppendCertsFromPEM(signers) {
		return nil, fmt.Errorf("%s holds no PEM certificate", c.ClientCA)
	}
	return config, nil
}
