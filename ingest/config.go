package ingest

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/goccy/go-yaml"

	"github.com/wardcast/wardcast/clinical"
)

// Config is all that a site says about its data. It is a mapping file, and the
// feeds section of the configuration.
type Config struct {
	// Mapping applies to every source.
	Mapping `yaml:",inline"`
	// Variables add to the standard catalogue.
	Variables []clinical.Variable `yaml:"variables,omitempty"`
	// Senders add to Mapping, as in Reader.
	Senders map[string]Mapping `yaml:"senders,omitempty"`
}

// LoadConfig reads a mapping file. An unknown key is an error.
func LoadConfig(path string) (Config, error) {
	var c Config
	data, err := os.ReadFile(path)
	if err != nil {
		return c, err
	}
	if err := yaml.UnmarshalWithOptions(bytes.TrimPrefix(data, []byte("\uFEFF")), &c, yaml.Strict()); err != nil {
		return c, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

// Over returns c with whatever it leaves unsaid taken from base.
func (c Config) Over(base Config) Config {
	senders := map[string]Mapping{}
	maps.Copy(senders, base.Senders)
	for name, m := range c.Senders {
		senders[name] = m.Over(senders[name])
	}
	return Config{c.Mapping.Over(base.Mapping), slices.Concat(base.Variables, c.Variables), senders}
}

// Reader checks the configuration, and returns a Reader with its catalogue and mappings.
func (c Config) Reader() (*Reader, error) {
	r := &Reader{Catalogue: clinical.Standard(), Mapping: c.Mapping, Senders: c.Senders}
	if len(c.Variables) > 0 {
		var err error
		if r.Catalogue, err = r.Catalogue.With(c.Variables); err != nil {
			return nil, fmt.Errorf("variables: %w", err)
		}
	}
	return r, r.Check()
}
