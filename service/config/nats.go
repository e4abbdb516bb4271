package config

import "github.com/nats-io/nats.go"

// NATS says how to prove who we are to an outside server, beyond what its URL can carry. Each field is a path.
type NATS struct {
	Credentials string `yaml:"credentials"` // a user's JWT and seed
	CA          string `yaml:"ca"`
	Certificate string `yaml:"certificate"`
	Key         string `yaml:"key"`
}

// Options returns the settings for a connection.
func (n NATS) Options() (options []nats.Option) {
	if n.Credentials != "" {
		options = append(options, nats.UserCredentials(n.Credentials))
	}
	if n.CA != "" {
		options = append(options, nats.RootCAs(n.CA))
	}
	if n.Certificate != "" || n.Key != "" {
		options = append(options, nats.ClientCert(n.Certificate, n.Key))
	}
	return options
}
