package forecast

import (
	"errors"
	"io"

	"github.com/wardcast/wardcast/clinical"
)

// Model is a trained forecaster. It is immutable, and safe for concurrent use.
type Model struct {
	Card  Card
	Slice clinical.Slicing

	id string
}

// Load reads and checks a model file.
func Load(io.Reader) (*Model, error) { return nil, errors.ErrUnsupported }

// Save writes the model as JSON.
func (m *Model) Save(io.Writer) error { return errors.ErrUnsupported }

// ID is a short hash of the model's content.
func (m *Model) ID() string { return m.id }

// Drugs returns the names of the drugs that the model forecasts, in order.
func (m *Model) Drugs() []string { return nil }
