package triage

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/wardcast/wardcast/internal/modelfile"
	"github.com/wardcast/wardcast/triage/crabns"
	"github.com/wardcast/wardcast/triage/isw"
	"github.com/wardcast/wardcast/triage/madrid"
)

var files = modelfile.Kind[*Model]{
	Name: "triage model", Format: "wardcast-triage", MaxBytes: 32 << 20,
	WrongFormat: errors.New(`not a triage model: those come from "wardcast triage fit"`),
	Versions:    []func([]byte) (*Model, error){decode, decode}, // version 2 adds the source of the grades
}

type file[T any] struct {
	modelfile.Header
	Method Method `json:"method"`
	Cases  int    `json:"cases"`
	Model  T      `json:"model"`
}

// Save writes the model as JSON. It holds no row of the table that it was fitted to.
func (m *Model) Save(w io.Writer) error {
	header := modelfile.Header{Format: files.Format, Version: len(files.Versions)}
	return json.NewEncoder(w).Encode(file[engine]{header, m.Method, m.Cases, m.engine})
}

// Load reads and checks a model.
func Load(r io.Reader) (*Model, error) { return files.Load(r) }

// Open is Load for the file at a path.
func Open(path string) (*Model, error) { return files.Open(path) }

func decode(text []byte) (*Model, error) {
	var f file[json.RawMessage]
	if err := json.Unmarshal(text, &f); err != nil {
		return nil, err
	}
	e := map[Method]engine{Madrid: &madrid.Model{}, CRABNs: &crabns.Model{}, ISW: &isw.Model{}}[f.Method]
	if e == nil {
		return nil, fmt.Errorf("this release has no triage method %q", f.Method)
	}
	if err := json.Unmarshal(f.Model, e); err != nil {
		return nil, err
	}
	if err := e.Check(); err != nil {
		return nil, err
	}
	return newModel(f.Method, f.Cases, e)
}
