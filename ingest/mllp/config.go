package mllp

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
)

// Config secures the listener. Each field is the path of a PEM file.
type Config struct {
	Cert string `yaml:"cert,omitempty"`
	Key  string `yaml:"key,omitempty"`
	// ClientCA, if set, admits only senders whose certificates it has signed.
	ClientCA string `yaml:"client_ca,omitempty"`
}

// TLS loads the files. It returns nil for the zero Config, which stands for plain TCP.
func (c Config) TLS() (*tls.Config, error) {
	if c == (Config{}) {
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
