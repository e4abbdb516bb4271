// Package config reads the service's one configuration file.
//
// The file is strict YAML: an unknown key or a value that cannot be right is
// refused with its line and cause. ${NAME} in a value stands for an environment
// variable, which keeps secrets out of the file.
package config

import (
	"time"

	"github.com/goccy/go-yaml/ast"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/criteria"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/ingest/mllp"
	"github.com/wardcast/wardcast/planning"
)

// Config is a checked configuration, with defaults filled in.
type Config struct {
	// Path is the file that it was read from, if any.
	Path string `yaml:"-"`
	// Zone is the hospital's: pages show times in it.
	Zone  *time.Location `yaml:"-"`
	Rules alerts.Rules   `yaml:"-"`

	// PublicURL is where people reach the service; pages sent to them link to it.
	PublicURL string `yaml:"public_url"`
	// HeartbeatURL is fetched regularly, for as long as an event would page.
	HeartbeatURL string `yaml:"heartbeat_url"`

	Feeds     ingest.Config             `yaml:"feeds"`
	MLLP      mllp.Config               `yaml:"mllp"`
	Delivery  deliver.Config            `yaml:",inline"`
	Record    map[string]deliver.Record `yaml:"record"`
	Capacity  planning.Capacity         `yaml:"capacity"`
	Holidays  planning.Holidays         `yaml:"holidays"`
	Access    access.Config             `yaml:"access"`
	NATS      NATS                      `yaml:"nats"`
	Retention Retention                 `yaml:"retention"`
	Learning  Learning                  `yaml:"learning"`
	// Trial makes the whole service a silent trial.
	Trial bool `yaml:"trial"`

	examples int // in the file's rules
}

// Retention says how long data is kept. Zero is for ever. An open stay is never dropped.
type Retention struct {
	Log     clinical.Span `yaml:"log"`     // in JetStream
	History clinical.Span `yaml:"history"` // in the store
}

// Learning says how often the service weighs the evidence on its models, and adapts a candidate. Zero is only when asked.
type Learning struct {
	Every clinical.Span `yaml:"every"`
}

// file is the layout of the YAML. The alert settings stay as nodes, since each is laid over another.
type file struct {
	Config  `yaml:",inline"`
	Version int                 `yaml:"version"`
	Zone    string              `yaml:"zone"`
	Units   ast.Node            `yaml:"units"`
	Alerts  ast.Node            `yaml:"alerts"`
	Wards   map[string]ast.Node `yaml:"wards"`

	Definitions map[string]criteria.Definition `yaml:"rules"`
}

// version is the newest layout that this program reads, and the one assumed if none is named.
const version = 1

// Default returns the configuration of a service that has no file.
func Default() *Config {
	return &Config{
		Zone: time.Local, Rules: alerts.Defaults(), Retention: Retention{Log: clinical.Span(30 * clinical.Day)},
		Learning: Learning{Every: clinical.Span(clinical.Week)},
	}
}

// Load reads and checks a file. An empty path gives the [Default]. The error
// lists each mistake on a line of its own, as "PATH:LINE: KEY: CAUSE".
func Load(path string) (*Config, error) { return load(path, false) }

// Check is [Load] that also refuses routes that leave out a patient's low page.
// A service starts with those, and sends the page where a medium one goes.
func Check(path string) (*Config, error) { return load(path, true) }

// LoadOffline is [Load] for commands that serve nothing and page nobody. It
// passes over the sections that hold secrets, so that those need not be set.
func LoadOffline(path string) (*Config, error) {
	return load(path, false, "channels", "routes", "heartbeat_url", "access", "mllp", "record")
}

func load(path string, strict bool, skip ...string) (*Config, error) {
	if path == "" {
		return Default(), nil
	}
	doc, err := parse(path, skip)
	if err != nil {
		return nil, err
	}
	f := file{Config: *Default(), Version: version}
	if doc.decode(doc.root, &f) {
		doc.resolve(&f)
	}
	if strict && len(doc.mistakes) == 0 {
		doc.check(f.Delivery.CheckLowCover(), "routes")
	}
	if err := doc.err(); err != nil {
		return nil, err
	}
	f.Path = path
	return &f.Config, nil
}
