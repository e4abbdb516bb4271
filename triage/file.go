package triage

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/wardcast/wardcast/triage/crabns"
	"github.com/wardcast/wardcast/triage/isw"
	"github.com/wardcast/wardcast/triage/madrid"
)

const (
	format  = "wardcast-triage"
	version = 1
	// MaxBytes is the size of the largest model file that is read.
	MaxBytes = 32 << 20
)

type file[T any] struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Method  Method `json:"method"`
	Cases   int    `json:"cases"`
	Model   T      `json:"model"`
}

// Save writes the model as JSON. It holds no row of the table that it was fitted to.
func (m *Model) Save(w io.Writer) error {
	return json.NewEncoder(w).Encode(file[engine]{format, version, m.Method, m.Cases, m.engine})
}

// Load reads and checks a model.
func Load(r io.Reader) (*Model, error) {
	text, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("not a triage model: it is over %d MB", MaxBytes>>20)
	}
	var f file[json.RawMessage]
	if err := json.Unmarshal(text, &f); err != nil {
		return nil, fmt.Errorf("not a triage model: %w", err)
	}
	e := map[Method]engine{Madrid: &madrid.Model{}, CRABNs: &crabns.Model{}, ISW: &isw.Model{}}[f.Method]
	switch {
	case f.Format != format:
		return nil, errors.New(`not a triage model: those come from "wardcast triage fit"`)
	case f.Version != version || e == nil:
		return nil, fmt.Errorf("this release cannot read version %d of the triage method %q", f.Version, f.Method)
	}
	if err = json.Unmarshal(f.Model, e); err == nil {
		err = e.Check()
	}
	if err != nil {
		return nil, fmt.Errorf("damaged triage model: %w", err)
	}
	return newModel(f.Method, f.Cases, e)
}

// Open loads the model in a file. Its errors name the file.
func Open(path string) (*Model, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	m, err := Load(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}
