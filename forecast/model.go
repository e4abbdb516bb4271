package forecast

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/forecast/internal/course"
	"github.com/wardcast/wardcast/forecast/internal/demand"
	"github.com/wardcast/wardcast/forecast/internal/inputs"
	"github.com/wardcast/wardcast/forecast/internal/score"
)

// MaxModelBytes is the size of the largest model file that Load reads. Most are a hundredth of it.
const MaxModelBytes = 128 << 20

const (
	fileFormat  = "wardcast model"
	fileVersion = 1
)

// Model is a trained forecaster. It is immutable, and safe for concurrent use.
type Model struct {
	Card  Card
	Slice clinical.Slicing

	parts      Parts
	id         func() string
	workspaces sync.Pool
}

// Parts are what package train assembles a model from, in the order that a forecast passes through them.
type Parts struct {
	Inputs *inputs.Layout `json:"inputs"`
	Scores score.Scorer   `json:"scores"`
	Course course.Model   `json:"course"`
	Demand demand.Model   `json:"demand"`
	// Grades are the values of Risk.Deteriorate7d at which severity 2, 3 and 4 begin.
	Grades [3]float64 `json:"grades"`
}

// header begins a model file of any version.
type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

type file struct {
	Header header `json:",embed"`
	Card   Card   `json:"card"`
	Parts  Parts  `json:",embed"`
}

// New checks that the parts, whose inputs must be compiled, fit together.
func New(card Card, parts Parts) (*Model, error) {
	m := &Model{Card: card, Slice: clinical.Slicing(parts.Inputs.Slice), parts: parts}
	length := m.rowLength()
	err := errors.Join(parts.Scores.Check(length), parts.Course.Check(length), parts.Demand.Check(len(m.Drugs()), length))
	if err != nil {
		return nil, err
	}
	for _, w := range DemandWindows(m.Slice) {
		if parts.Demand.Find(w[0], w[1]) == nil {
			return nil, fmt.Errorf("it has no drug nodes up to %v ahead", clinical.Span(w[1]))
		}
	}
	if !slices.IsSorted(parts.Grades[:]) {
		return nil, errors.New("the limits of the severity grades are out of order")
	}
	m.id = sync.OnceValue(func() string {
		hash := sha256.New()
		_ = m.write(hash) // fails only for numbers that JSON lacks, which Save reports
		return hex.EncodeToString(hash.Sum(nil)[:6])
	})
	return m, nil
}

// DemandWindows lists the times ahead between which drugs are forecast: the next week, then each slice.
func DemandWindows(slice clinical.Slicing) [][2]time.Duration {
	windows := [][2]time.Duration{{0, clinical.Week}}
	for i := range time.Duration(TrajectorySlices) {
		windows = append(windows, [2]time.Duration{i * time.Duration(slice), (i + 1) * time.Duration(slice)})
	}
	return slices.Compact(windows)
}

// Open is Load for the file at a path.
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

// Load reads and checks a model file.
func Load(r io.Reader) (*Model, error) {
	text, err := io.ReadAll(io.LimitReader(r, MaxModelBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > MaxModelBytes {
		return nil, fmt.Errorf("a model file holds at most %d MiB", MaxModelBytes>>20)
	}
	var h header
	switch err := json.Unmarshal(text, &h); {
	case h.Format != fileFormat:
		return nil, errors.New("not a wardcast model file")
	case err == nil && h.Version > fileVersion:
		return nil, fmt.Errorf("the model file has version %d, which needs a newer wardcast", h.Version)
	}
	m, err := decode(text)
	if err != nil {
		return nil, fmt.Errorf("damaged model file: %w", err)
	}
	return m, nil
}

func decode(text []byte) (*Model, error) {
	var f file
	if err := json.Unmarshal(text, &f, json.RejectUnknownMembers(true)); err != nil {
		return nil, err
	}
	if f.Parts.Inputs == nil {
		return nil, errors.New("it has no inputs")
	}
	if err := f.Parts.Inputs.Compile(); err != nil {
		return nil, err
	}
	return New(f.Card, f.Parts)
}

// Save writes the model as JSON.
func (m *Model) Save(w io.Writer) error { return m.write(w) }

func (m *Model) write(w io.Writer, options ...jsontext.Options) error {
	f := file{header{fileFormat, fileVersion}, m.Card, m.parts}
	return json.MarshalWrite(w, f, append(options, json.Deterministic(true))...)
}

// ID is a short hash of the model's content.
func (m *Model) ID() string { return m.id() }

// Drugs returns the names of the drugs that the model forecasts, in order. Do not change the result.
func (m *Model) Drugs() []string { return m.parts.Inputs.Drugs }

// Network returns the dynamic network. Its continuous nodes are on a standard normal scale.
func (m *Model) Network() *dbn.Template { return m.parts.Inputs.Network }

func (m *Model) rowLength() int { return m.parts.Inputs.Width() + score.Columns }
